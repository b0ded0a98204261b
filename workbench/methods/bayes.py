"""Exact Bayes."""

from dataclasses import dataclass

import numpy as np

from workbench.core import Array, Belief, Solvable, Status
from workbench.core.arrays.records import blank, repeat
from workbench.core.parameters import to_columns
from workbench.core.status import IMPROPER

from .method import INTERVAL, METHODS, Fit, Method, Problem


@dataclass(frozen=True, kw_only=True, eq=False)
class BayesFit(Fit):
    posterior: Belief
    """NaN for the fits whose posterior is improper."""


def _fit(problem: Problem) -> BayesFit:
    model, prior, data, level = problem.model, problem.prior, problem.data, problem.level
    posterior = model.posterior(prior, data)
    improper = ~posterior.proper()
    status = posterior.status() or Status.unless((improper, "undefined", IMPROPER))
    posterior = blank(posterior, improper)

    def summarise() -> dict[str, Array]:
        laws = posterior.marginals().items()
        tables = {
            "estimate": {name: law.mean() for name, law in laws},
            "sd": {name: law.std() for name, law in laws},
            "mode": {name: law.mode() for name, law in laws},
            "lower": {name: law.ppf((1 - level) / 2) for name, law in laws},
            "upper": {name: law.ppf((1 + level) / 2) for name, law in laws},
        }
        evidence = np.full(len(data.n), np.nan)
        if prior.proper().any():
            evidence = np.where(prior.proper(), model.log_evidence(prior, data), np.nan)
        numbers = {key: to_columns(model.parameters, values) for key, values in tables.items()}
        return numbers | {"log_evidence": evidence}

    return BayesFit(
        status=status,
        predictive=model.predictive(posterior),
        summarise=summarise,
        posterior=posterior,
    )


REPORTS = (*INTERVAL, "sd", "mode", "log_evidence")
BAYES = METHODS.add(Method("bayes", lambda m: isinstance(m, Solvable), _fit, REPORTS, place=1))


def has_posterior(problem: Problem) -> Array:
    return ~posterior_status(problem).equals("undefined")


def posterior_status(problem: Problem) -> Status:
    if BAYES.applies(problem.model):
        return problem.solved(BAYES).status
    return problem.model.posterior_status(repeat(problem.prior, len(problem.data.n)), problem.data)
