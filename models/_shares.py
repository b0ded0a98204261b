"""Vectors of probabilities in a PyMC model."""

import math
from typing import Any


def log_shares(name: str, batch: tuple[Any, ...], count: int) -> Any:
    """Their logarithms. A Dirichlet prior, with its Jacobian, is then Σ alpha × these."""
    import pymc as pm
    import pytensor.tensor as pt

    logits = pm.Flat(name, shape=(*batch, count - 1))
    logits = pt.concatenate([logits, pt.zeros_like(logits[..., :1])], axis=-1)
    return logits - pt.logsumexp(logits, axis=-1, keepdims=True)


def log_share_and_rest(logit: Any) -> tuple[Any, Any]:
    """ln p and ln (1 − p), for p = sigmoid(logit). Neither rounds to −inf near the boundary."""
    import pytensor.tensor as pt

    # The gradient reuses this one exponential. PyTensor would rewrite ln (1 + exp) as a softplus,
    # which takes twice as long, so both terms are halved.
    size = pt.abs(logit)
    log_total = pt.log(0.5 + 0.5 * pt.exp(-size)) + math.log(2)
    return (logit - size) / 2 - log_total, -(logit + size) / 2 - log_total
