"""Maximum likelihood for one data set: the likelihood alone, with no prior and no Jacobian."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy import special

from workbench.core import Array, quietly
from workbench.core.errors import listed
from workbench.core.parameters import column_names
from workbench.core.status import Outcome
from workbench.programs.compiled import MOST_SEARCHED
from workbench.programs.sample import Sample

from . import peaks

STEP = 1e-3
"""For differences, in standard errors."""
UNDERFLOWING = 1e-100
"""So near a limit, a climb stalls on rounding before it can be seen to close in."""


@dataclass(frozen=True)
class Maximum:
    outcome: Outcome
    estimate: Array
    """Of each column. One that runs off is at its bound, which may be infinite."""
    reached: Array
    """The columns where the search stopped. At a boundary, these predict as the limit does."""
    search: str = ""
    position: Array | None = None
    factor: Array | None = None
    """A square root of the position's covariance, where the peak is smooth."""
    is_endless: bool = False
    """Whether the likelihood has no upper bound."""

    def slopes(self, sample: Sample) -> Array:
        """Each column's change for a standard error along each axis, of shape (axes, columns)."""
        assert self.factor is not None
        ahead, behind = sample.columns(
            self.position + np.multiply.outer([STEP, -STEP], self.factor.T)
        )
        return (ahead - behind) / (2 * STEP)

    @quietly
    def interval(self, sample: Sample, level: float) -> Array:
        """Wald's, taken on the unconstrained scale, so that it keeps to a parameter's range."""
        if self.factor is None:
            return np.full((2, len(self.estimate)), np.nan)
        slopes = self.slopes(sample)
        steepest = np.nan_to_num(slopes / np.linalg.norm(slopes, axis=0)).T @ self.factor.T
        reach = special.ndtri((1 + level) / 2) * np.linspace(-1, 1, 9)
        along = np.diagonal(
            sample.columns(self.position + np.multiply.outer(reach, steepest)), 0, 1, 2
        )
        return np.where(steepest.any(axis=1), [along.min(axis=0), along.max(axis=0)], np.nan)


def no_maximum(columns: int, reason: str) -> Maximum:
    return Maximum(Outcome("undefined", reason), *np.full((2, columns), np.nan))


@quietly
def maximise(sample: Sample) -> Maximum:
    names = np.array(column_names(sample.reading.parameters))
    undefined, heights = partial(no_maximum, len(names)), partial(sample.heights, with_prior=False)
    if absent := sample.compiled.graphs.absent_from_likelihood():
        them = "it" if len(absent) == 1 else "them"
        return undefined(
            f"The likelihood does not involve {listed(absent)}, so the data alone cannot estimate "
            f"{them}. Only the prior links {them} to the data."
        )
    if sample.compiled.is_large:
        return undefined(
            f"The likelihood is searched for up to {MOST_SEARCHED} parameters, and this model has "
            f"{len(sample.reading.start):,}."
        )
    if not (climbs := sample.search(with_prior=False)):
        return undefined("The likelihood is zero wherever it was tried.")
    highest = partial(heights, side=1)
    floor = climbs[0].height - peaks.tie_gap(highest, climbs[0])
    tied = [each for each in climbs if each.height > floor]
    best = next((each for each in tied if each.level), tied[0])
    search = f"Newton's method reached this height from {len(tied)} of {len(climbs)} starts"
    reached = sample.columns(best.position)
    running = [(each, way) for each in tied if (way := peaks.run_off(highest, each)) is not None]

    if not running and peaks.is_smooth(heights, best):
        found = Maximum(Outcome("ok"), reached, reached, search, best.position, best.factor)
        errors = np.linalg.norm(found.slopes(sample), axis=0)
        others = sample.columns(np.array([each.position for each in tied]))
        if (differs := (np.abs(others - reached) > 0.1 * errors + 1e-12).any(axis=0)).any():
            return undefined(
                f"The likelihood has equally high peaks at different values of "
                f"{listed(names[differs])}, so it does not identify one."
            )
        return found

    if len(loose := _unidentified(sample, tied, names)):
        return undefined(
            f"The likelihood does not identify {listed(loose)}: other values fit any data on these "
            "rows exactly as well."
        )
    if running:
        climb, way = running[0]
        hessian = sample.slopes(np.tile(_midway(climb), (peaks.STARTS, 1)), False)[2][0]
        travel = np.abs(way) * np.sqrt(np.abs(np.diag(hessian)))
        way = np.where(travel > 1e-3 * travel.max(), way, 0)
        found = _at_boundary(sample, climb.position + np.outer([-1, 0, 1, 3], way), names, search)
        return replace(found, is_endless=_is_spiked(sample, best))
    if _has_collapsed(sample, best, reached):
        way = best.position - best.path[best.last_below(10 * sample.compiled.terms) or 0]
        way = np.where(np.abs(way) > 2, way, 0) / 4
        found = _at_boundary(sample, best.position + np.outer([-4, -3, -2, 0], way), names, search)
        return replace(found, is_endless=True)
    return _at_kink(sample, best, names)


def _bounds(sample: Sample) -> Array:
    return np.array([(p.lower, p.upper) for p in sample.reading.parameters for _ in p.columns]).T


def _approaches(names: Array, limits: Array) -> str:
    words = {np.inf: "∞", -np.inf: "−∞"}
    each = zip(names, limits, strict=True)
    return listed(f"{name} goes to {words.get(limit, f'{limit:g}')}" for name, limit in each)


def _rounding(sample: Sample) -> float:
    return 1e-13 * np.abs(sample.data[np.isfinite(sample.data)]).max(initial=1e-100)


def _is_spiked(sample: Sample, best: peaks.Climb) -> bool:
    """Whether the density is higher than any spread that the data could show would make it."""
    return bool(best.height > -np.log(_rounding(sample)) * sample.compiled.terms > 0)


def _has_collapsed(sample: Sample, best: peaks.Climb, reached: Array) -> bool:
    """Whether a scale has shrunk to the rounding error of the data."""
    return _is_spiked(sample, best) or bool(
        (reached - _bounds(sample)[0] < _rounding(sample)).any()
    )


def _midway(climb: peaks.Climb) -> Array:
    """A point that fits well, before any probability has rounded to 0 or 1."""
    before = climb.last_below(1)
    return climb.path[0 if before is None else min(before + 1, len(climb.path) - 1)]


def _unidentified(sample: Sample, climbs: list[peaks.Climb], names: Array) -> Array:
    """The columns that can move while every observation's distribution stays as it is. That must
    hold at each point tried, since at a special one it can hold of any model."""
    if sample.reading.data_potentials:
        return names[:0]
    moving = np.full(len(names), True)
    for point in [*map(_midway, climbs[:2]), *(each.path[0] for each in climbs[:2])]:
        jacobian = np.nan_to_num(
            sample.compiled.sensitivity(sample.data, point), posinf=0, neginf=0
        )
        for axis in (1, 0):
            scale = np.abs(jacobian).max(axis=axis, keepdims=True)
            jacobian = jacobian / (scale := np.where(scale > 0, scale, 1))
        square = np.linalg.qr(np.vstack([jacobian, np.zeros((len(point),) * 2)]), mode="r")
        _, sizes, axes = np.linalg.svd(square)
        free = axes[sizes <= 1e-12 * sizes[0]]
        if not len(free):
            return names[:0]
        involved = np.abs(free).max(axis=0) > 1e-6
        nudged = sample.columns(point + 1e-3 * involved * np.linspace(1, 2, len(point)))
        moving = moving if (now := moving & (nudged != sample.columns(point))).sum() == 0 else now
    return names[np.flatnonzero(moving[: sample.reading.free_entries])]


def _at_boundary(sample: Sample, way_out: Array, names: Array, search: str) -> Maximum:
    """`way_out` is four positions on a line, the last twice as far on as the others are apart."""
    before, here, on, far = sample.columns(way_out)
    lower, upper = _bounds(sample)
    grows = ~(np.abs(far - on) <= np.abs(on - here) + 1e-6 * np.abs(here))
    ends = [lower, upper, np.zeros(len(here))]
    closes = [
        (np.abs(far - end) < 0.1 * np.abs(before - end)) | (np.abs(here - end) < UNDERFLOWING)
        for end in ends
    ]
    limits = np.select([*closes, grows], [*ends, np.sign(on - here) * np.inf], here)
    moving = np.isinf(limits) | (limits == lower) | (limits == upper)
    reason = "The likelihood is highest at the edge of the parameters' range."
    if moving.any():
        reason = f"The likelihood keeps rising as {_approaches(names[moving], limits[moving])}."
    if np.isinf(limits).any() and sample.compiled.graphs.has_binary_outcome():
        reason += " The outcomes are separated: some rows can be predicted perfectly."
    # A limit that the model accepts, such as a probability of 0, predicts for itself.
    free = sample.reading.free_entries
    exact = np.where(np.isfinite(limits), limits, here)
    before_limit, at_limit = sample.log_parts(np.array([here, exact])[:, :free])[1]
    reached = exact if abs(at_limit - before_limit) < 1e-6 else here
    return Maximum(Outcome("boundary", reason), limits, reached, search)


def _not_identified(shape: str, loose: Array, names: Array) -> Maximum:
    what = listed(loose) or "its parameters"
    return no_maximum(len(names), f"The likelihood {shape}, so it does not identify {what}.")


def _at_kink(sample: Sample, best: peaks.Climb, names: Array) -> Maximum:
    """A peak with no curvature, as a Laplace or a uniform likelihood has, is found without slopes.
    Wald's interval does not hold there."""
    from scipy.optimize import minimize

    heights = partial(sample.heights, with_prior=False)
    factor, position, height = peaks.frame(heights, best), best.position, best.height
    size, settled = len(position), False

    def depth(origin: Array, z: Array) -> float:
        return float(np.nan_to_num(-heights(origin + factor @ z), nan=np.inf))

    for _ in range(6 if size <= 10 else 0):
        simplex = np.vstack([np.zeros(size), np.eye(size)])
        options: Any = {"initial_simplex": simplex, "xatol": 1e-9, "fatol": 1e-11}
        found = minimize(
            partial(depth, position), simplex[0], method="Nelder-Mead", options=options
        )
        settled = bool(found.success and -found.fun < height + 1e-9)
        position, height = position + factor @ found.x, -found.fun
        if settled:
            break
    reached, search = sample.columns(position), "the peak has a kink or is very flat"
    if not settled:
        reason = "The likelihood was still rising when the search stopped."
        return Maximum(Outcome("unconverged", reason), reached, reached, "no peak was reached")
    sides = position + 1e-3 * np.vstack([factor.T, -factor.T])
    if (level := heights(sides) > height - 1e-11 * max(1, abs(height))).any():
        loose = names[(sample.columns(sides[level]) != reached).any(axis=0)]
        return _not_identified("is level at its top", loose, names)
    others = [each for each in sample.search(False) if each.height > height - peaks.TIE]
    gaps = np.array([np.linalg.solve(factor, each.position - position) for each in others])
    if len(others) and np.abs(gaps).max() > 0.1:
        moved = sample.columns(others[np.abs(gaps).max(axis=1).argmax()].position)
        loose = names[~np.isclose(moved, reached, 1e-4, 0)]
        return _not_identified("has a ridge", loose, names)
    return Maximum(Outcome("ok"), reached, reached, search)
