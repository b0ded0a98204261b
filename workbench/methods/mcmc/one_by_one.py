"""Any sampler as a method, which takes the fits one at a time and never retries."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from workbench.core import Array
from workbench.core.arrays.records import concatenate, field_values, repeat, single
from workbench.methods.method import Method, Problem

from .diagnostics import diagnose_chains
from .others import OneFit, Sampler
from .sampling import REPORTS, McmcFit, fit_from_chains


@dataclass(frozen=True, kw_only=True, eq=False)
class TimedFit(McmcFit):
    seconds: Array


def _fit(sampler: Sampler, problem: Problem) -> TimedFit:
    seeds = problem.rng.integers(2**31, size=len(problem.rows)).tolist()
    priors = repeat(problem.prior, len(seeds))
    runs = [
        sampler(
            OneFit(
                problem.model,
                single(priors, at),
                rows,
                single(problem.data, at),
                problem.tuning,
                seed,
            )
        )
        for at, (rows, seed) in enumerate(zip(problem.rows, seeds, strict=True))
    ]
    chains, diverged = concatenate([run.chains for run in runs]), [run.diverged for run in runs]
    fit = fit_from_chains(problem, chains, diagnose_chains(chains), np.array(diverged))
    return TimedFit(**field_values(fit), seconds=np.array([run.seconds for run in runs]))


def sampler_method(name: str, sampler: Sampler) -> Method[TimedFit]:
    return Method(name, lambda model: True, partial(_fit, sampler), REPORTS, is_sampler=True)
