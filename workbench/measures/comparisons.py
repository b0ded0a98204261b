"""ML beside Bayes, on the same samples."""

from typing import Any, cast

import numpy as np

from workbench.core import Array
from workbench.core.arrays.records import take
from workbench.methods.bayes import BAYES, BayesFit
from workbench.methods.mcmc.sampling import MCMC
from workbench.methods.method import Fit, Method
from workbench.methods.ml import ML, MlFit
from workbench.verdicts.agreement.criteria import (
    SHARE_OF_REPLICATES,
    Agreement,
    agreement_size,
    judge_agreement,
    mass_outside,
)
from workbench.verdicts.agreement.distances import total_variation
from workbench.verdicts.agreement.normal_limit import distance_to_normal, has_normal_limit
from workbench.verdicts.agreement.stand_in import SampledAgreement, judge_by_draws

from .chains import is_checked
from .estimates import estimated
from .measure import Line, Measure, level_line
from .predictions import has_divergence, has_held_out, kl, log_loss, risk_has_variance
from .trial import Case, Trial, once

BOTH = "ML against Bayes"


def beside_bayes(case: Case, method: Method[Any]) -> bool:
    """Where there is no exact posterior, MCMC stands in for it."""
    return method == ML and _bayes(case) in case.methods and estimated(case, method)


def _bayes(case: Case) -> Method[Any]:
    return BAYES if BAYES.applies(case.model) else MCMC


def _predicts_beside_bayes(case: Case, method: Method[Any]) -> bool:
    return beside_bayes(case, method) and not cast(Any, case.model).prediction_lack


@once
def _agreement(trial: Trial, fit: Fit) -> Agreement:
    criteria, rng = trial.case.procedure.criteria, trial.rng("measures")
    if _bayes(trial.case) == MCMC:
        return judge_by_draws(trial.problem, criteria, rng, np.arange(len(fit.status.codes)))
    bayes = trial.solved(BAYES)
    return judge_agreement(
        trial.problem.model,
        bayes.posterior,
        fit.predictive,
        bayes.predictive,
        criteria,
        rng,
        data=trial.problem.data,
    )


@Measure(
    "gap from Bayes's prediction (total variation)",
    "The gap between ML's and Bayes's predictions",
    lambda case, method: _predicts_beside_bayes(case, method) or is_checked(case, method),
    rate=lambda line: ("1/n", -1) if line.method == "ml" else None,
    theory=lambda case: (
        [level_line(case, "tv_to_bayes", "tolerance", case.procedure.criteria.tolerance)]
        * (ML in case.methods)
    ),
    about="ml",
    log=True,
)
def tv_to_bayes(trial: Trial, fit: Fit) -> Array:
    """Total variation from each method's predictive to the exact Bayesian one, or to MCMC's if
    there is none. A right sampler's is only sampling noise."""
    if isinstance(fit, MlFit):
        return _agreement(trial, fit).total_variation
    return total_variation(fit.predictive, trial.solved(BAYES).predictive)


@Measure(
    "|ML − posterior mean|",
    "The gap between the ML estimate and the posterior mean",
    beside_bayes,
    rate=lambda line: ("1/n", -1),
    who=BOTH,
    log=True,
)
def gap_to_bayes(trial: Trial, fit: Fit) -> Array:
    return np.abs(fit.numbers["estimate"] - trial.solved(_bayes(trial.case)).numbers["estimate"])


@Measure(
    "probability",
    "Bayes's probability outside the plug-in's 99% region",
    _predicts_beside_bayes,
    log=True,
)
def outside_99(trial: Trial, fit: Fit) -> Array:
    """Above 0.01, the plug-in is the more confident of the two."""
    if _bayes(trial.case) == MCMC:
        return cast(SampledAgreement, _agreement(trial, fit)).outside
    return mass_outside(fit.predictive, trial.solved(BAYES).predictive)


def agree_from(lines: list[Line]) -> str:
    first = lines[0].series
    sizes = [agreement_size(first.n, line.series.mean) for line in lines]
    reached = [size for size in sizes if size is not None]
    if len(reached) < len(sizes):
        return f"ML and Bayes do not {'always ' * bool(reached)}agree by n = {first.n[-1]:,}"
    who = "Nine samples in ten" if first.count[0] > 1 else "ML and Bayes"
    return f"{who} agree from n = {max(reached):,}{' at the latest' * (len(set(sizes)) > 1)}"


@Measure(
    "share of samples that agree",
    "Agreement",
    _predicts_beside_bayes,
    theory=lambda case: [level_line(case, "agree", "the share needed", SHARE_OF_REPLICATES)],
    finding=agree_from,
    who="ML and Bayes",
    is_share=True,
)
def agree(trial: Trial, fit: Fit) -> Array:
    """The share of replicates in which ML and Bayes meet every condition for agreeing."""
    agree = _agreement(trial, fit).agree
    if _bayes(trial.case) == MCMC:
        return np.where(trial.solved(MCMC).status.equals("unconverged"), np.nan, agree)
    return agree


def _both_are_scored(case: Case, method: Method[Any]) -> bool:
    scored = has_divergence(case, method) or has_held_out(case, method)
    return scored and beside_bayes(case, method)


@Measure(
    "ML's loss − Bayes's (nats)",
    "Bayes's lead",
    _both_are_scored,
    has_error=risk_has_variance,
    who=BOTH,
)
def loss_gap(trial: Trial, fit: Fit) -> Array:
    """Paired on the same samples. Above zero, Bayes predicts better."""
    loss = kl if trial.case.truth else log_loss
    return loss(trial, fit) - loss(trial, trial.solved(_bayes(trial.case)))


@Measure("share won by Bayes", "Bayes's win rate", _both_are_scored, who=BOTH, is_share=True)
def bayes_wins(trial: Trial, fit: Fit) -> Array:
    """How often Bayes has the smaller loss on the same sample."""
    return (np.sign(loss_gap(trial, fit)) + 1) / 2


@Measure(
    "total variation",
    "The posterior's distance from the normal at the ML estimate",
    lambda case, method: method == BAYES and ML in case.methods and has_normal_limit(case.model),
    rate=lambda line: ("1/√n", -0.5),
    log=True,
)
def tv_to_normal(trial: Trial, fit: BayesFit) -> Array:
    """Total variation between the joint posterior and its large-sample normal. It is undefined
    where ML is on the boundary."""
    ml, distance = trial.solved(ML), np.full(len(fit.status.codes), np.nan)
    inside = np.flatnonzero(ml.status.equals("ok") & fit.status.equals("ok"))
    posterior, estimate = take(fit.posterior, inside), take(ml.estimate.values, inside)
    data = take(trial.problem.data, inside)
    distance[inside] = distance_to_normal(
        trial.problem.model, posterior, estimate, data, trial.rng("measures")
    )
    return distance
