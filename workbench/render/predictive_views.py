"""Predictives, drawn from a stored table of curves."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from workbench.store.manifest import CaseRecord

from .density_views import as_grid, by_series, coordinate_labels, density_ceiling, line_look
from .style import TRUTH, add_legend, grid, literal, method_look, wrapped_grid

MOST_CATEGORIES = 20
PREDICTIVE_NAMES = {
    "ml": "ML plug-in",
    "bayes": "Bayes, exact",
    "mcmc": "MCMC",
    "density": "estimate",
}


def _draw_categories(ax: Axes, record: CaseRecord, found: dict[str, tuple[Any, Any]]) -> None:
    reference = next(found[series][1] for series in ("truth", "data", *found) if series in found)
    shown = np.sort(np.argsort(-reference, kind="stable")[:MOST_CATEGORIES])
    places = np.arange(len(shown))
    methods = [series for series in found if series not in ("truth", "data")]
    for series, (_, y) in found.items():
        if series in methods:
            offset = (methods.index(series) - (len(methods) - 1) / 2) * 0.22
            style = method_look(series, linestyle="", markersize=6 if len(shown) < 9 else 3.5)
            ax.plot(
                places + offset,
                y[shown],
                label=PREDICTIVE_NAMES[series],
                clip_on=False,
                **style,
            )
        else:
            ax.bar(places, y[shown], 0.8, color="#dddddd", label=series)
    labels = [literal(record.categories[position], 18) for position in shown]
    slanted: dict[str, Any] = {"rotation": 45, "ha": "right"} if sum(map(len, labels)) > 24 else {}
    ax.set_xticks(places, labels, **slanted)
    hidden = len(record.categories) > len(shown)
    ax.set(
        xlabel=literal(record.unit or "outcome", 30)
        + (f" (the {len(shown)} likeliest)" if hidden else ""),
        ylabel="probability",
    )
    ax.set_ylim(bottom=0)


def _draw_dots(ax: Axes, curves: pl.DataFrame) -> None:
    if len(dots := curves.filter(series="data")):
        ax.plot(
            dots["x"],
            dots["y"],
            ".",
            color="#444444",
            markersize=4 if len(dots) < 100 else 1.5,
            label="data",
            zorder=1.5,
        )


def _draw_bands(ax: Axes, record: CaseRecord, curves: pl.DataFrame) -> None:
    centres, lows, highs = (
        by_series(curves.filter(parameter=part)) for part in ("", "lower", "upper")
    )
    for series, (x, y) in centres.items():
        if series == "truth":
            ax.plot(x, y, color=TRUTH, linewidth=1.2, label="truth")
        elif series != "data":
            ax.plot(
                x,
                y,
                label=PREDICTIVE_NAMES[series] + (", 95% band" if series in lows else ""),
                **line_look(series),
            )
            if series in lows:
                ax.fill_between(
                    x,
                    lows[series][1],
                    highs[series][1],
                    color=method_look(series)["color"],
                    alpha=0.15,
                    linewidth=0,
                )
    _draw_dots(ax, curves)
    # A wild fit may leave the picture; the data set its range.
    if len(seen := curves.filter(pl.col("series").is_in(["data", "truth"]))["y"].to_numpy()):
        margin = 0.4 * np.ptp(seen) or 1
        ax.set_ylim(seen.min() - margin, seen.max() + margin)
    x_name, _, y_name = record.unit.partition(", ")
    ax.set(xlabel=literal(x_name or "x", 40), ylabel=literal(y_name or "y", 40))


def _draw_contours(ax: Axes, record: CaseRecord, curves: pl.DataFrame) -> None:
    for (series,), rows in (
        curves.filter(pl.col("series") != "data").partition_by("series", as_dict=True).items()
    ):
        x, y, z = as_grid(rows)
        if series == "truth":
            ax.contourf(x, y, z, [0, 0.5, 0.95], colors=["#cfcfcf", "#e8e8e8"], zorder=0.5)
            ax.fill([], [], color="#dddddd", label="truth")
        else:
            style = line_look(series)
            ax.contour(
                x,
                y,
                z,
                [0.5, 0.95],
                colors=style["color"],
                linestyles=[style["linestyle"]],
                linewidths=1.5,
            )
            ax.plot([], [], label=f"{PREDICTIVE_NAMES[series]}: 50% and 95%", **style)
    _draw_dots(ax, curves)
    names = coordinate_labels(record)
    ax.set(xlabel=names[0], ylabel=names[1])


def draw_predictive(ax: Axes, record: CaseRecord, curves: pl.DataFrame) -> None:
    if record.geometry != "curves":
        return (_draw_bands if record.geometry == "bands" else _draw_contours)(ax, record, curves)
    found = by_series(curves)
    if record.categories and found:
        return _draw_categories(ax, record, found)
    for series, (x, y) in found.items():
        if series == "data" and "truth" in found:
            ax.plot(x, y, color=TRUTH, linewidth=0.8, label=series)
        elif series in ("truth", "data"):
            ax.fill_between(
                x,
                y,
                color="#dddddd" if series == "truth" else "#d5d5d5",
                linewidth=0,
                label=series,
                step="mid" if record.discrete and series == "truth" else None,
            )
        elif len(x) == 1:
            ax.axvline(x[0], label=PREDICTIVE_NAMES[series], **line_look(series))
        else:
            style = method_look(series) if record.discrete and len(x) < 40 else line_look(series)
            ax.plot(x, y, label=PREDICTIVE_NAMES.get(series, series), **style)
    ax.set(
        xlabel=literal(record.unit or "next observation", 40),
        ylabel="probability" if record.discrete else "density",
    )
    ax.locator_params(nbins=5)
    if record.discrete:
        ax.locator_params(axis="x", nbins=7, integer=True, steps=[1, 2, 5, 10])
    ax.set_ylim(0, None if record.discrete else density_ceiling(list(found.values())))


def predictive_figure(record: CaseRecord, curves: pl.DataFrame, sizes: Sequence[int]) -> Figure:
    figure, axes = wrapped_grid(
        len(sizes),
        4,
        sharey=bool(record.categories) or record.geometry == "contours",
        sharex=record.geometry == "contours",
    )
    for ax, n in zip(axes, sizes, strict=True):
        draw_predictive(ax, record, curves.filter(view="predictive", n=n))
        ax.set_title(f"n = {n:,}" if len(sizes) > 1 else "")
        if not ax.get_subplotspec().is_first_col():  # type: ignore[union-attr]
            ax.set_ylabel("")
    if record.categories:
        axes[0].set_ylim(
            0, 1.08 * curves.filter(view="predictive")["y"].fill_nan(0).to_numpy().max()
        )
    add_legend(figure)
    return figure


def predictive_grid(
    cases: Sequence[tuple[str, CaseRecord, pl.DataFrame]], sizes: Sequence[int]
) -> Figure:
    """A row for each case and a column for each size."""
    one_source = len({record.source for _, record, _ in cases}) == 1
    figure, axes = grid(len(cases), len(sizes), 1.9, sharex=one_source or "row")
    for row, (name, record, curves) in zip(axes, cases, strict=True):
        for ax, n in zip(row, sizes, strict=True):
            draw_predictive(ax, record, curves.filter(view="predictive", n=n))
            ax.set_title(literal(f"{name}, n = {n:,}", 40) if n == sizes[0] else f"n = {n:,}")
            ax.set(
                xlabel=ax.get_xlabel() * ax.get_subplotspec().is_last_row(),
                ylabel=ax.get_ylabel() * (n == sizes[0]),
            )
    add_legend(figure)
    return figure
