"""The curves that figures are drawn from."""

from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl

from workbench.core import Array
from workbench.core.arrays.rounding import rounding_step

SCHEMA = {
    "n": pl.Int64, "view": pl.String, "parameter": pl.String, "series": pl.String,
    "x": pl.Float64, "y": pl.Float64, "z": pl.Float64,
}  # fmt: skip
KEYS = list(SCHEMA)[:4]


class Curve(NamedTuple):
    """Points in order, or a square grid row by row. With no `y`, it marks the x axis."""

    n: int
    view: str
    parameter: str
    series: str
    x: Array
    y: Array
    z: Array

    @property
    def xy(self) -> tuple[Array, Array]:
        return self.x, self.y

    def grid(self) -> Array:
        return np.reshape([self.x, self.y, self.z], (3, round(len(self.x) ** 0.5), -1))


class Curves(list[Curve]):
    @classmethod
    def from_table(cls, table: pl.DataFrame) -> Self:
        points = table.drop(KEYS).to_numpy().T
        parts = table.with_row_index().group_by(KEYS, maintain_order=True).agg("index")
        return cls(Curve._make([*key, *points.take(rows, 1)]) for *key, rows in parts.iter_rows())

    def table(self) -> pl.DataFrame:
        keys = pl.DataFrame([curve[:4] for curve in self], list(SCHEMA.items())[:4], orient="row")
        x, y, z = np.hstack([np.empty((3, 0)), *([c.x, c.y, c.z] for c in self)])
        rows = np.repeat(np.arange(len(self)), np.array([len(c.x) for c in self], int))
        return keys[rows].with_columns(x=pl.Series(x), y=pl.Series(y), z=pl.Series(z))

    def where(self, **keys: str | int) -> "Curves":
        return Curves(c for c in self if all(getattr(c, key) == keys[key] for key in keys))

    def drawn(self) -> "Curves":
        """Those that are more than a mark, and not the data or the truth."""
        return Curves(
            c for c in self if c.series not in ("data", "truth") and not np.isnan(c.y).all()
        )

    def by_series(self) -> dict[str, Curve]:
        return {curve.series: curve for curve in self}

    def sizes(self) -> list[int]:
        return sorted({curve.n for curve in self})

    def parameters(self) -> list[str]:
        return list(dict.fromkeys(curve.parameter for curve in self))

    def add(self, n: int, view: str, parameter: str, series: str, *xyz: Any) -> None:
        padded = np.broadcast_arrays(*xyz, *[np.nan] * (3 - len(xyz)))
        self.append(Curve(n, view, parameter, series, *np.array(padded, float).reshape(3, -1)))

    def add_histogram(
        self,
        n: int,
        view: str,
        column: str,
        series: str,
        values: Array,
        span: tuple[float, float],
        weights: Array | None = None,
        bins: int = 36,
        total: float | None = None,
    ) -> None:
        """Stored as the outline of its bars. Mass outside `span` still counts in the total."""
        edges = np.unique(np.linspace(*span, bins + 1))
        if len(edges) > 1 and np.isfinite(edges).all():
            total = total or (len(values) if weights is None else weights.sum())
            heights = np.histogram(values, edges, weights=weights)[0] / total / np.diff(edges)
            self.add(n, view, column, series, edges.repeat(2), np.pad(heights.repeat(2), 1))

    def add_data_histogram(
        self, n: int, view: str, values: Array, weights: Array, whole: bool
    ) -> None:
        """Whole or rounded values get bars that each hold the same count of the possible ones."""
        points, n = np.unique(values), weights.sum()
        low, high, bins = points[0], points[-1], int(np.clip(2 * n ** (1 / 3), 5, 60))
        step = 1.0 if whole else rounding_step(points, tied=len(points) < n)
        if step and (whole or high > low):
            possible = np.round((high - low) / step) + 1
            each = np.ceil(possible / max(bins, 20 * whole))
            bins, low = int(np.ceil(possible / each)), low - step / 2
            high = low + bins * each * step
        self.add_histogram(n, view, "", "data", values, (low, high), weights, bins)
