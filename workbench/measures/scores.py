"""Draws as normal scores, which are standard normal when the draws follow the exact law.

Scores exist where moments do not, and put every parameter on one scale.
"""

from functools import cache

import numpy as np
from scipy import special

from workbench.core import Array, Normal, Univariate, quietly
from workbench.core.records import take

INTERPOLATION_ERROR = 0.004
"""In posterior standard deviations, at the worst knot: far below what the check can see."""


@cache
def _knots(draws: int) -> Array:
    """Ranks evenly spaced in normal score. Every second one tests the curve through the rest."""
    even = special.ndtr(np.linspace(-1, 1, 129) * special.ndtri(1 - 0.5 / draws))
    return np.rint(even * draws - 0.5).astype(int).clip(0, draws - 1)


@quietly
def normal_scores(law: Univariate, draws: Array) -> tuple[Array, Array]:
    """Scores for draws of shape (series, draws), and the share of each series that floating
    point has lumped together."""
    law = law.flat()
    lumped = np.zeros(len(draws))
    if isinstance(law, Normal):
        return np.ascontiguousarray(law.normal_scores(draws.T).T), lumped
    knots = np.sort(draws)[:, _knots(draws.shape[-1])]
    at_knots = law.normal_scores(knots.T).T
    scores = np.empty(draws.shape)
    for series, (x, z) in enumerate(zip(knots, at_knots, strict=True)):
        # Halving the spacing quarters the error that this measures.
        error = np.abs(np.interp(x[1::2], x[::2], z[::2]) - z[1::2]).max() / 4
        if error < INTERPOLATION_ERROR and np.abs(z).max() < 8:
            scores[series] = np.interp(draws[series], x, z)
        else:
            scores[series], lumped[series] = _one_by_one(take(law, series), draws[series])
    return scores, lumped


def _one_by_one(law: Univariate, draws: Array) -> tuple[Array, float]:
    """A draw stands for every number that rounds to it, which matters where mass underflows to
    0 or rounds to 1. It takes a random place among them."""
    gap = np.maximum(np.abs(np.spacing(draws)), np.finfo(float).tiny)
    below, above = law.cdf(draws - gap), law.cdf(draws + gap)
    places = below + (above - below) * np.random.default_rng(0).random(len(draws))
    return special.ndtri(places.clip(1e-300, 1 - 1e-16)), float(np.mean(above - below > 0.01))


def kolmogorov_distance(scores: Array) -> Array:
    draws = scores.shape[-1]
    gaps = special.ndtr(np.sort(scores)) - (np.arange(draws) + 0.5) / draws
    return np.asarray(np.abs(gaps).max(axis=-1) + 0.5 / draws)
