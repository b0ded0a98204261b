"""What a model keeps of its samples: sufficient statistics, or else the rows themselves."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from . import limits
from .arrays.records import Array, concatenate, padded
from .arrays.special import quietly


@dataclass(frozen=True)
class Statistics:
    """Sufficient statistics, with a first axis of fits. `n` is the total weight."""

    n: Array


@dataclass(frozen=True)
class Rows:
    rows: Array
    weights: Array

    @cached_property
    @quietly
    def moments(self) -> tuple[Array, Array]:
        """Each column's mean and variance, from the cells that it has."""
        weights = self.weights[:, None] * ~np.isnan(self.rows)
        origin = np.fmin.reduce(self.rows, initial=np.inf)
        offsets, total = np.nan_to_num(self.rows - origin), weights.sum(axis=0)
        shift = (weights * offsets).sum(axis=0) / total
        return origin + shift, (weights * (offsets - shift) ** 2).sum(axis=0) / total

    @cached_property
    def climbs(self) -> dict[Any, Any]:
        """By model. The estimate, a scaled prior and the sampler all ask for the same EM search."""
        return {}

    def __add__(self, more: "Rows") -> "Rows":
        return concatenate([self, more])

    def one_by_one(self) -> Array:
        """Each row as many times as it was seen."""
        total, advice = self.weights.sum(), "Take a random subset."
        limits.require_at_most(total, limits.SIMULATED_ROWS, "The number of rows", advice)
        return (
            self.rows if total == len(self.rows) else self.rows.repeat(self.weights.astype(int), 0)
        )


@dataclass(frozen=True)
class Observed(Statistics):
    samples: Array
    """An object array, with each fit's `Rows`."""

    def moments(self) -> Array:
        """The means and the variances, each of shape (fits, columns)."""
        return np.transpose([sample.moments for sample in self.samples], (1, 0, 2))

    def padded(self) -> Rows:
        """Every fit's rows in one array, filled out with zeros of no weight."""
        return padded(list(self.samples))


def observed(samples: list[Rows]) -> Observed:
    return Observed(
        np.array([sample.weights.sum() for sample in samples]), np.fromiter(samples, object)
    )
