"""Is B greater than A? The difference and ratio of two independent estimates."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import special

from workbench.core import Array, Univariate, quietly

_SCORES = np.linspace(-6, 6, 241)
_WEIGHTS = special.softmax(-(_SCORES**2) / 2)


class Interval(NamedTuple):
    estimate: float
    lower: float
    upper: float


class Contrast(NamedTuple):
    difference: Interval
    ratio: Interval
    probability_greater: float


NO_INTERVAL = Interval(np.nan, np.nan, np.nan)


@quietly
def contrast_intervals(b: Interval, a: Interval) -> Contrast:
    """From each one's own interval, by the method of variance estimates recovery (MOVER).

    For two Wilson intervals the difference is Newcombe's; the ratio is Donner and Zou's.
    """
    b, a = (Interval(*np.array(each, float)) for each in (b, a))
    gap = b.estimate - a.estimate
    difference = Interval(
        gap,
        gap - np.hypot(b.estimate - b.lower, a.upper - a.estimate),
        gap + np.hypot(b.upper - b.estimate, a.estimate - a.lower),
    )

    def lowest_ratio(top: Interval, bottom: Interval) -> float:
        product, square = top.estimate * bottom.estimate, top.lower * (2 * top.estimate - top.lower)
        root = np.sqrt(product**2 - square * bottom.upper * (2 * bottom.estimate - bottom.upper))
        return float(square / (product + root)) if square else 0.0

    ratio = NO_INTERVAL
    if min(a.lower, b.lower) >= 0:
        ratio = Interval(
            b.estimate / a.estimate, lowest_ratio(b, a), np.divide(1, lowest_ratio(a, b))
        )
    return Contrast(difference, ratio, np.nan)


@quietly
def contrast_posteriors(b: Univariate, a: Univariate, level: float) -> Contrast:
    """By quadrature over the narrower of the two. The ratio's estimate is its median, since its
    mean often does not exist."""
    nodes_b, nodes_a = (law.ppf(special.ndtr(_SCORES)) for law in (b, a))
    if np.isnan(nodes_a).any() or np.isnan(nodes_b).any():
        return Contrast(NO_INTERVAL, NO_INTERVAL, np.nan)
    tails = [(1 - level) / 2, (1 + level) / 2]

    def breadth(nodes: Array) -> float:
        return float(nodes[140] - nodes[100])

    def difference_cdf(d: float) -> float:
        if breadth(nodes_a) <= breadth(nodes_b):
            return float(_WEIGHTS @ b.cdf(nodes_a + d))
        return float(_WEIGHTS @ a.sf(nodes_b - d))

    def ratio_cdf(log_ratio: float) -> float:
        ratio = np.exp(log_ratio)
        if breadth(nodes_a) / nodes_a[120] <= breadth(nodes_b) / nodes_b[120]:
            return float(_WEIGHTS @ b.cdf(nodes_a * ratio))
        return float(_WEIGHTS @ a.sf(nodes_b / ratio))

    span = nodes_b[0] - nodes_a[-1], nodes_b[-1] - nodes_a[0]
    difference = Interval(
        float(b.mean() - a.mean()), *(_solve(difference_cdf, q, *span) for q in tails)
    )
    ratio = NO_INTERVAL
    if max(a.cdf(0), b.cdf(0)) < tails[0] / 100:
        ratio = Interval(*(np.exp(_solve(ratio_cdf, q, -700, 700)) for q in [0.5, *tails]))
    return Contrast(difference, ratio, 1 - difference_cdf(0))


def _solve(cdf: Callable[[float], float], q: float, low: float, high: float) -> float:
    from scipy.optimize import brentq

    if not cdf(low) <= q <= cdf(high):
        return -np.inf if cdf(low) > q else np.inf
    return float(brentq(lambda x: cdf(x) - q, low, high, xtol=1e-300, rtol=1e-10, maxiter=2000))


@quietly
def contrast_draws(b: Array, a: Array, means: tuple[float, float], level: float) -> Contrast:
    """`means` are the two fits' own, which know when a mean does not exist."""
    tails = [(1 - level) / 2, (1 + level) / 2]
    difference = Interval(means[0] - means[1], *np.quantile(b - a, tails))
    positive = min(a.min(), b.min()) >= 0
    ratio = Interval(*np.quantile(b / a, [0.5, *tails])) if positive else NO_INTERVAL
    return Contrast(difference, ratio, float(np.heaviside(b - a, 0.5).mean()))
