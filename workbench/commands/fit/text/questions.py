"""The answers to a user's own questions about a fit, in words and tables."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import starmap

import numpy as np

from workbench.commands.fit.answers import (
    Ahead,
    Alternative,
    Count,
    Fitted,
    PriorEffect,
    Summary,
    Tail,
    Threshold,
)
from workbench.commands.fit.likelihood import likelihood_table
from workbench.text.blocks import Block, Paragraph, Table
from workbench.text.wording import (
    joined,
    method_name,
    number,
    percent,
    span,
    to_precision,
    width_of,
)

from .lead import chances_of, count_span, limits_of, next_batch, observation, the
from .tables import Rows, by_method_and_prior, chance_by, cut_short, lies, under


def question_blocks(result: Fitted, with_dear: bool = True) -> Iterator[Block]:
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
    if with_dear:
        yield from dear_tables(result)
    if result.tails:
        title = f"The chance that the next {observation(result)} is"
        table = _tails(result, title, {"": result.tails})
        exposure = result.prediction and result.prediction.exposure
        yield replace(table, note=f"Its exposure is {exposure:,.6g}.") if exposure else table
    if ahead := result.next:
        yield _counts(result, ahead, level)
        if ahead.tails:
            title = f"The chance that the count in {next_batch(result, ahead)} is"
            yield _tails(result, title, ahead.tails)
    for threshold in result.thresholds:
        yield from _threshold(result, threshold, level)


def dear_tables(result: Fitted) -> Iterator[Table]:
    """Those that take draws, or further fits."""
    if result.quantities:
        yield _quantities(result)
    if alternatives := result.alternatives:
        yield _alternatives(alternatives)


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
    return cut_short(title, ["", *map(method_name, methods)], rows, 1)


def _counts(result: Fitted, ahead: Ahead, level: str) -> Table:
    def cells(method: str, count: Count) -> list[str]:
        ends = [count.probability_none, count.probability_all][: 1 + ahead.is_bounded]
        chances = (chances_of(result, {method: p})[method] for p in ends)
        return [method_name(method), number(count.estimate), count_span(count), *chances]

    rows: Rows = []
    for label, counts in ahead.counts.items():
        rows += under([label], starmap(cells, counts.items()))
    header = ["count of", "method", "expected", f"{level} interval", "P(none)", "P(all)"]
    title = f"In {next_batch(result, ahead)}"
    note = "Counts are whole, so an interval can hold more than its level."
    return cut_short(title, header[: 5 + ahead.is_bounded], rows, 2, note)


def _quantities(result: Fitted) -> Table:
    def cells(method: str, own: Summary) -> list[str]:
        ends = "" if math.isnan(own.lower) else span(own)
        return [method_name(method), number(own.estimate, 4), ends]

    rows: Rows = []
    for name, methods in result.quantities.items():
        rows += under([name], starmap(cells, methods.items()))
    header = ["quantity", "method", "estimate", f"{percent(result.level, 6)} interval"]
    note = (
        "Bayes's intervals, and means with no closed form, come from draws of the exact posterior."
    )
    return Table("What follows from them", header, rows, 2, note if result.bayes else "")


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

    def cells(name: str, effect: PriorEffect) -> list[str]:
        summary, shift = effect.parameters[name], effect.shifts[name]
        width = width_of(summary)
        own = [effect.prior["name"], to_precision(summary.estimate, width), span(summary)]
        middle, low, high = (signed(x, width) for x in (shift.estimate, shift.lower, shift.upper))
        return [*own, "", ""] if effect is effects[0] else [*own, middle, f"{low}, {high}"]

    rows: Rows = []
    for name in effects[0].parameters:
        rows += under([name], (cells(name, effect) for effect in effects))
    header = ["parameter", "prior", "estimate", f"{level} interval", "estimate moves", "ends move"]
    others = " ".join(f"{e.prior['name']}: {e.prior['description']}." for e in effects[1:])
    note = f"Moves are from the first prior's answer, in the parameter's units. {others}"
    return cut_short("Does the prior matter?", header, rows, 2, note)


def _threshold(result: Fitted, threshold: Threshold, level: str) -> Iterator[Block]:
    name, value, side = threshold.parameter, f"{threshold.value:.12g}", threshold.ml_interval
    rows = [
        [method_name(who), chance_by(who, p, result), chance_by(who, 1 - p, result)]
        for who, p in by_method_and_prior(threshold.probability_below, threshold.priors).items()
    ]
    note = f"ML gives no probability; its {level} interval {lies(side)} {value}." if side else ""
    title = f"Is {the(name)} below {value}?"
    if rows:
        yield Table(title, ["", "P(below)", "P(above)"], rows, note=note)
    else:
        yield Paragraph(f"{title} {note or 'No method here can tell.'}")
    if threshold.prior_flips_answer:
        yield Paragraph(
            "The choice of prior flips the answer: these priors differ on which side is likelier, "
            f"or on whether it is {level} certain.",
            "warning",
        )
