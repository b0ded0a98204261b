"""Class densities, decision regions and calibration, drawn from a stored table of curves."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from workbench.store.manifest import CaseRecord

from .density_views import by_series, line_look
from .style import MARKERS, THEORY, add_legend, literal, method_look, wrapped_grid
from .wording import method_name

# Apart from the methods' colours, which the boundaries and densities keep.
CLASS_COLOURS = [
    "#E69F00",
    "#882255",
    "#56B4E9",
    "#999933",
    "#CC79A7",
    "#44AA99",
    "#332288",
    "#888888",
]

type Panels = Sequence[tuple[str, pl.DataFrame]]


def _colour(record: CaseRecord, name: str) -> str:
    return CLASS_COLOURS[record.categories.index(name) % len(CLASS_COLOURS)]


def _parts(curves: pl.DataFrame) -> list[tuple[str, str, Any]]:
    parts = curves.partition_by("series", "parameter", as_dict=True)
    return [
        (str(series), str(name), rows.select("x", "y", "z").to_numpy().T)
        for (series, name), rows in parts.items()
    ]


def _line(series: str) -> dict[str, Any]:
    return (
        THEORY | {"label": "truth"}
        if series == "truth"
        else line_look(series) | {"label": method_name(series)}
    )


def _draw_classes(ax: Axes, record: CaseRecord, curves: pl.DataFrame) -> None:
    for series, name, (x, y, _) in _parts(curves):
        if series == "data":
            ax.fill(
                x,
                y,
                color=_colour(record, name),
                alpha=0.35,
                linewidth=0,
                label=literal(f"class {name}", 30),
            )
        else:
            ax.plot(x, y, **_line(series))
    ax.set(xlabel=literal(record.coordinates[0], 40), ylabel="density × class prior")
    ax.set_ylim(bottom=0)


def _draw_regions(ax: Axes, record: CaseRecord, curves: pl.DataFrame) -> None:
    parts = _parts(curves)
    shaded = next(
        (series for series, _, _ in reversed(parts) if series not in ("data", "truth")), None
    )
    for series, name, xyz in parts:
        if series == "data":
            marker = MARKERS[record.categories.index(name) % len(MARKERS)]
            ax.plot(
                *xyz[:2],
                marker,
                color=_colour(record, name),
                markersize=3,
                label=literal(f"class {name}", 30),
                zorder=2,
            )
            continue
        x, y, z = xyz.reshape(3, round(xyz.shape[1] ** 0.5), -1)
        if series == shaded and z.max() > 0:
            ax.contourf(x, y, z, [0, np.inf], colors=_colour(record, name), alpha=0.13)
        # Two classes share one boundary, and drawing it twice would fill in its dashes.
        if z.min() < 0 < z.max() and name != record.categories[-1]:
            style = _line(series)
            ax.contour(
                x,
                y,
                z,
                [0],
                colors=style["color"],
                linestyles=[style["linestyle"]],
                linewidths=style.get("linewidth", 1.8),
                zorder=style["zorder"],
            )
            ax.plot([], [], **style)
        ax.set(xlim=(x.min(), x.max()), ylim=(y.min(), y.max()))
    ax.set(xlabel=literal(record.coordinates[0], 40), ylabel=literal(record.coordinates[1], 40))


def class_figure(view: str, record: CaseRecord, panels: Panels) -> Figure:
    figure, axes = wrapped_grid(len(panels), 4 if len(panels) in (4, 8) else 3)
    for ax, (title, curves) in zip(axes, panels, strict=True):
        (_draw_classes if view == "classes" else _draw_regions)(
            ax, record, curves.filter(view=view)
        )
        ax.set_title(literal(title, 45))
        ax.locator_params(nbins=5)
    add_legend(figure)
    return figure


def calibration_figure(curves: pl.DataFrame) -> Figure:
    figure, (ax,) = wrapped_grid(1)
    centres, lows, highs = (
        by_series(curves.filter(view="calibration", parameter=part))
        for part in ("", "lower", "upper")
    )
    for method, (x, y) in centres.items():
        style = method_look(method)
        ax.vlines(
            x, lows[method][1], highs[method][1], color=style["color"], linewidth=1, alpha=0.6
        )
        ax.plot(x, y, label=method_name(method), **style)
    start = min(x.min() for x, _ in centres.values()) - 0.05
    ax.plot([start, 1], [start, 1], label="calibrated", **THEORY)
    ax.set(xlabel="probability given to the likeliest class", ylabel="share that were right")
    add_legend(figure)
    return figure
