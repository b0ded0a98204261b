"""Groups against each other: the decision, the standings and the contrasts."""

import math
from collections.abc import Callable, Iterator
from itertools import starmap

import numpy as np

from workbench.commands.fit.answers import Comparison, Fitted
from workbench.core.errors import listed
from workbench.text.blocks import Block, Paragraph, Table
from workbench.text.wording import (
    NEGLIGIBLE,
    chance,
    joined,
    method_name,
    number,
    percent,
    span,
    to_precision,
    width_of,
)
from workbench.verdicts.groups.contrast import Contrast, Interval
from workbench.verdicts.groups.decision import Decision, Standing

from .lead import by_method, the
from .tables import MOST_ROWS, Rows, by_method_and_prior, chance_by, cut_short, lies, under

MOST_FLIPS = 6


def decision_blocks(result: Fitted) -> Iterator[Block]:
    if decision := result.decision:
        yield Paragraph(decision.reason, "verdict" if decision.lead else "plain")
    yield from _lift_sentence(result)
    yield from _flips([each for each in result._leading_comparisons if each.prior_flips_answer])


def comparison_blocks(result: Fitted) -> Iterator[Block]:
    comparisons = result._leading_comparisons
    if (decision := result.decision) and (decision.lead or decision.methods):
        yield _standings(result, decision)
    if result.lifts:
        yield from _lifts(result)
    if comparisons:
        yield from _contrasts(
            result, f"Against {comparisons[0].baseline}", "method", lambda c: c.methods
        )
    if any(each.priors for each in comparisons):
        title = "Does the prior matter to the comparison?"
        yield from _contrasts(result, title, "prior", lambda c: c.priors)


def _flips(comparisons: list[Comparison]) -> Iterator[Block]:
    for each in comparisons[:MOST_FLIPS]:
        chances = [
            f"{chance(contrast.probability_greater)} under {prior}"
            for prior, contrast in each.priors.items()
        ]
        yield Paragraph(
            f"The choice of prior flips an answer: the probability that {each.parameter} is "
            f"greater in {each.group} than in {each.baseline} is {joined(chances)}.",
            "warning",
        )
    if (more := len(comparisons) - MOST_FLIPS) > 0:
        yield Paragraph(f"It flips {more:,} more, which --json marks.", "warning")


def _standings(result: Fitted, decision: Decision) -> Table:
    """Best first, so that a long list loses only its tail."""
    exact = {"bayes": decision.groups} if decision.lead else {}
    methods = {
        m: each for m in ("ml", "bayes", "mcmc") if (each := (decision.methods | exact).get(m))
    }
    order = methods.get("bayes") or [*methods.values()][-1]

    def cells(method: str, own: Standing) -> list[str]:
        best, loss = own.probability_best, own.expected_loss
        shown = "about 0" if best > 1 - NEGLIGIBLE and loss < math.inf else number(loss)
        return [method_name(method), chance_by(method, best, result), shown]

    rows: Rows = []
    for name in sorted(order, key=lambda name: -np.nan_to_num(order[name].probability_best)):
        rows += under([name], (cells(method, each[name]) for method, each in methods.items()))
    extreme, parameter = "lowest" if decision.lower_is_better else "highest", decision.parameter
    note = f"The loss is how far the group's {parameter} is expected to be from the {extreme}."
    if "ml" in methods:
        note += " ML's figures take each estimate as normal, which needs large samples."
    header = ["group", "method", "P(best)", "expected loss"]
    return cut_short(f"Which group has the {extreme} {parameter}?", header, rows, 2, note)


def _lift_sentence(result: Fitted) -> Iterator[Block]:
    """For the leader if it is not the baseline, and on the side that is better."""
    if not (result.lifts and (decision := result.decision)):
        return
    lead = decision.lead.group if decision.lead else None
    lift = min(result.lifts, key=lambda lift: lift.group != lead)
    lower = decision.lower_is_better and lift.parameter == decision.parameter
    chances = {
        method: chance_by(method, 1 - p if lower else p, result)
        for method, p in lift.probability_above.items()
        if not math.isnan(p)
    }
    sentences = []
    if chances:
        own, base = (f"{the(lift.parameter)} in {name}" for name in (lift.group, lift.baseline))
        more, value = "less" if lower else "more", lift.value
        if lift.contrast == "ratio":
            claim = f"{own} is {more} than {value:.12g} times {base}"
        elif value > 0 if lower else value < 0:
            claim = f"{own} minus {base} is {more} than {value:.12g}"
        else:
            claim = f"{own} is more than {abs(value):.12g} {'below' if lower else 'above'} {base}"
        sentences.append(f"The probability that {claim} is {by_method(chances, str)}.")
    if side := lift.ml_interval:
        sentences.append(
            f"ML's {percent(result.level, 6)} interval for {lift.group}'s {lift.contrast} in "
            f"{lift.parameter} {lies(side)} {lift.value:.12g}."
        )
    if sentences:
        yield Paragraph(" ".join(sentences))


def _lifts(result: Fitted) -> Iterator[Block]:
    rows: Rows = []
    for lift in result.lifts:
        side = {"around": "contains it", None: ""}.get(lift.ml_interval, f"is {lift.ml_interval}")
        keys = [f"{lift.contrast} of {lift.value:.12g}", lift.parameter, lift.group, side]
        chances = [
            [method_name(who), chance_by(who, 1 - p, result), chance_by(who, p, result)]
            for who, p in by_method_and_prior(lift.probability_above, lift.priors).items()
        ]
        rows += under(keys, chances or [["", "", ""]])
    note = "ML gives no probability, only the side on which its interval lies."
    if any(math.isnan(p) for lift in result.lifts for p in lift.probability_above.values()):
        note += " A probability needs both posteriors, and a ratio needs both to be positive."
    title = f"Is the change from {result.lifts[0].baseline} past the threshold?"
    header = ["threshold", "parameter", "group", "ML's interval", "method", "P(below)", "P(above)"]
    yield cut_short(title, header, rows, 5, note)
    if flipped := [lift.group for lift in result.lifts if lift.prior_flips_answer]:
        yield Paragraph(
            f"The choice of prior flips that answer for {listed(dict.fromkeys(flipped))}.",
            "warning",
        )


def _contrasts(
    result: Fitted, title: str, by: str, contrasts: Callable[[Comparison], dict[str, Contrast]]
) -> Iterator[Block]:
    def cells(name: str, own: Contrast) -> list[str]:
        p = own.probability_greater
        greater = "" if math.isnan(p) else chance_by(name, p, result)
        return [method_name(name), _interval(own.difference), _interval(own.ratio), greater]

    comparisons = result._leading_comparisons
    too_long = sum(len(contrasts(each)) for each in comparisons) > MOST_ROWS
    if too_long and result.decision and (lead := result.decision.lead):
        comparisons = sorted(comparisons, key=lambda each: each.group != lead.group)
    rows: Rows = []
    for each in comparisons:
        known = (row for row in starmap(cells, contrasts(each).items()) if any(row[1:]))
        rows += under([each.parameter, each.group], known)
    header = ["parameter", "group", by, "difference", "ratio", "P(greater)"]
    note = (
        f"With {percent(result.level, 6)} intervals, which make no allowance for the number of "
        "comparisons. A Bayesian ratio is the posterior median."
    )
    if rows:
        # Groups that were not compared would have as many rows each.
        total = len(rows) * (len(result.groups) - 1) // len({each.group for each in comparisons})
        yield cut_short(title, header, rows, 3, note, total)


def _interval(part: Interval) -> str:
    if math.isnan(part.estimate) and math.isnan(part.lower):
        return ""
    estimate, width = part.estimate, width_of(part)
    if abs(estimate) < NEGLIGIBLE * width < math.inf and part.lower < 0:
        estimate = 0
    return to_precision(estimate, width) + ("" if math.isnan(part.lower) else f" {span(part)}")
