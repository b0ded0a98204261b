"""PyMC one fit at a time: compiled once with its data swapped, or built anew for `pm.sample`."""

import sys
import time
from typing import Any

import numpy as np
import nutpie
import pymc as pm

from .problems import CHAINS, DRAWS, TUNE, Array, score_counts, score_gaussian, simulate

SETTINGS = {"chains": CHAINS, "draws": DRAWS, "tune": TUNE}


def build(study: str, statistics: Array) -> Any:
    with pm.Model() as model:
        given = pm.Data("given", statistics)
        if study == "gaussian":
            variance = pm.InverseGamma("variance", 2, 2)
            mean = pm.Normal("mean", 0, pm.math.sqrt(variance))
            squares = given[2] + given[0] * (given[1] - mean) ** 2
            pm.Potential("likelihood", -(given[0] * pm.math.log(variance) + squares / variance) / 2)
        else:
            p = pm.Dirichlet("p", np.ones(len(statistics)))
            pm.Potential("likelihood", given @ pm.math.log(p))
    return model


def score(study: str, statistics: Array, posterior: Any) -> bool:
    if study == "gaussian":
        return score_gaussian(statistics, posterior["mean"].values, posterior["variance"].values)
    return score_counts(study, statistics, posterior["p"].values.transpose(2, 0, 1))


def main(route: str, study: str, replicates: int) -> None:
    data, passed = simulate(study, replicates, 0), 0
    compiled = nutpie.compile_pymc_model(build(study, data[0])) if route == "nutpie" else None
    for seed, statistics in enumerate(data):
        if seed == 1:
            first_done = time.perf_counter()
        if compiled:
            trace = nutpie.sample(
                compiled.with_data(given=statistics),
                **SETTINGS,
                seed=seed,
                progress_bar=False,
                save_warmup=False,
            )
        else:
            with build(study, statistics):
                trace = pm.sample(
                    **SETTINGS,
                    random_seed=seed,
                    nuts_sampler="nutpie",
                    progressbar=False,
                    compute_convergence_checks=False,
                )
        passed += score(study, statistics, trace["posterior"])
    print(
        passed,
        "fits passed; seconds for each further fit:",
        (time.perf_counter() - first_done) / (len(data) - 1),
    )


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]))
