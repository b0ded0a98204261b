"""Maximum likelihood, with the plug-in predictive."""

from dataclasses import dataclass

import numpy as np

from workbench.core import Array, Estimate, Parametric
from workbench.core.parameters import to_columns

from .method import INTERVAL, METHODS, Fit, Method, Problem


@dataclass(frozen=True, kw_only=True, eq=False)
class MlFit(Fit):
    estimate: Estimate


def _fit(problem: Problem) -> MlFit:
    return plug_in(problem, problem.model.max_likelihood(problem.data, problem.level))


def plug_in(problem: Problem, estimate: Estimate) -> MlFit:
    model, data = problem.model, problem.data
    reached = estimate.reached or estimate.values

    def summarise() -> dict[str, Array]:
        tables = dict(zip(INTERVAL, (estimate.values, estimate.lower, estimate.upper), strict=True))
        if estimate.unbiased:
            tables["unbiased"] = estimate.unbiased
        numbers = {key: to_columns(model.parameters, values) for key, values in tables.items()}
        return numbers | {
            "log_likelihood": np.where(
                estimate.endless, np.inf, model.log_likelihood(reached, data)
            )
        }

    predictive = model.fitted(reached, data)
    return MlFit(
        status=estimate.status, predictive=predictive, summarise=summarise, estimate=estimate
    )


REPORTS = (*INTERVAL, "unbiased", "log_likelihood")
ML = METHODS.add(Method("ml", lambda model: isinstance(model, Parametric), _fit, REPORTS, place=0))
