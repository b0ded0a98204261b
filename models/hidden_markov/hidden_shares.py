"""A hidden chain's rows of probabilities: their default Dirichlet prior, and how it is sampled.

Counts are those that EM expects, of shape (fits, rows, categories).
"""

from typing import Any

from workbench.core import Array

from .._shared.shares import log_shares
from ..dirichlet_multinomial import MOST_UNIFORM, capped


def default_alpha(counts: Array) -> float:
    """Uniform over a few categories. Over many, it outweighs no row."""
    return 1 if counts.shape[-1] <= MOST_UNIFORM else float(capped(counts).min())


def dirichlet_logs(name: str, alpha: Any, counts: Any, shape: tuple[int, int]) -> tuple[Any, Any]:
    """Each fit's log prior, Jacobian included, and the logarithms of its probabilities."""
    import pymc as pm
    import pytensor.tensor as pt

    if shape[1] <= MOST_UNIFORM:
        logs = log_shares(f"{name}_logits", (alpha.shape[0], shape[0]), shape[1])
        return alpha * logs.sum(axis=(1, 2)), logs

    # A Dirichlet is gamma variables over their total. Under a small alpha their logarithms have a
    # tail of length 1 / alpha, which t - exp(-t) folds up, whether or not the category was seen.
    counts = pt.specify_shape(counts, (None, *shape))
    steps = pm.Flat(f"{name}_steps", shape=(alpha.shape[0], *shape))
    t = pt.log1p(counts) + steps / pt.sqrt(1 + counts)
    gammas = t - pt.exp(-t)
    total = pt.logsumexp(gammas, axis=-1, keepdims=True)
    # The total is independent of the shares, so it may have any law. One that grows with the
    # counts leaves the gamma variables nearly independent in the posterior too.
    power = 1 + (alpha[:, None, None] + counts).sum(axis=-1, keepdims=True)
    pm.Deterministic(f"spare_{name}", total)
    pm.Potential(f"spare_{name}_prior", power * total - pt.exp(total))
    each = alpha[:, None, None] * (gammas - total) + pt.softplus(-t)
    return each.sum(axis=(1, 2)), gammas - total
