"""Are scores that should be independent so?"""

import numpy as np
from scipy import special

from workbench.core import Array, quietly
from workbench.core.arrays.records import blocks
from workbench.text.progress import Progress

from .autocorrelation import effective_size

MOST_TESTED = 4
CELLS_AT_ONCE = 2**22


@quietly
def dependence_p_value(scores: Array, copies: Array) -> Array:
    """For normal scores of shape (fits, series, chains, draws). Each series is held against the
    level and the spread of every other. Only the strongest of these links are worth an ESS, but
    the p-value is adjusted for them all. `copies` is how often each fit repeats a draw."""
    fits, count = scores.shape[:2]
    # Products of unbounded scores are too heavy-tailed to test.
    levels = scores.clip(-3, 3).reshape(fits, count, -1)
    both = np.concatenate([levels, (levels**2 - 1) * np.float32(0.5**0.5)], axis=1)
    tested, fit = min(count, MOST_TESTED), np.c_[:fits]
    one, other = np.divmod(_strongest_links(levels, both, tested), 2 * count)
    products = levels[fit, one] * both[fit, other]
    ess, df = effective_size(products.reshape(fits, tested, *scores.shape[2:]))
    ess = 1 / (1 / ess + copies[:, None] / levels.shape[-1])
    statistic = products.mean(axis=-1) / products.std(axis=-1) * np.sqrt(ess)
    links = 3 * count * (count - 1) / 2
    return np.asarray(2 * links * np.fmin.reduce(special.stdtr(df, -np.abs(statistic)), 1))


def _strongest_links(levels: Array, both: Array, wanted: int) -> Array:
    """Their places in each fit's flattened table of `levels` by `both`. With thousands of series
    that table would take gigabytes, so it is made a few rows at a time."""
    fits, count = levels.shape[:2]
    places, strengths, progress = [], [], Progress("Checking pairs of parameters")
    for rows in blocks(count, CELLS_AT_ONCE // count):
        progress.reach((4 - (2 - rows.start / count) ** 2) / 3)  # later rows are shorter
        one, other = np.ogrid[rows, rows.start : 2 * count]
        table = np.abs(levels[:, rows] @ both[:, rows.start :].mT)
        table = np.where((other > one) & (other != one + count), table, -1).reshape(fits, -1)
        best = np.argpartition(-table, wanted - 1)[:, :wanted]
        places.append((one * 2 * count + other).ravel()[best])
        strengths.append(np.take_along_axis(table, best, axis=1))
    return np.take_along_axis(np.hstack(places), np.argsort(-np.hstack(strengths))[:, :wanted], 1)
