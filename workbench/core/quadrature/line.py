"""Quadrature along one line, for a batch of fits whose other parameters integrate out exactly."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from workbench.core.arrays.records import Array
from workbench.core.arrays.special import quietly
from workbench.core.distributions.marginal import POINTS, ByNormalScores, Marginal

from .grid import cumulative_scores

NEGLIGIBLE = 34
"""Mass whose log density is this far below the peak's is left off the grid."""
DRAWING_POINTS = 513
"""Normal scores are nearly straight, so draws need fewer points than the density does."""


@quietly
def zoomed_grid(
    log_density: Callable[[Array], Array], low: Array, high: Array, points: int
) -> tuple[Array, Array]:
    """An even grid, on a first axis, over where a one-peaked density has its mass; and the log
    density on it. Starts from bounds that hold that mass, however narrow it is."""
    for _ in range(20):
        grid = np.linspace(low, high, points)
        logs = np.nan_to_num(log_density(grid), nan=-np.inf, neginf=-np.inf)
        matters = logs >= logs.max(axis=0) - NEGLIGIBLE
        first, last = matters.argmax(axis=0), points - 1 - matters[::-1].argmax(axis=0)
        if not (loose := last - first < 0.7 * points).any():
            break
        step = (high - low) / (points - 1)
        low, high = np.where(
            loose,
            [low + (first - 1).clip(0) * step, low + (last + 1).clip(0, points - 1) * step],
            [low, high],
        )
    return grid, logs


@dataclass(frozen=True)
class LogTabulated(ByNormalScores):
    """A positive quantity whose logarithm's log density is known, up to a constant, on an even
    grid along a last axis."""

    grid: Array
    logs: Array

    @cached_property
    def batch_shape(self) -> tuple[int, ...]:
        return self.grid.shape[:-1]

    def flat(self) -> "LogTabulated":
        return self

    @cached_property
    def _fine(self) -> Marginal:
        return self._refined(POINTS)

    @quietly
    def _refined(self, points: int) -> Marginal:
        """The logarithm's distribution, on a finer grid."""
        from scipy.interpolate import CubicSpline

        logs = np.nan_to_num(
            (self.logs - self.logs.max(axis=-1, keepdims=True)).clip(-20 * NEGLIGIBLE)
        )
        logs = CubicSpline(np.linspace(0, 1, logs.shape[-1]), logs, axis=-1)(
            np.linspace(0, 1, points)
        )
        grid = np.linspace(self.grid[..., 0], self.grid[..., -1], points, axis=-1)
        density = np.exp(logs)
        total = density.sum(axis=-1, keepdims=True) * (grid[..., 1:2] - grid[..., :1])
        unknown = np.full((*self.batch_shape, 3), np.nan)
        return Marginal(grid, cumulative_scores(density), logs - np.log(total), unknown)

    @quietly
    def logpdf(self, x: Any) -> Array:
        u = np.log(np.maximum(x, np.finfo(float).tiny))
        return self._fine.logpdf(u) - u

    @quietly
    def normal_scores(self, x: Any) -> Array:
        return self._fine.normal_scores(np.log(np.maximum(x, 0)))

    def quantiles_at(self, scores: Array) -> Array:
        return np.exp(self._fine.quantiles_at(scores, -np.inf, np.inf))

    def mean(self) -> Array:
        return np.vecdot(special.softmax(self.logs, axis=-1), np.exp(self.grid))

    def std(self) -> Array:
        relative = np.exp(self.grid) / self.mean()[..., None] - 1
        return self.mean() * np.sqrt(np.vecdot(special.softmax(self.logs, axis=-1), relative**2))

    def mode(self) -> Array:
        grid, logs = self._fine.points, self._fine.log_densities
        peak = np.nan_to_num(logs - grid).argmax(axis=-1, keepdims=True).clip(1, POINTS - 2)
        left, middle, right = (
            np.take_along_axis(logs - grid, peak + step, -1)[..., 0] for step in (-1, 0, 1)
        )
        vertex = ((left - right) / (2 * (left - 2 * middle + right))).clip(-1, 1)
        return np.exp(
            np.take_along_axis(grid, peak, -1)[..., 0] + vertex * (grid[..., 1] - grid[..., 0])
        )

    def draw(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
        normals = rng.standard_normal(shape).clip(-7, 7)
        return np.exp(self._refined(DRAWING_POINTS).quantiles_at(normals))
