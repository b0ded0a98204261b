"""A fit in words and tables."""

import math
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from workbench.commands.fit.answers import (
    Answer,
    BayesAnswer,
    BayesSummary,
    DensityAnswer,
    Fitted,
    McmcAnswer,
    McmcSummary,
    MlAnswer,
)
from workbench.commands.fit.likelihood import evaluation
from workbench.commands.outputs.facts import PriorFacts, data_paragraphs, prior_paragraph
from workbench.core.errors import listed
from workbench.text.blocks import Block, Heading, Paragraph, Table, Tone
from workbench.text.wording import (
    joined,
    method_name,
    number,
    percent,
    span,
    to_precision,
    width_of,
)

from .agreement import agreement_blocks, misfit_blocks
from .comparisons import comparison_blocks, decision_blocks
from .groups import (
    agreement_tables,
    data_table,
    extremes,
    group_lead,
    group_questions,
    merged,
    sampler_table,
)
from .lead import lead_blocks, narrowest
from .questions import question_blocks
from .tables import MOST_ROWS, Rows, under

MOST_PARAMETERS = 40


def fit_blocks(result: Fitted) -> list[Block]:
    groups = result.groups
    if result.is_evaluation:
        return list(_evaluations(result))
    if result.density:
        return [*_density(result.density), *_understood(result), *question_blocks(result)]
    if not groups:
        return [
            *lead_blocks(result),
            *agreement_blocks(result),
            *_no_exact_posterior(result),
            *misfit_blocks(result),
            *_understood(result),
            *_estimates({"": result}, result.level),
            *_method_notes(result),
            *_heavy_tails(result),
            *question_blocks(result),
        ]

    def of_each(blocks: Callable[[Fitted], Iterable[Block]]) -> Iterator[Block]:
        return merged({name: blocks(group) for name, group in groups.items()})

    return [
        *(() if result.decision and result.decision.lead else group_lead(result)),
        *decision_blocks(result),
        *of_each(misfit_blocks),
        *comparison_blocks(result),
        *_understood(result),
        data_table(result),
        *_estimates(groups, result.level),
        *of_each(_warnings),
        *of_each(_heavy_tails),
        *group_questions(result),
        *agreement_tables(result),
        *_no_exact_posterior(next(iter(groups.values()))),
        *sampler_table(result),
    ]


def _evaluations(result: Fitted) -> Iterator[Block]:
    if result.groups:
        total = sum(
            each.log_likelihood
            for g in result.groups.values()
            for each in g.likelihoods[:1]
            if each.source != "at"
        )
        yield Paragraph(
            f"Under the given model, the log-likelihood is {number(total, 7)} in all.", "verdict"
        )
    yield from evaluation(result.likelihoods)
    yield from _understood(result)
    yield from question_blocks(result)
    for name, group in result.groups.items():
        yield Heading(f"{name}: {group.data['description']}")
        yield from question_blocks(group)


def _density(answer: DensityAnswer) -> Iterator[Block]:
    if answer.reason:
        yield Paragraph(f"The density is undefined. {answer.reason}", "verdict")
        return
    chosen = [
        f"{key} "
        f"{joined([number(each, 6) for each in (value if isinstance(value, list) else [value])])}"
        for key, value in answer.settings.items()
    ]
    yield Paragraph(
        f"The density is estimated by {answer.description}: {'; '.join(chosen)}.", "verdict"
    )
    if not answer.integrates_to_one:
        yield Paragraph(
            "It does not integrate to one, so it gives no probabilities or log scores.", "warning"
        )
    yield Paragraph("--out draws it.", "note")


def _understood(result: Fitted) -> Iterator[Block]:
    yield Heading(f"Model: {result.model}")
    if result.n:
        yield from data_paragraphs(result.data, result.data["description"], result.dropped)
    if prior := result.prior:
        yield prior_paragraph(prior)


def _no_exact_posterior(result: Fitted) -> Iterator[Block]:
    if result.ml and result.ml.search and result.mcmc and not (result.mcmc.check or result.bayes):
        yield Paragraph(
            "This model has no exact posterior, so MCMC is judged by its diagnostics alone.", "note"
        )


def _estimates(groups: dict[str, Fitted], level: float) -> Iterator[Block]:
    first = next(iter(groups.values()))
    methods = list(first.answers)
    names = list(first.answers[methods[0]].parameters)
    extras = (["sd"] if methods != ["ml"] else []) + (["mode"] if "bayes" in methods else [])
    rows: Rows = []
    for name in names[:MOST_PARAMETERS]:
        own: Rows = []
        for group, result in islice(groups.items(), MOST_ROWS):
            cells = (row[: 3 + len(extras)] for row in _estimates_of(result, name))
            own += under([group] if group else [], cells)
        rows += under([name], own)
    keys = ["parameter", *(["group"] if "" not in groups else []), "method"]
    hidden = len(names) - MOST_PARAMETERS
    note = f"{hidden:,} more parameters are in --json." if hidden > 0 else ""
    if len(groups) > MOST_ROWS:
        note = f"{note} {len(groups) - MOST_ROWS:,} more groups are in --json.".strip()
    header = [*keys, "estimate", f"{percent(level, 6)} interval", *extras]
    if rows:
        yield Table("Estimates", header, rows, len(keys), note)


def _estimates_of(result: Fitted, name: str) -> Iterator[list[str]]:
    """Each method's estimate, interval, sd and mode. One that has none gets a note instead."""
    width = narrowest(answer.parameters[name] for answer in result.answers.values())
    for method, answer in result.answers.items():
        if answer.is_blank:
            continue
        own = answer.parameters[name]
        ends = "" if isinstance(answer, MlAnswer) and answer.interval == "no" else span(own, width)
        sd = number(own.sd) if isinstance(own, BayesSummary | McmcSummary) else ""
        mode = to_precision(own.mode, width) if isinstance(own, BayesSummary) else ""
        yield [method_name(method), to_precision(own.estimate, width), ends, sd, mode]


def _status(method: str, answer: Answer) -> Iterator[Block]:
    if answer.status != "ok":
        status = answer.status.replace("boundary", "on the boundary")
        yield Paragraph(f"{method_name(method)} is {status}. {answer.reason}", "warning")


def _warnings(group: Fitted) -> Iterator[Block]:
    for method, answer in group.answers.items():
        yield from _status(method, answer)
    if (mcmc := group.mcmc) and mcmc.check and mcmc.check != "pass":
        yield Paragraph(f"MCMC's check: {mcmc.check}. {mcmc.check_reason}", "warning")


def _method_notes(result: Fitted) -> Iterator[Block]:
    for method, answer in result.answers.items():
        yield from _status(method, answer)
        if answer.status == "undefined":
            continue
        match answer:
            case MlAnswer():
                yield _ml_note(answer)
            case BayesAnswer() if result.prior and result.n:
                yield _bayes_note(answer, result.prior)
            case McmcAnswer():
                yield from _sampler_note(answer)


def _ml_note(answer: MlAnswer) -> Paragraph:
    unbiased = [
        f" The unbiased {name} is {to_precision(own.unbiased, width_of(own))}."
        for name, own in answer.parameters.items()
        if not math.isnan(own.unbiased)
    ]
    search = f"{answer.search}; " if answer.search else ""
    kind = "no" if all(math.isnan(s.lower) for s in answer.parameters.values()) else answer.interval
    return Paragraph(
        f"ML: {search}{kind} intervals; log-likelihood {number(answer.log_likelihood, 7)}."
        + "".join(unbiased[:4])
    )


def _bayes_note(answer: BayesAnswer, prior: PriorFacts) -> Paragraph:
    on_grid = str(answer.description).startswith("by quadrature")
    evidence = f"{'empirical ' * prior['empirical']}log evidence {number(answer.log_evidence, 7)}"
    if not prior["proper"] or (on_grid and math.isnan(answer.log_evidence)):
        evidence = "no evidence, as the prior is improper" + " or not normalised" * on_grid
    found = f"{answer.description}; " if answer.description else ""
    return Paragraph(f"Bayes: {found}{evidence}. Estimates are posterior means.")


def _heavy_tails(result: Fitted) -> Iterator[Block]:
    if (answer := result.bayes or result.mcmc) and answer.status == "ok":
        means = {name: own.estimate for name, own in answer.parameters.items()}
        if lacking := [name for name, mean in means.items() if not math.isfinite(mean)]:
            which = "posterior" if result.n else "prior"
            yield Paragraph(
                f"The {which} has no finite mean for {listed(lacking)}, as its tails are too heavy."
            )


def _sampler_note(answer: McmcAnswer) -> Iterator[Block]:
    r_hat, ess = extremes(answer)
    retries = (
        f", after {answer.retries} retr{'y' if answer.retries == 1 else 'ies'}"
        if answer.retries
        else ""
    )
    yield Paragraph(
        f"MCMC: {answer.sampler}, {answer.chains} chains of {answer.draws:,} "
        f"draws{retries}; largest R-hat {r_hat}, smallest ESS {ess}."
    )
    if answer.check:
        tone: Tone = "plain" if answer.check == "pass" else "warning"
        yield Paragraph(f"Check: {answer.check}. {answer.check_reason}", tone)
