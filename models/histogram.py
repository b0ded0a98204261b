"""A histogram: the share of the rows in a cell, over the cell's volume."""

from dataclasses import dataclass

import numpy as np

from workbench.core import Array, Distribution, Setup
from workbench.core.density import Density, Smoothed

from ._shared.steps import Steps
from ._shared.windows import NO_SPREAD, box_windows, robust_spread

MOST_BINS = 1e11
"""Far outliers make many, nearly all empty and never stored. Past this, edges lose their digits."""


@dataclass(frozen=True)
class Histogram(Density):
    """Equal bins over the range of the data."""

    name = "histogram"

    bins: int
    """Along each column. With 0, Scott's rule sets their width."""

    @classmethod
    def with_options(cls, setup: Setup) -> "Histogram":
        setup.allow(options=("bins",))
        return cls(setup.whole_option("bins", 1, 1, 10_000) if "bins" in setup.options else 0)

    def rule_in_words(self) -> str:
        return (
            f"a histogram with {self.bins} bins" if self.bins else "a histogram with Scott's bins"
        )

    def width_power(self, columns: int) -> float | None:
        return None if self.bins else -1 / (columns + 2)

    def estimate(self, rows: Array) -> Smoothed | str:
        low, extent = rows.min(axis=0), np.ptp(rows, axis=0)
        if not extent.all():
            return NO_SPREAD
        scott = 3.5 * robust_spread(rows) * len(rows) ** (-1 / (rows.shape[1] + 2))
        bins = np.full(len(low), self.bins or np.ceil(extent / scott).clip(max=MOST_BINS))
        widths = extent / bins * (1 + 1e-12)  # so that the largest value is inside the last bin
        cells, first = ((rows - low) / widths).astype(int), low - extent * 5e-13
        law: Distribution
        if len(widths) == 1:
            filled, counts = _occupied(cells[:, 0], bins[0])
            law = Steps.of_boxes(first + filled * widths, first + (filled + 1) * widths, counts)
        else:
            law = box_windows(first + (cells + 0.5) * widths, widths)
        return Smoothed(law, {"bins": bins.astype(int), "width": widths})


def _occupied(cells: Array, bins: float) -> tuple[Array, Array]:
    if bins > len(cells):
        return np.unique(cells, return_counts=True)
    counts = np.bincount(cells)
    return np.flatnonzero(counts), counts[counts > 0]
