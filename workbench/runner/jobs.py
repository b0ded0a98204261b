"""One task, done anywhere, and the files that come of it."""

import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from threadpoolctl import threadpool_limits

from workbench.store.folder import parquet_bytes
from workbench.store.stored import curves_file, fits_file
from workbench.store.tables.fits_table import fits_table
from workbench.studies.study import Study
from workbench.studies.tasks import Task

from .interrupts import stopped_by_interrupt


@dataclass(frozen=True)
class Job:
    study: Study[Any]
    task: Task


@dataclass(frozen=True)
class Failure:
    traceback: str


type Files = dict[str, bytes]
"""By name, in the order in which to write them. The last marks the task as done."""
type Receiver = Callable[[Job, Files | Failure], None]


def perform(job: Job) -> Files | Failure:
    """Returns bytes, so that a worker needs no access to the results folder."""
    try:
        with stopped_by_interrupt(), threadpool_limits(1):
            output = job.study.run(job.task)
    except Exception:
        return Failure(traceback.format_exc())
    files = dict(output.traces)
    if job.task.has_first_replicate:
        files[curves_file(job.task.name)] = parquet_bytes(output.curves.table())
    return files | {fits_file(job.task.name): parquet_bytes(fits_table(output.fits))}
