"""The Kolmogorov–Smirnov statistic of a fitted model, and its p-value by a bootstrap that refits.

The textbook p-value assumes parameters that were fixed in advance, and is far too large otherwise.
"""

import os
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from workbench.core import Array, Family, Numbers, Values, quietly
from workbench.core.randomness import stream
from workbench.core.records import blocks, map_arrays, take

STRIDE = 4


@quietly
def ks_statistic(family: Family[Any], values: Values, ascending: Array, stride: int = 1) -> Array:
    """For samples of shape (fits, n). With a stride it is at most (stride − 1) / n too small."""
    law: Any = family.distribution(map_arrays(lambda value: value[:, None], values))
    n = ascending.shape[1]
    ranks = np.unique(np.append(np.arange(0, n, stride), n - 1))
    points = ascending[:, ranks]
    up_to = law.cdf(points)
    below = law.cdf(points - 1) if law.discrete else up_to
    # Among tied values, the first sets the gap on one side and the last that on the other.
    return np.maximum(((ranks + 1) / n - up_to).max(axis=1), (below - ranks / n).max(axis=1))


def rounding_step(distinct: Array, n: int) -> float:
    """The grid that tied values were rounded to, or 0 if they lie on none."""
    gaps = np.diff(distinct)
    if len(distinct) == n or not len(gaps):
        return 0
    for step in (gaps.min() / divisor for divisor in range(1, 11)):
        if np.abs(gaps / step - np.round(gaps / step)).max() < 1e-4:
            return float(step)
    return 0


def bootstrap_p_value(
    family: Family[Any], values: Values, ascending: Array, resamples: int, seed: int
) -> float:
    """Simulated samples are rounded as the data were, or ties alone would reject every model."""
    n, law = len(ascending), take(family.distribution(values), 0)
    observed = ks_statistic(family, values, ascending[None])[0] - 1e-12
    step = 0 if getattr(law, "discrete", False) else rounding_step(np.unique(ascending), n)
    lowest = family.layout.lower if isinstance(family.layout, Numbers) else -np.inf

    @quietly
    def count_as_large(part: slice) -> int:
        rows = np.asarray(
            law.rvs((part.stop - part.start, n), stream(seed, "bootstrap", part.start)), float
        )
        if step:
            rounded = ascending[0] + np.round((rows - ascending[0]) / step) * step
            rows = np.where(rounded > lowest + step / 2, rounded, rows)
        rows.sort()
        refitted = family.max_likelihood(
            family.statistics(rows, np.broadcast_to(1.0, rows.shape)), 0.95
        ).values
        # A few ranks settle most samples; only the close ones need them all.
        found = ks_statistic(family, refitted, rows, STRIDE)
        close = (found < observed) & (found + (STRIDE - 1) / n >= observed)
        found[close] = ks_statistic(family, take(refitted, close), rows[close])
        return int((~(found < observed)).sum())

    with ThreadPoolExecutor(os.cpu_count()) as threads:
        return (1 + sum(threads.map(count_as_large, blocks(resamples, 2**17 // n)))) / (
            1 + resamples
        )
