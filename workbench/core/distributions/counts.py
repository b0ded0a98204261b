"""Distributions on 0, 1, 2 and so on."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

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


class _Successes(_Count):
    """In a fixed number of trials."""

    trials: float

    def _ceiling(self) -> Array:
        return self.trials + 0 * self.mean()

    def landmarks(self, scores: Array) -> Array:
        """From whichever end is the nearer, since the law leans away from it."""
        mean, sd = self.mean(), self.std()
        lean = np.where(mean < self.trials / 2, 1, -1)
        steps = sd * scores + lean * np.maximum(lean * scores, 0) ** 2 / 2
        return np.clip(mean + steps, 0, self.trials).round()

    @abstractmethod
    def _at_least(self, k: Array, *, failures: bool) -> Array:
        """For k from 1 to `trials`."""

    def _tail(self, k: Array, *, failures: bool) -> Array:
        inside = self._at_least(np.clip(k, 1, self.trials), failures=failures)
        return np.where((k < 1) | (k > self.trials), (k < 1) + 0 * inside, inside)[()]

    @quietly
    def cdf(self, x: Any) -> Array:
        return self._tail(self.trials - np.floor(x), failures=True)

    @quietly
    def sf(self, x: Any) -> Array:
        return self._tail(np.floor(x) + 1, failures=False)


def _log_choose(n: float, k: Array) -> Array:
    inside = -np.log1p(n) - special.betaln(k + 1, n - k + 1)
    return np.select([k > n, (k == 0) | (k == n)], [-np.inf, 0], inside)


@dataclass(frozen=True)
class Binomial(_Successes):
    trials: float
    p: Numeric

    def _log_mass(self, k: Array) -> Array:
        rest = np.maximum(self.trials - k, 0)
        powers = special.xlogy(k, self.p) + special.xlog1py(rest, -self.p)
        return _log_choose(self.trials, k) + powers

    def _at_least(self, k: Array, *, failures: bool) -> Array:
        p, rest = (1 - self.p, self.p) if failures else (self.p, 1 - self.p)
        return beta_cdf(k, self.trials - k + 1, p, rest)

    def mean(self) -> Array:
        return np.multiply(self.trials, self.p)

    def std(self) -> Array:
        return np.sqrt(self.trials * self.p * (1 - self.p))

    def draw(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
        return rng.binomial(int(self.trials), self.p, shape)


_NODES = np.arange(-4.2, 4.25, 0.1)
"""Their sinh is in standard deviations, and reaches far into an exponential tail."""


@dataclass(frozen=True)
class BetaBinomial(_Successes):
    """A binomial whose p is Beta(alpha, beta)."""

    trials: float
    alpha: Numeric
    beta: Numeric

    def _log_mass(self, k: Array) -> Array:
        """By Bayes' rule at the posterior mean, which keeps its digits when a shape is huge."""
        a, b = self.alpha + k, self.beta + np.maximum(self.trials - k, 0)
        p, rest = a / (a + b), b / (a + b)
        prior, posterior = beta_kernel(self.alpha, self.beta, p, rest), beta_kernel(a, b, p, rest)
        return Binomial(self.trials, p)._log_mass(k) + prior - posterior

    def _at_least(self, k: Array, *, failures: bool) -> Array:
        """There are k successes or more if the kth smallest of the trials' uniforms, itself a beta,
        is below p. That is an integral over the logit of the narrower of the two."""
        own = (self.beta, self.alpha) if failures else (self.alpha, self.beta)
        shapes = np.array(np.broadcast_arrays(*own, k, self.trials - k + 1), float)[..., None]
        variances = special.polygamma(1, shapes)
        swap = variances[0] + variances[1] > variances[2] + variances[3]
        a, b, c, d = np.where(swap, shapes[::-1], shapes)
        logits = np.log(a / b) + np.sqrt(1 / a + 1 / b) * np.sinh(_NODES)
        x, rest = special.expit(logits), special.expit(-logits)
        weights = np.exp(beta_kernel(a, b, x, rest)) * np.cosh(_NODES)
        return np.vecdot(weights, beta_cdf(c, d, x, rest)) / weights.sum(axis=-1)

    def mean(self) -> Array:
        return self.trials * np.divide(self.alpha, self.alpha + self.beta)

    def std(self) -> Array:
        weight = self.alpha + self.beta
        spread = self.trials * self.alpha * self.beta * (weight + self.trials) / (weight + 1)
        return np.sqrt(spread) / weight

    def draw(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
        return rng.binomial(np.int64(self.trials), rng.beta(self.alpha, self.beta, shape))
