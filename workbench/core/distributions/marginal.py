"""A distribution that is known only as a table, as a marginal found by quadrature is."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from workbench.core.arrays.records import Array
from workbench.core.arrays.special import quietly

from .distribution import Univariate

POINTS = 2049
FARTHEST = 37
"""The normal score of a point beyond the table."""


class ByNormalScores(Univariate):
    """Defined by `normal_scores` and their inverse, `quantiles_at`."""

    def cdf(self, x: Any) -> Array:
        return special.ndtr(self.normal_scores(x))

    def sf(self, x: Any) -> Array:
        return special.ndtr(-self.normal_scores(x))

    def ppf(self, q: Any) -> Array:
        return self.quantiles_at(special.ndtri(q))

    def isf(self, q: Any) -> Array:
        return self.quantiles_at(-special.ndtri(q))


@dataclass(frozen=True)
class Marginal(ByNormalScores):
    """Ascending points along a last axis, with the CDF there as normal scores, which are nearly
    straight and keep both tails' digits."""

    points: Array
    scores: Array
    log_densities: Array
    summary: Array
    """The mean, the standard deviation and the mode, along a last axis."""

    @classmethod
    def undefined(cls, *batch: int) -> "Marginal":
        table = np.full((*batch, POINTS), np.nan)
        return cls(table, table, table, table[..., :3])

    @cached_property
    def batch_shape(self) -> tuple[int, ...]:
        return self.points.shape[:-1]

    def flat(self) -> "Marginal":
        tables = (self.points, self.scores, self.log_densities, self.summary)
        return Marginal(*(table.reshape(-1, table.shape[-1]) for table in tables))

    def _look_up(self, x: Any, known: Array, wanted: Array, *beyond: float) -> Array:
        x = np.broadcast_to(x, np.broadcast_shapes(np.shape(x), self.batch_shape))
        result = np.empty(x.shape)
        for fit in np.ndindex(self.batch_shape):
            result[..., *fit] = np.interp(x[..., *fit], known[fit], wanted[fit], *beyond)
        return np.where(np.isnan(self.points[..., 0]), np.nan, result)[()]

    @quietly
    def logpdf(self, x: Any) -> Array:
        return self._look_up(x, self.points, self.log_densities, -np.inf, -np.inf)

    def normal_scores(self, x: Any) -> Array:
        return self._look_up(x, self.points, self.scores, -FARTHEST, FARTHEST)

    def quantiles_at(self, scores: Array, *beyond: float) -> Array:
        """Past the table, its ends, unless others are given."""
        return self._look_up(scores, self.scores, self.points, *beyond)

    def mean(self) -> Array:
        return self.summary[..., 0]

    def std(self) -> Array:
        return self.summary[..., 1]

    def mode(self) -> Array:
        return self.summary[..., 2]

    def draw(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
        return self.quantiles_at(rng.standard_normal(shape))
