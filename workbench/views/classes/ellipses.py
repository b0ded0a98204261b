"""Each class's mean and ellipse over the scored rows, with the errors ringed."""

from functools import partial
from typing import Any

import numpy as np

from workbench.classifier.geometry import joint_law
from workbench.classifier.training import Classifier
from workbench.core import Array, MultivariateNormal
from workbench.core.arrays.records import map_arrays
from workbench.core.distributions.multivariate import Elliptical
from workbench.measures.trial import Case
from workbench.store.manifest import CaseRecord
from workbench.store.tables.curves import Curves
from workbench.text.wording import joined, method_name
from workbench.views.canvas import Drawing, Figure, wrapped_grid
from workbench.views.looks import TRUTH

from .picture import class_look, draw_dots, label_plane, of_numeric_classes
from .trained import MOST_DOTS, Trained, class_view, thinned

SHARE = 0.95
ANGLES = np.linspace(0, 2 * np.pi, 97)
SQUARES = np.geomspace(1, 1e8, 4000)


def _outline(plane: Elliptical) -> Array:
    """The centre, and then the ellipse that holds `SHARE`."""
    square = np.interp(SHARE, 1 - plane.beyond(SQUARES), SQUARES)
    circle = np.sqrt(square) * np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])
    return np.vstack([plane.loc, plane.transport(circle)])


def _planes(classifier: Classifier, trained: Trained) -> tuple[bool, list[Elliptical]]:
    """Whether they are the fitted densities'. Those that are not elliptical have the rows' own."""
    law = joint_law(classifier)
    if isinstance(law, Elliptical) and classifier.axes is None:
        plane = law.marginal([0, 1])
        # A covariance that the classes share is stored once.
        return True, [
            map_arrays(lambda array, k=k: array[0, k % array.shape[1]], plane)
            for k in range(len(trained.examples))
        ]
    pairs = (rows[np.isfinite(rows[:, :2]).all(axis=1), :2] for rows in trained.examples.values())
    return False, [MultivariateNormal(x.mean(axis=0), np.cov(x.T, bias=True)) for x in pairs]


def add_ellipses(curves: Curves, trained: Trained) -> None:
    if trained.scored.shape[1] < 2:
        return
    add, points = partial(curves.add, trained.n, "ellipses"), trained.scored[:, :2]
    shown = thinned(np.arange(len(points)))
    for at, name in enumerate(trained.examples):
        add(name, "data", *points[shown[trained.truth[shown] == at]].T)
    for method, decisions in trained.decisions.items():
        fitted, planes = _planes(trained.classifiers[method], trained)
        for name, plane in zip(trained.examples, planes, strict=True):
            add(name, method, *_outline(plane).T, fitted)
        wrong = decisions != trained.truth
        # The first point holds the counts.
        add("", method, *np.vstack([[wrong.sum(), len(wrong)], points[shown[wrong[shown]]]]).T)


def _figure(record: CaseRecord, curves: Curves) -> Figure:
    errors = curves.where(parameter="")
    figure, axes = wrapped_grid(len(errors), sharex=True, sharey=True)
    for ax, wrong in zip(axes, errors, strict=True):
        for dots in curves.where(series="data"):
            draw_dots(ax, record, dots, markeredgewidth=0, markersize=3.5)
        ring: dict[str, Any] = {"markerfacecolor": "none", "markersize": 7, "markeredgewidth": 0.7}
        ax.plot(wrong.x[1:], wrong.y[1:], "o", color="#222222", label="error", **ring)
        ax.autoscale_view()
        # The rows set the range, with room for an ellipse but not for a heavy tail's.
        limits = np.array([ax.get_xlim(), ax.get_ylim()])
        limits += np.diff(limits) * [-0.25, 0.25]
        for outline in (each for each in curves.where(series=wrong.series) if each.parameter):
            colour = class_look(record, outline.parameter)["color"]
            ax.plot(outline.x[1:], outline.y[1:], color=colour, scalex=False, scaley=False)
            ax.update_datalim(np.transpose(outline.xy).clip(*limits.T))
            mark: dict[str, Any] = {"markersize": 10, "markeredgecolor": "black", "zorder": 5}
            ax.plot(outline.x[0], outline.y[0], "X", color=colour, **mark)
        ax.plot([], [], "X", color="white", label="class mean", **mark)
        ax.plot([], [], color=TRUTH, label=f"ellipse: {SHARE:.0%} of a class")
        ax.set_title(method_name(wrong.series) * (len(errors) > 1))
        label_plane(ax, record)
    return figure


def _drawing(record: CaseRecord, curves: Curves) -> Drawing:
    errors = curves.where(parameter="")
    counts = joined([f"{each.x[0]:,.0f} for {method_name(each.series)}" for each in errors])
    plain = [
        method_name(each.series)
        for each in curves.where(parameter=record.categories[0]).drawn()
        if not each.z[0]
    ]
    caption = f"Trained on {curves[0].n:,} rows. Each ellipse holds {SHARE:.0%} of a fitted density"
    if plain:
        caption += f"; for {joined(plain)}, of a Gaussian with its training rows' own spread"
    caption += f". The points are up to {MOST_DOTS:,} scored rows, by their true class."
    caption += " The decisions use the other features too." * (len(record.coordinates) > 2)
    title = f"Of {errors[0].y[0]:,.0f} scored rows, the errors are {counts}"
    return Drawing("ellipses", title, caption, partial(_figure, record, curves))


def in_a_plane(case: Case) -> bool:
    return of_numeric_classes(case) and len(getattr(case.source, "features", ())) > 1


ELLIPSES = class_view("ellipses", add_ellipses, _drawing, in_a_plane, "classes with two features")
