"""The figures of a `classify` result."""

from functools import partial
from typing import Any

import polars as pl

from workbench.store.manifest import CaseRecord

from .class_views import calibration_figure, class_figure
from .classify_text import finding
from .style import Drawing
from .wording import joined, method_name, number


def drawings(
    document: dict[str, Any], pictured: list[tuple[CaseRecord, pl.DataFrame]]
) -> list[Drawing]:
    ((record, curves),) = pictured
    fitted, features = curves.filter(pl.col("series") != "data")["view"], len(record.coordinates)
    found = []
    if "regions" in fitted:
        caption = (
            "Boundaries in the plane of the first two features"
            + (", with the others integrated out" if features > 2 else "")
            + "."
        )
        found.append(
            Drawing(
                "regions",
                finding(document),
                caption,
                partial(class_figure, "regions", record, [("", curves)]),
            )
        )
    if "classes" in fitted:
        title = (
            finding(document)
            if features == 1
            else f"How the classes differ in {record.coordinates[0]}"
        )
        caption = (
            "Each class's density times its prior, over its training rows. Under zero-one loss the "
            "highest curve wins."
        )
        found.append(
            Drawing(
                "classes", title, caption, partial(class_figure, "classes", record, [("", curves)])
            )
        )
    if "calibration" in fitted:
        losses = [
            f"{number(each['log_loss'])} for {method_name(m)}"
            for m, each in document.items()
            if each["confusion"]
        ]
        caption = (
            "Rows are binned by the probability of their likeliest class; bars are 95% Wilson "
            "intervals."
        )
        found.append(
            Drawing(
                "calibration",
                f"The log loss is {joined(losses)}",
                caption,
                partial(calibration_figure, curves),
            )
        )
    return found
