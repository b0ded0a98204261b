"""A task of a study, and what its files say of it so that a later run can reuse them."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from workbench.store.task_files import CurvesRecord, FitsRecord
from workbench.studies.shown import storing_options
from workbench.studies.study import Study
from workbench.studies.tasks import Task


@dataclass(frozen=True)
class Lack:
    """What a stored task does not have, of all that the figures ask for."""

    measures: frozenset[str]
    pictures: bool = False
    traces: dict[str, bytes] | None = None
    """The pictured fits' draws. None where they have to be sampled again."""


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

    def fits_record(self) -> FitsRecord:
        study, task = self.study, self.task
        methods = {method.name for method in study.methods_of(task)}
        asked = [name for name, is_asked in study.extras.items() if is_asked]
        return FitsRecord(
            sizes=task.sizes,
            replicates=(task.replicates.start, task.replicates.stop),
            grown_through=_digest(study.grown_through(task)),
            extras=frozenset(name for name in asked if name.rpartition(":")[0] in methods),
        )

    def curves_record(self) -> CurvesRecord:
        study, sizes = self.study, self.study.pictured_sizes(self.task.sizes)
        options = [
            [figure.view, figure.parameters, figure.sizes, storing_options(figure)]
            for figure in study.figures
            if storing_options(figure)
            or not (figure.measure or study.view(figure.view) in study.default_views)
        ]
        return CurvesRecord(replicate=study.pictured, views=_digest(sizes and [sizes, options]))


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Failure:
    traceback: str


type Files = dict[str, bytes]
"""By name, in the order in which to write them. The last marks the task as done."""
type Receiver = Callable[[Job, Files | Failure], None]
