"""What each method predicts: of the next observation, and of the counts in the next n."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from workbench.core import (
    Categorical,
    Distribution,
    Model,
    Regression,
    Transitions,
    Univariate,
    quietly,
)
from workbench.core.arrays.records import single, take
from workbench.core.distributions.quantiles import quantile_by_search
from workbench.core.parameters import column_names
from workbench.methods.bayes import BAYES
from workbench.methods.method import Fit, Problem
from workbench.methods.ml import ML
from workbench.verdicts.agreement.ahead import counts_ahead, judge_ahead
from workbench.verdicts.agreement.criteria import Criteria
from workbench.verdicts.agreement.projection import project_agreement_size

from .answers import Ahead, AheadVerdict, Count, Prediction, Summary
from .questions import tails

MOST_LEADING = 3
MOST_LISTED = 100


def leading_columns(model: Any) -> list[str]:
    """A line's slope, or else the means or rates, or else the first few."""
    if slope := getattr(model, "slope", ""):
        return [slope]
    central = [p for p in model.parameters if p.name == "mean" or (p.name == "rate" and p.labels)]
    return column_names(central or model.free_parameters)[:MOST_LEADING]


@quietly
def predict(model: Model, laws: Mapping[str, Distribution], level: float) -> Prediction:
    found = Prediction(leading_columns(model), exposure=model.row_exposure)
    tail = (1 - level) / 2
    for method, law in laws.items():
        if isinstance(law, Transitions):
            found, law = replace(found, after=law.labels[0]), Categorical(law.matrix[0], law.labels)
        match law:
            case Categorical():
                for label, chance in zip(law.labels, law.probabilities.tolist(), strict=True):
                    found.chances.setdefault(label, {})[method] = chance
            case Univariate():
                median, lower, upper = law.ppf(np.array([0.5, tail, 1 - tail])).tolist()
                found.intervals[method] = Summary(estimate=median, lower=lower, upper=upper)
            case Regression() if getattr(law, "degree", 1):
                left, right = (float(law.at(x).mean()) for x in np.array(law.span))
                found.slope[method] = float(np.divide(right - left, law.span[1] - law.span[0]))
    return found


@quietly
def _count(law: Univariate, most: float | None, level: float) -> Count:
    """`most` is the largest that it can be. By Chebyshev's inequality, `reach` holds the ends."""
    tail = (1 - level) / 2
    reach = np.ceil(law.mean() + law.std() / np.sqrt(tail))
    lower, upper = quantile_by_search(law, [tail, 1 - tail], 0, reach).tolist()
    listed = np.arange(most + 1 if most is not None and most <= MOST_LISTED else 0)
    return Count(
        estimate=float(law.mean()),
        lower=lower,
        upper=upper,
        probability_none=float(law.pmf(0)),
        probability_all=np.nan if most is None else float(law.pmf(most)),
        probabilities=law.pmf(listed).tolist() if len(listed) else [],
        distribution=law,
    )


def look_ahead(
    problem: Problem,
    fits: Mapping[str, Fit],
    index: int,
    criteria: Criteria,
    rng: np.random.Generator,
) -> Ahead:
    n = criteria.next
    assert n is not None
    model, laws = problem.model, dict[str, dict[str, Univariate]]()
    for method, fit in fits.items():
        for label, law in counts_ahead(model, fit, n).items():
            laws.setdefault(label or "events", {})[method] = take(law, index)
    most = n if isinstance(model.outline, Categorical) else None
    counts = {
        label: {method: _count(law, most, problem.level) for method, law in each.items()}
        for label, each in laws.items()
    }
    asked = {label: tails(each, criteria) for label, each in laws.items() if criteria.has_limits}
    if not {ML.name, BAYES.name} <= fits.keys():
        return Ahead(n, most is not None, counts, asked, None)
    own = replace(problem, data=single(problem.data, index))
    verdict, size = judge_ahead(own, criteria), None
    agree = bool(verdict.agree[0])
    if fits[BAYES.name].status[index].name == "ok":
        size = project_agreement_size(model, own.prior, own.data, agree, criteria, rng)
    distance, mismatch = float(verdict.total_variation[0]), float(verdict.mismatch[0])
    return Ahead(
        n,
        most is not None,
        counts,
        asked,
        AheadVerdict(agree, distance, criteria.tolerance, size, mismatch),
    )
