"""What every kind of experiment shares: methods fit each trial, and measures and views read it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any, ClassVar, cast

import numpy as np

from workbench.core import Array, Family, InputError, Statistics, quietly
from workbench.core.arrays.randomness import stream
from workbench.core.arrays.records import evenly_spaced
from workbench.core.parameters import column_names
from workbench.measures.measure import MEASURES, Measure, described
from workbench.measures.trial import Case, Trial
from workbench.methods.mcmc.sampling import MCMC, SAMPLER
from workbench.methods.mcmc.trace import to_netcdf
from workbench.methods.method import Method
from workbench.store.case_result import CaseResult
from workbench.store.manifest import CaseRecord
from workbench.store.stored import trace_file
from workbench.store.tables.curves import Curves
from workbench.store.tables.fits_table import Measured
from workbench.text.blocks import Block, Table
from workbench.views.record import describe_case
from workbench.views.view import VIEWS, Scene, View

from .cases import CaseBuilder, Finder
from .config import Config
from .tasks import Task, fits_at_once, tiled

MOST_PICTURED_SIZES = 40


@dataclass(frozen=True)
class Output:
    fits: list[Measured] = field(default_factory=list)
    curves: Curves = field(default_factory=Curves)
    traces: dict[str, bytes] = field(default_factory=dict)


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
    replays: ClassVar[bool] = False
    """Whether `diagnose` can sample one of its fits again."""

    def __init__(self, index: int, config: C, case: Case, finder: Finder) -> None:
        self.index, self.config = index, config
        self.case = case = self.prepared(case, finder)
        self.columns = column_names(case.model.parameters)
        self.figures = figures = tuple(f for f in config.figures if f.shows(case.labels))
        views = [*self.default_views, *(self.view(figure.view) for figure in figures)]
        self.views = [view for view in dict.fromkeys(views) if view.applies(case)]
        asked = {*self.only_measures, *(m for f in figures for m in (f.measure, f.beside))}
        self.measures = {
            method: [
                measure
                for measure in self._offered(method)
                if measure.name in asked or measure.by_default(case)
            ]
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

    def measure_names(self) -> list[str]:
        """Those that a figure may ask for."""
        each = [[*m.reports, *(one.name for one in self._offered(m))] for m in self.case.methods]
        return [name for names in each for name in names]

    @property
    def samplers(self) -> list[str]:
        names = [method.name for method in self.case.methods if method.is_sampler]
        return [SAMPLER if name == MCMC.name else name for name in names]

    @quietly
    def record(self) -> CaseRecord:
        case, model = self.case, self.case.model
        measures = {m.name: m for method in case.methods for m in self._offered(method)}
        theory = [curve for measure in measures.values() for curve in measure.theory(case)]
        if case.truth and case.unit_errors:
            theory += cast(Family[Any], model).theory(
                case.truth.target, np.array(case.sizes, float)
            )
        return describe_case(case, theory)

    def tasks(self) -> Iterator[Task]:
        sizes, replicates = len(self.case.sizes), self.config.replicates
        return tiled(self.index, sizes, replicates, fits_at_once(self.case))

    def methods_of(self, task: Task) -> tuple[Method[Any], ...]:
        return self.case.methods

    def trial(self, task: Task, data: Statistics, *rows: Array) -> Trial:
        case, sizes = self.case, self.case.sizes[task.positions.start : task.positions.stop]
        problem = case.problem(data, stream(self.config.seed, "mcmc", *task.place), *rows)
        target = case.truth.target if case.truth else None
        return Trial(
            case, problem, self.methods_of(task), sizes, task.replicates, task.place, target
        )

    def trials(self, task: Task) -> Iterator[Trial]:
        model, source, sizes = self.case.model, self.case.source, self.case.sizes
        yield self.trial(task, source.statistics(model, sizes, task.positions, task.replicates))

    def pictured_sizes(self) -> set[int]:
        sizes = self.case.sizes
        return {sizes[at] for at in evenly_spaced(len(sizes), MOST_PICTURED_SIZES)}

    @quietly
    def run(self, task: Task) -> Output:
        output = Output()
        for trial in self.trials(task):
            for method in trial.methods:
                fit = trial.solved(method)
                own = {m.name: m.compute(trial, fit) for m in self.measures[method] if m.compute}
                numbers = self._by_column(fit.numbers | own)
                output.fits.append(
                    Measured(method.name, trial.sizes, trial.replicates, fit.status, numbers)
                )
            if 0 in trial.replicates:
                self._keep_first_replicate(trial, output)
        return output

    def _by_column(self, numbers: dict[str, Array]) -> dict[str, Array]:
        """A parameter's measure becomes the column `measure:parameter`."""
        free = column_names(self.case.model.free_parameters)
        columns: dict[str, Array] = {}
        for name, values in numbers.items():
            own = self.columns if values.shape[-1] == len(self.columns) else free
            names = [name] if values.ndim == 1 else [f"{name}:{column}" for column in own]
            columns |= dict(zip(names, np.atleast_2d(values.T), strict=True))
        return columns

    def _keep_first_replicate(self, trial: Trial, output: Output) -> None:
        pictured = self.pictured_sizes() | {n for each in self.config.figures for n in each.sizes}
        for position, n in enumerate(trial.sizes):
            sample = partial(self.case.source.first_sample, n)
            first = position * len(trial.replicates)
            scene = Scene(trial, first, n, sample, output.curves, self.figures)
            for view in self.views if n in pictured else ():
                view.store(scene)
            for method in trial.methods:
                if method.is_sampler and (fit := scene.answer(method)):
                    name = trace_file(self.index, method.name, n)
                    output.traces[name] = to_netcdf(fit, scene.index)

    def warm_up(self) -> None:
        """Do a new process's slow start before it is given a task."""
        if self.samplers:
            import nutpie  # noqa: F401

    def has_error(self, method: str, measure: str, n: int) -> bool:
        return described(measure, method).has_error(self.case, method, n)
