"""A joint fit of several classes, which is all that a classifier asks of a model."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from .arrays.records import Array
from .distributions.distribution import Distribution
from .distributions.multivariate import Multivariate
from .priors.belief import Belief


class Examples(NamedTuple):
    """One class's training rows, of shape (fits, n, features), and their weights."""

    rows: Array
    weights: Array

    @classmethod
    def of(cls, rows: Array) -> "Examples":
        return cls(rows, np.broadcast_to(1.0, rows.shape[:2]))


@dataclass(frozen=True)
class ClassDensities:
    law: Multivariate
    """Its batch is (fits, classes)."""
    unusable: Array
    """Of that shape: where a class has no density."""
    reason: str
    """Why not. `{}` stands for the classes' names."""


class Grouped(ABC):
    takes_weights: ClassVar[bool] = True
    """Without them, the model's error under endless data is not worked out."""
    by_distance: ClassVar[bool] = False
    """Whether the nearest training rows decide."""

    @property
    @abstractmethod
    def methods(self) -> tuple[str, ...]: ...

    @abstractmethod
    def describe(self) -> str: ...

    @abstractmethod
    def read_prior(self, given: str | Mapping[str, Any] | None) -> Belief | None: ...

    @abstractmethod
    def densities(
        self,
        classes: Sequence[Examples],
        method: str,
        prior: Belief | None,
        tuned: Mapping[str, Array],
        rng: np.random.Generator,
    ) -> ClassDensities:
        """`tuned` holds each of `choices`' keys, with a value for every fit."""

    def error_bound(self, bayes_error: float) -> tuple[str, float] | None:
        """A named ceiling on the error under endless data, where theory gives one."""
        return None

    def choices(self, method: str) -> list[dict[str, float]]:
        """The settings to choose among by cross-validation, the plainest first."""
        return [{}]

    def prior_choices(
        self, prior: Belief | None, classes: Sequence[Examples]
    ) -> list[dict[str, float]]:
        """Likewise, the versions of a prior that is scaled to these classes."""
        return [{}]


@dataclass(frozen=True)
class Independent(Multivariate):
    """A vector of independent features. Each has a list of laws, one for each class."""

    laws: Sequence[Sequence[Distribution]]
    """Or one list of laws of the whole vector."""

    @property
    def _whole(self) -> list[Multivariate]:
        return [law for law in self.laws[0] if isinstance(law, Multivariate)]

    @cached_property
    def batch_shape(self) -> tuple[int, ...]:
        return *self.laws[0][0].batch_shape, len(self.laws[0])

    @property
    def dimension(self) -> int:
        return self._whole[0].dimension if self._whole else len(self.laws)

    def marginal(self, coordinates: list[int]) -> "Independent":
        if self._whole:
            return Independent([[law.marginal(coordinates) for law in self._whole]])
        return Independent([self.laws[index] for index in coordinates])

    def logpdf(self, x: Any) -> Array:
        """For points of shape (..., fits, 1, features)."""
        total: Any = 0
        for index, classes in enumerate(self.laws):
            total = total + np.stack(
                [law.logpdf(x[..., 0, slice(None) if self._whole else index]) for law in classes],
                axis=-1,
            )
        return total

    def draw(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
        each = [[law.draw(rng, shape[:-1]) for law in classes] for classes in self.laws]
        return np.moveaxis(np.array(each), (0, 1), (-1, -2))
