"""A distribution over a fixed list of labels."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from workbench.core.arrays.records import Array
from workbench.core.errors import unknown

from .distribution import Univariate


@dataclass(frozen=True)
class Categorical(Univariate):
    """Values are the labels' positions, 0 to K − 1. A label may stand for its position."""

    probabilities: Array
    labels: tuple[str, ...]

    @cached_property
    def batch_shape(self) -> tuple[int, ...]:
        return self.probabilities.shape[:-1]

    @property
    def discrete(self) -> bool:
        return True

    def positions(self, x: Any) -> Array:
        x = np.asarray(x)
        if x.dtype.kind not in "UO":
            return x.astype(float)
        for label in set(x.ravel().tolist()) - set(self.labels):
            raise unknown("category", str(label), self.labels)
        return np.asarray(np.vectorize(self.labels.index, otypes=[float])(x))

    def _look_up(self, table: Array, positions: Array, before: float, after: float) -> Array:
        last = table.shape[-1] - 1
        inside = np.clip(np.nan_to_num(positions), 0, last).astype(int)
        found = table[*np.indices(self.batch_shape, sparse=True), inside]
        return np.select([positions < 0, positions > last], [before, after], found)[()]

    def pdf(self, x: Any) -> Array:
        positions = self.positions(x)
        whole = np.where(positions == np.floor(positions), positions, -1)
        return self._look_up(self.probabilities, whole, 0, 0)

    def logpdf(self, x: Any) -> Array:
        with np.errstate(divide="ignore"):
            return np.log(self.pdf(x))

    def cdf(self, x: Any) -> Array:
        return self._look_up(self.probabilities.cumsum(-1), np.floor(self.positions(x)), 0, 1)

    def sf(self, x: Any) -> Array:
        from_here_on = self.probabilities[..., ::-1].cumsum(-1)[..., ::-1]
        return self._look_up(from_here_on, np.floor(self.positions(x)) + 1, 1, 0)

    def ppf(self, q: Any) -> Array:
        edges = self.probabilities.cumsum(-1)[..., :-1]
        if edges.ndim == 1:
            return np.searchsorted(edges, q)
        return np.sum(edges < np.asarray(q)[..., None], axis=-1)

    def mean(self) -> Array:
        return self.probabilities @ np.arange(len(self.labels))

    def std(self) -> Array:
        offsets = np.arange(len(self.labels)) - self.mean()[..., None]
        return np.sqrt(np.sum(self.probabilities * offsets**2, axis=-1))

    def draw(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
        return self.ppf(1 - rng.random(shape))

    def averaged(self) -> "Categorical":
        return Categorical(self.probabilities.mean(axis=-2), self.labels)
