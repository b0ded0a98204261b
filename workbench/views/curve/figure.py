"""A measure against n, with its Monte Carlo error and what theory says."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from workbench.core import Array, quietly
from workbench.core.arrays.records import blocks
from workbench.measures.measure import Line, Measure, described
from workbench.store.case_result import CaseResult, Series
from workbench.text.wording import distinguishing, label_text, method_name
from workbench.views.canvas import Axes, Drawing, Figure, add_legend, plain_log_ticks, wrapped_grid
from workbench.views.looks import THEORY, literal, look, method_look
from workbench.views.view import VIEWS, FigureTable, View

from .sweep import across
from .titles import curve_title, sweep_title

MOST_PANELS = 9
MOST_PARAMETERS = 6


@dataclass(frozen=True)
class Panel:
    title: str
    parameter: str
    lines: list[Line]


def drawings(cases: list[CaseResult], spec: FigureTable) -> Iterator[Drawing]:
    measure = spec.measure or ""
    cases = across(cases, spec.x, spec.sizes) if spec.x else cases
    panels = _panels(cases, spec)
    others = spec.beside and _panels(cases, spec.model_copy(update={"measure": spec.beside}))
    # A bandwidth and an interval's width share a name, but no axis or title.
    axes = dict.fromkeys(panel.lines[0].measure.axis for panel in panels)
    alike = [[panel for panel in panels if panel.lines[0].measure.axis == axis] for axis in axes]
    for shown in (some[part] for some in alike for part in blocks(len(some), MOST_PANELS)):
        lines = [line for panel in shown for line in panel.lines]
        caption = " ".join(
            filter(
                None,
                [
                    spec.caption or lines[0].measure.caption * (not spec.beside),
                    *_remarks(lines, spec),
                ],
            )
        )
        yield Drawing(
            measure,
            spec.title or (sweep_title(lines, spec.x) if spec.x else curve_title(lines)),
            caption,
            partial(_draw, [_paired(panel, others) for panel in shown] if others else shown, spec),
        )


def _panels(cases: list[CaseResult], spec: FigureTable) -> list[Panel]:
    measure = spec.measure or ""
    rest = [{k: v for k, v in case.record.labels.items() if k != spec.compare} for case in cases]
    if spec.compare == "model":
        rest = [{k: v for k, v in labels.items() if k != "prior"} for labels in rest]
    panels: dict[tuple[str, str], Panel] = {}
    compared = list(dict.fromkeys(case.record.labels.get(spec.compare or "", "") for case in cases))
    methods = {method for case in cases for method in spec.methods or case.methods}
    for case, name in zip(cases, distinguishing(rest), strict=True):
        offered = case.parameters_of(measure)
        wanted = spec.parameters or case.record.free_columns[:MOST_PARAMETERS]
        for parameter in [""] if offered == [""] else [p for p in wanted if p in offered]:
            found = {
                m: s
                for m in spec.methods or case.methods
                if (s := case.series(m, measure, parameter))
            }
            panel = panels.setdefault(
                (name, parameter), Panel(", ".join(filter(None, [name, parameter])), parameter, [])
            )
            for method, series in found.items():
                text = described(measure, method)
                label = text.who or method_name(method)
                style = method_look(method, case.methods)
                if spec.compare and len(compared) > 1:
                    value = case.record.labels[spec.compare]
                    own = look(compared.index(value))
                    style = (
                        style | {k: own[k] for k in ("color", "marker")} if len(found) > 1 else own
                    )
                    which = label_text(spec.compare, value)
                    label = f"{label}, {which}" if len(methods) > 1 else which
                panel.lines.append(Line(case, method, parameter, label, series, style, text))
    return [
        panel
        for panel in panels.values()
        if any(np.isfinite(line.series.finite_mean).any() for line in panel.lines)
    ]


def _paired(panel: Panel, others: list[Panel]) -> Panel:
    """A method keeps its colour. The first measure is solid, and the second dotted and hollow."""
    second = [line for other in others if other.title == panel.title for line in other.lines]
    styles = [{"linestyle": "-"}, {"linestyle": (0, (1, 1.2)), "markerfacecolor": "white"}]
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


def _on_log_scale(spec: FigureTable, text: Measure) -> bool:
    return spec.scale == "log" if spec.scale else text.log


def _log_sizes(sizes: Array) -> bool:
    return bool(sizes[-1] >= 8 * (sizes[0] or 4))


def _remarks(lines: list[Line], spec: FigureTable) -> Iterator[str]:
    if any(line.series.count[0] > 1 for line in lines):
        yield "Bands are ±2 Monte Carlo errors."
    if infinite := sum(int(line.series.infinite.sum()) for line in lines):
        yield (
            f"{infinite:,} values are infinite, and so is any mean over them; hollow marks show "
            "the mean of the finite ones."
        )
    if undefined := sum(int(line.series.undefined.sum()) for line in lines):
        yield f"{undefined:,} values are undefined and left out."
    if not spec.x and lines[0].series.n[0] == 0 and _log_sizes(lines[0].series.n):
        yield "The log axis leaves out n = 0."
    if _on_log_scale(spec, lines[0].measure):
        if zeros := sum(int((line.series.mean <= 0).sum()) for line in lines):
            yield f"{zeros} means are not above zero and cannot be shown on a log axis."
        slopes = [
            (
                f"{', '.join(filter(None, [line.label, line.parameter]))} {slope[0]:.2f} ± "
                f"{slope[1]:.2f}"
            )
            .replace("-", "−")
            .replace(" ± nan", "")
            for line in lines
            if (slope := line.series.slope())
        ]
        if 0 < len(slopes) <= 9 and not spec.x:
            yield f"Slopes fitted to the larger sizes: {'; '.join(slopes)}."


@quietly
def _draw(panels: list[Panel], spec: FigureTable) -> Figure:
    figure, axes = wrapped_grid(len(panels))
    text = panels[0].lines[0].measure
    log = _on_log_scale(spec, text)
    for panel, ax in zip(panels, axes, strict=True):
        sizes = panel.lines[0].series.n
        log_y = log and any((line.series.finite_mean > 0).any() for line in panel.lines)
        log_x = _log_sizes(sizes) and (
            not spec.x or bool(text.sweep_rate) or sizes[-1] > 50 * sizes[0] > 0
        )
        if log_x:
            ax.set_xscale("log", nonpositive="mask")
        if log_y:
            ax.set_yscale("log")
        alone = all(line.method != "bayes" for line in panel.lines)
        for line in panel.lines:
            _draw_line(ax, line, log_y, alone, text.is_share)
        if spec.theory:
            _draw_theory(ax, panel, spec.measure or "")
            _draw_rates(ax, panel, spec.x)
        ax.set(
            title=literal(panel.title, 45),
            xlabel=spec.x.rpartition(".")[2] if spec.x else "sample size n",
            ylabel=text.axis,
        )
        ax.grid(True)
        for axis, is_log in [(ax.xaxis, log_x), (ax.yaxis, log_y)]:
            if is_log:
                plain_log_ticks(axis)
        if text.from_zero and not log_y:
            ax.set_ylim(bottom=0)
        if not log_x and not (sizes % 1).any():
            ax.locator_params(axis="x", integer=True)
    add_legend(figure)
    return figure


def _draw_line(ax: Axes, line: Line, log: bool, alone: bool, is_share: bool) -> None:
    series, style = line.series, line.style
    mean = np.where(np.isfinite(series.mean) & ((series.mean > 0) | (not log)), series.mean, np.nan)
    marks: dict[str, Any] = {"marker": ""} if len(mean) > 30 else {}
    ax.plot(series.n, mean, label=literal(line.label, 50), **style | marks)
    low, high = mean - 2 * series.mcse, mean + 2 * series.mcse
    if log:  # the same band to first order, and never below zero
        low, high = mean * np.exp(-2 * series.mcse / mean), mean * np.exp(2 * series.mcse / mean)
    if is_share:
        low, high = low.clip(0, 1), high.clip(0, 1)
    if line.method != "mcmc" or alone:  # beside Bayes's band it would only muddy the colour
        ax.fill_between(series.n, low, high, color=style["color"], alpha=0.16, linewidth=0)
    partial_mean = (series.infinite > 0) & (
        series.finite_mean > 0 if log else np.isfinite(series.finite_mean)
    )
    if partial_mean.any():
        label = f"{line.label}: infinite; mean of the finite"
        hollow: dict[str, Any] = style | {
            "linestyle": "",
            "markerfacecolor": "white",
            "markersize": 5.5,
        }
        ax.plot(
            series.n[partial_mean],
            series.finite_mean[partial_mean],
            label=literal(label, 70),
            **hollow,
        )


def _draw_theory(ax: Axes, panel: Panel, measure: str) -> None:
    record, methods = panel.lines[0].case.record, {line.method for line in panel.lines}
    curves = [
        curve
        for curve in record.theory
        if curve.measure == measure
        and curve.parameter in ("", panel.parameter)
        and curve.method in ("", *methods)
    ]
    shared = [
        curve for curve in curves if all(curve in line.case.record.theory for line in panel.lines)
    ]
    for position, curve in enumerate(shared):
        label = (
            f"{method_name(curve.method)} theory: {curve.label}" if curve.method else curve.label
        )
        dashes: dict[str, Any] = {"linestyle": (0, (8, 2, 1, 2))} if position else {}
        ax.plot(
            panel.lines[0].series.n, np.array(curve.values, float), label=label, **THEORY | dashes
        )


def _draw_rates(ax: Axes, panel: Panel, swept: str | None) -> None:
    """Each rate runs through the last point of the first curve that it is true of."""
    anchors: dict[tuple[str, float], Series] = {}
    for line in panel.lines:
        by_features = line.measure.sweep_rate if (swept or "").endswith("features") else None
        rate = line.measure.rate(line)
        rate = rate and by_features if swept else rate
        if rate and np.isfinite(line.series.mean[-1]) and len(line.series.n) > 2:
            anchors.setdefault(rate, line.series)
    for position, ((name, power), anchor) in enumerate(anchors.items()):
        limits = ax.get_ylim()
        dashes: dict[str, Any] = {"linestyle": (0, (8, 2, 1, 2))} if position else {}
        ax.plot(
            anchor.n,
            anchor.mean[-1] * (anchor.n / anchor.n[-1]) ** power,
            label=f"theory: ∝ {name}",
            **THEORY | dashes,
        )
        ax.set_ylim(limits)


VIEWS.add(View("curve", drawings))
