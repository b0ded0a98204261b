"""Which group is best by MCMC and by ML, to set beside exact Bayes's answer."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from workbench.commands.fit.answers import McmcAnswer, MlAnswer
from workbench.commands.fit.group import FittedGroup
from workbench.commands.fit.questions import draws_of
from workbench.core import Normal, Values, quietly
from workbench.core.arrays.records import take
from workbench.core.parameters import from_columns
from workbench.verdicts.agreement.normal_limit import has_normal_limit
from workbench.verdicts.groups.decision import Decision, Standing, standings, standings_of_draws
from workbench.verdicts.groups.yardstick import large_sample_law


def ml_values(family: Any, ml: MlAnswer, end: str = "estimate") -> Values:
    row = [getattr(summary, end) for summary in ml.parameters.values()]
    return from_columns(family.parameters, np.array([row]))


def ml_law(group: FittedGroup, column: str) -> Normal | None:
    family, ml = group.family, group.answers.get("ml")
    if not (has_normal_limit(family) and isinstance(ml, MlAnswer)):
        return None
    law = take(large_sample_law(family, ml_values(family, ml), group.data, column), 0)
    return None if np.isnan(law.scale) else law


def _by_ml(groups: Mapping[str, FittedGroup], column: str, lower: bool) -> dict[str, Standing]:
    laws = {name: law for name, each in groups.items() if (law := ml_law(each, column))}
    return standings(laws, lower) if len(laws) == len(groups) else {}


@quietly
def _by_mcmc(groups: Mapping[str, FittedGroup], column: str, lower: bool) -> dict[str, Standing]:
    draws = {
        name: draws_of(answer, column, group.family)
        for name, group in groups.items()
        if isinstance(answer := group.answers.get("mcmc"), McmcAnswer)
        and answer.status != "undefined"
    }
    if len(draws) < len(groups) or any(np.isnan(each).any() for each in draws.values()):
        return {}
    fewest = min(map(len, draws.values()))
    return standings_of_draws({name: each[:fewest] for name, each in draws.items()}, lower)


def other_standings(
    groups: Mapping[str, FittedGroup], decision: Decision
) -> dict[str, dict[str, Standing]]:
    if decision.parameter is None or len(groups) < 2:
        return {}
    asked = groups, decision.parameter, decision.lower_is_better
    # An average of draws is finite even where the mean is not.
    drawn = {
        name: Standing(own.probability_best, np.inf)
        if decision.groups[name].expected_loss == np.inf
        else own
        for name, own in _by_mcmc(*asked).items()
    }
    return {method: each for method, each in [("ml", _by_ml(*asked)), ("mcmc", drawn)] if each}
