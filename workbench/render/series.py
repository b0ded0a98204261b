"""One case's summary, looked up a measure at a time."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from workbench.core import Array
from workbench.measures.summary import log_log_slope
from workbench.store.manifest import CaseRecord, TheoryCurve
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


class SweepView(CaseView):
    """Cases that differ only in one swept number, at one size, as a curve over that number."""

    def __init__(self, views: list[CaseView], key: str, n: int) -> None:
        first, at = views[0], views[0].record.sizes.index(n)
        self._views, self._at, self.methods = views, at, first.methods
        self.name = ""
        self._values = np.array([float(view.record.labels[key]) for view in views])
        floor = [view.record.model_error for view in views]
        floors = TheoryCurve(
            method="", measure="kl", parameter="", label="model error", values=[*floor]
        )
        theory = [floors] if any(floor) else []
        for curve in first.record.theory:
            twins = [
                next(
                    (
                        c
                        for c in v.record.theory
                        if (c.measure, c.label) == (curve.measure, curve.label)
                    ),
                    None,
                )
                for v in views
            ]
            if all(twins) and not curve.parameter and curve.label != "model error":
                theory.append(
                    curve.model_copy(update={"values": [twin.values[at] for twin in twins if twin]})
                )
        labels = {k: v for k, v in first.record.labels.items() if k != key} | {"n": f"{n:,}"}
        self.record = first.record.model_copy(update={"labels": labels, "theory": theory})

    def series(self, method: str, measure: str, parameter: str = "") -> Series | None:
        found = [each for view in self._views if (each := view.series(method, measure, parameter))]
        if len(found) < len(self._views):
            return None
        columns = {
            name: np.array([getattr(each, name)[self._at] for each in found])
            for name in Series.__annotations__
        }
        return Series(**columns | {"n": self._values})

    def parameters_of(self, measure: str) -> list[str]:
        return self._views[0].parameters_of(measure)


def across(views: list[CaseView], key: str, sizes: tuple[int, ...]) -> list[CaseView]:
    groups: dict[tuple[str, ...], list[CaseView]] = {}
    for view in sorted(views, key=lambda view: float(view.record.labels[key])):
        groups.setdefault(tuple(v for k, v in view.record.labels.items() if k != key), []).append(
            view
        )
    stored = views[0].record.sizes
    chosen = sizes or dict.fromkeys(stored[at] for at in (0, len(stored) // 2, -1))
    return [SweepView(group, key, n) for n in chosen for group in groups.values()]
