"""The covariance that a weak prior expects: it follows the correlations that the rows show, and
discounts those that chance could have made."""

import numpy as np

from workbench.core import Array, quietly
from workbench.core.arrays.matrices import SINGULAR, cholesky, diagonal, invert_triangle

CHANCE = 0.1
"""About how often a sample is thinner, in its thinnest direction, than is allowed for."""


@quietly
def weak_scale(scatter: Array, df: Array) -> Array:
    """The columns' variances, narrowed where the rows lie close to a plane. NaN where a column
    does not vary. `df` is the number of rows less the number of means that they gave."""
    variances = diagonal(scatter) / df[..., None]
    return narrowed(variances[..., None] * np.eye(scatter.shape[-1]), scatter, df)


@quietly
def narrowed(covariance: Array, scatter: Array, df: Array) -> Array:
    """`covariance`, cut in each direction to the largest variance that could plausibly have given
    so little scatter. A direction with no scatter at all is never cut to nothing."""
    size, factor = scatter.shape[-1], cholesky(covariance)
    whitener = invert_triangle(factor)
    squares, directions = np.linalg.eigh(np.nan_to_num(whitener @ scatter @ whitener.mT))

    # A df × size matrix of standard normals has a least singular value near √more − √(fewer − 1),
    # and under ε times that with a probability near ε^(more − fewer + 1).
    fewer, more = np.minimum(df, size)[..., None], np.maximum(df, size)[..., None]
    least = (np.sqrt(more) - np.sqrt(np.maximum(fewer - 1, 0))) * CHANCE ** (1 / (more - fewer + 1))
    seen = squares > SINGULAR * squares.mean(axis=-1, keepdims=True)
    shares = np.where(seen, np.minimum(squares / least**2, 1), 1)

    # Directions that too few rows could not reach are taken to be like the thinnest that they did.
    unreached = ~seen & (seen.sum(axis=-1, keepdims=True) >= fewer)
    shares = np.where(unreached, shares.min(axis=-1, keepdims=True), shares)
    axes = factor @ directions
    roots = axes * np.sqrt(shares)[..., None, :]
    untouched = (shares == 1).all(axis=-1) & np.isfinite(factor[..., 0, 0])
    return np.where(untouched[..., None, None], covariance, roots @ roots.mT)
