"""Which replicate a study's figures show: a typical one, neither lucky nor unlucky."""

from typing import Any, cast

import numpy as np

from workbench.core import Parametric, quietly
from workbench.core.parameters import to_columns
from workbench.data.sources import SimulatedStatistics
from workbench.measures.trial import Case
from workbench.views.view import default_sizes

CANDIDATES = 25


def most_candidates(case: Case) -> int:
    """Choosing takes true parameters. Rivals on the same rows all keep to the first."""
    can_choose = case.truth and case.truth.target
    shares_rows = case.has_rivals and not isinstance(case.source, SimulatedStatistics)
    return CANDIDATES if can_choose and not shares_rows else 1


@quietly
def typical_replicate(case: Case, candidates: int) -> int:
    """Of the first few, the one whose ML errors rank nearest the middle, over the free parameters
    and the sizes that are drawn by default."""
    if candidates == 1 or not case.truth:
        return 0
    model = cast(Parametric[Any], case.model)
    free, distance = model.free_parameters, np.zeros(candidates)
    for n in default_sizes(case.sizes):
        data = case.statistics([n], range(candidates))
        estimates = to_columns(free, model.max_likelihood(data, case.procedure.level).values)
        errors = np.abs(estimates - to_columns(free, model.labelled(case.truth.target, data)))
        errors = np.nan_to_num(errors, nan=np.inf, posinf=np.inf)
        from_middle = np.sum(1 * (errors[:, None] > errors) - (errors[:, None] < errors), axis=1)
        distance += np.square(from_middle).sum(axis=1)
    return int(distance.argmin())
