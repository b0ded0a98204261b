"""What every kind of experiment gives the runner: tasks, and a pure function to run one."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from math import ceil
from typing import Any, ClassVar

import numpy as np
import polars as pl

from workbench.core import Array, Status, limits
from workbench.core.errors import unknown
from workbench.core.records import blocks
from workbench.store.manifest import CaseRecord
from workbench.store.stored import task_name

from .cases import Finder
from .config import Config


@dataclass(frozen=True)
class Task:
    """Some sizes by some replicates of one case. Its fits are ordered by size, then replicate."""

    case: int
    positions: range
    replicates: range
    variant: int = 0

    @property
    def name(self) -> str:
        return task_name(self.case, self.positions.start, self.replicates.start, self.variant)

    @property
    def place(self) -> tuple[int, ...]:
        """What seeds its random streams."""
        return self.case, self.positions.start, self.replicates.start

    @property
    def fits(self) -> int:
        return len(self.positions) * len(self.replicates)

    def sizes(self, config: Config) -> Array:
        return np.repeat(
            config.sizes[self.positions.start : self.positions.stop], len(self.replicates)
        )

    def first_replicates(self) -> range:
        """Where replicate 0 stands among the fits, if this task has it."""
        return range(0, self.fits if self.replicates.start == 0 else 0, len(self.replicates))


@dataclass(frozen=True)
class Output:
    fits: pl.DataFrame
    curves: pl.DataFrame
    traces: dict[str, bytes] = field(default_factory=dict)


class Study[C: Config](ABC):
    """One case of one kind of experiment. It is sent to workers, so it holds no open resource."""

    config_type: ClassVar[type[Config]]
    views: ClassVar[tuple[str, ...]]
    runs_alone: ClassVar[bool] = False
    """Whether other work on the machine would spoil its numbers."""

    def __init__(self, index: int, labels: dict[str, str], config: C) -> None:
        self.index, self.labels, self.config = index, labels, config
        self.columns: list[str] = []
        self.free_columns: list[str] = []

    @classmethod
    def plan(cls, config: C, finder: Finder) -> "tuple[Sequence[Study[C]], dict[str, str]]":
        """A study for each of the config's cases, and the hashes of the data files that they read.

        Refuses, before any work starts, whatever cannot be done. Only a kind needs this.
        """
        raise NotImplementedError

    @abstractmethod
    def record(self) -> CaseRecord: ...

    def check_view(self, view: str) -> None:
        if view not in self.views:
            raise unknown("view", view, self.views)

    @property
    @abstractmethod
    def methods(self) -> tuple[str, ...]: ...

    @property
    @abstractmethod
    def samplers(self) -> tuple[str, ...]:
        """Empty if it runs none."""

    @abstractmethod
    def measures(self) -> list[str]:
        """The measures that a figure may ask for."""

    @abstractmethod
    def tasks(self) -> Iterator[Task]: ...

    @abstractmethod
    def run(self, task: Task) -> Output: ...

    def warm_up(self) -> None:
        """Do a new process's slow start before it is given a task."""
        if self.samplers:
            import nutpie  # noqa: F401

    def has_variance(self, method: str, measure: str, n: int) -> bool:
        return True

    def tiled(self, width: int, variant: int = 0) -> Iterator[Task]:
        """Tasks of up to `width` fits, as even as can be. Fits of like size go together."""
        sizes, replicates = len(self.config.sizes), self.config.replicates
        limits.require_at_most(
            sizes * replicates / width,
            limits.TASKS,
            "The number of tasks",
            "Lower replicates or sizes.",
        )
        for positions in _even_ranges(sizes, max(width // replicates, 1)):
            for some in _even_ranges(replicates, width):
                yield Task(self.index, positions, some, variant)

    def table(
        self, task: Task, method: str, status: Status, measures: Mapping[str, Array]
    ) -> pl.DataFrame:
        """One row per fit. A parameter's measure becomes the column `measure:parameter`."""
        columns: dict[str, Any] = {
            "n": task.sizes(self.config),
            "replicate": np.tile(np.array(task.replicates), len(task.positions)),
            "method": pl.repeat(method, task.fits, eager=True),
            "status": pl.Series([outcome.name for outcome in status.outcomes]).gather(status.codes),
            "reason": pl.Series([o.reason for o in status.outcomes], dtype=pl.String).gather(
                status.codes
            ),
        }
        names = []
        for measure, values in measures.items():
            own = self.columns if values.shape[-1] == len(self.columns) else self.free_columns
            names += [measure] if values.ndim == 1 else [f"{measure}:{name}" for name in own]
        numbers = np.vstack([values.T for values in measures.values()], dtype=float)
        return pl.DataFrame(columns).hstack(pl.from_numpy(numbers.T, names, orient="row"))


def _even_ranges(total: int, most: int) -> list[range]:
    return [range(total)[part] for part in blocks(total, ceil(total / ceil(total / most)))]
