"""Nearest-neighbour cells: the part of the plane that is nearest to each training row."""

from functools import partial

import numpy as np

from workbench.store.manifest import CaseRecord
from workbench.store.tables.curves import Curves
from workbench.views.canvas import Drawing, Figure, wrapped_grid

from .ellipses import in_a_plane
from .picture import class_look, draw_dots, label_plane
from .trained import Trained, class_view

MOST_ROWS = 2000
"""Every row is needed, so more than this are not drawn at all."""
NEEDS = f"classes with two features, and at most {MOST_ROWS:,} training rows"
CORNERS = np.array([[-1, -1], [-1, 1], [1, -1], [1, 1]])


def add_cells(curves: Curves, trained: Trained) -> None:
    if len(rows := trained.rows) <= MOST_ROWS and rows.shape[1] > 1:
        for name, own in trained.examples.items():
            curves.add(trained.n, "cells", name, "rows", *own[np.isfinite(own).all(axis=1), :2].T)


def _figure(record: CaseRecord, curves: Curves) -> Figure:
    from matplotlib.collections import PolyCollection
    from scipy.spatial import Voronoi

    figure, (ax,) = wrapped_grid(1)
    rows = np.hstack([curve.xy for curve in curves]).T
    colours = np.repeat(
        [class_look(record, curve.parameter)["color"] for curve in curves],
        [len(c.x) for c in curves],
    )
    points, first, which = np.unique(rows, axis=0, return_index=True, return_inverse=True)
    mixed = np.bincount(which.ravel(), colours != colours[first][which.ravel()]) > 0
    centre, extent = points.mean(axis=0), np.ptp(points, axis=0)
    # Four far points close every cell, and are nearest to nothing in the picture.
    diagram = Voronoi(np.vstack([points - centre, 10 * (extent.max() or 1) * CORNERS]))
    cells = [diagram.vertices[diagram.regions[at]] + centre for at in diagram.point_region[:-4]]
    faces = [(colour, 0.3) for colour in np.where(mixed, "#999999", colours[first])]
    shapes = PolyCollection(cells, facecolors=faces, edgecolors="white", linewidths=0.9)
    ax.add_collection(shapes, autolim=False)
    for curve in curves:
        draw_dots(ax, record, curve, markersize=3.5 if len(rows) < 300 else 1.8)
    label_plane(ax, record)
    return figure


def _drawing(record: CaseRecord, curves: Curves) -> Drawing:
    caption = (
        "The rule for k = 1 gives a new row the class of its cell; a larger k takes a vote. A "
        "cell is grey where rows of different classes coincide. Distances treat both axes' units "
        "as alike, whatever their scales here."
    )
    caption += " They are in these two features alone." * (len(record.coordinates) > 2)
    title = (
        f"Each of {sum(len(c.x) for c in curves):,} training rows claims the points nearest to it"
    )
    return Drawing("cells", title, caption, partial(_figure, record, curves))


CELLS = class_view("cells", add_cells, _drawing, in_a_plane, NEEDS)
