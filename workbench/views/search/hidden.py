"""A chain's likeliest hidden states."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from workbench.core import Series
from workbench.core.arrays.records import single
from workbench.methods.ml import ML
from workbench.store.case_result import CaseResult
from workbench.store.manifest import CaseRecord
from workbench.store.tables.curves import Curve
from workbench.views.canvas import Drawing, Figure, add_legend, wrapped_grid
from workbench.views.looks import CLASS_COLOURS, MARKERS, literal
from workbench.views.view import VIEWS, FigureTable, Scene, View, case_by_case

from .em import NEEDS, fitted_by_em

MOST_STEPS = 500


def store(scene: Scene) -> None:
    if (ml := scene.answer(ML)) and isinstance(scene.model.layout, Series):
        rows = scene.sample().observations
        states, *_ = scene.model.hidden(single(ml.estimate.values, scene.index), rows).values()
        steps = np.arange(min(len(rows), MOST_STEPS))
        scene.curves.add(scene.n, "hidden", "", "ml", steps + 1, rows[steps, 0], states[steps])


def _figure(record: CaseRecord, path: Curve) -> Figure:
    figure, (ax,) = wrapped_grid(1)
    ax.plot(*path.xy, color="#cccccc", linewidth=0.8)
    for state in np.unique(path.z).astype(int):
        at = (state - 1) % len(CLASS_COLOURS)
        x, y = (each[path.z == state] for each in path.xy)
        ax.plot(x, y, MARKERS[at], color=CLASS_COLOURS[at], markersize=3.5, label=f"state {state}")
    if labels := [literal(label, 20) for label in record.categories]:
        ax.set_yticks(range(len(labels)), labels)
    ax.set(xlabel="step", ylabel=literal(record.unit or "value", 30))
    add_legend(figure)
    return figure


@case_by_case
def drawings(case: CaseResult, spec: FigureTable) -> Iterator[Drawing]:
    for n in spec.sizes or case.record.sizes[-1:]:
        for path in case.curves.where(view="hidden", n=n):
            changes = np.count_nonzero(np.diff(path.z))
            title = f"The likeliest path changes state {changes} times in these {len(path.z)} steps"
            draw = partial(_figure, case.record, path)
            yield Drawing("hidden", title, "Viterbi's path under the ML estimate.", draw)


VIEWS.add(View("hidden", drawings, store, fitted_by_em, NEEDS))
