"""The plain PyMC models that are timed. Run with a file, this is `pm.sample` alone on it."""

import sys
from typing import Any

import numpy as np
import pymc as pm


def logistic(x: Any, w: Any, y: Any) -> Any:
    with pm.Model() as model:
        a, b, c = pm.Normal("a", 0, 1), pm.Normal("b", 0, 0.3), pm.Normal("c", 0, 0.3)
        pm.Bernoulli("y", logit_p=a + b * x + c * w, observed=y)
    return model


def schools(y: Any, sigma: Any) -> Any:
    with pm.Model() as model:
        mu, tau = pm.Normal("mu", 0, 5), pm.HalfNormal("tau", 5)
        pm.Normal("y", mu + tau * pm.Normal("z", shape=len(y)), sigma, observed=y)
    return model


if __name__ == "__main__":
    with globals()[sys.argv[1]](*np.loadtxt(sys.argv[2], delimiter=",", skiprows=1).T):
        pm.sample(chains=4, progressbar=False)
