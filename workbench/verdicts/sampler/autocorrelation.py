"""The effective size of many series at once, and how well it is known."""

import numpy as np

from workbench.core import Array, quietly
from workbench.core.arrays.series import mean_autocovariance


@quietly
def effective_size(series: Array) -> tuple[Array, Array]:
    """ESS of the mean for series of shape (..., chains, draws), and the degrees of freedom of
    that estimate, which a test at a small level has to allow for.

    This is Geyer's initial monotone sequence over split chains, as in ArviZ.
    """
    half = series.shape[-1] // 2
    halves = series[..., : 2 * half].reshape(*series.shape[:-2], -1, half)
    total = halves.shape[-2] * half
    means = halves.mean(axis=-1, keepdims=True)
    covariance = mean_autocovariance(halves)[..., : half - half % 2]
    within = covariance[..., :1] * half / (half - 1)
    pooled = covariance[..., :1] + means.var(axis=-2, ddof=1)
    correlation = 1 - (within - covariance) / pooled
    correlation[..., 0] = 1
    pairs = np.minimum.accumulate(correlation[..., ::2] + correlation[..., 1::2], axis=-1)
    time = np.maximum(2 * np.maximum(pairs, 0).sum(axis=-1) - 1, 1 / np.log10(total))
    lags = 2 * (pairs > 0).sum(axis=-1)
    return total / time, np.maximum(total / (2 * lags + 1), 1)
