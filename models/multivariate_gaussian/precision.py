"""Small precision matrices in a PyMC model."""

from typing import Any

import numpy as np

MOST_FUSED = 12
"""For larger matrices than this, BLAS is faster than `product`."""


def product(left: Any, right: Any) -> Any:
    """For a stack of small matrices, a fused loop beats a BLAS call for each."""
    return (left[..., None] * right[..., None, :, :]).sum(axis=-2)


def precision_root(batch: tuple[Any, ...], size: int) -> tuple[Any, Any]:
    """Free lower triangles T with a positive diagonal, for precisions T Tᵀ; and ln diag T."""
    import pymc as pm

    entries = pm.Flat("precision_root", shape=(*batch, size * (size + 1) // 2))
    places = np.zeros((size, size), int)
    places[np.tril_indices(size, -1)] = np.arange(size, size * (size + 1) // 2)
    log_diagonal = entries[..., :size]
    return entries[..., places] * np.tri(size, k=-1) + pm.math.exp(log_diagonal)[
        ..., None
    ] * np.eye(size), log_diagonal
