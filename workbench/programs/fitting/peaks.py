"""The highest point of a likelihood or a posterior, and what kind of point it is.

Newton's method takes a few starts at once. It is indifferent to the units of a column, which
SciPy's trust regions are not, and its path shows whether an estimate is running off.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from workbench.core import Array, quietly

type Slopes = Callable[[Array], tuple[Array, Array, Array]]
"""From points to their heights, gradients and Hessians."""
type Heights = Callable[[Array], Array]

STARTS = 4
MOST_STEPS = 300
MOST_IDLE = 16
PRECISE = 1e-15
"""The gain in log density under which a climb is over."""
TIE = 1e-7
"""Peaks whose log densities are this close are equally high."""
PROBE = 0.05
SCANNED = np.geomspace(1.5, 3e4, 42)
"""Both in standard errors."""
MOST_SCANNED = 6


@dataclass(frozen=True)
class Climb:
    path: Array
    heights: Array
    hessian: Array
    level: bool
    """Whether it ended where the gradient vanishes."""
    stopped: bool
    """Whether it ended by itself, and not for want of steps."""

    @property
    def position(self) -> Array:
        return self.path[-1]

    @property
    def height(self) -> float:
        return float(self.heights[-1])

    def last_below(self, gap: float) -> int | None:
        """The last step that was more than `gap` below the end."""
        lower = np.flatnonzero(self.heights < self.height - gap)
        return int(lower[-1]) if len(lower) else None

    @cached_property
    @quietly
    def factor(self) -> Array | None:
        """A square root of the inverse curvature, where that is positive."""
        scale, curvatures, axes = _principal(-self.hessian)
        if not self.level or not curvatures.min() > 1e-14:
            return None
        return axes / np.sqrt(curvatures) / scale[:, None]

    @quietly
    def flattest(self) -> Array:
        scale, curvatures, axes = _principal(-self.hessian)
        return axes[:, curvatures.argmin()] / scale


def _principal(matrices: Array) -> tuple[Array, Array, Array]:
    """Eigenvalues and eigenvectors after scaling to a unit diagonal, with that scale first."""
    scale = np.sqrt(np.abs(np.diagonal(matrices, 0, -2, -1)))
    scale = np.where(scale > 1e-150, scale, 1)
    scaled = matrices / scale[..., None] / scale[..., None, :]
    return scale, *np.linalg.eigh(np.where(np.isfinite(scaled), scaled, 0))


@quietly
def climb(
    slopes: Slopes, starts: Array, tolerance: float = PRECISE, most_steps: int = MOST_STEPS
) -> list[Climb]:
    """From each start at which the density is positive, highest first."""
    x, (height, gradient, hessian) = starts, slopes(starts)
    usable = np.isfinite(height + gradient.sum(axis=1) + hessian.sum(axis=(1, 2)))
    stretch, idle, identity = np.ones(len(x)), np.zeros(len(x)), np.eye(x.shape[1])
    path, heights = [x], [height]
    for _ in range(most_steps):
        # Where there is no curvature, this keeps a step within ten times the distance from 0.
        damping = np.abs(gradient) / (10 + 10 * np.abs(x))
        scale, curvatures, axes = _principal(damping[:, None] * identity - hessian)
        along = np.vecmat(gradient / scale, axes)
        moves = along / np.maximum(np.abs(curvatures), 1e-14)
        gain = np.vecdot(along, moves) / 2
        level = gain < tolerance
        done = ~usable | level | (idle >= MOST_IDLE)
        if done.all():
            break
        trial = np.where(done[:, None], x, x + stretch[:, None] * np.matvec(axes, moves) / scale)
        new = slopes(trial)
        rise = new[0] - height
        taken = (rise >= -1e-14 * np.abs(height)) & ~done
        taken &= np.isfinite(rise + new[1].sum(axis=1) + new[2].sum(axis=(1, 2)))
        hurried = (rise > np.maximum(1.1 * gain, 1)) & (stretch >= 1)
        stretch *= np.where(taken, np.where(hurried, 2, np.minimum(4, 1 / stretch)), 0.25)
        idle = np.where(taken & (rise > 1e-14 * np.abs(height)), 0, idle + 1)
        x = np.where(taken[:, None], trial, x)
        height = np.where(taken, new[0], height)
        gradient = np.where(taken[:, None], new[1], gradient)
        hessian = np.where(taken[:, None, None], new[2], hessian)
        path.append(x)
        heights.append(height)
    level |= done & (gain < 1e-7)  # rounding ended it
    paths, rises = np.stack(path, axis=1), np.stack(heights, axis=1)
    found = [
        Climb(paths[at], rises[at], hessian[at], bool(level[at]), bool(done[at]))
        for at in np.flatnonzero(usable)
    ]
    return highest_first(found)


def highest_first(climbs: list[Climb]) -> list[Climb]:
    return sorted(climbs, key=lambda each: -each.height)


@quietly
def scattered(slopes: Slopes, centre: Array, size: int, rng: np.random.Generator) -> Array:
    """Starts around `centre`, nearer along coordinates to which a single row is sensitive, as it
    is to the coefficient of a column of large numbers."""
    hessian = slopes(np.tile(centre, (STARTS, 1)))[2][0]
    reach = np.nan_to_num(np.sqrt(size / np.abs(np.diag(hessian))), nan=1).clip(max=1)
    offsets = rng.uniform(-1, 1, (STARTS, len(centre))) * reach
    return centre + offsets * np.array([0.01, 1, 1, 1])[:, None]


@quietly
def search(
    slopes: Slopes, heights: Heights, starts: Array, rng: np.random.Generator
) -> list[Climb]:
    """From `starts`, then from both sides of the best peak, and then from any rise beyond it."""
    climbs = climb(slopes, starts)
    if not climbs or not climbs[0].stopped:
        return climbs
    best, factor = climbs[0], frame(heights, climbs[0])
    directions = rng.standard_normal((2, len(factor)))
    offsets = directions * ([4, 15] / np.linalg.norm(directions, axis=1))[:, None] @ factor.T
    climbs += climb(slopes, best.position + np.vstack([offsets, -offsets]))
    return highest_first(climbs + further_climbs(slopes, heights, best, factor, PRECISE))


@quietly
def further_climbs(
    slopes: Slopes, heights: Heights, peak: Climb, factor: Array, tolerance: float
) -> list[Climb]:
    """From where the density rises again, as each coordinate moves away and the others follow."""
    axes = (factor @ factor.T / np.linalg.norm(factor, axis=1)).T[:MOST_SCANNED]
    lines = peak.position + np.multiply.outer(SCANNED, np.vstack([axes, -axes]))
    along = heights(lines)
    rises = (along[1:-1] > along[:-2] + 1e-3) & (along[1:-1] >= along[2:])
    if not rises.any():
        return []
    highest = lines[1:-1][rises][np.argsort(-along[1:-1][rises])]
    return climb(slopes, np.resize(highest, (STARTS, len(factor))), tolerance)


def _drops(heights: Heights, peak: Climb, steps: Array) -> Array:
    """How far the density falls at each step, and at its opposite."""
    found = heights(peak.position + np.vstack([steps, -steps]))
    return peak.height - np.nan_to_num(found, nan=-np.inf, neginf=-np.inf).reshape(2, -1)


@quietly
def is_smooth(heights: Heights, peak: Climb) -> bool:
    """Whether the density falls away on every side as its curvature says."""
    if (factor := peak.factor) is None:
        return False
    ratios = _drops(heights, peak, PROBE * factor.T) / (PROBE**2 / 2)
    return bool(((ratios > 0.3) & (ratios < 3)).all())


@quietly
def frame(heights: Heights, peak: Climb) -> Array:
    """A square root of the peak's covariance. Where curvature misleads, as at a kink, it is how
    far each coordinate goes before the density has fallen by a half in logs."""
    factor = peak.factor
    if factor is not None and is_smooth(heights, peak):
        return factor
    distances, axes = 2.0 ** np.arange(-40, 41), np.eye(len(peak.position))
    steps = (distances[:, None, None] * axes).reshape(-1, len(axes))
    fallen = _drops(heights, peak, steps).min(axis=0).reshape(len(distances), -1) > 0.35
    return np.diag(np.where(fallen.any(axis=0), distances[fallen.argmax(axis=0)], 1))


def tie_gap(highest: Heights, peak: Climb) -> float:
    """How far below a peak a height must be, to be told from it. `highest` gives the most that
    rounding allows, where a climb's heights are the least."""
    rounding = float(highest(peak.position[None])[0]) - peak.height
    return max(TIE * max(1, 1e-4 * abs(peak.height)), 10 * rounding)


@quietly
def run_off(heights: Heights, peak: Climb) -> Array | None:
    """The direction in which the density approaches its highest value without reaching it. Going
    on past a true peak, by as much again, would lose what the last steps gained.

    Rounding can end such a climb early, so one with no smooth peak is also judged more coarsely.
    `heights` are as `tie_gap` takes them.
    """
    fine = tie_gap(heights, peak)
    for gap in (fine, max(fine, 1e-2)) if peak.stopped else ():
        if (earlier := peak.last_below(gap)) is None or (gap > fine and is_smooth(heights, peak)):
            break
        direction = peak.position - peak.path[earlier]
        allowed = min((peak.height - peak.heights[earlier]) / 10, 1e3 * gap, 2e-3)
        if (heights(peak.position + np.outer([0.5, 1], direction)) > peak.height - allowed).all():
            return direction
    return None
