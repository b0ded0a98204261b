"""A log density on a grid that is even near its centre and ever wider in the tails.

On such a grid a plain sum is the trapezoid rule, whose error falls exponentially with the step for
a smooth density, however heavy its tails.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from workbench.core.arrays.records import Array
from workbench.core.arrays.special import quietly

type Function = Callable[[Array], Array]
"""Of points with their coordinates on a last axis."""

EVEN_REACH = 3
"""How many standard deviations from the centre the spacing starts to widen."""
NEGLIGIBLE = 25
"""A point whose log mass is this far below the largest holds nothing that matters."""
FINER = 8


def stretched(t: Array) -> Array:
    return EVEN_REACH * np.sinh(t / EVEN_REACH)


def unstretched(z: Array) -> Array:
    return EVEN_REACH * np.arcsinh(z / EVEN_REACH)


@dataclass(frozen=True)
class Frame:
    """Grid coordinates t, with position = centre + factor × stretched(t)."""

    centre: Array
    factor: Array

    def led_by(self, coordinate: int) -> "Frame":
        """The same ellipsoid, turned so that one coordinate depends on the first axis alone."""
        order = np.roll(np.arange(len(self.centre)), -coordinate)
        lower = np.linalg.qr(self.factor[order].T, mode="r").T
        return Frame(self.centre, (lower * np.sign(np.diag(lower)))[order.argsort()])

    def positions(self, t: Array) -> Array:
        return self.centre + stretched(t) @ self.factor.T

    def places(self, positions: Array) -> Array:
        return unstretched((positions - self.centre) @ np.linalg.inv(self.factor).T)

    def log_volume(self, t: Array) -> Array:
        return np.log(np.cosh(t / EVEN_REACH)).sum(axis=-1) + np.linalg.slogdet(self.factor)[1]


def mesh(axes: list[Array]) -> Array:
    return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)


@quietly
def interpolated(axis: Array, logs: Array, at: Array, along: int = 0) -> Array:
    """Between a grid's points. A spline would ring where a log density plunges, so it is fitted to
    the logarithm of the depth below the top."""
    from scipy.interpolate import make_interp_spline

    ceiling = logs.max() + 12
    depths = np.log((ceiling - logs).clip(max=1e4))
    spline = make_interp_spline(axis, depths, min(5, len(axis) - 1), axis=along, check_finite=False)
    cell = axis.searchsorted(at).clip(1, len(axis) - 1)
    highest = np.maximum(logs.take(cell - 1, along), logs.take(cell, along)) + 0.2
    return np.minimum(ceiling - np.exp(spline(at)), highest)


@quietly
def cumulative_scores(masses: Array) -> Array:
    """The CDF along a last axis of evenly spaced masses, as normal scores."""
    total = masses.sum(axis=-1, keepdims=True)
    slope = np.gradient(masses, axis=-1) / 12  # Euler–Maclaurin
    below = masses.cumsum(axis=-1) - masses / 2 - slope
    above = masses[..., ::-1].cumsum(axis=-1)[..., ::-1] - masses / 2 + slope
    return scores_of(below / total, above / total)


def scores_of(below: Array, above: Array) -> Array:
    """From whichever tail is the smaller."""
    scores = special.ndtri(np.minimum(below, above).clip(1e-300)) * np.where(below < above, 1, -1)
    return np.maximum.accumulate(scores, axis=-1)


@dataclass(frozen=True, eq=False)
class Grid:
    frame: Frame
    axes: list[Array]
    step: float
    logs: Array
    """The log density of the grid's own coordinates."""
    log_density: Function

    @classmethod
    def of(cls, log_density: Function, frame: Frame, spans: Array, step: float) -> "Grid":
        """`spans` has each axis's lowest and highest coordinate."""
        axes = [
            np.arange(np.floor(low / step), np.ceil(high / step) + 1) * step for low, high in spans
        ]
        return cls(frame, axes, step, _logs_at(log_density, frame, mesh(axes)), log_density)

    @property
    def positions(self) -> Array:
        return self.frame.positions(mesh(self.axes))

    @cached_property
    def log_mass(self) -> float:
        top = self.logs.max()
        return float(top + np.log(np.exp(self.logs - top).sum() * self.step**self.logs.ndim))

    @cached_property
    def weights(self) -> Array:
        return np.exp(self.logs - self.log_mass) * self.step**self.logs.ndim

    def occupied(self) -> Array:
        """For each axis, the first and the last place that matters."""
        places = np.nonzero(self.logs > self.logs.max() - NEGLIGIBLE)
        return np.array([(each.min(), each.max()) for each in places])

    def mass_at_cliffs(self) -> float:
        """That of the points beside which the density falls to nothing."""
        from scipy.ndimage import binary_dilation

        return float(self.weights[binary_dilation(np.isinf(self.logs))].sum())

    def finer(self, axis: int) -> Array:
        points = self.axes[axis]
        return np.linspace(points[0], points[-1], FINER * (len(points) - 1) + 1)

    @quietly
    def leading_logs(self, count: int) -> Array:
        """Up to a constant, the log density of the first `count` axes alone."""
        return np.log(self.weights.sum(axis=tuple(range(count, self.logs.ndim))))

    @quietly
    def independent_scores(self, positions: Array) -> list[Array]:
        """Each axis's normal score given those before it. All are independent standard normals."""
        from scipy.ndimage import map_coordinates

        starts = np.array([axis[0] for axis in self.axes])
        places = np.moveaxis((self.frame.places(positions) - starts) / self.step, -1, 0)
        places = np.nan_to_num(places)
        return [
            map_coordinates(table, [*places[:axis], FINER * places[axis]], order=3, mode="nearest")
            for axis, table in enumerate(self._conditional_scores)
        ]

    @cached_property
    @quietly
    def _conditional_scores(self) -> list[Array]:
        tables = []
        for axis, points in enumerate(self.axes):
            logs = interpolated(points, self.leading_logs(axis + 1), self.finer(axis), axis)
            logs = np.fmax(logs, -1e4)  # a line with no mass would make the whole spline NaN
            masses = np.exp(logs - logs.max(axis=-1, keepdims=True))
            tables.append(cumulative_scores(masses).clip(-8, 8))
        return tables

    @cached_property
    def _envelope(self) -> Array:
        """Over each cell, a little more than the density at its highest corner."""
        logs = self.logs
        for _ in self.axes:
            logs = np.moveaxis(np.maximum(logs[1:], logs[:-1]), 0, -1)
        return logs + 0.1

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        """Independent positions, by rejection against the density itself."""
        edges = np.exp(self._envelope - self._envelope.max()).cumsum()
        starts, kept = np.array([axis[0] for axis in self.axes]), np.empty((0, len(self.axes)))
        while len(kept) < count:
            tries = (count - len(kept)) * (1 + len(self.axes)) + 16
            cells = edges.searchsorted(rng.random(tries) * edges[-1])
            corners = np.transpose(np.unravel_index(cells, self._envelope.shape))
            t = starts + self.step * (corners + rng.random(corners.shape))
            shortfall = self._envelope.flat[cells] - _logs_at(self.log_density, self.frame, t)
            kept = np.vstack([kept, t[shortfall < rng.exponential(size=tries)]])
        return self.frame.positions(kept[:count])


@quietly
def _logs_at(log_density: Function, frame: Frame, t: Array) -> Array:
    logs = log_density(frame.positions(t)) + frame.log_volume(t)
    return np.where(np.isfinite(logs), logs, -np.inf)
