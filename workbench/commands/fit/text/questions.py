"""The answers to a user's own questions about a fit, in words and tables."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from workbench.commands.fit.answers import Ahead, Alternative, Fitted, PriorEffect, Tail, Threshold
from workbench.commands.fit.likelihood import likelihood_table
from workbench.text.blocks import Block, Paragraph, Table
from workbench.text.wording import (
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

from .lead import chances_of, count_span, limits_of, next_batch

MOST_ROWS = 120


def question_blocks(result: Fitted) -> Iterator[Block]:
    level = percent(result.level, 6)
    if result.likelihoods:
        yield likelihood_table(result.likelihoods)
    for name, methods in result.reciprocals.items():
        each = [
            f"{number(s.estimate, 4)}{f' {span(s)}' * (s.lower > 0)} by {method_name(method)}"
            for method, s in methods.items()
            if math.isfinite(s.estimate) and not result.given
        ]
        if each:
            yield Paragraph(
                f"The {name} is {joined(each)}: one over the rate's estimate, with its {level} "
                "interval."
            )
    for bound in result.bounds:
        side = "below" if bound.side == "upper" else "above"
        ends = [
            f"{to_precision(v, min(v, abs(1 - v)))} under the {prior} prior"
            for prior, v in bound.priors.items()
        ]
        yield Paragraph(f"One-sided {level} bound: {bound.parameter} is {side} {joined(ends)}.")
    if effects := result.priors:
        yield _prior_table(effects, level)
    if quantities := result.quantities:
        rows = [
            [
                name * (not at),
                method_name(method),
                number(s.estimate, 4),
                "" if math.isnan(s.lower) else span(s),
            ]
            for name, methods in quantities.items()
            for at, (method, s) in enumerate(methods.items())
        ]
        note = (
            "Bayes's intervals, and means with no closed form, come from draws of the exact "
            "posterior."
        ) * bool(result.bayes)
        yield Table(
            "What follows from them",
            ["quantity", "method", "estimate", f"{level} interval"],
            rows,
            2,
            note,
        )
    if alternatives := result.alternatives:
        yield _alternatives(alternatives)
    if result.tails:
        table = _tails(result, "The chance that the next observation is", {"": result.tails})
        exposure = result.prediction and result.prediction.exposure
        yield replace(table, note=f"Its exposure is {exposure:,.6g}.") if exposure else table
    if ahead := result.next:
        yield _counts(result, ahead, level)
        if ahead.tails:
            title = f"The chance that the count in {next_batch(result, ahead)} is"
            yield _tails(result, title, ahead.tails)
    for threshold in result.thresholds:
        yield from _threshold(threshold, level, count_of_draws(result))


def _tails(result: Fitted, title: str, tails: Mapping[str, Sequence[Tail]]) -> Table:
    methods = next(iter(tails.values()))[0].probability
    rows = [
        [
            f"{label}: " * (len(tails) > 1) + limits_of(tail),
            *chances_of(result, tail.probability).values(),
        ]
        for label, each in tails.items()
        for tail in each
    ]
    header = ["", *map(method_name, methods)]
    return Table(title, header, rows[:MOST_ROWS], note=rows_left_out(len(rows)).strip())


def _counts(result: Fitted, ahead: Ahead, level: str) -> Table:
    rows, header = [], ["count of", "method", "expected", f"{level} interval", "P(none)", "P(all)"]
    for label, counts in ahead.counts.items():
        for position, (method, count) in enumerate(counts.items()):
            ends = [count.probability_none, count.probability_all][: 1 + ahead.is_bounded]
            rows.append(
                [
                    label * (not position),
                    method_name(method),
                    number(count.estimate),
                    count_span(count),
                    *(chances_of(result, {method: p})[method] for p in ends),
                ]
            )
    note = "Counts are whole, so an interval can hold more than its level." + rows_left_out(
        len(rows)
    )
    title = f"In {next_batch(result, ahead)}"
    return Table(title, header[: 5 + ahead.is_bounded], rows[:MOST_ROWS], 2, note)


def count_of_draws(result: Fitted) -> int:
    return int(mcmc.chains * mcmc.draws) if (mcmc := result.mcmc) else 0


def rows_left_out(rows: int) -> str:
    return f" {rows - MOST_ROWS:,} more rows are in --json." if rows > MOST_ROWS else ""


def _alternatives(alternatives: dict[str, Alternative]) -> Table:
    names, each = list(alternatives), alternatives.values()
    every = {
        "log-likelihood": [one.log_likelihood for one in each],
        "BIC": [one.bic for one in each],
        "log evidence": [one.log_evidence for one in each],
    }
    columns = {
        title: np.array(values) for title, values in every.items() if not np.isnan(values).all()
    }
    notes = []
    for title, sign in [("log evidence", -1), ("BIC", 1)]:
        if (finite := np.isfinite(every[title])).any():
            best = np.where(finite, sign * columns[title], np.inf).argmin()
            notes.append(f"By {title}, {names[best]} is best.")
    if "log evidence" in columns:
        notes.append("Evidence is empirical: each version's prior is scaled to the data.")
    rows = [[name, *(number(c[at], 6) for c in columns.values())] for at, name in enumerate(names)]
    return Table("Simpler and richer models", ["model", *columns], rows, note=" ".join(notes))


def _prior_table(effects: Sequence[PriorEffect], level: str) -> Table:
    def signed(value: float, width: float) -> str:
        """A move far smaller than the interval is rounding error."""
        if abs(value) < 1e-9 * width < math.inf:
            return "0"
        return ("+" if value > 0 else "") + number(value, 2)

    rows = []
    for name in effects[0].parameters:
        for position, effect in enumerate(effects):
            summary, shift = effect.parameters[name], effect.shifts[name]
            width = width_of(summary)
            moves = [
                signed(shift.estimate, width),
                f"{signed(shift.lower, width)}, {signed(shift.upper, width)}",
            ]
            estimate = to_precision(summary.estimate, width)
            rows.append(
                [
                    name * (not position),
                    effect.prior["name"],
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
        + " ".join(f"{e.prior['name']}: {e.prior['description']}." for e in effects[1:])
        + rows_left_out(len(rows)),
    )


def _threshold(threshold: Threshold, level: str, draws: int) -> Iterator[Block]:
    name, value = threshold.parameter, f"{threshold.value:.12g}"
    below = threshold.probability_below | {
        f"Bayes, {prior} prior": p for prior, p in threshold.priors.items()
    }
    rows = [
        [
            method_name(who),
            *(
                share_of_draws(each, draws) if who == "mcmc" else chance(each)
                for each in (p, 1 - p)
            ),
        ]
        for who, p in below.items()
    ]
    side = threshold.ml_interval
    lies = "contains" if side == "around" else f"lies {side}"
    note = f"ML gives no probability; its {level} interval {lies} {value}." if side else ""
    yield Table(f"Is {name} below {value}?", ["", "P(below)", "P(above)"], rows, note=note)
    if threshold.prior_flips_answer:
        yield Paragraph(
            "The choice of prior flips the answer: these priors differ on which side is likelier, "
            f"or on whether it is {level} certain.",
            "warning",
        )
