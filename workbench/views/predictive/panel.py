"""One panel of predictives."""

from typing import Any

import numpy as np

from workbench.store.manifest import CaseRecord
from workbench.store.tables.curves import Curve, Curves
from workbench.views.canvas import Axes, draw_level
from workbench.views.looks import (
    TRUTH,
    coordinate_labels,
    density_ceiling,
    line_look,
    literal,
    method_look,
)

MOST_CATEGORIES = 20
NAMES = {"ml": "ML plug-in", "bayes": "Bayes, exact", "mcmc": "MCMC", "density": "estimate"}


def draw_predictive(ax: Axes, record: CaseRecord, curves: Curves) -> None:
    by_geometry = {"bands": _draw_bands, "contours": _draw_contours}
    plain = _draw_categories if record.categories and curves else _draw_densities
    by_geometry.get(record.geometry, plain)(ax, record, curves)


def _name(curve: Curve) -> str:
    return NAMES.get(curve.series, curve.series)


def _draw_categories(ax: Axes, record: CaseRecord, curves: Curves) -> None:
    found = curves.by_series()
    reference = found.get("truth") or found.get("data") or curves[0]
    shown = np.sort(np.argsort(-reference.y, kind="stable")[:MOST_CATEGORIES])
    places = np.arange(len(shown))
    methods = [series for series in found if series not in ("truth", "data")]
    for series, curve in found.items():
        if series in methods:
            offset = (methods.index(series) - (len(methods) - 1) / 2) * 0.22
            style = method_look(series, linestyle="", markersize=6 if len(shown) < 9 else 3.5)
            ax.plot(places + offset, curve.y[shown], label=_name(curve), clip_on=False, **style)
        else:
            ax.bar(places, curve.y[shown], 0.8, color="#dddddd", label=series)
    labels = [literal(record.categories[position], 18) for position in shown]
    slanted: dict[str, Any] = {"rotation": 45, "ha": "right"} if sum(map(len, labels)) > 24 else {}
    ax.set_xticks(places, labels, **slanted)
    some = f" (the {len(shown)} likeliest)" if len(record.categories) > len(shown) else ""
    ax.set(xlabel=literal(record.unit or "outcome", 30) + some, ylabel="probability")
    ax.set_ylim(bottom=0)


def _draw_dots(ax: Axes, dots: Curve) -> None:
    size = 4 if len(dots.x) < 100 else 1.5
    ax.plot(*dots.xy, ".", color="#444444", markersize=size, label="data", zorder=1.5)


def _draw_bands(ax: Axes, record: CaseRecord, curves: Curves) -> None:
    lows, highs = (curves.where(parameter=part).by_series() for part in ("lower", "upper"))
    for series, curve in curves.where(parameter="").by_series().items():
        if series == "truth":
            ax.plot(*curve.xy, color=TRUTH, linewidth=1.2, label="truth")
        elif series == "data":
            _draw_dots(ax, curve)
        else:
            style = line_look(series)
            ax.plot(*curve.xy, label=_name(curve) + ", 95% band" * (series in lows), **style)
            if series in lows:
                band = *lows[series].xy, highs[series].y
                ax.fill_between(*band, color=style["color"], alpha=0.15, linewidth=0)
    # A wild fit may leave the picture; the data set its range.
    if seen := [y for curve in curves if curve.series in ("data", "truth") for y in curve.y]:
        margin = 0.4 * np.ptp(seen) or 1
        ax.set_ylim(min(seen) - margin, max(seen) + margin)
    x_name, _, y_name = (", ".join(record.coordinates) or record.unit).partition(", ")
    ax.set(xlabel=literal(x_name or "x", 40), ylabel=literal(y_name or "y", 40))


def _draw_contours(ax: Axes, record: CaseRecord, curves: Curves) -> None:
    for curve in curves:
        if curve.series == "truth":
            ax.contourf(*curve.grid(), [0, 0.5, 0.95], colors=["#cfcfcf", "#e8e8e8"], zorder=0.5)
            ax.fill([], [], color="#dddddd", label="truth")
        elif curve.series == "data":
            _draw_dots(ax, curve)
        else:
            style = line_look(curve.series, linewidth=1.5)
            draw_level(ax, curve, [0.5, 0.95], style | {"label": f"{_name(curve)}: 50% and 95%"})
    across, up = coordinate_labels(record)[:2]
    ax.set(xlabel=across, ylabel=up)


def _draw_densities(ax: Axes, record: CaseRecord, curves: Curves) -> None:
    for series, curve in curves.by_series().items():
        if series == "data" and curves.where(series="truth"):
            ax.plot(*curve.xy, color=TRUTH, linewidth=0.8, label=series)
        elif series in ("truth", "data"):
            step: Any = "mid" if record.discrete and series == "truth" else None
            ax.fill_between(*curve.xy, color="#dddddd", linewidth=0, label=series, step=step)
        elif len(curve.x) == 1:
            ax.axvline(curve.x[0], label=_name(curve), **line_look(series))
        else:
            marked = record.discrete and len(curve.x) < 40
            style = method_look(series) if marked else line_look(series)
            ax.plot(*curve.xy, label=_name(curve), **style)
    ax.set(
        xlabel=literal(record.unit or "next observation", 40),
        ylabel="probability" if record.discrete else "density",
    )
    ax.locator_params(nbins=5)
    if record.discrete:
        ax.locator_params(axis="x", nbins=7, integer=True, steps=[1, 2, 5, 10])
    ax.set_ylim(0, None if record.discrete else density_ceiling(curves))
