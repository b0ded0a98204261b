"""What every distribution offers. Names follow SciPy, and parameters broadcast as they do there."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
from scipy import special

from .records import Array, Numeric, arrays_of, blocks, map_arrays, take

type Size = int | tuple[int, ...] | None
type Seed = np.random.Generator | int | None


class Distribution(ABC):
    """A batch of distributions. Points to evaluate go on leading axes, the batch on the last."""

    @abstractmethod
    def logpdf(self, x: Any) -> Array:
        """The log density, or the log probability of a discrete value."""

    @abstractmethod
    def draw(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
        """Draws of the given shape, which ends in the batch's."""

    @cached_property
    def batch_shape(self) -> tuple[int, ...]:
        return np.broadcast_shapes(*(array.shape for array in arrays_of(self)))

    def pdf(self, x: Any) -> Array:
        return np.exp(self.logpdf(x))

    def rvs(self, size: Size = None, random_state: Seed = None) -> Array:
        leading = () if size is None else (size,) if isinstance(size, int) else size
        return self.draw(np.random.default_rng(random_state), (*leading, *self.batch_shape))

    @abstractmethod
    def averaged(self) -> "Distribution":
        """The equal mixture over the batch's last axis: a predictive, from one per draw."""


class Univariate(Distribution):
    @abstractmethod
    def cdf(self, x: Any) -> Array: ...

    @abstractmethod
    def sf(self, x: Any) -> Array:
        """P(X > x), accurate far into the tail."""

    @abstractmethod
    def ppf(self, q: Any) -> Array: ...

    @abstractmethod
    def mean(self) -> Array:
        """Infinite or NaN where the moment does not exist."""

    @abstractmethod
    def std(self) -> Array: ...

    @property
    def discrete(self) -> bool:
        return False

    def mode(self) -> Array:
        """NaN where there is no single highest point, or none is known."""
        return np.full(self.batch_shape, np.nan)

    def pmf(self, x: Any) -> Array:
        return self.pdf(x)

    def logpmf(self, x: Any) -> Array:
        return self.logpdf(x)

    def interval(self, confidence: float) -> tuple[Array, Array]:
        return self.ppf((1 - confidence) / 2), self.ppf((1 + confidence) / 2)

    def landmarks(self, scores: Array) -> Array:
        """Points near the quantiles with these normal scores, for placing a grid."""
        return self.ppf(special.ndtr(scores))

    def normal_scores(self, x: Array) -> Array:
        """The standard normal values with the same tail probabilities as `x`."""
        return special.ndtri(np.clip(self.cdf(x), 1e-300, 1 - 1e-16))

    def flat(self) -> Self:
        """The same distributions, as a batch with one axis."""
        shape = self.batch_shape
        return map_arrays(lambda array: np.broadcast_to(array, shape).ravel(), self)

    def averaged(self) -> "Univariate":
        return Average(self)


def quantile_by_search(distribution: Univariate, q: Any, low: Numeric, high: Numeric) -> Array:
    """Invert a CDF by bisection, between bounds that hold the quantile."""
    low, high, q = (np.array(end, float) for end in np.broadcast_arrays(low, high, q))
    if distribution.discrete:
        low -= 1
    for _ in range(64):
        middle = (low + high) / 2
        middle = np.floor(middle) if distribution.discrete else middle
        below = distribution.cdf(middle) < q
        low, high = np.where(below, middle, low), np.where(below, high, middle)
    return np.where((q >= 0) & (q <= 1), high, np.nan)[()]


@dataclass(frozen=True)
class Average(Univariate):
    """An equal mixture of `components`, whose batch is (draws,) or (fits, draws)."""

    components: Univariate

    @cached_property
    def batch_shape(self) -> tuple[int, ...]:
        return self.components.batch_shape[:-1]

    @property
    def discrete(self) -> bool:
        return self.components.discrete

    def _by_fit(self, mean: Callable[[tuple[int, ...], Array], Array], x: Any) -> Array:
        """A few points of one fit at a time, so that points × draws stays in the cache."""
        x = np.asarray(x, float)
        x = np.broadcast_to(x, np.broadcast_shapes(x.shape, shape := self.batch_shape))
        result = np.empty(x.shape)
        for fit in np.ndindex(shape):
            points = x[..., *fit].ravel()
            means = [mean(fit, points[part]) for part in blocks(len(points), 32)]
            result[..., *fit] = np.concatenate(means).reshape(x.shape[: x.ndim - len(shape)])
        return result[()]

    def _mean_of(self, method: str, fit: tuple[int, ...], points: Array) -> Array:
        return getattr(take(self.components, fit), method)(points[:, None]).mean(axis=-1)

    def _mean_pdf(self, fit: tuple[int, ...], points: Array) -> Array:
        return self._mean_of("pdf", fit, points)

    def pdf(self, x: Any) -> Array:
        return self._by_fit(self._mean_pdf, x)

    def logpdf(self, x: Any) -> Array:
        with np.errstate(divide="ignore"):
            result = np.array(np.log(self.pdf(x)))
        x = np.broadcast_to(x, result.shape)
        for place in map(tuple, np.argwhere(result < -650)):  # the plain sum underflowed
            logs = take(self.components, place[result.ndim - len(self.batch_shape) :]).logpdf(
                x[place]
            )
            result[place] = np.logaddexp.reduce(logs) - np.log(len(logs))
        return result[()]

    def cdf(self, x: Any) -> Array:
        return self._by_fit(partial(self._mean_of, "cdf"), x)

    def sf(self, x: Any) -> Array:
        return self._by_fit(partial(self._mean_of, "sf"), x)

    def ppf(self, q: Any) -> Array:
        each = self.components.ppf(np.asarray(q)[..., None])
        return quantile_by_search(self, q, each.min(axis=-1), each.max(axis=-1))

    def landmarks(self, scores: Array) -> Array:
        some = take(self.components, np.s_[..., :63])
        middle: Array = np.median(some.landmarks(scores[..., None] * 1.25), axis=-1)
        return middle

    def mean(self) -> Array:
        return np.asarray(
            np.broadcast_to(self.components.mean(), self.components.batch_shape)
        ).mean(-1)

    def std(self) -> Array:
        offsets = self.components.mean() - self.mean()[..., None]
        return np.sqrt(np.mean(self.components.std() ** 2 + offsets**2, axis=-1))

    def draw(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
        picks = rng.integers(self.components.batch_shape[-1], size=shape)
        fits = np.indices(self.batch_shape, sparse=True)
        return take(self.components, (*fits, picks)).draw(rng, shape)
