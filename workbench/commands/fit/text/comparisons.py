"""Groups against each other: the decision, the standings and the contrasts."""

import math
from collections.abc import Iterator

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
    share_of_draws,
    span,
    to_precision,
    width_of,
)
from workbench.verdicts.groups.contrast import Contrast, Interval
from workbench.verdicts.groups.decision import Decision

from .lead import by_method
from .questions import MOST_ROWS, count_of_draws, rows_left_out

MOST_FLIPS = 6


def decision_blocks(result: Fitted) -> Iterator[Block]:
    if decision := result.decision:
        yield Paragraph(decision.reason, "verdict" if decision.lead else "plain")
    yield from _lift_sentence(result)
    yield from _flips([each for each in result.comparisons if each.prior_flips_answer])


def comparison_blocks(result: Fitted) -> Iterator[Block]:
    comparisons = result.comparisons
    if (decision := result.decision) and (decision.lead or decision.methods):
        yield _standings(decision, _draws(result))
    if result.lifts:
        yield from _lifts(result)
    if comparisons:
        yield _contrasts(result, "methods", f"Against {comparisons[0].baseline}")
    if any(each.priors for each in comparisons):
        yield _contrasts(result, "priors", "Does the prior matter to the comparison?")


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


def _draws(result: Fitted) -> int:
    return min(count_of_draws(group) for group in result.groups.values())


def _chance(method: str, probability: float, draws: int) -> str:
    if math.isnan(probability):
        return "undefined"
    return share_of_draws(probability, draws) if method == "mcmc" else chance(probability)


def _standings(decision: Decision, draws: int) -> Table:
    """Best first, so that a long list loses only its tail."""
    exact = {"bayes": decision.groups} if decision.lead else {}
    methods = {
        m: each for m in ("ml", "bayes", "mcmc") if (each := (decision.methods | exact).get(m))
    }
    order = methods.get("bayes") or [*methods.values()][-1]
    rows = []
    for name in sorted(order, key=lambda name: -np.nan_to_num(order[name].probability_best)):
        for position, (method, standings) in enumerate(methods.items()):
            best, loss = standings[name].probability_best, standings[name].expected_loss
            shown = "about 0" if best > 1 - NEGLIGIBLE and loss < math.inf else number(loss)
            cells = [method_name(method), _chance(method, best, draws), shown]
            rows.append([name * (not position), *cells])
    extreme, parameter = "lowest" if decision.lower_is_better else "highest", decision.parameter
    return Table(
        f"Which group has the {extreme} {parameter}?",
        ["group", "method", "P(best)", "expected loss"],
        rows[:MOST_ROWS],
        text_columns=2,
        note=f"The loss is how far the group's {parameter} is expected to be from the {extreme}."
        + " ML's figures take each estimate as normal, which needs large samples."
        * ("ml" in methods)
        + rows_left_out(len(rows)),
    )


def _lift_sentence(result: Fitted) -> Iterator[Block]:
    """For the leader if it is not the baseline, and on the side that is better."""
    if not (result.lifts and (decision := result.decision)):
        return
    lead = decision.lead.group if decision.lead else None
    lift = min(result.lifts, key=lambda lift: lift.group != lead)
    lower = decision.lower_is_better and lift.parameter == decision.parameter
    chances = {
        method: _chance(method, 1 - p if lower else p, _draws(result))
        for method, p in lift.probability_above.items()
        if not math.isnan(p)
    }
    sentences = []
    if chances:
        own, base = (f"{lift.parameter} in {name}" for name in (lift.group, lift.baseline))
        more, value = "less" if lower else "more", lift.value
        if lift.contrast == "ratio":
            claim = f"{own} is {more} than {value:.12g} times {base}"
        elif value > 0 if lower else value < 0:
            claim = f"{own} is not {abs(value):.12g} or more {'above' if lower else 'below'} {base}"
        else:
            claim = f"{own} is more than {abs(value):.12g} {'below' if lower else 'above'} {base}"
        sentences.append(f"The probability that {claim} is {by_method(chances, str)}.")
    if side := lift.ml_interval:
        sentences.append(
            f"ML's {percent(result.level, 6)} interval for {lift.group}'s {lift.contrast} in "
            f"{lift.parameter} {'contains' if side == 'around' else f'lies {side}'} "
            f"{lift.value:.12g}."
        )
    if sentences:
        yield Paragraph(" ".join(sentences))


def _lifts(result: Fitted) -> Iterator[Block]:
    rows, draws = [], _draws(result)
    for lift in result.lifts:
        keys = [f"{lift.contrast} of {lift.value:.12g}", lift.parameter, lift.group]
        by_prior = {f"Bayes, {prior} prior": p for prior, p in lift.priors.items()}
        side = {"around": "contains it", None: ""}.get(lift.ml_interval, f"is {lift.ml_interval}")
        for who, p in (lift.probability_above | by_prior).items():
            rows.append(
                [*keys, side, method_name(who), *(_chance(who, x, draws) for x in (1 - p, p))]
            )
            keys, side = [""] * 3, ""
        if keys[0]:
            rows.append([*keys, side, "", "", ""])
    note = "ML gives no probability, only the side on which its interval lies."
    if any(math.isnan(p) for lift in result.lifts for p in lift.probability_above.values()):
        note += " A probability needs both posteriors, and a ratio needs both to be positive."
    yield Table(
        f"Is the change from {result.lifts[0].baseline} past the threshold?",
        ["threshold", "parameter", "group", "ML's interval", "method", "P(below)", "P(above)"],
        rows[:MOST_ROWS],
        text_columns=5,
        note=note + rows_left_out(len(rows)),
    )
    if flipped := [lift.group for lift in result.lifts if lift.prior_flips_answer]:
        yield Paragraph(
            f"The choice of prior flips that answer for {listed(dict.fromkeys(flipped))}.",
            "warning",
        )


def _contrasts(result: Fitted, by: str, title: str) -> Table:
    draws = _draws(result)
    comparisons, rows = result.comparisons, []

    def contrasts(comparison: Comparison) -> dict[str, Contrast]:
        return comparison.methods if by == "methods" else comparison.priors

    too_long = sum(len(contrasts(each)) for each in comparisons) > MOST_ROWS
    if too_long and result.decision and (lead := result.decision.lead):
        comparisons = sorted(comparisons, key=lambda each: each.group != lead.group)
    for comparison in comparisons:
        for position, (name, contrast) in enumerate(contrasts(comparison).items()):
            cells = ["", ""] if position else [comparison.parameter, comparison.group]
            cells.append(method_name(name) if by == "methods" else name)
            cells += [_interval(contrast.difference), _interval(contrast.ratio)]
            if math.isnan(greater := contrast.probability_greater):
                cells.append("")
            else:
                cells.append(share_of_draws(greater, draws) if name == "mcmc" else chance(greater))
            rows.append(cells)
    return Table(
        title,
        ["parameter", "group", by.removesuffix("s"), "difference", "ratio", "P(greater)"],
        rows[:MOST_ROWS],
        text_columns=3,
        note=f"With {percent(result.level, 6)} intervals, which make no allowance for the "
        "number of comparisons. A Bayesian ratio is the posterior median."
        + rows_left_out(len(rows)),
    )


def _interval(part: Interval) -> str:
    if math.isnan(part.estimate) and math.isnan(part.lower):
        return ""
    estimate, width = part.estimate, width_of(part)
    if abs(estimate) < NEGLIGIBLE * width < math.inf and part.lower < 0:
        estimate = 0
    return f"{to_precision(estimate, width)} {span(part)}"
