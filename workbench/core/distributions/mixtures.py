"""Mixtures: of a batch of one kind of distribution, or of a few different ones."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from workbench.core.arrays.records import Array, blocks, map_arrays, take
from workbench.core.arrays.special import quietly

from .distribution import Distribution, Univariate
from .quantiles import quantile_by_search

MANY = 200
"""With more components than this, fits are evaluated one at a time, to stay in the cache."""


def pick_components(weights: Array, rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
    picks = np.empty(shape, int)
    edges = weights.cumsum(axis=-1)[..., :-1]
    places = rng.random(shape)
    for fit in np.ndindex(weights.shape[:-1]):
        picks[..., *fit] = edges[fit].searchsorted(places[..., *fit], side="right")
    return picks


@dataclass(frozen=True)
class Weighted[D: Distribution](Distribution):
    """A mixture whose components are on the last axis of their batch, as their weights are."""

    components: D
    weights: Array

    @cached_property
    def batch_shape(self) -> tuple[int, ...]:
        return self.weights.shape[:-1]

    def parts(self) -> list[tuple[float, Distribution]]:
        return [(weight, take(self.components, at)) for at, weight in enumerate(self.weights)]

    def draw(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
        picks = pick_components(self.weights, rng, shape)
        laws = take(self.components, (*np.indices(self.batch_shape, sparse=True), picks))
        return laws.draw(rng, shape)

    def averaged(self) -> Self:
        *batch, draws, _ = self.weights.shape
        merged = map_arrays(
            lambda array: array.reshape(*batch, -1, *array.shape[len(batch) + 2 :]), self
        )
        return replace(merged, weights=merged.weights / draws)


@dataclass(frozen=True)
class Mixture(Weighted[Univariate], Univariate):
    @property
    def discrete(self) -> bool:
        return self.components.discrete

    def _mean(self, function: Callable[[Univariate, Array, Array], Array], x: Any) -> Array:
        x = np.asarray(x, float)
        if self.weights.shape[-1] <= MANY:
            return function(self.components, x, self.weights)
        x = np.broadcast_to(x, np.broadcast_shapes(x.shape, self.batch_shape))
        result = np.empty(x.shape)
        for fit in np.ndindex(self.batch_shape):
            points, laws = x[..., *fit].ravel(), take(self.components, fit)
            means = [
                function(laws, points[part], self.weights[fit]) for part in blocks(len(points), 32)
            ]
            result[..., *fit] = np.concatenate(means).reshape(
                x.shape[: x.ndim - len(self.batch_shape)]
            )
        return result[()]

    def pdf(self, x: Any) -> Array:
        return self._mean(type(self.components).weighted_pdf, x)

    @quietly
    def logpdf(self, x: Any) -> Array:
        result = np.array(np.log(self.pdf(x)))
        if (underflowed := result < -650).any():
            fits = (
                np.nonzero(underflowed)[result.ndim - len(self.batch_shape) :]
                if self.batch_shape
                else ()
            )
            fits = tuple(
                np.minimum(index, size - 1)
                for index, size in zip(fits, self.batch_shape, strict=True)
            )
            some, points = take(self, fits), np.broadcast_to(x, result.shape)[underflowed]
            logs = some.components.logpdf(points[:, None]) + np.log(some.weights)
            result[underflowed] = np.logaddexp.reduce(logs, axis=-1)
        return result[()]

    def cdf(self, x: Any) -> Array:
        return self._mean(lambda laws, x, weights: np.vecdot(laws.cdf(x[..., None]), weights), x)

    def sf(self, x: Any) -> Array:
        return self._mean(lambda laws, x, weights: np.vecdot(laws.sf(x[..., None]), weights), x)

    def ppf(self, q: Any) -> Array:
        each = self.components.ppf(np.asarray(q)[..., None])
        return quantile_by_search(self, q, each.min(axis=-1), each.max(axis=-1))

    def isf(self, q: Any) -> Array:
        each = self.components.isf(np.asarray(q)[..., None])
        return quantile_by_search(self, q, each.min(axis=-1), each.max(axis=-1), upper=True)

    def landmarks(self, scores: Array) -> Array:
        """Between the outermost components' own, in a sample of the components that matter."""
        some = take(self, np.s_[..., :63]) if self.weights.shape[-1] > MANY else self
        each = some.components.landmarks(scores[..., None])
        minor = some.weights < some.weights.max(axis=-1, keepdims=True) / 100
        low = np.where(minor, np.inf, each).min(axis=-1)
        high = np.where(minor, -np.inf, each).max(axis=-1)
        points = low + (high - low) * (0.5 + np.clip(scores / 6, -0.5, 0.5))
        return points.round() if self.discrete else points

    def mean(self) -> Array:
        return np.sum(self.components.mean() * self.weights, axis=-1)

    def std(self) -> Array:
        offsets = self.components.mean() - self.mean()[..., None]
        return np.sqrt(np.sum((self.components.std() ** 2 + offsets**2) * self.weights, axis=-1))


@dataclass(frozen=True)
class Blend(Distribution):
    """A few single distributions, of any kinds, with their weights: a study's truth."""

    laws: tuple[Any, ...]
    weights: tuple[float, ...]

    @cached_property
    def batch_shape(self) -> tuple[int, ...]:
        return ()

    def parts(self) -> list[tuple[float, Distribution]]:
        return list(zip(self.weights, self.laws, strict=True))

    def logpdf(self, x: Any) -> Array:
        return np.logaddexp.reduce([np.log(weight) + law.logpdf(x) for weight, law in self.parts()])

    def draw(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
        picks = pick_components(np.array(self.weights), rng, shape)
        return np.array([law.draw(rng, shape) for law in self.laws])[
            picks, *np.indices(shape, sparse=True)
        ]

    def averaged(self) -> Any:
        raise NotImplementedError


@dataclass(frozen=True)
class UnivariateBlend(Blend, Univariate):
    @property
    def discrete(self) -> bool:
        return self.laws[0].discrete

    def _each(self, method: str, *points: Any) -> Array:
        return np.stack([getattr(law, method)(*points) for law in self.laws], axis=-1)

    def cdf(self, x: Any) -> Array:
        return self._each("cdf", x) @ self.weights

    def sf(self, x: Any) -> Array:
        return self._each("sf", x) @ self.weights

    def ppf(self, q: Any) -> Array:
        each = self._each("ppf", q)
        return quantile_by_search(self, q, each.min(axis=-1), each.max(axis=-1))

    def isf(self, q: Any) -> Array:
        each = self._each("isf", q)
        return quantile_by_search(self, q, each.min(axis=-1), each.max(axis=-1), upper=True)

    def mean(self) -> Array:
        return self._each("mean") @ self.weights

    def std(self) -> Array:
        return np.sqrt(
            (self._each("std") ** 2 + (self._each("mean") - self.mean()) ** 2) @ self.weights
        )


def averaged(law: Any) -> Any:
    """The equal mixture over the batch's last axis: a predictive, from one law for each draw."""
    shape = law.batch_shape
    return law.averaged() or Mixture(law, np.broadcast_to(1 / shape[-1], shape))
