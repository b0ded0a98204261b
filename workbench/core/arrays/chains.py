"""A sampler's draws, for a batch of fits."""

from dataclasses import dataclass

import numpy as np

from workbench.core.parameters import Parameter, from_columns

from .records import Array, Values, map_arrays


@dataclass(frozen=True)
class Sorted:
    """Series along the last axis. Sorting is the dearest step of every diagnostic and of the
    check, so it is done once and shared."""

    values: Array
    order: Array
    ascending: Array

    @classmethod
    def of(cls, values: Array) -> "Sorted":
        order = values.argsort().astype(np.int32)
        return cls(values, order, np.sort(values))

    def quantile(self, q: float) -> Array:
        place = q * (self.values.shape[-1] - 1)
        below, above = (self.ascending[..., int(end(place))] for end in (np.floor, np.ceil))
        return below + (above - below) * (place % 1)

    def rows(self) -> "Sorted":
        return map_arrays(lambda array: array.reshape(-1, array.shape[-1]), self)


@dataclass(frozen=True)
class Chains:
    """A sampler's draws of every column."""

    parameters: tuple[Parameter, ...]
    count: int
    sorted: Sorted
    """Of shape (fits, columns, all draws), one chain after another."""

    @classmethod
    def from_values(cls, parameters: tuple[Parameter, ...], values: Values) -> "Chains":
        """From values of shape (chains, draws, fits)."""
        chains, draws, fits = values[parameters[0].name].shape[:3]
        by_series = [
            values[p.name].reshape(chains * draws, fits, -1).transpose(1, 2, 0) for p in parameters
        ]
        pooled = np.empty((fits, sum(part.shape[1] for part in by_series), chains * draws))
        return cls(parameters, chains, Sorted.of(np.concatenate(by_series, axis=1, out=pooled)))

    @property
    def pooled(self) -> Array:
        return self.sorted.values

    @property
    def draws(self) -> Array:
        """Of shape (fits, columns, chains, draws)."""
        return self.pooled.reshape(*self.pooled.shape[:2], self.count, -1)

    def values_by_fit(self) -> Values:
        """Values of shape (fits, all draws)."""
        return from_columns(self.parameters, self.pooled.transpose(0, 2, 1))

    def values_by_draw(self) -> Values:
        """Values of shape (all draws, fits), as a belief takes them."""
        return from_columns(self.parameters, self.pooled.transpose(2, 0, 1))
