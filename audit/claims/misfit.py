"""How often `fit` warns of a misfit: under a right model, and under each wrong one."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy import signal

import workbench
from audit.cells import Cell, share
from workbench.commands.inputs.request import read_request
from workbench.core import Array
from workbench.core.arrays.records import take
from workbench.methods.method import Problem
from workbench.methods.ml import ML
from workbench.verdicts.adequacy.misfit import Scrutiny, can_misfit, find_misfits

FALSE_ALARM = "A right model draws a misfit warning"
FOUND = "A misfit is warned of, by its cause"


def causes(model: str, samples: Array, **setup: Any) -> list[set[str]]:
    """For each sample on the first axis. They are fitted as one batch."""
    first, reading = samples[0], {}
    if model == "polynomial":
        first, reading = {"x": first[:, 0], "y": first[:, 1]}, {"x": "x", "y": "y"}
    elif model in ("beta-bernoulli", "dirichlet-multinomial"):
        first = np.arange(samples.max() + 1).astype(int)
    request = read_request(
        first, model, None, None, setup.get("fix"), setup.get("options"), reading
    )
    weights = np.ones(samples.shape[:2])
    fit = Problem(request.family, request.family.statistics(samples * 1.0, weights)).solved(ML)
    return [
        {m.cause for m in find_misfits(take(fit.predictive, at), rows, weights[at], Scrutiny())}
        for at, rows in enumerate(samples * 1.0)
        if can_misfit(fit.predictive, fit.status[at].name)
    ]


def batch_causes(successes: Array, trials: Array) -> list[set[str]]:
    tables = ({"k": each, "n": trials} for each in successes)
    return [_fitted(table, "beta-bernoulli", successes="k", trials="n") for table in tables]


def _fitted(table: dict[str, Array], model: str, **reading: Any) -> set[str]:
    result = workbench.fit(table, model, methods="ml", **reading)
    return {cause for each in [result, *result.groups.values()] for cause in each.misfit_causes}


def autoregressive(rng: np.random.Generator, shape: tuple[int, int], r: float) -> Array:
    noise = rng.normal(size=shape)
    noise[:, 0] /= np.sqrt(1 - r**2)
    return signal.lfilter([1], [1, -r], noise)


def along(x: Array, y: Array) -> Array:
    return np.stack(np.broadcast_arrays(x, y), axis=-1)


type Cases = dict[str, Callable[[], list[set[str]]]]


def right_models(rng: np.random.Generator, count: int, n: int) -> Cases:
    shape, few, x = (count, n), max(count // 8, 10), np.linspace(0, 1, n)
    trials = np.ceil(rng.lognormal(2, 1.5, n)).astype(int)

    def columns() -> Array:
        return rng.normal(size=(count // 3, n, 3)) + 3 * rng.normal(size=(count // 3, n, 1))

    def grouped(values: Array, model: str) -> list[set[str]]:
        groups = np.arange(6 * n) % 6
        return [_fitted({"x": each, "g": groups}, model, column="x", by="g") for each in values]

    return {
        "gaussian": lambda: causes("gaussian", rng.normal(size=shape)),
        "gaussian, rounded": lambda: causes("gaussian", rng.normal(0, 1.5, shape).round()),
        "gaussian, known mean": lambda: causes("gaussian", rng.normal(size=shape), fix={"mean": 0}),
        "gamma of shape 0.3": lambda: causes("gamma", rng.gamma(0.3, size=shape)),
        "exponential": lambda: causes("gamma-exponential", rng.exponential(size=shape)),
        "counts of mean 4": lambda: causes("gamma-poisson", rng.poisson(4, shape)),
        "counts of mean 0.1": lambda: causes("gamma-poisson", rng.poisson(0.1, shape)),
        "yes/no at 0.5": lambda: causes("beta-bernoulli", rng.binomial(1, 0.5, shape)),
        "yes/no at 0.03": lambda: causes("beta-bernoulli", rng.binomial(1, 0.03, shape)),
        "20 categories": lambda: causes("dirichlet-multinomial", rng.integers(20, size=shape)),
        "3 correlated columns": lambda: causes("multivariate-gaussian", columns()),
        "a line": lambda: causes(
            "polynomial", along(x, x + rng.normal(size=shape)), options={"degree": 1}
        ),
        "degree 5": lambda: causes(
            "polynomial", along(x, x + rng.normal(size=shape)), options={"degree": 5}
        ),
        "a mixture": lambda: causes(
            "gaussian-mixture", rng.normal(6 * rng.integers(2, size=(few, n)))
        ),
        "unequal batches at 0.3": lambda: batch_causes(rng.binomial(trials, 0.3, (few, n)), trials),
        "unequal batches at 0.005": lambda: batch_causes(
            rng.binomial(trials, 0.005, (few, n)), trials
        ),
        "6 groups of counts": lambda: grouped(rng.poisson(4, (few, 6 * n)), "gamma-poisson"),
    }


def wrong_models(rng: np.random.Generator, count: int) -> dict[str, Cases]:
    x, trials, few = np.linspace(-1, 1, 50), np.full(20, 100), max(count // 8, 10)

    def line(y: Array) -> list[set[str]]:
        return causes("polynomial", along(x, y), options={"degree": 1})

    def series(n: int) -> Array:
        return autoregressive(rng, (count, n), 0.8)

    return {
        "dependence": {
            "AR(0.8), n = 40": lambda: causes("gaussian", series(40)),
            "yes/no cut from AR(0.8), n = 100": lambda: causes("beta-bernoulli", series(100) > 0),
            "a line with AR(0.8) noise, n = 50": lambda: line(x + series(50)),
        },
        "sorted": {"n = 20": lambda: causes("gaussian", np.sort(rng.normal(size=(count, 20))))},
        "overdispersion": {
            "twice the Poisson variance, mean 4, n = 100": lambda: causes(
                "gamma-poisson", rng.negative_binomial(4, 0.5, (count, 100))
            ),
            "twice the Poisson variance, mean 0.5, n = 200": lambda: causes(
                "gamma-poisson", rng.negative_binomial(0.5, 0.5, (count, 200))
            ),
            "20 batches of 100, rates 0.2 ± 0.08": lambda: batch_causes(
                rng.binomial(trials, rng.beta(5, 20, (few, 20))), trials
            ),
        },
        "curvature": {
            "a line through x², noise 0.3, n = 50": lambda: line(rng.normal(x**2, 0.3, (count, 50)))
        },
    }


def cells(quick: bool) -> Iterator[Cell]:
    rng, count = np.random.default_rng(13), 120 if quick else 2500
    for n in (40,) if quick else (12, 40, 300):
        for where, run in right_models(rng, count, n).items():
            yield share(FALSE_ALARM, f"{where}, n = {n}", [*map(bool, run())], at_most=0.02)
    for cause, cases in wrong_models(rng, count).items():
        for where, run in cases.items():
            named = [cause in found for found in run()]
            yield share(FOUND, f"{cause}: {where}", named, at_least=0.9)
