"""A chain's likeliest hidden states, beside the true ones where those are known."""

from functools import partial

import numpy as np

from workbench.core import Array, Series, counted
from workbench.measures.trial import Case
from workbench.store.case_result import CaseResult
from workbench.store.manifest import CaseRecord
from workbench.store.tables.curves import Curve, Curves
from workbench.text.wording import percent
from workbench.views.canvas import Axes, Drawing, Figure, grid, wrapped_grid
from workbench.views.looks import column_label, literal, other_colour, other_look
from workbench.views.view import VIEWS, FigureTable, Scene, View, has_point, size_by_size

MOST_STEPS = 500
UNDER = {"ml": "the ML estimate", "given": "the given model"}


def _matched(truth: Array, path: Array) -> Array:
    """The true states, numbered from 1 so as to agree most with the path. 0 is unknown."""
    from scipy.optimize import linear_sum_assignment

    known = ~np.isnan(truth)
    codes = np.where(known, truth, 0).astype(int)
    together = np.zeros((max(codes.max() + 1, path.max()),) * 2)
    np.add.at(together, (codes[known], path[known] - 1), 1)
    return known * (linear_sum_assignment(-together)[1][codes] + 1)


def store(scene: Scene) -> None:
    rows = scene.sample().observations
    if not (point := scene.point()) or not (hidden := scene.model.hidden(point[1], rows)):
        return
    count = min(len(rows), MOST_STEPS)
    add, path = partial(scene.curves.add, scene.n, "hidden", ""), next(iter(hidden.values()))
    series = np.arange(count) + 1, rows[:count, 0]
    add(point[0], *series, path[:count])
    source, replicates = scene.trial.case.source, scene.trial.replicates
    if (truth := source.first_states(replicates[scene.index % len(replicates)], count)) is not None:
        add("truth", *series, _matched(truth, path[:count]))


def _ribbons(ax: Axes, path: Curve, truth: Curve) -> None:
    wrong = (truth.z > 0) & (truth.z != path.z)
    for height, states in [(2, truth.z), (1, path.z)]:
        starts = np.flatnonzero(np.diff(states, prepend=-1))
        for start, length in zip(starts, np.diff(starts, append=len(states)), strict=True):
            if state := int(states[start]):
                colour = other_colour(state - 1)
                ax.barh(height, length, 0.8, start + 0.5, color=colour, linewidth=0)
    ax.vlines(path.x[wrong], -0.35, 0.35, color="#222222", linewidth=1)
    ax.set_yticks([0, 1, 2], ["differ", "Viterbi", "true"])
    ax.set(ylim=(-0.6, 2.5), xlabel="step")
    ax.tick_params(left=False)


def _figure(record: CaseRecord, curves: Curves) -> Figure:
    path, *truth = curves
    if truth:
        figure, ((ax,), (below,)) = grid(2, 1, 1.8, sharex=True, height_ratios=[3, 1])
        _ribbons(below, path, truth[0])
    else:
        figure, (ax,) = wrapped_grid(1)
        ax.set_xlabel("step")
    ax.plot(*path.xy, color="#cccccc", linewidth=0.8)
    for state in np.setdiff1d([curve.z for curve in curves], 0).astype(int):
        x, y = (each[path.z == state] for each in path.xy)
        look = other_look(state - 1, linestyle="", markersize=3.5, zorder=2)
        ax.plot(x, y, label=f"state {state}", **look)
    if labels := [literal(label, 20) for label in record.categories]:
        ax.set_yticks(range(len(labels)), labels)
    ax.set_ylabel(column_label(record))
    ax.locator_params(axis="x", integer=True)
    return figure


@size_by_size
def drawings(case: CaseResult, spec: FigureTable, n: int) -> Drawing:
    curves = case.curves.where(view="hidden", n=n)
    path, *truth = curves
    changes = counted(int(np.count_nonzero(np.diff(path.z))), "time")
    steps = counted(len(path.z), "step")
    title = f"The likeliest path changes state {changes} in the {steps} drawn"
    caption = f"Viterbi's path under {UNDER[path.series]}."
    if truth and (known := truth[0].z > 0).any():
        right = percent(np.mean((truth[0].z == path.z)[known]))
        title = f"Viterbi's path has the true state at {right} of these {known.sum()} steps"
        caption += " The true states are numbered so as to agree most with it."
    return Drawing("hidden", title, caption, partial(_figure, case.record, curves))


def applies(case: Case) -> bool:
    return has_point(case) and isinstance(case.model.layout, Series)


VIEWS.add(View("hidden", drawings, store, applies, "an ML estimate of a hidden Markov model"))
