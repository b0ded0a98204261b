"""The prior of a Gaussian mixture."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from workbench.core import Array, Values
from workbench.core.errors import listed
from workbench.core.iterative import SampledPrior
from workbench.core.matrices import cholesky, diagonal, invert_triangle

from ._vector_sample import bartlett
from .dirichlet_multinomial import Dirichlet


@dataclass(frozen=True)
class ComponentPrior(SampledPrior):
    alpha: Array
    mean: Array
    sd: Array
    nu: Array
    scale: Array
    family: Any

    def hyperparameters(self) -> dict[str, Array]:
        return {key: getattr(self, key) for key in ("alpha", "mean", "sd", "nu", "scale")}

    def proper(self) -> Array:
        return (self.sd > 0).all(axis=-1)

    def describe(self) -> str:
        mean, sd, scale = (
            listed(f"{x:.6g}" for x in each[0])
            for each in (self.mean, self.sd, diagonal(self.scale))
        )
        return (
            f"weight ~ Dirichlet({self.alpha[0]:g}), each mean ~ N({mean}; sd = {sd}), each "
            f"covariance ~ InvWishart(nu = {self.nu[0]:g}, scale with diagonal {scale})"
        )

    def sample(self, rng: np.random.Generator, draws: int) -> Values:
        family, size = self.family, self.mean.shape[-1]
        weights = Dirichlet(self.alpha[:, None] * np.ones(family.components)).sample(rng, draws)[
            "p"
        ]
        means = rng.normal(self.mean[:, None], self.sd[:, None], (*weights.shape, size))
        triangles = bartlett(self.nu[:, None], (*weights.shape[:2], family.covariances), size, rng)
        roots = cholesky(self.scale)[:, None] @ invert_triangle(triangles).mT
        return family.derive(family.as_values(weights, means, roots @ roots.mT))
