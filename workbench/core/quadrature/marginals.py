"""The distribution of a quantity, from a density on a grid."""

import numpy as np
from scipy import special

from workbench.core.arrays.records import Array
from workbench.core.arrays.special import LOG_2PI, quietly
from workbench.core.distributions.marginal import POINTS, Marginal

from .grid import Function, Grid, cumulative_scores, interpolated, mesh, scores_of

LEVELS = special.ndtr(np.linspace(-6.2, 0, 63))
TAIL_SCORES = np.array([3.5, 4.7, 5.9])
"""Between these, the tail's power says which moments exist."""


def follows_first_axis(values: Array) -> bool:
    """Whether a quantity, given on a whole grid, is a monotone function of the first axis."""
    lines = values.reshape(len(values), -1)
    if not (lines == lines[:, :1]).all():
        return False
    return bool((lines[1:, 0] >= lines[:-1, 0]).all() or (lines[1:, 0] <= lines[:-1, 0]).all())


@quietly
def along_first_axis(grid: Grid, quantity: Function, values: Array) -> Marginal:
    """The other axes are summed out, which leaves a smooth curve."""
    axis = grid.axes[0]
    t = np.linspace(axis[0], axis[-1], max(POINTS, 16 * len(axis)))
    logs = interpolated(axis, grid.leading_logs(1), t)
    logs -= np.log(np.exp(logs).sum() * (t[1] - t[0]))
    scores = cumulative_scores(np.exp(logs))
    # The table's points are shared between even steps of t and even steps of the score.
    progress = np.linspace(0, 7, len(t)) + scores.clip(-7, 7)
    kept = np.interp(np.linspace(progress[0], progress[-1], POINTS), progress, t)
    places = np.pad(kept[:, None], [(0, 0), (0, len(grid.axes) - 1)])
    points = quantity(grid.frame.positions(places))
    slopes = np.gradient(points, kept)
    table = np.array([points, np.interp(kept, t, scores), np.interp(kept, t, logs)])
    table[2] -= np.log(np.abs(slopes))
    if points[0] > points[-1]:
        table = table[:, ::-1] * [[1], [-1], [1]]
    return _summarised(table[0], table[1], table[2], grid, values, 0.003)


@quietly
def across_axes(grid: Grid, quantity: Function, values: Array) -> Marginal:
    """The grid is cut into short segments along the axis on which the quantity changes most. Each
    segment spreads its mass evenly between the quantity's values at its ends."""
    from scipy.interpolate import PchipInterpolator

    changes = [np.abs(np.gradient(values, axis=axis)) for axis in range(values.ndim)]
    along = int(np.argmax([np.nansum(grid.weights * each / sum(changes)) for each in changes]))
    fine = grid.finer(along)
    logs = interpolated(grid.axes[along], grid.logs, (fine[1:] + fine[:-1]) / 2, along)
    masses = np.moveaxis(np.exp(logs - logs.max()), along, -1)
    t = np.moveaxis(mesh([*grid.axes[:along], fine, *grid.axes[along + 1 :]]), along, -2)
    matters = masses > 1e-13
    ends = np.full(t.shape[:-1], np.nan)
    needed = np.logical_or(*(np.insert(matters, at, False, -1) for at in (0, len(fine) - 1)))
    ends[needed] = quantity(grid.frame.positions(t[needed]))
    matters &= np.isfinite(ends[..., 1:] - ends[..., :-1])
    low, high = (pick(ends[..., 1:], ends[..., :-1])[matters] for pick in (np.minimum, np.maximum))
    masses = masses[matters] / masses[matters].sum()

    order = (middles := (low + high) / 2).argsort()
    shares = masses[order].cumsum() - masses[order] / 2
    levels = np.unique(np.interp([*LEVELS, *(1 - LEVELS[:-1])], shares, middles[order]))
    first, last = levels.searchsorted(low, "right"), levels.searchsorted(high, "left")
    last = np.maximum(first, last)
    # Every pair of a segment and a level that cuts it.
    cut = np.repeat(np.arange(len(low)), last - first)
    level = first[cut] + np.arange(len(cut)) - (np.cumsum(last - first) - (last - first))[cut]
    share = (levels[level] - low[cut]) / (high - low)[cut]
    count = len(levels)
    below = np.bincount(last, masses, count + 1).cumsum()[:-1]
    above = np.bincount(first, masses, count + 1)[::-1].cumsum()[::-1][1:]
    scores = scores_of(
        below + np.bincount(level, masses[cut] * share, count),
        above + np.bincount(level, masses[cut] * (1 - share), count),
    )
    scores, distinct = np.unique(scores, return_index=True)
    levels, scores = (each[np.abs(scores) < 7] for each in (levels[distinct], scores))
    if len(scores) < 8:
        return Marginal.undefined()
    curve, even = PchipInterpolator(scores, levels), np.linspace(scores[0], scores[-1], POINTS)
    points = curve(even)
    # Differences over a few levels, as those between neighbours are rough.
    wider = np.array([even - 0.1, even + 0.1]).clip(even[0], even[-1])
    slopes = np.diff(curve(wider), axis=0)[0] / (wider[1] - wider[0])
    return _summarised(points, even, -(even**2 + LOG_2PI) / 2 - np.log(slopes), grid, values, 0.15)


def _summarised(
    points: Array, scores: Array, logs: Array, grid: Grid, values: Array, summit: float
) -> Marginal:
    """`summit` is how far below its top the log density is followed, to place the mode."""
    logs = np.nan_to_num(logs, nan=-1e4, posinf=700, neginf=-1e4)
    matters = (grid.weights > 0) & np.isfinite(values)
    weights, values = grid.weights[matters], values[matters]
    median = np.interp(0, scores, points)
    mean = float(median + weights @ (values - median))
    sd = float(np.sqrt(weights @ (values - mean) ** 2))
    powers = np.array([_tail_powers(points - median, scores, side) for side in (-1, 1)])
    lower, upper = powers[:, -1]
    # A tail that steepens, as a lognormal's does, has its moments, but too far out to reach.
    beyond = np.nan if (np.divide(*powers[powers[:, -1].argmin()]) < 0.9) else np.inf
    if min(lower, upper) < 2.05:
        sd = beyond
    if min(lower, upper) < 1.05:
        mean = np.nan if max(lower, upper) < 1.05 else beyond if upper < lower else -beyond
    return Marginal(points, scores, logs, np.array([mean, sd, _mode(points, scores, logs, summit)]))


def _tail_powers(offsets: Array, scores: Array, side: int) -> Array:
    """A tail that falls as 1 / xᵃ has only the moments of orders below a."""
    reach = np.diff(np.log(np.abs(np.interp(side * TAIL_SCORES, scores, offsets))))
    return np.where(reach > 0, -np.diff(special.log_ndtr(-TAIL_SCORES)) / reach, np.inf)


def _mode(points: Array, scores: Array, logs: Array, summit: float) -> float:
    """NaN where the density is highest at an end."""
    inside = np.flatnonzero(np.abs(scores) < 5)
    if not len(inside):
        return np.nan
    top = inside[logs[inside].argmax()]
    lower = inside[logs[inside] < logs[top] - summit]
    before, after = lower[lower < top], lower[lower > top]
    if not len(before) or not len(after):
        return np.nan
    near = np.arange(before[-1], after[0] + 1)
    if len(np.unique(points[near])) < 7 or not 1e-150 < np.ptp(points[near]) < 1e150:
        return float(points[top])
    x, curve = np.polynomial.Polynomial.fit(points[near], logs[near], 4).linspace(2001)
    return float(x[curve.argmax()])
