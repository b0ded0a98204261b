"""Vectors of probabilities in a PyMC model."""

from typing import Any


def log_shares(name: str, batch: tuple[Any, ...], count: int) -> Any:
    """Their logarithms. A Dirichlet prior, with its Jacobian, is then Σ alpha × these."""
    import pymc as pm
    import pytensor.tensor as pt

    if count == 1:
        return pt.zeros((*batch, 1))
    logits = pm.Flat(name, shape=(*batch, count - 1))
    logits = pt.concatenate([logits, pt.zeros_like(logits[..., :1])], axis=-1)
    return logits - pt.logsumexp(logits, axis=-1, keepdims=True)
