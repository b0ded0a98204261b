"""EM's steps, the likelihood's peaks and a chain's hidden states."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from workbench.store.manifest import CaseRecord

from .class_views import CLASS_COLOURS
from .density_views import as_grid, by_series, coordinate_labels, line_look
from .style import MARKERS, TRUTH, Drawing, add_legend, literal, method_look, wrapped_grid
from .wording import number


def search_drawings(record: CaseRecord, curves: pl.DataFrame) -> Iterator[Drawing]:
    """Of the views that `curves`, which holds one size, has."""
    if "em" in curves["view"]:
        heights = curves.filter(view="em", parameter="log-likelihood")["y"]
        title = (
            f"EM raises the log-likelihood at every step, from {number(heights[0], 5)} to "
            f"{number(heights[-1], 5)}"
        )
        yield Drawing(
            "em",
            title,
            "The worst of the starts that soon reach the estimate. In the plane, components "
            "are drawn at two sd.",
            partial(_steps, record, curves),
        )
    if "peaks" in curves["view"]:
        caption = (
            "The log-likelihood below its highest point, with the other parameters at their ML "
            "values, in the likelier labelling. Draws are put in one order, so they mark one peak."
        )
        yield Drawing(
            "peaks",
            "Swapping two components' labels gives a second peak",
            caption,
            partial(_peaks, curves.filter(view="peaks")),
        )
    if "hidden" in curves["view"]:
        states = curves.filter(view="hidden")["z"].to_numpy()
        title = (
            f"The likeliest path changes state {np.count_nonzero(np.diff(states))} times in these "
            f"{len(states)} steps"
        )
        yield Drawing(
            "hidden",
            title,
            "Viterbi's path under the ML estimate.",
            partial(_hidden, record, curves.filter(view="hidden")),
        )


def _steps(record: CaseRecord, curves: pl.DataFrame) -> Figure:
    steps = curves.filter(view="em").partition_by("parameter", as_dict=True)
    heights, dots = steps.pop(("log-likelihood",)), curves.filter(view="predictive", series="data")
    figure, (*axes, last) = wrapped_grid(len(steps) + 1)
    names = coordinate_labels(record) or [literal(record.unit or "value", 30), "density"]
    for ax, ((title,), rows) in zip(axes, steps.items(), strict=True):
        if record.geometry == "contours":
            ax.plot(dots["x"], dots["y"], ".", color=TRUTH, markersize=2.5)
        else:
            ax.fill(dots["x"], dots["y"], color="#dddddd", linewidth=0)
        for position, (x, y) in enumerate(by_series(rows).values()):
            ax.plot(x, y, color=CLASS_COLOURS[position % len(CLASS_COLOURS)])
        ax.set(title=title, xlabel=names[0], ylabel=names[1])
    last.plot(heights["x"], heights["y"], **line_look("ml"))
    last.set(xlabel="step", ylabel="log-likelihood")
    last.locator_params(axis="x", integer=True, nbins=5)
    return figure


def _peaks(curves: pl.DataFrame) -> Figure:
    figure, (ax,) = wrapped_grid(1)
    rows, found = curves.filter(series="likelihood"), by_series(curves)
    x, y, z = as_grid(rows)
    shading = ax.contourf(
        x, y, z, np.linspace(np.nanquantile(z, 0.4), 0, 13), cmap="Blues", extend="min"
    )
    figure.colorbar(shading, label="log-likelihood − its highest", format="{x:,.0f}")
    if "mcmc" in found:
        ax.plot(*found["mcmc"], ".", color="#8fe3c6", markersize=2, label="MCMC draws")
    ax.plot(*found["ml"], label="ML estimate", **method_look("ml", linestyle="", markersize=6))
    names = curves["parameter"][0].split(" | ")
    ax.set(xlabel=literal(names[0]), ylabel=literal(names[1]))
    add_legend(figure)
    return figure


def _hidden(record: CaseRecord, rows: pl.DataFrame) -> Figure:
    figure, (ax,) = wrapped_grid(1)
    ax.plot(rows["x"], rows["y"], color="#cccccc", linewidth=0.8)
    for (state,), part in sorted(rows.partition_by("z", as_dict=True).items()):
        at = (int(state) - 1) % len(CLASS_COLOURS)
        ax.plot(
            part["x"],
            part["y"],
            MARKERS[at],
            color=CLASS_COLOURS[at],
            markersize=3.5,
            label=f"state {state:.0f}",
        )
    if record.categories:
        ax.set_yticks(
            range(len(record.categories)), [literal(label, 20) for label in record.categories]
        )
    ax.set(xlabel="step", ylabel=literal(record.unit or "value", 30))
    add_legend(figure)
    return figure
