"""Integrated squared error, by which any two density estimates can be compared.

It needs neither to integrate to one nor to be positive, as KL divergence does.
"""

import numpy as np

from workbench.core import Array, Distribution, Univariate, quietly
from workbench.core.arrays.records import blocks, take
from workbench.core.distributions.nodes import population

TAIL = 0.001
"""The range runs between the truth's quantiles this far from each end, in each column."""
POINTS = {1: 500, 2: 48}


def _columns(law: Distribution) -> int:
    part = law.parts()[0][1]
    return (
        getattr(part, "dimension", 0)
        if not isinstance(part, Univariate)
        else int(not part.discrete)
    )


def comparable(truth: Distribution) -> bool:
    return _columns(truth) in POINTS


def error_range(truth: Distribution) -> Array:
    """Of shape (2, columns)."""
    if isinstance(truth, Univariate):
        return truth.ppf(np.array([TAIL, 1 - TAIL]))[:, None]
    points, weights = population(truth)
    return np.quantile(points, [TAIL, 1 - TAIL], axis=0, weights=weights, method="inverted_cdf")


@quietly
def integrated_squared_error(truth: Distribution, model: Distribution) -> Array:
    """By the midpoint rule. `model` is a batch, or a single density."""
    (low, high), columns = error_range(truth), _columns(truth)
    steps = (high - low) / POINTS[columns]
    axes = (low + steps * (np.arange(POINTS[columns])[:, None] + 0.5)).T
    points = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, *[columns] if columns > 1 else [])
    true = truth.pdf(points)
    if not model.batch_shape:
        return np.square(model.pdf(points) - true).sum() * steps.prod()
    parts = blocks(model.batch_shape[0], 2**19 // len(points))
    return (
        np.concatenate(
            [
                np.square(take(model, rows).pdf(points[:, None]).T - true).sum(axis=1)
                for rows in parts
            ]
        )
        * steps.prod()
    )
