"""One task, done anywhere, and the files that come of it."""

import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from threadpoolctl import threadpool_limits

from workbench.store.folder import parquet_bytes
from workbench.store.stored import curves_file, fits_file
from workbench.studies.study import Study, Task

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
    if job.task.first_replicates():
        files[curves_file(job.task.name)] = parquet_bytes(output.curves)
    return files | {fits_file(job.task.name): parquet_bytes(output.fits)}
