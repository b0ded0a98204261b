"""One task, done anywhere, and the files that come of it."""

import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from threadpoolctl import threadpool_limits

from workbench.store.stored import curves_file, fits_file
from workbench.store.tables.fits_table import fits_table
from workbench.store.task_files import recorded_bytes
from workbench.studies.study import Lack, Study
from workbench.studies.tasks import Task

from .interrupts import stopped_by_interrupt


@dataclass(frozen=True)
class Job:
    study: Study[Any]
    task: Task
    lack: Lack | None = None
    """What to add to a task that is stored already."""

    @property
    def fits(self) -> int:
        """How many it makes. Drawing from stored traces makes none of the study's."""
        only_draws = self.lack and not self.lack.measures and self.lack.traces is not None
        return 0 if only_draws else self.task.fits


@dataclass(frozen=True)
class Failure:
    traceback: str


type Files = dict[str, bytes]
"""By name, in the order in which to write them. The last marks the task as done."""
type Receiver = Callable[[Job, Files | Failure], None]


def perform(job: Job) -> Files | Failure:
    """Returns bytes, so that a worker needs no access to the results folder."""
    study, task, lack = job.study, job.task, job.lack
    try:
        with stopped_by_interrupt(), threadpool_limits(1):
            output = study.supplement(task, lack) if lack else study.run(task)
    except Exception:
        return Failure(traceback.format_exc())
    files = dict(output.traces)
    if lack.pictures if lack else task.has_first_replicate:
        curves = output.curves.table()
        files[curves_file(task.name)] = recorded_bytes(curves, study.curves_record(task))
    if output.fits:
        record = study.fits_record(task).model_copy(update={"traces": tuple(output.traces)})
        files[fits_file(task.name)] = recorded_bytes(fits_table(output.fits), record)
    return files
