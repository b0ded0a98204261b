"""The figures of a `classify` result."""

from collections.abc import Iterator
from functools import partial

from workbench.store.case_result import CaseResult
from workbench.text.wording import joined, method_name, number
from workbench.views.canvas import Drawing
from workbench.views.classes.calibration import calibration_figure
from workbench.views.classes.cells import CELLS
from workbench.views.classes.densities import CLASSES
from workbench.views.classes.ellipses import ELLIPSES
from workbench.views.classes.projection import PROJECTION
from workbench.views.classes.ratio import RATIO
from workbench.views.classes.regions import REGIONS
from workbench.views.classes.weights import WEIGHTS
from workbench.views.view import FigureTable

from .performance import Performances
from .text import finding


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
