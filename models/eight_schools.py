"""Estimates of related effects, each with a known standard error: y ~ N(mu + tau z, sigma²)."""

from typing import Any

from workbench.core import Array


def eight_schools(y: Array, sigma: Array, *, mu_sd: float = 5, tau_scale: float = 5) -> Any:
    """Related effects that share a mean, as in a meta-analysis. A plain PyMC model.

    The priors suit Rubin's eight schools, whose effects are in test points. Set both keys for
    other units.
    """
    import pymc as pm

    with pm.Model() as model:
        mu = pm.Normal("mu", 0, mu_sd)
        tau = pm.HalfCauchy("tau", tau_scale)
        z = pm.Normal("z", 0, 1, shape=len(y))
        pm.Normal("y", mu + tau * z, sigma, observed=y)
    return model
