"""The data's CDF beside the fitted one, with their largest gap, the KS statistic."""

from collections.abc import Iterator
from functools import partial
from typing import Any, cast

import numpy as np

from workbench.core import Array, Univariate
from workbench.core.arrays.records import evenly_spaced
from workbench.measures.trial import Case
from workbench.store.case_result import CaseResult
from workbench.store.manifest import CaseRecord
from workbench.store.tables.curves import Curve, Curves
from workbench.text.wording import method_name, number
from workbench.views.canvas import Axes, Drawing, Figure, wrapped_grid
from workbench.views.looks import TRUTH, column_label, line_look
from workbench.views.view import (
    ONE_COLUMN,
    VIEWS,
    FigureTable,
    Scene,
    View,
    case_by_case,
    has_point,
    point_method,
)

POINTS = 400


def largest_gap(law: Univariate, values: Array, shares: Array, step: float = 0) -> Array:
    """Where it is, and the two CDFs there. `shares` are the data's at or below each of the
    distinct `values`, which stand for intervals of width `step`."""
    half = max(step, law.discrete) / 2
    x = np.append(values - half, values + half)
    seen, fitted = np.concatenate([[0], shares[:-1], shares]), law.cdf(x)
    at = np.abs(seen - fitted).argmax()
    return np.array([[x[at], x[at]], [seen[at], fitted[at]]])


def draw_gap(ax: Axes, gap: Curve, zorder: float = 6, **style: Any) -> None:
    ax.plot(*gap.xy, "_-", linewidth=2.2, markersize=7, zorder=zorder, **style)


def store(scene: Scene) -> None:
    method = point_method(scene.trial.case)
    if not (method and (sample := scene.rows()) and (fit := scene.spread_answer(method))):
        return
    law = cast(Univariate, fit.law(scene.index))
    values, which = np.unique(sample.observations, return_inverse=True)
    shares = np.bincount(which, sample.weights).cumsum() / sample.weights.sum()
    if np.isnan(gap := largest_gap(law, values, shares)).any():
        return
    margin, some = np.ptp(values) / 12 + law.discrete, evenly_spaced(len(values), POINTS)
    x = np.linspace(values[0] - margin, values[-1] + margin, POINTS)
    add = partial(scene.curves.add, scene.n, "cdf")
    add("", "data", [x[0], *values[some], x[-1]], [0, *shares[some], 1])
    x = np.union1d(np.ceil(x[:-1]).clip(max=x[-1]), x[[0, -1]]) if law.discrete else x
    add("", method.name, x, law.cdf(x))
    add("gap", method.name, *gap)


def _figure(record: CaseRecord, curves: Curves, sizes: list[int]) -> Figure:
    figure, axes = wrapped_grid(len(sizes), 2 if len(sizes) == 4 else 3, sharey=True)
    for ax, n in zip(axes, sizes, strict=True):
        data, fitted, gap = curves.where(n=n)
        ax.step(*data.xy, where="post", color=TRUTH, linewidth=1.3, label="data")
        style = line_look(fitted.series, drawstyle="steps-post" if record.discrete else "default")
        ax.plot(*fitted.xy, label=method_name(fitted.series), **style)
        draw_gap(ax, gap, color="#222222", label="largest gap")
        ax.set(
            title=f"n = {n:,}: a gap of {number(np.ptp(gap.y))}" * (len(sizes) > 1),
            xlabel=column_label(record),
            ylabel="share at or below",
        )
    return figure


@case_by_case
def drawings(case: CaseResult, spec: FigureTable) -> Iterator[Drawing]:
    curves = case.curves.where(view="cdf")
    if sizes := spec.sizes_of(curves, 3):
        (gap,) = curves.where(parameter="gap", n=sizes[-1])
        yield Drawing(
            "cdf",
            f"At n = {sizes[-1]:,}, the largest gap between the CDFs is {number(np.ptp(gap.y))}, "
            f"at {number(gap.x[0], 4)}",
            "The largest gap is the Kolmogorov–Smirnov statistic. The values are taken as exact; "
            "gof allows for rounding, and gives a p-value.",
            partial(_figure, case.record, curves, sizes),
        )


def applies(case: Case) -> bool:
    return has_point(case) and case.has_one_column


NEEDS = f"the ml method and {ONE_COLUMN}"
VIEWS.add(View("cdf", drawings, store, applies, NEEDS))
