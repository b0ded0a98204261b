"""Pieces of densities and CDFs, arranged to keep their digits when a shape is huge or tiny."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special

from .records import Array, Numeric

LOG_2PI = float(np.log(2 * np.pi))
quietly = np.errstate(all="ignore")
"""For formulas in which an infinity or a NaN is the right answer."""


def stirling_error(a: Numeric) -> Array:
    """ln Γ(a) less Stirling's formula."""
    direct = special.gammaln(a) - (a - 0.5) * np.log(a) + a - LOG_2PI / 2
    return np.where(a > 100, (1 / 12 - (1 / 360 - 1 / 1260 / a**2) / a**2) / a, direct)


def log_gamma_ratio(a: Numeric, step: Numeric) -> Array:
    """ln [Γ(a + step) / Γ(a) / a^step]."""
    stirling = (a + step - 0.5) * np.log1p(step / a) - step
    return stirling + stirling_error(a + step) - stirling_error(a)


def log_excess(ratio: Array) -> Array:
    """ratio − 1 − ln ratio, which is never negative."""
    return (ratio - 1) - np.log(np.minimum(ratio, np.finfo(float).max))


def gamma_peak(a: Numeric) -> Array:
    """ln [aᵃ e⁻ᵃ / Γ(a)]."""
    return (np.log(a) - LOG_2PI) / 2 - stirling_error(a)


def gamma_kernel(a: Numeric, y: Array) -> Array:
    """ln [yᵃ e⁻ʸ / Γ(a)]."""
    return gamma_peak(a) - a * log_excess(y / a)


def beta_kernel(a: Numeric, b: Numeric, x: Numeric, y: Numeric) -> Array:
    """ln [xᵃ yᵇ / B(a, b)], where x + y = 1."""
    n = np.add(a, b)
    return gamma_kernel(a, n * x) + gamma_kernel(b, n * y) - gamma_peak(n)


def _patched(result: Any, where: Any, function: Callable[..., Array], *arguments: Any) -> Array:
    """`result`, with `function(*arguments)` worked out only `where` it is needed."""
    if not np.any(where):
        return np.asarray(result)[()]
    result, (where, *each) = np.array(result), np.broadcast_arrays(where, *arguments)
    result[where] = function(*(argument[where] for argument in each))
    return result[()]


def beta_cdf(a: Numeric, b: Numeric, x: Numeric, y: Numeric) -> Array:
    """P(Beta(a, b) ≤ x). Near 1 the digits are in y = 1 − x, which is given too.

    SciPy's `betainc` also loses its digits where two huge shapes are equal. `betaincc` keeps them,
    but is several times slower.
    """
    delicate = np.less(y, 0.01) | (np.equal(a, b) & np.greater(a, 1e10))
    return _patched(special.betainc(a, b, x), delicate, special.betaincc, b, a, y)


def _beyond_scipy(a: Numeric, y: Numeric) -> Array:
    """SciPy cuts a series short in the lower tail of a huge shape, and is up to 100 times out."""
    huge = np.greater(a, 1e5)
    return huge & (y > 0) & (y < a - 4 * np.sqrt(a)) if huge.any() else huge


def _temme(a: Array, y: Array) -> Array:
    """The lower tail by the first two terms of Temme's uniform expansion."""
    step = (y - a) / a
    eta = -np.sqrt(2 * log_excess(y / a))
    terms = 1 / step - 1 / eta + (1 / eta**3 - 1 / step**3 - 1 / step**2 - 1 / (12 * step)) / a
    score = eta * np.sqrt(a)
    return special.ndtr(score) - np.exp(-(score**2 + LOG_2PI) / 2) / np.sqrt(a) * terms


@quietly
def gamma_cdf(a: Numeric, y: Numeric) -> Array:
    """P(Gamma(a, 1) ≤ y)."""
    return _patched(special.gammainc(a, y), _beyond_scipy(a, y), _temme, a, y)


@quietly
def gamma_sf(a: Numeric, y: Numeric) -> Array:
    return _patched(
        special.gammaincc(a, y), _beyond_scipy(a, y), lambda a, y: 1 - _temme(a, y), a, y
    )
