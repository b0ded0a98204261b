"""What a method is, and the one place where methods are run."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from workbench.core import Array, Belief, Distribution, InputError, Model, Status, quietly
from workbench.core.arrays.records import take
from workbench.core.registry import Registry


@dataclass(frozen=True)
class Tuning:
    chains: int = 4
    draws: int = 1000
    tune: int = 400
    thin: int = 1
    target_accept: float = 0.8
    adaptation: str = "diag"


@dataclass(frozen=True, kw_only=True, eq=False)
class Fit:
    """One method's answers for a batch of data sets."""

    status: Status
    predictive: Distribution
    summarise: Callable[[], dict[str, Array]] = dict

    @cached_property
    @quietly
    def numbers(self) -> dict[str, Array]:
        """Each of shape (fits,) or (fits, columns). A classifier never asks, so they wait."""
        return self.summarise()

    def law(self, fit: int) -> Distribution:
        return take(self.predictive, fit)


@dataclass(frozen=True)
class Method[F: Fit]:
    name: str
    applies: Callable[[Model], bool] = field(compare=False)
    fit: "Callable[[Problem], F]" = field(compare=False)
    reports: tuple[str, ...] = field(default=(), compare=False)
    """The names of its fits' `numbers`."""
    is_sampler: bool = field(default=False, compare=False)
    place: int = field(default=9, compare=False)
    """Where it stands in tables."""


METHODS = Registry[Method[Any]]("method", "workbench.methods")
INTERVAL = ("estimate", "lower", "upper")


@dataclass(frozen=True)
class Problem:
    """A model, a batch of data and a prior."""

    model: Any
    data: Any
    stated_prior: Belief | None = None
    level: float = 0.95
    tuning: Tuning = field(default_factory=Tuning)
    rng: np.random.Generator = field(default_factory=lambda: np.random.default_rng(0))
    rows: Sequence[Array] = ()
    """Each fit's observations, where a user's sampler may need them."""
    _fits: dict[str, Any] = field(default_factory=dict, init=False)

    @cached_property
    def prior(self) -> Belief:
        """What the stated prior comes to for each fit."""
        assert self.stated_prior is not None
        return self.stated_prior.for_data(self.data)

    @quietly
    def solved[F: Fit](self, method: Method[F]) -> F:
        """A method runs once, however many others ask for its answer."""
        if method.name not in self._fits:
            self._fits[method.name] = method.fit(self)
        return self._fits[method.name]

    def adopt[F: Fit](self, method: Method[F], fit: F) -> None:
        """An answer that was stored stands for the method's, which then never runs."""
        self._fits[method.name] = fit


def known_methods(names: tuple[str, ...] | None) -> tuple[str, ...] | None:
    return names and tuple(sorted({*names}, key=lambda name: (METHODS[name].place, name)))


def choose_methods(model: Model, asked: Sequence[str] | None = None) -> tuple[Method[Any], ...]:
    """By default, every method that the model has."""
    offered = [method for method in sorted(METHODS, key=lambda m: m.place) if method.applies(model)]
    for name in asked or ():
        if METHODS[name] not in offered:
            names = ", ".join(method.name for method in offered)
            lack = f"{model.name} has no {name} method. It has: {names}."
            raise InputError(f"{lack} {model.method_advice}".strip())
    return tuple(method for method in offered if not asked or method.name in asked)
