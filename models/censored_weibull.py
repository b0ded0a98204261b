"""Lifetimes, some still running when they were last seen: P(T > t) = exp(−(t / scale)^shape)."""

from typing import Any

import numpy as np

from workbench.core import Array


def censored_weibull(time: Array, event: Array, *, shape_sd: float = 1, scale_sd: float = 2) -> Any:
    """Times to an event that was not always seen. A plain PyMC model.

    `event` is 1 where it was seen at `time`, and 0 where it had not happened by then. Both priors
    are lognormal: the shape's around 1, and the scale's around the mean time.
    """
    import pymc as pm

    if not np.isin(event, (0, 1)).all():
        raise ValueError("event must be 1 where the event was seen, and 0 where it was censored.")
    with pm.Model() as model:
        shape = pm.LogNormal("shape", 0, shape_sd)
        scale = pm.LogNormal("scale", np.log(time.mean()), scale_sd)
        limit = np.where(event == 1, np.inf, time)
        pm.Censored("time", pm.Weibull.dist(shape, scale), upper=limit, observed=time)
        pm.Deterministic("median", scale * np.log(2) ** (1 / shape))
    return model
