"""What every kind of experiment shares: methods fit each trial, and measures and views read it."""

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from itertools import product
from typing import Any, ClassVar, cast

import numpy as np

from workbench.core import Array, Family, InputError, Statistics, quietly
from workbench.core.arrays.randomness import stream
from workbench.core.arrays.records import evenly_spaced
from workbench.core.parameters import column_names
from workbench.data.sources import SimulatedStatistics
from workbench.measures.measure import MEASURES, Measure, described
from workbench.measures.trial import Case, Trial
from workbench.methods.mcmc.own_sampler import SamplesItself
from workbench.methods.mcmc.restored import restored_fit
from workbench.methods.mcmc.sampling import MCMC, sampler_of
from workbench.methods.mcmc.trace import to_netcdf
from workbench.methods.method import Method
from workbench.store.case_result import CaseResult
from workbench.store.manifest import CaseRecord
from workbench.store.stored import trace_file
from workbench.store.tables.curves import Curves
from workbench.store.tables.fits_table import Measured
from workbench.store.tables.health import worst_of
from workbench.store.task_files import CurvesRecord, FitsRecord
from workbench.text.blocks import Block, Table
from workbench.views.record import describe_case
from workbench.views.view import VIEWS, Scene, View

from .cases import CaseBuilder, Finder
from .config import Config
from .shown import storing_options
from .tasks import Task, fits_at_once, tiled
from .typical import typical_replicate

MOST_PICTURED_SIZES = 40


@dataclass(frozen=True)
class Output:
    fits: list[Measured] = field(default_factory=list)
    curves: Curves = field(default_factory=Curves)
    traces: dict[str, bytes] = field(default_factory=dict)


@dataclass(frozen=True)
class Lack:
    """What a stored task does not have, of all that the figures ask for."""

    measures: frozenset[str]
    pictures: bool = False
    traces: dict[str, bytes] | None = None
    """The pictured fits' draws. None where they have to be sampled again."""


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]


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

    @property
    def on_request(self) -> list[str]:
        return sorted({name.rpartition(":")[2] for name in self.extras})

    def measure_names(self) -> list[str]:
        """Those that a figure may ask for."""
        each = [[*m.reports, *(one.name for one in self._offered(m))] for m in self.case.methods]
        return [name for names in each for name in names]

    @property
    def samplers(self) -> list[str]:
        names = [method.name for method in self.case.methods if method.is_sampler]
        return [sampler_of(self.case.model) if name == MCMC.name else name for name in names]

    @quietly
    def record(self) -> CaseRecord:
        case, model = self.case, self.case.model
        measures = {m.name: m for method in case.methods for m in self._offered(method)}
        theory = [curve for measure in measures.values() for curve in measure.theory(case)]
        if case.truth and case.unit_errors:
            theory += cast(Family[Any], model).theory(
                case.truth.target, np.array(case.sizes, float)
            )
        own: dict[str, Any] = {"pictured": self.pictured, "candidates": self.candidates()}
        own |= {"observation": self.config.observation} if self.config.observation else {}
        return describe_case(case, theory).model_copy(update=own)

    def candidates(self) -> int:
        """How many of `first_replicates` figures may choose from."""
        return 1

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
        model, source, sizes = self.case.model, self.case.source, self.case.sizes
        positions = range(first := sizes.index(task.sizes[0]), first + len(task.sizes))
        yield self.trial(task, source.statistics(model, sizes, positions, task.replicates))

    def grown_through(self, task: Task) -> tuple[int, ...]:
        """The smaller sizes that its data depend on, as statistics are drawn from size to size."""
        sizes = self.case.sizes
        is_stepwise = isinstance(self.case.source, SimulatedStatistics)
        return sizes[: sizes.index(task.sizes[0])] if is_stepwise else ()

    def fits_record(self, task: Task) -> FitsRecord:
        methods = {method.name for method in self.methods_of(task)}
        asked = [name for name, is_asked in self.extras.items() if is_asked]
        return FitsRecord(
            sizes=task.sizes,
            replicates=(task.replicates.start, task.replicates.stop),
            grown_through=_digest(self.grown_through(task)),
            extras=frozenset(name for name in asked if name.rpartition(":")[0] in methods),
        )

    def curves_record(self, task: Task) -> CurvesRecord:
        options = [
            [figure.view, figure.parameters, figure.sizes, storing_options(figure)]
            for figure in self.figures
            if storing_options(figure)
            or not (figure.measure or self.view(figure.view) in self.default_views)
        ]
        pictured = sorted(self._sizes_pictured & set(task.sizes))
        return CurvesRecord(
            replicate=self.pictured, views=_digest(pictured and [pictured, options])
        )

    @cached_property
    def first_replicates(self) -> range:
        """Those that share a task with replicate 0 at every size."""
        return min((t.replicates for t in self.tasks() if t.has_first_replicate), key=len)

    @cached_property
    def pictured(self) -> int:
        """One of `first_replicates`."""
        return typical_replicate(self.case, self.candidates())

    def pictured_sizes(self) -> set[int]:
        sizes = self.case.sizes
        return {sizes[at] for at in evenly_spaced(len(sizes), MOST_PICTURED_SIZES)}

    @cached_property
    def _sizes_pictured(self) -> set[int]:
        return self.pictured_sizes() | {n for each in self.config.figures for n in each.sizes}

    @quietly
    def run(self, task: Task) -> Output:
        output = Output()
        for trial in self.trials(task):
            for method in trial.methods:
                fit = trial.solved(method)
                output.fits.append(
                    self._measured(trial, method, self.measures[method], fit.numbers)
                )
                if method.is_sampler and (worst := worst_of(output.fits[-1].table())):
                    self._keep_trace(trial, method, *worst, output)
            if task.has_first_replicate:
                self._keep_pictures(trial, output)
                self._keep_traces(trial, {0, self.pictured}, output)
        return output

    @quietly
    def supplement(self, task: Task, lack: Lack) -> Output:
        """A method runs only where a measure or a view that is lacking asks for its answer."""
        output, resamples = Output(), lack.pictures and lack.traces is None
        for trial in self.trials(task) if lack.measures or resamples else ():
            for method in trial.methods:
                measures = self.measures[method]
                if own := [m for m in measures if f"{method.name}:{m.name}" in lack.measures]:
                    output.fits.append(self._measured(trial, method, own, {}))
            if resamples:
                self._keep_pictures(trial, output)
                self._keep_traces(trial, {self.pictured}, output)
        if lack.pictures and lack.traces is not None:
            for trial in self.pictured_trials(task, lack.traces):
                self._keep_pictures(trial, output)
        return output

    def pictured_trials(self, task: Task, traces: dict[str, bytes]) -> Iterator[Trial]:
        """Each pictured fit by itself, with its samplers' answers read from their traces."""
        replicate = self.pictured
        for n in sorted(self._sizes_pictured & set(task.sizes)):
            alone = replace(task, sizes=(n,), replicates=range(replicate, replicate + 1))
            for trial in self.trials(alone):
                for method in trial.methods:
                    if trace := traces.get(trace_file(self.index, method.name, n, replicate)):
                        trial.problem.adopt(method, restored_fit(trial.problem, trace))
                yield trial

    def _measured(
        self, trial: Trial, method: Method[Any], measures: list[Measure], numbers: dict[str, Array]
    ) -> Measured:
        fit = trial.solved(method)
        own = {m.name: m.compute(trial, fit) for m in measures if m.compute}
        columns = self._by_column(numbers | own)
        return Measured(method.name, trial.sizes, trial.replicates, fit.status, columns)

    def _by_column(self, numbers: dict[str, Array]) -> dict[str, Array]:
        """A parameter's measure becomes the column `measure:parameter`."""
        free = column_names(self.case.model.free_parameters)
        columns: dict[str, Array] = {}
        for name, values in numbers.items():
            own = self.columns if values.shape[-1] == len(self.columns) else free
            names = [name] if values.ndim == 1 else [f"{name}:{column}" for column in own]
            columns |= dict(zip(names, np.atleast_2d(values.T), strict=True))
        return columns

    def _keep_pictures(self, trial: Trial, output: Output) -> None:
        case, replicate = self.case, self.pictured
        for n in sorted(self._sizes_pictured & set(trial.sizes)):
            sample = cache(partial(case.source.sample_of, case.model, case.sizes, replicate, n))
            scene = Scene(trial, trial.index(n, replicate), n, sample, output.curves, self.figures)
            for view in self.views:
                view.store(scene)

    def _keep_traces(self, trial: Trial, replicates: set[int], output: Output) -> None:
        samplers = [method for method in trial.methods if method.is_sampler]
        for method, n, replicate in product(samplers, trial.sizes, sorted(replicates)):
            self._keep_trace(trial, method, n, replicate, output)

    def _keep_trace(
        self, trial: Trial, method: Method[Any], n: int, replicate: int, output: Output
    ) -> None:
        fit, index = trial.solved(method), trial.index(n, replicate)
        name = trace_file(self.index, method.name, n, replicate)
        if fit.status[index].name != "undefined" and name not in output.traces:
            output.traces[name] = to_netcdf(fit, index)

    def warm_up(self) -> None:
        """Do a new process's slow start before it is given a task."""
        if isinstance(self.case.model, SamplesItself):
            self.case.model.warm_up()
        elif self.samplers:
            import nutpie  # noqa: F401

    def has_error(self, method: str, measure: str, n: int) -> bool:
        return described(measure, method).has_error(self.case, method, n)
