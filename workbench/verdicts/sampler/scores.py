"""Draws as normal scores, which are standard normal when the draws follow the exact law.

Scores exist where moments do not, and put every parameter on one scale.
"""

import zlib
from functools import cache

import numpy as np
from scipy import special

from workbench.core import Array, Univariate, quietly
from workbench.core.arrays.chains import Sorted
from workbench.core.arrays.records import take

from .rounding import float_cells

INTERPOLATION_ERROR = 0.004
"""In posterior standard deviations, at the worst knot: far below what the check can see."""


@cache
def _knots(draws: int) -> Array:
    """Ranks evenly spaced in normal score. Every second one tests the curve through the rest."""
    even = special.ndtr(np.linspace(-1, 1, 129) * special.ndtri(1 - 0.5 / draws))
    return np.rint(even * draws - 0.5).astype(int).clip(0, draws - 1)


@quietly
def normal_scores(law: Univariate, draws: Sorted) -> tuple[Array, Array, Array]:
    """For draws of shape (series, draws): their scores, the same in ascending order, and the
    share of each series that floating point has lumped together.

    The CDF is worked out at a few ranks and interpolated, where that proves accurate.
    """
    law = law.flat()
    knots = draws.ascending[:, _knots(draws.values.shape[-1])]
    at_knots = law.normal_scores(knots.T).T
    scores = np.empty(draws.values.shape)
    ascending = np.empty(draws.values.shape)
    lumped = np.zeros(len(knots))
    # Interpolation would give one score to all the draws that floating point cannot tell apart.
    sizes = np.abs(knots)
    distinct = (np.ptp(knots, axis=1) > 1e-12 * sizes.max(axis=1)) & (sizes.min(axis=1) > 1e-300)
    for series, (x, z) in enumerate(zip(knots, at_knots, strict=True)):
        # Halving the spacing quarters the error that this measures.
        error = np.abs(np.interp(x[1::2], x[::2], z[::2]) - z[1::2]).max() / 4
        if error < INTERPOLATION_ERROR and np.abs(z).max() < 8 and distinct[series]:
            ascending[series] = np.interp(draws.ascending[series], x, z)
            scores[series, draws.order[series]] = ascending[series]
        else:
            scores[series], lumped[series] = _one_by_one(take(law, series), draws.values[series])
            ascending[series] = np.sort(scores[series])
    return scores, ascending, lumped


def _one_by_one(law: Univariate, draws: Array) -> tuple[Array, float]:
    """A draw stands for every number that rounds to it, which matters where mass underflows to
    0 or rounds to 1. It takes a random place among them."""
    below, above = map(law.cdf, float_cells(draws))
    # One seed for every series would make the places of different parameters depend on one another.
    rng = np.random.default_rng(zlib.crc32(draws.tobytes()))
    places = below + (above - below) * rng.random(len(draws))
    return special.ndtri(places.clip(1e-300, 1 - 1e-16)), float(np.mean(above - below > 0.01))


def kolmogorov_distance(ascending: Array) -> Array:
    """From the standard normal, for scores in ascending order."""
    draws = ascending.shape[-1]
    gaps = special.ndtr(ascending) - (np.arange(draws) + 0.5) / draws
    return np.abs(gaps).max(axis=-1) + 0.5 / draws
