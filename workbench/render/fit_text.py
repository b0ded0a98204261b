"""A fit in words and tables. Works from the JSON document alone."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from workbench.measures.agreement import RATIO_TOLERANCE, SPREAD_TOLERANCE

from .blocks import Block, Document, Heading, Paragraph, Table
from .comparison_text import comparison_blocks
from .question_text import question_blocks
from .wording import (
    NEGLIGIBLE,
    as_float,
    digits_beside,
    joined,
    method_name,
    number,
    percent,
    span,
    to_precision,
    width_of,
)

METHODS = ("ml", "bayes", "mcmc")
MOST_PARAMETERS = 40


def title(document: Document) -> str:
    return f"A {document['model']} fit of {document['data']['unit'] or document['data']['origin']}"


def blocks(document: Document) -> list[Block]:
    groups = document.get("groups")
    if "density" in document:
        return [*_density(document["density"]), *_understood(document), *question_blocks(document)]
    if not groups:
        return [
            *verdict(document),
            *_understood(document),
            _estimates({"": document}, document["level"]),
            *_method_notes(document),
            *question_blocks(document),
        ]
    found: list[Block] = [*comparison_blocks(document), *_understood(document)]
    found.append(_estimates(groups, document["level"]))
    for name, group in groups.items():
        found += [Heading(f"{name}: {group['data']['description']}"), *verdict(group, "plain")]
        if group["prior"] != document["prior"]:
            found.append(prior_paragraph(group["prior"]))
        found += [*_method_notes(group, brief=True), *question_blocks(group)]
    return found


def _density(answer: Document) -> Iterator[Block]:
    if "reason" in answer:
        yield Paragraph(f"The density is undefined. {answer['reason']}", "verdict")
        return
    chosen = [
        f"{key} "
        f"{joined([number(each, 6) for each in (value if isinstance(value, list) else [value])])}"
        for key, value in answer["settings"].items()
    ]
    yield Paragraph(
        f"The density is estimated by {answer['description']}: {'; '.join(chosen)}.", "verdict"
    )
    if not answer["integrates_to_one"]:
        yield Paragraph(
            "It does not integrate to one, so it gives no probabilities or log scores.", "warning"
        )
    yield Paragraph("--out draws it.", "note")


def data_paragraphs(document: Document, description: str) -> Iterator[Block]:
    data = document["data"]
    where = (
        f"column{'s' * (', ' in data['unit'])} {data['unit']} of {data['origin']}"
        if data["unit"]
        else data["origin"]
    )
    dropped = document["dropped"]
    gaps = f" Dropped {dropped:,} row{'s' * (dropped > 1)} with a missing value." if dropped else ""
    yield Paragraph(f"Data: {description}, from {where}.{gaps}")
    yield from (Paragraph(note, "warning") for note in data["notes"])


def _understood(document: Document) -> Iterator[Block]:
    yield Heading(f"Model: {document['model']}")
    yield from data_paragraphs(document, document["data"]["description"])
    if prior := document["prior"]:
        yield prior_paragraph(prior)


def prior_paragraph(prior: Document) -> Paragraph:
    name = (
        ""
        if "=" in prior["name"]
        else f" ({prior['name']}{', scaled to the data' * prior['empirical']})"
    )
    return Paragraph(f"Prior{name}: {prior['description']}")


def verdict(document: Document, tone: Any = "verdict") -> Iterator[Block]:
    if agreement := document["agreement"]:
        if agreement["total_variation"] is None:
            lacking = [method_name(m) for m in METHODS[:2] if document[m]["status"] == "undefined"]
            cause = (
                f"{joined(lacking)} gave no answer"
                if lacking
                else "the distance between their predictives is undefined"
            )
            yield Paragraph(f"ML and Bayes cannot be compared: {cause}.", tone)
        else:
            yield from _agreement(document, agreement, tone)
    elif (
        "search" in document.get("ml", {}) and "mcmc" in document and not document["mcmc"]["check"]
    ):
        yield Paragraph(
            "This model has no exact posterior, so MCMC is judged by its diagnostics alone.", "note"
        )
    if misfits_shape(document):
        yield Paragraph(
            f"Warning: the {document['model']} model plainly misfits these data, so the methods "
            f"may agree and all be wrong. {document['misfit']}",
            "warning",
        )
    elif document.get("misfit_causes") == ["sorted"]:
        yield Paragraph(document["misfit"], "note")
    elif document["misfit"]:
        yield Paragraph(
            f"Warning: the rows may not be independent. {document['misfit']}", "warning"
        )


def misfits_shape(document: Document) -> bool:
    """Whether the model misfits the values themselves, whatever their order."""
    causes = set(document.get("misfit_causes", ["shape"]))
    return bool(document["misfit"] and causes - {"sorted", "dependence"})


def _distance(distance: float, bound: float) -> str:
    """With the digits that show which side of `bound` it is on."""
    if distance < NEGLIGIBLE <= bound:
        return f"under {number(NEGLIGIBLE)}"
    return number(distance, digits_beside(distance, bound, 2))


def _agreement(document: Document, agreement: Document, tone: Any) -> Iterator[Block]:
    n, size, agree = document["n"], agreement["n"], agreement["agree"]
    yield Paragraph(f"ML and Bayes {'agree' if agree else 'do not agree'} at n = {n:,}.", tone)
    distance, tolerance = agreement["total_variation"], agreement["tolerance"]
    sentences = [
        f"Their predictions of the next observation are {_distance(distance, tolerance)} apart in "
        f"total variation, {'within' if distance <= tolerance else 'over'} the tolerance of "
        f"{tolerance:g}."
    ]
    if (outside := agreement["outside_99"]) is not None:
        share = "almost none" if outside < NEGLIGIBLE else percent(min(outside, 1 - NEGLIGIBLE), 2)
        sentences.append(f"Bayes puts {share} of its probability outside ML's 99% region.")
    mismatch, spread = (
        as_float(agreement[k]) for k in ("largest_mismatch", "expected_total_variation")
    )
    if mismatch > RATIO_TOLERANCE:
        what = "a tail that you asked about" if document.get("tails") else "one outcome"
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
    name, summary = next(iter(document["bayes"]["parameters"].items()))
    yield Paragraph(
        f"The {percent(document['level'], 6)} posterior interval for {name} is {span(summary)}. "
        "Whether that is narrow enough depends on your purpose, not on their agreeing."
    )


def _estimates(groups: dict[str, Document], level: float) -> Table:
    first = next(iter(groups.values()))
    methods = [method for method in METHODS if method in first]
    names = list(first[methods[0]]["parameters"])
    extras = (["sd"] if methods != ["ml"] else []) + (["mode"] if "bayes" in methods else [])
    rows = []
    for name in names[:MOST_PARAMETERS]:
        label = name
        for group, document in groups.items():
            summaries = {method: document[method]["parameters"][name] for method in methods}
            width = min((w for s in summaries.values() if (w := width_of(s)) > 0), default=math.nan)
            for position, (method, summary) in enumerate(summaries.items()):
                cells = [label, *([group * (not position)] if group else []), method_name(method)]
                cells += [
                    to_precision(summary["estimate"], width),
                    "" if "search" in document[method] else span(summary, width),
                ]
                cells += [
                    ""
                    if key not in summary
                    else number(summary[key])
                    if key == "sd"
                    else to_precision(summary[key], width)
                    for key in extras
                ]
                rows.append(cells)
                label = ""
    keys = ["parameter", *(["group"] if "" not in groups else []), "method"]
    hidden = len(names) - MOST_PARAMETERS
    note = f"{hidden:,} more parameters are in --json." if hidden > 0 else ""
    header = [*keys, "estimate", f"{percent(level, 6)} interval", *extras]
    return Table("Estimates", header, rows, len(keys), note)


def _method_notes(document: Document, brief: bool = False) -> Iterator[Block]:
    for method in METHODS:
        if not (answer := document.get(method)):
            continue
        name = method_name(method)
        if answer["status"] != "ok":
            yield Paragraph(
                f"{name} is {answer['status'].replace('boundary', 'on the boundary')}. "
                f"{answer['reason']}",
                "warning",
            )
        if answer["status"] == "undefined" or (brief and method != "mcmc"):
            continue
        match method:
            case "ml":
                unbiased = [
                    f" The unbiased {parameter} is "
                    f"{to_precision(summary['unbiased'], width_of(summary))}."
                    for parameter, summary in answer["parameters"].items()
                    if "unbiased" in summary
                ]
                likelihood = number(answer["log_likelihood"], 7)
                yield Paragraph(
                    "ML: "
                    f"{answer['search'] + '; ' if 'search' in answer else ''}{answer['interval']} "
                    f"intervals; log-likelihood {likelihood}.{''.join(unbiased[:4])}"
                )
            case "bayes":
                evidence = answer["log_evidence"]
                evidence = (
                    "no evidence, as the prior is improper"
                    if not document["prior"]["proper"]
                    else (
                        f"{'empirical ' * document['prior']['empirical']}log evidence "
                        f"{number(evidence, 7)}"
                    )
                )
                yield Paragraph(
                    f"Bayes: {answer['description']}; {evidence}. Estimates are posterior means."
                )
            case "mcmc":
                yield from _sampler_note(answer, brief)


def _fixed(value: float, decimals: int) -> str:
    return f"{value:,.{decimals}f}" if math.isfinite(value) else number(value)


def _sampler_note(answer: Document, brief: bool) -> Iterator[Block]:
    summaries = answer["parameters"].values()
    # One that is undefined makes the extreme undefined, wherever it stands in the list.
    r_hat = np.max([as_float(summary["r_hat"]) for summary in summaries])
    ess = np.min([as_float(each[key]) for each in summaries for key in ("ess_bulk", "ess_tail")])
    retries = (
        f", after {answer['retries']} retr{'y' if answer['retries'] == 1 else 'ies'}"
        if answer["retries"]
        else ""
    )
    yield Paragraph(
        f"MCMC: {answer['sampler']}, {answer['chains']} chains of {answer['draws']:,} "
        f"draws{retries}; largest R-hat {_fixed(r_hat, 3)}, smallest ESS {_fixed(ess, 0)}."
        + (" Check: pass." if brief and answer["check"] == "pass" else "")
    )
    if answer["check"] and not (brief and answer["check"] == "pass"):
        tone: Any = "plain" if answer["check"] == "pass" else "warning"
        yield Paragraph(f"Check: {answer['check']}. {answer['check_reason']}", tone)
