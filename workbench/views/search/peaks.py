"""The log-likelihood over two components' means, with the rest at their ML values under the
likelier of the two labellings."""

from functools import partial

import numpy as np

from workbench.core.arrays.records import blocks
from workbench.core.parameters import column_names, from_columns
from workbench.methods.ml import ML
from workbench.store.case_result import CaseResult
from workbench.store.manifest import CaseRecord
from workbench.store.tables.curves import Curves
from workbench.views.canvas import Drawing, Figure, wrapped_grid
from workbench.views.looks import axis_label, method_look
from workbench.views.parameters.marginals import PLANE_POINTS, add_points
from workbench.views.view import VIEWS, FigureTable, Scene, View, size_by_size

from .em import fitted_by_em

NEEDS = "an ML estimate of two Gaussian components or more in one column, none of them degenerate"


def store(scene: Scene) -> None:
    model = scene.model
    if not (ml := scene.spread_answer(ML)) or not (names := model.swapped_columns):
        return
    estimate = ml.numbers["estimate"][scene.index]
    at = [column_names(model.parameters).index(name) for name in names]
    low, high = np.sort(estimate[at])
    axis = np.linspace(1.5 * low - 0.5 * high, 1.5 * high - 0.5 * low, PLANE_POINTS)
    x, y = np.meshgrid(axis, axis)
    columns = np.tile(estimate, (x.size, 1, 1))
    columns[:, 0, at] = np.column_stack([x.ravel(), y.ravel()])
    parts = [
        model.log_likelihood(from_columns(model.parameters, columns[part]), scene.data)
        for part in blocks(x.size, 2**19 // max(scene.n, 1))
    ]
    logs = np.concatenate(parts).reshape(x.shape)
    logs = np.fmax(logs, logs.T)
    pair = " | ".join(names)
    scene.curves.add(scene.n, "peaks", pair, "likelihood", x, y, logs - np.nanmax(logs))
    add_points(scene, "peaks", pair, at)


def _figure(record: CaseRecord, curves: Curves) -> Figure:
    figure, (ax,) = wrapped_grid(1)
    found = curves.by_series()
    x, y, z = found["likelihood"].grid()
    levels = np.linspace(np.nanquantile(z, 0.4), 0, 13)
    shading = ax.contourf(x, y, z, levels, cmap="Greys", extend="min", vmax=-levels[0])
    figure.colorbar(shading, label="log-likelihood − its highest", format="{x:,.0f}")
    if "mcmc" in found:
        dots = method_look("mcmc", linestyle="", marker=".", markersize=3)
        ax.plot(*found["mcmc"].xy, label="MCMC draws", **dots)
    ax.plot(*found["ml"].xy, label="ML estimate", **method_look("ml", linestyle="", markersize=6))
    names = curves[0].parameter.split(" | ")
    ax.set(xlabel=axis_label(record, names[0]), ylabel=axis_label(record, names[1]))
    return figure


@size_by_size
def drawings(case: CaseResult, spec: FigureTable, n: int) -> Drawing:
    return Drawing(
        "peaks",
        "Swapping two components' labels gives a second peak",
        "The log-likelihood below its highest point, with the other parameters at their ML values, "
        "in the likelier labelling. Draws are put in one order, so they mark one peak.",
        partial(_figure, case.record, case.curves.where(view="peaks", n=n)),
    )


VIEWS.add(View("peaks", drawings, store, fitted_by_em, NEEDS))
