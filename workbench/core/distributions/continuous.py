"""Continuous distributions on `scipy.special`, which imports and runs far faster than
`scipy.stats`."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from workbench.core.arrays.records import Array, Numeric
from workbench.core.arrays.special import (
    LOG_2PI,
    beta_cdf,
    beta_kernel,
    gamma_cdf,
    gamma_kernel,
    gamma_sf,
    log_gamma_ratio,
    quietly,
)

from .distribution import Univariate
from .quantiles import checked_quantile, once_each

FAR_T = 1e100


@dataclass(frozen=True)
class Normal(Univariate):
    """A scale of zero is a point mass."""

    loc: Numeric
    scale: Numeric

    @quietly
    def logpdf(self, x: Any) -> Array:
        result = -0.5 * self.normal_scores(x) ** 2 - (np.log(self.scale) + LOG_2PI / 2)
        if np.all(self.scale):
            return result
        return np.where(self.scale == 0, np.where(x == self.loc, np.inf, -np.inf), result)

    @quietly
    def normal_scores(self, x: Any) -> Array:
        return np.divide(np.subtract(x, self.loc), self.scale)

    def cdf(self, x: Any) -> Array:
        return special.ndtr(self._scores_with_mass_below(x))

    def sf(self, x: Any) -> Array:
        return special.ndtr(-self._scores_with_mass_below(x))

    def _scores_with_mass_below(self, x: Any) -> Array:
        scores = self.normal_scores(x)
        if np.all(self.scale):
            return scores
        return np.where((self.scale == 0) & (x == self.loc), np.inf, scores)

    def ppf(self, q: Any) -> Array:
        return self.landmarks(special.ndtri(q))

    def isf(self, q: Any) -> Array:
        return self.landmarks(-special.ndtri(q))

    def landmarks(self, scores: Array) -> Array:
        return self.quantiles_at(scores)

    def quantiles_at(self, scores: Array) -> Array:
        return self.loc + self.scale * scores

    def mean(self) -> Array:
        return self.loc + np.zeros(self.batch_shape)

    def mode(self) -> Array:
        return self.mean()

    def std(self) -> Array:
        return self.scale + np.zeros(self.batch_shape)

    def draw(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
        return self.landmarks(rng.standard_normal(shape))

    @quietly
    def weighted_pdf(self, x: Array, weights: Array) -> Array:
        if weights.ndim > 1 or len(weights) < 100:
            return super().weighted_pdf(x, weights)
        # Every exponent is a quadratic in x, so one matrix product gives them all.
        loc, scale = np.broadcast_arrays(self.loc, self.scale)
        precision, offset = (scale[0] / scale) ** 2, (loc - loc[0]) / scale[0]
        coefficients = np.array([-precision / 2, precision * offset, -precision * offset**2 / 2])
        exponents = np.vander((x.ravel() - loc[0]) / scale[0], 3) @ coefficients
        return (np.exp(exponents, out=exponents) @ (weights / scale)).reshape(x.shape) / np.sqrt(
            2 * np.pi
        )


@dataclass(frozen=True)
class StudentT(Univariate):
    df: Numeric
    loc: Numeric
    scale: Numeric

    @quietly
    def logpdf(self, x: Any) -> Array:
        half = self.df / 2
        t = np.subtract(x, self.loc) / self.scale
        constant = log_gamma_ratio(half, 0.5) - LOG_2PI / 2 - np.log(self.scale)
        logs = np.log1p(t * t / self.df)
        if (overflowed := np.isinf(logs)).any():
            logs = np.where(overflowed, 2 * np.log(np.abs(t)) - np.log(self.df), logs)
        return constant - (half + 0.5) * logs

    def cdf(self, x: Any) -> Array:
        return self._below(np.subtract(x, self.loc))

    def sf(self, x: Any) -> Array:
        return self._below(np.subtract(self.loc, x))

    @quietly
    def _below(self, offset: Array) -> Array:
        """Past where t² overflows, the tail is a pure power."""
        t = offset / self.scale
        if not (far := np.abs(t) > FAR_T).any():
            return special.stdtr(self.df, t)
        tail = special.stdtr(self.df, -FAR_T) * (FAR_T / np.abs(t)) ** self.df
        return np.where(far, np.where(t < 0, tail, 1 - tail), special.stdtr(self.df, t))[()]

    def _standard_quantile(self, q: Any) -> Array:
        def quantile(law: StudentT, q: Any) -> Array:
            return checked_quantile(law, q, special.stdtrit(law.df, q), (-np.inf, np.inf))

        return once_each(StudentT(self.df, 0.0, 1.0), q, quantile)

    @quietly
    def ppf(self, q: Any) -> Array:
        return self.loc + self.scale * self._standard_quantile(q)

    @quietly
    def isf(self, q: Any) -> Array:
        return self.loc - self.scale * self._standard_quantile(q)

    def landmarks(self, scores: Array) -> Array:
        df = np.maximum(self.df, 0.5)
        return self.loc + self.scale * np.sign(scores) * np.sqrt(df * np.expm1(scores**2 / df))

    def mean(self) -> Array:
        return np.where(self.df > 1, self.mode(), np.nan)[()]

    def mode(self) -> Array:
        return self.loc + np.zeros(self.batch_shape)

    @quietly
    def std(self) -> Array:
        spread = self.scale * np.sqrt(self.df / np.maximum(self.df - 2, 0))
        return np.where(self.df > 1, spread, np.nan)[()]

    def draw(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
        return self.loc + self.scale * rng.standard_t(self.df, shape)


@dataclass(frozen=True)
class Beta(Univariate):
    alpha: Numeric
    beta: Numeric

    @quietly
    def logpdf(self, x: Any) -> Array:
        a, b, x = self.alpha, self.beta, np.asarray(x, float)
        result = beta_kernel(a, b, x, 1 - x) - np.log(x * (1 - x))
        if np.all((x > 0) & (x < 1)):
            return result
        at_zero = special.xlogy(a - 1, 0) + np.log(b)
        at_one = special.xlogy(b - 1, 0) + np.log(a)
        return np.select([x == 0, x == 1, (x < 0) | (x > 1)], [at_zero, at_one, -np.inf], result)[
            ()
        ]

    def cdf(self, x: Any) -> Array:
        x = np.clip(x, 0, 1)
        return beta_cdf(self.alpha, self.beta, x, 1 - x)

    def sf(self, x: Any) -> Array:
        x = np.clip(x, 0, 1)
        return beta_cdf(self.beta, self.alpha, 1 - x, x)

    def ppf(self, q: Any) -> Array:
        def quantile(law: Beta, q: Any) -> Array:
            return checked_quantile(law, q, special.betaincinv(law.alpha, law.beta, q), (0, 1))

        return once_each(self, q, quantile)

    def isf(self, q: Any) -> Array:
        def quantile(law: Beta, q: Any) -> Array:
            guess = special.betainccinv(law.alpha, law.beta, q)
            return checked_quantile(law, q, guess, (0, 1), upper=True)

        return once_each(self, q, quantile)

    def mean(self) -> Array:
        return np.divide(self.alpha, self.alpha + self.beta)

    def std(self) -> Array:
        total = self.alpha + self.beta
        return np.sqrt(self.alpha * self.beta / (total + 1)) / total

    @quietly
    def mode(self) -> Array:
        a, b = np.asarray(self.alpha), np.asarray(self.beta)
        falls, rises = (a <= 1) & (b >= 1) & (a < b), (a >= 1) & (b <= 1) & (a > b)
        peak = (a - 1) / (a + b - 2)
        return np.select([(a > 1) & (b > 1), falls, rises], [peak, 0.0, 1.0], np.nan)[()]

    def draw(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
        return rng.beta(self.alpha, self.beta, shape)


@dataclass(frozen=True)
class Gamma(Univariate):
    shape: Numeric
    rate: Numeric

    @quietly
    def logpdf(self, x: Any) -> Array:
        x = np.asarray(x, float)
        result = gamma_kernel(self.shape, self.rate * x) - np.log(x)
        at_zero = special.xlogy(self.shape - 1, 0) + np.log(self.rate)
        return np.where(x > 0, result, np.where(x == 0, at_zero, -np.inf))[()]

    def cdf(self, x: Any) -> Array:
        return gamma_cdf(self.shape, self.rate * np.maximum(x, 0))

    def sf(self, x: Any) -> Array:
        return gamma_sf(self.shape, self.rate * np.maximum(x, 0))

    def ppf(self, q: Any) -> Array:
        def quantile(law: Gamma, q: Any) -> Array:
            return checked_quantile(law, q, special.gammaincinv(law.shape, q), (0, np.inf))

        return once_each(Gamma(self.shape, 1.0), q, quantile) / self.rate

    @quietly
    def landmarks(self, scores: Array) -> Array:
        """Its cube root is nearly normal, and near zero its CDF is a power."""
        a = self.shape
        cube = a * np.maximum(1 - 1 / (9 * a) + scores / (3 * np.sqrt(a)), 0) ** 3
        power = np.exp((special.log_ndtr(scores) + special.gammaln(a + 1)) / a)
        return np.maximum(cube, power).clip(1e-300) / self.rate

    def isf(self, q: Any) -> Array:
        def quantile(law: Gamma, q: Any) -> Array:
            guess = special.gammainccinv(law.shape, q)
            return checked_quantile(law, q, guess, (0, np.inf), upper=True)

        return once_each(Gamma(self.shape, 1.0), q, quantile) / self.rate

    def mean(self) -> Array:
        return np.divide(self.shape, self.rate)

    def std(self) -> Array:
        return np.sqrt(self.shape) / self.rate

    def mode(self) -> Array:
        return np.maximum(self.shape - 1, 0) / self.rate

    def draw(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
        return rng.standard_gamma(self.shape, shape) / self.rate


@dataclass(frozen=True)
class InverseGamma(Univariate):
    """The law of (scale / G) ** power, where G ~ Gamma(shape, 1).

    A power of 1 suits a variance, and ½ gives the matching standard deviation.
    """

    shape: Numeric
    scale: Numeric
    power: float = 1.0

    def _gamma_value(self, x: Any) -> Array:
        return self.scale / np.maximum(x, 0.0) ** (1 / self.power)

    @quietly
    def logpdf(self, x: Any) -> Array:
        x = np.asarray(x, float)
        result = gamma_kernel(self.shape, self._gamma_value(x)) - np.log(self.power * x)
        return np.where(x <= 0, -np.inf, result)[()]

    @quietly
    def cdf(self, x: Any) -> Array:
        return gamma_sf(self.shape, self._gamma_value(x))

    @quietly
    def sf(self, x: Any) -> Array:
        return gamma_cdf(self.shape, self._gamma_value(x))

    @quietly
    def ppf(self, q: Any) -> Array:
        return (self.scale / Gamma(self.shape, 1.0).isf(q)) ** self.power

    @quietly
    def isf(self, q: Any) -> Array:
        return (self.scale / Gamma(self.shape, 1.0).ppf(q)) ** self.power

    @quietly
    def mean(self) -> Array:
        finite = self.scale**self.power / special.poch(self.shape - self.power, self.power)
        return np.where(self.shape <= self.power, np.inf, finite)[()]

    @quietly
    def std(self) -> Array:
        a, p = self.shape, self.power
        # E[X²] / E[X]² − 1; its series takes over before rounding does.
        excess = special.poch(a - p, p) / special.poch(a - 2 * p, p) - 1
        excess = np.where(a > 1e4, p**2 / (a - p - 0.5 - p**2 / 2), excess)
        return np.where(a <= 2 * p, np.inf, self.mean() * np.sqrt(excess))[()]

    def mode(self) -> Array:
        return np.power(self.scale / (self.shape + self.power), self.power)

    @quietly
    def draw(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
        return np.power(self.scale / rng.standard_gamma(self.shape, shape), self.power)


@dataclass(frozen=True)
class BetaPrime(Univariate):
    """The law of scale × B / (1 − B), where B ~ Beta(alpha, beta)."""

    alpha: Numeric
    beta: Numeric
    scale: Numeric

    def _shares(self, x: Any) -> tuple[Array, Array]:
        """B and 1 − B, each with all its digits."""
        x = np.maximum(x, 0.0)
        return 1 / (1 + self.scale / x), self.scale / (x + self.scale)

    @quietly
    def logpdf(self, x: Any) -> Array:
        x = np.asarray(x, float)
        result = beta_kernel(self.alpha, self.beta, *self._shares(x)) - np.log(x)
        if np.all(x > 0):
            return result
        at_zero = special.xlogy(self.alpha - 1, 0) + np.log(self.beta / self.scale)
        return np.select([x == 0, x < 0], [at_zero, -np.inf], result)[()]

    @quietly
    def cdf(self, x: Any) -> Array:
        return beta_cdf(self.alpha, self.beta, *self._shares(x))

    @quietly
    def sf(self, x: Any) -> Array:
        share, rest = self._shares(x)
        return beta_cdf(self.beta, self.alpha, rest, share)

    @quietly
    def ppf(self, q: Any) -> Array:
        share = special.betaincinv(self.alpha, self.beta, q)
        return checked_quantile(self, q, self.scale * share / (1 - share), (0, np.inf))

    @quietly
    def isf(self, q: Any) -> Array:
        rest = special.betaincinv(self.beta, self.alpha, q)
        return checked_quantile(self, q, self.scale * (1 - rest) / rest, (0, np.inf), upper=True)

    def landmarks(self, scores: Array) -> Array:
        """Its logarithm is nearly normal."""
        spread = np.sqrt(1 / self.alpha + 1 / self.beta)
        steps = np.clip(spread * scores, -300, 300)
        # The upper tail is the shorter one.
        return (
            self.scale
            * self.alpha
            / self.beta
            * np.where(steps > 0, (1 + steps / 3) ** 3, np.exp(steps))
        )

    @quietly
    def mean(self) -> Array:
        return np.divide(self.scale * self.alpha, np.maximum(self.beta - 1, 0))

    @quietly
    def std(self) -> Array:
        return self.mean() * np.sqrt(
            (self.alpha + self.beta - 1) / self.alpha / np.maximum(self.beta - 2, 0)
        )

    def draw(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
        return (
            self.scale
            * rng.standard_gamma(self.alpha, shape)
            / rng.standard_gamma(self.beta, shape)
        )
