"""Batches of small symmetric matrices."""

from typing import Any

import numpy as np

from workbench.core.errors import InputError

from .records import Array
from .special import quietly

SINGULAR = 1e-12
"""The smallest eigenvalue that a correlation matrix may have. Units play no part."""


@quietly
def cholesky(matrices: Array) -> Array:
    """Lower factors, NaN where a matrix is singular or not positive definite."""
    sds = np.sqrt(diagonal(matrices))
    correlations, identity = matrices / sds[..., None] / sds[..., None, :], np.eye(sds.shape[-1])
    usable = np.isfinite(correlations).all(axis=(-1, -2), keepdims=True)
    correlations = np.where(usable, correlations, identity)
    try:
        # Succeeding with the margin taken off proves every eigenvalue to be above it.
        np.linalg.cholesky(correlations - SINGULAR * identity)
    except np.linalg.LinAlgError:
        usable &= np.linalg.eigvalsh(correlations)[..., :1, None] > SINGULAR
    factors = np.linalg.cholesky(np.where(usable, correlations, identity))
    return np.where(usable, factors * sds[..., None], np.nan)


def invert_triangle(factors: Array) -> Array:
    """NaN where a factor is NaN or singular. Rows are scaled first, so that units do not matter."""
    scales = diagonal(factors)[..., None]
    usable = (np.isfinite(factors) & (scales != 0)).all(axis=(-1, -2), keepdims=True)
    scales = np.where(usable, scales, 1)
    inverse = np.linalg.inv(np.where(usable, factors / scales, np.eye(factors.shape[-1])))
    return np.where(usable, inverse / scales.mT, np.nan)


def diagonal(matrices: Array) -> Array:
    return np.diagonal(matrices, axis1=-2, axis2=-1)


@quietly
def log_determinant(triangles: Array) -> Array:
    return np.log(np.abs(diagonal(triangles))).sum(axis=-1)


def outer(vectors: Array) -> Array:
    return vectors[..., None] * vectors[..., None, :]


def packed(matrices: Array) -> Array:
    """The upper triangle, row by row: how a covariance is listed as parameters."""
    return matrices[..., *np.triu_indices(matrices.shape[-1])]


def unpacked(entries: Array) -> Array:
    size = int((np.sqrt(8 * entries.shape[-1] + 1) - 1) / 2)
    places = np.zeros((size, size), int)
    places[np.triu_indices(size)] = np.arange(entries.shape[-1])
    return entries[..., np.maximum(places, places.T)]


def read_positive_definite(name: str, given: Any, size: int) -> Array:
    """A user's matrix, as a batch of one. A number or a list gives a diagonal one."""
    try:
        matrix = np.asarray(given, float)
    except (TypeError, ValueError):
        matrix = np.empty(0)
    if matrix.shape in ((), (size,)):
        matrix = np.diag(np.broadcast_to(matrix, size))
    if matrix.shape != (size, size):
        raise InputError(
            f"{name} must be a number, {size} numbers, or {size} rows of {size}; it is {given}."
        )
    if not np.allclose(matrix, matrix.T, 1e-9, 0) or np.isnan(cholesky(matrix)).any():
        raise InputError(f"{name} must be symmetric and positive definite; it is {given}.")
    return (matrix + matrix.T)[None] / 2
