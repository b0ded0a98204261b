"""A density on a line that is level between edges: a histogram, or a sum of boxes."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from workbench.core import Array, Univariate, quietly


@dataclass(frozen=True)
class Steps(Univariate):
    edges: Array
    heights: Array
    """From each edge to the next."""

    @classmethod
    def of_boxes(cls, lefts: Array, rights: Array, counts: Array) -> "Steps":
        edges, where = np.unique(np.concatenate([lefts, rights]), return_inverse=True)
        levels = np.bincount(where, np.concatenate([counts, -counts])).cumsum()[:-1]
        return cls(edges, levels / (levels @ np.diff(edges)))

    @cached_property
    def batch_shape(self) -> tuple[int, ...]:
        return ()

    @cached_property
    def _masses(self) -> Array:
        return self.heights * np.diff(self.edges)

    def pdf(self, x: Any) -> Array:
        return np.concatenate([[0], self.heights, [0]])[self.edges.searchsorted(x, side="right")]

    @quietly
    def logpdf(self, x: Any) -> Array:
        return np.log(self.pdf(x))

    def cdf(self, x: Any) -> Array:
        return np.interp(x, self.edges, np.cumulative_sum(self._masses, include_initial=True))

    def sf(self, x: Any) -> Array:
        beyond = np.cumulative_sum(self._masses[::-1], include_initial=True)[::-1]
        return np.interp(x, self.edges, beyond)

    def ppf(self, q: Any) -> Array:
        return np.interp(q, self.cdf(self.edges), self.edges)

    def mean(self) -> Array:
        return self._masses @ (self.edges[:-1] + self.edges[1:]) / 2

    def std(self) -> Array:
        offsets = (self.edges[:-1] + self.edges[1:]) / 2 - self.mean()
        return np.sqrt(self._masses @ (offsets**2 + np.diff(self.edges) ** 2 / 12))

    def draw(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
        return self.ppf(rng.random(shape))
