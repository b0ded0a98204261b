"""A prior or a posterior. The two share a type, so that today's posterior is tomorrow's prior."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from workbench.core.arrays.records import Array, Values, field_values, repeat, select
from workbench.core.arrays.special import quietly
from workbench.core.distributions.distribution import Univariate
from workbench.core.status import Status


class Belief(ABC):
    """A frozen dataclass whose fields are the prior's keys, each with a first axis of fits.

    The defaults treat the parameters as independent. Values passed in and out have any leading
    axes, then the fits.
    """

    @abstractmethod
    def marginals(self) -> dict[str, Univariate]:
        """The exact distribution of each parameter, derived ones included."""

    @abstractmethod
    def describe(self) -> str:
        """The first fit's belief, in words that leave no doubt about the parameterisation."""

    def hyperparameters(self) -> dict[str, Array]:
        return field_values(self)

    @quietly
    def proper(self) -> Array:
        """Whether the density integrates to one. By default, where every key is positive, and
        elsewhere if the marginals are still distributions, as they are when a mean is 0."""
        positive = _throughout([key > 0 for key in self.hyperparameters().values()])
        if positive.all():
            return positive
        return positive | _throughout([_exists(law) for law in self.marginals().values()])

    def status(self) -> Status | None:
        """For one that was worked out numerically, where that failed and why."""
        return None

    def log_density(self, values: Values) -> Array:
        """The joint log density of the free parameters."""
        return np.sum([law.logpdf(values[name]) for name, law in self.marginals().items()], axis=0)

    def log_plane(self, points: Array) -> Array | None:
        """The joint log density of the first two columns alone, where there are more."""
        return None

    def for_data(self, data: Any) -> "Belief":
        """The prior that each fit of `data` gets. It never depends on the other fits."""
        return self

    def sample(self, rng: np.random.Generator, draws: int) -> Values:
        return {name: law.rvs(draws, rng) for name, law in self.marginals().items()}

    def pivots(self, values: Values) -> list[tuple[Univariate, Array]]:
        """Functions of the parameters that are independent under this belief, with their laws.

        The sampler check tests dependence with them. Their laws must not vary from draw to draw.
        """
        return []


@dataclass(frozen=True)
class Scaled(Belief):
    """A prior that takes its scale from the data, so that it assumes no units."""

    rule: Callable[[Any], Belief]
    description: str = "proper and weak, scaled to each sample"

    def for_data(self, data: Any) -> Belief:
        return self.rule(data)

    def marginals(self) -> dict[str, Univariate]:
        raise TypeError("A scaled prior has no marginals until it is given data.")

    def describe(self) -> str:
        return self.description

    def proper(self) -> Array:
        """Not a fixed distribution, so nothing can be drawn from it."""
        return np.array([False])


@dataclass(frozen=True, kw_only=True)
class ReferenceOrWeak(Scaled):
    """An improper prior for the fits whose posterior it makes proper, and `rule` for the rest."""

    reference: Belief
    suffices: Callable[[Any], Array]

    def for_data(self, data: Any) -> Belief:
        enough, reference = self.suffices(data), repeat(self.reference, len(data.n))
        return reference if enough.all() else select(enough, reference, self.rule(data))

    def describe(self) -> str:
        return f"{self.reference.describe()}; where that gives no posterior, {self.description}"


def _throughout(conditions: list[Array]) -> Array:
    """For each fit, whether they all hold at every entry."""
    each = [condition.reshape(len(condition), -1).all(axis=1) for condition in conditions]
    return np.all(np.broadcast_arrays(*each), axis=0)


def _exists(law: Univariate) -> Array:
    low, high = law.interval(0.5)
    return np.isfinite(high - low) & (low <= high) & np.isfinite(law.logpdf(high))
