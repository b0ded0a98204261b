"""A chain's state diagram: an arrow for each move, with its probability."""

from functools import partial
from typing import Any

import numpy as np

from workbench.core.arrays.records import take
from workbench.measures.trial import Case
from workbench.methods.given import GIVEN
from workbench.store.case_result import CaseResult
from workbench.store.tables.curves import Curves
from workbench.text.wording import method_name, number
from workbench.views.canvas import Axes, Drawing, Figure, grid
from workbench.views.looks import literal, other_colour
from workbench.views.view import VIEWS, FigureTable, Scene, View, size_by_size

MOST_STATES = 8
FAINTEST = 0.0005
RADIUS = 0.23
"""Of a state's disc, where the states stand on a circle of radius 1."""


def store(scene: Scene) -> None:
    laws: dict[str, Any] = {
        method.name: fit.law(scene.index)
        for method in scene.trial.methods
        if not method.is_sampler and (fit := scene.answer(method))
    }
    if (truth := scene.truth) and truth.in_model:
        values = scene.model.labelled(truth.target, scene.data)
        laws["truth"] = take(scene.model.distribution(values), 0)
    for series, chain in laws.items():
        for state, row in zip(chain.labels, chain.matrix, strict=True):
            scene.curves.add(scene.n, "states", state, series, np.arange(len(row)), row)


def _draw(ax: Axes, rows: Curves) -> None:
    """Places are complex numbers. An arrow bends to its right, and so clears the one back."""
    from matplotlib.patches import Circle

    places = -np.exp(-2j * np.pi * (np.arange(len(rows)) + (len(rows) > 2) * 0.25) / len(rows))
    t, bend = np.linspace(0, 1, 200), 0.5j if len(rows) < 4 else 0.25j
    for at, (here, row) in enumerate(zip(places, rows, strict=True)):
        colour = other_colour(at)
        ax.add_patch(Circle((here.real, here.imag), RADIUS, fc=(colour, 0.25), ec=colour, lw=1.5))
        name = literal(row.parameter, 10)
        size = "medium" if len(name) < 5 else "x-small"
        ax.text(here.real, here.imag, name, ha="center", va="center", fontsize=size)
        for there, chance in zip(places, row.y, strict=True):
            if chance < FAINTEST:
                continue
            if there == here:
                path = here * (1 + RADIUS * (1.5 - 0.85 * np.exp(2j * np.pi * t)))
                label = here * (1 + 2.5 * RADIUS)
            else:
                path = here + (there - here) * (t - bend * t * (1 - t))
                label = path[100 if len(rows) < 4 else 78]
            path = path[np.minimum(abs(path - here), abs(path - there)) > 1.08 * RADIUS]
            width = 0.7 + 2.6 * chance
            ax.plot(path.real[:-3], path.imag[:-3], color=colour, linewidth=width)
            tail, tip = ((point.real, point.imag) for point in path[[-8, -1]])
            head = {"arrowstyle": "-|>", "color": colour, "shrinkA": 0, "shrinkB": 0}
            ax.annotate("", tip, tail, arrowprops=head | {"mutation_scale": 11 + 6 * chance})
            box = {"boxstyle": "round,pad=0.15", "fc": "white", "ec": colour, "lw": 0.7}
            text = f"{chance:.{2 if 0.01 <= chance <= 0.99 else 3}f}"
            ax.text(
                label.real, label.imag, text, ha="center", va="center", fontsize="small", bbox=box
            )
    reach = 1.65 * places
    ax.set(
        xlim=(min(reach.real.min() - 0.2, -1), max(reach.real.max() + 0.2, 1)),
        ylim=(min(reach.imag.min() - 0.1, -0.5), max(reach.imag.max() + 0.1, 0.5)),
        aspect="equal",
    )
    ax.set_axis_off()


def _figure(curves: Curves) -> Figure:
    names, states = list(curves.by_series()), len(curves.parameters())
    # Many states need the whole width, so their panels go one under another.
    if states < 5:
        figure, axes = grid(1, len(names), 1.2 if states < 3 else 2.5)
    else:
        figure, axes = grid(len(names), 1, 5.5)
    for ax, series in zip(axes.flat, names, strict=True):
        _draw(ax, curves.where(series=series))
        ax.set_title(method_name(series), loc="center")
    return figure


@size_by_size
def drawings(case: CaseResult, spec: FigureTable, n: int) -> Drawing:
    curves = spec.curves_of(case).where(n=n)
    rows = curves.where(series=curves[0].series)
    stays = [row.y[at] for at, row in enumerate(rows)]
    whose = "the given model" if rows[0].series == GIVEN else method_name(rows[0].series)
    title = (
        f"By {whose}, the chain stays in state {rows[int(np.argmax(stays))].parameter} with "
        f"probability {number(max(stays))}"
    )
    caption = (
        f"At n = {n:,}. An arrow gives the probability of the next state, and has the colour "
        f"of the state that it leaves. Moves under {FAINTEST} are left out."
    )
    return Drawing("states", title, caption, partial(_figure, curves))


def applies(case: Case) -> bool:
    return 1 < np.shape(getattr(case.model.outline, "matrix", [0]))[-1] <= MOST_STATES


NEEDS = f"a chain of 2 to {MOST_STATES} states, with an ML estimate or an exact posterior"
STATES = VIEWS.add(View("states", drawings, store, applies, NEEDS))
