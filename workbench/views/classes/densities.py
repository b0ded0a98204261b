"""Each class's density times its prior, over the first feature."""

import numpy as np

from workbench.store.manifest import CaseRecord
from workbench.store.tables.curves import Curves
from workbench.views.canvas import Axes
from workbench.views.looks import literal

from .picture import ClassPicture, class_look, picture_view, series_look

POINTS = 180


def add_class_densities(curves: Curves, picture: ClassPicture) -> None:
    (low, *_), (high, *_) = picture.corners
    total = sum(map(len, picture.examples.values()))
    for name, rows in picture.examples.items():
        first = rows[np.isfinite(rows[:, 0]), 0]
        bins = int(np.clip(3 * len(first) ** (1 / 3), 8, 40))
        curves.add_histogram(
            picture.n, "classes", name, "data", first, (low, high), bins=bins, total=total
        )
    line = np.linspace(low, high, POINTS)
    for method, each in picture.evaluated(line):
        for name, logs in zip(picture.examples, each.T, strict=True):
            if np.ptp(logs) > 0:
                curves.add(picture.n, "classes", name, method, line, np.exp(logs))


def _draw(ax: Axes, record: CaseRecord, curves: Curves) -> None:
    for curve in curves:
        if curve.series == "data":
            ax.fill(*curve.xy, alpha=0.35, linewidth=0, **class_look(record, curve.parameter))
        else:
            ax.plot(*curve.xy, **series_look(curve.series))
    ax.set(xlabel=literal(record.coordinates[0], 40), ylabel="density × class prior")
    ax.set_ylim(bottom=0)


CLASSES = picture_view("classes", add_class_densities, _draw, "Class densities of {}", 1)
