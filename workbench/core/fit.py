"""The result that every method gives for a batch of data sets."""

from dataclasses import dataclass, field

import numpy as np

from .distribution import Distribution
from .parameters import Parameter, from_columns, to_columns
from .records import Array, Values
from .status import Status


@dataclass(frozen=True)
class Fit:
    status: Status
    predictive: Distribution
    by_parameter: dict[str, Array]
    """`estimate`, `lower`, `upper` and the method's own extras, each of shape (fits, columns)."""
    overall: dict[str, Array] = field(default_factory=dict)
    """Numbers about the fit as a whole, each of shape (fits,)."""


@dataclass(frozen=True)
class Chains:
    """A sampler's draws of every column, of shape (fits, columns, chains, draws)."""

    parameters: tuple[Parameter, ...]
    draws: Array

    @classmethod
    def from_values(cls, parameters: tuple[Parameter, ...], values: Values) -> "Chains":
        """From values of shape (chains, draws, fits)."""
        columns = to_columns(parameters, values)
        return cls(parameters, np.ascontiguousarray(columns.transpose(2, 3, 0, 1), float))

    @property
    def pooled(self) -> Array:
        return self.draws.reshape(*self.draws.shape[:2], -1)

    def values_by_fit(self) -> Values:
        """Values of shape (fits, all draws)."""
        return from_columns(self.parameters, self.pooled.transpose(0, 2, 1))

    def values_by_draw(self) -> Values:
        """Values of shape (all draws, fits), as a belief takes them."""
        return from_columns(self.parameters, self.pooled.transpose(2, 0, 1))
