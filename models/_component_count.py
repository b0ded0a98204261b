"""Scores by which to choose a mixture's number of components. The highest wins."""

import numpy as np

from workbench.core.iterative import Iterative, Rows
from workbench.core.records import take

TRIED_COMPONENTS = range(1, 7)
FOLDS = 4


def _log_likelihood(family: Iterative, fitted_to: Rows, scored_on: Rows) -> float:
    values = family.peak(fitted_to)
    if values is None or not len(scored_on.rows):
        return -np.inf
    return float(family.stepper(scored_on)(values)[1][0])


def bic_score(family: Iterative, sample: Rows) -> float:
    penalty = family.dimension * np.log(sample.weights.sum())
    return 2 * _log_likelihood(family, sample, sample) - penalty


def held_out_score(family: Iterative, sample: Rows) -> float:
    def weighted(weights: np.ndarray) -> Rows:
        return take(Rows(sample.rows, weights), weights > 0)

    folds = np.random.default_rng(0).multinomial(sample.weights.astype(int), [1 / FOLDS] * FOLDS)
    return sum(
        _log_likelihood(family, weighted(sample.weights - held), weighted(held)) for held in folds.T
    )


SCORES = {"bic": bic_score, "held-out": held_out_score}
