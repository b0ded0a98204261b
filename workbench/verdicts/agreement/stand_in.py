"""The agreement verdict for a model with no exact posterior, where MCMC stands in for it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import special

from workbench.core import (
    Array,
    Belief,
    Conditional,
    Multivariate,
    Univariate,
    Values,
    quietly,
)
from workbench.core.arrays.records import evenly_spaced, take
from workbench.methods.mcmc.sampling import MCMC
from workbench.methods.method import Problem
from workbench.methods.ml import ML

from .criteria import SPREAD_TOLERANCE, Agreement, Criteria, judge_agreement, mass_outside

ALLOWED_ERRORS = 2
"""A distance is within the tolerance unless it is over by this many Monte Carlo errors."""
RUN_ROWS = 2000
RUN_DRAWS = 400


@dataclass(frozen=True)
class Drawn(Belief):
    values: Values
    """Of shape (fits, draws)."""

    def marginals(self) -> dict[str, Univariate]:
        raise TypeError("Draws have no exact marginals.")

    def describe(self) -> str:
        return "draws"

    def sample(self, rng: np.random.Generator, draws: int) -> Values:
        picks = rng.integers(next(iter(self.values.values())).shape[1], size=draws)
        return {name: each[:, picks].swapaxes(0, 1) for name, each in self.values.items()}


@dataclass(frozen=True)
class SampledAgreement(Agreement):
    """NaN for a fit whose chains did not converge, or that has no ML estimate."""

    error: Array
    """The Monte Carlo error of the total variation: one draw's distance, over √ESS."""
    outside: Array


@quietly
def judge_by_draws(
    problem: Problem, criteria: Criteria, rng: np.random.Generator, fits: Array, **effort: Any
) -> SampledAgreement:
    """For the `fits` that are listed. `effort` is as for `judge_agreement`."""
    ml, mcmc = problem.solved(ML), problem.solved(MCMC)
    usable = (mcmc.status.equals("ok") & ~ml.status.equals("undefined"))[fits]
    distance, mismatch, spread, outside = found = np.full((4, len(fits)), np.nan)
    ess, some = mcmc.numbers["ess_bulk"][fits].min(axis=1), fits[usable]
    plug_in, drawn = take(ml.predictive, some), take(mcmc.chains.values_by_fit(), some)
    if not isinstance(plug_in, Univariate | Conditional | Multivariate):
        ess, mismatch[usable] = ess.clip(max=RUN_DRAWS), 0
        for at, place in enumerate(np.flatnonzero(usable)):
            laws = take(plug_in, at), take(drawn, at)
            distance[place], spread[place] = _along_a_run(problem.model, *laws, rng)
    elif usable.any():
        # The spread is needed wherever the allowance could bring the distance within reach.
        most = ALLOWED_ERRORS * SPREAD_TOLERANCE / np.sqrt(ess[usable].min())
        lenient = replace(criteria, tolerance=criteria.tolerance + most)
        predictive, data = take(mcmc.predictive, some), take(problem.data, some)
        verdict = judge_agreement(
            problem.model, Drawn(drawn), plug_in, predictive, lenient, rng, data=data, **effort
        )
        found[:3, usable] = verdict.total_variation, verdict.mismatch, verdict.spread
        if not isinstance(plug_in, Multivariate):
            outside[usable] = mass_outside(plug_in, predictive)
    error = spread / np.sqrt(ess)
    agree = criteria.are_met(distance - ALLOWED_ERRORS * error, mismatch, spread)
    return SampledAgreement(agree, distance, mismatch, spread, error, outside)


def _along_a_run(
    model: Any, plug_in: Any, drawn: Values, rng: np.random.Generator
) -> tuple[float, float]:
    """Where each observation depends on those before it, distances are averaged along a sequence
    from the plug-in. Returns its distance from the draws' average, and from each on average."""
    run = plug_in.continued(None, RUN_ROWS, rng)
    some = take(drawn, evenly_spaced(len(next(iter(drawn.values()))), RUN_DRAWS))
    ratios = model.distribution(some).logpdf(run) - plug_in.logpdf(run).reshape(-1, 1)
    averaged = special.logsumexp(ratios, axis=1) - np.log(ratios.shape[1])
    first, second = (1 - np.exp(np.minimum(each, 0)).mean() for each in (averaged, ratios))
    return first, second
