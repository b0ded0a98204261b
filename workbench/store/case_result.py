"""One case's results, as findings and figures read them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from workbench.core import Array

from .manifest import CaseRecord
from .stored import Stored
from .tables.curves import Curves
from .tables.replicates import log_log_slope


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


class CaseResult:
    """What a single fit has: curves, and no summary over replicates."""

    def __init__(self, record: CaseRecord, curves: Callable[[], Curves], name: str = "") -> None:
        self.record, self._load_curves, self.name = record, curves, name
        self.methods: list[str] = []

    @cached_property
    def curves(self) -> Curves:
        return self._load_curves()

    def series(self, method: str, measure: str, parameter: str = "") -> Series | None:
        return None

    def parameters_of(self, measure: str) -> list[str]:
        """Holds one empty name for a measure of the whole fit."""
        return []

    def undefined_in(self, method: str, measure: str) -> list[str]:
        """The parameters for which some fit has no value."""
        return []

    def fits(self, method: str, columns: list[str]) -> dict[str, Array]:
        """`n` and these columns of one method's fits, by size and replicate."""
        return {}


class StudyCase(CaseResult):
    def __init__(self, stored: Stored, index: int, name: str) -> None:
        super().__init__(stored.manifest.cases[index], partial(stored.curves, index), name)
        self._stored, self._index, self._rows = stored, index, stored.summary_of(index)
        self.methods = self._rows["method"].unique(maintain_order=True).to_list()

    def series(self, method: str, measure: str, parameter: str = "") -> Series | None:
        rows = self._rows.filter(method=method, measure=measure, parameter=parameter)
        if rows.is_empty():
            return None
        return Series(**{name: rows[name].to_numpy() for name in Series.__annotations__})

    def parameters_of(self, measure: str) -> list[str]:
        names = self._rows.filter(measure=measure)["parameter"]
        return names.unique(maintain_order=True).to_list()

    def undefined_in(self, method: str, measure: str) -> list[str]:
        rows = self._rows.filter(self._rows["undefined"] > 0, method=method, measure=measure)
        return rows["parameter"].unique(maintain_order=True).to_list()

    def fits(self, method: str, columns: list[str]) -> dict[str, Array]:
        table = self._stored.fits_of(self._index, method, columns)
        return {column.name: column.to_numpy() for column in table}


def study_cases(stored: Stored) -> list[CaseResult]:
    return [StudyCase(stored, index, name) for index, name in enumerate(stored.case_names)]
