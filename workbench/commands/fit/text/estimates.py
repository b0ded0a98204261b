"""A fit in words and tables."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from workbench.commands.fit.answers import (
    AgreementAnswer,
    BayesAnswer,
    BayesSummary,
    DataFacts,
    DensityAnswer,
    Fitted,
    McmcAnswer,
    McmcSummary,
    MlAnswer,
    PriorFacts,
)
from workbench.commands.fit.likelihood import evaluation
from workbench.text.blocks import Block, Heading, Paragraph, Table
from workbench.text.wording import (
    NEGLIGIBLE,
    digits_beside,
    joined,
    method_name,
    number,
    percent,
    span,
    to_precision,
    width_of,
)
from workbench.verdicts.agreement.criteria import RATIO_TOLERANCE, SPREAD_TOLERANCE

from .comparisons import comparison_blocks
from .questions import question_blocks

MOST_PARAMETERS = 40


def fit_blocks(result: Fitted) -> list[Block]:
    groups = result.groups
    if result.is_evaluation:
        return list(_evaluations(result))
    if result.density:
        return [*_density(result.density), *_understood(result), *question_blocks(result)]
    if not groups:
        return [
            *verdict(result),
            *_understood(result),
            _estimates({"": result}, result.level),
            *_method_notes(result),
            *question_blocks(result),
        ]
    found: list[Block] = [*comparison_blocks(result), *_understood(result)]
    found.append(_estimates(groups, result.level))
    for name, group in groups.items():
        found += [Heading(f"{name}: {group.data['description']}"), *verdict(group, "plain")]
        if group.prior and group.prior != result.prior:
            found.append(prior_paragraph(group.prior))
        found += [*_method_notes(group, brief=True), *question_blocks(group)]
    return found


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


def data_paragraphs(data: DataFacts, description: str, dropped: int) -> Iterator[Block]:
    where = (
        f"column{'s' * (', ' in data['unit'])} {data['unit']} of {data['origin']}"
        if data["unit"]
        else data["origin"]
    )
    gaps = f" Dropped {dropped:,} row{'s' * (dropped > 1)} with a missing value." if dropped else ""
    yield Paragraph(f"Data: {description}, from {where}.{gaps}")
    yield from (Paragraph(note, "warning") for note in data["notes"])


def _understood(result: Fitted) -> Iterator[Block]:
    yield Heading(f"Model: {result.model}")
    yield from data_paragraphs(result.data, result.data["description"], result.dropped)
    if prior := result.prior:
        yield prior_paragraph(prior)


def prior_paragraph(prior: PriorFacts) -> Paragraph:
    name = (
        ""
        if "=" in prior["name"]
        else f" ({prior['name']}{', scaled to the data' * prior['empirical']})"
    )
    return Paragraph(f"Prior{name}: {prior['description']}")


def verdict(result: Fitted, tone: Any = "verdict") -> Iterator[Block]:
    if agreement := result.agreement:
        if math.isnan(agreement.total_variation):
            lacking = [
                method_name(m) for m in ("ml", "bayes") if result.answers[m].status == "undefined"
            ]
            cause = (
                f"{joined(lacking)} gave no answer"
                if lacking
                else "the distance between their predictives is undefined"
            )
            yield Paragraph(f"ML and Bayes cannot be compared: {cause}.", tone)
        else:
            yield from _agreement(result, agreement, tone)
    elif result.ml and result.ml.search and result.mcmc and not result.mcmc.check:
        yield Paragraph(
            "This model has no exact posterior, so MCMC is judged by its diagnostics alone.", "note"
        )
    if misfits_shape(result):
        yield Paragraph(
            f"Warning: the {result.model} model plainly misfits these data, so the methods "
            f"may agree and all be wrong. {result.misfit}",
            "warning",
        )
    elif result.misfit_causes == ["sorted"]:
        yield Paragraph(result.misfit or "", "note")
    elif result.misfit:
        yield Paragraph(f"Warning: the rows may not be independent. {result.misfit}", "warning")


def misfits_shape(result: Fitted) -> bool:
    """Whether the model misfits the values themselves, whatever their order."""
    causes = set(result.misfit_causes or ["shape"])
    return bool(result.misfit and causes - {"sorted", "dependence"})


def _distance(distance: float, bound: float) -> str:
    """With the digits that show which side of `bound` it is on."""
    if distance < NEGLIGIBLE <= bound:
        return f"under {number(NEGLIGIBLE)}"
    return number(distance, digits_beside(distance, bound, 2))


def _agreement(result: Fitted, agreement: AgreementAnswer, tone: Any) -> Iterator[Block]:
    n, size, agree = result.n, agreement.n, agreement.agree
    yield Paragraph(f"ML and Bayes {'agree' if agree else 'do not agree'} at n = {n:,}.", tone)
    distance, tolerance = agreement.total_variation, agreement.tolerance
    sentences = [
        f"Their predictions of the next observation are {_distance(distance, tolerance)} apart in "
        f"total variation, {'within' if distance <= tolerance else 'over'} the tolerance of "
        f"{tolerance:g}."
    ]
    if not math.isnan(outside := agreement.outside_99):
        share = "almost none" if outside < NEGLIGIBLE else percent(min(outside, 1 - NEGLIGIBLE), 2)
        sentences.append(f"Bayes puts {share} of its probability outside ML's 99% region.")
    mismatch, spread = agreement.largest_mismatch, agreement.expected_total_variation
    if mismatch > RATIO_TOLERANCE:
        what = "a tail that you asked about" if result.tails else "one outcome"
        gap = "many times over" if mismatch > 100 else f"by {number(100 * mismatch)}%"
        sentences.append(
            f"For {what}, ML's probability differs from Bayes's {gap}; "
            f"to agree they must be within {RATIO_TOLERANCE:.0%}."
        )
    if spread >= SPREAD_TOLERANCE:
        sentences.append(
            "The posterior is still wide: it expects ML's prediction to be "
            f"{_distance(spread, SPREAD_TOLERANCE)} from the truth, and agreement needs under "
            f"{SPREAD_TOLERANCE}."
        )
    if size is None:
        sentences.append("Projection: they would not reliably agree at any size that was tried.")
    elif not agree or size < n:
        tense = "would have agreed" if agree else "would agree"
        sentences.append(f"Projection from the posterior: they {tense} from about n = {size:,}.")
    yield Paragraph(" ".join(sentences))
    name, summary = next(iter(result.answers["bayes"].parameters.items()))
    yield Paragraph(
        f"The {percent(result.level, 6)} posterior interval for {name} is {span(summary)}. "
        "Whether that is narrow enough depends on your purpose, not on their agreeing."
    )


def _estimates(groups: dict[str, Fitted], level: float) -> Table:
    first = next(iter(groups.values()))
    methods = list(first.answers)
    names = list(first.answers[methods[0]].parameters)
    extras = (["sd"] if methods != ["ml"] else []) + (["mode"] if "bayes" in methods else [])
    rows = []
    for name in names[:MOST_PARAMETERS]:
        label = name
        for group, result in groups.items():
            summaries = {method: result.answers[method].parameters[name] for method in methods}
            width = min((w for s in summaries.values() if (w := width_of(s)) > 0), default=math.nan)
            for position, (method, summary) in enumerate(summaries.items()):
                cells = [label, *([group * (not position)] if group else []), method_name(method)]
                cells += [
                    to_precision(summary.estimate, width),
                    ""
                    if method == "ml" and result.ml and result.ml.search
                    else span(summary, width),
                ]
                sd = number(summary.sd) if isinstance(summary, BayesSummary | McmcSummary) else ""
                mode = (
                    to_precision(summary.mode, width) if isinstance(summary, BayesSummary) else ""
                )
                cells += [sd, mode][: len(extras)]
                rows.append(cells)
                label = ""
    keys = ["parameter", *(["group"] if "" not in groups else []), "method"]
    hidden = len(names) - MOST_PARAMETERS
    note = f"{hidden:,} more parameters are in --json." if hidden > 0 else ""
    header = [*keys, "estimate", f"{percent(level, 6)} interval", *extras]
    return Table("Estimates", header, rows, len(keys), note)


def _method_notes(result: Fitted, brief: bool = False) -> Iterator[Block]:
    for method, answer in result.answers.items():
        name = method_name(method)
        if answer.status != "ok":
            yield Paragraph(
                f"{name} is {answer.status.replace('boundary', 'on the boundary')}. "
                f"{answer.reason}",
                "warning",
            )
        if answer.status == "undefined" or (brief and method != "mcmc"):
            continue
        match answer:
            case MlAnswer():
                unbiased = [
                    f" The unbiased {parameter} is "
                    f"{to_precision(summary.unbiased, width_of(summary))}."
                    for parameter, summary in answer.parameters.items()
                    if not math.isnan(summary.unbiased)
                ]
                likelihood = number(answer.log_likelihood, 7)
                yield Paragraph(
                    "ML: "
                    f"{answer.search + '; ' if answer.search else ''}{answer.interval} "
                    f"intervals; log-likelihood {likelihood}.{''.join(unbiased[:4])}"
                )
            case BayesAnswer() if result.prior:
                evidence = (
                    "no evidence, as the prior is improper"
                    if not result.prior["proper"]
                    else (
                        f"{'empirical ' * result.prior['empirical']}log evidence "
                        f"{number(answer.log_evidence, 7)}"
                    )
                )
                yield Paragraph(
                    f"Bayes: {answer.description}; {evidence}. Estimates are posterior means."
                )
            case McmcAnswer():
                yield from _sampler_note(answer, brief)


def _fixed(value: float, decimals: int) -> str:
    return f"{value:,.{decimals}f}" if math.isfinite(value) else number(value)


def _sampler_note(answer: McmcAnswer, brief: bool) -> Iterator[Block]:
    summaries = answer.parameters.values()
    # One that is undefined makes the extreme undefined, wherever it stands in the list.
    r_hat = np.max([summary.r_hat for summary in summaries])
    ess = np.min([(each.ess_bulk, each.ess_tail) for each in summaries])
    retries = (
        f", after {answer.retries} retr{'y' if answer.retries == 1 else 'ies'}"
        if answer.retries
        else ""
    )
    yield Paragraph(
        f"MCMC: {answer.sampler}, {answer.chains} chains of {answer.draws:,} "
        f"draws{retries}; largest R-hat {_fixed(r_hat, 3)}, smallest ESS {_fixed(ess, 0)}."
        + (" Check: pass." if brief and answer.check == "pass" else "")
    )
    if answer.check and not (brief and answer.check == "pass"):
        tone: Any = "plain" if answer.check == "pass" else "warning"
        yield Paragraph(f"Check: {answer.check}. {answer.check_reason}", tone)
