"""A prior or a posterior. The two share a type, so that today's posterior is tomorrow's prior."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .distribution import Univariate
from .records import Array, Values, field_values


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

    def proper(self) -> Array:
        """Whether the density integrates to one. By default, where every key is positive."""
        keys = self.hyperparameters().values()
        return np.all([(key > 0).reshape(len(key), -1).all(axis=1) for key in keys], axis=0)

    def log_density(self, values: Values) -> Array:
        """The joint log density of the free parameters."""
        return np.sum([law.logpdf(values[name]) for name, law in self.marginals().items()], axis=0)

    def log_plane(self, points: Array) -> Array | None:
        """The joint log density of the first two columns alone, where there are more."""
        return None

    def for_data(self, data: Any) -> "Belief":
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

    def for_data(self, data: Any) -> Belief:
        return self.rule(data)

    def marginals(self) -> dict[str, Univariate]:
        raise TypeError("A scaled prior has no marginals until it is given data.")

    def describe(self) -> str:
        return "proper and weak, scaled to each sample"

    def proper(self) -> Array:
        """Not a fixed distribution, so nothing can be drawn from it."""
        return np.array([False])
