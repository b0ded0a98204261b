"""Posteriors, drawn from a stored table of curves."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from workbench.store.manifest import CaseRecord

from .style import COLOURS, TRUTH, add_legend, grid, literal, method_look, wrapped_grid
from .wording import method_name


def by_series(curves: pl.DataFrame) -> dict[str, tuple[Any, Any]]:
    parts = curves.partition_by("series", as_dict=True)
    return {
        str(series): (part["x"].to_numpy(), part["y"].to_numpy())
        for (series,), part in parts.items()
    }


def as_grid(rows: pl.DataFrame) -> Any:
    """The x, y and z of a stored square grid."""
    return rows.select("x", "y", "z").to_numpy().T.reshape(3, round(len(rows) ** 0.5), -1)


def coordinate_labels(record: CaseRecord) -> list[str]:
    return [
        f"column {name}" if name.isdigit() else literal(name, 30) for name in record.coordinates
    ]


def line_look(method: str, among: Sequence[str] = ()) -> dict[str, Any]:
    return method_look(method, among, marker="")


def axis_label(record: CaseRecord, parameter: str) -> str:
    return literal(
        f"{parameter}, for {record.unit}"
        if record.unit and "," not in record.unit and len(parameter + record.unit) < 28
        else parameter,
        34,
    )


def density_ceiling(curves: Sequence[tuple[Any, Any]]) -> float:
    """A height that shows each curve's body, though one may rise without limit at an end."""
    tops = []
    for _, y in curves:
        body = y[2:-2][np.isfinite(y[2:-2])]
        tops += (
            [min(y[np.isfinite(y)].max(), (1.5 if len(y) > 60 else 1e9) * body.max())]
            if len(body)
            else []
        )
    return 1.08 * max(tops, default=0) or 1


def draw_posterior(ax: Axes, curves: pl.DataFrame) -> None:
    found = by_series(curves)
    samplers = [series for series in found if series not in ("ml", "bayes", "truth")]
    for series, (x, y) in found.items():
        style = line_look(series, samplers)
        if series == "truth":
            ax.axvline(x[0], color=TRUTH, linewidth=1.2, label="truth")
        elif series == "ml":
            ax.axvline(x[0], label="ML estimate", **style)
        elif series == "bayes":
            ax.plot(x, y, label="exact posterior", **style)
        else:
            colour = method_look("mcmc")["color"]
            ax.fill(
                x,
                y,
                color=colour,
                alpha=0.35,
                linewidth=0,
                label="MCMC draws" if series == "mcmc" else "draws",
            )
    ax.set_ylim(0, density_ceiling(list(found.values())))
    ax.locator_params(nbins=4 if len(ax.figure.axes) > 2 else 7)


def posterior_figure(
    record: CaseRecord, curves: pl.DataFrame, parameters: Sequence[str], sizes: Sequence[int]
) -> Figure:
    if len(sizes) == 1:
        figure, flat = wrapped_grid(len(parameters))
        axes = np.array(flat)[:, None]
    else:
        figure, axes = grid(
            len(parameters), len(sizes), 2.0 + 0.5 * (len(parameters) == 1), sharex="row"
        )
    for row, parameter in zip(axes, parameters, strict=True):
        for ax, n in zip(row, sizes, strict=True):
            draw_posterior(ax, curves.filter(view="posterior", parameter=parameter, n=n))
            ax.set(
                xlabel=axis_label(record, parameter),
                title=f"n = {n:,}" if len(sizes) > 1 and parameter == parameters[0] else "",
            )
        row[0].set_ylabel("posterior density")
    add_legend(figure)
    return figure


def samplers_figure(
    record: CaseRecord, curves: pl.DataFrame, parameter: str, methods: Sequence[str]
) -> Figure:
    """Each sampler's draws over the exact posterior. `curves` holds one size."""
    figure, axes = wrapped_grid(len(methods), sharex=True)
    for ax, method in zip(axes, methods, strict=True):
        draw_posterior(
            ax, curves.filter(pl.col("series").is_in([method, "bayes"]), parameter=parameter)
        )
        ax.set(
            title=literal(method_name(method), 40),
            xlabel=axis_label(record, parameter),
            ylabel="posterior density",
        )
    add_legend(figure)
    return figure


def steps_figure(record: CaseRecord, curves: pl.DataFrame, sizes: Sequence[int]) -> Figure:
    figure, axes = grid(3, len(sizes), 1.5, sharex=True)
    rows = {
        "before": ("prior", TRUTH),
        "likelihood": ("× likelihood", COLOURS[1]),
        "after": ("∝ posterior", COLOURS[0]),
    }
    steps = curves.filter(pl.col("n").is_in(sizes), view="steps")
    densities = by_series(steps.filter(series="after", n=sizes[-1])) | by_series(
        steps.filter(series="before", n=sizes[0])
    )
    for column, n in zip(axes.T, sizes, strict=True):
        found = by_series(steps.filter(n=n))
        for ax, (series, (label, colour)) in zip(column, rows.items(), strict=True):
            x, y = found[series]
            ax.plot(x, y, color=colour)
            ax.fill_between(x, y, color=colour, alpha=0.15, linewidth=0)
            top = (
                1.08
                if series == "likelihood"
                else density_ceiling([*densities.values(), found[series]])
            )
            ax.set(ylim=(0, top), yticks=[], ylabel=label if n == sizes[0] else "")
            ax.locator_params(axis="x", nbins=3)
        column[0].set_title(f"n = {record.sizes[record.sizes.index(n) - 1]:,} → {n:,}")
        column[-1].set_xlabel(axis_label(record, record.free_columns[0]))
    return figure


def plane_figure(record: CaseRecord, curves: pl.DataFrame, sizes: Sequence[int]) -> Figure:
    def placed(rows: pl.DataFrame) -> tuple[Any, Any]:
        x, y = rows["x"].to_numpy(), rows["y"].to_numpy()
        return (y + (1 - x - y) / 2, (1 - x - y) * np.sqrt(3) / 2) if record.simplex else (x, y)

    figure, axes = wrapped_grid(len(sizes), 4, sharex=True, sharey=True)
    for ax, n in zip(axes, sizes, strict=True):
        for (series,), rows in (
            curves.filter(view="plane", n=n).partition_by("series", as_dict=True).items()
        ):
            x, y = placed(rows)
            if series == "bayes":
                side = round(len(rows) ** 0.5)
                z = rows["z"].to_numpy().reshape(side, side)
                z = z / np.quantile(z[np.isfinite(z)], 0.998)
                z = np.ma.masked_where(
                    ~np.isfinite(z) | (record.simplex & (y.reshape(z.shape) < -1e-9)), z.clip(0, 1)
                )
                ax.contourf(
                    x.reshape(z.shape),
                    y.reshape(z.shape),
                    z,
                    np.linspace(0.04, 1.0001, 9),
                    cmap="Blues",
                    vmin=-0.2,
                    vmax=1.3,
                )
                ax.fill([], [], color=COLOURS[0], alpha=0.6, label="posterior density")
            elif series == "mcmc":
                ax.plot(
                    x,
                    y,
                    ".",
                    markersize=1.5,
                    color=method_look("mcmc")["color"],
                    label="MCMC draws",
                    scalex=False,
                    scaley=False,
                )
            elif series == "ml":
                ax.plot(
                    x,
                    y,
                    label="ML estimate",
                    clip_on=False,
                    **method_look("ml", linestyle="", markersize=6),
                )
            else:
                ax.plot(x, y, "+", color="black", markersize=9, label="truth", zorder=7)
        ax.set_title(f"n = {n:,}")
        if record.simplex:
            corners = np.array([[0, 0], [1, 0], [0.5, np.sqrt(3) / 2], [0, 0]])
            ax.plot(*corners.T, color=TRUTH, linewidth=1)
            for (x, y), name in zip(corners, record.free_columns, strict=False):
                ax.text(x, y + (0.04 if y else -0.1), literal(name, 14), ha="center", fontsize=9)
            ax.set(aspect="equal", xlim=(-0.12, 1.12), ylim=(-0.14, 1))
            ax.set_axis_off()
        else:
            ax.set(
                xlabel=axis_label(record, record.free_columns[0]),
                ylabel=axis_label(record, record.free_columns[1]),
            )
    add_legend(figure)
    return figure
