"""Scores by which to choose a number of components, or of hidden states. The highest wins."""

from collections.abc import Callable

import numpy as np

from workbench.core import InputError, Setup
from workbench.core.arrays.records import take
from workbench.core.errors import listed
from workbench.core.iterative import Iterative
from workbench.core.samples import Rows

ALWAYS_TRIED, MOST_COMPONENTS = 6, 20
PATIENCE = 2
"""More are tried until this many past the best have failed to beat it."""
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


def read_count(
    setup: Setup, option: str, family: Callable[[int], Iterative], criteria: tuple[str, ...]
) -> tuple[int, int]:
    """The number that the option gives or chooses, and the most that were tried. Each group must
    choose the same by itself."""
    if not isinstance(setup.options.get(option), str):
        return setup.whole_option(option, 2, 1, MOST_COMPONENTS), 0
    criterion = setup.choice_option(option, criteria)
    if setup.observations is None or setup.weights is None:
        raise InputError(
            f"{option} = {criterion} chooses from one data set, in fit. Here, give a number."
        )
    pooled = Rows(setup.observations.reshape(len(setup.weights), -1), setup.weights)

    def search(sample: Rows) -> tuple[int, int]:
        scores: list[float] = []
        best = 0
        while len(scores) < min(max(ALWAYS_TRIED, best + PATIENCE), MOST_COMPONENTS):
            scores.append(SCORES[criterion](family(len(scores) + 1), sample))
            best = int(np.argmax(scores)) + 1
        return best, len(scores)

    sizes = setup.group_rows or {"": len(pooled.rows)}
    places = np.split(np.arange(len(pooled.rows)), np.cumsum(list(sizes.values()))[:-1])
    bests, tried = zip(*(search(take(pooled, rows)) for rows in places), strict=True)
    if len(set(bests)) > 1:
        choices = listed(f"{best} for {name}" for name, best in zip(sizes, bests, strict=True))
        raise InputError(
            f"{option} = {criterion} chooses {choices}, but groups that are fitted together "
            "need one number. Give that number, or fit each group alone with --where."
        )
    return bests[0], max(tried)
