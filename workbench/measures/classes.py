"""A classifier's errors on new rows, and the time that it takes."""

import timeit
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, cast

import numpy as np

from workbench.classifier.sources import ClassSource, Scores, zero_one
from workbench.classifier.training import ClassFit, Recipe, decide, train
from workbench.core import Array, Theory
from workbench.core.grouped import Examples
from workbench.methods.bayes import BAYES
from workbench.methods.method import Fit, Method
from workbench.methods.ml import ML

from .measure import Measure, Rate, level_line
from .trial import Case, Trial, once

REPEATS = 3


@dataclass(frozen=True, kw_only=True)
class ClassTrial(Trial):
    """Of one size."""

    classes: ClassSource
    examples: list[Examples]
    test_set: Any


def classifies(case: Case, method: Method[Any]) -> bool:
    return isinstance(case.source, ClassSource)


def _where_defined(values: Array | float, fit: Fit) -> Array:
    return np.where(fit.status.equals("undefined"), np.nan, values)


@once
def class_scores(trial: ClassTrial, fit: Any) -> Scores:
    found = trial.classes.score(fit.classifier, trial.test_set)
    return Scores(*(_where_defined(each, fit) for each in found))


def training_error(trial: ClassTrial, fit: Any) -> Array:
    rows = [each.rows for each in trial.examples]
    truth = np.repeat(np.arange(len(rows)), [each.shape[1] for each in rows])
    logs = fit.classifier.log_probabilities(np.concatenate(rows, axis=1).swapaxes(0, 1))
    loss = trial.classes.loss
    errors = zero_one(len(rows), loss)[truth[:, None], decide(logs, loss)]
    return _where_defined(errors.mean(axis=0), fit)


def _floors(case: Case) -> list[Theory]:
    source, model = cast(ClassSource, case.source), cast(Recipe, case.model)
    floors = {"Bayes error": source.bayes_error}
    if source.model_error > 1e-4:
        floors["Bayes error + model error"] = source.bayes_error + source.model_error
    floors |= dict(filter(None, [model.classes.error_bound(source.bayes_error)]))
    return [level_line(case, "error", label, floor) for label, floor in floors.items()]


@Measure("error on new rows", "The error", classifies, theory=_floors)
def error(trial: ClassTrial, fit: Fit) -> Array:
    """On new rows; with a loss matrix, the mean loss."""
    return np.nan_to_num(trial.classes.bayes_error) + class_scores(trial, fit).excess


@Measure(
    "ML's error − Bayes's",
    "Bayes's lead",
    lambda case, method: classifies(case, method) and method == ML and BAYES in case.methods,
    who="ML against Bayes",
)
def error_gap(trial: ClassTrial, fit: Fit) -> Array:
    """Paired on the same samples."""
    return error(trial, fit) - error(trial, trial.solved(BAYES))


def _least_seconds(work: Callable[[], object]) -> float:
    """The quickest of a few goes is the one least disturbed."""
    return min(timeit.repeat(work, number=1, repeat=REPEATS))


def _timed(axis: str, subject: str, rate: Rate) -> Measure:
    return Measure(
        axis,
        subject,
        classifies,
        by_default=lambda case: False,
        rate=lambda line: None if line.method == "density" else rate,
        sweep_rate=("d²", 2),
        log=True,
    )


@_timed("seconds to learn", "Learning time", ("n", 1))
def learning_seconds(trial: ClassTrial, fit: ClassFit) -> Array:
    """The least of three goes. For Gaussian classes theory says O(d² n); fixed costs rule while
    that is small."""
    learn = partial(train, fit.recipe, trial.examples, trial.problem.rng)
    return _where_defined(_least_seconds(learn), fit)


@_timed("seconds a row", "Classification time", ("1", 0))
def deciding_seconds(trial: ClassTrial, fit: ClassFit) -> Array:
    """The least of three goes. For Gaussian classes theory says O(d²), whatever n was."""
    x = trial.test_set[0]
    decide_all = partial(fit.classifier.log_probabilities, x)
    return _where_defined(_least_seconds(decide_all) / len(x), fit)
