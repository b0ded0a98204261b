"""How well each method predicts: against the truth, or on rows that were held out."""

from collections.abc import Iterator
from typing import Any, cast

import numpy as np

from workbench.classifier.sources import SimulatedClasses
from workbench.core import (
    Array,
    Distribution,
    Multivariate,
    Regression,
    Statistics,
    Theory,
    Univariate,
    counted,
)
from workbench.core.arrays.randomness import stream
from workbench.core.arrays.records import take
from workbench.core.density import Separate
from workbench.core.layouts import Arguments
from workbench.core.parameters import from_columns
from workbench.data.truth import Truth, endless_sample
from workbench.methods.method import Fit, Method
from workbench.methods.ml import ML
from workbench.text.wording import joined, number, sizes_text
from workbench.verdicts.agreement.density_error import comparable, integrated_squared_error
from workbench.verdicts.agreement.distances import (
    kl_divergence,
    kolmogorov_to_truth,
    paired_divergence,
)

from .classes import ClassTrial, class_scores, classifies, training_error
from .estimates import against_truth, estimated
from .measure import Line, Measure, level_line
from .trial import Case, Trial, once

TEST_ROWS = 2000


def _truth(trial: Trial) -> Truth:
    assert trial.case.truth is not None
    return trial.case.truth


def has_divergence(case: Case, method: Method[Any]) -> bool:
    return case.truth is not None and case.model.integrates_to_one


def has_held_out(case: Case, method: Method[Any]) -> bool:
    return case.source.has_test_rows and case.model.scores_new_rows


def risk_has_variance(case: Case, method: str, n: int) -> bool:
    model: Any = case.model
    return method != ML.name or not case.truth or model.plug_in_risk_has_variance(n)


def _expected_divergence(case: Case) -> Iterator[Theory]:
    assert case.truth is not None
    errors = case.unit_errors
    if not case.truth.in_model:
        yield level_line(case, "kl", "model error", case.truth.model_error)
    # The expansion needs a truth inside the parameter space.
    elif case.truth.is_regular and not any((each == 0).any() for each in errors.values()):
        label = f"theory: {counted(case.model.dimension, 'parameter')} ÷ 2n"
        yield Theory("", "kl", "", label, case.model.dimension / (2 * np.array(case.sizes)))


def _endless(lines: list[Line]) -> str | None:
    """Where one method's loss is infinite and another's never is."""
    endless, finite = (
        [line for line in lines if np.isinf(line.series.mean).any() == side]
        for side in (True, False)
    )
    if len(endless) != 1 or not finite:
        return None
    (line,) = endless
    where = sizes_text(np.isinf(line.series.mean), line.series.n)
    return (
        f"The loss of {line.label} is infinite in some samples at {where}; that of "
        f"{finite[0].label} never is"
    )


def _ml_over_bayes(lines: list[Line]) -> str | None:
    ml, bayes = ([line.series for line in lines if line.method == m] for m in ("ml", "bayes"))
    if len(ml) != 1 or len(bayes) != 1:
        return None
    ratios, n = ml[0].mean / bayes[0].mean, ml[0].n
    if not (np.isfinite(ratios).all() and ratios[0] > 1.5 and abs(ratios[-1] - 1) < 0.05):
        return None
    return (
        f"ML loses {number(ratios[0], 2)} times as much as Bayes at n = {n[0]:,}, and the same "
        f"to within 5% at n = {n[-1]:,}"
    )


def _model_error(lines: list[Line]) -> str | None:
    floors = sorted({line.case.record.model_error for line in lines} - {0})
    errors = joined([*dict.fromkeys(number(floor, 2) for floor in floors)][:4])
    return errors and f"A wrong model's loss tends to its model error ({errors} nats), not to 0"


@Measure(
    "loss in prediction (KL, nats)",
    "The loss in prediction",
    has_divergence,
    has_error=risk_has_variance,
    theory=_expected_divergence,
    finding=lambda lines: _model_error(lines) or _endless(lines) or _ml_over_bayes(lines),
    log=True,
)
@once
def kl(trial: Trial, fit: Fit) -> Array:
    """KL divergence from the true distribution to each method's predictive."""
    truth, seed = _truth(trial).law, trial.case.procedure.seed
    if isinstance(trial.case.model.layout, Arguments) and _truth(trial).in_model:
        return paired_divergence(
            trial.problem.model.fitted(trial.target, trial.problem.data), fit.predictive
        )
    if not isinstance(fit.predictive, Separate):
        return kl_divergence(truth, fit.predictive)
    # A spiky estimate defeats quadrature, so this is a mean over each replicate's own draws.
    draws = [truth.rvs(TEST_ROWS, stream(seed, "test", each)) for each in trial.replicates]
    x = np.stack(draws * len(trial.sizes), axis=1)
    return np.mean(truth.logpdf(x) - fit.predictive.logpdf(x), axis=0)


def _is_classifier(case: Case) -> bool:
    return isinstance(case.source, SimulatedClasses)


@Measure(
    "loss above the model's best",
    "Estimation error",
    lambda case, method: against_truth(case, method) or _is_classifier(case),
    by_default=lambda case: not (case.truth and case.truth.in_model),
    log=True,
)
def estimation_error(trial: Trial, fit: Fit) -> Array:
    """The loss, less that of the best fit that the model allows."""
    if isinstance(trial, ClassTrial):
        return class_scores(trial, fit).excess - trial.classes.model_error
    return kl(trial, fit) - _truth(trial).model_error


@Measure(
    "integrated squared error",
    "The density's squared error",
    lambda case, method: case.truth is not None and comparable(case.truth.law),
    by_default=lambda case: case.has_rivals or not case.model.parameters,
    log=True,
)
def ise(trial: Trial, fit: Fit) -> Array:
    """Integrated between the truth's 0.1% and 99.9% points in each column."""
    return integrated_squared_error(_truth(trial).law, fit.predictive)


@Measure(
    "largest gap between CDFs",
    "The distance from the true CDF",
    lambda case, method: case.truth is not None and isinstance(case.model.outline, Univariate),
    by_default=lambda case: False,
    log=True,
)
def ks_to_truth(trial: Trial, fit: Fit) -> Array:
    """The Kolmogorov distance from each method's predictive to the truth."""
    return kolmogorov_to_truth(*cast(list[Univariate], [_truth(trial).law, fit.predictive]))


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


@Measure("held-out log loss (nats)", "Held-out loss", has_held_out)
@once
def log_loss(trial: Trial, fit: Fit) -> Array:
    """Minus the mean log density that each predictive gives to rows that it was not fitted to."""
    if isinstance(trial, ClassTrial):
        return class_scores(trial, fit).log_loss
    if isinstance(trial.case.model.layout, Arguments):
        rows = [*map(trial.case.source.test_observations, trial.replicates)] * len(trial.sizes)
        return trial.problem.model.held_out_loss(fit, trial.problem.data, rows)
    loss = np.empty(len(fit.status.codes))
    for offset, replicate in enumerate(trial.replicates):
        fits = slice(offset, None, len(trial.replicates))
        points = trial.case.source.test_observations(replicate)
        repeats: Array = np.ones(len(points))
        if points.ndim == 1:
            points, repeats = np.unique(points, return_counts=True)
        score = trial.case.model.log_scores if trial.case.model.beside else log_density_of_seen
        logs = score(take(fit.predictive, fits), points)
        # One impossible row makes the loss infinite, even beside a row on a point mass.
        loss[fits] = np.where(
            (logs == -np.inf).any(axis=0), np.inf, -repeats @ logs / repeats.sum()
        )
    return loss


def _is_regression(case: Case, method: Method[Any]) -> bool:
    return estimated(case, method) and isinstance(case.model.outline, Regression)


def _squared_error_on(data: Statistics, trial: Trial, fit: Fit) -> Array:
    model: Any = trial.case.model
    return model.mean_squared_error(from_columns(model.parameters, fit.numbers["estimate"]), data)


@Measure(
    "error on the training rows",
    "Training error",
    lambda case, method: _is_regression(case, method) or classifies(case, method),
    by_default=lambda case: bool(case.model.parameters),
    log=True,
)
def train_error(trial: Trial, fit: Fit) -> Array:
    """On the rows that were fitted: a curve's mean squared error, or a classifier's error."""
    if isinstance(trial, ClassTrial):
        return training_error(trial, fit)
    return _squared_error_on(trial.problem.data, trial, fit)


def _has_new_points(case: Case, method: Method[Any]) -> bool:
    return _is_regression(case, method) and bool(case.truth or case.source.has_test_rows)


@Measure("mean squared error", "Test error", _has_new_points, log=True)
def test_error(trial: Trial, fit: Fit) -> Array:
    """On new points, from the truth or held out."""
    model, source = trial.case.model, trial.case.source
    if trial.case.truth:
        return _squared_error_on(endless_sample(model, trial.case.truth.law), trial, fit)
    rows = [source.test_observations(replicate) for replicate in trial.replicates]
    return _squared_error_on(source.reduced(model, np.array(rows * len(trial.sizes))), trial, fit)
