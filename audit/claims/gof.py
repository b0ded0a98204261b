"""How often `gof` rejects the true family, and how often it ranks that family first."""

from collections.abc import Callable, Iterator

import numpy as np

import workbench
from audit.cells import Cell, share
from workbench.core import Array

LEVEL = "gof rejects the true family at 5%"
RANK = "gof ranks the true family first"

type Truths = dict[str, tuple[str, Callable[[], Array]]]


def for_level(rng: np.random.Generator) -> Truths:
    return {
        "1,000 exponential values of mean 3, rounded": (
            "gamma-exponential",
            lambda: rng.exponential(3, 1000).round(),
        ),
        "30 exponential values of mean 1, rounded": (
            "gamma-exponential",
            lambda: rng.exponential(1, 30).round(),
        ),
        "200 Gaussian values, rounded to their sd": (
            "gaussian",
            lambda: rng.normal(0.3, 1, 200).round(),
        ),
        "15 Gaussian values, rounded to 0.4 sd": (
            "gaussian",
            lambda: (rng.normal(170, 12.5, 15) / 5).round() * 5,
        ),
        "100 Gaussian values, rounded to 0.01 sd": (
            "gaussian",
            lambda: rng.normal(size=100).round(2),
        ),
        "200 gamma values of shape 0.7, rounded": (
            "gamma",
            lambda: rng.gamma(0.7, 4, 200).round(),
        ),
        "20 gamma values": ("gamma", lambda: rng.gamma(3, size=20)),
        "100 counts of mean 4": ("gamma-poisson", lambda: rng.poisson(4, 100)),
        "50 counts of mean 0.3": ("gamma-poisson", lambda: rng.poisson(0.3, 50)),
    }


def for_rank(rng: np.random.Generator) -> Truths:
    return {
        "200 exponential values": ("gamma-exponential", lambda: rng.exponential(3, 200)),
        "200 exponential values, rounded": (
            "gamma-exponential",
            lambda: rng.exponential(3, 200).round(),
        ),
        "200 counts of mean 4": ("gamma-poisson", lambda: rng.poisson(4, 200)),
        "500 Gaussian values, 8 ± 2, rounded": ("gaussian", lambda: rng.normal(8, 2, 500).round()),
    }


def cells(quick: bool) -> Iterator[Cell]:
    rng, count = np.random.default_rng(13), 30 if quick else 600
    for where, (model, draw) in for_level(rng).items():
        found = [workbench.gof(draw(), model, resamples=199, seed=seed) for seed in range(count)]
        rejected = [each.models[0].p_value <= 0.05 for each in found]
        yield share(LEVEL, where, rejected, at_most=0.05)
    for where, (model, draw) in for_rank(rng).items():
        ranked = [workbench.gof(draw(), resamples=19) for _ in range(count // 3)]
        yield share(RANK, where, [each.models[0].model == model for each in ranked], at_least=0.9)
