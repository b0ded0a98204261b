"""Chances with a Dirichlet prior in a PyMC model, as independent amounts over their total.

The amounts' logarithms stay easy to sample when counts differ a millionfold; `pm.Dirichlet`'s
coordinates do not. The chances say nothing of the total, so it may be given any density, and a
gamma's is the one that leaves the amounts independent.
"""

from typing import Any

import numpy as np

from workbench.core import Array

LEAST_BENT = 0.05
"""An alpha under this, with no count, leaves a tail too long for `_bent`."""


def share_inputs(alpha: Array, counts: Array) -> dict[str, Array]:
    """An amount is measured in units of its count, or of its alpha where that weighs more."""
    unit = np.maximum(alpha, counts)
    given = {"alpha": alpha, "counts": counts, "unit": unit}
    return given if unit.min() >= LEAST_BENT else given | {"stretch": (1 / unit - 1).clip(0)}


def gamma_shares(given: Any) -> Any:
    """Adds the prior and the likelihood to the open model, and returns the chances."""
    import pymc as pm
    import pytensor.tensor as pt
    from pytensor.gradient import disconnected_grad

    steps = pm.Flat("amount_steps", shape=given.counts.shape)
    is_stretched = hasattr(given, "stretch")
    logs, log_slope = _stretched(steps, given.stretch) if is_stretched else _bent(steps)
    # Stretched amounts could all underflow. Any divisor gives the same density.
    top = disconnected_grad(logs.max(axis=-1, keepdims=True)) if is_stretched else 0
    amounts = given.unit * pt.exp(logs - top)
    total = amounts.sum(axis=-1, keepdims=True)
    log_total = pm.Deterministic("spare_total", top + pt.log(total))
    log_shares = logs - log_total  # up to a constant
    pm.Potential("prior", given.alpha * log_shares + log_slope)
    pm.Potential("likelihood", given.counts * log_shares)
    power = (given.alpha + given.counts).sum(axis=-1, keepdims=True)
    pm.Potential("spare_total_prior", power * log_total - total * pt.exp(top))
    return amounts / total


def _bent(steps: Any) -> tuple[Any, Any]:
    """The logarithms of the amounts, and of their slopes.

    A small amount's logarithm has a long tail below and a cliff above, which would take many short
    leapfrog steps. This curve cancels the skew at the centre, and makes the tail a normal's.
    """
    import pytensor.tensor as pt

    t = steps / 3
    slope = pt.sqrt(1 + t**2) - t
    return 1.5 * (t * slope - pt.log(slope)), pt.log(slope)


def _stretched(steps: Any, stretch: Any) -> tuple[Any, Any]:
    """The same for a tail of length 1 / alpha, however long: steps that way are made to match."""
    import pytensor.tensor as pt

    return steps - stretch * pt.softplus(-steps), pt.log1p(stretch * pt.sigmoid(-steps))
