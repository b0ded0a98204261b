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

KNOTS = 129
INTERPOLATION_ERROR = 0.004
"""In posterior standard deviations, at the worst knot: far below what the check can see."""


@cache
def _knots(draws: int) -> Array:
    """Ranks evenly spaced in normal score, but for the outermost, which are all taken. Every second
    one tests the curve through the rest."""
    even = special.ndtr(np.linspace(-1, 1, KNOTS) * special.ndtri(1 - 0.5 / draws))
    outermost = np.arange(KNOTS)
    ranks = np.rint(even * draws - 0.5).clip(outermost, draws - KNOTS + outermost)
    return ranks.astype(int).clip(0, draws - 1)


@quietly
def normal_scores(law: Univariate, draws: Sorted) -> tuple[Array, Array, Array]:
    """For draws of shape (series, draws): their scores, the same in ascending order, and the
    share of each series that floating point has lumped together.

    The CDF is worked out at a few ranks and interpolated, where that proves accurate.
    """
    law, ranks = law.flat(), _knots(draws.values.shape[-1])
    knots = draws.ascending[:, ranks]
    at_knots = law.normal_scores(knots.T).T
    # Over many powers of ten, the curve is straighter against the logarithm.
    is_logged = (knots[:, 0] >= 0) & (knots[:, -1] > 10 * knots[:, 0])
    places = np.log(draws.ascending, out=draws.ascending.astype(float), where=is_logged[:, None])
    sound = _is_sound(knots, places[:, ranks], at_knots, ranks)
    is_rough = ~sound.all(axis=1)

    scores, ascending, lumped = np.empty(places.shape), np.empty(places.shape), np.zeros(len(knots))
    for series, (x, found) in enumerate(zip(places, ascending, strict=True)):
        found[:] = np.interp(x, x[ranks], at_knots[series])
        if is_rough[series]:
            rough = _within_spans(ranks, ~sound[series])
            found[rough], lumped[series] = _one_by_one(
                take(law, series), draws.values[series], draws.order[series, rough]
            )
        scores[series, draws.order[series]] = found
    ascending[is_rough] = np.sort(ascending[is_rough])
    return scores, ascending, lumped


def _spans(knots: Array) -> tuple[Array, Array]:
    """The two ends of each span from one knot to the next but one."""
    return knots[..., :-1:2], knots[..., 2::2]


def _within_spans(ranks: Array, chosen: Array) -> Array:
    within = np.zeros(ranks[-1] + 1, bool)
    for low, high in np.transpose(_spans(ranks))[chosen]:
        within[low : high + 1] = True
    return within


def _is_sound(knots: Array, places: Array, scores: Array, ranks: Array) -> Array:
    """Whether the draws in each span may be interpolated."""
    (left, right), (low, high) = _spans(places), _spans(scores)
    line = low + (high - low) * (places[:, 1::2] - left) / (right - left)
    # Halving the spacing quarters the error that this measures.
    is_close = np.abs(line - scores[:, 1::2]) / 4 < INTERPOLATION_ERROR
    has_only_knots = np.diff(ranks[::2]) <= 2
    # Interpolation would give one score to all the draws that floating point cannot tell apart.
    sizes = np.abs(_spans(knots))
    distinct = (np.diff(knots[:, ::2]) > 1e-13 * sizes.max(axis=0)) & (sizes.min(axis=0) > 1e-300)
    return np.asarray((is_close | has_only_knots) & distinct & (low > -8) & (high < 8))


def _one_by_one(law: Univariate, draws: Array, chosen: Array) -> tuple[Array, float]:
    """A draw stands for every number that rounds to it, which matters where mass underflows to
    0 or rounds to 1. It takes a random place among them."""
    below, above = map(law.cdf, float_cells(draws[chosen]))
    # One seed for every series would make the places of different parameters depend on one another.
    rng = np.random.default_rng(zlib.crc32(draws.tobytes()))
    places = below + (above - below) * rng.random(len(below))
    return special.ndtri(places.clip(1e-300, 1 - 1e-16)), np.sum(above - below > 0.01) / len(draws)


def kolmogorov_distance(ascending: Array) -> Array:
    """From the standard normal, for scores in ascending order."""
    draws = ascending.shape[-1]
    gaps = special.ndtr(ascending) - (np.arange(draws) + 0.5) / draws
    return np.abs(gaps).max(axis=-1) + 0.5 / draws
