"""Measures that any method's fits get, whichever kind of study made them."""

from typing import Any

import numpy as np

from workbench.core import (
    Array,
    Belief,
    Distribution,
    Multivariate,
    Regression,
    Statistics,
    Univariate,
    Values,
    quietly,
)
from workbench.core.fit import Fit
from workbench.core.parameters import from_columns, to_columns
from workbench.core.records import take
from workbench.data.sources import Subsets, blank_distribution
from workbench.measures.check import check_chains
from workbench.measures.density_error import comparable, integrated_squared_error
from workbench.measures.distances import kl_divergence, kolmogorov_to_truth
from workbench.methods.mcmc import McmcFit

from .cases import Case
from .study import Task

ESTIMATE_MEASURES = ["estimate", "variance", "lower", "upper", "width"]
TRUTH_MEASURES = ["bias", "squared_error", "covered", "kl", "estimation_error"]
CHAIN_MEASURES = ["sd", "mcse", "r_hat", "ess_bulk", "ess_tail", "converged"]
CHECK_MEASURES = ["ks_to_bayes", "check_passed", "check_failed", "check_p_value"]


def scoring_measures(case: Case[Any]) -> list[str]:
    held_out = isinstance(case.source, Subsets) and case.source.held_out > 0
    law = blank_distribution(case.family)
    own = (
        ["train_error", *(["test_error"] if case.truth or held_out else [])]
        if isinstance(law, Regression)
        else []
    )
    own += ["ks_to_truth"] if case.truth and isinstance(law, Univariate) else []
    own += ["ise"] if case.truth and comparable(case.truth.law) else []
    return ESTIMATE_MEASURES + (TRUTH_MEASURES if case.truth else ["log_loss"] * held_out) + own


@quietly
def score(case: Case[Any], task: Task, data: Statistics, fit: Fit) -> dict[str, Array]:
    estimate, lower, upper = (fit.by_parameter[key] for key in ("estimate", "lower", "upper"))
    measures = fit.by_parameter | fit.overall | {"width": upper - lower}
    if case.truth is not None:
        target = to_columns(case.family.parameters, case.truth.target)
        measures["bias"] = estimate - target
        measures["squared_error"] = measures["bias"] ** 2
        measures["covered"] = np.where(
            np.isnan(lower + upper), np.nan, (lower <= target) & (target <= upper)
        )
        measures["kl"] = kl_divergence(case.truth.law, fit.predictive)
        if not case.truth.in_model or _asked(case, "estimation_error"):
            measures["estimation_error"] = measures["kl"] - case.truth.model_error
        if comparable(case.truth.law) and (_asked(case, "ise") or case.config.models):
            measures["ise"] = integrated_squared_error(case.truth.law, fit.predictive)
        if (
            _asked(case, "ks_to_truth")
            and isinstance(case.truth.law, Univariate)
            and isinstance(fit.predictive, Univariate)
        ):
            measures["ks_to_truth"] = kolmogorov_to_truth(case.truth.law, fit.predictive)
    elif isinstance(case.source, Subsets) and case.source.held_out:
        measures["log_loss"] = _held_out_loss(case.source, task, fit.predictive)
    return measures | _squared_errors(
        case, task, data, from_columns(case.family.parameters, estimate)
    )


def _asked(case: Case[Any], measure: str) -> bool:
    return any(figure.measure == measure for figure in case.config.figures)


def _squared_errors(
    case: Case[Any], task: Task, data: Statistics, values: Values
) -> dict[str, Array]:
    family, source = case.family, case.source
    if (train := family.mean_squared_error(values, data)) is None:
        return {}
    if case.truth:
        test = case.truth.population(family)
    elif isinstance(source, Subsets) and source.held_out:
        rows = np.array(
            [source.test_observations(r) for r in task.replicates] * len(task.positions)
        )
        test = family.statistics(rows, np.ones(rows.shape[:2]))
    else:
        return {"train_error": train}
    return {"train_error": train, "test_error": np.asarray(family.mean_squared_error(values, test))}


def log_density_of_seen(law: Distribution, points: Array) -> Array:
    """Of shape (points, fits). Empty cells are integrated out."""
    if not isinstance(law, Multivariate) or not np.isnan(points).any():
        return law.logpdf(points[:, None])
    return np.array(
        [
            law.marginal(np.flatnonzero(~np.isnan(row)).tolist()).logpdf(row[~np.isnan(row)])
            for row in points
        ]
    )


def _held_out_loss(source: Subsets, task: Task, predictive: Distribution) -> Array:
    loss = np.empty(task.fits)
    for offset, replicate in enumerate(task.replicates):
        rows = slice(offset, None, len(task.replicates))
        points = source.test_observations(replicate)
        points, repeats = (
            np.unique(points, return_counts=True)
            if points.ndim == 1
            else (points, np.ones(len(points)))
        )
        logs = log_density_of_seen(take(predictive, rows), points)
        # One impossible row makes the loss infinite, even beside a row on a point mass.
        loss[rows] = np.where(
            (logs == -np.inf).any(axis=0), np.inf, -repeats @ logs / repeats.sum()
        )
    return loss


def score_sampler(fit: McmcFit, posterior: Belief, alpha: float) -> dict[str, Array]:
    sampled = np.flatnonzero(~fit.status.equals("undefined"))
    measures = {name: np.full(len(fit.status.codes), np.nan) for name in CHECK_MEASURES}
    if len(sampled):
        chains = fit.chains if len(sampled) == len(fit.chains.draws) else take(fit.chains, sampled)
        check = check_chains(chains, take(posterior, sampled), alpha)
        found = (check.distance, check.passed, check.failed, check.p_value)
        for name, values in zip(CHECK_MEASURES, found, strict=True):
            measures[name][sampled] = values
    return measures
