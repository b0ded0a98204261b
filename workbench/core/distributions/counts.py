"""Distributions on 0, 1, 2 and so on."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from workbench.core.arrays.records import Array, Numeric
from workbench.core.arrays.special import (
    beta_cdf,
    beta_kernel,
    gamma_cdf,
    gamma_kernel,
    gamma_sf,
    quietly,
)

from .distribution import Univariate
from .quantiles import quantile_by_search

HIGHEST_RATE = 1e18
"""NumPy's limit. Past it, the normal is exact to nine digits."""


def _poisson(rng: np.random.Generator, rate: Array) -> Array:
    if np.all(rate <= HIGHEST_RATE):
        return rng.poisson(rate)
    return np.where(
        rate > HIGHEST_RATE,
        rng.normal(rate, np.sqrt(rate)),
        rng.poisson(rate.clip(max=HIGHEST_RATE)),
    )


def _next_count(x: Any) -> Array:
    return np.floor(np.maximum(x, -1)) + 1


class _Count(Univariate):
    @property
    def discrete(self) -> bool:
        return True

    @abstractmethod
    def _log_mass(self, k: Array) -> Array: ...

    @quietly
    def logpdf(self, x: Any) -> Array:
        x = np.asarray(x, float)
        return np.where((x < 0) | (x % 1 > 0), -np.inf, self._log_mass(x))[()]

    def landmarks(self, scores: Array) -> Array:
        """The root of a count is nearly normal. The last term covers a skewed tail."""
        mean, sd = self.mean(), self.std()
        dispersion = np.divide(sd**2, mean, out=np.ones_like(sd), where=mean > 0)
        skew = np.maximum(scores, 0) ** 2 * (2 * dispersion - 1) / 2
        return np.maximum(
            mean + sd * scores + np.minimum(skew, sd * scores**2 + 6 * (sd > 0)), 0
        ).round()

    def ppf(self, q: Any) -> Array:
        return quantile_by_search(self, q, 0, self._ceiling())

    def isf(self, q: Any) -> Array:
        return quantile_by_search(self, q, 0, self._ceiling(), upper=True)

    @quietly
    def _ceiling(self) -> Array:
        """The far tail falls by a factor of e at least once in each variance / mean."""
        mean, sd = self.mean(), self.std()
        return np.ceil(mean + 100 * sd + np.where(mean > 0, 2000 * sd**2 / mean, 0))


@dataclass(frozen=True)
class Poisson(_Count):
    rate: Numeric

    def _log_mass(self, k: Array) -> Array:
        positive = gamma_kernel(k, np.asarray(self.rate)) - np.log(k)
        return np.where(k == 0, -self.rate, positive)

    def cdf(self, x: Any) -> Array:
        return np.where(np.less(x, 0), 0, gamma_sf(_next_count(x), self.rate))[()]

    def sf(self, x: Any) -> Array:
        return np.where(np.less(x, 0), 1, gamma_cdf(_next_count(x), self.rate))[()]

    def mean(self) -> Array:
        return np.asarray(self.rate, float)[()]

    def std(self) -> Array:
        return np.sqrt(self.rate)

    def draw(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
        return _poisson(rng, np.broadcast_to(self.rate, shape))


@dataclass(frozen=True)
class NegativeBinomial(_Count):
    """A Poisson whose rate is Gamma(shape, rate)."""

    shape: Numeric
    rate: Numeric

    @property
    def _shares(self) -> tuple[Numeric, Numeric]:
        return 1 / (1 + self.rate), self.rate / (1 + self.rate)

    def _log_mass(self, k: Array) -> Array:
        positive = beta_kernel(k, self.shape, *self._shares) - np.log(k)
        return np.where(k == 0, -self.shape * np.log1p(1 / self.rate), positive)

    def cdf(self, x: Any) -> Array:
        share, rest = self._shares
        return beta_cdf(self.shape, _next_count(x), rest, share)

    def sf(self, x: Any) -> Array:
        return beta_cdf(_next_count(x), self.shape, *self._shares)

    def mean(self) -> Array:
        return np.divide(self.shape, self.rate)

    def std(self) -> Array:
        return np.sqrt(self.shape * (1 + self.rate)) / self.rate

    def draw(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
        return _poisson(rng, rng.standard_gamma(self.shape, shape) / self.rate)
