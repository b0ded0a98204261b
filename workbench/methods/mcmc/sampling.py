"""MCMC: sample, diagnose each fit, and sample again those that did not converge.

Nothing here starts, tunes or repeats a chain on the strength of the exact posterior, which would
rig the check against it. It is asked only whether the posterior and its moments exist.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from workbench.core import Array, Belief, Model, Sampleable, Status
from workbench.core.arrays.chains import Chains, Sorted
from workbench.core.arrays.records import blocks, map_arrays, put, repeat, take
from workbench.core.distributions.mixtures import averaged
from workbench.core.parameters import column_names, to_columns
from workbench.core.status import IMPROPER
from workbench.methods.bayes import BAYES, has_posterior, posterior_status
from workbench.methods.method import METHODS, Fit, Method, Problem, Tuning
from workbench.text.progress import Progress

from .diagnostics import (
    DIAGNOSTICS,
    ESS_FLOOR,
    R_HAT_LIMIT,
    converged,
    diagnose_chains,
    has_enough_ess,
)
from .model import sampler_inputs
from .own_sampler import Attempt, BatchSampler, Drawn, SamplesItself
from .stack import STACK_COORDINATES, sample_stack

LAST_RETRY_WIDTH = 8
"""Small stacks on the last try keep one fit's divergences from condemning many others."""
MANY_COLUMNS = 100
"""Chains that mix well put one R-hat in some 10,000 over its limit. Among so many, that shows."""
DISTANT = 8
"""In posterior standard deviations."""
MISSED_PEAK = (
    "The likelihood has a second peak, almost as high as the first, and the chains did not cover "
    "both. Another number of components or states may suit the data better."
)


@dataclass(frozen=True, kw_only=True, eq=False)
class McmcFit(Fit):
    chains: Chains
    """The draws that were summarised. NaN where the posterior is improper."""
    sampler_statistics: list[dict[str, Array]]
    """For each fit, those of the stack that it was last sampled in."""


def safer_tunings(first: Tuning) -> list[Tuning]:
    """Retries run longer and thin, so that every fit keeps the same number of draws."""
    safer = replace(first, adaptation="draw_diag", tune=max(3 * first.tune, 1000))
    return [
        replace(safer, thin=2, target_accept=0.95),
        replace(safer, thin=6, target_accept=0.99),
    ]


def _draw_stack(attempt: Attempt[Belief]) -> Drawn:
    model, data = attempt.model, attempt.data
    inputs = sampler_inputs(model, attempt.prior, data)
    chains, shared = sample_stack(model, inputs, data, attempt.tuning, attempt.seed, attempt.reach)
    return chains, [shared] * len(data.n)


STACKED = BatchSampler("nutpie", _draw_stack, stacks=True)


def sampler_of(model: Model) -> BatchSampler:
    return model.sampler if isinstance(model, SamplesItself) else STACKED


def _fit(problem: Problem) -> McmcFit:
    family, data, tuning, fits = problem.model, problem.data, problem.tuning, len(problem.data.n)
    prior = repeat(problem.prior, fits)
    chains = _unsampled(family, fits, tuning)
    diagnostics = {key: np.full(chains.pooled.shape[:2], np.nan) for key in DIAGNOSTICS}
    statistics: list[dict[str, Array]] = [{}] * fits
    overall = {
        key: np.full(fits, np.nan) for key in ("retries", "stack_divergences", "stack_step_size")
    }

    pending = np.flatnonzero(has_posterior(problem))
    widest = STACK_COORDINATES // family.dimension
    widths = widest, widest, min(widest, LAST_RETRY_WIDTH)
    attempts = zip([tuning, *safer_tunings(tuning)], widths, strict=True)
    for retries, (settings, width) in enumerate(attempts):
        if retries == 1 and _may_be_chance(take(diagnostics | overall, pending)):
            # Neighbouring draws tend to lie on opposite sides, which only an odd thinning keeps.
            settings = replace(tuning, thin=3 * tuning.thin)
        again = " again, with safer settings" if retries else ""
        progress = Progress(f"Sampling {tuning.chains} × {tuning.draws:,} draws{again}")
        for part in blocks(len(pending), width):
            stack, seed = pending[part], int(problem.rng.integers(2**63))
            reach = partial(progress.reach_within, part, len(pending))
            drawn, facts = sampler_of(family).draw(
                Attempt(
                    family, take(prior, stack), take(data, stack), settings, seed, retries, reach
                )
            )
            if len(stack) == fits:
                chains = drawn
            else:
                chains = (
                    chains
                    if chains.pooled.flags.writeable
                    else map_arrays(np.ascontiguousarray, chains)
                )
                put(chains, stack, drawn)
            put(diagnostics, stack, diagnose_chains(drawn))
            overall["retries"][stack] = retries
            for fit, own in zip(stack, facts, strict=True):
                statistics[fit] = own
                overall["stack_divergences"][fit] = own["diverging"].sum()
                overall["stack_step_size"][fit] = own["step_size"].mean()
        healthy = converged(diagnostics) & (overall["stack_divergences"] == 0)
        pending = pending[~healthy[pending]]

    diverged, missed_peak = overall["stack_divergences"] > 0, _missed_peak(problem, diagnostics)
    fit = fit_from_chains(problem, chains, diagnostics | overall, diverged, missed_peak)
    return replace(fit, sampler_statistics=statistics)


def _may_be_chance(numbers: dict[str, Array]) -> bool:
    """Whether these fits, of many columns, missed nothing but R-hat. The limit stands, but longer
    chains should meet it, at a small part of the cost of shorter steps."""
    is_smooth = (numbers["stack_divergences"] == 0) & has_enough_ess(numbers)
    return numbers["r_hat"].shape[1] >= MANY_COLUMNS and bool(is_smooth.all())


def _missed_peak(problem: Problem, diagnostics: dict[str, Array]) -> Array:
    """Chains that agree may all sit on one of two peaks, which a search's many starts reveal."""
    family, missed = problem.model, np.zeros(len(problem.data.n), bool)
    for fit, peaks in family.high_peaks(problem.data).items():
        places, reach = to_columns(family.parameters, peaks), DISTANT * diagnostics["sd"][fit]
        # A strong prior alone can hold the draws far from a likelihood's only peak.
        several = (np.abs(places - places[0]) > reach).any()
        missed[fit] = several & (np.abs(places - diagnostics["estimate"][fit]) > reach).any()
    return missed


def _unsampled(family: Model, fits: int, tuning: Tuning) -> Chains:
    shape = fits, len(column_names(family.parameters)), tuning.chains * tuning.draws
    nothing = np.broadcast_to(np.nan, shape)
    return Chains(
        family.parameters,
        tuning.chains,
        Sorted(nothing, np.broadcast_to(np.int32(0), shape), nothing),
    )


def fit_from_chains(
    problem: Problem,
    chains: Chains,
    diagnostics: dict[str, Array],
    diverged: Array,
    missed_peak: Array | bool = False,
) -> McmcFit:
    """Any sampler's draws as a fit. The exact posterior says which moments exist."""
    family, level, pooled = problem.model, problem.level, chains.pooled
    lower, upper = map(chains.sorted.quantile, [(1 - level) / 2, (1 + level) / 2])
    table = diagnostics | {"lower": lower, "upper": upper}
    improper = np.isnan(pooled[:, 0]).all(axis=-1)
    if BAYES.applies(family):
        improper, exact = ~has_posterior(problem), problem.solved(BAYES)
        unsure = exact.status.equals("unconverged")[:, None]
        mean, sd = (np.where(unsure, 0, exact.numbers[key]) for key in ("estimate", "sd"))
        # An average of draws is always finite, and means nothing where the moment is not.
        table["estimate"] = np.where(np.isfinite(mean), table["estimate"], mean)
        table["sd"] = np.where(np.isfinite(sd), table["sd"], sd)
        table["mcse"] = np.where(np.isfinite(sd), table["mcse"], np.nan)
    missed = ~converged(diagnostics)
    table["converged"] = np.where(improper, np.nan, ~(missed | diverged | missed_peak))
    lacking = posterior_status(problem)
    return McmcFit(
        status=Status.unless(
            *(
                (improper & (lacking.codes == code), name, reason or "")
                for code, (name, reason) in enumerate(lacking.outcomes)
                if name == "undefined"
            ),
            (improper, "undefined", IMPROPER),
            (
                missed,
                "unconverged",
                f"R-hat is over {R_HAT_LIMIT} or the ESS is under {ESS_FLOOR}.",
            ),
            (diverged, "unconverged", "The sampler diverged, so it may have missed a region."),
            (np.asarray(missed_peak), "unconverged", MISSED_PEAK),
        ),
        predictive=averaged(family.fitted(chains.values_by_fit(), problem.data)),
        summarise=table.copy,
        chains=chains,
        sampler_statistics=[{}] * len(pooled),
    )


REPORTS = (*DIAGNOSTICS, "lower", "upper", "converged")
MCMC = METHODS.add(
    Method(
        "mcmc",
        lambda model: isinstance(model, Sampleable | SamplesItself),
        _fit,
        (*REPORTS, "retries"),
        is_sampler=True,
        place=2,
    )
)
