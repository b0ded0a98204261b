"""Decision regions in the plane of the first two features."""

from functools import partial

import numpy as np

from workbench.store.manifest import CaseRecord
from workbench.store.tables.curves import Curves
from workbench.views.canvas import Axes, draw_level
from workbench.views.looks import MARKERS, literal
from workbench.views.view import VIEWS, Scene, View

from .picture import (
    NEEDS,
    ClassPicture,
    class_drawings,
    class_look,
    of_numeric_classes,
    series_look,
)

POINTS = 90
MOST_DOTS = 300


def add_regions(curves: Curves, picture: ClassPicture) -> None:
    """For each class, how far ahead of its best rival it is; the boundary is where that is zero."""
    if picture.frame.shape[1] < 2:
        return
    add, loss = partial(curves.add, picture.n, "regions"), picture.loss
    for name, rows in picture.examples.items():
        add(name, "data", *rows[:: len(rows) // MOST_DOTS + 1, :2].T)
    x, y = np.meshgrid(*np.linspace(*picture.corners, POINTS).T)
    for method, logs in picture.evaluated(x, y):
        if not np.ptp(logs, axis=0).max() > 0:
            continue
        scores = logs if loss is None else -np.exp(logs - logs.max(axis=1, keepdims=True)) @ loss
        second, best = np.sort(scores, axis=1)[:, -2:].T
        for name, own in zip(picture.examples, scores.T, strict=True):
            margin = np.nan_to_num(own - np.where(own == best, second, best)).clip(-1e6, 1e6)
            add(name, method, x.ravel(), y.ravel(), margin)


def store(scene: Scene) -> None:
    add_regions(scene.curves, ClassPicture.of(scene))


def _draw(ax: Axes, record: CaseRecord, curves: Curves) -> None:
    shaded = [curve.series for curve in curves.drawn()[-1:]]
    for curve in curves:
        own = class_look(record, curve.parameter)
        if curve.series == "data":
            marker = MARKERS[record.categories.index(curve.parameter) % len(MARKERS)]
            ax.plot(*curve.xy, marker, markersize=3, zorder=2, **own)
            continue
        if curve.series in shaded and curve.z.max() > 0:
            ax.contourf(*curve.grid(), [0, np.inf], colors=own["color"], alpha=0.13)
        # Two classes share one boundary, and drawing it twice would fill in its dashes.
        if curve.z.min() < 0 < curve.z.max() and curve.parameter != record.categories[-1]:
            draw_level(ax, curve, [0], series_look(curve.series))
        ax.set(xlim=(curve.x.min(), curve.x.max()), ylim=(curve.y.min(), curve.y.max()))
    ax.set(xlabel=literal(record.coordinates[0], 40), ylabel=literal(record.coordinates[1], 40))


drawings = partial(class_drawings, _draw, "Decision boundaries", 2)
REGIONS = VIEWS.add(View("regions", drawings, store, of_numeric_classes, NEEDS))
