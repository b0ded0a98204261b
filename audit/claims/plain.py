"""Plain PyMC models: quadrature's stated error, the verdict of separation, Wald intervals, and
the sampler against the quadrature."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pymc as pm
from scipy import special, stats

import workbench
from audit.cells import Cell, share
from workbench.core.quadrature.integral import TOLERANCE

LEVELS = np.array([0.005, 0.025, 0.25, 0.5, 0.75, 0.975, 0.995])


def reference_gaussian(x: Any) -> Any:
    with pm.Model() as model:
        pm.Normal("x", pm.Flat("mean"), pm.math.exp(pm.Flat("log_sd")), observed=x)
    return model


def cells(quick: bool) -> Iterator[Cell]:
    rng = np.random.default_rng(0)
    for n in (3,) if quick else (2, 3, 30):
        count = 4 if quick else 40
        units = 10.0 ** rng.uniform(-6, 6, (count, 1))
        samples = units * (rng.normal(size=(count, n)) + 10.0 ** rng.uniform(0, 4, (count, 1)))
        held = []
        for x in samples:
            found = workbench.fit(x, reference_gaussian, methods="bayes").bayes
            law = stats.t(n - 1, x.mean(), stats.sem(x))
            scores = special.ndtri(law.cdf(found.posterior["mean"].ppf(LEVELS)))
            error = np.abs(scores - special.ndtri(LEVELS)).max()
            held.append(found.status == "ok" and error < TOLERANCE)
        claim = "Quadrature's quantiles are within its tolerance"
        yield share(claim, f"Gaussian in any units, n = {n}", held, at_least=1)

    for n in (8,) if quick else (8, 200):
        count = 6 if quick else 120
        x = rng.normal(3, 1, (count, n))
        y = 1 * (rng.logistic(6 - 2 * x) > 0)
        methods = "ml" if quick else "ml,bayes,mcmc"
        fits = [
            workbench.fit({"x": one, "y": other}, "logistic-regression", methods=methods)
            for one, other in zip(x, y, strict=True)
        ]
        where = f"logistic regression, n = {n}"
        changes = np.abs(np.diff(np.take_along_axis(y, x.argsort(axis=1), 1))).sum(axis=1)
        said = np.array([fit.ml.status != "ok" for fit in fits])
        yield share(
            "ML has no peak just where outcomes separate", where, said == (changes < 2), at_least=1
        )
        if n > 100:
            ends = [fit.ml.parameters["b"] for fit in fits]
            covered = [each.lower <= -2 <= each.upper for each in ends]
            yield share("A 95% Wald interval covers", where, covered, at_least=0.95)
        if not quick:
            failed = [fit.mcmc.check == "fail" for fit in fits]
            yield share("HMC fails its check against quadrature", where, failed, at_most=0.002)
