"""The answers to a user's own questions about a fit, in words and tables."""

from collections.abc import Iterator
from typing import Any

from .blocks import Block, Document, Paragraph, Table
from .wording import (
    as_float,
    chance,
    joined,
    method_name,
    number,
    percent,
    span,
    to_precision,
    width_of,
)

MOST_ROWS = 120
MOST_SENTENCES = 6


def question_blocks(document: Document) -> Iterator[Block]:
    level = percent(document["level"], 6)
    for bound in document.get("bounds", []):
        side = "below" if bound["side"] == "upper" else "above"
        ends = [
            f"{to_precision(v, min(v, abs(1 - v)))} under the {prior} prior"
            for prior, v in bound["priors"].items()
        ]
        yield Paragraph(f"One-sided {level} bound: {bound['parameter']} is {side} {joined(ends)}.")
    if effects := document.get("priors"):
        yield _prior_table(effects, level)
    if quantities := document.get("quantities"):
        rows = [
            [
                name * (not at),
                method_name(method),
                number(s["estimate"], 4),
                "" if s["lower"] is None else span(s),
            ]
            for name, methods in quantities.items()
            for at, (method, s) in enumerate(methods.items())
        ]
        note = (
            "Bayes's intervals, and means with no closed form, come from draws of the exact "
            "posterior."
        )
        yield Table(
            "What follows from them",
            ["quantity", "method", "estimate", f"{level} interval"],
            rows,
            2,
            note,
        )
    if alternatives := document.get("alternatives"):
        yield _alternatives(alternatives)
    if tails := document.get("tails"):
        methods = list(tails[0]["probability"])
        rows = [
            [f"{t['side']} {t['value']:.12g}", *map(chance, t["probability"].values())]
            for t in tails
        ]
        yield Table(
            "The chance that the next observation is", ["", *map(method_name, methods)], rows
        )
    for threshold in document.get("thresholds", []):
        yield from _threshold(threshold, level)


def _alternatives(alternatives: dict[str, Document]) -> Table:
    titles = {"log_likelihood": "log-likelihood", "bic": "BIC", "log_evidence": "log evidence"}
    keys = [key for key in titles if any(each[key] is not None for each in alternatives.values())]
    notes = []
    for key, sign in [("log_evidence", 1), ("bic", -1)]:
        scores = {
            name: sign * each[key]
            for name, each in alternatives.items()
            if isinstance(each[key], float)
        }
        if scores:
            notes.append(f"By {titles[key]}, {max(scores, key=lambda name: scores[name])} is best.")
    if "log_evidence" in keys:
        notes.append("Evidence is empirical: each version's prior is scaled to the data.")
    rows = [[name, *(number(each[key], 6) for key in keys)] for name, each in alternatives.items()]
    return Table(
        "Simpler and richer models",
        ["model", *(titles[key] for key in keys)],
        rows,
        note=" ".join(notes),
    )


def _prior_table(effects: list[Document], level: str) -> Table:
    def signed(value: Any) -> str:
        return ("+" if as_float(value) > 0 else "") + number(value, 2)

    rows = []
    for name in effects[0]["parameters"]:
        for position, effect in enumerate(effects):
            summary, shift = effect["parameters"][name], effect["shifts"][name]
            moves = [
                signed(shift["estimate"]),
                f"{signed(shift['lower'])}, {signed(shift['upper'])}",
            ]
            estimate = to_precision(summary["estimate"], width_of(summary))
            rows.append(
                [
                    name * (not position),
                    effect["prior"]["name"],
                    estimate,
                    span(summary),
                    *(moves if position else ["", ""]),
                ]
            )
    return Table(
        "Does the prior matter?",
        ["parameter", "prior", "estimate", f"{level} interval", "estimate moves", "ends move"],
        rows[:MOST_ROWS],
        text_columns=2,
        note="Moves are from the first prior's answer, in the parameter's units. "
        + " ".join(f"{e['prior']['name']}: {e['prior']['description']}." for e in effects[1:]),
    )


def _threshold(threshold: Document, level: str) -> Iterator[Block]:
    name, value = threshold["parameter"], f"{threshold['value']:.12g}"
    below = {method_name(method): p for method, p in threshold["probability_below"].items()}
    below |= {f"Bayes, {prior} prior": p for prior, p in threshold["priors"].items()}
    rows = [[who, chance(p), chance(1 - as_float(p))] for who, p in below.items()]
    side = threshold["ml_interval"]
    note = f"ML gives no probability; its {level} interval lies {side} {value}." if side else ""
    yield Table(f"Is {name} below {value}?", ["", "P(below)", "P(above)"], rows, note=note)
    if threshold["prior_flips_answer"]:
        yield Paragraph(
            "The choice of prior flips the answer: these priors differ on which side is likelier, "
            f"or on whether it is {level} certain.",
            "warning",
        )


def comparison_blocks(document: Document) -> Iterator[Block]:
    comparisons, level = document.get("comparisons", []), percent(document["level"], 6)
    rows = []
    for comparison in comparisons:
        for position, (method, contrast) in enumerate(comparison["methods"].items()):
            cells = [comparison["parameter"], comparison["group"]] if not position else ["", ""]
            cells.append(method_name(method))
            for part in (contrast["difference"], contrast["ratio"]):
                given = part["estimate"] is not None or part["lower"] is not None
                cells.append(
                    f"{to_precision(part['estimate'], width_of(part))} {span(part)}"
                    if given
                    else ""
                )
            greater = contrast["probability_greater"]
            rows.append([*cells, "" if greater is None else chance(greater)])
    if not rows:
        return
    baseline, first = comparisons[0]["baseline"], comparisons[0]["parameter"]
    for comparison in [c for c in comparisons if c["parameter"] == first][:MOST_SENTENCES]:
        known = [c for c in comparison["methods"].values() if c["probability_greater"] is not None]
        if known:
            yield Paragraph(
                f"The probability that {first} is greater in {comparison['group']} than in "
                f"{baseline} is {chance(known[0]['probability_greater'])}.",
                "verdict",
            )
    yield Table(
        f"Against {baseline}",
        ["parameter", "group", "method", "difference", "ratio", "P(greater)"],
        rows[:MOST_ROWS],
        text_columns=3,
        note=f"With {level} intervals. A Bayesian ratio is the posterior median."
        + (" More rows are in --json." if len(rows) > MOST_ROWS else ""),
    )
