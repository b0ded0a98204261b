"""Models as people write them, shared by the tests so that each is compiled once."""

import functools

import numpy as np
import pymc as pm


def logistic(wt, am, *, sd=10):
    with pm.Model() as model:
        a = pm.Normal("a", 0, sd)
        b = pm.Normal("b", 0, sd)
        pm.Bernoulli("am", logit_p=a + b * wt, observed=am)
    return model


def gaussian(x):
    with pm.Model() as model:
        variance = pm.InverseGamma("variance", 2, 3)
        mean = pm.Normal("mean", 1, pm.math.sqrt(variance / 0.5))
        sd = pm.Deterministic("sd", pm.math.sqrt(variance))
        pm.Normal("x", mean, sd, observed=x)
    return model


def coin(x, *, alpha=0.5, beta=0.5):
    with pm.Model() as model:
        pm.Bernoulli("x", pm.Beta("p", alpha, beta), observed=x)
    return model


def die(x):
    labels, codes = np.unique(x, return_inverse=True)
    with pm.Model(coords={"face": labels}) as model:
        pm.Categorical("x", pm.Dirichlet("p", np.ones(len(labels)), dims="face"), observed=codes)
    return model


def centred(x, y):
    with pm.Model() as model:
        a, b = pm.Flat("a"), pm.Flat("b")
        pm.Deterministic("intercept", a - b * np.mean(x))
        line = pm.Deterministic("line", a + b * (x - x.mean()))
        pm.Normal("y", line, 3 / np.sqrt(len(y)), observed=y)
    return model


def schools(y, sigma):
    with pm.Model() as model:
        mu, tau = pm.Normal("mu", 0, 5), pm.HalfCauchy("tau", 5)
        theta = pm.Deterministic("theta", mu + tau * pm.Normal("z", shape=len(y)))
        pm.Normal("y", theta, sigma, observed=y)
    return model


def in_a_model(body):
    """Saves a short test the `with` and the `return`."""

    @functools.wraps(body)
    def function(**given):
        with pm.Model() as model:
            body(**given)
        return model

    return function
