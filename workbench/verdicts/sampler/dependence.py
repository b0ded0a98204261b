"""Are scores that should be independent so?"""

import numpy as np
from scipy import special

from workbench.core import Array, quietly

from .autocorrelation import effective_size

MOST_TESTED = 4


@quietly
def dependence_p_value(scores: Array, copies: Array) -> Array:
    """For normal scores of shape (fits, series, chains, draws). Each series is held against the
    level and the spread of every other. Only the strongest of these links are worth an ESS, but
    the p-value is adjusted for them all. `copies` is how often each fit repeats a draw."""
    fits, count = scores.shape[:2]
    # Products of unbounded scores are too heavy-tailed to test.
    levels = scores.clip(-3, 3).reshape(fits, count, -1)
    both = np.concatenate([levels, (levels**2 - 1) * np.float32(0.5**0.5)], axis=1)
    one, other = np.indices((count, 2 * count)).reshape(2, -1)
    links = np.flatnonzero((other > one) & (other != one + count))
    strength = np.abs(levels @ both.mT).reshape(fits, -1)[:, links]
    tested = min(count, MOST_TESTED)
    strongest, fit = links[np.argpartition(-strength, tested - 1)[:, :tested]], np.c_[:fits]
    products = levels[fit, one[strongest]] * both[fit, other[strongest]]
    ess, df = effective_size(products.reshape(fits, tested, *scores.shape[2:]))
    ess = 1 / (1 / ess + copies[:, None] / levels.shape[-1])
    statistic = products.mean(axis=-1) / products.std(axis=-1) * np.sqrt(ess)
    return np.asarray(2 * len(links) * np.fmin.reduce(special.stdtr(df, -np.abs(statistic)), 1))
