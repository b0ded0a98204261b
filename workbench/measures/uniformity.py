"""Are calibration ranks uniform?"""

import numpy as np
from scipy import special

from workbench.core import Array

from .scores import kolmogorov_distance


def uniformity_p_value(ranks: Array) -> float:
    """Tests for a shift, for a wrong spread and for any other gap, adjusted for being three."""
    scores, count = special.ndtri(np.sort(ranks)), len(ranks)
    squares = special.chdtr(count, scores @ scores)
    p_values = [
        2 * special.ndtr(-abs(scores.sum()) / np.sqrt(count)),
        2 * min(squares, 1 - squares),
        special.kolmogorov(kolmogorov_distance(scores) * np.sqrt(count)),
    ]
    return float(min(3 * min(p_values), 1))
