"""Estimators of a density that assume no form for it. Their one method is `density`."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from . import limits
from .arrays.records import Array
from .distributions.distribution import Distribution
from .distributions.multivariate import Multivariate
from .errors import InputError, counted
from .grouped import ClassDensities, Examples, Grouped
from .layouts import Vectors
from .model import Model, Setup
from .priors.belief import Belief
from .samples import Observed

MOST_COLUMNS = 10


@dataclass(frozen=True)
class Smoothed:
    law: Distribution
    """Of plain numbers for one column, and of rows for more."""
    settings: dict[str, Any]
    """What the estimator chose, such as its width."""


class Density(Model):
    layout = Vectors()
    example_truth: ClassVar = {"scipy": "norm"}
    class_methods = ("density",)
    has_width: ClassVar[bool] = True

    @classmethod
    @abstractmethod
    def with_options(cls, setup: Setup) -> "Density": ...

    @classmethod
    def build(cls, setup: Setup) -> "Density":
        columns, advice = len(setup.categories), "Choose some with --column."
        limits.require_at_most(columns, MOST_COLUMNS, "The number of columns", advice)
        return cls.with_options(setup)

    @abstractmethod
    def rule_in_words(self) -> str: ...

    def describe(self, data: Observed) -> str:
        return counted(data.n[0], "row")

    @property
    def title(self) -> str:
        return f"{self.name}: {self.rule_in_words()}"

    @abstractmethod
    def estimate(self, rows: Array) -> Smoothed | str:
        """From rows of shape (n, columns), n ≥ 1; or the reason why there is none."""

    def width_power(self, columns: int) -> float | None:
        """The power of n at which the width falls, if it does."""
        return None

    @classmethod
    def for_classes(cls, setup: Setup) -> Grouped:
        return _DensityClasses(cls.with_options(setup))


@dataclass(frozen=True)
class Separate(Distribution):
    """A batch of densities that share no form, and can only be evaluated."""

    laws: Array
    """An object array, with None where there is no density."""

    def logpdf(self, x: Any) -> Array:
        """For points of shape (points, fits or 1, ...)."""
        each = np.broadcast_to(x.swapaxes(0, 1), (len(self.laws), *x[:, 0].shape))
        nothing = np.full(len(x), np.nan)
        pairs = zip(self.laws, each, strict=True)
        return np.transpose([law.logpdf(points) if law else nothing for law, points in pairs])

    def draw(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
        raise InputError("These densities cannot be sampled from.")


@dataclass(frozen=True)
class Computed(Multivariate):
    """A single density that can only be evaluated."""

    columns: int
    log_density: Callable[[Array], Array]
    """Of rows of shape (points, columns)."""

    @cached_property
    def batch_shape(self) -> tuple[int, ...]:
        return ()

    @property
    def dimension(self) -> int:
        return self.columns

    def logpdf(self, x: Any) -> Array:
        x = np.asarray(x, float)
        with np.errstate(divide="ignore"):
            return self.log_density(x.reshape(-1, self.columns)).reshape(
                x.shape[: -1 if self.columns > 1 else None]
            )[()]

    def marginal(self, coordinates: list[int]) -> Multivariate:
        raise InputError("This density has no marginals. Fit it to those columns alone.")

    def draw(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
        raise InputError("This density cannot be sampled from.")


@dataclass(frozen=True)
class FromExamples(Multivariate):
    """Class densities that are worked out from the examples themselves, a fit at a time."""

    classes: Sequence[Array]
    learn: Callable[[list[Array]], Callable[[Array], Array] | None]
    """From one fit's rows by class to a function of points, giving (points, classes) logarithms."""

    @cached_property
    def batch_shape(self) -> tuple[int, ...]:
        return len(self.classes[0]), len(self.classes)

    @property
    def dimension(self) -> int:
        return self.classes[0].shape[-1]

    @cached_property
    def learned(self) -> list[Callable[[Array], Array] | None]:
        return [
            self.learn([rows[fit] for rows in self.classes]) for fit in range(self.batch_shape[0])
        ]

    def densities(self, reason: str) -> ClassDensities:
        failed = np.array([function is None for function in self.learned])
        return ClassDensities(self, np.broadcast_to(failed[:, None], self.batch_shape), reason)

    def marginal(self, coordinates: list[int]) -> "FromExamples":
        return FromExamples([rows[..., coordinates] for rows in self.classes], self.learn)

    def logpdf(self, x: Any) -> Array:
        x = np.broadcast_to(x[..., 0, :], (len(x), self.batch_shape[0], self.dimension))
        result = np.full((len(x), *self.batch_shape), np.nan)
        for fit, function in enumerate(self.learned):
            if function and (whole := np.isfinite(x[:, fit]).all(axis=-1)).any():
                result[whole, fit] = function(x[whole, fit])
        return result

    def draw(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
        raise InputError("These densities cannot be sampled from.")


@dataclass(frozen=True)
class NonParametricClasses(Grouped):
    takes_weights: ClassVar[bool] = False

    @property
    def methods(self) -> tuple[str, ...]:
        return ("density",)

    def read_prior(self, given: str | Mapping[str, Any] | None) -> None:
        if given is not None:
            raise InputError("A non-parametric classifier takes no prior.")

    @abstractmethod
    def learn(self, classes: list[Array]) -> Callable[[Array], Array] | None: ...

    def densities(
        self,
        classes: Sequence[Examples],
        method: str,
        prior: Belief | None,
        tuned: Mapping[str, Array],
        rng: np.random.Generator,
    ) -> ClassDensities:
        law = FromExamples([rows for rows, _ in classes], self.learn)
        return law.densities("One of {} has too few rows, or a feature that never varies.")


@dataclass(frozen=True)
class _DensityClasses(NonParametricClasses):
    estimator: Density

    def describe(self) -> str:
        return f"for each class, {self.estimator.rule_in_words()}"

    def learn(self, classes: list[Array]) -> Callable[[Array], Array] | None:
        laws = [
            found.law
            for rows in classes
            if isinstance(found := self.estimator.estimate(rows), Smoothed)
        ]
        if len(laws) < len(classes):
            return None
        return lambda x: np.transpose(
            [law.logpdf(x[:, 0] if x.shape[1] == 1 else x) for law in laws]
        )
