"""Small helpers that several test files use."""

import math
from pathlib import Path

import workbench

ROOT = Path(__file__).parents[1]
NIG = {"mean": 0, "kappa": 1, "alpha": 2, "beta": 2}
ERRORS = 4.5
"""Monte Carlo errors: a right result falls outside about once in 150,000 comparisons."""


def exact(data=None, model="gaussian", **options):
    return workbench.fit(data, model, methods="ml,bayes", **options)


def config(**changes):
    table = {
        "sizes": [5, 20],
        "replicates": 10,
        "methods": ["ml", "bayes"],
        "model": {"family": "gaussian", "prior": NIG},
        "truth": {"mean": 3, "variance": 4},
    }
    return {key: value for key, value in (table | changes).items() if value is not None}


def study(out="out", **changes):
    return workbench.run(config(**changes), out, jobs=1, report=False)


def rows(results, method, measure, parameter=""):
    table = results.summary
    chosen = (table.method == method) & (table.measure == measure) & (table.parameter == parameter)
    return table[chosen].set_index("n")


def estimates(answer, name):
    return [each.estimate for key, each in answer.parameters.items() if key.startswith(name)]


def write(name, content):
    path = Path(name)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def three_ways(data=None, model="gaussian", **options):
    result = workbench.fit(data, model, alpha=1e-5, **options)
    assert (result.mcmc.status, result.mcmc.check) == ("ok", "pass"), result.mcmc.check_reason
    for name, drawn in result.mcmc.parameters.items():
        if math.isfinite(drawn.mcse):
            assert (
                abs(drawn.estimate - result.bayes.parameters[name].estimate) <= ERRORS * drawn.mcse
            )
    return result
