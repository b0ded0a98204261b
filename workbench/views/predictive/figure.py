"""The predictive view: a panel for each size, and with `compare` a row for each case."""

from collections.abc import Iterable, Iterator
from functools import partial

from workbench.store.case_result import CaseResult
from workbench.store.manifest import CaseRecord
from workbench.store.tables.curves import Curves
from workbench.text.wording import distinguishing
from workbench.views.canvas import Drawing, Figure, grid, wrapped_grid
from workbench.views.classes.picture import of_classes
from workbench.views.looks import literal
from workbench.views.marks import label_first_column, same_heights
from workbench.views.view import VIEWS, FigureTable, View, case_by_case, one_sample

from .panel import PARTS, draw_predictive
from .shapes import store
from .titles import predictive_title

MOST_ROWS = 6
MOST_RATIO = 4
"""Densities share a vertical scale unless one is this many times as high as another."""


def _of_sizes(record: CaseRecord, curves: Curves, sizes: list[int]) -> Figure:
    is_flat = record.geometry == "curves"
    figure, axes = wrapped_grid(len(sizes), 4, sharex=not record.categories, sharey=not is_flat)
    for ax, n in zip(axes, sizes, strict=True):
        draw_predictive(ax, record, curves.where(n=n))
        ax.set_title(f"n = {n:,}" if len(sizes) > 1 else "")
    label_first_column(axes)
    if is_flat:
        same_heights(axes, MOST_RATIO)
    return figure


def _of_cases(cases: list[CaseResult], spec: FigureTable) -> Figure:
    """Each row has its case's own sizes."""
    rows = [(case, spec.sizes_of(spec.curves_of(case))) for case in cases]
    one_source = len({case.record.source for case in cases}) == 1
    columns = max(len(sizes) for _, sizes in rows)
    figure, axes = grid(len(cases), columns, 1.9, sharex=one_source or "row")
    names = distinguishing([case.record.labels for case in cases])
    for row, name, (case, sizes) in zip(axes, names, rows, strict=True):
        for ax, n in zip(row, sizes, strict=False):
            draw_predictive(ax, case.record, spec.curves_of(case, *PARTS).where(n=n))
            ax.set(
                title=f"{literal(name, 30)}, n = {n:,}" if n == sizes[0] else f"n = {n:,}",
                xlabel=ax.get_xlabel() * ax.get_subplotspec().is_last_row(),
                ylabel=ax.get_ylabel() * (n == sizes[0]),
            )
        if case.record.geometry == "curves":
            same_heights(row[: len(sizes)], MOST_RATIO)
        for spare in row[len(sizes) :]:
            spare.remove()
    return figure


@case_by_case
def _of_each(case: CaseResult, spec: FigureTable) -> Iterator[Drawing]:
    record, curves = case.record, spec.curves_of(case, *PARTS)
    # Where every method gives a point mass, there are only marks to draw.
    if sizes := spec.sizes_of(own := spec.curves_of(case)) or own.sizes()[-1:]:
        title = predictive_title(record, curves, sizes)
        draw = partial(_of_sizes, record, curves, sizes)
        yield Drawing("predictive", title, one_sample(record), draw)


def drawings(cases: list[CaseResult], spec: FigureTable) -> Iterable[Drawing]:
    if not spec.compare:
        return _of_each(cases, spec)
    cases = [case for case in cases if spec.curves_of(case).drawn()][:MOST_ROWS]
    if not cases:
        return []
    captions = {one_sample(case.record) for case in cases}
    caption = captions.pop() if len(captions) == 1 else "Each row shows one growing sample."
    title, draw = spec.title or "Each estimate as n grows", partial(_of_cases, cases, spec)
    return [Drawing("predictive", title, spec.caption or caption, draw)]


NEEDS = "a fit that predicts a row, of at most two columns if it is non-parametric"
PREDICTIVE = VIEWS.add(View("predictive", drawings, store, lambda c: not of_classes(c), NEEDS))
