"""EM's steps: each component's density in one column, or its ellipse in the first two."""

from functools import partial
from typing import Any

import numpy as np

from workbench.core import Array, Categorical, MultivariateNormal, Series, Values
from workbench.core.arrays.records import take
from workbench.core.iterative import Iterative
from workbench.measures.trial import Case
from workbench.methods.ml import ML
from workbench.store.case_result import CaseResult
from workbench.store.manifest import CaseRecord
from workbench.store.tables.curves import Curves
from workbench.text.wording import number
from workbench.views.canvas import Axes, Drawing, Figure, wrapped_grid
from workbench.views.looks import TRUTH, column_label, coordinate_labels, line_look, other_colour
from workbench.views.parameters.marginals import POINTS
from workbench.views.view import VIEWS, FigureTable, Scene, View, size_by_size

NEEDS = "the ml method, and an estimate that was fitted by EM"
ANGLES = np.linspace(0, 2 * np.pi, 65)
TWO_SD = 2 * np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])


def fitted_by_em(case: Case) -> bool:
    return ML in case.methods and isinstance(case.model, Iterative)


def shares_of(model: Any, values: Values, rows: Array) -> Array:
    """Each row's probability of each component, of shape (components, rows)."""
    hidden = model.hidden(values, rows)
    return np.array([column for name, column in hidden.items() if name.startswith("P(")])


def reported_order(scene: Scene, final: Values, rows: Array) -> Array:
    """EM numbers the components as they started, and the estimate puts them in order."""
    from scipy.optimize import linear_sum_assignment

    model = scene.model
    own, reported = (shares_of(model, v, rows) for v in (final, model.labelled(final, scene.data)))
    if not len(own):
        return np.arange(1)
    return linear_sum_assignment(-np.nan_to_num(reported @ own.T))[1]


def store(scene: Scene) -> None:
    model, rows = scene.model, scene.sample().observations
    if not scene.answer(ML) or not (climb := model.longest_climb(scene.data.samples[0])):
        return
    add, last = partial(scene.curves.add, scene.n, "em"), len(climb.path) - 1
    add("log-likelihood", "ml", np.arange(len(climb.path)), climb.log_likelihoods)
    usual, order = (0, 1, 3, max(last // 3, 5), last), reported_order(scene, climb.path[-1], rows)
    for step in sorted({min(s, last) for spec in scene.asked("em") for s in spec.steps or usual}):
        law, shown = take(model.distribution(climb.path[step]), 0).shown(rows)
        if isinstance(law, Categorical):
            return  # labels have no axis to draw components along
        weights, parts = zip(*law.parts(), strict=True)
        if isinstance(model.layout, Series):  # the long run may never return to a state
            weights = tuple(shares_of(model, climb.path[step], rows).mean(axis=1))
        for label, at in enumerate(order, 1):
            if isinstance(part := parts[at], MultivariateNormal):
                add(f"step {step}", str(label), *part.marginal([0, 1]).transport(TWO_SD).T)
            else:
                x = np.linspace(np.nanmin(shown), np.nanmax(shown), POINTS)
                x = np.unique(x.round()) if part.discrete else x
                add(f"step {step}", str(label), x, weights[at] * part.pdf(x))


def _draw_step(ax: Axes, record: CaseRecord, parts: Curves, data: Curves) -> None:
    in_plane = record.geometry == "contours"
    for each in data:
        if in_plane:
            ax.plot(*each.xy, ".", color=TRUTH, markersize=2.5, label="data")
        else:
            ax.fill(*each.xy, color="#dddddd", linewidth=0, label="data")
    for position, part in enumerate(parts):
        label = f"{'state' if record.is_series else 'component'} {part.series}"
        colour = other_colour(position)
        ax.plot(*part.xy, color=colour, label=label + ", at 2 sd" * in_plane)
    height = "probability" if record.discrete else "density"
    names = coordinate_labels(record) or [column_label(record), height]
    ax.set(title=parts[0].parameter, xlabel=names[0], ylabel=names[1])


def _figure(record: CaseRecord, curves: Curves) -> Figure:
    own, data = curves.where(view="em"), curves.where(view="predictive", series="data")
    figure, (*axes, last) = wrapped_grid(len(own.parameters()))
    for ax in axes[1:]:
        ax.sharex(axes[0])
        ax.sharey(axes[0])
    for ax, step in zip(axes, own.parameters()[1:], strict=True):
        _draw_step(ax, record, own.where(parameter=step), data)
    last.plot(*own[0].xy, **line_look("ml"))
    last.set(xlabel="step", ylabel="log-likelihood")
    last.locator_params(axis="x", integer=True, nbins=5)
    return figure


@size_by_size
def drawings(case: CaseResult, spec: FigureTable, n: int) -> Drawing:
    (heights,) = case.curves.where(view="em", parameter="log-likelihood", n=n)
    first, last = (number(heights.y[at], 5).replace("-", "−") for at in (0, -1))
    return Drawing(
        "em",
        f"EM raises the log-likelihood at every step, from {first} to {last}",
        "The worst of the starts that soon reach the estimate. In the plane, components are drawn "
        "at two sd.",
        partial(_figure, case.record, case.curves.where(n=n)),
    )


VIEWS.add(View("em", drawings, store, fitted_by_em, NEEDS))
