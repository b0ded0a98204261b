"""The prior of a Gaussian mixture, and the default that it shares with hidden Gaussian states."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from workbench.core import Array, Values, quietly
from workbench.core.arrays.matrices import cholesky, diagonal, invert_triangle, outer
from workbench.core.errors import listed
from workbench.core.iterative import SampledPrior
from workbench.core.samples import Rows

from ..dirichlet_multinomial import Dirichlet
from .clusters import collapsed
from .vector_sample import bartlett, spread_of

SPARE_ROWS = 4
"""With fewer rows than this beyond the columns, a part may be thin by chance."""
SLACK = 1e-9
"""Keeps the correlations of the means' prior invertible."""


class Parts(NamedTuple):
    """Where EM left the components or states, with a first axis of them."""

    counts: Array
    means: Array
    covariances: Array


@quietly
def weak_keys(sample: Rows, parts: Parts | None, count: int) -> dict[str, Array]:
    """For the means and covariances of `count` parts. The means' prior has the data's shape, and
    is wide enough to hold every row within one standard deviation."""
    spread = spread_of(sample.rows[None], sample.weights[None])
    mean, covariance = spread.mean[0], spread.scatter[0] / spread.n[0]
    sd, identity = np.sqrt(diagonal(covariance)), np.eye(len(mean))
    correlation = (1 - SLACK) * covariance / outer(sd) + SLACK * identity
    scores = (sample.rows - mean) / sd @ invert_triangle(cholesky(correlation)).T
    tiling = Parts(spread.n, mean[None], covariance[None] / count**2)
    scales = (_scale_within(each, sd**2) for each in (parts, tiling) if each)
    return {
        "mean": mean,
        "sd": sd * np.fmax.reduce(np.linalg.norm(scores, axis=1), initial=2),
        "correlation": correlation,
        "nu": np.array(max(len(mean) + 0.5, 2.0)),
        "scale": next((s for s in scales if s is not None), identity * (sd / count) ** 2),
    }


def _scale_within(parts: Parts, data_variances: Array) -> Array | None:
    """At most twice any part's covariance in every direction, so that it inflates none of them.
    A part that is an exact fit, or nearly, has no say. None if they have no spread between them."""
    counts, _, covariances = parts
    size = len(data_variances)
    sound = (counts >= size + SPARE_ROWS) & ~collapsed(covariances, data_variances)
    if sound.any():
        whiteners = invert_triangle(cholesky(covariances[sound]))
        root = invert_triangle(cholesky((whiteners.mT @ whiteners).sum(axis=0)))
        return np.asarray(min(sound.sum(), 2) * root.T @ root)
    pooled = np.tensordot(counts, covariances, 1) / counts.sum()
    enough = round(counts.sum()) - len(counts) > size
    return pooled if enough and not collapsed(pooled, data_variances) else None


@dataclass(frozen=True)
class ComponentPrior(SampledPrior):
    alpha: Array
    mean: Array
    sd: Array
    correlation: Array
    """Between the columns of a mean."""
    nu: Array
    scale: Array
    family: Any

    def hyperparameters(self) -> dict[str, Array]:
        keys = "alpha", "mean", "sd", "correlation", "nu", "scale"
        return {key: getattr(self, key) for key in keys}

    def proper(self) -> Array:
        return (self.sd > 0).all(axis=-1)

    @quietly
    def describe(self) -> str:
        def row(values: Array) -> str:
            return listed(f"{x:.6g}" for x in values)

        def correlations(matrix: Array) -> str:
            pairs = (matrix / outer(np.sqrt(diagonal(matrix))))[np.triu_indices(len(matrix), 1)]
            return f"; correlation = {row(pairs)}" if np.nan_to_num(pairs).any() else ""

        return (
            f"weight ~ Dirichlet({self.alpha[0]:g}), each mean ~ N({row(self.mean[0])}; sd = "
            f"{row(self.sd[0])}{correlations(self.correlation[0])}), each covariance ~ "
            f"InvWishart(nu = {self.nu[0]:g}, scale with diagonal {row(diagonal(self.scale[0]))}"
            f"{correlations(self.scale[0])})"
        )

    @property
    def mean_root(self) -> Array:
        return self.sd[..., None] * cholesky(self.correlation)

    def sample(self, rng: np.random.Generator, draws: int) -> Values:
        family, size = self.family, self.mean.shape[-1]
        weights = Dirichlet(self.alpha[:, None] * np.ones(family.components)).sample(rng, draws)[
            "p"
        ]
        scores = rng.standard_normal((*weights.shape, size))
        means = self.mean[:, None] + scores @ self.mean_root.mT
        triangles = bartlett(self.nu[:, None], (*weights.shape[:2], family.covariances), size, rng)
        roots = cholesky(self.scale)[:, None] @ invert_triangle(triangles).mT
        return family.derive(family.as_values(weights, means, roots @ roots.mT))
