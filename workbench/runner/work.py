"""Doing a job, anywhere: methods fit each trial, and measures and views read it."""

import traceback
from functools import cache, partial
from itertools import product
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from workbench.core import Array, quietly
from workbench.core.parameters import column_names
from workbench.measures.measure import Measure
from workbench.measures.trial import Trial
from workbench.methods.mcmc.trace import to_netcdf
from workbench.methods.method import Method
from workbench.store.stored import curves_file, fits_file, trace_file
from workbench.store.tables.curves import Curves
from workbench.store.tables.fits_table import FitsTable
from workbench.store.tables.health import worst_of
from workbench.store.task_files import recorded_bytes
from workbench.views.view import Scene

from .interrupts import stopped_by_interrupt
from .jobs import Failure, Files, Job, Lack


def perform(job: Job) -> Files | Failure:
    """Returns bytes, so that a worker needs no access to the results folder."""
    work, task, lack = _Work(job), job.task, job.lack
    try:
        with stopped_by_interrupt(), threadpool_limits(1):
            work.supplement(lack) if lack else work.run()
    except Exception:
        return Failure(traceback.format_exc())
    files = dict(work.traces)
    if lack.pictures if lack else task.has_first_replicate:
        files[curves_file(task.name)] = recorded_bytes(work.curves.table(), job.curves_record())
    if work.fits:
        record = job.fits_record().model_copy(update={"traces": tuple(work.traces)})
        files[fits_file(task.name)] = recorded_bytes(work.fits.table(), record)
    return files


class _Work:
    def __init__(self, job: Job) -> None:
        self.study, self.task = job.study, job.task
        self.fits, self.curves = FitsTable(), Curves()
        self.traces: Files = {}

    @quietly
    def run(self) -> None:
        for trial in self.study.trials(self.task):
            for method in trial.methods:
                numbers = trial.solved(method).numbers
                self._measure(trial, method, self.study.measures[method], numbers)
                if method.is_sampler and (worst := worst_of(self.fits[-1])):
                    self._keep_trace(trial, method, *worst)
            if self.task.has_first_replicate:
                self._keep_pictures(trial)
                self._keep_traces(trial, 0, self.study.pictured)

    @quietly
    def supplement(self, lack: Lack) -> None:
        """A method runs only where a measure or a view that is lacking asks for its answer."""
        resamples = lack.pictures and lack.traces is None
        for trial in self.study.trials(self.task) if lack.measures or resamples else ():
            for method in trial.methods:
                measures = self.study.measures[method]
                if own := [m for m in measures if f"{method.name}:{m.name}" in lack.measures]:
                    self._measure(trial, method, own, {})
            if resamples:
                self._keep_pictures(trial)
                self._keep_traces(trial, self.study.pictured)
        if lack.pictures and lack.traces is not None:
            for trial in self.study.pictured_trials(self.task, lack.traces):
                self._keep_pictures(trial)

    def _measure(
        self, trial: Trial, method: Method[Any], measures: list[Measure], numbers: dict[str, Array]
    ) -> None:
        """A parameter's measure becomes the column `measure:parameter`."""
        fit, every = trial.solved(method), self.study.columns
        numbers = numbers | {m.name: m.compute(trial, fit) for m in measures if m.compute}
        free, columns = column_names(trial.case.model.free_parameters), dict[str, Array]()
        for name, values in numbers.items():
            own = every if values.shape[-1] == len(every) else free
            names = [name] if values.ndim == 1 else [f"{name}:{column}" for column in own]
            columns |= dict(zip(names, np.atleast_2d(values.T), strict=True))
        self.fits.add(method.name, trial.sizes, trial.replicates, fit.status, columns)

    def _keep_pictures(self, trial: Trial) -> None:
        study, case, replicate = self.study, trial.case, self.study.pictured
        for n in study.pictured_sizes(trial.sizes):
            sample = cache(partial(case.source.sample_of, case.model, case.sizes, replicate, n))
            scene = Scene(trial, trial.index(n, replicate), n, sample, self.curves, study.figures)
            for view in study.views:
                view.store(scene)

    def _keep_traces(self, trial: Trial, *replicates: int) -> None:
        samplers = [method for method in trial.methods if method.is_sampler]
        for method, n, replicate in product(samplers, trial.sizes, replicates):
            self._keep_trace(trial, method, n, replicate)

    def _keep_trace(self, trial: Trial, method: Method[Any], n: int, replicate: int) -> None:
        fit, index = trial.solved(method), trial.index(n, replicate)
        name = trace_file(self.task.case, method.name, n, replicate)
        if fit.status[index].name != "undefined" and name not in self.traces:
            self.traces[name] = to_netcdf(fit, index)
