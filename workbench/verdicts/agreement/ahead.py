"""Counts among the next n observations, where the plug-in and Bayes stay apart longest."""

from dataclasses import replace
from typing import Any

import numpy as np

from workbench.core import Counting, InputError, Model, Univariate, quietly
from workbench.core.arrays.records import blocks, take
from workbench.core.distributions.mixtures import averaged
from workbench.core.layouts import Arguments
from workbench.methods.bayes import BAYES, BayesFit
from workbench.methods.mcmc.sampling import McmcFit
from workbench.methods.method import Fit, Problem
from workbench.methods.ml import ML, MlFit
from workbench.text.wording import NEGLIGIBLE

from .criteria import Agreement, Criteria, largest_mismatch
from .distances import total_variation

MOST_AHEAD = 10**9
FITS_AT_ONCE = 4096


def check_ahead(model: Model, criteria: Criteria) -> None:
    if (n := criteria.next) is None:
        return
    if isinstance(model.layout, Arguments):
        raise InputError(f"--next takes families only, and {model.name} is a plain PyMC model.")
    if not isinstance(model, Counting):
        advice = " For one more observation, use --above, --below or --within."
        raise InputError(
            f"--next counts successes, categories or events, which {model.name} cannot do."
            + advice * isinstance(model.outline, Univariate)
        )
    if model.row_exposure is None and (n % 1 or n > MOST_AHEAD):
        raise InputError(f"--next must be a whole number up to {MOST_AHEAD:,}; it is {n:.12g}.")


def counts_ahead(model: Any, fit: Fit, n: float) -> dict[str, Univariate]:
    """By label, for each fit. A method of the user's own has none."""
    match fit:
        case MlFit():
            return model.counts_in(fit.estimate.values, n)
        case BayesFit():
            return model.predicted_counts(fit.posterior, n)
        case McmcFit():
            laws = model.counts_in(fit.chains.values_by_fit(), n)
            return {label: averaged(law) for label, law in laws.items()}
    return {}


@quietly
def judge_ahead(problem: Problem, criteria: Criteria) -> Agreement:
    """The distance is that of the count on which the two differ most. The spread has no part."""
    assert criteria.next is not None
    ml, bayes = (
        counts_ahead(problem.model, fit, criteria.next)
        for fit in (problem.solved(ML), problem.solved(BAYES))
    )
    fits, of_count = len(problem.data.n), replace(criteria, next=None)
    distance, mismatch = np.zeros((2, fits))
    for label in ml:
        for part in blocks(fits, FITS_AT_ONCE):
            pair = take(ml[label], part), take(bayes[label], part)
            distance[part] = np.maximum(distance[part], total_variation(*pair))
            gap = largest_mismatch(*pair, of_count, part.stop - part.start, NEGLIGIBLE)
            mismatch[part] = np.maximum(mismatch[part], gap)
    return Agreement(criteria.are_met(distance, mismatch), distance, mismatch, np.zeros(fits))
