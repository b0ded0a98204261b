"""Maximum likelihood, with the plug-in predictive."""

from dataclasses import dataclass
from typing import Any

from workbench.core import Estimate, Family, Statistics
from workbench.core.fit import Fit
from workbench.core.parameters import to_columns


@dataclass(frozen=True, kw_only=True)
class MlFit(Fit):
    estimate: Estimate


def fit_ml(family: Family[Any], data: Statistics, level: float) -> MlFit:
    estimate = family.max_likelihood(data, level)
    tables = {"estimate": estimate.values, "lower": estimate.lower, "upper": estimate.upper}
    if estimate.unbiased:
        tables["unbiased"] = estimate.unbiased
    return MlFit(
        status=estimate.status,
        predictive=family.distribution(estimate.values),
        by_parameter={key: to_columns(family.parameters, values) for key, values in tables.items()},
        overall={"log_likelihood": family.log_likelihood(estimate.values, data)},
        estimate=estimate,
    )
