"""Is a group's lead over the baseline large enough to matter?"""

from typing import Any

import numpy as np

from workbench.commands.fit.answers import Lift, McmcAnswer, MlAnswer
from workbench.commands.fit.group import FittedGroup
from workbench.commands.fit.questions import draws_of, side_of
from workbench.core import InputError, quietly
from workbench.core.parameters import column_names
from workbench.verdicts.groups.contrast import (
    NO_INTERVAL,
    Interval,
    contrast_intervals,
    has_ratio,
    probability_above,
)
from workbench.verdicts.groups.decision import flips
from workbench.verdicts.groups.yardstick import compared_by, suggested_column, value_of

from .comparing import Contest
from .standings import ml_law, ml_values


def lifted_columns(family: Any, compare: str | None) -> list[str]:
    """What the groups are ranked by. If that is a function of the only parameter, both."""
    only = column_names(family.free_parameters) if family.dimension == 1 and not compare else []
    return list(dict.fromkeys(filter(None, [*only[:1], compared_by(family, compare)])))


def check_lifts(
    family: Any, groups: int, compare: str | None, asked: list[tuple[str, float]]
) -> None:
    for contrast, value in asked:
        if groups == 1:
            raise InputError(f"--threshold {contrast} compares groups, and the data have only one.")
        if not groups:
            raise InputError(
                f"--threshold {contrast} compares groups. Give --by COLUMN, or --counts once for "
                "each group."
            )
        if (column := compared_by(family, compare)) is None:
            raise InputError(
                f"--threshold {contrast} needs one parameter to compare. Choose it, as in "
                f'--compare "{suggested_column(family)}".'
            )
        if contrast == "ratio" and value <= 0:
            raise InputError(f"--threshold ratio must be above 0, as in 1.1; it is {value:g}.")
        widths = [p.upper - p.lower for p in family.parameters if column in p.columns]
        if contrast == "difference" and abs(value) > min(widths, default=np.inf):
            raise InputError(
                f"--threshold difference={value:g} is more than {column} can differ by. Give it in "
                f"the units of {column}, where 2 points are 0.02."
            )


@quietly
def _ml_interval(group: FittedGroup, column: str, level: float) -> Interval:
    """A function of one parameter has that one's ends, and of several, the delta method's."""
    if not isinstance(ml := group.answers.get("ml"), MlAnswer):
        return NO_INTERVAL
    if own := ml.parameters.get(column):
        return Interval(own.estimate, own.lower, own.upper)
    family = group.family
    if family.dimension == 1:
        middle, *ends = (
            value_of(family, ml_values(family, ml, end), column).item() for end in Interval._fields
        )
        return Interval(middle, *sorted(ends))
    law = ml_law(group, column)
    return Interval(float(law.mean()), *map(float, law.interval(level))) if law else NO_INTERVAL


@quietly
def _by_draws(
    b: FittedGroup, a: FittedGroup, column: str, contrast: str, value: float
) -> dict[str, float]:
    answers = [group.answers.get("mcmc") for group in (b, a)]
    draws = [draws_of(each, column, b.family) for each in answers if isinstance(each, McmcAnswer)]
    if not draws:
        return {}
    top, bottom = (each[: min(map(len, draws))] for each in draws)
    if contrast == "ratio" and min(top.min(), bottom.min()) < 0:
        return {"mcmc": np.nan}
    bar = bottom * value if contrast == "ratio" else bottom + value
    return {"mcmc": float(np.heaviside(top - bar, 0.5).mean())}


def find_lifts(contest: Contest) -> list[Lift]:
    groups, baseline, options = contest.groups, contest.baseline, contest.options
    base, level = groups[baseline], options.level

    def lift(name: str, column: str, contrast: str, value: float) -> Lift:
        priors = dict.fromkeys(contest.priors, np.nan)
        for prior, each in contest.posteriors.items():
            if name in each and baseline in each:
                b, a = each[name][column], each[baseline][column]
                if contrast != "ratio" or has_ratio(b, a, level):
                    priors[prior] = probability_above(b, a, contrast, value)
        above = {"bayes": next(iter(priors.values()))} if "bayes" in base.answers else {}
        above |= _by_draws(groups[name], base, column, contrast, value)
        intervals = (_ml_interval(group, column, level) for group in (groups[name], base))
        ends = getattr(contrast_intervals(*intervals), contrast)
        side = None if np.isnan([ends.lower, ends.upper]).any() else side_of(ends, value)
        priors = priors if len(priors) > 1 else {}
        flipped = flips(np.array([p for p in priors.values() if not np.isnan(p)]), level)
        return Lift(name, baseline, column, contrast, value, above, side, priors, flipped)

    return [
        lift(name, column, *question)
        for question in options.lifts(base.family)
        for column in lifted_columns(base.family, options.compare)
        for name in groups
        if name != baseline
    ]
