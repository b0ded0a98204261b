"""What the multivariate Gaussian families share: a sample's statistics, and its likelihood."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import reduce

import numpy as np

from workbench.core import (
    LOG_2PI,
    Array,
    DrawsStatistics,
    MultivariateNormal,
    Parameter,
    Statistics,
    Values,
    Vectors,
    counted,
    quietly,
)
from workbench.core.arrays.matrices import cholesky, log_determinant, outer
from workbench.core.arrays.records import blocks
from workbench.core.errors import listed

ROWS_AT_ONCE = 2**13
"""So many stay in the cache."""


@dataclass(frozen=True)
class Spread(Statistics):
    mean: Array
    scatter: Array
    """The sum of outer products of the distances from the sample's mean."""


def spread_of(observations: Array, weights: Array) -> Spread:
    """Measured from the first row, so that an offset costs nothing and constants give zero."""
    if len(parts := blocks(weights.shape[-1], ROWS_AT_ONCE)) > 1:
        # NumPy is quickest along the long axis, so each part is laid out column by column.
        each = (spread_of(observations[:, part].mT.copy().mT, weights[:, part]) for part in parts)
        return reduce(merged, each)
    origin = observations[:, :1].sum(axis=1)
    offsets, n = observations - origin[:, None], weights.sum(axis=-1)
    shift = (weights[:, None] @ offsets)[:, 0] / np.where(n > 0, n, 1)[:, None]
    offsets -= shift[:, None]
    weighted = offsets if (weights == 1).all() else offsets * weights[..., None]
    return Spread(n, origin + shift, weighted.mT @ offsets)


def merged(first: Spread, second: Spread) -> Spread:
    n = first.n + second.n
    share, gap = second.n / np.where(n > 0, n, 1), second.mean - first.mean
    scatter = first.scatter + second.scatter + (first.n * share)[:, None, None] * outer(gap)
    return Spread(n, first.mean + share[:, None] * gap, scatter)


def bartlett(
    df: Array | float, shape: tuple[int, ...], size: int, rng: np.random.Generator
) -> Array:
    """Lower triangles T for which T Tᵀ ~ Wishart(df, identity). A whole df may be under `size`."""
    remaining = np.asarray(df)[..., None] - np.arange(size)
    triangles = np.tril(rng.standard_normal((*shape, size, size)), -1) * (
        remaining[..., None, :] > 0
    )
    triangles[..., *np.diag_indices(size)] = np.sqrt(
        2 * rng.standard_gamma(remaining.clip(0) / 2, (*shape, size))
    )
    return triangles


@dataclass(frozen=True)
class VectorSample(DrawsStatistics[Spread]):
    name = "multivariate-gaussian"
    layout = Vectors()

    labels: tuple[str, ...]

    @property
    def mean_parameter(self) -> Parameter:
        return Parameter("mean", labels=self.labels, words="mean of column {}")

    @abstractmethod
    def distribution(self, values: Values) -> MultivariateNormal: ...

    def statistics(self, observations: Array, weights: Array) -> Spread:
        return spread_of(observations.reshape(*weights.shape, len(self.labels)), weights)

    def merge(self, first: Spread, second: Spread) -> Spread:
        return merged(first, second)

    def draw_statistics(self, values: Values, n: int, rng: np.random.Generator) -> Spread:
        law = self.distribution(values)
        mean = law.transport(rng.standard_normal(law.loc.shape) / np.sqrt(n))
        root = cholesky(law.shape) @ bartlett(n - 1, law.batch_shape, law.dimension, rng)
        return Spread(np.full(len(mean), float(n)), mean, root @ root.mT)

    def draw_rows(self, data: Spread, rng: np.random.Generator) -> Array:
        """The scatter's axes, weighted by random orthonormal columns that each sum to zero."""
        axes, squares, _ = np.linalg.svd(data.scatter[0])
        rank = min(int(data.n[0]) - 1, len(squares))
        noise = rng.standard_normal((int(data.n[0]), rank))
        left, _, right = np.linalg.svd(noise - noise.mean(axis=0), full_matrices=False)
        return data.mean + left @ right @ (axes * np.sqrt(squares)).T[:rank]

    def describe(self, data: Spread) -> str:
        return f"{counted(data.n[0], 'row')} of {listed(self.labels)}"

    @quietly
    def log_likelihood(self, values: Values, data: Spread) -> Array:
        """A singular covariance is taken to be the data's own, so infinitely likely."""
        law = self.distribution(values)
        squares = np.sum(law.whitener @ data.scatter * law.whitener, axis=(-1, -2))
        squares += data.n * np.square(law.whitened(data.mean)).sum(axis=-1)
        finite = -data.n * (law.dimension * LOG_2PI / 2 + log_determinant(law.factor)) - squares / 2
        return np.where(law.singular, np.inf, finite)
