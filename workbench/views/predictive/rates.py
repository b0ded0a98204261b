"""Rows with a second column, under each method's fit: censored times as a survival curve, and
counts as rates against their exposures."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from workbench.core import Array, Poisson
from workbench.core.arrays.records import evenly_spaced
from workbench.methods.ml import ML
from workbench.store.case_result import CaseResult
from workbench.store.manifest import CaseRecord
from workbench.store.tables.curves import Curves
from workbench.text.wording import method_name, percent
from workbench.views.canvas import Axes, Drawing, Figure, plain_log_ticks, wrapped_grid
from workbench.views.looks import DATA, line_look, literal
from workbench.views.view import VIEWS, FigureTable, Scene, View, case_by_case

POINTS = 400


def kaplan_meier(times: Array, seen: Array, weights: Array) -> tuple[Array, Array, Array]:
    """The distinct times, the share still waiting after each, and where a row is censored."""
    points, place = np.unique(times, return_inverse=True)
    rows, events = np.bincount(place, weights), np.bincount(place, weights * seen)
    return points, np.cumprod(1 - events / np.cumsum(rows[::-1])[::-1]), events < rows


def store(scene: Scene) -> None:
    if not (scene.n and scene.sample().weights.size):
        return
    sample, add = scene.sample(), partial(scene.curves.add, scene.n, "rates")
    values, beside = sample.observations.T
    if scene.model.beside == "event":
        times, waiting, censored = kaplan_meier(values, beside, sample.weights)
        some, x = evenly_spaced(len(times), POINTS), np.linspace(0, times[-1], POINTS)
        add("survival", "data", [0, *times[some]], [1, *waiting[some]])
        add("survival", "censored", times[some][censored[some]], waiting[some][censored[some]])
        for name, law in scene.laws().items():
            add("survival", name, x, law.sf(x))
        return
    some = evenly_spaced(len(values), 5 * POINTS)
    add("exposure", "data", beside[some], values[some] / beside[some])
    x = np.geomspace(beside.min() / 1.2, beside.max() * 1.2, POINTS)
    for name, law in scene.laws().items():
        rate = law.mean() / scene.model.row_exposure
        add("exposure", name, x[[0, -1]], [rate, rate])
        if name == ML.name:
            ends = Poisson(rate * x).interval(scene.trial.problem.level)
            add("exposure", "band", x, *(end / x for end in ends))


def _panel(ax: Axes, record: CaseRecord, curves: Curves) -> None:
    found, unit = curves.by_series(), literal(record.unit, 24)
    data = found.pop("data")
    if data.parameter == "survival":
        ax.step(*data.xy, where="post", color=DATA, linewidth=1.3, label="data (Kaplan–Meier)")
        if (marks := found.pop("censored", None)) and len(marks.x):
            ax.plot(*marks.xy, "|", color=DATA, markersize=8, label="censored")
        ax.set(xlabel=unit or "time", ylabel="share still waiting", ylim=(-0.02, 1.02))
    else:
        ax.plot(*data.xy, "o", color=DATA, markersize=3.5, label="data", zorder=3)
        if band := found.pop("band", None):
            label = f"should hold {percent(record.level, 6)} of rows"
            colour = line_look(ML.name)["color"]
            ax.fill_between(band.x, band.y, band.z, color=colour, alpha=0.15, lw=0, label=label)
        ax.set(xlabel="exposure", ylabel=f"{unit or 'events'} / exposure", xscale="log")
        plain_log_ticks(ax.xaxis)
    for name, curve in found.items():
        ax.plot(*curve.xy, label=method_name(name), **line_look(name))


def _figure(record: CaseRecord, curves: Curves, sizes: list[int]) -> Figure:
    figure, axes = wrapped_grid(len(sizes), sharey=True)
    for ax, n in zip(axes, sizes, strict=True):
        _panel(ax, record, curves.where(n=n))
        ax.set_title(f"n = {n:,}" * (len(sizes) > 1))
    return figure


WORDS = {
    "survival": (
        "The share still waiting, in the data and by each method",
        "The steps allow for censoring, and the curves are each method's chance of a longer wait.",
    ),
    "exposure": (
        "Each row's own rate, against its exposure",
        "Rows with more exposure should lie nearer to the fitted rate. Many outside the band mean "
        "that the rows do not share one rate.",
    ),
}


@case_by_case
def drawings(case: CaseResult, spec: FigureTable) -> Iterator[Drawing]:
    curves = case.curves.where(view="rates")
    if sizes := spec.sizes_of(curves, 3):
        figure = partial(_figure, case.record, curves, sizes)
        yield Drawing("rates", *WORDS[curves[0].parameter], figure)


RATES = VIEWS.add(
    View("rates", drawings, store, lambda case: bool(case.model.beside), "exposures or censoring")
)
