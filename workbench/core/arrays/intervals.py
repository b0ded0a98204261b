"""Confidence intervals that several families and measures share."""

import numpy as np
from scipy import special

from .records import Array
from .special import quietly


@quietly
def wilson(successes: Array, trials: Array, level: float) -> tuple[Array, Array]:
    """Wilson's score interval for a proportion. It keeps its width at 0 of n and at n of n."""
    z = special.ndtri((1 + level) / 2)
    failures = trials - successes
    half_width = z * np.sqrt(successes * failures / trials + z**2 / 4)
    # The two ends multiply to a known value, which gives the lower one without cancellation.
    upper = (successes + z**2 / 2 + half_width) / (trials + z**2)
    lower = successes**2 / (trials * (trials + z**2)) / upper
    return lower, np.where((failures == 0) & (trials > 0), 1.0, upper)
