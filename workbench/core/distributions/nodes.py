"""Points and weights that stand for a distribution in an integral."""

from functools import cache

import numpy as np

from workbench.core.arrays.records import Array

from .categorical import Categorical
from .conditional import Conditional
from .distribution import Distribution, Univariate
from .multivariate import MultivariateNormal

MOST_TERMS = 2000


@cache
def normal_grid(dimension: int) -> tuple[Array, Array]:
    """Standard normal nodes of shape (nodes, dimension), for one or two dimensions."""
    if dimension == 1:
        nodes = np.linspace(-5, 5, 250)[:, None]
    else:
        # Turned, so that no row of nodes follows a line where two densities cross.
        axis = np.arange(-9.25, 10) * 0.5
        turned = (axis + 1j * axis[:, None]).ravel() * np.exp(0.55j)
        turned = turned[np.abs(turned) < 4.4]
        nodes = np.stack([turned.real, turned.imag], axis=-1)
    weights = np.exp(-np.square(nodes).sum(axis=-1) / 2)
    return nodes, weights / weights.sum()


@cache
def matched_normal_nodes(dimension: int) -> tuple[Array, Array]:
    """With the standard normal's first three moments exactly; random past two dimensions."""
    if dimension <= 2:
        nodes, weights = normal_grid(dimension)
    else:
        nodes = np.random.default_rng(0).standard_normal((max(512, 4 * dimension), dimension))
        weights = np.full(len(nodes), 1 / len(nodes))
    nodes = nodes @ np.linalg.inv(np.linalg.cholesky(nodes.T * weights @ nodes)).T
    return np.vstack([nodes, -nodes]), np.tile(weights / 2, 2)


def population(law: Distribution) -> tuple[Array, Array]:
    """Observations, with weights that sum to one, that stand for a single distribution."""
    match law:
        case _ if (parts := law.parts())[0][1] is not law:
            return _joined([(weight, population(part)) for weight, part in parts])
        case _ if (run := law.stand_in()) is not None:
            return run, np.full(len(run), 1 / len(run))
        case Categorical():
            return np.arange(len(law.labels), dtype=float), law.probabilities
        case Univariate() if law.discrete:
            low, high = law.landmarks(np.array([-7.0, 7.0]))
            points = np.arange(low, high + 1, (high - low) // MOST_TERMS + 1)
            return points, law.pdf(points) / law.pdf(points).sum()
        case Univariate():
            scores = np.linspace(-12, 12, 481)
            return law.quantiles_at(scores), np.exp(-(scores**2) / 2) / np.exp(
                -(scores**2) / 2
            ).sum()
        case MultivariateNormal():
            nodes, weights = matched_normal_nodes(law.dimension)
            return law.transport(nodes), weights
        case Conditional():
            each = [
                (context, weight, *population(law.at(context)))
                for context, weight in zip(*law.contexts(), strict=True)
            ]
            return _joined(
                [(w, (np.column_stack([np.full(len(y), x), y]), inner)) for x, w, y, inner in each]
            )
    raise TypeError(f"No nodes for {type(law).__name__}")


def _joined(parts: list[tuple[float, tuple[Array, Array]]]) -> tuple[Array, Array]:
    return np.concatenate([x for _, (x, _) in parts]), np.concatenate(
        [w * inner for w, (_, inner) in parts]
    )
