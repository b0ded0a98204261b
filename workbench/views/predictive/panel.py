"""One panel of predictives."""

from typing import Any

import numpy as np

from workbench.core import Array
from workbench.store.manifest import CaseRecord
from workbench.store.tables.curves import Curve, Curves
from workbench.text.wording import method_name, number
from workbench.views.canvas import Axes, draw_level
from workbench.views.looks import (
    HOLLOW,
    TRUTH,
    coordinate_labels,
    density_ceiling,
    line_look,
    literal,
    method_look,
    value_label,
)
from workbench.views.marks import draw_rug, set_height

MOST_CATEGORIES = 20
PARTS = ("sample", "range")
STRIP = 0.06
"""The share of a panel's height that the data, or one range, takes under the curves."""
NAMES = {"ml": "ML plug-in", "bayes": "Bayes, exact", "mcmc": "MCMC", "density": "estimate"}


def draw_predictive(ax: Axes, record: CaseRecord, curves: Curves) -> None:
    """Takes the curves of one size, and draws those of `PARTS` too."""
    own = curves.where(view="predictive")
    if record.geometry == "curves":
        (_draw_categories if record.categories and own else _draw_densities)(ax, record, curves)
    else:
        (_draw_bands if record.geometry == "bands" else _draw_contours)(ax, record, own)


def _name(curve: Curve) -> str:
    return NAMES.get(curve.series, curve.series)


def _draw_categories(ax: Axes, record: CaseRecord, curves: Curves) -> None:
    found = curves.where(view="predictive").by_series()
    reference = found.get("truth") or found.get("data") or next(iter(found.values()))
    shown = np.sort(np.argsort(-reference.y, kind="stable")[:MOST_CATEGORIES])
    places = np.arange(len(shown))
    methods = [series for series in found if series not in ("truth", "data")]
    for series, curve in found.items():
        if series in methods:
            offset = (methods.index(series) - (len(methods) - 1) / 2) * 0.27
            _draw_stems(ax, curve, places + offset, curve.y[shown])
        else:
            ax.bar(places, curve.y[shown], 0.86, color="#dddddd", label=series)
    labels = [literal(record.categories[position], 18) for position in shown]
    slanted: dict[str, Any] = {"rotation": 45, "ha": "right"} if sum(map(len, labels)) > 24 else {}
    name = value_label(record)
    if (counts := curves.where(view="sample")) and not slanted:
        labels = [f"{each}\n({k:,.0f})" for each, k in zip(labels, counts[0].y[shown], strict=True)]
        name += " (times seen)"
    ax.set_xticks(places, labels, **slanted)
    some = f", the {len(shown)} likeliest" if len(record.categories) > len(shown) else ""
    ax.set(xlabel=name + some, ylabel="chance")
    set_height(ax, 1.15 * max(np.nan_to_num(curve.y).max() for curve in found.values()) or 1)


def _draw_stems(ax: Axes, curve: Curve, x: Array, chances: Array) -> None:
    """Each is labelled where there is room, and otherwise only a chance of exactly zero."""
    style = method_look(curve.series, linestyle="", markersize=6 if len(x) < 5 else 4.5)
    ax.vlines(x, 0, chances, color=style["color"], linewidth=1.2)
    ax.plot(x, chances, label=_name(curve), clip_on=False, **style)
    for at, chance in zip(x, chances, strict=True):
        if np.isfinite(chance) and (len(x) < 3 or chance == 0):
            above: dict[str, Any] = {"xytext": (0, 5), "textcoords": "offset points"}
            ax.annotate(
                number(chance, 2),
                (at, chance),
                ha="center",
                color=style["color"],
                fontsize="small",
                **above,
            )


def _draw_dots(ax: Axes, dots: Curve) -> None:
    size = 5 if len(dots.x) < 100 else 1.5
    ax.plot(
        *dots.xy,
        ".",
        color="#444444",
        markersize=size,
        label="data",
        zorder=3 if len(dots.x) < 100 else 1.5,
    )


def _draw_bands(ax: Axes, record: CaseRecord, curves: Curves) -> None:
    lows, highs = (curves.where(parameter=part).by_series() for part in ("lower", "upper"))
    for series, curve in curves.where(parameter="").by_series().items():
        if series == "truth":
            ax.plot(*curve.xy, color=TRUTH, linewidth=1.2, label="truth")
        elif series == "data":
            _draw_dots(ax, curve)
        else:
            style = line_look(series)
            ax.plot(*curve.xy, label=_name(curve), **style)
            if series not in lows:
                continue
            label = f"{method_name(series)}: 95% of new points"
            if series in ("bayes", "mcmc"):  # two fills would blend into a third colour
                band = *lows[series].xy, highs[series].y
                ax.fill_between(*band, color=style["color"], alpha=0.15, linewidth=0, label=label)
            else:
                for edge in lows[series], highs[series]:
                    ax.plot(*edge.xy, color=style["color"], linewidth=0.6, label=label)
    # A wild fit may leave the picture; the data set its range, with the middle of MCMC's band.
    if seen := [y for curve in curves if curve.series in ("data", "truth") for y in curve.y]:
        seen += [np.median(edges["mcmc"].y) for edges in (lows, highs) if "mcmc" in edges]
        margin = (0.4 if lows else 0.08) * np.ptp(seen) or 1
        ax.set_ylim(min(seen) - margin, max(seen) + margin)
    x_name, _, y_name = (", ".join(record.coordinates) or record.unit).partition(", ")
    ax.set(xlabel=literal(x_name or "x", 40), ylabel=literal(y_name or "y", 40))


def _draw_contours(ax: Axes, record: CaseRecord, curves: Curves) -> None:
    for curve in curves:
        if curve.series == "truth":
            ax.contourf(*curve.grid(), [0, 0.5, 0.95], colors=["#cfcfcf", "#e8e8e8"], zorder=0.5)
            ax.fill([], [], color="#dddddd", label="truth: 50% and 95%")
        elif curve.series == "data":
            _draw_dots(ax, curve)
        else:
            label = f"{_name(curve)}: 50% and 95%" + " of its mass here" * (
                curve.series == "density"
            )
            draw_level(ax, curve, [0.5, 0.95], line_look(curve.series, label=label))
    across, up = coordinate_labels(record)[:2]
    ax.set(xlabel=across, ylabel=up)


def _draw_densities(ax: Axes, record: CaseRecord, curves: Curves) -> None:
    found = curves.where(view="predictive").by_series()
    rows = curves.where(view="sample")
    ranges = Curves(each for each in curves.where(view="range") if np.isfinite(each.x).all())
    if rows and "truth" in found:
        found.pop("data", None)
    ceiling = density_ceiling(found.values())
    if ranges and ("truth" in found or "data" not in found):
        found = {series: _near(curve, Curves([*ranges, *rows])) for series, curve in found.items()}
    for series, curve in found.items():
        if series == "data" and "truth" in found:
            ax.plot(*curve.xy, color=TRUTH, linewidth=0.8, label="data, as a histogram")
        elif series in ("truth", "data"):
            step: Any = "mid" if record.discrete and series == "truth" else None
            ax.fill_between(*curve.xy, color="#dddddd", linewidth=0, label=series, step=step)
        elif len(curve.x) == 1:
            ax.axvline(curve.x[0], label=_name(curve), **line_look(series))
        else:
            style = line_look(series)
            if record.discrete and len(curve.x) < 40:
                style = method_look(
                    series, **HOLLOW if series == "mcmc" and "bayes" in found else {}
                )
            ax.plot(*curve.xy, label=_name(curve), **style)
    below = STRIP * (len(ranges) + len(rows) + 0.3 * bool(ranges))
    for each in rows:
        draw_rug(ax, each.x, below - STRIP / 2, "data" if "truth" in found else "each value")
    for position, each in enumerate(ranges[::-1]):
        _draw_range(ax, each, STRIP * (position + 0.7))
    ax.set(xlabel=value_label(record), ylabel="probability" if record.discrete else "density")
    ax.locator_params(axis="x", nbins=6)
    if record.discrete:
        ax.locator_params(axis="x", nbins=7, integer=True, steps=[1, 2, 5, 10])
    peaks = [1.08 * np.nan_to_num(curve.y, posinf=0).max() for curve in found.values()]
    set_height(
        ax,
        (max(peaks, default=0) or 1) if record.discrete else ceiling,
        below,
    )


def _near(curve: Curve, marks: Curves) -> Curve:
    """Without the tails that lie far beyond every range and observation."""
    points = np.concatenate([each.x for each in marks])
    low, high = np.nanmin(points), np.nanmax(points)
    kept = ~(np.abs(curve.x - (low + high) / 2) > 0.9 * (high - low) + 1e-9)
    return curve._replace(x=curve.x[kept], y=curve.y[kept]) if kept.sum() > 5 else curve


def _draw_range(ax: Axes, ends: Curve, height: float) -> None:
    colour = TRUTH if ends.series == "truth" else line_look(ends.series)["color"]
    place: dict[str, Any] = {"transform": ax.get_xaxis_transform(), "color": colour}
    ax.plot(ends.x, [height] * 2, linewidth=4, solid_capstyle="butt", **place)
    ax.annotate(
        method_name(ends.series), (ends.x[1], height), (3, 0), place["transform"], "offset points",
        va="center", fontsize="x-small", color=colour,
    )  # fmt: skip
    ax.plot([], [], color=TRUTH, linewidth=4, label="bars: middle 95% of each")
