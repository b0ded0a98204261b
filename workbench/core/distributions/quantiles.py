"""Quantiles that their own CDF vouches for. A library's inverse is only ever a first guess."""

from collections.abc import Callable
from typing import Any

import numpy as np

from workbench.core.arrays.records import Array, Numeric, arrays_of, map_arrays, take
from workbench.core.arrays.special import quietly

from .distribution import Univariate

AGREEMENT = 1e-8
"""A guess is kept if the smaller tail beyond it is right to this share of itself."""
FEW = 16


def _excess(law: Univariate, x: Array, q: Array, upper: bool) -> Array:
    """P(X ≤ x) less what it should be, worked out in the smaller tail."""
    tail, on_right = np.minimum(q, 1 - q), (q <= 0.5) if upper else (q > 0.5)
    if on_right.all():
        return tail - law.sf(x)
    if not on_right.any():
        return law.cdf(x) - tail
    return np.where(on_right, tail - law.sf(x), law.cdf(x) - tail)


def _ranks(x: Array) -> Array:
    """Each float's place among all floats."""
    return np.where(x < 0, -1, 1) * np.abs(x).view(np.int64)


def _floats(ranks: Array) -> Array:
    return np.sign(ranks) * np.abs(ranks).view(float)


@quietly
def quantile_by_search(
    law: Univariate, q: Any, low: Numeric, high: Numeric, upper: bool = False
) -> Array:
    """Invert a CDF, or with `upper` a survival function, between bounds that hold the quantile.

    Each step halves the floats that are left, so the last digit is right at any magnitude.
    """
    q = np.asarray(q, float)
    shape = np.broadcast_shapes(np.shape(low), np.shape(high), q.shape, law.batch_shape)
    low, high = (np.array(np.broadcast_to(end, shape), float) for end in (low, high))
    rank, point = (np.asarray, np.asarray) if law.discrete else (_ranks, _floats)
    left, right = rank(low) - 1, rank(high)
    for _ in range(65):
        middle = left // 2 + right // 2 + (left % 2 + right % 2) // 2
        if not (unsettled := (middle > left) & (middle < right)).any():
            break
        short = _excess(law, point(middle), q, upper) < 0
        left = np.where(unsettled & short, middle, left)
        right = np.where(unsettled & ~short, middle, right)
    found = np.where(np.abs(point(right)) < np.finfo(float).tiny, 0, point(right))
    found = np.where(q == int(upper), low, np.where(q == int(not upper), high, found))
    return np.where((q >= 0) & (q <= 1) & (low <= high), found, np.nan)[()]


@quietly
def checked_quantile(
    law: Univariate, q: Any, guess: Array, support: tuple[float, float], upper: bool = False
) -> Array:
    """`guess` where the law's tail agrees with it, and elsewhere the result of a search."""
    q = np.asarray(q, float)
    wrong = ~(np.abs(_excess(law, guess, q, upper)) <= AGREEMENT * np.minimum(q, 1 - q))
    if not wrong.any():
        return guess
    # A law whose parameters are undefined has no quantile to search for.
    undefined = np.isnan(law.cdf(np.ones(wrong.shape)))
    found = np.where(undefined, np.nan, guess)
    if (wrong := wrong & ~undefined).any():

        def picked(array: Array) -> Array:
            return np.broadcast_to(array, found.shape)[wrong]

        found[wrong] = quantile_by_search(map_arrays(picked, law), picked(q), *support, upper)
    return found[()]


def once_each[U: Univariate](law: U, q: Any, quantile: Callable[[U, Any], Array]) -> Array:
    """`quantile(law, q)`, worked out once for each distinct law: fits of one size share their
    shapes, counts repeat across replicates, and an inverse is slow."""
    arrays = arrays_of(law)
    if np.ndim(q) or not arrays or arrays[0].size < FEW:
        return quantile(law, q)
    shape = law.batch_shape
    flat = map_arrays(lambda array: np.broadcast_to(array, shape).ravel(), law)
    codes = [np.unique(array, return_inverse=True)[1] for array in arrays_of(flat)]
    keys = np.ravel_multi_index(codes, [each.max() + 1 for each in codes])
    _, firsts, where = np.unique(keys, return_index=True, return_inverse=True)
    return quantile(take(flat, firsts), q)[where].reshape(shape)
