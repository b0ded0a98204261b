"""The densities that are fitted to the first few rows, and to more, over one histogram of all."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from workbench.data.dataset import Sample
from workbench.measures.trial import Case
from workbench.methods.given import GIVEN
from workbench.store.case_result import CaseResult
from workbench.store.manifest import CaseRecord
from workbench.store.tables.curves import Curves
from workbench.text.wording import joined, method_name
from workbench.views.canvas import Drawing, Figure, wrapped_grid
from workbench.views.looks import DASHES, THEORY, column_label, density_ceiling, other_colour
from workbench.views.view import (
    ONE_COLUMN,
    VIEWS,
    FigureTable,
    Scene,
    View,
    case_by_case,
    has_collapsed,
)

POINTS = 300
FEWEST_ROWS = 3


def _sizes(case: Case, spec: FigureTable) -> list[int]:
    """A single fit has one size, so it takes a tenth of its rows, and a hundredth."""
    last = case.sizes[-1]
    parts = [n for n in (last // 100, last // 10) if n >= FEWEST_ROWS]
    return list(spec.sizes or (case.sizes if len(case.sizes) > 1 else [*parts, last]))


def store(scene: Scene) -> None:
    case = scene.trial.case
    if scene.n != case.sizes[-1] or (rows := scene.rows_in_order()) is None:
        return
    discrete, margin = getattr(case.model.outline, "discrete", False), np.ptp(rows) / 6
    if not (margin or discrete):
        return
    x = np.linspace(rows.min() - margin, rows.max() + margin, POINTS)
    x = np.unique(x.round()) if discrete else x
    scene.curves.add_data_histogram(scene.n, "overlay", rows.ravel(), np.ones(len(rows)), discrete)
    if scene.truth:
        scene.curves.add(scene.n, "overlay", "", "truth", x, scene.truth.law.pdf(x))
    fitting = [each for each in case.methods if not each.is_sampler and each.name != GIVEN]
    for n in sorted({n for spec in scene.asked("overlay") for n in _sizes(case, spec)}):
        first = Sample(rows[:n], np.ones(n)).statistics(scene.model)
        problem = replace(scene.trial.problem, data=first)
        for method in fitting if n else ():
            fit = problem.solved(method)
            if fit.status[0].name != "undefined" and not has_collapsed(case.model, fit, 0):
                scene.curves.add(n, "overlay", "", method.name, x, fit.law(0).pdf(x))


def _figure(record: CaseRecord, curves: Curves, methods: list[str], sizes: list[int]) -> Figure:
    figure, axes = wrapped_grid(len(methods), sharey=True)
    for ax, method in zip(axes, methods, strict=True):
        for data in curves.where(series="data"):
            ax.fill(*data.xy, color="#dddddd", linewidth=0, label=f"all {data.n:,} rows")
        for truth in curves.where(series="truth"):
            ax.plot(*truth.xy, label="truth", **THEORY)
        for at, n in enumerate(sizes):
            for curve in curves.where(series=method, n=n):
                ax.plot(
                    *curve.xy,
                    color=other_colour(at),
                    linestyle=DASHES[(len(sizes) - 1 - at) % len(DASHES)],
                    marker="o" * record.discrete,
                    label=f"fitted to {n:,}",
                )
        ax.set(
            title=method_name(method) * (len(methods) > 1),
            xlabel=column_label(record),
            ylabel="probability" if record.discrete else "density",
            ylim=(0, density_ceiling(curves)),
        )
    return figure


@case_by_case
def drawings(case: CaseResult, spec: FigureTable) -> Iterator[Drawing]:
    curves = spec.curves_of(case)
    if sizes := spec.sizes_of(curves, 3):
        rows = "row" if sizes == [1] else f"{joined([f'{n:,}' for n in sizes])} rows"
        yield Drawing(
            "overlay",
            f"Fits to the first {rows}, over one histogram",
            "Each sample extends the one before, and the histogram is of the largest.",
            partial(_figure, case.record, curves, list(curves.drawn().by_series()), sizes),
        )


NEEDS = f"a method that fits without sampling, and {ONE_COLUMN}"
VIEWS.add(View("overlay", drawings, store, lambda case: case.has_one_column, NEEDS))
