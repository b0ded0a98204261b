"""A measure against n, with its Monte Carlo error and what theory says."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from workbench.core.arrays.records import blocks
from workbench.measures.measure import Line, described, placed
from workbench.store.case_result import CaseResult
from workbench.text.wording import distinguishing, label_text, method_name
from workbench.views.canvas import Drawing, Figure, wrapped_grid
from workbench.views.looks import method_look, other_look
from workbench.views.marks import label_first_column
from workbench.views.view import VIEWS, FigureTable, View

from .panel import Panel, draw_curves, finish_axes
from .sweep import across
from .titles import curve_title, sweep_title

MOST_PANELS = 9
MOST_PARAMETERS = 6


def drawings(cases: list[CaseResult], spec: FigureTable) -> Iterator[Drawing]:
    measure = spec.measure or ""
    cases = across(cases, spec.x, spec.sizes) if spec.x else cases
    panels = panels_of(cases, spec)
    others = spec.beside and panels_of(cases, spec.model_copy(update={"measure": spec.beside}))
    # A bandwidth and an interval's width share a name, but no axis or title.
    axes = dict.fromkeys(panel.lines[0].measure.axis for panel in panels)
    alike = [[panel for panel in panels if panel.lines[0].measure.axis == axis] for axis in axes]
    for shown in (some[part] for some in alike for part in blocks(len(some), MOST_PANELS)):
        lines = [line for panel in shown for line in panel.lines]
        lead = spec.caption or lines[0].measure.caption * (not spec.beside)
        caption = " ".join(filter(None, [lead, *_remarks(shown, spec)]))
        yield Drawing(
            measure,
            spec.title or (sweep_title(lines, spec.x) if spec.x else curve_title(lines)),
            caption,
            partial(_draw, [_paired(panel, others) for panel in shown] if others else shown, spec),
        )


def panels_of(cases: list[CaseResult], spec: FigureTable) -> list[Panel]:
    measure = spec.measure or ""
    rest = [{k: v for k, v in case.record.labels.items() if k != spec.compare} for case in cases]
    if spec.compare == "model":
        rest = [{k: v for k, v in labels.items() if k != "prior"} for labels in rest]
    panels: dict[tuple[str, str], Panel] = {}
    for case, name in zip(cases, distinguishing(rest), strict=True):
        offered = case.parameters_of(measure)
        wanted = spec.parameters or case.record.free_columns[:MOST_PARAMETERS]
        for parameter in [""] if offered == [""] else [p for p in wanted if p in offered]:
            panel = Panel(placed(case.record.words(parameter), name), parameter, [])
            panel = panels.setdefault((name, parameter), panel)
            for method in spec.methods or case.methods:
                if series := case.series(method, measure, parameter):
                    text, style = described(measure, method), method_look(method, case.methods)
                    label = text.who or method_name(method)
                    panel.lines.append(Line(case, method, parameter, label, series, style, text))
    drawn = [
        p for p in panels.values() if any(not np.isnan(each.series.mean).all() for each in p.lines)
    ]
    return _compared(drawn, spec.compare) if spec.compare else drawn


def _compared(panels: list[Panel], key: str) -> list[Panel]:
    """Each value of the label takes a colour, and a method keeps its dashes. A method whose curve
    is the same for every value, as ML's is for every prior, is drawn once and as itself."""
    lines = [line for panel in panels for line in panel.lines]
    values = list(dict.fromkeys(line.case.record.labels[key] for line in lines))

    def is_unmoved(method: str) -> bool:
        each = [[line.series.mean for line in p.lines if line.method == method] for p in panels]
        return all(
            len(means) == len(values)
            and all(np.array_equal(means[0], m, equal_nan=True) for m in means)
            for means in each
        )

    methods = {line.method: is_unmoved(line.method) for line in lines}
    moved = [method for method, unmoved in methods.items() if not unmoved]

    def restyled(line: Line) -> Line:
        if methods[line.method]:
            suffix = f", any {key.rpartition('.')[2]}" * (len(values) > 1)
            return replace(line, label=line.label + suffix)
        value = line.case.record.labels[key]
        own, which = other_look(values.index(value)), label_text(key, value)
        style = line.style | {k: own[k] for k in ("color", "marker")} if moved[1:] else own
        if key == "model" and moved[1:] and value == values[0]:
            style = line.style
        if line.method == "density" or len(methods) == 1:
            return replace(line, label=which, style=own if line.method == "density" else style)
        return replace(line, label=f"{line.label}, {which}", style=style)

    def is_drawn(line: Line) -> bool:
        return not methods[line.method] or line.case.record.labels[key] == values[0]

    return [replace(p, lines=[*map(restyled, filter(is_drawn, p.lines))]) for p in panels]


def _paired(panel: Panel, others: list[Panel]) -> Panel:
    """A method keeps its colour. The second measure is dotted and hollow."""
    second = [line for other in others if other.title == panel.title for line in other.lines]
    styles: list[dict[str, Any]] = [{}, {"linestyle": (0, (1, 1.2)), "markerfacecolor": "white"}]
    lines = [
        replace(
            line,
            label=f"{line.label}: {line.measure.subject.removeprefix('The ').lower()}",
            style=line.style | own,
        )
        for each, own in zip([panel.lines, second], styles, strict=True)
        for line in each
    ]
    return replace(panel, lines=lines)


def _remarks(panels: list[Panel], spec: FigureTable) -> Iterator[str]:
    lines = [line for panel in panels for line in panel.lines]
    if any(line.series.count[0] > 1 for line in lines):
        yield "Bands are ±2 Monte Carlo errors."
    if infinite := sum(int(line.series.infinite.sum()) for line in lines):
        yield f"{infinite:,} values are infinite, and so is any mean over them."
    if undefined := sum(int(line.series.undefined.sum()) for line in lines):
        yield f"{undefined:,} values are undefined and left out."
    if not spec.x and any(p.sizes[0] == 0 and p.has_log_sizes(spec) for p in panels):
        yield "The log axis leaves out n = 0."
    if panels[0].is_log(spec):
        if zeros := sum(int((line.series.mean <= 0).sum()) for line in lines):
            yield f"{zeros} means are not above zero and cannot be shown on a log axis."
        slopes = [
            line.name + f" {slope[0]:.2f} ± {slope[1]:.2f}".replace("-", "−").replace(" ± nan", "")
            for line in lines
            if (slope := line.series.slope())
        ]
        if 0 < len(slopes) <= 9 and not spec.x:
            yield f"Slopes fitted to the larger sizes: {'; '.join(slopes)}."


def _share_scale(panels: list[Panel], spec: FigureTable) -> bool:
    """Panels of one quantity do, so that the eye can compare them, unless one dwarfs another."""
    if panels[0].lines[0].measure.is_share:
        return True
    means = [np.abs(np.concatenate([line.series.mean for line in p.lines])) for p in panels]
    tops = [each[np.isfinite(each)].max(initial=0) for each in means]
    kinds = {(panel.parameter, panel.is_log(spec)) for panel in panels}
    return len(kinds) == 1 and bool(
        max(tops) <= (1e3 if panels[0].is_log(spec) else 10) * min(tops)
    )


def _draw(panels: list[Panel], spec: FigureTable) -> Figure:
    figure, axes = wrapped_grid(len(panels), sharey=_share_scale(panels, spec))
    for panel, ax in zip(panels, axes, strict=True):
        draw_curves(ax, panel, spec)
    for panel, ax in zip(panels, axes, strict=True):
        finish_axes(ax, panel)
    label_first_column(axes)
    return figure


VIEWS.add(View("curve", drawings, needs="a measure that has a value at some size"))
