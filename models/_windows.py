"""Sums of windows about many points."""

import numpy as np

from workbench.core import Array, Distribution, FromSciPy, Mixture, MultivariateNormal, Normal
from workbench.core.density import Computed
from workbench.core.multivariate import NormalBlend

MOST_CENTRES = 5000
NO_SPREAD = "A column never varies, so no width can be taken from it."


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


def boxes(edges: Array, width: float, shares: Array) -> Mixture:
    """On a line, from their left edges."""
    return Mixture(FromSciPy("uniform", {"loc": edges, "scale": float(width)}), shares)


def box_windows(rows: Array, widths: Array) -> Distribution:
    if len(widths) == 1:
        centres, shares = merged(rows, widths / 100)
        return boxes(centres[:, 0] - widths / 2, widths[0], shares)
    from scipy.spatial import KDTree

    tree = KDTree(rows / widths)

    def log_density(x: Array) -> Array:
        return np.log(
            tree.query_ball_point(x / widths, 0.5, p=np.inf, return_length=True)
            / len(rows)
            / widths.prod()
        )

    return Computed(len(widths), log_density)
