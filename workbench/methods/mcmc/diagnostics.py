"""ArviZ's R-hat, ESS and MCSE for many series at once, which share one ranking."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import special

from workbench.core import Array, quietly
from workbench.core.arrays.chains import Chains, Sorted
from workbench.core.arrays.records import blocks, take
from workbench.core.arrays.series import mean_autocovariance

R_HAT_LIMIT = 1.01
ESS_FLOOR = 400
FIRST_LAGS = 12
MOST_DIRECT_LAGS = 48
DRAWS_AT_ONCE = 2**16
"""So that a block of series stays in the processor's cache."""
DIAGNOSTICS = ("estimate", "sd", "mcse", "r_hat", "ess_bulk", "ess_tail")


def converged(diagnostics: dict[str, Array]) -> Array:
    """Per fit. A NaN, as from draws that never move, is a miss."""
    return (diagnostics["r_hat"] <= R_HAT_LIMIT).all(axis=-1) & has_enough_ess(diagnostics)


def has_enough_ess(diagnostics: dict[str, Array]) -> Array:
    least = np.minimum(diagnostics["ess_bulk"], diagnostics["ess_tail"])
    return np.asarray((least >= ESS_FLOOR).all(axis=-1))


def diagnose_chains(chains: Chains) -> dict[str, Array]:
    """Each of `DIAGNOSTICS`, of shape (fits, columns)."""
    rows = chains.sorted.rows()
    parts = blocks(len(rows.values), DRAWS_AT_ONCE // chains.pooled.shape[-1])
    table = [_diagnose(take(rows, part), chains.count) for part in parts]
    columns = np.concatenate(table, axis=1).reshape(-1, *chains.pooled.shape[:2])
    found = dict(zip(DIAGNOSTICS, columns, strict=True))
    # The weight of a lone component is 1 by definition, so its chains are not stuck.
    certain = [p.simplex == p.size for p in chains.parameters for _ in p.columns]
    draws = chains.pooled.shape[-1]
    for key, value in {"mcse": 0, "r_hat": 1, "ess_bulk": draws, "ess_tail": draws}.items():
        found[key][:, certain] = value
    return found


def _r_hat(chains: Array) -> Array:
    """Of series of shape (series, chains, draws)."""
    draws, means = chains.shape[-1], chains.mean(axis=-1)
    within = (np.vecdot(chains, chains) - draws * means**2).mean(axis=-1) / (draws - 1)
    return np.sqrt(means.var(axis=-1, ddof=1) / within.clip(0) + (draws - 1) / draws)


def _ess(chains: Array, lags: int = FIRST_LAGS) -> Array:
    """By Geyer's initial monotone sequence, as in ArviZ. A well-mixed series ends it within a few
    lags, which are far cheaper than all of them."""
    _, count, draws = chains.shape
    means = chains.mean(axis=-1)
    last = max((draws - 3) // 2, 0)
    if lags > MOST_DIRECT_LAGS or lags > 2 * last:
        covariances = mean_autocovariance(chains)[:, : 2 * last + 2]
    else:
        spaced = np.zeros((len(chains), count, draws + lags))
        np.subtract(chains, means[..., None], out=spaced[..., :draws])
        line = spaced.reshape(len(chains), -1)
        shifted = sliding_window_view(line, line.shape[1] - lags + 1, axis=1)
        covariances = np.vecdot(shifted, shifted[:, :1]) / (count * draws)
    total = covariances[:, :1] + means.var(axis=-1, ddof=1, keepdims=True)
    correlations = 1 - (covariances[:, :1] * draws / (draws - 1) - covariances) / total
    correlations[:, 0] = 1
    pairs = correlations[:, ::2] + correlations[:, 1::2]
    ends = ~(pairs > 0) | (np.arange(pairs.shape[1]) == last)
    end = np.arange(len(chains)), ends.argmax(axis=1)
    kept = np.where(ends.cumsum(axis=1) == 0, np.minimum.accumulate(pairs, axis=1), 0).sum(axis=1)
    final = correlations[:, ::2][end]
    time = 2 * kept - 1 + np.where((final > 0) | (pairs[end] >= 0), final, 0)
    found = count * draws / np.maximum(time, 1 / np.log10(count * draws))
    found = np.where(total[:, 0] == 0, count * draws, found * np.where(total[:, 0] > 0, 1, np.nan))
    if (longer := ~ends.any(axis=1)).any():
        found[longer] = _ess(chains[longer], 4 * lags)
    return found


@quietly
def _diagnose(series: Sorted, chains: int) -> Array:
    def halved(pooled: Array) -> Array:
        return pooled.reshape(len(pooled), 2 * chains, -1)

    def ess(pooled: Array) -> Array:
        return _ess(halved(pooled))

    def r_hat(pooled: Array) -> Array:
        return _r_hat(halved(pooled))

    mean, sd = series.values.mean(axis=-1), series.values.std(axis=-1, ddof=1)
    tails = [series.quantile(q)[:, None] for q in (0.05, 0.95)]
    split = series
    if (length := series.values.shape[-1] // chains) % 2:  # the middle draw belongs to no half
        split = Sorted.of(np.delete(series.values, np.s_[length // 2 :: length], axis=-1))

    bulk = _rank_normalise(split.order, split.ascending)
    ess_tail = np.minimum(*(ess(split.values <= quantile) for quantile in tails))

    # Folded about the median, sorted draws are two runs, which a stable sort merges quickly.
    distances = np.abs(split.ascending - split.quantile(0.5)[:, None])
    merged = distances.argsort(kind="stable")
    folded = _rank_normalise(
        *(np.take_along_axis(each, merged, -1) for each in (split.order, distances))
    )
    mcse = sd / np.sqrt(ess((split.values - mean[:, None]) / sd[:, None]))
    found = [mcse, np.maximum(r_hat(bulk), r_hat(folded)), ess(bulk), ess_tail]
    return np.vstack(
        [mean, sd, np.where(series.ascending[:, -1] > series.ascending[:, 0], found, np.nan)]
    )


@cache
def _blom_scores(count: int) -> Array:
    """The normal score of every whole and half rank."""
    return special.ndtri((np.arange(2, 2 * count + 1) / 2 - 3 / 8) / (count + 1 / 4))


def _rank_normalise(order: Array, ascending: Array) -> Array:
    result, scores = np.empty(order.shape), _blom_scores(order.shape[-1])
    changes = np.pad(ascending[:, 1:] != ascending[:, :-1], [(0, 0), (1, 1)], constant_values=True)
    for row, places, change in zip(result, order, changes, strict=True):
        # A sampler that stays put repeats a draw, and ties share their average rank.
        edges = np.flatnonzero(change)
        shared = scores[edges[:-1] + edges[1:] - 1]
        row[places] = shared if len(shared) == len(row) else shared.repeat(edges[1:] - edges[:-1])
    return result
