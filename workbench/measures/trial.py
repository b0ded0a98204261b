"""What is measured: a case, and one batch of its samples."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, wraps
from typing import Annotated, Any, cast

import numpy as np
from pydantic import Field

from workbench.core import (
    Array,
    Belief,
    Model,
    Numbers,
    Parametric,
    Statistics,
    Univariate,
    Values,
    Vectors,
    limits,
)
from workbench.core.arrays.randomness import stream
from workbench.data.settings import Settings, Whole
from workbench.data.sources import Source
from workbench.data.truth import Truth
from workbench.methods.method import Fit, Method, Problem, Tuning
from workbench.verdicts.agreement.criteria import Criteria
from workbench.verdicts.sampler.check import ALPHA, FEWEST_DRAWS

Probability = Annotated[float, Field(gt=0, lt=1)]
Seed = Annotated[Whole, Field(ge=0, lt=2**63)]


class McmcTable(Settings):
    chains: Whole = Field(4, ge=1, le=limits.CHAINS)
    draws: Whole = Field(1000, ge=FEWEST_DRAWS, le=limits.DRAWS)
    tune: Whole = Field(400, ge=20, le=limits.DRAWS)
    target_accept: Probability = 0.8
    alpha: Probability = ALPHA

    @property
    def tuning(self) -> Tuning:
        return Tuning(self.chains, self.draws, self.tune, target_accept=self.target_accept)


class Procedure(Settings):
    """The settings that a single fit and a study share."""

    seed: Seed = 1
    level: Probability = 0.95
    mcmc: McmcTable = Field(default_factory=McmcTable)

    @property
    def criteria(self) -> Criteria:
        return Criteria()


@dataclass(frozen=True)
class Case:
    """One model, under one prior, on one source of data."""

    procedure: Procedure
    model: Model
    source: Source
    origin: str
    """Where the observations come from, in words."""
    sizes: tuple[int, ...]
    truth: Truth | None = None
    unit: str = ""
    categories: tuple[str, ...] = ()
    labels: dict[str, str] = field(default_factory=dict)
    priors: dict[str, Belief] = field(default_factory=dict)
    """The first is the one that is fitted. Empty for a model that takes none."""
    methods: tuple[Method[Any], ...] = ()
    has_rivals: bool = False
    """Whether it is set beside other models."""

    @property
    def prior(self) -> Belief | None:
        return next(iter(self.priors.values()), None)

    @property
    def has_one_column(self) -> bool:
        """Whether a row is one plain number, independent of the others."""
        layout, outline = getattr(self.model, "layout", None), self.model.outline
        if isinstance(layout, Vectors) and outline is None:
            return len(self.categories) < 2
        plain = isinstance(layout, Numbers | Vectors) and not self.model.beside
        return plain and isinstance(outline, Univariate)

    @cached_property
    def unit_errors(self) -> Values:
        """At the truth, where theory gives them."""
        if self.truth and self.truth.is_regular:
            return cast(Parametric[Any], self.model).unit_errors(self.truth.target)
        return {}

    def statistics(self, sizes: Sequence[int], replicates: range) -> Statistics:
        """At some neighbouring sizes, by size and then by replicate."""
        first = self.sizes.index(sizes[0])
        positions = range(first, first + len(sizes))
        return self.source.statistics(self.model, self.sizes, positions, replicates)

    def problem(self, data: Statistics, rng: np.random.Generator, *rows: Array) -> Problem:
        level, tuning = self.procedure.level, self.procedure.mcmc.tuning
        return Problem(self.model, data, self.prior, level, tuning, rng, rows)


def once[T: "Trial", *Given, R](work: Callable[[T, *Given], R]) -> Callable[[T, *Given], R]:
    """For work on a trial that several measures share."""

    @wraps(work)
    def remembered(trial: T, *given: *Given) -> R:
        if (key := (work, given)) not in trial.memory:
            trial.memory[key] = work(trial, *given)
        return trial.memory[key]

    return remembered


@dataclass(frozen=True)
class Trial:
    """A batch of one case's samples, ordered by size and then by replicate."""

    case: Case
    problem: Problem
    methods: tuple[Method[Any], ...]
    sizes: tuple[int, ...] = ()
    replicates: range = range(1)
    place: tuple[int, ...] = ()
    """What seeds its random streams."""
    target: Values | None = None
    """What the estimates should come to: a batch of one, or one for each fit."""
    memory: dict[Any, Any] = field(default_factory=dict)

    @cached_property
    def labelled_target(self) -> Values:
        """With any labels that can switch set by the rule that each fit's draws follow."""
        assert self.target is not None
        return self.problem.model.labelled(self.target, self.problem.data)

    def solved[F: Fit](self, method: Method[F]) -> F:
        """By the case's own method of that name, as a classifier has."""
        own = next((each for each in self.case.methods if each == method), method)
        return self.problem.solved(own)

    def index(self, n: int, replicate: int) -> int:
        return self.sizes.index(n) * len(self.replicates) + self.replicates.index(replicate)

    @once
    def rng(self, purpose: str) -> np.random.Generator:
        """One stream, which goes on from one measure to the next."""
        return stream(self.case.procedure.seed, purpose, *self.place)
