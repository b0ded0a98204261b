"""The Kolmogorov–Smirnov statistic of a fitted model, and its p-value by a bootstrap that refits.

The textbook p-value assumes parameters that were fixed in advance, and is far too large otherwise.
"""

import os
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from workbench.core import Array, Family, Numbers, Values, quietly
from workbench.core.arrays.randomness import stream
from workbench.core.arrays.records import blocks, map_arrays, take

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


def bootstrap_p_value(
    family: Family[Any], values: Values, ascending: Array, step: float, resamples: int, seed: int
) -> float:
    """Simulated samples are rounded to the data's `step`, since even a few ties raise the gap."""
    n, law = len(ascending), take(family.distribution(values), 0)
    observed = ks_statistic(family, values, ascending[None])[0] - 1e-12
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
