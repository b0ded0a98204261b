"""EM's E step: how much of each row goes to each component, at chosen steps."""

from functools import partial

import numpy as np

from workbench.core import Series, counted
from workbench.core.arrays.records import evenly_spaced
from workbench.methods.ml import ML
from workbench.store.case_result import CaseResult
from workbench.store.manifest import CaseRecord
from workbench.store.tables.curves import Curves
from workbench.views.canvas import Axes, Drawing, Figure, wrapped_grid
from workbench.views.looks import column_label, coordinate_labels, other_colour
from workbench.views.view import VIEWS, FigureTable, Scene, View, size_by_size

from .em import fitted_by_em, reported_order, shares_of

MOST_ROWS = 400
MOST_PANELS = 12
SURE = 0.9
NEEDS = "a mixture or a hidden Markov model that was fitted by EM"


def store(scene: Scene) -> None:
    model, rows = scene.model, scene.sample().observations
    if not scene.answer(ML) or not (climb := model.longest_climb(scene.data.samples[0])):
        return
    in_time = isinstance(model.layout, Series)
    if not in_time:
        rows = rows[evenly_spaced(len(rows), MOST_ROWS)]
    final = shares_of(model, climb.path[-1], rows)
    if not len(final) or np.isnan(final).any():
        return
    order = reported_order(scene, climb.path[-1], rows)
    places = rows.reshape(len(rows), -1)[:MOST_ROWS].T
    x, y = np.arange(1, len(places[0]) + 1) if in_time else places[0], places[:2][-1]
    kind = "time" if in_time else "line" if len(places) == 1 else "plane"
    last = len(climb.path) - 1
    asked = [
        step for spec in scene.asked("responsibilities") for step in spec.steps or (0, 2, last)
    ]
    for step in sorted({min(step, last) for step in asked}):
        for label, share in enumerate(shares_of(model, climb.path[step], rows)[order], 1):
            panel = f"step {step}" + ", the last" * (step == last)
            scene.curves.add(
                scene.n, "responsibilities", panel, f"{kind} {label}", x, y, share[:MOST_ROWS]
            )


def _draw(ax: Axes, record: CaseRecord, parts: Curves) -> None:
    from matplotlib.colors import to_rgba_array

    kind = parts[0].series.split()[0]
    colours = to_rgba_array([other_colour(at) for at in range(len(parts))])
    noun = "state" if kind == "time" else "component"
    for label, (part, colour) in enumerate(zip(parts, colours, strict=True), 1):
        ax.plot([], [], "o", color=colour, label=f"{noun} {label}")
        if kind == "line":
            ax.plot(part.x, part.z, "o", color=colour, markersize=2.5)
    shares = np.array([part.z for part in parts])
    if kind == "plane":
        ax.scatter(*parts[0].xy, 12, (shares.T @ colours).clip(0, 1), linewidths=0)
        across, up = coordinate_labels(record)[:2]
        ax.set(xlabel=across, ylabel=up)
        return
    if kind == "time":
        ax.stackplot(parts[0].x, shares, colors=colours, step="mid", linewidth=0)
    across = "time" if kind == "time" else column_label(record)
    ax.set(xlabel=across, ylabel="responsibility", ylim=(-0.03, 1.03))


def _figure(record: CaseRecord, curves: Curves, steps: list[str]) -> Figure:
    columns = 2 if len(steps) == 4 else 3
    figure, axes = wrapped_grid(len(steps), columns, sharex=True, sharey=True)
    for ax, step in zip(axes, steps, strict=True):
        _draw(ax, record, curves.where(parameter=step))
        ax.set_title(step)
    return figure


@size_by_size
def drawings(case: CaseResult, spec: FigureTable, n: int) -> Drawing | None:
    curves = case.curves.where(view="responsibilities", n=n)
    names = {int(name.split()[1].rstrip(",")): name for name in curves.parameters()}
    wanted = {min(step, max(names)) for step in spec.steps} or names.keys()
    steps = [name for step, name in names.items() if step in wanted][:MOST_PANELS]
    sure = {
        name: np.sum(np.max([c.z for c in curves.where(parameter=name)], axis=0) > SURE)
        for name in steps[:1] + steps[-1:]
    }
    shares = " and ".join(f"{s} at {name.split(',')[0]}" for name, s in sure.items())
    caption = (
        "Each row's probability of each component or state, given the parameters after so "
        f"many steps of EM; in the plane, a row's colour mixes them. Up to {MOST_ROWS} rows "
        "are drawn and counted, on the climb that the em view shows."
    )
    title = f"Of {counted(len(curves[0].x), 'row')}, EM is over {SURE:.0%} sure of {shares}"
    draw = partial(_figure, case.record, curves, steps)
    return Drawing("responsibilities", title, caption, draw) if steps else None


VIEWS.add(View("responsibilities", drawings, store, fitted_by_em, NEEDS))
