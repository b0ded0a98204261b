"""The questions in a config's `[agreement]`: a range to be within, and counts in the next n."""

from typing import Any

import numpy as np

from workbench.core import Array, Categorical, Univariate
from workbench.methods.method import Fit, Method
from workbench.verdicts.agreement.ahead import counts_ahead, judge_ahead
from workbench.verdicts.agreement.criteria import SHARE_OF_REPLICATES, Agreement

from .comparisons import BOTH, agree_from, beside_bayes
from .estimates import estimated
from .measure import Measure, level_line
from .trial import Case, Trial, once


def _looks_ahead(case: Case, method: Method[Any]) -> bool:
    return bool(case.procedure.criteria.next) and beside_bayes(case, method)


@once
def _judged(trial: Trial, fit: Fit) -> Agreement:
    return judge_ahead(trial.problem, trial.case.procedure.criteria)


@Measure(
    "total variation",
    "The distance between ML's and Bayes's predictions of the counts ahead",
    _looks_ahead,
    who=BOTH,
    log=True,
)
def tv_next(trial: Trial, fit: Fit) -> Array:
    """Total variation between their predictions of a count in the next batch. With several
    categories, it is the largest."""
    return _judged(trial, fit).total_variation


@Measure(
    "share that agree",
    "Agreement on the counts ahead",
    _looks_ahead,
    theory=lambda case: [level_line(case, "agree_next", "the share needed", SHARE_OF_REPLICATES)],
    finding=lambda lines: f"{agree_from(lines)}, on the counts ahead",
    who="ML and Bayes",
    is_share=True,
)
def agree_next(trial: Trial, fit: Fit) -> Array:
    """The share of replicates in which ML and Bayes agree on the counts in the next batch."""
    return _judged(trial, fit).agree


def _has_range(case: Case, method: Method[Any]) -> bool:
    criteria, law = case.procedure.criteria, case.model.outline
    if not (criteria.within and estimated(case, method)):
        return False
    if criteria.next:
        return case.model.dimension == 1
    return isinstance(law, Univariate) and not isinstance(law, Categorical)


@Measure("probability", "The chance of being within the range", _has_range)
def chance_within(trial: Trial, fit: Fit) -> Array:
    """By each method, that the next observation, or the count in the next batch, is in range."""
    criteria = trial.case.procedure.criteria
    assert criteria.within is not None
    laws: list[Any] = [fit.predictive]
    if criteria.next:
        laws = list(counts_ahead(trial.case.model, fit, criteria.next).values())
    if not laws:
        return np.full(len(fit.status.codes), np.nan)
    return criteria.chances(laws[0])["within", *criteria.within]
