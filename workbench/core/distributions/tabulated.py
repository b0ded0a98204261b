"""Posteriors with no closed form, by quadrature on a grid that finds the mass."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from workbench.core.arrays.records import Array
from workbench.core.arrays.special import quietly

from .distribution import Univariate

NEGLIGIBLE = 34
"""Mass whose log density is this far below the peak's is left off the grid."""
FINE_POINTS = 2049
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
class LogTabulated(Univariate):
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
    def _fine(self) -> tuple[Array, Array, Array]:
        return self._refined(FINE_POINTS)

    @quietly
    def _refined(self, points: int) -> tuple[Array, Array, Array]:
        """A finer grid, the log density on it, and the CDF as normal scores."""
        from scipy.interpolate import CubicSpline

        logs = np.nan_to_num(
            (self.logs - self.logs.max(axis=-1, keepdims=True)).clip(-20 * NEGLIGIBLE)
        )
        logs = CubicSpline(np.linspace(0, 1, logs.shape[-1]), logs, axis=-1)(
            np.linspace(0, 1, points)
        )
        grid = np.linspace(self.grid[..., 0], self.grid[..., -1], points, axis=-1)
        density = np.exp(logs)
        total = density.sum(axis=-1, keepdims=True)
        slope = np.gradient(density, axis=-1) / 12  # Euler–Maclaurin
        below = (density.cumsum(axis=-1) - density / 2 - slope) / total
        above = (density[..., ::-1].cumsum(axis=-1)[..., ::-1] - density / 2 + slope) / total
        scores = np.where(
            below < 0.5, special.ndtri(below.clip(1e-300)), -special.ndtri(above.clip(1e-300))
        )
        return grid, logs - np.log(total * (grid[..., 1:2] - grid[..., :1])), scores

    def _interpolate(
        self, x: Array, known: Array, wanted: Array, beyond: tuple[float, float]
    ) -> Array:
        x = np.broadcast_to(x, np.broadcast_shapes(np.shape(x), self.batch_shape))
        result = np.empty(x.shape)
        for fit in np.ndindex(self.batch_shape):
            result[..., *fit] = np.interp(x[..., *fit], known[fit], wanted[fit], *beyond)
        return np.where(np.isnan(self.grid[..., 0]), np.nan, result)[()]

    @quietly
    def logpdf(self, x: Any) -> Array:
        u = np.log(np.maximum(x, np.finfo(float).tiny))
        return self._interpolate(u, self._fine[0], self._fine[1], (-np.inf, -np.inf)) - u

    @quietly
    def normal_scores(self, x: Any) -> Array:
        return self._interpolate(np.log(np.maximum(x, 0)), self._fine[0], self._fine[2], (-37, 37))

    def cdf(self, x: Any) -> Array:
        return special.ndtr(self.normal_scores(x))

    def sf(self, x: Any) -> Array:
        return special.ndtr(-self.normal_scores(x))

    def ppf(self, q: Any) -> Array:
        return self.quantiles_at(special.ndtri(q))

    def isf(self, q: Any) -> Array:
        return self.quantiles_at(-special.ndtri(q))

    def quantiles_at(self, scores: Array) -> Array:
        return np.exp(self._interpolate(scores, self._fine[2], self._fine[0], (-np.inf, np.inf)))

    def mean(self) -> Array:
        return np.vecdot(special.softmax(self.logs, axis=-1), np.exp(self.grid))

    def std(self) -> Array:
        relative = np.exp(self.grid) / self.mean()[..., None] - 1
        return self.mean() * np.sqrt(np.vecdot(special.softmax(self.logs, axis=-1), relative**2))

    def mode(self) -> Array:
        grid, logs, _ = self._fine
        peak = np.nan_to_num(logs - grid).argmax(axis=-1, keepdims=True).clip(1, FINE_POINTS - 2)
        left, middle, right = (
            np.take_along_axis(logs - grid, peak + step, -1)[..., 0] for step in (-1, 0, 1)
        )
        vertex = ((left - right) / (2 * (left - 2 * middle + right))).clip(-1, 1)
        return np.exp(
            np.take_along_axis(grid, peak, -1)[..., 0] + vertex * (grid[..., 1] - grid[..., 0])
        )

    def draw(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
        grid, _, scores = self._refined(DRAWING_POINTS)
        normals = rng.standard_normal(shape).clip(-7, 7)
        return np.exp(self._interpolate(normals, scores, grid, (-np.inf, np.inf)))
