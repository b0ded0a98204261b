"""What every kind of experiment shares: the trials of a case, and what is recorded of them."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, ClassVar, cast

import numpy as np

from workbench.core import Array, Family, InputError, Statistics, quietly
from workbench.core.arrays.randomness import stream
from workbench.core.arrays.records import evenly_spaced
from workbench.core.parameters import column_names
from workbench.data.sources import SimulatedStatistics
from workbench.measures.measure import MEASURES, Measure, described
from workbench.measures.trial import Case, Trial
from workbench.methods.mcmc.restored import restored_fit
from workbench.methods.mcmc.sampling import MCMC, sampler_of
from workbench.methods.method import Method
from workbench.store.case_result import CaseResult
from workbench.store.manifest import CaseRecord
from workbench.store.stored import trace_file
from workbench.text.blocks import Block, Table
from workbench.views.record import describe_case
from workbench.views.view import VIEWS, View

from .cases.builder import CaseBuilder, Finder
from .config import Config
from .memory import memory_for_draws
from .tasks import Task, fits_at_once, tiled

MOST_PICTURED_SIZES = 40


class Study[C: Config](ABC):
    """One case of one kind of experiment. It is sent to workers, so it holds no open resource."""

    config_type: ClassVar[type[Config]]
    builder: ClassVar[type[CaseBuilder[Any]]] = CaseBuilder
    default_views: ClassVar[tuple[View, ...]] = ()
    default_curves: ClassVar[tuple[str, ...]] = ()
    only_measures: ClassVar[tuple[str, ...]] = ()
    """If empty, every measure that applies."""
    runs_alone: ClassVar[bool] = False
    """Whether other work on the machine would spoil its numbers."""
    pictured = 0
    """The replicate that figures show. It shares a task with replicate 0 at every size."""
    candidates = 1
    """How many replicates that was chosen from."""

    def __init__(self, index: int, config: C, case: Case, finder: Finder) -> None:
        self.index, self.config = index, config
        self.case = case = self.prepared(case, finder)
        self.columns = column_names(case.model.parameters)
        self.figures = figures = tuple(f for f in config.figures if f.shows(case.labels))
        views = [*self.default_views, *(self.view(figure.view) for figure in figures)]
        self.views = [view for view in dict.fromkeys(views) if view.applies(case)]
        self.measures = {
            method: [m for m in self._offered(method) if self._is_wanted(m, method)]
            for method in case.methods
        }
        if not self.measure_names():
            raise InputError(f"{case.model.name} has no log score, so its study needs a [truth].")

    @abstractmethod
    def prepared(self, case: Case, finder: Finder) -> Case:
        """With its methods. Refuses, before any work starts, whatever cannot be done."""

    @staticmethod
    @abstractmethod
    def findings(case: CaseResult) -> Iterable[Block]: ...

    @staticmethod
    def findings_across(cases: list[CaseResult]) -> Iterable[Block]:
        return ()

    @staticmethod
    def overview(case: CaseResult, most: int) -> Table | None:
        return None

    @staticmethod
    def details(case: CaseResult) -> Table | None:
        return None

    @classmethod
    def view(cls, name: str) -> View:
        return next((view for view in cls.default_views if view.name == name), None) or VIEWS[name]

    def _offered(self, method: Method[Any]) -> list[Measure]:
        allowed = (m for m in MEASURES if m.name in self.only_measures or not self.only_measures)
        return [measure for measure in allowed if measure.applies(self.case, method)]

    def _is_wanted(self, measure: Measure, method: Method[Any]) -> bool:
        figures = [f for f in self.figures if method.name in f.methods or not f.methods]
        asked = {*self.only_measures, *(m for f in figures for m in (f.measure, f.beside))}
        return measure.name in asked or measure.by_default(self.case)

    @cached_property
    def extras(self) -> dict[str, bool]:
        """For each `method:measure` that waits to be asked for, whether it is."""
        return {
            f"{method.name}:{measure.name}": measure in self.measures[method]
            for method in self.case.methods
            for measure in self._offered(method)
            if not measure.by_default(self.case)
        }

    def measure_names(self) -> list[str]:
        """Those that a figure may ask for."""
        each = [[*m.reports, *(one.name for one in self._offered(m))] for m in self.case.methods]
        return [name for names in each for name in names]

    @property
    def samplers(self) -> list[str]:
        names = [method.name for method in self.case.methods if method.is_sampler]
        return [sampler_of(self.case.model).name if name == MCMC.name else name for name in names]

    @property
    def memory_for_a_fit(self) -> int:
        return memory_for_draws(len(self.columns), self.config.mcmc) if self.samplers else 0

    @quietly
    def record(self) -> CaseRecord:
        case, model = self.case, self.case.model
        measures = {m.name: m for method in case.methods for m in self._offered(method)}
        theory = [curve for measure in measures.values() for curve in measure.theory(case)]
        if case.truth and case.unit_errors:
            theory += cast(Family[Any], model).theory(
                case.truth.target, np.array(case.sizes, float)
            )
        record = describe_case(case, theory)
        record.pictured, record.candidates = self.pictured, self.candidates
        record.on_request = sorted({name.rpartition(":")[2] for name in self.extras})
        record.observation = self.config.observation or record.observation
        return record

    def tasks(self) -> Iterator[Task]:
        return tiled(self.index, self.case.sizes, self.config.replicates, fits_at_once(self.case))

    def methods_of(self, task: Task) -> tuple[Method[Any], ...]:
        return self.case.methods

    def trial(self, task: Task, data: Statistics, *rows: Array) -> Trial:
        case = self.case
        problem = case.problem(data, stream(self.config.seed, "mcmc", *task.place), *rows)
        target = case.source.targets(task.sizes, task.replicates, data)
        target = target or (case.truth.target if case.truth else None)
        return Trial(
            case, problem, self.methods_of(task), task.sizes, task.replicates, task.place, target
        )

    def trials(self, task: Task) -> Iterator[Trial]:
        yield self.trial(task, self.case.statistics(task.sizes, task.replicates))

    def grown_through(self, task: Task) -> tuple[int, ...]:
        """The smaller sizes that its data depend on, as statistics are drawn from size to size."""
        sizes = self.case.sizes
        is_stepwise = isinstance(self.case.source, SimulatedStatistics)
        return sizes[: sizes.index(task.sizes[0])] if is_stepwise else ()

    def pictured_by_default(self) -> set[int]:
        sizes = self.case.sizes
        return {sizes[at] for at in evenly_spaced(len(sizes), MOST_PICTURED_SIZES)}

    def pictured_sizes(self, among: Iterable[int]) -> list[int]:
        asked = {n for figure in self.config.figures for n in figure.sizes}
        return sorted((self.pictured_by_default() | asked).intersection(among))

    def pictured_trials(self, task: Task, traces: dict[str, bytes]) -> Iterator[Trial]:
        """Each pictured fit by itself, with its samplers' answers read from their traces."""
        for n in self.pictured_sizes(task.sizes):
            for trial in self.trials(task.alone(n, self.pictured)):
                for method in trial.methods:
                    if trace := traces.get(trace_file(self.index, method.name, n, self.pictured)):
                        trial.problem.adopt(method, restored_fit(trial.problem, trace))
                yield trial

    def warm_up(self) -> None:
        """Do a new process's slow start before it is given a task."""
        if self.samplers and sampler_of(self.case.model).stacks:
            import nutpie  # noqa: F401

    def has_error(self, method: str, measure: str, n: int) -> bool:
        return described(measure, method).has_error(self.case, method, n)
