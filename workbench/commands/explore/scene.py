"""The curves of a lecture, as the views store them for `fit` and for studies."""

from dataclasses import replace
from typing import Any

import numpy as np

from workbench.commands.fit.result import FitResult
from workbench.core import Family, Univariate, quietly
from workbench.core.arrays.randomness import stream
from workbench.core.arrays.records import concatenate, take
from workbench.data.dataset import Sample
from workbench.data.sources import Given
from workbench.measures.trial import Case, Procedure, Trial
from workbench.methods.bayes import BAYES
from workbench.methods.method import Problem
from workbench.methods.ml import ML
from workbench.store.tables.curves import Curves
from workbench.verdicts.agreement.distances import total_variation
from workbench.views.parameters.posterior import POSTERIOR
from workbench.views.predictive.figure import PREDICTIVE
from workbench.views.view import Scene

from .lecture import Lecture


def scene_of(lecture: Lecture, result: FitResult | None) -> Scene:
    """The fit, with the truth if it is revealed. Before any data, the prior alone."""
    if result:
        (group,) = result._groups
        case, problem, sample = group.analysis.case, group.analysis.problem, group.sample
    else:
        model, sample = lecture.model, Sample(np.empty(0), np.empty(0))
        methods = (BAYES,) if BAYES.applies(model) else ()
        priors: Any = {str(keys): model.read_prior(keys) for keys in lecture.priors if methods}
        case = Case(Procedure(), model, Given(), "", (), priors=priors, methods=methods)
        case = replace(case, categories=lecture.labels)
        problem = case.problem(model.no_data(1), stream(0, "mcmc"))
    n = result.n if result else 0
    if (truth := lecture.revealed_truth) and case.model.own_basis:
        # The truth was read before the data gave the model its basis.
        family: Any = case.model
        truth = replace(truth, target=truth.target | family.from_derived(truth.target))
    case = replace(case, sizes=(n,), truth=truth)
    scene = Scene(Trial(case, problem, case.methods), 0, n, lambda: sample, Curves())
    if case.methods and POSTERIOR.applies(case):
        quietly(POSTERIOR.store)(scene)
    if case.truth and lecture.subject.is_plain and not isinstance(case.truth.law, Univariate):
        case = replace(case, truth=None)  # its law is over its own design, and not these rows
    if case.methods:
        quietly(PREDICTIVE.store)(replace(scene, trial=replace(scene.trial, case=case)))
    return scene


def pinned_curves(lecture: Lecture, scene: Scene) -> Curves:
    """The posterior view again, under the pinned prior."""
    case, curves = scene.trial.case, Curves()
    if lecture.state.pinned and BAYES in case.methods:
        prior = [*case.priors.values()][-1]
        case = replace(case, model=case.model.under(prior), priors={"": prior}, methods=(BAYES,))
        trial = Trial(case, case.problem(scene.data, stream(0, "mcmc")), case.methods)
        quietly(POSTERIOR.store)(replace(scene, trial=trial, curves=curves))
    return curves


def gap_by_size(scene: Scene) -> tuple[Any, Any] | None:
    """The total variation between the two predictives, after each of the first so many rows."""
    model, case = scene.model, scene.trial.case
    if not (ML.applies(model) and BAYES.applies(model)):
        return None
    if not scene.n:
        return np.empty(0), np.empty(0)
    sample = scene.sample()
    ends = np.unique(np.geomspace(n := len(sample.weights), 1, 48).round().astype(int))
    if not isinstance(model, Family):
        # Each size then costs a search, an integral and, the first time, a compilation.
        ends = np.array([*(size for size in (4, 16, 64, 256, 1024) if size < n), n])
    data: Any = concatenate([take(sample, slice(end)).statistics(model) for end in ends])
    problem = Problem(model, data, case.prior)
    return data.n, total_variation(problem.solved(ML).predictive, problem.solved(BAYES).predictive)
