"""One case's summary, looked up a measure at a time."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from workbench.core import Array
from workbench.measures.summary import log_log_slope
from workbench.store.manifest import CaseRecord
from workbench.store.stored import Stored

from .wording import distinguishing


@dataclass(frozen=True)
class Series:
    """A measure over the sizes."""

    n: Array
    mean: Array
    mcse: Array
    median: Array
    finite_mean: Array
    count: Array
    infinite: Array
    undefined: Array

    @property
    def defined(self) -> Array:
        return self.count - self.undefined

    @property
    def total(self) -> int:
        """For a yes/no measure, how many fits said yes."""
        return round(float(np.nansum(self.mean * self.defined)))

    def slope(self) -> tuple[float, float] | None:
        return log_log_slope(self.n, self.mean, self.mcse)


class CaseView:
    def __init__(self, stored: Stored, index: int, name: str) -> None:
        self.index, self.name = index, name
        self.record: CaseRecord = stored.manifest.cases[index]
        self._rows = stored.summary_of(index)
        self.methods: list[str] = self._rows["method"].unique(maintain_order=True).to_list()

    def series(self, method: str, measure: str, parameter: str = "") -> Series | None:
        rows = self._rows.filter(method=method, measure=measure, parameter=parameter)
        if rows.is_empty():
            return None
        return Series(**{name: rows[name].to_numpy() for name in Series.__annotations__})

    def parameters_of(self, measure: str) -> list[str]:
        """Holds one empty name for a measure of the whole fit."""
        names = self._rows.filter(pl.col("measure") == measure)["parameter"]
        return names.unique(maintain_order=True).to_list()

    @property
    def loss(self) -> str | None:
        """The measure of how well a method predicts."""
        return next((name for name in ("kl", "log_loss") if self.parameters_of(name)), None)


def case_views(stored: Stored) -> list[CaseView]:
    names = distinguishing([case.labels for case in stored.manifest.cases])
    return [CaseView(stored, index, name) for index, name in enumerate(names)]
