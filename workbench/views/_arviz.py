"""ArviZ's own summary and plots."""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import arviz as az
import xarray as xr
from matplotlib import pyplot
from matplotlib.figure import Figure

from workbench.core import Array
from workbench.store.folder import Folder
from workbench.text.blocks import Table
from workbench.text.wording import number

from .canvas import house_style, image_bytes
from .looks import literal

MOST_SERIES = 8


def _figure(
    plot: Callable[..., Any], data: Any, size: tuple[float, float], **options: Any
) -> Figure:
    with house_style(), warnings.catch_warnings(action="ignore"):
        layout = {"figsize": size, "layout": "constrained"}
        figure: Figure = (
            plot(data, backend="matplotlib", figure_kwargs=layout, **options).viz["figure"].item()
        )
    pyplot.close(figure)
    return figure


def _flattened(posterior: Any) -> Any:
    """A variable per series, named so that Matplotlib shows users' labels as written."""
    series = {}
    for name, variable in posterior.items():
        if variable.ndim == 2:
            series[literal(name)] = variable
            continue
        for label in variable[variable.dims[2]].values[:MOST_SERIES]:
            series[literal(f"{name}[{label}]", 60).replace("/", "∕")] = variable.sel(
                {variable.dims[2]: label}, drop=True
            )
    return xr.Dataset(dict(list(series.items())[:MOST_SERIES]))


def summary_table(trace: Any, level: float) -> tuple[Any, Table]:
    with warnings.catch_warnings(action="ignore"):
        summary = az.summary(trace, ci_prob=level, ci_kind="eti", round_to="none")
    rows = [
        [str(name), *(number(value, 4) for value in row)] for name, *row in summary.itertuples()
    ]
    note = (
        "These are averages of draws. Where a moment does not exist, the run's tables say inf or "
        "undefined."
    )
    return summary, Table("ArviZ's summary", ["", *summary.columns], rows, note=note)


def write_diagnostic_plots(folder: Folder, name: str, trace: Any) -> tuple[Path, ...]:
    tree = xr.DataTree.from_dict({"posterior": _flattened(trace["posterior"])})
    rows = (len(tree["posterior"]) + 2) // 3
    panels = {"size": (10, 0.8 + 2.6 * rows), "col_wrap": 3}
    plots: dict[str, tuple[Any, str, dict[str, Any]]] = {
        "trace": (az.plot_trace, "Draws in order, by chain", panels),
        "rank": (az.plot_rank, "Ranks by chain: well-mixed chains stay near zero", panels),
        "ess": (
            az.plot_ess_evolution,
            "Bulk ESS (blue) and tail ESS (orange), which should grow in step with the draws",
            panels,
        ),
    }
    if "sample_stats" in trace.children:
        tree["sample_stats"] = trace["sample_stats"].dataset
        plots["energy"] = (
            az.plot_energy,
            "Energy, of the whole stack that this fit was sampled in",
            {"size": (9, 3.6)},
        )
    if tree["posterior"].sizes["chain"] < 2:
        del plots["rank"]
    written = []
    for kind, (plot, title, options) in plots.items():
        figure = _figure(plot, tree, **options)
        figure.suptitle(title, x=0.008, ha="left", fontsize=12, fontweight="bold")
        safe_name = "".join(c if c.isascii() and (c.isalnum() or c == "-") else "_" for c in name)
        written.append(
            folder.write(f"diagnostics/{safe_name}-{kind}.png", image_bytes(figure, "png"))
        )
    return tuple(written)


def ranks_figure(quantities: dict[str, Array]) -> Figure:
    ranks = list(quantities.items())
    shown = dict(ranks[: MOST_SERIES - 3] + ranks[-1:])
    data = xr.Dataset(
        {
            literal(name).replace("/", "∕"): (("chain", "draw"), values[None])
            for name, values in shown.items()
        }
    )
    size = (10, 0.8 + 2.6 * ((len(shown) + 2) // 3))
    labels = {"xlabel": {"text": "rank of the true value"}, "ylabel": {"text": "ECDF − uniform"}}
    tree = xr.DataTree.from_dict({"prior_sbc": data})
    return _figure(az.plot_ecdf_pit, tree, size, col_wrap=3, envelope_prob=0.99, visuals=labels)
