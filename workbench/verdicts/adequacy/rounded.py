"""Fitting and testing a family on rounded values, each of which stands for an interval.

A density at a rounded value is no probability, so it cannot be set against a count's.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from workbench.core import Array, Estimate, Family, Univariate, Values, quietly
from workbench.core.arrays.randomness import stream
from workbench.core.arrays.records import blocks, take
from workbench.core.arrays.rounding import rounding_step
from workbench.core.parameters import from_columns, to_columns

NORMAL_IQR = 1.349
FINE = 0.25
"""In standard errors of the mean: a smaller step hardly moves a likelihood or the KS statistic."""
NEAR_ZERO = 5
"""In steps. A density may be too steep there for any step to be small."""
MOST_EDGES = 2000
TAIL = 1e-9


@dataclass(frozen=True)
class Grid:
    points: Array
    """The distinct values, in order."""
    counts: Array
    step: float
    """0 if they lie on no grid."""
    coarse: bool
    """Whether the step is large enough to matter."""


def find_grid(ascending: Array) -> Grid:
    points, counts = np.unique(ascending, return_counts=True)
    step = rounding_step(points, tied=len(points) < len(ascending))
    low, high = ascending[[len(ascending) // 4, 3 * len(ascending) // 4]]
    fine = FINE * (high - low) / NORMAL_IQR / np.sqrt(len(ascending))
    return Grid(points, counts, step, bool(step > fine or 0 <= points[0] < NEAR_ZERO * step))


def _below(law: Univariate, edges: Array) -> Array:
    return law.cdf(np.floor(edges) if law.discrete else edges)


class IntervalFit:
    """The estimate that makes the intervals likeliest, searched for from that of their centres."""

    @quietly
    def __init__(self, family: Family[Any], start: Estimate, grid: Grid) -> None:
        from scipy.optimize import minimize

        self.family, self.grid, self.n = family, grid, int(grid.counts.sum())
        free = family.free_parameters
        self._start, lower, upper = (
            to_columns(free, values)[0] for values in (start.values, start.lower, start.upper)
        )
        # Points of the search are in standard errors from the start.
        errors = (upper - lower) / 4
        self._unit = np.where(np.isfinite(errors), errors, np.abs(self._start) / np.sqrt(self.n))
        self._bounds = np.array([(p.lower, p.upper) for p in free for _ in p.columns]).T
        size = len(self._start)
        found = minimize(
            self._cost,
            np.zeros(size),
            method="Nelder-Mead",
            options={
                "initial_simplex": np.vstack([np.zeros(size), np.eye(size) / 2]),
                "xatol": 1e-4,
                "fatol": 1e-6,
                "maxfev": 1000 * size,
            },
        )
        self._best = found.x
        self.values = self._values(found.x)
        self.log_likelihood = -float(found.fun)
        """Each interval's probability is divided by its width, to be on a density's scale."""

    def _values(self, point: Array) -> Values:
        free = self.family.free_parameters
        values = from_columns(free, (self._start + self._unit * point)[None])
        for each in (parameter for parameter in free if parameter.simplex):
            runs = values[each.name].reshape(each.simplex, -1)
            values[each.name] = (runs / runs.sum(axis=1, keepdims=True)).reshape(1, -1)
        return self.family.derive(values)

    def _law(self, point: Array) -> Any:
        return take(self.family.distribution(self._values(point)), 0)

    def _cost(self, point: Array) -> float:
        columns = self._start + self._unit * point
        if not ((self._bounds[0] < columns) & (columns < self._bounds[1])).all():
            return np.inf
        law, points, step = self._law(point), self.grid.points, self.grid.step
        ends = points + np.array([[-step], [step]]) / 2
        ends = np.floor(ends) if law.discrete else ends
        below = law.cdf(ends)
        chances = below[1] - below[0]
        if (far := below[0] > 0.999).any():  # where the CDF has lost its digits
            chances[far] = -np.diff(law.sf(ends[:, far]), axis=0)[0]
        logs = np.log(chances / step)
        if (lost := ~(chances > 1e-300)).any():
            logs[lost] = law.logpdf(points[lost])
        return float(np.nan_to_num(-self.grid.counts @ logs, nan=np.inf, posinf=np.inf))

    def _gap(self, edges: Array) -> float:
        running = np.append(0, self.grid.counts.cumsum()) / self.n
        seen = running[self.grid.points.searchsorted(edges)]
        return float(np.abs(seen - _below(self._law(self._best), edges)).max())

    @cached_property
    def ks(self) -> float:
        """Between the CDFs of the data and of the model's values, rounded in the same way."""
        points, half = self.grid.points, self.grid.step / 2
        return self._gap(np.append(points - half, points + half))

    def _edges(self) -> Array:
        """Between intervals, over the model's range. Of very many, an even selection."""
        law, first, step = self._law(self._best), self.grid.points[0], self.grid.step
        low, high = np.round((law.ppf(np.array([TAIL, 1 - TAIL])) - first) / step)
        places = np.arange(low - 1, high + 1, np.ceil((high - low + 2) / MOST_EDGES))
        return first + (places + 0.5) * step

    @quietly
    def p_value(self, resamples: int, seed: int) -> float:
        """Counts are simulated for the intervals. Refitting them is, to first order, taking out
        the part of their error that a change of the parameters could explain."""
        edges = self._edges()

        def chances(point: Array) -> Array:
            return np.diff(_below(self._law(point), edges), prepend=0, append=1).clip(0)

        fitted, nudges = chances(self._best), np.eye(len(self._best)) * 1e-5
        slopes = np.transpose([chances(self._best + h) - chances(self._best - h) for h in nudges])
        kept = fitted > TAIL**1.5
        fitted, slopes = fitted[kept] / fitted[kept].sum(), np.nan_to_num(slopes[kept])
        root = np.sqrt(fitted)
        change = np.linalg.pinv(slopes / root[:, None], rtol=1e-7) / root
        observed, rng, as_large = self._gap(edges), stream(seed, "bootstrap"), 0
        for part in blocks(resamples, 2**20 // len(fitted)):
            errors = rng.multinomial(self.n, fitted, part.stop - part.start) / self.n - fitted
            gaps = np.abs((errors - errors @ change.T @ slopes.T).cumsum(axis=1)).max(axis=1)
            as_large += int((gaps >= observed - 1e-7).sum())
        return (1 + as_large) / (1 + resamples)
