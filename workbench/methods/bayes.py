"""Exact Bayes."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from workbench.core import Belief, Exact, Statistics, Status, quietly
from workbench.core.fit import Fit
from workbench.core.parameters import to_columns
from workbench.core.records import blank

IMPROPER = (
    "The posterior is improper: these data are too few, or too alike, for this prior. Give a "
    "proper prior, with its keys. If the data vary and the model has the preset weak, that will do."
)


@dataclass(frozen=True, kw_only=True)
class BayesFit(Fit):
    posterior: Belief
    """NaN for the fits whose posterior is improper."""


@quietly
def fit_bayes(family: Exact[Any, Any], prior: Belief, data: Statistics, level: float) -> BayesFit:
    prior = prior.for_data(data)
    posterior = family.posterior(prior, data)
    improper = ~posterior.proper()
    posterior = blank(posterior, improper)
    marginals = posterior.marginals()
    summaries = {
        "estimate": {name: law.mean() for name, law in marginals.items()},
        "sd": {name: law.std() for name, law in marginals.items()},
        "mode": {name: law.mode() for name, law in marginals.items()},
        "lower": {name: law.ppf((1 - level) / 2) for name, law in marginals.items()},
        "upper": {name: law.ppf((1 + level) / 2) for name, law in marginals.items()},
    }
    evidence = np.full(len(data.n), np.nan)
    if prior.proper().any():
        evidence = np.where(prior.proper(), family.log_evidence(prior, data), np.nan)
    return BayesFit(
        status=Status.unless((improper, "undefined", IMPROPER)),
        predictive=family.predictive(posterior),
        by_parameter={key: to_columns(family.parameters, v) for key, v in summaries.items()},
        overall={"log_evidence": evidence},
        posterior=posterior,
    )
