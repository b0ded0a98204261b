"""The table of curves that figures are drawn from."""

from typing import Any

import numpy as np
import polars as pl

from workbench.core import Array

SCHEMA = {
    "n": pl.Int64, "view": pl.String, "parameter": pl.String, "series": pl.String,
    "x": pl.Float64, "y": pl.Float64, "z": pl.Float64,
}  # fmt: skip


class Curves:
    """A row with no `y` marks a point on the x axis."""

    def __init__(self) -> None:
        self._parts: list[tuple[tuple[Any, ...], Array]] = []

    def add(self, n: int, view: str, parameter: str, series: str, *xyz: Any) -> None:
        padded = np.broadcast_arrays(*xyz, *[np.nan] * (3 - len(xyz)))
        self._parts.append(((n, view, parameter, series), np.reshape(padded, (3, -1))))

    def table(self) -> pl.DataFrame:
        keys = pl.DataFrame([key for key, _ in self._parts], list(SCHEMA.items())[:4], orient="row")
        lengths = [points.shape[1] for _, points in self._parts]
        x, y, z = np.hstack([np.empty((3, 0)), *(points for _, points in self._parts)])
        rows = np.repeat(np.arange(len(lengths)), np.array(lengths, int))
        return keys[rows].with_columns(x=pl.Series(x), y=pl.Series(y), z=pl.Series(z))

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
        """Whole numbers get bars that each hold the same count of them."""
        low, high = values.min(), values.max()
        bins = int(np.clip(2 * weights.sum() ** (1 / 3), 5, 60))
        if whole:
            step = np.ceil((high - low + 1) / max(bins, 20))
            bins = int(np.ceil((high - low + 1) / step))
            low, high = low - 0.5, low - 0.5 + bins * step
        self.add_histogram(n, view, "", "data", values, (low, high), weights, bins)
