"""The page's pictures. The views draw them as they do in a report, sized here for a projector."""

import io
import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import numpy as np
from matplotlib import colors, rc_context
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from workbench.core import Numbers, Parameter, quietly
from workbench.core.parameters import column_names
from workbench.store.manifest import CaseRecord
from workbench.store.tables.curves import Curves
from workbench.views.canvas import Axes
from workbench.views.looks import DATA, THEORY, density_ceiling, other_look
from workbench.views.marks import draw_within, round_values
from workbench.views.paper import house_style
from workbench.views.parameters.marginals import shown_columns
from workbench.views.parameters.posterior_panel import PRIOR, draw_posterior, drawable
from workbench.views.predictive.panel import MOST_CATEGORIES, draw_predictive
from workbench.views.record import describe_case
from workbench.views.view import Scene

from .lecture import Lecture
from .scene import gap_by_size, pinned_curves

WIDTH, HEIGHT = 920, 195
"""Of a row of panels, in pixels of a screen that is 1,280 wide."""
PROJECTOR: dict[Any, Any] = {
    "svg.fonttype": "none",
    "axes.titley": 1,
    "font.size": 15,
    "xtick.labelsize": 15,
    "ytick.labelsize": 15,
    "axes.formatter.useoffset": False,
}
BOLDER = 1.6
MARKERS = {"|": "|", "o": "●", "s": "■", "^": "▲"}
_MATPLOTLIB = threading.Lock()
"""Its settings are global."""


@dataclass(frozen=True)
class Panel:
    title: str
    share: float
    """Of its row's width."""
    svg: str
    keys: dict[str, tuple[str, str]]
    """The legend: for each label, a colour and a symbol."""
    spots: list[tuple[float, float, str]]
    """Where a click adds an observation: a left edge and a width, in percent, and the value."""


def choices(scene: Scene) -> list[str]:
    """The parameters to pick one from, where they are too many for a panel each."""
    model = scene.model
    if len(column_names(model.free_parameters)) <= 2 and not model.own_basis:
        return []
    return [c.name for c in shown_columns(model) if c.parameter.name not in model.own_basis]


def pictured(lecture: Lecture, scene: Scene) -> list[str]:
    if not (names := choices(scene)):
        return column_names(scene.model.free_parameters)
    first = names[-1 if lecture.outcomes else 0]
    return [lecture.state.parameter if lecture.state.parameter in names else first]


def panels_of(lecture: Lecture, scene: Scene) -> tuple[list[Panel], list[Panel]]:
    """The upper row and the lower."""
    record, names = describe_case(scene.trial.case), pictured(lecture, scene)
    pinned, gaps, cell = pinned_curves(lecture, scene), gap_by_size(scene), lecture.subject.cell
    is_data_axis = len(lecture.columns) == 1 and not scene.model.transforms_outcome
    clicked = cell if isinstance(cell, Numbers) and is_data_axis else None
    parameters = {column.name: column.parameter for column in shown_columns(scene.model)}
    panel = partial(_panel, (lecture.subject, lecture.labels, bool(scene.curves.drawn())))
    with _MATPLOTLIB, house_style(), rc_context(PROJECTOR):
        upper = []
        for name in names:
            curves = scene.curves.where(parameter=name), pinned.where(parameter=name)
            draw = partial(_beliefs, parameters[name], scene.model.dimension > 1, *curves)
            upper.append(panel(name, 1 / len(names), draw))
        draw = partial(_predictives, record, scene.curves)
        lower = [panel(record.predicted.capitalize(), 0.58 if gaps else 1, draw, clicked)]
        if gaps:
            draw = partial(_gap, *gaps, record.tolerance)
            lower.append(panel("The gap from ML to Bayes, by n", 0.42, draw))
    return upper, lower


def _beliefs(
    parameter: Parameter, has_others: bool, curves: Curves, pinned: Curves, ax: Axes
) -> None:
    """A bounded parameter keeps its whole axis, so that the posterior is seen to narrow."""
    curves = drawable(curves)
    found = curves.where(view="ingredients").by_series()
    is_implied = "prior" in found and "likelihood" not in found and curves.where(series="ml")
    if is_implied:
        # With no profile to hand, Bayes' rule gives it, averaged over the other parameters.
        x, y = curves.where(view="posterior", series="bayes")[0].xy
        ratio = np.nan_to_num(quietly(np.divide)(y, np.interp(x, *found["prior"].xy)), posinf=0)
        curves.add(0, "ingredients", "", "likelihood", x, ratio / ratio.max())
    draw_posterior(ax, curves)
    for line in ax.lines if is_implied and has_others else ():
        line.set_label(str(line.get_label()).replace("likelihood", "averaged likelihood"))
    top, style = ax.get_ylim()[1], other_look(1, marker="", linestyle="-", zorder=2.3)
    for curve in pinned.where(view="posterior", series="bayes"):
        ax.plot(*curve.xy, label="pinned posterior", **style)
        top = max(top, density_ceiling([curve]))
    for curve in pinned.where(series="prior").drawn():
        draw_within(ax, *curve.xy, label="pinned prior", **PRIOR | {"color": style["color"]})
    reach = [parameter.lower, parameter.upper]
    if not np.isfinite(reach).all():
        priors = [curve for curve in curves if curve.series == "prior"]
        peaks = [curve.x[np.nanargmax(curve.y)] for curve in priors]
        margin = np.ptp([*ax.get_xlim(), *peaks]) / 10
        reach = [*ax.get_xlim(), *(peak + side * margin for peak in peaks for side in (-1, 1))]
    ax.set_xlim(max(min(reach), parameter.lower), min(max(reach), parameter.upper))
    ax.set_ylim(0, top)
    ax.yaxis.set_visible(False)
    ax.spines["left"].set_visible(False)
    ax.locator_params(axis="x", nbins=6)
    ax.set_visible(bool(curves.drawn() or pinned.drawn()))


def _predictives(record: CaseRecord, curves: Curves, ax: Axes) -> None:
    views = ["predictive"] if record.categories else ["predictive", "sample"]
    if curves.where(view="predictive"):
        draw_predictive(ax, record, Curves(curve for curve in curves if curve.view in views))
    if record.categories:
        ax.set_xlim(-0.5, min(len(record.categories), MOST_CATEGORIES) - 0.5)
    elif not curves.where(view="predictive").drawn():
        # With no spread to go by, there must still be room to click.
        centre = np.mean(ax.get_xlim()) if ax.lines else 0
        ax.set_xlim(centre + max(10, abs(centre) / 2) * np.array([-1, 1]))
        ax.locator_params(axis="x", nbins=4)
    for label in ax.texts:  # clear of the larger markers
        label.set(y=BOLDER * label.get_position()[1], fontsize="medium")
    ax.set(xlabel="", ylabel="")
    ax.yaxis.set_visible(bool(record.categories) or record.geometry != "curves")
    ax.spines["left"].set_visible(ax.yaxis.get_visible())


def _gap(n: Any, gaps: Any, tolerance: float, ax: Axes) -> None:
    ax.plot(
        n,
        gaps,
        color=DATA,
        marker="o",
        markevery=[-1] if len(n) else None,
        markersize=6,
        label="total variation",
        clip_on=False,
    )
    ax.axhline(tolerance, label="tolerance", **THEORY | {"linewidth": 1.2})
    # Below its first tick the axis is linear, so that a gap of exactly 0 has a place.
    ax.set_yscale("symlog", linthresh=0.001, linscale=0.6)
    ax.set_xscale("log")
    ax.minorticks_off()
    decades = 10 ** np.arange(max(np.ceil(np.log10(n.max(initial=1))), 1) + 1)
    ax.set_xticks(decades, [f"{size:,.0f}" for size in decades])
    ax.set_yticks([0, 0.001, 0.01, 0.1, 1], ["0", "0.001", "0.01", "0.1", "1"])
    ax.set(xlim=decades[[0, -1]], ylim=(0, 1))


@lru_cache(64)
def _axes(purpose: Hashable, share: float) -> Axes:
    """Making axes and their ticks costs as much as drawing on them, so each panel keeps its own.
    Margins are fixed and the legend is HTML, since laying those out would cost more again."""
    width = WIDTH * share
    figure = Figure((width / 72, HEIGHT / 72), dpi=72)
    ax = figure.add_axes((56 / width, 26 / HEIGHT, 1 - 84 / width, 1 - 36 / HEIGHT))
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_label_coords(0, 0)
    return ax


def _panel(
    owner: Hashable,
    title: str,
    share: float,
    draw: Callable[[Axes], None],
    clicked: Numbers | None = None,
) -> Panel:
    ax, svg = _axes((owner, title), share), io.StringIO()
    for artist in [*ax.lines, *ax.patches, *ax.collections, *ax.texts]:
        artist.remove()
    ax.containers.clear()
    ax.relim()
    ax.set_autoscale_on(True)
    draw(ax)
    for line in ax.lines:
        line.set_linewidth(BOLDER * line.get_linewidth())
        line.set_markersize(BOLDER * line.get_markersize())
    undated = dict.fromkeys(["Creator", "Date", "Format", "Type"])
    FigureCanvasSVG(ax.figure).print_svg(svg, metadata=undated)  # type: ignore[arg-type, no-untyped-call]
    handles, labels = ax.get_legend_handles_labels()
    keys = dict(zip(labels, map(_key, handles), strict=True)) if ax.get_visible() else {}
    spots = _spots(ax, clicked) if clicked else []
    return Panel(title, share, "<svg" + svg.getvalue().partition("<svg")[2], keys, spots)


def _key(handle: Any) -> tuple[str, str]:
    if not isinstance(handle, Line2D):
        patch = handle[0] if isinstance(handle, tuple) else handle
        return colors.to_hex(tuple(np.ravel(patch.get_facecolor())), keep_alpha=True), "area"
    is_upright = len(x := np.asarray(handle.get_xdata())) == 2 and bool(x[0] == x[1])
    dashes = "dotted" if "prior" in str(handle.get_label()) else "dashed"
    line = (dashes if handle.is_dashed() else "solid") + " upright" * is_upright
    marker = MARKERS.get(str(handle.get_marker()), "•")
    return colors.to_hex(handle.get_color()), marker if handle.get_linestyle() == "None" else line


def _spots(ax: Axes, cell: Numbers) -> list[tuple[float, float, str]]:
    (low, high), box = ax.get_xlim(), ax.get_position()
    values = round_values(low, high, 80, cell.whole)
    scale, step = 100 * box.width / (high - low), values[1] - values[0]
    return [
        (100 * box.x0 + (x - step / 2 - low) * scale, step * scale, f"{x:.14g}")
        for x in values
        if x >= cell.lower
    ]
