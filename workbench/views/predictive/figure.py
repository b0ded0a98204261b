"""The predictive view: a panel for each size, and with `compare` a row for each case."""

from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np

from workbench.store.case_result import CaseResult
from workbench.store.manifest import CaseRecord
from workbench.store.tables.curves import Curves
from workbench.text.wording import distinguishing, number
from workbench.views.canvas import Drawing, Figure, add_legend, grid, wrapped_grid
from workbench.views.looks import literal
from workbench.views.view import ONE_SAMPLE, VIEWS, FigureTable, View, case_by_case

from .panel import draw_predictive
from .shapes import store

MOST_ROWS = 6


def _of_sizes(record: CaseRecord, curves: Curves, sizes: list[int]) -> Figure:
    in_plane = record.geometry == "contours"
    figure, axes = wrapped_grid(
        len(sizes), 4, sharex=in_plane, sharey=in_plane or bool(record.categories)
    )
    for ax, n in zip(axes, sizes, strict=True):
        draw_predictive(ax, record, curves.where(n=n))
        ax.set_title(f"n = {n:,}" if len(sizes) > 1 else "")
        if not ax.get_subplotspec().is_first_col():  # type: ignore[union-attr]
            ax.set_ylabel("")
    if record.categories:
        axes[0].set_ylim(0, 1.08 * max(np.nan_to_num(curve.y).max() for curve in curves))
    add_legend(figure)
    return figure


def _of_cases(cases: list[CaseResult], sizes: list[int]) -> Figure:
    one_source = len({case.record.source for case in cases}) == 1
    figure, axes = grid(len(cases), len(sizes), 1.9, sharex=one_source or "row")
    names = distinguishing([case.record.labels for case in cases])
    for row, name, case in zip(axes, names, cases, strict=True):
        for ax, n in zip(row, sizes, strict=True):
            draw_predictive(ax, case.record, case.curves.where(view="predictive", n=n))
            ax.set(
                title=literal(f"{name}, n = {n:,}", 40) if n == sizes[0] else f"n = {n:,}",
                xlabel=ax.get_xlabel() * ax.get_subplotspec().is_last_row(),
                ylabel=ax.get_ylabel() * (n == sizes[0]),
            )
    add_legend(figure)
    return figure


@case_by_case
def _of_each(case: CaseResult, spec: FigureTable) -> Iterator[Drawing]:
    curves, title = spec.curves_of(case), "Predictions for the next observation"
    # Where every method gives a point mass, there are only marks to draw.
    if not (sizes := spec.sizes_of(curves) or curves.sizes()[-1:]):
        return
    if gap := case.series("ml", "tv_to_bayes"):
        gaps = {n: gap.mean[case.record.sizes.index(n)] for n in sizes}
        known = [f"{number(g, 2)} at n = {n:,}" for n, g in gaps.items() if np.isfinite(g)]
        if ends := " and ".join(dict.fromkeys(known[:1] + known[-1:])):
            title = f"On average, the plug-in differs from Bayes by {ends}"
    caption = (
        f"{ONE_SAMPLE} The title gives the total variation between the two, averaged over "
        "replicates."
    )
    yield Drawing("predictive", title, caption, partial(_of_sizes, case.record, curves, sizes))


def drawings(cases: list[CaseResult], spec: FigureTable) -> Iterable[Drawing]:
    if not spec.compare:
        return _of_each(cases, spec)
    sizes = list(spec.sizes) or spec.sizes_of(spec.curves_of(cases[0]))
    title, caption = spec.title or "Each estimate as n grows", spec.caption or ONE_SAMPLE
    return [Drawing("predictive", title, caption, partial(_of_cases, cases[:MOST_ROWS], sizes))]


PREDICTIVE = VIEWS.add(View("predictive", drawings, store))
