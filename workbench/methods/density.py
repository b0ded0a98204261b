"""A density that assumes no form."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from workbench.core import Distribution, Status
from workbench.core.density import Density, Separate

from .method import METHODS, Fit, Method, Problem


@dataclass(frozen=True, kw_only=True, eq=False)
class DensityFit(Fit):
    predictive: Separate
    settings: list[dict[str, Any]]
    """What the estimator chose for each fit."""

    def law(self, fit: int) -> Distribution:
        return self.predictive.laws[fit]


def _fit(problem: Problem) -> DensityFit:
    model, samples = problem.model, (sample.one_by_one() for sample in problem.data.samples)
    found = [
        model.estimate(rows.reshape(len(rows), -1)) if len(rows) else "There are no observations."
        for rows in samples
    ]
    settings = [getattr(each, "settings", {}) for each in found]
    # Columns differ in their units, which only a geometric mean allows for.
    widths = [np.exp(np.log(each.get("width", np.nan)).mean()) for each in settings]
    return DensityFit(
        status=Status.undefined_where([each if isinstance(each, str) else None for each in found]),
        predictive=Separate(np.fromiter((getattr(each, "law", None) for each in found), object)),
        summarise=lambda: {"width": np.array(widths)} if model.has_width else {},
        settings=settings,
    )


DENSITY = METHODS.add(Method("density", lambda model: isinstance(model, Density), _fit, place=3))
