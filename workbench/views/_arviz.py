"""ArviZ's own summary and plots."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice, product
from pathlib import Path
from typing import Any

import arviz_plots
import arviz_stats
import numpy as np
import xarray as xr
from arviz_base import rc_context

from workbench.core import Array
from workbench.store.folder import Folder
from workbench.text.blocks import Table
from workbench.text.wording import number

from .canvas import Drawing, Figure, image_bytes, wrapped_grid
from .looks import TRUTH, literal

MOST_SERIES = 8
BRIEF_SERIES = 3
CHAINS = "Each colour is a chain."
PLOTS: dict[str, tuple[Callable[..., Any], str, str]] = {
    "trace": (
        arviz_plots.plot_trace,
        "Draws in order, by chain",
        f"{CHAINS} Well-mixed chains overlap in one even band, with no drift and no flat stretch.",
    ),
    "rank": (
        arviz_plots.plot_rank,
        "Ranks by chain: well-mixed chains stay near zero",
        f"{CHAINS} Its ranks among all the draws are set against uniform ones.",
    ),
    "ess": (
        arviz_plots.plot_ess_evolution,
        "Bulk ESS (blue) and tail ESS (orange), which should grow in step with the draws",
        "",
    ),
    "energy": (
        arviz_plots.plot_energy,
        "Energy, of the whole stack that this fit was sampled in",
        "",
    ),
}


def _figure(plot: Callable[..., Any], tree: Any) -> Figure:
    from matplotlib import pyplot

    rows = (len(tree["posterior"]) + 2) // 3
    size, options = (10, 0.8 + 2.6 * rows), {"col_wrap": 3}
    if plot is arviz_plots.plot_energy:
        size, options = (9, 3.6), {}
    with warnings.catch_warnings(action="ignore"):
        layout = {"figsize": size, "layout": "constrained"}
        drawn = plot(tree, backend="matplotlib", figure_kwargs=layout, **options)
    figure: Figure = drawn.viz["figure"].item()
    pyplot.close(figure)
    return figure


def _series(posterior: Any) -> Iterator[tuple[str, Any]]:
    """Each scalar's draws, by its name in ArviZ's summary."""
    for name, variable in posterior.items():
        axes = variable.dims[2:]
        for labels in product(*(variable[axis].values for axis in axes)):
            inner = f"[{', '.join(map(str, labels))}]" if axes else ""
            yield name + inner, variable.sel(dict(zip(axes, labels, strict=True)), drop=True)


def _as_written(name: str) -> str:
    return literal(name, 60).replace("/", "∕")


def _drawings(trace: Any, series: Iterable[tuple[str, Any]]) -> list[Drawing]:
    posterior = xr.Dataset({_as_written(name): draws for name, draws in series})
    tree, kinds = xr.DataTree.from_dict({"posterior": posterior}), dict(PLOTS)
    if "sample_stats" in trace.children:
        tree["sample_stats"] = trace["sample_stats"].dataset
    if "sample_stats" not in tree or "energy" not in tree["sample_stats"]:
        del kinds["energy"]
    if posterior.sizes["chain"] < 2:
        del kinds["rank"]
    return [
        Drawing(kind, title, caption, partial(_figure, plot, tree), legend=False)
        for kind, (plot, title, caption) in kinds.items()
    ]


def _worst_first(summary: Any) -> Any:
    return summary.sort_values("r_hat", ascending=False, na_position="first", kind="stable")


def summary_table(trace: Any, level: float, most: int | None = None) -> tuple[Any, Table]:
    # The tail ESS takes its quantiles from this setting, and is then the one that a run stores.
    with warnings.catch_warnings(action="ignore"), rc_context({"stats.ci_prob": 0.95}):
        summary = arviz_stats.summary(trace, ci_prob=level, ci_kind="eti", round_to="none")
    title, shown = "ArviZ's summary", summary
    if most and len(summary) > most:
        title += f": the {most} of {len(summary):,} parameters with the largest R-hat"
        shown = _worst_first(summary)[:most]
    rows = [[str(name), *(number(value, 4) for value in row)] for name, *row in shown.itertuples()]
    note = (
        "These are averages of draws. Where a moment does not exist, the run's tables say inf or "
        "undefined."
    )
    return summary, Table(title, ["", *summary.columns], rows, note=note)


def brief_drawings(trace: Any, summary: Any) -> list[Drawing]:
    """The draws and ranks of the few parameters with the largest R-hat."""
    worst = set(_worst_first(summary).index[:BRIEF_SERIES])
    series = (each for each in _series(trace["posterior"]) if each[0] in worst)
    drawings = _drawings(trace, islice(series, BRIEF_SERIES))
    return [drawing for drawing in drawings if drawing.view in ("trace", "rank")]


def write_diagnostic_plots(folder: Folder, name: str, trace: Any) -> tuple[Path, ...]:
    name = "".join(c if c.isascii() and (c.isalnum() or c == "-") else "_" for c in name)
    return tuple(
        folder.write(f"diagnostics/{name}-{each.view}.png", image_bytes(each.figure(), "png"))
        for each in _drawings(trace, islice(_series(trace["posterior"]), MOST_SERIES))
    )


def ranks_figure(quantities: dict[str, Array], colour: str) -> Figure:
    ranks = list(quantities.items())
    shown = dict(ranks[: MOST_SERIES - 3] + ranks[-1:])
    data = xr.Dataset({_as_written(k): (("chain", "draw"), v[None]) for k, v in shown.items()})
    figure, axes = wrapped_grid(len(data), sharex=True, sharey=True)
    panels = {name: np.array(ax, object) for name, ax in zip(data, axes, strict=True)}
    place = {
        "/": xr.Dataset({"figure": np.array(axes[0].figure, object)}),
        "plot": xr.Dataset(panels),
    }
    with warnings.catch_warnings(action="ignore"):
        arviz_plots.plot_ecdf_pit(
            xr.DataTree.from_dict({"prior_sbc": data}),
            plot_collection=arviz_plots.PlotCollection(
                data, xr.DataTree.from_dict(place), backend="matplotlib"
            ),
            envelope_prob=0.99,
            visuals={
                "xlabel": {"text": "rank of the true value"},
                "ecdf_lines": {"color": colour},
            },
        )
    # Dvoretzky, Kiefer and Wolfowitz's bound, which holds for the whole curve at once.
    reach = np.sqrt(np.log(2 / 0.01) / (2 * data.sizes["draw"]))
    label = "a right sampler's curve stays inside in at least 99% of studies"
    for ax in axes:
        ax.axhspan(-reach, reach, color=TRUTH, alpha=0.15, linewidth=0, label=label, zorder=0)
        ax.set_ylabel("ECDF of ranks − uniform" * (ax is axes[0]))
    top = max(1.4 * reach, *np.abs(axes[0].get_ylim()))
    axes[0].set_ylim(-top, top)
    return figure
