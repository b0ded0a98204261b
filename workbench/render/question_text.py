"""The answers to a user's own questions about a fit, in words and tables."""

import math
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
    share_of_draws,
    span,
    to_precision,
    width_of,
)

MOST_ROWS = 120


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
        ) * ("bayes" in document)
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
        yield from _threshold(threshold, level, count_of_draws(document))


def count_of_draws(document: Document) -> int:
    return int(mcmc["chains"] * mcmc["draws"]) if (mcmc := document.get("mcmc")) else 0


def rows_left_out(rows: int) -> str:
    return f" {rows - MOST_ROWS:,} more rows are in --json." if rows > MOST_ROWS else ""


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
    def signed(value: Any, width: float) -> str:
        """A move far smaller than the interval is rounding error."""
        if abs(as_float(value)) < 1e-9 * width < math.inf:
            return "0"
        return ("+" if as_float(value) > 0 else "") + number(value, 2)

    rows = []
    for name in effects[0]["parameters"]:
        for position, effect in enumerate(effects):
            summary, shift = effect["parameters"][name], effect["shifts"][name]
            width = width_of(summary)
            moves = [
                signed(shift["estimate"], width),
                f"{signed(shift['lower'], width)}, {signed(shift['upper'], width)}",
            ]
            estimate = to_precision(summary["estimate"], width)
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
        + " ".join(f"{e['prior']['name']}: {e['prior']['description']}." for e in effects[1:])
        + rows_left_out(len(rows)),
    )


def _threshold(threshold: Document, level: str, draws: int) -> Iterator[Block]:
    name, value = threshold["parameter"], f"{threshold['value']:.12g}"
    below = threshold["probability_below"] | {
        f"Bayes, {prior} prior": p for prior, p in threshold["priors"].items()
    }
    rows = [
        [
            method_name(who),
            *(
                share_of_draws(each, draws) if who == "mcmc" else chance(each)
                for each in (p, 1 - as_float(p))
            ),
        ]
        for who, p in below.items()
    ]
    side = threshold["ml_interval"]
    lies = "contains" if side == "around" else f"lies {side}"
    note = f"ML gives no probability; its {level} interval {lies} {value}." if side else ""
    yield Table(f"Is {name} below {value}?", ["", "P(below)", "P(above)"], rows, note=note)
    if threshold["prior_flips_answer"]:
        yield Paragraph(
            "The choice of prior flips the answer: these priors differ on which side is likelier, "
            f"or on whether it is {level} certain.",
            "warning",
        )
