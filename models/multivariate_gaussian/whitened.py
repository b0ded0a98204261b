"""Sampler coordinates along a covariance's own axes, where any correlation is as easy as none."""

from typing import Any

import numpy as np

from workbench.core import Array
from workbench.core.arrays.matrices import cholesky, invert_triangle

from .precision import precision_root, product


def precision_factor(covariances: Array) -> Array:
    """Lower triangles B for which B Bᵀ is the precision. The rows of B⁻¹ are steps of one sd."""
    return invert_triangle(cholesky(covariances[..., ::-1, ::-1])).mT[..., ::-1, ::-1]


def root_about(base: Any, batch: tuple[Any, ...], size: int) -> tuple[Any, Any]:
    """Like `precision_root`, but at the origin the triangles are `base`."""
    import pytensor.tensor as pt

    base = pt.specify_shape(base, (None, *batch[1:], size, size))
    root, log_diagonal = precision_root(batch, size)
    # Chains start up to a unit away in every entry, which over many columns would add up.
    root *= np.where(np.eye(size), 1, 1 / size)
    return product(base, root), log_diagonal + pt.log((base * np.eye(size)).sum(axis=-1))
