"""Distributions of an outcome given its context. An observation is the row (context, outcome)."""

from abc import abstractmethod
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np

from workbench.core.arrays.records import Array

from .categorical import Categorical
from .distribution import Distribution, Univariate
from .mixtures import averaged


class Conditional(Distribution):
    @abstractmethod
    def at(self, context: Any) -> Univariate: ...

    @abstractmethod
    def contexts(self) -> tuple[Array, Array]:
        """The contexts that distances average over, and their weights on a last axis."""

    def logpdf(self, x: Any) -> Array:
        rows = np.asarray(x)
        return self.at(rows[..., 0]).logpdf(rows[..., 1])

    def outcomes(self, rows: Array) -> Array:
        return rows[:, 1]

    def replicate(self, rows: Array, rng: np.random.Generator) -> Array:
        return self.at(rows[:, :1]).draw(rng, (len(rows), *self.batch_shape)).T


class OwnDesign(Conditional):
    """Its contexts are rows of each fit's own sample, so it says nothing of any other row."""

    def logpdf(self, x: Any) -> Array:
        raise TypeError("This model predicts only at the rows that it was fitted to.")

    def draw(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
        raise TypeError("This model predicts only at the rows that it was fitted to.")

    @abstractmethod
    def over_rows(self) -> Univariate:
        """For one fit: the first outcome's distribution at each of its contexts, as a batch."""

    @abstractmethod
    def pictured(self) -> tuple[Array, Array | None]:
        """For one fit: where each of those goes along an axis, and the data as rows (x, y)."""


@dataclass(frozen=True)
class Transitions(Conditional):
    """The next state of a Markov chain, given the present one."""

    matrix: Array
    labels: tuple[str, ...]

    @cached_property
    def batch_shape(self) -> tuple[int, ...]:
        return self.matrix.shape[:-2]

    def at(self, context: Any) -> Categorical:
        states = Categorical(self.matrix, self.labels).positions(context).astype(int)
        return Categorical(
            self.matrix[*np.indices(self.batch_shape, sparse=True), states], self.labels
        )

    @cached_property
    def stationary(self) -> Array:
        """NaN where it is not unique, or a row is undefined."""
        size = len(self.labels)
        system = np.eye(size) - np.nan_to_num(self.matrix) + 1
        unique = np.array((self.matrix > 1e-12).all(axis=(-1, -2)))
        doubtful = ~unique & np.isfinite(self.matrix).all(axis=(-1, -2))
        unique[doubtful] = np.linalg.svdvals(system[doubtful])[:, -1] > 1e-14
        solved = np.linalg.solve(
            np.where(unique[..., None, None], system, np.eye(size)).mT, np.ones(size)
        )
        return np.where(unique[..., None], solved.clip(0), np.nan)

    def contexts(self) -> tuple[Array, Array]:
        return np.arange(len(self.labels)), self.stationary

    def draw(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
        """Separate steps, each from the stationary distribution."""
        start = Categorical(
            np.nan_to_num(self.stationary, nan=1 / len(self.labels)), self.labels
        ).draw(rng, shape)
        return np.stack([start, self.at(start).draw(rng, shape)], axis=-1)

    def continued(self, previous: Array | None, n: int, rng: np.random.Generator) -> Array:
        edges = self.matrix.cumsum(axis=-1)[:, :-1].tolist()
        start = int(self.draw(rng, ())[0] if previous is None else previous[-1, 1])
        steps = accumulate(
            rng.random(n).tolist(),
            lambda state, u: bisect_right(edges[int(state)], u),
            initial=float(start),
        )
        states = np.fromiter(steps, float)
        return np.column_stack([states[:-1], states[1:]])

    def averaged(self) -> "Transitions":
        return Transitions(self.matrix.mean(axis=-3), self.labels)


@dataclass(frozen=True)
class Regression(Conditional):
    """y given x. Distances, and simulated data, take x as uniform over `span`."""

    span: tuple[float, float]

    def contexts(self) -> tuple[Array, Array]:
        nodes, weights = np.polynomial.legendre.leggauss(24)
        return np.interp(nodes, (-1, 1), self.span), weights / 2

    def draw(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
        x = rng.uniform(*self.span, shape)
        return np.stack([x, self.at(x).draw(rng, shape)], axis=-1)

    def averaged(self) -> "Regression":
        return _AveragedRegression(self.span, self)


@dataclass(frozen=True)
class _AveragedRegression(Regression):
    components: Regression

    @cached_property
    def batch_shape(self) -> tuple[int, ...]:
        return self.components.batch_shape[:-1]

    def at(self, context: Any) -> Univariate:
        return averaged(self.components.at(np.asarray(context)[..., None]))


def centres(laws: Univariate) -> Array:
    """Means, or medians where those do not exist."""
    return means if np.isfinite(means := laws.mean()).all() else laws.ppf(0.5)
