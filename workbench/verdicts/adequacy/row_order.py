"""Whether neighbouring rows are more alike, or less, than shuffled rows would be.

Independent rows make every order equally likely, so these tests hold under any family.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from workbench.core import Array

FEWEST_ROWS = 10
STRETCHES, STRETCH = 100, 200
"""So many runs of so many rows give a long file's correlation to about 0.01."""


@dataclass(frozen=True)
class Neighbours:
    correlation: float
    p_value: float
    """The chance that shuffled rows give a correlation as far to that side."""


def stretches(n: int) -> Array:
    """The positions of runs of rows from all through a file, or of every row of a short one."""
    if n <= STRETCHES * STRETCH:
        return np.arange(n)
    starts = np.arange(STRETCHES) * (n - STRETCH) // (STRETCHES - 1)
    return (starts[:, None] + np.arange(STRETCH)).ravel()


def is_sorted(values: Array) -> bool:
    return bool((values[1:] >= values[:-1]).all() or (values[1:] <= values[:-1]).all())


def is_grouped(labels: Array) -> bool:
    """Whether each label's rows all stand together."""
    heads = labels[np.append(True, labels[1:] != labels[:-1])].astype(int)
    return bool(np.bincount(heads).max() == 1)


def neighbours(values: Array, *, labels: bool = False) -> Neighbours | None:
    """None where there are too few rows, or they never vary."""
    values = values[stretches(len(values))]
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    if len(values) < FEWEST_ROWS or len(counts) < 2:
        return None
    if len(counts) == 2 or (not labels and counts.max() > len(values) / 2):
        return _of_two_kinds(codes != counts.argmax())
    if labels:
        return _of_labels(codes, counts)
    return _of_ranks((counts.cumsum() - counts / 2)[codes])


def _correlation(values: Array) -> float:
    """One less half of von Neumann's ratio, which averages exactly 0 over shuffles."""
    return float(1 - np.square(np.diff(values)).sum() / (2 * len(values) * values.var()))


def _of_ranks(ranks: Array) -> Neighbours:
    """The correlation's law over shuffles is close to the symmetric beta with its variance."""
    n, correlation = len(ranks), _correlation(ranks)
    kurtosis = np.square(np.square(ranks - ranks.mean())).mean() / ranks.var() ** 2
    shape = (2 * n * (n - 1) / (2 * n - 3 - kurtosis) - 1) / 2
    return Neighbours(correlation, special.betainc(shape, shape, (1 - abs(correlation)) / 2))


def _of_two_kinds(marked: Array) -> Neighbours:
    """Exact, as rare events need: the number of runs of marked rows is hypergeometric."""

    def log_choose(n: float, k: Array) -> Array:
        return -special.betaln(k + 1, n - k + 1) - np.log(n + 1)

    ones, zeros = int(marked.sum()), int((~marked).sum())
    runs = np.arange(1, min(ones, zeros + 1) + 1)
    chances = special.softmax(log_choose(ones - 1, runs - 1) + log_choose(zeros + 1, runs))
    seen = marked[0] + (marked[1:] & ~marked[:-1]).sum()
    correlation = _correlation(marked.astype(float))
    return Neighbours(correlation, chances[runs <= seen if correlation > 0 else runs >= seen].sum())


def _of_labels(codes: Array, counts: Array) -> Neighbours:
    """Repeats of the row before vary less than a Poisson count does, so its tail is cautious."""
    n, repeats = len(codes), (codes[1:] == codes[:-1]).sum()
    expected = counts @ (counts - 1) / n
    excess = (repeats - expected) / (n - 1 - expected)
    return Neighbours(excess, special.gammainc(repeats, expected) if excess > 0 else 1.0)
