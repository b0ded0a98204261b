"""Is the sampler right? Its draws are held against the exact posterior.

Each parameter's normal scores are tested for a shift and for a wrong spread. The belief's pivots,
which should be independent, are tested for spread and for two kinds of dependence on their
neighbours. Bonferroni's rule shares the level among the tests.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy import special

from workbench.core import Array, Belief, Normal, quietly
from workbench.core.fit import Chains, Sorted
from workbench.core.records import blocks, concatenate, take

from .autocorrelation import effective_size
from .scores import kolmogorov_distance, normal_scores

ALPHA = 0.002
POWER = 0.95
SHIFT = 0.15
"""A pass needs the power to see this shift, in posterior standard deviations…"""
SPREAD = 0.15
"""…and this relative error in spread."""
FEWEST_DRAWS = 8
MOST_LUMPED = 0.1

FAULTS = (
    "",
    "Some draws are not finite, or lie outside the parameter's range.",
    "A chain's draws never move.",
    "Two chains are copies of one another; give each its own seed.",
)


@dataclass(frozen=True)
class Check:
    """Arrays of shape (fits,), or (fits, columns) for those about each free parameter."""

    failed: Array
    powerful: Array
    fault: Array
    lumped: Array
    p_value: Array
    """Adjusted for the number of tests."""
    worst_test: Array
    smallest_shift: Array
    smallest_spread: Array
    distance: Array
    shift: Array
    spread_ratio: Array
    ess: Array

    @property
    def passed(self) -> Array:
        return ~self.failed & self.powerful & ~self.lumped

    def verdict(self, fit: int) -> str:
        return "fail" if self.failed[fit] else "pass" if self.passed[fit] else "inconclusive"

    def reason(self, fit: int, columns: list[str]) -> str:
        if self.fault[fit]:
            return FAULTS[self.fault[fit]]
        if self.failed[fit]:
            kind, column = divmod(int(self.worst_test[fit]), len(columns))
            findings = [
                f"{columns[column]} is shifted by {self.shift[fit, column]:+.2f} posterior sd",
                f"{columns[column]} has {self.spread_ratio[fit, column]:.2f} times the right "
                "spread",
                "The parameters depend on one another wrongly",
            ]
            p_value = self.p_value[fit]
            chance = f"p = {p_value:.1g}" if p_value > 1e-12 else "p < 1e-12"
            return f"{findings[min(kind, 2)]} ({chance})."
        if self.lumped[fit]:
            return "Much of the posterior rounds to one floating-point number, hiding any error."
        if not np.isfinite(self.smallest_spread[fit]):
            return "No error was found, but the draws are far too few to see one. Draw more."
        reach = (
            f"a shift of {self.smallest_shift[fit]:.2f} posterior sd or an error of "
            f"{self.smallest_spread[fit]:.0%} in spread"
        )
        if self.powerful[fit]:
            return f"The draws match the exact posterior. The check would have seen {reach}."
        return f"No error was found, but these draws can reveal only {reach}. Draw more."


def check_chains(chains: Chains, posterior: Belief, alpha: float = ALPHA) -> Check:
    parts = blocks(len(chains.draws), 2**18 // chains.draws[0].size)
    return concatenate([_check(take(chains, rows), take(posterior, rows), alpha) for rows in parts])


def _marginal_scores(chains: Chains, posterior: Belief) -> tuple[dict[str, Array], Array, Array]:
    """Each free parameter's scores, of shape (fits, entries, all draws); then for each fit, the
    largest Kolmogorov distance and the largest share of draws lumped together."""
    fits, marginals = len(chains.pooled), posterior.marginals()
    scores, distances, lumps, start = {}, [], [], 0
    for parameter in chains.parameters:
        entries = np.s_[:, start : start + parameter.size]
        start += parameter.size
        if not parameter.derived:
            found, ascending, lumped = normal_scores(
                marginals[parameter.name], take(chains.sorted, entries).rows()
            )
            scores[parameter.name] = found.reshape(fits, parameter.size, -1)
            distances.append(kolmogorov_distance(ascending).reshape(fits, -1))
            lumps.append(lumped.reshape(fits, -1))
    return scores, np.hstack(distances).max(axis=1), np.hstack(lumps).max(axis=1)


def _pivot_scores(chains: Chains, posterior: Belief, marginal: dict[str, Array]) -> list[Array]:
    values, scores = chains.values_by_draw(), []
    fits, _, draws = chains.pooled.shape
    for law, pivot in posterior.pivots(values):
        if itself := [name for name in marginal if values[name] is pivot]:
            scores.append(marginal[itself[0]])
        elif isinstance(law, Normal):
            scores.append(np.moveaxis(law.normal_scores(pivot), 0, -1).reshape(fits, -1, draws))
        else:
            series = np.ascontiguousarray(np.moveaxis(pivot, 0, -1)).reshape(-1, draws)
            scores.append(normal_scores(law, Sorted.of(series))[0].reshape(fits, -1, draws))
    return scores


@quietly
def _check(chains: Chains, posterior: Belief, alpha: float) -> Check:
    def by_chain(parts: Iterable[Array]) -> Array:
        joined = np.concatenate([*parts], axis=1, dtype=np.float32)
        return joined.reshape(*joined.shape[:2], chains.count, -1)

    marginal, distance, lumped = _marginal_scores(chains, posterior)
    scores = by_chain(marginal.values())
    ess, shift_df = effective_size(scores)
    shift = scores.mean(axis=(2, 3))
    spread_statistic, spread_error, spread_df = _spread_test(scores)
    tests = [(shift * np.sqrt(ess), shift_df), (spread_statistic, spread_df)]
    pivots = _pivot_scores(chains, posterior, marginal)
    if sum(part.shape[1] for part in pivots) > 1:
        tests += _dependence_tests(by_chain(pivots))
    statistics, df = (np.hstack(part) for part in zip(*tests, strict=True))
    count = statistics.shape[1]
    p_values = np.nan_to_num(2 * special.stdtr(df, -np.abs(statistics)), nan=1)
    p_value = np.minimum(count * p_values.min(axis=1), 1)

    margin = special.ndtri(POWER)
    critical = [-special.stdtrit(df, alpha / count / 2) for df in (shift_df, spread_df)]
    smallest_shift = ((critical[0] + margin) / np.sqrt(ess)).max(axis=1)
    cube_root = (1 + critical[1] * spread_error) / np.maximum(1 - margin * spread_error, 0)
    smallest_spread = cube_root.max(axis=1) ** 1.5 - 1

    fault = _fault(chains, lumped > MOST_LUMPED)
    spread_ratio = scores.std(axis=(2, 3))
    # A shift raises the mean square too, so it is named first wherever it is significant.
    shifted = count * p_values[:, : shift.shape[1]].min(axis=1) < alpha
    shifted &= np.abs(shift).max(axis=1) > np.abs(np.log(spread_ratio)).max(axis=1)
    return Check(
        failed=(fault > 0) | (p_value < alpha),
        powerful=(smallest_shift <= SHIFT) & (smallest_spread <= SPREAD),
        fault=fault,
        lumped=lumped > MOST_LUMPED,
        p_value=p_value,
        worst_test=np.where(
            shifted, np.abs(shift).argmax(axis=1), _worst(p_values, shift.shape[1], alpha / count)
        ),
        smallest_shift=smallest_shift,
        smallest_spread=smallest_spread,
        distance=distance,
        shift=shift,
        spread_ratio=spread_ratio,
        ess=ess,
    )


def _worst(p_values: Array, columns: int, level: float) -> Array:
    """A wrong marginal upsets the pivots too, so dependence is blamed only when none is wrong."""
    marginal = p_values[:, : 2 * columns]
    return np.where(marginal.min(axis=1) < level, marginal.argmin(axis=1), 2 * columns)


def _spread_test(scores: Array) -> tuple[Array, Array, Array]:
    """The mean square is nearly χ² over its ESS, and its cube root nearly normal."""
    squares = np.square(scores)
    ess, df = effective_size(squares)
    error = np.sqrt(2 / (9 * ess))
    return (np.cbrt(squares.mean(axis=(2, 3))) - 1 + error**2) / error, error, df


def _dependence_tests(pivots: Array) -> list[tuple[Array, Array]]:
    spread_statistic, _, spread_df = _spread_test(pivots)
    bounded = pivots.clip(-3, 3)  # products of unbounded scores are too heavy-tailed to test
    earlier, later = bounded[:, :-1], bounded[:, 1:]
    products = np.concatenate([earlier * later, earlier * (later**2 - 1)], axis=1)
    ess, df = effective_size(products)
    statistic = products.mean(axis=(2, 3)) / products.std(axis=(2, 3)) * np.sqrt(ess)
    return [(spread_statistic, spread_df), (statistic, df)]


def _fault(chains: Chains, lumped: Array) -> Array:
    """Which of `FAULTS` each fit has. No statistical test is needed for these."""
    low, high = chains.draws.min(axis=-1), chains.draws.max(axis=-1)
    bounds = np.array([(p.lower, p.upper) for p in chains.parameters for _ in p.columns])
    inside = (low >= bounds[:, :1]) & (high <= bounds[:, 1:]) & np.isfinite(high - low)
    sums = np.sort(chains.draws.sum(axis=-1), axis=-1)
    copies = (sums[..., 1:] == sums[..., :-1]).any(axis=-1).all(axis=1)
    still = (low == high).any(axis=(1, 2))
    return np.select([~inside.all(axis=(1, 2)), still & ~lumped, copies & ~lumped], [1, 2, 3], 0)
