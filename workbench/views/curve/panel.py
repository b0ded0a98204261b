"""One panel of curves."""

import textwrap
from dataclasses import dataclass
from typing import Any

import numpy as np

from workbench.core import Array, quietly
from workbench.measures.measure import Line
from workbench.store.case_result import Series
from workbench.text.wording import method_name, percent
from workbench.views.canvas import Axes, plain_log_ticks
from workbench.views.looks import HOLLOW, THEORY, literal
from workbench.views.marks import draw_within, explain_band
from workbench.views.view import FigureTable

MOST_MARKS = 30
THEORY_DASHES = [(0, (4, 3)), "-", (0, (1, 2)), (0, (8, 2, 1, 2))]


@dataclass(frozen=True)
class Panel:
    title: str
    parameter: str
    lines: list[Line]

    @property
    def sizes(self) -> Array:
        return np.unique(np.concatenate([line.series.n for line in self.lines]))

    def is_log(self, spec: FigureTable) -> bool:
        asked = spec.scale == "log" if spec.scale else self.lines[0].measure.log
        return asked and any((line.series.finite_mean > 0).any() for line in self.lines)

    def has_log_sizes(self, spec: FigureTable) -> bool:
        first, last = self.sizes[[0, -1]]
        is_wide = not spec.x or self.lines[0].measure.sweep_rate or last > 50 * first > 0
        return bool(is_wide and last >= 8 * (first or 4))


@quietly
def draw_curves(ax: Axes, panel: Panel, spec: FigureTable) -> None:
    """`finish_axes` follows, once every panel that shares an axis is drawn."""
    if panel.has_log_sizes(spec):
        ax.set_xscale("log", nonpositive="mask")
    if log := panel.is_log(spec):
        ax.set_yscale("log")
    exact = [line.case for line in panel.lines if line.method == "bayes"]
    for line in panel.lines:
        _draw_line(ax, line, log, line.method == "mcmc" and line.case in exact)
    infinite = [line for line in panel.lines if np.isinf(line.series.mean).any()]
    for position, line in enumerate(infinite):
        _draw_infinite(ax, line, position, len(infinite))
    if spec.theory:
        _draw_theory(ax, panel, spec.measure or "")
        _draw_rates(ax, panel, spec.x)
    if any((line.series.mcse > 0).any() for line in panel.lines):
        explain_band(ax, "±2 Monte Carlo errors")
    ax.set_title(literal(panel.title, 45), y=1.14 if infinite else None)
    across = spec.x.rpartition(".")[2] if spec.x else "sample size n"
    ax.set(xlabel=across, ylabel=textwrap.fill(panel.lines[0].measure.axis, 32))
    ax.grid(True)


def finish_axes(ax: Axes, panel: Panel) -> None:
    for axis in ax.xaxis, ax.yaxis:
        if axis.get_scale() == "log":
            plain_log_ticks(axis)
    if ax.get_xscale() != "log" and not (panel.sizes % 1).any():
        ax.locator_params(axis="x", integer=True)
    if ax.get_yscale() != "log" and panel.lines[0].measure.from_zero:
        ax.set_ylim(bottom=0)


def _draw_line(ax: Axes, line: Line, log: bool, on_bayes: bool) -> None:
    series, style = line.series, line.style
    mean = np.where(np.isfinite(series.mean) & ((series.mean > 0) | (not log)), series.mean, np.nan)
    if len(mean) > MOST_MARKS:
        style = style | {"marker": ""}
    elif on_bayes:
        style = style | HOLLOW
    elif line.method == "mcmc":  # its markers take the place of beads
        style = style | {"linewidth": 1.5, "markersize": 5}
    elif line.method == "bayes" and style["marker"] == "o":  # it shows around ML's square
        style = style | {"markersize": 7}
    ax.plot(series.n, mean, label=literal(line.label, 50), **style)
    low, high = mean - 2 * series.mcse, mean + 2 * series.mcse
    if log:  # the same band to first order, and never below zero
        low, high = mean * np.exp(-2 * series.mcse / mean), mean * np.exp(2 * series.mcse / mean)
    if line.measure.is_share:
        low, high = low.clip(0, 1), high.clip(0, 1)
    if not on_bayes:  # over Bayes's band it would only muddy the colour
        ax.fill_between(series.n, low, high, color=style["color"], alpha=0.16, linewidth=0)


def _draw_infinite(ax: Axes, line: Line, position: int, lines: int) -> None:
    """Off the scale: arrows in a row of their own, each with the share of infinite samples."""
    series, colour = line.series, line.style["color"]
    for sign, height, arrow in [("", 1.04, r"$\uparrow$"), ("−", 0.03, r"$\downarrow$")]:
        if not (at := series.mean == (-np.inf if sign else np.inf)).any():
            continue
        has_shares = lines == 1 and at.sum() <= 8 and series.count[0] > 1 and not sign
        label = f"{line.label}: {sign and 'minus '}infinite" + " (% of samples)" * bool(has_shares)
        place: dict[str, Any] = {"transform": ax.get_xaxis_transform(), "color": colour}
        heights = np.full(at.sum(), height + 0.08 * position / lines)
        ax.plot(
            series.n[at],
            heights,
            linestyle="",
            marker=arrow,
            markersize=9,
            clip_on=False,
            label=literal(label, 80),
            **place,
        )
        ax.text(
            -0.015,
            height,
            f"{sign}∞",
            transform=ax.transAxes,
            ha="right",
            va="center",
            fontsize="large",
        )
        for n, share in zip(series.n[at], (series.infinite / series.defined)[at], strict=True):
            if has_shares and n > 0:
                ax.text(n, 1.08, percent(share, 2), ha="center", fontsize="x-small", **place)


def _theory_look(ax: Axes, label: str) -> dict[str, Any]:
    """Each label has dashes of its own, the same in every panel."""
    drawn = [line for each in ax.figure.axes for line in each.lines if line.get_gid() == "theory"]
    labels = list(dict.fromkeys([*(line.get_label() for line in drawn), label]))
    dashes = THEORY_DASHES[labels.index(label) % len(THEORY_DASHES)]
    return THEORY | {"linestyle": dashes, "label": label, "gid": "theory"}


def _draw_theory(ax: Axes, panel: Panel, measure: str) -> None:
    record, methods = panel.lines[0].case.record, {line.method for line in panel.lines}
    shared = [
        curve
        for curve in record.theory
        if curve.measure == measure
        and curve.parameter in ("", panel.parameter)
        and curve.method in ("", *methods)
        and all(curve in line.case.record.theory for line in panel.lines)
    ]
    for curve in shared:
        label = curve.label + ", the least possible" * (curve.label == "Bayes error")
        if curve.method:
            label = f"{method_name(curve.method)} in theory" + f": {label}" * (label != "exact")
        ax.plot(panel.lines[0].series.n, np.array(curve.values, float), **_theory_look(ax, label))


def _draw_rates(ax: Axes, panel: Panel, swept: str | None) -> None:
    """Each rate runs through the last point of the first curve that it is true of."""
    anchors: dict[tuple[str, float], Series] = {}
    for line in panel.lines:
        by_features = line.measure.sweep_rate if (swept or "").endswith("features") else None
        rate = line.measure.rate(line)
        rate = rate and by_features if swept else rate
        if rate and np.isfinite(line.series.mean[-1]) and len(line.series.n) > 2:
            anchors.setdefault(rate, line.series)
    for (name, power), anchor in anchors.items():
        y = anchor.mean[-1] * (anchor.n / anchor.n[-1]) ** power
        draw_within(ax, anchor.n, y, **_theory_look(ax, f"theory: ∝ {name}"))
