"""The curves of a lecture, as the views store them for `fit` and for studies."""

from dataclasses import replace
from typing import Any

import numpy as np

from workbench.commands.fit.result import FitResult
from workbench.core import Family, quietly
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
        case, problem = result._analysis.case, result._analysis.problem
        sample = result._analysis.samples[0]
    else:
        model, sample = lecture.model, Sample(np.empty(0), np.empty(0))
        methods = (BAYES,) if BAYES.applies(model) else ()
        priors: Any = {str(keys): model.read_prior(keys) for keys in lecture.priors if methods}
        case = Case(Procedure(), model, Given(), "", (), priors=priors, methods=methods)
        case = replace(case, categories=lecture.labels)
        problem = case.problem(model.no_data(1), stream(0, "mcmc"))
    n = result.n if result else 0
    case = replace(case, sizes=(n,), truth=lecture.revealed_truth)
    scene = Scene(Trial(case, problem, case.methods), 0, n, lambda: sample, Curves())
    for view in (POSTERIOR, PREDICTIVE) if case.methods else ():
        if view.applies(case):
            quietly(view.store)(scene)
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
    # Without sufficient statistics, each size costs a search and an integral.
    points = 48 if isinstance(model, Family) else 4
    ends = np.unique(np.geomspace(len(sample.weights), 1, points).round().astype(int))
    data: Any = concatenate([take(sample, slice(end)).statistics(model) for end in ends])
    problem = Problem(model, data, case.prior)
    return data.n, total_variation(problem.solved(ML).predictive, problem.solved(BAYES).predictive)
