"""Each feature's weight in a linear discriminant."""

from functools import partial
from typing import Any

import numpy as np

from workbench.classifier.geometry import discriminants
from workbench.core import Array
from workbench.store.manifest import CaseRecord
from workbench.store.tables.curves import Curves
from workbench.text.wording import method_name, number
from workbench.views.canvas import Drawing, Figure, grid
from workbench.views.looks import THEORY, literal

from .picture import class_look, of_classes
from .trained import Trained, class_view

MOST_FEATURES = 20
NEEDS = "a classifier whose discriminants are linear"


def add_weights(curves: Curves, trained: Trained) -> None:
    """Only differences between classes matter. Of two the second is taken from the first, and of
    more their mean from each. The constant comes last."""
    for method, classifier in trained.classifiers.items():
        if (found := discriminants(classifier)) and found.is_linear:
            terms = np.column_stack([found.linear, found.constant])
            terms = terms[:1] - terms[1] if len(terms) == 2 else terms - terms.mean(axis=0)
            for name, own in zip(trained.examples, terms, strict=False):
                curves.add(trained.n, "weights", name, method, np.arange(len(own)), own)


def _sizes(curves: Curves) -> Array:
    return np.abs(np.array([curve.y[:-1] for curve in curves], float)).max(axis=0)


def _figure(record: CaseRecord, curves: Curves) -> Figure:
    methods, names = list(curves.by_series()), curves.parameters()
    sizes = _sizes(curves)
    shown = np.sort(np.argsort(-sizes, kind="stable")[:MOST_FEATURES])
    height = 0.6 + len(shown) * (0.2 + 0.04 * min(len(names), 5))
    figure, (axes,) = grid(1, len(methods), height, sharex=True, sharey=True)
    first, second = (literal(name, 12) for name in record.categories[:2])
    label = f"weight: above 0 favours {first}, below it {second}"
    for ax, method in zip(axes, methods, strict=True):
        thickness = 0.75 / len(names)
        for at, own in enumerate(curves.where(series=method)):
            style: dict[str, Any] = class_look(record, own.parameter)
            if len(names) == 1:
                colours = [class_look(record, name)["color"] for name in record.categories]
                style = {"color": np.where(own.y[shown] > 0, *colours)}
            places = np.arange(len(shown)) + (at - (len(names) - 1) / 2) * thickness
            ax.barh(places, own.y[shown], thickness, **style)
        ax.axvline(0, **THEORY)
        constant = f", with a constant of {number(own.y[-1], 4)}" * (len(names) == 1)
        ax.set(
            title=method_name(method) + constant,
            xlabel=label if len(names) == 1 else "weight, less the classes' mean",
            ylim=(len(shown) - 0.4, -0.6),
        )
        ax.set_yticks(range(len(shown)), [literal(record.coordinates[at], 30) for at in shown])
    return figure


def _drawing(record: CaseRecord, curves: Curves) -> Drawing:
    method = curves[0].series
    sizes = _sizes(curves.where(series=method))
    caption = (
        f"Trained on {curves[0].n:,} rows. A weight is the change in log odds for one unit of its "
        "feature, so it depends on the units; a feature of two labels counts 1 for the second."
    )
    caption += f" The {MOST_FEATURES} largest are drawn." * (len(sizes) > MOST_FEATURES)
    name = record.coordinates[sizes.argmax()]
    title = f"By {method_name(method)}, no feature weighs more, either way, than {name}"
    return Drawing("weights", title, caption, partial(_figure, record, curves))


WEIGHTS = class_view("weights", add_weights, _drawing, of_classes, NEEDS)
