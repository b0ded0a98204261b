"""Groups against each other: the decision, the standings and the contrasts."""

import math
from collections.abc import Iterator

import numpy as np

from workbench.commands.fit.answers import Comparison, Fitted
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

from .questions import MOST_ROWS, count_of_draws, rows_left_out

MOST_FLIPS = 6


def comparison_blocks(result: Fitted) -> Iterator[Block]:
    comparisons = result.comparisons
    if decision := result.decision:
        yield Paragraph(decision.reason, "verdict")
    yield from _flips([each for each in comparisons if each.prior_flips_answer])
    if decision and decision.lead:
        yield _standings(decision)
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


def _standings(decision: Decision) -> Table:
    """Best first, so that a long list loses only its tail."""
    groups = decision.groups
    names = sorted(groups, key=lambda name: -np.nan_to_num(groups[name].probability_best))
    rows = []
    for name in names[:MOST_ROWS]:
        best, loss = groups[name].probability_best, groups[name].expected_loss
        rows.append(
            [
                name,
                chance(best),
                "about 0" if best > 1 - NEGLIGIBLE and loss < math.inf else number(loss),
            ]
        )
    extreme, parameter = (
        "lowest" if decision.lower_is_better else "highest",
        decision.parameter,
    )
    return Table(
        f"Which group has the {extreme} {parameter}?",
        ["group", "P(best)", "expected loss"],
        rows,
        note=f"The loss is how far the group's {parameter} is expected to be from the {extreme}."
        + rows_left_out(len(names)),
    )


def _contrasts(result: Fitted, by: str, title: str) -> Table:
    draws = count_of_draws(next(iter(result.groups.values())))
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
