"""How far the posterior is from the normal at the ML estimate (Bernstein–von Mises)."""

from typing import Any

import numpy as np

from workbench.core import Array, Belief, Family, Model, Statistics, Values, quietly
from workbench.core.arrays.records import blocks, take
from workbench.core.distributions.nodes import normal_grid

DRAWS = 256
GRID_FITS = 512


def has_normal_limit(model: Model) -> bool:
    """Whether it knows the normal that its ML estimate follows in large samples."""
    return hasattr(model, "normal_approximation")


@quietly
def distance_to_normal(
    family: Family[Any],
    posterior: Belief,
    estimate: Values,
    data: Statistics,
    rng: np.random.Generator,
) -> Array:
    """Total variation, as the normal's mean of (1 − posterior / normal)⁺.

    Past two dimensions each fit has its own random nodes, so the error of a mean over replicates
    includes theirs.
    """
    dimension = family.dimension
    result, draws = np.empty(len(data.n)), min(max(2**18 // dimension, 8), DRAWS)
    at_once = GRID_FITS if dimension <= 2 else 2**16 // (draws * dimension)
    for rows in blocks(len(result), at_once):
        if dimension <= 2:
            nodes, weights = normal_grid(dimension)
            scores = nodes[:, None]
        else:
            scores = rng.standard_normal((draws, len(result[rows]), dimension))
            weights = np.full(draws, 1 / draws)
        points, log_normal = family.normal_approximation(
            take(estimate, rows), take(data, rows), scores
        )
        log_ratio = take(posterior, rows).log_density(points) - log_normal
        result[rows] = 1 - weights @ np.exp(np.minimum(log_ratio, 0))
    return result
