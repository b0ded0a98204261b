"""ArviZ's R-hat, ESS and MCSE for many series, with the ranking that they share done once."""

from functools import cache

import numpy as np
from scipy import special

from workbench.core import Array, quietly
from workbench.core.records import blocks

R_HAT_LIMIT = 1.01
ESS_FLOOR = 400


def converged(diagnostics: dict[str, Array]) -> Array:
    """Per fit. A NaN, as from draws that never move, is a miss."""
    enough = np.minimum(diagnostics["ess_bulk"], diagnostics["ess_tail"]) >= ESS_FLOOR
    return np.asarray(((diagnostics["r_hat"] <= R_HAT_LIMIT) & enough).all(axis=-1))


def diagnose_draws(draws: Array) -> dict[str, Array]:
    """From draws of shape (..., chains, draws)."""
    series = draws.reshape(-1, *draws.shape[-2:])
    parts = [_diagnose(series[rows]) for rows in blocks(len(series), 2**16 // series[0].size)]
    return {
        key: np.concatenate([part[key] for part in parts]).reshape(draws.shape[:-2])
        for key in parts[0]
    }


@quietly
def _diagnose(draws: Array) -> dict[str, Array]:
    from arviz_stats.base import array_stats as arviz

    def ess(series: Array) -> Array:
        return np.asarray(arviz.ess(series, method="identity"))

    def per_series(value: Array) -> Array:
        return value[:, None, None]

    pooled = draws.reshape(len(draws), -1)
    halves = _split(draws)
    low, high = np.quantile(np.sort(pooled), [0.05, 0.95], axis=-1)
    bulk = _rank_normalise(halves)
    folded = _rank_normalise(np.abs(halves - per_series(np.median(halves, axis=(1, 2)))))
    # ArviZ takes a range under 1e-15 for a constant, so it is given standardised draws.
    spread = pooled.std(axis=-1, ddof=1)
    standard = (halves - per_series(pooled.mean(axis=-1))) / per_series(spread)
    result = {
        "mcse": spread / np.sqrt(ess(standard)),
        "r_hat": np.maximum(*(arviz.rhat(z, method="identity") for z in (bulk, folded))),
        "ess_bulk": ess(bulk),
        "ess_tail": np.minimum(ess(halves <= per_series(low)), ess(halves <= per_series(high))),
    }
    moves = pooled.max(axis=-1) > pooled.min(axis=-1)
    return {key: np.where(moves, value, np.nan) for key, value in result.items()}


def _split(draws: Array) -> Array:
    half = draws.shape[-1] // 2
    return np.concatenate([draws[..., :half], draws[..., -half:]], axis=-2)


@cache
def _blom_scores(count: int) -> Array:
    """The normal score of every whole and half rank."""
    return special.ndtri((np.arange(2, 2 * count + 1) / 2 - 3 / 8) / (count + 1 / 4))


def _rank_normalise(draws: Array) -> Array:
    pooled = draws.reshape(len(draws), -1)
    count = pooled.shape[-1]
    result = np.empty_like(pooled)
    for row, series in zip(result, pooled, strict=True):
        order = series.argsort()
        ordered = series[order]
        # A sampler that stays put repeats a draw, and ties share their average rank.
        edges = np.flatnonzero(np.concatenate([[True], ordered[1:] != ordered[:-1], [True]]))
        scores = _blom_scores(count)[edges[:-1] + edges[1:] - 1]
        row[order] = np.repeat(scores, np.diff(edges))
    return result.reshape(draws.shape)
