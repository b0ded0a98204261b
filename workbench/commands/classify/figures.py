"""The figures of a `classify` result."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from workbench.classifier.training import decide
from workbench.commands.outputs.report import Report
from workbench.core import Array, quietly
from workbench.store.case_result import CaseResult
from workbench.store.manifest import CaseRecord
from workbench.store.tables.curves import Curves
from workbench.text.wording import joined, method_name, number
from workbench.views.canvas import Drawing
from workbench.views.classes.calibration import add_calibration, calibration_figure
from workbench.views.classes.cells import CELLS, add_cells
from workbench.views.classes.densities import CLASSES, add_class_densities
from workbench.views.classes.ellipses import ELLIPSES, add_ellipses
from workbench.views.classes.picture import ClassPicture
from workbench.views.classes.projection import PROJECTION, add_projection
from workbench.views.classes.ratio import RATIO, add_ratio
from workbench.views.classes.regions import REGIONS, add_regions
from workbench.views.classes.trained import Trained
from workbench.views.classes.weights import WEIGHTS, add_weights
from workbench.views.view import FigureTable

from .performance import Performances
from .result import ClassifyResult
from .text import finding


class ClassifyReport(Report[ClassifyResult]):
    def pictured(self) -> list[tuple[CaseRecord, Curves]]:
        return [_pictured(self.result)]

    def drawings(self, cases: list[CaseResult]) -> Iterator[Drawing]:
        return classify_drawings(self.result.methods, cases[0])


@quietly
def _pictured(result: ClassifyResult) -> tuple[CaseRecord, Curves]:
    methods, train, scored, loss = result.methods, result._train, result._scored, result._loss
    curves, n, classes = Curves(), len(train.rows), result.classes
    learners = {name: each.learner for name, each in methods.items() if each.learner}
    first = next(iter(learners.values()), None)
    # Constant features are left out of a classifier, and so of its pictures.
    used = first.features_used_ if first else range(len(train.names))
    names = [train.names[at] for at in used]
    record = CaseRecord(source=train.origin, sizes=[n], categories=classes, coordinates=names)

    def log_joint(learner: Any, points: Array) -> Array:
        rows = np.full((len(points), len(train.names)), np.nan)
        rows[:, used] = points
        return learner.predict_joint_log_proba(rows)

    if numeric := train.features.dtype.kind == "f":
        features = train.features[:, used]
        log_joints = {method: partial(log_joint, each) for method, each in learners.items()}
        picture = ClassPicture(n, train.by_class(features, classes), log_joints, loss, features)
        add_class_densities(curves, picture)
        add_regions(curves, picture)
    if not first:
        return record, curves

    known = scored.codes >= 0
    truth, decisions = scored.positions(classes)[known], {}
    for method in learners:
        logs = np.asarray(methods[method].log_probabilities)[known]
        decisions[method] = decide(logs, loss)
        if len(truth):
            add_calibration(curves, n, method, logs, truth)
    complete = train.only(~train.incomplete)
    examples = complete.by_class(first.prepared(complete.features), classes)
    classifiers = {method: each.trained_ for method, each in learners.items()}
    rows = first.prepared(scored.features)[known]
    trained = Trained(n, examples, classifiers, loss, rows, truth, decisions)
    numbers = len(used) if numeric else 0
    wanted = {
        add_ratio: numbers == 1,
        add_ellipses: numbers > 1 and len(truth),
        add_weights: len(used) > 1,
        add_projection: first.projection,
        add_cells: numbers == 2 and first.model_.by_distance and not first.projection,
    }
    for add in filter(wanted.get, wanted):
        add(curves, trained)
    return record, curves


def classify_drawings(methods: Performances, case: CaseResult) -> Iterator[Drawing]:
    features, fitted = case.record.coordinates, case.curves.drawn()
    if fitted.where(view="regions"):
        others = ", with the others integrated out" * (len(features) > 2)
        caption = f"Boundaries in the plane of the first two features{others}."
        used = f", with all {len(features)} features" * (len(features) > 2)
        title = finding(methods) + used * any(each.confusion for each in methods.values())
        spec = FigureTable(view="regions", title=title, caption=caption)
        yield from REGIONS.drawings([case], spec)
    if fitted.where(view="classes"):
        title = f"How the classes differ in {features[0]}" if features[1:] else finding(methods)
        caption = (
            "Each class's density times its prior, over its training rows. Under zero-one loss the "
            "highest curve wins."
        )
        yield from CLASSES.drawings(
            [case], FigureTable(view="classes", title=title, caption=caption)
        )
    for view in (RATIO, ELLIPSES, CELLS, PROJECTION, WEIGHTS):
        yield from view.drawings([case], FigureTable(view=view.name))
    if curves := fitted.where(view="calibration"):
        scored = {method_name(name): each for name, each in methods.items() if each.confusion}
        losses = [f"{number(each.log_loss)} for {name}" for name, each in scored.items()]
        yield Drawing(
            "calibration",
            f"The log loss is {joined(losses)}",
            "Rows are binned by the probability of their likeliest class; bars are 95% Wilson "
            "intervals.",
            partial(calibration_figure, curves),
        )
