"""Where a true value that was drawn from the prior ranks among a sampler's draws."""

from collections.abc import Callable
from functools import partial

import numpy as np

from workbench.core import Array, Values
from workbench.core.arrays.records import take
from workbench.core.parameters import to_columns
from workbench.methods.mcmc.sampling import McmcFit
from workbench.verdicts.sampler.uniformity import RANKED_DRAWS, rank_among

from .measure import Measure
from .trial import Case, Trial


def from_prior(case: Case, method: object = None) -> bool:
    return case.source.draws_truths


def _ranked(trial: Trial, fit: McmcFit, quantity: Callable[[Values], Array]) -> Array:
    step = max(fit.chains.pooled.shape[-1] // RANKED_DRAWS, 1)
    drawn = quantity(take(fit.chains.values_by_draw(), np.s_[::step]))
    return rank_among(drawn, quantity(trial.labelled_target), trial.rng("ranks"))


@Measure("mean rank", "The true value's rank", from_prior)
def rank(trial: Trial, fit: McmcFit) -> Array:
    """Among the draws. Under a right sampler it is uniform, with a mean of one half."""
    return _ranked(trial, fit, partial(to_columns, trial.case.model.free_parameters))


@Measure("mean rank", "The true log-likelihood's rank", from_prior)
def likelihood_rank(trial: Trial, fit: McmcFit) -> Array:
    """It exposes a sampler that ignores the data, which the parameters' ranks cannot."""
    model, data = trial.problem.model, trial.problem.data
    return _ranked(trial, fit, lambda values: model.log_likelihood(values, data))
