"""What every distribution offers. Names follow SciPy, and parameters broadcast as they do there."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import special

from workbench.core.arrays.records import Array, arrays_of, map_arrays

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

    def continued(self, previous: Array | None, n: int, rng: np.random.Generator) -> Array:
        """The next n observations of one sample. Only a chain cares what came before."""
        return self.rvs(n, rng)

    def states(self, previous: Array | None, n: int, rng: np.random.Generator) -> Array | None:
        """The hidden states, if there are any, behind what `continued` draws from this `rng`."""
        return None

    def outcomes(self, rows: Array) -> Array:
        """The part of one sample's rows that this is the distribution of."""
        return rows

    def log_terms(self, rows: Array) -> Array:
        """For a batch with one axis, each outcome's log density, of shape (batch, outcomes)."""
        return self.logpdf(rows[:, None]).T

    def replicate(self, rows: Array, rng: np.random.Generator) -> Array:
        """For a batch with one axis, a new set of outcomes from each, with the batch first."""
        return self.rvs(len(rows), rng).swapaxes(0, 1)

    def stand_in(self) -> Array | None:
        """For observations that depend on those before, one long run to average over."""
        return None

    def shown(self, observations: Array | None) -> tuple["Distribution", Array | None]:
        """What a figure draws for this distribution, and for these observations of it."""
        return self, observations

    def parts(self) -> list[tuple[float, "Distribution"]]:
        """For a single mixture, its weights and components."""
        return [(1.0, self)]

    def averaged(self) -> "Distribution | None":
        """The equal mixture over the batch's last axis, where that has a form of its own."""
        return None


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
        return self.ppf((1 - confidence) / 2), self.isf((1 - confidence) / 2)

    def landmarks(self, scores: Array) -> Array:
        """Points near the quantiles with these normal scores, for placing a grid."""
        return self.quantiles_at(scores)

    def quantiles_at(self, scores: Array) -> Array:
        tails = special.ndtr(-np.abs(scores))
        return np.where(scores > 0, self.isf(tails), self.ppf(tails))

    def isf(self, q: Any) -> Array:
        """The value with probability `q` above it."""
        return self.ppf(1 - np.maximum(q, 1e-16))

    def normal_scores(self, x: Array) -> Array:
        """The standard normal values with the same tail probabilities as `x`."""
        return special.ndtri(np.clip(self.cdf(x), 1e-300, 1 - 1e-16))

    def flat(self) -> Self:
        """The same distributions, as a batch with one axis."""
        shape = self.batch_shape
        return map_arrays(lambda array: np.broadcast_to(array, shape).ravel(), self)

    def weighted_pdf(self, x: Array, weights: Array) -> Array:
        """The density of the mixture over the batch's last axis."""
        return np.vecdot(self.pdf(x[..., None]), weights)
