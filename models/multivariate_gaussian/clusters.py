"""What Gaussian components and hidden states share: where EM starts, and when it has gone wrong."""

import numpy as np

from workbench.core import Array, MultivariateNormal, quietly
from workbench.core.arrays.matrices import cholesky, diagonal, invert_triangle
from workbench.core.samples import Rows

CANDIDATES = 3

OWN_FLOOR, DATA_FLOOR = 1e-11, 1e-20
"""Added to a variance, as shares of itself and of the data's, so that a collapse stays finite."""
COLLAPSED = 100
"""A column's variance, given the others, has collapsed within this factor of its floor."""

SPIKE_ROWS = 5
"""A spike has under this many rows for each column and one more…"""
SPIKE_VARIANCE = 1 / 50
"""…and, in some direction, under this share of the variance of a neighbour…"""
SPIKE_REACH = 4
"""…that is within this many of the neighbour's standard deviations."""


def degenerate_reason(part: str) -> str:
    return (
        f"EM found no peak but a spike, where a {part} shrinks onto a few rows, or onto rows that "
        f"are tied or lie in a line. Such a fit estimates nothing. Use fewer {part}s, or MCMC."
    )


def seeded_partitions(sample: Rows, parts: int, count: int, rng: np.random.Generator) -> Array:
    """Memberships of shape (count, parts, rows), by greedy k-means++. Its centres lie far apart,
    so that no distant cluster is left to share a component with another."""
    mean, variances = sample.moments
    rows = sample.rows - mean

    def cut(units: Array, times: int) -> Array:
        columns = np.ascontiguousarray((rows / np.sqrt(units)).T)
        views = np.broadcast_to(columns, (times, *columns.shape))
        return partitions(views, sample.weights, parts, rng)

    first = cut(variances, count // 2)
    # A far cluster swells its column's variance and hides the near ones, so the rest are measured
    # in the spread within parts.
    shares = first[0] * sample.weights
    centres = shares @ rows / shares.sum(axis=1, keepdims=True).clip(1e-300)
    within = sample.weights @ np.square(rows - first[0].T @ centres) / sample.weights.sum()
    return np.concatenate([first, cut(within + OWN_FLOOR * variances, count - len(first))])


def partitions(views: Array, weights: Array, parts: int, rng: np.random.Generator) -> Array:
    """One for each view of the rows. `views` has the shape (count, columns, rows)."""
    each = np.arange(len(views))
    distances = np.ones((len(views), len(weights)))
    nearest = np.zeros(distances.shape, int)
    for part in range(parts):
        edges = (distances * weights).cumsum(axis=-1)
        picks = np.array([row.searchsorted(row[-1] * rng.random(CANDIDATES)) for row in edges])
        tried = sum(
            np.square(column[:, None] - column[each[:, None], picks, None])
            for column in views.swapaxes(0, 1)
        )
        closest = np.minimum(tried, distances[:, None] if part else np.inf)
        best = closest[each, (closest @ weights).argmin(axis=-1)]
        nearest[best < distances] = part
        distances = best
    return memberships(nearest, parts)


def memberships(labels: Array, parts: int) -> Array:
    return (labels[:, None] == np.arange(parts)[:, None]).astype(float)


def _floors(covariances: Array, data_variances: Array) -> Array:
    return OWN_FLOOR * diagonal(covariances) + DATA_FLOOR * data_variances


def floored(covariances: Array, data_variances: Array) -> Array:
    floors = _floors(covariances, data_variances)
    return covariances + floors[..., None] * np.eye(len(data_variances))


@quietly
def collapsed(covariances: Array, data_variances: Array) -> Array:
    """For each of a batch of covariances."""
    unexplained = 1 / np.square(invert_triangle(cholesky(covariances))).sum(axis=-2)
    return ~(unexplained > COLLAPSED * _floors(covariances, data_variances)).all(axis=-1)


@quietly
def spiked(counts: Array, means: Array, covariances: Array) -> Array:
    """Whether a part sits on a few rows that lie close by chance, inside a far wider part.

    Such peaks can be the likelihood's highest, and estimate nothing.
    """
    found = np.zeros(len(counts), bool)
    for fit, part in np.argwhere(counts < SPIKE_ROWS * (means.shape[-1] + 1)):
        others = MultivariateNormal(means[fit], covariances[fit])
        relative = others.whitener @ covariances[fit, part] @ others.whitener.mT
        narrow = np.linalg.eigvalsh(np.nan_to_num(relative))[:, 0] < SPIKE_VARIANCE
        inside = np.linalg.norm(others.whitened(means[fit, part]), axis=-1) < SPIKE_REACH
        found[fit] |= (narrow & inside).any()
    return found
