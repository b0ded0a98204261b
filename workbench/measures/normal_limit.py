"""How far the posterior is from the normal at the ML estimate (Bernstein–von Mises)."""

from functools import cache
from typing import Any

import numpy as np

from workbench.core import Array, Belief, Family, Values, quietly
from workbench.core.records import blocks, take

DRAWS = 256


@cache
def _grid(dimension: int) -> tuple[Array, Array]:
    """Standard normal nodes and their weights, in one or two dimensions."""
    if dimension == 1:
        nodes = np.linspace(-5, 5, 250)[:, None]
    else:
        # Turned, so that no row of nodes follows a line where the two densities cross.
        axis = np.arange(-9.25, 10) * 0.5
        turned = (axis + 1j * axis[:, None]).ravel() * np.exp(0.55j)
        turned = turned[np.abs(turned) < 4.4]
        nodes = np.stack([turned.real, turned.imag], axis=-1)
    weights = np.exp(-np.square(nodes).sum(axis=-1) / 2)
    return nodes[:, None], weights / weights.sum()


@quietly
def distance_to_normal(
    family: Family[Any], posterior: Belief, estimate: Values, n: Array, rng: np.random.Generator
) -> Array:
    """Total variation, as the normal's mean of (1 − posterior / normal)⁺.

    Past two dimensions each fit has its own random nodes, so the error of a mean over replicates
    includes theirs.
    """
    dimension = family.dimension
    result = np.empty(len(n))
    for rows in blocks(len(n), 2**16 // (DRAWS * dimension)):
        if dimension <= 2:
            scores, weights = _grid(dimension)
        else:
            scores = rng.standard_normal((DRAWS, len(n[rows]), dimension))
            weights = np.full(DRAWS, 1 / DRAWS)
        points, log_normal = family.normal_approximation(take(estimate, rows), n[rows], scores)
        log_ratio = take(posterior, rows).log_density(points) - log_normal
        result[rows] = 1 - weights @ np.exp(np.minimum(log_ratio, 0))
    return result
