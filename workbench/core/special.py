"""Pieces of log densities, arranged to keep their digits when a shape parameter is huge."""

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
    return (ratio - 1) - np.log(ratio)


def gamma_kernel(a: Numeric, y: Array) -> Array:
    """ln [yᵃ e⁻ʸ / Γ(a)]."""
    return (np.log(a) - LOG_2PI) / 2 - stirling_error(a) - a * log_excess(y / a)
