"""Measurements with outliers: y ~ Student t(nu, location, scale)."""

from typing import Any

from workbench.core import Array


def student_t(y: Array, *, nu: float = 4) -> Any:
    """The centre of measurements that have outliers. A plain PyMC model.

    The prior is flat in the location and in the logarithm of the scale, so it assumes no units.
    """
    import pymc as pm

    with pm.Model() as model:
        location = pm.Flat("location")
        scale = pm.HalfFlat("scale")
        pm.Potential("log_uniform", -pm.math.log(scale))
        pm.StudentT("y", nu=nu, mu=location, sigma=scale, observed=y)
    return model
