"""A posterior of up to three parameters, by adaptive quadrature.

Each coordinate gets a grid of its own, turned so that its marginal is a plain sum. A grid grows
until its faces hold no mass, and its step shrinks until the answers stop changing. The stated error
is the last change, which overstates the error of the finer grid that is kept.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from workbench.core.arrays.records import Array, map_arrays
from workbench.core.arrays.special import quietly
from workbench.core.distributions.marginal import Marginal

from .grid import NEGLIGIBLE, Frame, Function, Grid, unstretched
from .marginals import across_axes, along_first_axis, follows_first_axis

MOST_DIMENSIONS = 3
TOLERANCE = 1e-3
"""For quantiles, in posterior standard deviations, and for the logarithm of the evidence."""
SEARCH_STEP = 0.9
FIRST_STEP = 0.6
REFINEMENT = 1.5
FARTHEST = 100
"""In grid coordinates, where this is about 10¹⁵ standard deviations."""
MOST_POINTS = {1: 2**15, 2: 2**19, 3: 2**21}
MOST_NODES = 3000
JUDGED_SCORES = np.linspace(-2.6, 2.6, 14)[:, None]


@dataclass(frozen=True, eq=False)
class Integral:
    log_mass: float
    marginals: Marginal
    """A batch with one for each quantity."""
    errors: Array
    """For each quantity, and last for `log_mass`."""
    grid: Grid
    coarser: Grid

    @property
    def error(self) -> float:
        return float(self.errors.max())

    def nodes(self) -> tuple[Array, Array]:
        """Positions and weights for averaging a smooth function, such as a predictive density.
        Any few of the first are a random sample."""
        weights = self.coarser.weights.ravel()
        kept = np.flatnonzero(weights > 1e-11)
        if len(kept) > MOST_NODES:
            # The lightest are thinned evenly, and those that stay take the weight of the rest.
            floors = np.geomspace(1e-11, 1, 200)
            ordered = np.sort(weights[kept])
            lighter = ordered.searchsorted(floors)
            counts = len(kept) - lighter + np.append(0, ordered.cumsum())[lighter] / floors
            floor = floors[np.argmax(counts <= MOST_NODES)]
            passed = np.floor(0.5 + np.minimum(weights[kept] / floor, 1).cumsum())
            kept, weights = kept[np.diff(passed, prepend=0) > 0], weights.clip(floor)
        kept = kept[
            np.argsort(np.random.default_rng(0).exponential(size=len(kept)) / weights[kept])
        ]
        positions = self.coarser.positions.reshape(weights.size, -1)
        return positions[kept], weights[kept] / weights[kept].sum()


@quietly
def integrate(
    log_density: Function, quantities: Function, peaks: Sequence[Frame], most_points: float = np.inf
) -> Integral | None:
    """None where the mass does not die away, so that the density has no integral.

    Each of `peaks` is a mode with a square root of its covariance. `quantities` gives, on a last
    axis, all whose marginals are wanted.
    """
    dimension = len(peaks[0].centre)
    most_points = min(most_points, MOST_POINTS[dimension])
    frame, peaks = _covering(log_density, peaks)
    frames = [frame.led_by(coordinate) for coordinate in range(dimension)]
    spans = []
    for each in frames:
        if (found := _spans(log_density, each, peaks)) is None:
            return None
        spans.append(found)

    def points(step: float) -> float:
        return max(np.prod(np.ptp(each, axis=1) / step + 2) for each in spans)

    def level(step: float) -> tuple[list[Grid], Marginal]:
        grids = [Grid.of(log_density, *each, step) for each in zip(frames, spans, strict=True)]
        return grids, _marginals(grids, quantities)

    # A grid that steps over a narrow peak would agree with itself, and be wrong.
    needed = min(_resolving_step(each, peak) for each in frames for peak in peaks)
    step = FIRST_STEP
    while step > needed and points(step / REFINEMENT**2) <= most_points:
        step /= REFINEMENT
    unresolved = step > REFINEMENT * needed
    grids, marginals = level(step)
    while True:
        step /= REFINEMENT
        coarser, earlier, (grids, marginals) = grids, marginals, level(step)
        masses = [grid.log_mass for grid in (*grids, *coarser)]
        errors = np.append(_changes(earlier, marginals), np.ptp(masses))
        # Where the density ends in a cliff, two grids can agree by luck.
        errors = np.maximum(errors, 3 * max(grid.mass_at_cliffs() for grid in grids))
        if errors[np.isfinite(errors)].max() < TOLERANCE or points(step / REFINEMENT) > most_points:
            break
    summary = marginals.summary.copy()
    # A moment that has not settled is made by a tail or a pole that no grid holds.
    moved = np.abs(summary - earlier.summary)[:, :2] > 0.02 * _scale(marginals)[
        :, None
    ] + 0.02 * np.abs(summary[:, :2])
    summary[:, :2][moved & np.isfinite(summary[:, :2])] = np.nan
    return Integral(
        float(np.mean(masses[:dimension])),
        replace(marginals, summary=summary),
        np.where(unresolved | np.isnan(errors), np.inf, errors),
        grids[0],
        coarser[0],
    )


def _covering(log_density: Function, peaks: Sequence[Frame]) -> tuple[Frame, list[Frame]]:
    """A frame for the peaks that hold any mass, and those peaks."""
    centres = np.array([peak.centre for peak in peaks])
    logs = log_density(centres) + [np.linalg.slogdet(peak.factor)[1] for peak in peaks]
    kept = np.flatnonzero(logs > np.nanmax(logs) - NEGLIGIBLE / 2).tolist()
    weights = np.exp(logs[kept] - logs[kept].max())
    weights /= weights.sum()
    centre = centres[kept[0]] + weights @ (centres[kept] - centres[kept[0]])
    roots = [
        np.sqrt(weight) * np.column_stack([peaks[at].factor, centres[at] - centre])
        for weight, at in zip(weights, kept, strict=True)
    ]
    factor = np.linalg.qr(np.hstack(roots).T, mode="r").T
    return Frame(centre, factor), [peaks[at] for at in kept]


def _resolving_step(frame: Frame, peak: Frame) -> float:
    """The step at which a grid has a point for each standard deviation of a peak."""
    offsets = np.linalg.solve(frame.factor, peak.centre - frame.centre)
    widths = 1 / np.linalg.norm(np.linalg.solve(peak.factor, frame.factor), axis=0)
    return float((unstretched(np.abs(offsets) + widths) - unstretched(np.abs(offsets))).min())


def _spans(log_density: Function, frame: Frame, peaks: Sequence[Frame]) -> Array | None:
    """Each axis's range, grown until nothing that matters lies on a face."""
    places = frame.places(np.array([peak.centre for peak in peaks]))
    least = np.column_stack([places.min(axis=0) - 2, places.max(axis=0) + 2])
    spans = least + np.array([-4.2, 4.2])
    while True:
        grid = Grid.of(log_density, frame, spans, SEARCH_STEP)
        if not np.isfinite(grid.logs.max()):
            return spans
        occupied = grid.occupied()
        open_faces = occupied == [(0, len(axis) - 1) for axis in grid.axes]
        if not open_faces.any():
            found = np.array([axis[ends] for axis, ends in zip(grid.axes, occupied, strict=True)])
            found += [-SEARCH_STEP, SEARCH_STEP]
            return np.column_stack([np.minimum(found, least)[:, 0], np.maximum(found, least)[:, 1]])
        if (np.abs(spans[open_faces]) >= FARTHEST).any():
            return None
        spans = np.where(open_faces, 1.6 * spans, spans).clip(-FARTHEST, FARTHEST)


def _marginals(grids: list[Grid], quantities: Function) -> Marginal:
    values = [quantities(grid.positions) for grid in grids]
    found = []
    for at in range(values[0].shape[-1]):
        quantity = partial(lambda at, positions: quantities(positions)[..., at], at)
        led = [axis for axis, each in enumerate(values) if follows_first_axis(each[..., at])]
        method, axis = (along_first_axis, led[0]) if led else (across_axes, 0)
        found.append(method(grids[axis], quantity, values[axis][..., at]))
    return map_arrays(lambda *each: np.stack(each), *found)


def _scale(law: Marginal) -> Array:
    """The standard deviation of a normal with the same central interval."""
    return np.ptp(law.quantiles_at(np.array([[-2.0], [2.0]])), axis=0) / 4


def _changes(earlier: Marginal, later: Marginal) -> Array:
    """How far quantiles moved. In a long tail a move is measured by the probability that it holds,
    as the normal's standard deviations that hold as much."""
    before = earlier.quantiles_at(JUDGED_SCORES)
    plain = np.abs(later.quantiles_at(JUDGED_SCORES) - before) / _scale(later)
    return np.fmin(plain, np.abs(later.normal_scores(before) - JUDGED_SCORES)).max(axis=0)
