"""The step that values were rounded to."""

import numpy as np

from .records import Array

BY_CHANCE = 1e-3


def rounding_step(points: Array, tied: bool) -> float:
    """Takes the distinct values in order, and whether any came twice. 0 if they lie on no grid."""
    gaps = np.diff(points)
    if not (points % 1).any() and np.abs(points).max() < 2**53:
        # A few whole numbers may share a wider step by chance.
        common = float(np.gcd.reduce(gaps.astype(np.int64)))
        return common if common > 1 and common ** (1 - len(gaps)) < BY_CHANCE else 1
    if not tied or not len(gaps):
        return 0
    for rough in (gaps.min() / divisor for divisor in range(1, 11)):
        steps = np.round(gaps / rough)
        if np.abs(gaps / rough - steps).max() < 1e-4:
            return float(f"{gaps.sum() / steps.sum():.12g}")
    return 0
