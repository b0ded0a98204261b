"""Yes/no outcomes that depend on one measurement: y ~ Bernoulli(logistic(a + b x))."""

from typing import Any

from workbench.core import Array


def logistic_regression(x: Array, y: Array, *, sd: float = 2.5) -> Any:
    """The log odds of a yes, as a straight line in x. A plain PyMC model.

    `sd` is the prior's, for the log odds at the mean of x and for their change over one standard
    deviation of x, so it assumes nothing of x's units.
    """
    import pymc as pm

    with pm.Model() as model:
        b = pm.Normal("b", 0, sd / x.std())
        a = pm.Normal("a", -b * x.mean(), sd)
        pm.Bernoulli("y", logit_p=a + b * x, observed=y)
    return model
