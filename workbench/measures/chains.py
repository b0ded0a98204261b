"""A sampler's draws against the exact posterior, and its speed."""

from functools import partial
from typing import Any

import numpy as np

from workbench.core import Array
from workbench.core.arrays.records import take
from workbench.methods.bayes import BAYES
from workbench.methods.mcmc.one_by_one import TimedFit
from workbench.methods.mcmc.sampling import MCMC, McmcFit
from workbench.methods.method import Method
from workbench.text.wording import method_name, number
from workbench.verdicts.sampler.check import check_chains

from .measure import Line, Measure
from .trial import Case, Trial, once


def is_checked(case: Case, method: Method[Any]) -> bool:
    return method.is_sampler and BAYES.applies(case.model)


def _is_timed(case: Case, method: Method[Any]) -> bool:
    return method.is_sampler and method != MCMC


@once
def _check(trial: Trial, fit: McmcFit) -> Array:
    """The distance, passed, failed and the p-value. NaN for a fit that was not sampled."""
    found = np.full((4, len(fit.status.codes)), np.nan)
    judged = trial.solved(BAYES).status.equals("ok") & ~fit.status.equals("undefined")
    if len(sampled := np.flatnonzero(judged)):
        chains = fit.chains if len(sampled) == found.shape[1] else take(fit.chains, sampled)
        posterior = take(trial.solved(BAYES).posterior, sampled)
        check = check_chains(chains, posterior, trial.case.procedure.mcmc.alpha)
        found[:, sampled] = check.distance, check.passed, check.failed, check.p_value
    return found


def _highest(feat: str, lines: list[Line]) -> str | None:
    means = {
        method: np.mean([line.series.mean for line in lines if line.method == method])
        for method in dict.fromkeys(line.method for line in lines)
    }
    if len(means) < 2 or not np.isfinite([*means.values()]).all():
        return None
    return f"{method_name(max(means, key=lambda method: means[method]))} {feat}, on average"


def _furthest(lines: list[Line]) -> str | None:
    if not np.isfinite(largest := np.max([line.series.mean for line in lines])):
        return None
    who = method_name(lines[0].method)
    alone = f"{who}'s draws average within {number(largest, 2)} of the exact posterior"
    return _highest("is furthest from the exact posterior", lines) or alone


@Measure(
    "Kolmogorov distance",
    "The distance from the draws to the exact posterior",
    is_checked,
    finding=_furthest,
    from_zero=True,
)
def ks_to_bayes(trial: Trial, fit: McmcFit) -> Array:
    """The largest gap between a marginal's CDF and that of the draws. For a right sampler it
    reflects only the number of draws."""
    return _check(trial, fit)[0]


@Measure("share that pass", "The share of fits that pass their check", is_checked, is_share=True)
def check_passed(trial: Trial, fit: McmcFit) -> Array:
    return _check(trial, fit)[1]


@Measure("share that fail", "The share of fits that fail their check", is_checked, is_share=True)
def check_failed(trial: Trial, fit: McmcFit) -> Array:
    return _check(trial, fit)[2]


@Measure("p-value", "The check's p-value", is_checked)
def check_p_value(trial: Trial, fit: McmcFit) -> Array:
    return _check(trial, fit)[3]


@Measure("seconds", "The time for warm-up and sampling", _is_timed)
def seconds(trial: Trial, fit: TimedFit) -> Array:
    return fit.seconds


@Measure(
    "bulk ESS per second",
    "Speed",
    _is_timed,
    finding=partial(_highest, "gives the most effective draws per second"),
    log=True,
)
def ess_per_second(trial: Trial, fit: TimedFit) -> Array:
    """The worst parameter's bulk ESS, over the time for warm-up and sampling. SMC's and ADVI's
    times include compiling."""
    return fit.numbers["ess_bulk"].min(axis=1) / fit.seconds
