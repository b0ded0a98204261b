"""Distributions on 0, 1, 2 and so on."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from .distribution import Univariate, quantile_by_search
from .records import Array, Numeric
from .special import gamma_kernel, log_gamma_ratio, quietly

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
        return quantile_by_search(self, q, 0, np.ceil(self.mean() + 1e4 * self.std()))


@dataclass(frozen=True)
class Poisson(_Count):
    rate: Numeric

    def _log_mass(self, k: Array) -> Array:
        positive = gamma_kernel(k, np.asarray(self.rate)) - np.log(k)
        return np.where(k == 0, -self.rate, positive)

    def cdf(self, x: Any) -> Array:
        return np.where(np.less(x, 0), 0, special.pdtr(np.floor(np.maximum(x, 0)), self.rate))[()]

    def sf(self, x: Any) -> Array:
        return np.where(np.less(x, 0), 1, special.pdtrc(np.floor(np.maximum(x, 0)), self.rate))[()]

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

    def _log_mass(self, k: Array) -> Array:
        a, b = self.shape, self.rate
        ways = log_gamma_ratio(a, k) - special.gammaln(k + 1)
        return ways + k * np.log(a / (1 + b)) - a * np.log1p(1 / b)

    def cdf(self, x: Any) -> Array:
        return special.betaincc(np.floor(np.maximum(x, -1)) + 1, self.shape, 1 / (1 + self.rate))

    def sf(self, x: Any) -> Array:
        return special.betainc(np.floor(np.maximum(x, -1)) + 1, self.shape, 1 / (1 + self.rate))

    def mean(self) -> Array:
        return np.divide(self.shape, self.rate)

    def std(self) -> Array:
        return np.sqrt(self.shape * (1 + self.rate)) / self.rate

    def draw(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
        return _poisson(rng, rng.standard_gamma(self.shape, shape) / self.rate)
