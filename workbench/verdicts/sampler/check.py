"""Is the sampler right? Its draws are held against the exact posterior.

Each parameter's normal scores are tested for a shift, a wrong spread, a wrong shape, tails that
they never reach and stray draws. The belief's pivots, which should be independent, are tested for
spread and for dependence. Bonferroni's rule shares the level among the tests.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy import special

from workbench.core import Array, Belief, Normal, Univariate, Values, quietly
from workbench.core.arrays.chains import Chains, Sorted
from workbench.core.arrays.records import blocks, concatenate, take

from .autocorrelation import effective_size
from .check_outcome import Check, Finding
from .dependence import dependence_p_value
from .rounding import float_cells, repeats
from .scores import kolmogorov_distance, normal_scores
from .shape import stray_p_value, unreached, worst_stretch

ALPHA = 0.002
POWER = 0.95
SHIFT = 0.15
"""A pass needs the power to see this shift, in posterior standard deviations…"""
SPREAD = 0.15
"""…and this relative error in spread."""
SHAPE_SHARE, REACH_SHARE, STRAY_SHARE, CHAIN_SHARE = 0.06, 0.04, 0.02, 0.005
"""Of the level. The tests of shift, spread and dependence share the rest."""
FEWEST_DRAWS = 8
FEWEST_VALUES = 100
"""Draws that keep returning to fewer values than this are no sample from a continuous law."""
LONGEST_REST = 100
"""Chains with fewer draws than this may stand still throughout by rejecting every proposal."""
MOST_LUMPED = 0.1


@dataclass(frozen=True)
class Scored:
    """Draws and their normal scores, of shape (fits, columns, chains, draws)."""

    draws: Array
    bounds: Array
    """Of shape (columns, 2)."""
    scores: Array
    pivots: Array
    """Scores that should be independent. The first `known_pivots` are among `scores` too."""
    known_pivots: int
    repeats: Array
    """Of shape (fits, columns)."""
    distance: Array
    lumped: Array
    """Of shape (fits,): whether rounding could hide an error."""
    joint_lumped: Array
    """Whether it spoils the pivots as well."""


def check_chains(chains: Chains, posterior: Belief, alpha: float = ALPHA) -> Check:
    parts = blocks(len(chains.draws), 2**18 // chains.draws[0].size)
    return concatenate(
        [judge(_score(take(chains, rows), take(posterior, rows)), alpha) for rows in parts]
    )


def beyond_chance(failed: int, checks: int, alpha: float) -> bool:
    """Whether a right sampler would fail so many of its checks in under 1% of studies."""
    return failed > 0 and bool(special.bdtrc(failed - 1, checks, alpha) < 0.01)


@quietly
def _score(chains: Chains, posterior: Belief) -> Scored:
    fits, marginals = len(chains.pooled), posterior.marginals()
    scores, facts, start = {}, [], 0
    for parameter in chains.parameters:
        entries = np.s_[:, start : start + parameter.size]
        start += parameter.size
        if not parameter.derived:
            law, series = marginals[parameter.name], take(chains.sorted, entries).rows()
            found, ascending, lumped = normal_scores(law, series)
            scores[parameter.name] = found.reshape(fits, parameter.size, -1)
            each = kolmogorov_distance(ascending), lumped, _repeats(law, series)
            facts.append(np.reshape(each, (3, fits, -1)))
    distance, lumped, copies = np.concatenate(facts, axis=-1)
    known, others = pivot_scores(posterior, chains.values_by_draw(), scores)
    free = [not p.derived for p in chains.parameters for _ in p.columns]
    joined, coarse = by_chain(scores.values(), chains.count), lumped.max(axis=1) > MOST_LUMPED
    return Scored(
        chains.draws[:, free],
        np.array([(p.lower, p.upper) for p in chains.parameters for _ in p.columns])[free],
        joined,
        by_chain([*known, *others], chains.count) if known or others else joined[:, :0],
        sum(part.shape[1] for part in known),
        copies,
        distance.max(axis=1),
        lumped=coarse,
        joint_lumped=coarse,
    )


def by_chain(parts: Iterable[Array], chains: int) -> Array:
    joined = np.concatenate([*parts], axis=1, dtype=np.float32)
    return joined.reshape(*joined.shape[:2], chains, -1)


def _repeats(law: Univariate, series: Sorted) -> Array:
    ties, rests = ((x[:, 1:] == x[:, :-1]).sum(axis=1) for x in (series.ascending, series.values))
    found = np.zeros(len(ties))
    for at in np.flatnonzero(ties > rests):
        draws = series.values[at]
        found[at] = repeats(take(law.flat(), np.s_[at : at + 1]), draws, float_cells(draws))
    return found


def pivot_scores(
    posterior: Belief, values: Values, marginal: dict[str, Array]
) -> tuple[list[Array], list[Array]]:
    """Of shape (fits, entries, all draws): those that are a parameter's own, and the others."""
    known, others = [], []
    for law, pivot in posterior.pivots(values):
        draws, fits = pivot.shape[:2]
        if itself := [name for name in marginal if values[name] is pivot]:
            known.append(marginal[itself[0]])
        elif isinstance(law, Normal):
            others.append(np.moveaxis(law.normal_scores(pivot), 0, -1).reshape(fits, -1, draws))
        else:
            series = np.ascontiguousarray(np.moveaxis(pivot, 0, -1)).reshape(-1, draws)
            others.append(normal_scores(law, Sorted.of(series))[0].reshape(fits, -1, draws))
    return known, others


@quietly
def judge(scored: Scored, alpha: float) -> Check:
    scores, copies = scored.scores, scored.repeats
    columns, total = scores.shape[1], scores[0, 0].size
    shift, spread_ratio = scores.mean(axis=(2, 3)), scores.std(axis=(2, 3))
    chain_ess, shift_df = effective_size(scores)
    ess = 1 / (1 / chain_ess + copies / total)
    spread_p, spread_ess, spread_df = _spread_test(scores, copies)
    cautious = np.fmin(np.fmin(ess, spread_ess), total), np.fmin(shift_df, spread_df)
    stretch, (beyond, reach_p) = worst_stretch(scores, *cautious), unreached(scores, *cautious)
    joint_p, joint_tests = _joint_test(scored)
    tests = (2 * columns + joint_tests) / (
        1 - SHAPE_SHARE - REACH_SHARE - STRAY_SHARE - CHAIN_SHARE
    )
    adjusted = {
        Finding.SHIFT: tests * _two_sided(shift * np.sqrt(ess), shift_df),
        Finding.SPREAD: tests * spread_p,
        Finding.SHAPE: columns / SHAPE_SHARE * stretch.p_value,
        Finding.SHORT: columns / REACH_SHARE * reach_p,
        Finding.STRAY: columns / STRAY_SHARE * stray_p_value(scores),
        Finding.CHAIN: columns / CHAIN_SHARE * _chain_p_value(scores, chain_ess, copies),
        Finding.DEPENDENCE: np.broadcast_to(tests * joint_p[:, None], shift.shape),
    }
    p_value = np.fmin.reduce(np.hstack([*adjusted.values()]), axis=1, initial=1)
    found = {finding: p < alpha for finding, p in adjusted.items()}

    smallest_shift = (_critical_and_margin(shift_df, alpha / tests).sum(axis=0) / np.sqrt(ess)).max(
        axis=1
    )
    critical, margin = _critical_and_margin(spread_df, alpha / tests) * np.sqrt(
        2 / (9 * spread_ess)
    )
    cube_root = (1 + critical) / np.maximum(1 - margin, 0)
    smallest_spread = cube_root.max(axis=1) ** 1.5 - 1

    # One error trips several tests, so the first of these that holds is named. A wrong marginal
    # upsets the pivots, and a shift or a few stray draws raise the mean square.
    misshapen = found[Finding.SHAPE] & ~stretch.explained_by(shift, spread_ratio)
    few_strays = found[Finding.STRAY] & ~(found[Finding.SHAPE] & ~misshapen)
    mostly_shifted = found[Finding.SHIFT] & (np.abs(shift) > np.abs(np.log(spread_ratio)))
    faults = [
        *_faults(scored, rejected=p_value < alpha),
        (Finding.REPEATS, copies > total * np.fmax(1 / FEWEST_VALUES, 10 / chain_ess)),
    ]
    suspects = [
        *faults,
        (Finding.SHIFT, found[Finding.SHIFT] & (np.abs(shift) > 1)),
        (Finding.CHAIN, found[Finding.CHAIN] & ~found[Finding.SHIFT]),
        (Finding.SHAPE, misshapen),
        (Finding.STRAY, few_strays),
        (Finding.SHIFT, mostly_shifted),
        (
            Finding.SHORT,
            found[Finding.SHORT] & (beyond > 3 * _beyond_if_narrow(spread_ratio, total)),
        ),
        (Finding.SPREAD, found[Finding.SPREAD]),
        *found.items(),
    ]
    holds = np.stack([np.broadcast_to(where, shift.shape) for _, where in suspects], axis=1)
    fit, first, failed = np.arange(len(holds)), holds.any(axis=2).argmax(axis=1), holds.any((1, 2))
    departure = np.nan_to_num(np.hypot(shift, np.log(spread_ratio)), nan=np.inf)
    column = np.where(holds[fit, first], departure, -1).argmax(axis=1)
    return Check(
        finding=np.where(failed, np.array([kind for kind, _ in suspects])[first], Finding.NONE),
        column=column,
        powerful=(smallest_shift <= SHIFT) & (smallest_spread <= SPREAD),
        lumped=scored.lumped,
        resampled=(ess < chain_ess / 2).any(axis=1),
        p_value=np.where(failed & (first < len(faults)), 0, p_value),
        smallest_shift=smallest_shift,
        smallest_spread=smallest_spread,
        distance=scored.distance,
        stretch=take(stretch, (fit, column)),
        unreached=beyond[fit, column],
        shift=shift,
        spread_ratio=spread_ratio,
        ess=ess,
    )


def _beyond_if_narrow(spread: Array, draws: int) -> Array:
    """The share of the law that draws of the right shape but this spread would leave unreached."""
    return np.asarray(2 * special.ndtr(spread * special.ndtri(1 / draws)))


def _critical_and_margin(df: Array, level: float) -> Array:
    """In standard errors: where a t test rejects, and how much further an error must be to be
    seen with the power that is stated."""
    critical = -special.stdtrit(df, level / 2)
    margin = special.ndtri(POWER) * np.sqrt(1 + critical**2 / (2 * df))
    # A poorly known ESS also tends to be too large. This allowance is set by simulation.
    return np.array([critical, margin * (1 + (15 / df) ** 2).clip(max=2)])


def _two_sided(statistic: Array, df: Array) -> Array:
    return np.asarray(2 * special.stdtr(df, -np.abs(statistic)))


def _chain_p_value(scores: Array, ess: Array, copies: Array) -> Array:
    """Chains that settle in different places leave a tiny ESS, and so no power, though each has
    plenty. Where the ESS is small, each is tested for a shift by itself."""
    chains, draws = scores.shape[2:]
    p_values = np.ones(ess.shape)
    if chains > 1 and (slow := ess < chains * draws / 10).any():
        own_ess, df = effective_size(scores[slow][:, :, None])
        own_ess = 1 / (1 / own_ess + copies[slow][:, None] / draws)
        each = _two_sided(scores[slow].mean(axis=-1) * np.sqrt(own_ess), df)
        p_values[slow] = chains * np.fmin.reduce(each, axis=-1)
    return p_values


def _spread_test(scores: Array, copies: Array) -> tuple[Array, Array, Array]:
    """The mean square is nearly χ² over its ESS, and its cube root nearly normal."""
    squares = np.square(scores)
    ess, df = effective_size(squares)
    ess = 1 / (1 / ess + copies / scores[0, 0].size)
    # A slow chain that has yet to visit the tails looks both narrower and faster than it is.
    df = np.maximum(df / 3, 1)
    error = np.sqrt(2 / (9 * ess))
    return _two_sided((np.cbrt(squares.mean(axis=(2, 3))) - 1 + error**2) / error, df), ess, df


def _joint_test(scored: Scored) -> tuple[Array, int]:
    """The least p-value about the pivots, and how many tests' worth of the level they get."""
    pivots, count = scored.pivots, scored.pivots.shape[1]
    if count < 2:
        return np.ones(len(pivots)), 0
    if np.isnan(pivots).any():
        pivots = np.nan_to_num(pivots)
    # A draw that is repeated is repeated whole, so every column shows it.
    copies, shares = scored.repeats.min(axis=1), 2 * (count - 1)
    least = dependence_p_value(pivots, copies) / shares
    if count > scored.known_pivots:
        spread_p = _spread_test(pivots[:, scored.known_pivots :], copies[:, None])[0]
        least = np.fmin(least, np.fmin.reduce(spread_p, axis=1))
    return np.where(scored.joint_lumped, 1, least), shares + count - scored.known_pivots


def _faults(scored: Scored, rejected: Array) -> list[tuple[Finding, Array]]:
    """What needs no statistical test, for each column or for each fit."""
    draws, bounds = scored.draws, scored.bounds
    low, high = draws.min(axis=-1), draws.max(axis=-1)
    inside = (low >= bounds[:, :1]) & (high <= bounds[:, 1:]) & np.isfinite(high - low)
    still = (low == high).sum(axis=2) * draws.shape[-1] >= LONGEST_REST
    # The weights tell apart chains whose rounded draws happen to have the same sum.
    marks = np.sort((draws * np.sin(np.arange(1, draws.shape[-1] + 1))).sum(axis=-1), axis=-1)
    copied = (marks[..., 1:] == marks[..., :-1]).any(axis=-1).all(axis=1)
    visible = ~scored.lumped | rejected
    return [
        (Finding.OUTSIDE, ~inside.all(axis=2)),
        (Finding.STILL, still & visible[:, None]),
        (Finding.COPIED, (copied & visible)[:, None]),
        (Finding.IMPOSSIBLE, np.isnan(scored.pivots).any(axis=1).mean(axis=(1, 2))[:, None] > 0.01),
    ]
