"""Sums of windows about many points."""

import numpy as np

from workbench.core import Array, Distribution, Mixture, MultivariateNormal, Normal
from workbench.core.density import Computed
from workbench.core.distributions.multivariate import NormalBlend

from .steps import Steps

MOST_CENTRES = 5000
NORMAL_IQR = 1.349
NO_SPREAD = "A column never varies, so no width can be taken from it."


def robust_spread(rows: Array) -> Array:
    """Each column's sd, unless outliers have made that over twice what its quartiles imply."""
    few = len(rows) <= MOST_CENTRES
    some = rows if few else rows[np.random.default_rng(0).integers(len(rows), size=MOST_CENTRES)]
    low, high = np.sort(some, axis=0)[[len(some) // 4, 3 * len(some) // 4]]
    sds = rows.std(axis=0)
    return np.where(high > low, np.minimum(sds, 2 * (high - low) / NORMAL_IQR), sds)


def merged(rows: Array, cell: Array) -> tuple[Array, Array]:
    """Points, and their shares. Where there are many, those in one small cell act as their mean."""
    keys = rows if len(rows) <= MOST_CENTRES else np.round((rows - rows[0]) / cell)
    order = np.lexsort(keys.T)
    firsts = np.flatnonzero(np.append(True, np.diff(keys[order], axis=0).any(axis=1)))
    counts = np.diff(np.append(firsts, len(rows)))
    centres = rows[0] + np.add.reduceat(rows[order] - rows[0], firsts) / counts[:, None]
    return centres, counts / len(rows)


def gaussian_windows(rows: Array, widths: Array) -> Distribution:
    centres, shares = merged(rows, widths / 8)
    if len(widths) == 1:
        return Mixture(Normal(centres[:, 0], np.full(len(centres), widths[0])), shares)
    shape = np.broadcast_to(np.diag(widths**2), (len(centres), len(widths), len(widths)))
    return NormalBlend(MultivariateNormal(centres, shape), shares)


def box_windows(rows: Array, widths: Array) -> Distribution:
    if len(widths) == 1:
        centres, counts = np.unique(rows, return_counts=True)
        return Steps.of_boxes(centres - widths / 2, centres + widths / 2, counts)
    from scipy.spatial import KDTree

    tree = KDTree(rows / widths)

    def log_density(x: Array) -> Array:
        return np.log(
            tree.query_ball_point(x / widths, 0.5, p=np.inf, return_length=True)
            / len(rows)
            / widths.prod()
        )

    return Computed(len(widths), log_density)
