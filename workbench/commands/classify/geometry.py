"""The shape of each classifier's rule, as numbers and as curves."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from workbench.classifier import geometry
from workbench.classifier.training import decide
from workbench.core import Array, quietly
from workbench.data.labelled import Labelled
from workbench.store.tables.curves import Curves
from workbench.views.classes.cells import add_cells
from workbench.views.classes.ellipses import add_ellipses
from workbench.views.classes.projection import add_projection
from workbench.views.classes.ratio import add_ratio
from workbench.views.classes.trained import Trained
from workbench.views.classes.weights import add_weights

from .performance import Performance, Projection, Rule


def geometry_of(
    estimator: Any, train: Labelled, classes: list[str], loss: Array | None
) -> dict[str, Any]:
    """Those fields of a `Performance`."""
    found: dict[str, Any] = {"discriminants": getattr(estimator, "discriminants_", {})}
    classifier, rows = estimator.trained_, estimator.prepared(train.features)
    if classifier.axes is not None:
        kept = classifier.axes.shape[-1]
        found["projection"] = Projection(
            directions=geometry.directions(classifier).tolist(),
            explained=classifier.explained[0, :kept].tolist(),
        )
    elif rows.shape[1] == 1 and not estimator.categories_:
        tails = estimator.method_ != "density"
        cuts, calls = geometry.thresholds(classifier, rows, loss, tails)
        found["rule"] = Rule(thresholds=cuts.tolist(), classes=[classes[at] for at in calls])
    return found


@quietly
def add_geometry(
    curves: Curves,
    methods: Mapping[str, Performance],
    train: Labelled,
    scored: Array,
    known: tuple[Array, Array],
    loss: Array | None,
) -> None:
    """`known` says which of the scored rows have a class, and its position."""
    usable = {name: each for name, each in methods.items() if each.classifier}
    if not usable:
        return
    first, (has_class, truth) = next(iter(usable.values())), known
    estimator = first.classifier
    rows = estimator.prepared(train.features)
    trained = Trained(
        len(rows),
        {
            name: rows[(train.classes == name) & ~train.incomplete]
            for name in first.setup["classes"]
        },
        {name: each.classifier.trained_ for name, each in usable.items()},
        loss,
        estimator.prepared(scored)[has_class],
        truth,
        {
            name: decide(np.asarray(each.log_probabilities)[has_class], loss)
            for name, each in usable.items()
        },
    )
    features = 0 if estimator.categories_ else rows.shape[1]
    wanted = {
        add_ratio: features == 1,
        add_ellipses: features > 1 and len(truth),
        add_weights: rows.shape[1] > 1,
        add_projection: estimator.projection,
        add_cells: features == 2 and estimator.model_.by_distance and not estimator.projection,
    }
    for add in filter(wanted.get, wanted):
        add(curves, trained)
