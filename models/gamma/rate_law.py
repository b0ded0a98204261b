"""The marginal posterior of the gamma family's rate."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from workbench.core import Array, Univariate, quietly
from workbench.core.quadrature.line import LogTabulated


def eased(log_rate: Array) -> Array:
    """ln y, for y = 1 / ln(1 + 1 / rate). That is nearly the rate while it is large, and shortens
    the tail toward zero, which for a small shape spans hundreds of powers of ten."""
    return -np.log(np.logaddexp(0, -log_rate))


def uneased(log_y: Array) -> tuple[Array, Array]:
    """ln rate, and the logarithm of its slope in ln y."""
    inverse = np.exp(-log_y)
    rest = np.log(-np.expm1(-inverse))
    return -inverse - rest, -log_y - rest


@dataclass(frozen=True)
class RateLaw(Univariate):
    table: LogTabulated
    """Of y, for the rate times `exposure`."""
    exposure: Array

    @cached_property
    def batch_shape(self) -> tuple[int, ...]:
        return self.table.batch_shape

    def flat(self) -> "RateLaw":
        return self

    @quietly
    def _log_y(self, x: Any) -> Array:
        return eased(np.log(np.maximum(x, 0) * self.exposure))

    @quietly
    def _rate(self, y: Array) -> Array:
        return np.exp(uneased(np.log(y))[0]) / self.exposure

    @quietly
    def logpdf(self, x: Any) -> Array:
        log_y = self._log_y(x)
        inside = self.table.logpdf(np.exp(log_y)) + log_y - uneased(log_y)[1] - np.log(x)
        return np.where(np.isinf(log_y), -np.inf, inside)[()]

    def normal_scores(self, x: Any) -> Array:
        return self.table.normal_scores(np.exp(self._log_y(x)))

    def cdf(self, x: Any) -> Array:
        return special.ndtr(self.normal_scores(x))

    def sf(self, x: Any) -> Array:
        return special.ndtr(-self.normal_scores(x))

    def ppf(self, q: Any) -> Array:
        return np.where(np.equal(q, 1), np.inf, self._rate(self.table.ppf(q)))[()]

    def isf(self, q: Any) -> Array:
        return np.where(np.equal(q, 0), np.inf, self._rate(self.table.isf(q)))[()]

    @quietly
    def _average(self, function: Callable[[Array], Array]) -> Array:
        rates = np.exp(uneased(self.table.grid)[0]) / self.exposure[..., None]
        return np.vecdot(special.softmax(self.table.logs, axis=-1), function(rates))

    def mean(self) -> Array:
        return self._average(lambda rates: rates)

    def std(self) -> Array:
        mean = self.mean()
        return mean * np.sqrt(self._average(lambda rates: (rates / mean[..., None] - 1) ** 2))

    @quietly
    def mode(self) -> Array:
        """The highest point above the lowest 1%, or 0 if the density is still rising there."""
        low, high = self.ppf(0.01), self.ppf(0.99)
        for _ in range(5):
            points = np.linspace(low, high, 21)
            best = np.nan_to_num(self.logpdf(points), nan=-np.inf).argmax(axis=0)
            step, peak = (high - low) / 20, low + best * (high - low) / 20
            low, high = np.maximum(peak - step, low), peak + step
        return np.where(peak > self.ppf(0.01), peak, 0 * peak)[()]

    def draw(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
        return self._rate(self.table.draw(rng, shape))
