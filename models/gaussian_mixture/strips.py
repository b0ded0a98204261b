"""Partitions that find long, parallel clusters, which plain distances cut crosswise.

The rows are whitened, so neither units nor orientation matter. They are then cut along directions
in which gaps are likely, and the cuts that leave the least volume within their parts are kept.
"""

import numpy as np

from workbench.core import Array
from workbench.core.samples import Rows

from ..multivariate_gaussian.clusters import memberships, partitions

ROWS_EACH, LEAST_ROWS = 100, 600
"""The search uses so many rows for each part or column, whichever are more."""
PURSUIT_STEPS, DAMPING = 12, 0.03
PROBES, NEIGHBOURS, METRIC_STEPS = 200, 4, 8
REFINEMENTS, ROUNDS = 6, 2
RIDGE = 1e-10


def _whitener(covariances: Array) -> Array:
    """For rows on its left. Its first column is the thinnest direction."""
    variances, axes = np.linalg.eigh(covariances)
    return axes / np.sqrt(variances.clip(0) + RIDGE)[..., None, :]


def _local_view(rows: Array) -> Array:
    """The rows in units of the steps between neighbours, which mostly share a cluster. Clusters
    are rounder in those units, which gives better neighbours, and so on."""
    view, count = rows, min(NEIGHBOURS, len(rows) - 1)
    for _ in range(METRIC_STEPS):
        distances = np.square(view).sum(axis=1) - 2 * view[:PROBES] @ view.T
        nearest = distances.argpartition(count, axis=1)[:, : count + 1]
        steps = (rows[nearest] - rows[:PROBES, None]).reshape(-1, rows.shape[1])
        view = rows @ _whitener(steps.T @ steps / len(steps))
    return view


def _pursued(rows: Array, rng: np.random.Generator) -> Array:
    """The rows along directions in which they are far from Gaussian: flat-topped, as like clusters
    side by side are, or skewed, as unlike ones are. The steps are FastICA's, and the first kind is
    damped so that it never turns toward long tails."""
    size = rows.shape[1]
    directions = rng.normal(size=(3 * (1 + size), size))
    skewed, flat = np.split(directions, [len(directions) // 3])
    for _ in range(PURSUIT_STEPS + size):
        directions /= np.linalg.norm(directions, axis=1, keepdims=True).clip(RIDGE)
        bent = np.tanh(flat @ rows.T)
        flat[:] = bent @ rows - (1 - DAMPING - bent**2).sum(axis=1, keepdims=True) * flat
        skewed[:] = np.square(skewed @ rows.T) @ rows
    return directions @ rows.T


class _Cuts:
    """A batch of partitions, each as Gaussians with one covariance."""

    def __init__(self, rows: Array, members: Array) -> None:
        counts = members.sum(axis=-1).clip(RIDGE)
        means = members @ rows / counts[..., None]
        self.whitener = _whitener((rows.T @ rows - means.mT * counts[:, None] @ means) / len(rows))
        self.slopes = means @ self.whitener @ self.whitener.mT
        self.offsets = np.log(counts) - np.vecdot(self.slopes, means) / 2
        entropy = -np.vecdot(counts, np.log(counts)) / len(rows)
        loss = entropy - np.linalg.slogdet(self.whitener)[1]
        loss[(counts < 1).any(axis=-1)] = np.inf
        self.best = np.unique(loss.round(9), return_index=True)[1]

    def members(self, rows: Array, which: Array | slice = slice(None)) -> Array:
        scores = self.slopes[which] @ rows.T + self.offsets[which, :, None]
        return memberships(scores.argmax(axis=1), scores.shape[1])


def strip_partitions(sample: Rows, parts: int, count: int, rng: np.random.Generator) -> Array:
    """Memberships of shape (count, parts, rows)."""
    keys = np.log(sample.weights) + rng.gumbel(size=len(sample.weights))
    some = np.argsort(-keys)[: max(ROWS_EACH * max(parts, sample.rows.shape[1]), LEAST_ROWS)]
    everything = (sample.rows - sample.rows[some].mean(axis=0)) / np.sqrt(sample.moments[1])
    everything = everything @ _whitener(everything[some].T @ everything[some] / len(some))
    rows = everything[some]

    def cut(views: Array) -> Array:
        return partitions(views, np.ones(len(rows)), parts, rng)

    def cut_thinly(view: Array) -> Array:
        """Along the thinnest direction, the thinnest two, and all."""
        kept = np.arange(view.shape[1]) < np.repeat([1, 2, view.shape[1]], 2)[:, None]
        return cut(view.T * kept[..., None])

    def refined(*batches: Array) -> _Cuts:
        cuts = _Cuts(rows, np.concatenate(batches))
        for _ in range(REFINEMENTS):
            cuts = _Cuts(rows, cuts.members(rows))
        return cuts

    cuts = refined(cut_thinly(_local_view(rows)), cut(_pursued(rows, rng)[:, None]))
    for _ in range(ROUNDS):
        # A cut that is only partly right still shows which directions are thin.
        again = cut_thinly(rows @ cuts.whitener[cuts.best[0]])
        cuts = refined(cuts.members(rows, cuts.best[:count]), again)
    return cuts.members(everything, np.resize(cuts.best, count))
