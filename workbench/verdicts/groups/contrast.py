"""Is B greater than A? The difference and ratio of two independent estimates."""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import special

from workbench.core import Array, Beta, Univariate, quietly

from .race import ALL_SCORES, SCORES, Runner, chance_greater, logarithm, plain, probability_greater


class Interval(NamedTuple):
    estimate: float
    lower: float
    upper: float


class Contrast(NamedTuple):
    difference: Interval
    ratio: Interval
    probability_greater: float


NO_INTERVAL = Interval(np.nan, np.nan, np.nan)
NO_CONTRAST = Contrast(NO_INTERVAL, NO_INTERVAL, np.nan)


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
    """By quadrature. The ratio's estimate is its median, since its mean often does not exist."""
    if np.isnan(b.ppf(0.5) + a.ppf(0.5)):
        return NO_CONTRAST
    tail, ratio = (1 - level) / 2, NO_INTERVAL
    if has_ratio(b, a, level):
        top, bottom = logarithm(b, SCORES), logarithm(a, SCORES)
        logs = _gap_quantile(top, bottom, 0.5), *_gap_interval(top, bottom, tail)
        ratio = Interval(*np.exp(logs).tolist())
    return Contrast(posterior_difference(b, a, level), ratio, probability_greater(b, a))


@quietly
def posterior_difference(b: Univariate, a: Univariate, level: float) -> Interval:
    if isinstance(b, Beta) and isinstance(a, Beta) and min(b.mean(), a.mean()) > 0.5:
        # Near 1, the digits are in 1 − p.
        b, a = Beta(a.beta, a.alpha), Beta(b.beta, b.alpha)
    ends = _gap_interval(plain(b, SCORES), plain(a, SCORES), (1 - level) / 2)
    return Interval(float(b.mean() - a.mean()), *ends)


@quietly
def probability_above(b: Univariate, a: Univariate, contrast: str, value: float) -> float:
    """That b − a, or b / a for a positive value and laws, is above the value."""
    if contrast == "ratio":
        if value == 1:
            return probability_greater(b, a)
        return chance_greater(
            logarithm(b, ALL_SCORES), logarithm(a, ALL_SCORES).shifted(np.log(value))
        )
    if value == 0:
        return probability_greater(b, a)
    return chance_greater(plain(b, ALL_SCORES), plain(a, ALL_SCORES).shifted(value))


def has_ratio(b: Univariate, a: Univariate, level: float) -> Array:
    """Whether both are positive, but for a chance too small to move an interval."""
    return np.maximum(a.cdf(0), b.cdf(0)) < (1 - level) / 200


def _gap_interval(b: Runner, a: Runner, tail: float) -> tuple[float, float]:
    return _gap_quantile(b, a, tail), -_gap_quantile(a, b, tail)


def _gap_quantile(b: Runner, a: Runner, q: float) -> float:
    """Of b − a, for a q of at most ½. It lies between the gaps of their own q/2 quantiles."""
    from scipy.optimize import brentq

    @cache
    def excess(gap: float) -> float:
        """In normal scores, which are nearly straight in the gap. A zero ends the search."""
        chance = chance_greater(a.shifted(gap), b, steps=8)
        score = float(special.ndtri(min(max(chance, 1e-300), 1 - 1e-16)) - special.ndtri(q))
        return score if abs(score) > 1e-6 else 0.0

    inside = np.abs(SCORES) <= np.ceil(-special.ndtri(q / 2))
    low = np.nanmin(b.knots[inside]) - np.nanmax(a.knots[inside])
    high = np.nanmax(b.knots[inside]) - np.nanmin(a.knots[inside])
    if not np.isfinite(high - low):
        return -np.inf if q < 0.5 else np.nan
    if not excess(low) < 0 < excess(high):
        # Both laws lie within a float or two.
        return b.median - a.median
    return float(brentq(excess, low, high, xtol=max((high - low) * 1e-14, 1e-300), maxiter=500))


@quietly
def contrast_draws(b: Array, a: Array, means: tuple[float, float], level: float) -> Contrast:
    """`means` are the two fits' own, which know when a mean does not exist."""
    tails = [(1 - level) / 2, (1 + level) / 2]
    gap = Interval(means[0] - means[1], *np.quantile(b - a, tails))
    positive = min(a.min(), b.min()) >= 0
    ratio = Interval(*np.quantile(b / a, [0.5, *tails])) if positive else NO_INTERVAL
    return Contrast(gap, ratio, float(np.heaviside(b - a, 0.5).mean()))
