"""The figures of a `classify` result."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from workbench.commands.outputs.report import Report
from workbench.core import Array, quietly
from workbench.store.case_result import CaseResult
from workbench.store.manifest import CaseRecord
from workbench.store.tables.curves import Curves
from workbench.text.wording import joined, method_name, number
from workbench.views.canvas import Drawing
from workbench.views.classes.calibration import add_calibration, calibration_figure
from workbench.views.classes.cells import CELLS
from workbench.views.classes.densities import CLASSES, add_class_densities
from workbench.views.classes.ellipses import ELLIPSES
from workbench.views.classes.picture import ClassPicture
from workbench.views.classes.projection import PROJECTION
from workbench.views.classes.ratio import RATIO
from workbench.views.classes.regions import REGIONS, add_regions
from workbench.views.classes.weights import WEIGHTS
from workbench.views.view import FigureTable

from .geometry import add_geometry
from .performance import Performances
from .result import ClassifyResult, known_classes
from .text import finding


class ClassifyReport(Report[ClassifyResult]):
    def pictured(self) -> list[tuple[CaseRecord, Curves]]:
        result = self.result
        train, curves, n = result._train, Curves(), len(result._train.rows)
        trained = {m: found.classifier for m, found in result.methods.items() if found.classifier}
        # Constant features are left out of a classifier, and so of its pictures.
        used = next((each.features_used_ for each in trained.values()), range(len(train.names)))

        def log_joint(classifier: Any, points: Array) -> Array:
            rows = np.full((len(points), len(train.names)), np.nan)
            rows[:, used] = points
            return classifier.predict_joint_log_proba(rows)

        if train.features.dtype.kind == "f":
            features = train.features[:, used]
            examples = {name: features[train.classes == name] for name in result.classes}
            log_joints = {method: partial(log_joint, each) for method, each in trained.items()}
            picture = ClassPicture(n, examples, log_joints, result._loss, features)
            for add in (add_class_densities, add_regions):
                quietly(add)(curves, picture)
        for method, found in result.methods.items():
            if found.log_probabilities is not None and found.confusion is not None:
                known, truth = known_classes(result._scored, result.classes)
                add_calibration(curves, n, method, found.log_probabilities[known], truth)
        names = [train.names[at] for at in used]
        with_class = known_classes(result._scored, result.classes)
        add_geometry(
            curves, result.methods, train, result._scored.features, with_class, result._loss
        )
        record = CaseRecord(
            source=train.origin, sizes=[n], categories=result.classes, coordinates=names
        )
        return [(record, curves)]

    def drawings(self, cases: list[CaseResult]) -> Iterator[Drawing]:
        return classify_drawings(self.result.methods, cases[0])


def classify_drawings(methods: Performances, case: CaseResult) -> Iterator[Drawing]:
    features, fitted = case.record.coordinates, case.curves.drawn()
    if fitted.where(view="regions"):
        others = ", with the others integrated out" * (len(features) > 2)
        caption = f"Boundaries in the plane of the first two features{others}."
        spec = FigureTable(view="regions", title=finding(methods), caption=caption)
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
