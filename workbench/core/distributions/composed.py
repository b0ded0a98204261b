"""Batches of distributions that are made from others."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from workbench.core.arrays.records import Array
from workbench.core.arrays.special import quietly

from .distribution import Univariate
from .quantiles import quantile_by_search

MOMENT_SCORES = np.linspace(-7, 7, 281)


@dataclass(frozen=True)
class Truncated(Univariate):
    """`law`, given that it lies from `low` to `high`."""

    law: Univariate
    low: Array
    high: Array

    @cached_property
    def batch_shape(self) -> tuple[int, ...]:
        return np.broadcast_shapes(self.law.batch_shape, np.shape(self.low), np.shape(self.high))

    @property
    def discrete(self) -> bool:
        return self.law.discrete

    def _between(self, start: Any, end: Any) -> Array:
        """The mass above `start` and up to `end`, from whichever tail keeps its digits."""
        below = self.law.cdf(start)
        mass = np.where(
            below < 0.5, self.law.cdf(end) - below, self.law.sf(start) - self.law.sf(end)
        )
        return np.maximum(mass, 0)

    @cached_property
    def _start(self) -> Array:
        return self.low - self.discrete

    @cached_property
    def _mass(self) -> Array:
        return self._between(self._start, self.high)

    @quietly
    def logpdf(self, x: Any) -> Array:
        outside = (x < self.low) | (x > self.high)
        return np.where(outside, -np.inf, self.law.logpdf(x) - np.log(self._mass))

    @quietly
    def cdf(self, x: Any) -> Array:
        return self._between(self._start, np.minimum(x, self.high)) / self._mass

    @quietly
    def sf(self, x: Any) -> Array:
        return self._between(np.maximum(x, self._start), self.high) / self._mass

    @quietly
    def ppf(self, q: Any) -> Array:
        below = self.law.cdf(self._start)
        upper = self.law.isf(self.law.sf(self._start) - q * self._mass)
        inside = np.where(below < 0.5, self.law.ppf(below + q * self._mass), upper)
        return np.clip(inside, self.low, self.high)

    @cached_property
    @quietly
    def _moments(self) -> tuple[Array, Array]:
        scores = MOMENT_SCORES.reshape(-1, *[1] * len(self.batch_shape))
        x = self.quantiles_at(scores)
        if self.discrete:
            x = x[0] + np.arange(np.nanmax(x[-1] - x[0], initial=0) + 1).reshape(
                -1, *scores.shape[1:]
            )
        weights = self.pdf(x) if self.discrete else np.exp(-(scores**2) / 2) * np.isfinite(x)
        weights, x = weights / weights.sum(axis=0), np.where(weights == 0, 0, x)
        mean = np.sum(weights * x, axis=0)
        return mean, np.sqrt(np.sum(weights * (x - mean) ** 2, axis=0))

    def _where_it_exists(self, moment: Array, untruncated: Array) -> Array:
        bounded = np.isfinite(self.low) & np.isfinite(self.high)
        return np.where(bounded | np.isfinite(untruncated), moment, untruncated)

    def mean(self) -> Array:
        return self._where_it_exists(self._moments[0], self.law.mean())

    def std(self) -> Array:
        return self._where_it_exists(self._moments[1], self.law.std())

    def draw(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
        return self.ppf(rng.random(shape))


@dataclass(frozen=True)
class Either(Univariate):
    """`first` with the probability `chance`, and otherwise `second`, of any kind."""

    chance: Array
    first: Univariate
    second: Univariate

    @cached_property
    def batch_shape(self) -> tuple[int, ...]:
        return np.shape(self.chance)

    @property
    def discrete(self) -> bool:
        return self.first.discrete and self.second.discrete

    def _mixed(self, first: Array, second: Array) -> Array:
        return self.chance * first + (1 - self.chance) * second

    @quietly
    def logpdf(self, x: Any) -> Array:
        return np.logaddexp(
            np.log(self.chance) + self.first.logpdf(x),
            np.log1p(-self.chance) + self.second.logpdf(x),
        )

    def cdf(self, x: Any) -> Array:
        return self._mixed(self.first.cdf(x), self.second.cdf(x))

    def sf(self, x: Any) -> Array:
        return self._mixed(self.first.sf(x), self.second.sf(x))

    def ppf(self, q: Any) -> Array:
        ends = self.first.ppf(q), self.second.ppf(q)
        return quantile_by_search(self, q, np.minimum(*ends), np.maximum(*ends))

    def mean(self) -> Array:
        return self._mixed(self.first.mean(), self.second.mean())

    def std(self) -> Array:
        mean = self.mean()
        squares = [law.std() ** 2 + (law.mean() - mean) ** 2 for law in (self.first, self.second)]
        return np.sqrt(self._mixed(*squares))

    def draw(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
        picked = rng.random(shape) < self.chance
        return np.where(picked, self.first.draw(rng, shape), self.second.draw(rng, shape))
