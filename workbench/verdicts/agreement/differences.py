"""Differences between methods, models or priors, over a study's replicates."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from workbench.core import Array, quietly

CLEAR = 2.0
"""A difference is called only when it is this many Monte Carlo errors from none."""
ROUNDING = 1e-12
"""Losses and error rates that are closer than this differ only in floating point."""
WASHED_OUT = 0.1
"""In posterior standard deviations."""


@quietly
def clear_sign(mean: Array, error: Array, replicates: Array) -> Array:
    """The sign of a mean difference, or 0 where the replicates cannot tell it from none.

    Few replicates know their own error poorly, so `CLEAR` grows as Student's t does.
    """
    needed = special.stdtrit(replicates - 1, special.ndtr(CLEAR)) * error
    return np.where(np.isinf(mean) | (np.abs(mean) > needed), np.sign(mean), 0)


@dataclass(frozen=True)
class PriorGaps:
    """How far priors move the worst parameter's posterior, in its smallest sd, at each size."""

    sizes: Array
    means: Array
    sds: Array

    @property
    def largest(self) -> Array:
        return np.maximum(self.means, self.sds)


@quietly
def prior_gaps(n: Array, means: Array, sds: Array) -> PriorGaps:
    """From posteriors of the same samples, of shape (priors, samples, parameters).

    Each sample's gap is taken before the average, in which gaps of either sign would cancel.
    A moment that only some priors make finite is infinitely far apart; one that none does is
    left out.
    """
    sizes = np.unique(n)
    unit = np.fmin.reduce(sds, axis=0)

    def average_gap(values: Array) -> Array:
        finite = np.isfinite(values)
        gaps = np.where(finite.all(axis=0), np.ptp(values, axis=0) / unit, np.inf)
        known = finite.any(axis=0) & np.isfinite(unit) & ~np.isnan(gaps)
        gaps = np.where(known, gaps, 0)
        averages = [gaps[n == size].sum(axis=0) / known[n == size].sum(axis=0) for size in sizes]
        return np.fmax.reduce(averages, axis=1)

    return PriorGaps(sizes, average_gap(means), average_gap(sds))
