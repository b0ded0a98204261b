"""Figures, panels and legends. Matplotlib loads with the first, so that a worker never does."""

import io
import textwrap
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from math import ceil, floor, log10
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from workbench.store.tables.curves import Curve

from .borrowed import Borrowed
from .looks import literal
from .paper import DPI, FONT, SHEET, Paper, Sheet, house_style

if TYPE_CHECKING:
    import matplotlib.axes
    import matplotlib.axis
    import matplotlib.figure

type Axes = matplotlib.axes.Axes
type Axis = matplotlib.axis.Axis
type Figure = matplotlib.figure.Figure

NARROWEST_PANEL = 1.6
SLIDE_SHAPE = 9 / 16
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


@dataclass(frozen=True)
class Drawing:
    view: str
    title: str
    caption: str
    draw: Callable[[], Figure]
    legend: bool = True
    """Whether all that has a label is listed under the panels."""

    def figure(self, paper: Paper | None = None) -> Figure:
        """At a given width, its lettering is the largest of the style's that leaves nothing cut."""
        paper = paper or Paper()
        with paper.in_use() as sheet:
            figure = self._drawn(sheet)
            while sheet.can_shrink and _is_crowded(figure):
                sheet.shrink()
                figure = self._drawn(sheet)
        return figure.real if isinstance(figure, Borrowed) else figure

    def _drawn(self, sheet: Sheet) -> Figure:
        figure = self.draw()
        if self.legend:
            _add_legend(figure)
        if sheet.style.width:
            figure.set_size_inches(sheet.style.width, figure.get_size_inches()[1])
        if sheet.paper.style or sheet.paper.width:
            _scale_lines(figure, sheet.font / FONT)
        characters = int(figure.get_figwidth() * 96 / sheet.font)
        lines = textwrap.fill(self.title.replace(" = ", "\xa0=\xa0"), max(characters, 20))
        figure.suptitle(literal(lines, 400), x=0.008, ha="left")
        for ax in figure.axes:
            # Later ticks copy the first, so the style holds wherever the figure is saved.
            ax.xaxis.get_major_ticks(1), ax.yaxis.get_major_ticks(1)
        return figure


def _is_crowded(figure: Figure) -> bool:
    """Whether a panel's lettering runs into another's, or off the side of the figure."""
    with warnings.catch_warnings(action="ignore"):  # the layout may have no room at all
        figure.draw_without_rendering()
    boxes = {ax: box.padded(-1) for ax in figure.axes if (box := ax.get_tightbbox())}
    return any(box.x0 < 0 or box.x1 > figure.bbox.width for box in boxes.values()) or any(
        boxes[one].overlaps(boxes[other]) and not one.bbox.overlaps(other.bbox)
        for one, other in combinations(boxes, 2)
    )


def _scale_lines(figure: Figure, factor: float) -> None:
    from matplotlib.lines import Line2D

    owners = [*figure.axes, *figure.legends, *(ax.get_legend() for ax in figure.axes)]
    for line in {line for owner in owners if owner for line in owner.findobj(Line2D)}:
        line.set(linewidth=line.get_linewidth() * factor, markersize=line.get_markersize() * factor)


def _saved(figure: Figure, *arguments: Any, **options: Any) -> None:
    with house_style():
        type(figure).savefig(figure, *arguments, **options)


def image_bytes(figure: Figure, format: str, dpi: float = DPI) -> bytes:
    buffer = io.BytesIO()
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(format)
    _saved(figure, buffer, format=format, dpi=dpi, metadata=undated)
    return buffer.getvalue()


def grid(rows: int, columns: int, height: float = 2.5, **sharing: Any) -> tuple[Figure, Any]:
    """Panels on the paper that is in use. `height` is a row's, in inches at the usual font size."""
    from matplotlib.figure import Figure

    size, sheet = [max(7.5, min(3.1 * columns, 11)), rows * height + 1.1], SHEET.get()
    if sheet and sheet.paper.is_borrowed:
        if np.size(ax := sheet.paper.ax) == 1 < columns and ax is not None:
            first = np.ravel(ax)[0]
            sheet.set_font(sheet.font_for(first.bbox.width / first.figure.dpi / columns))
        borrowed = Borrowed(sheet.paper, rows, columns, **sharing)
        return cast(Figure, borrowed), borrowed.panels
    if sheet and (width := sheet.style.width):
        font = sheet.fit_font(width / columns, FONT * width / size[0])
        size = [width, size[1] * font / FONT]
        if sheet.paper.style == "slide" and rows <= 2:
            size[1] = min(size[1], width * SLIDE_SHAPE)
    figure = Figure((size[0], size[1]), layout="constrained")
    # A notebook then shows it, although pyplot has never seen it; and its PDFs embed their fonts.
    vars(figure)["_repr_png_"] = partial(image_bytes, figure, "png")
    vars(figure)["savefig"] = partial(_saved, figure)
    return figure, figure.subplots(rows, columns, squeeze=False, **sharing)


def wrapped_grid(panels: int, most_columns: int = 3, **sharing: Any) -> tuple[Figure, list[Axes]]:
    if (sheet := SHEET.get()) and sheet.style.width:
        most_columns = min(most_columns, int(sheet.style.width / NARROWEST_PANEL))
    if sheet and np.size(sheet.paper.ax) == panels > 1:
        most_columns = panels  # so that no panel is spare
    rows = ceil(panels / max(most_columns, 1))
    figure, axes = grid(rows, ceil(panels / rows), 3.3 if panels == 1 else 2.7, **sharing)
    for spare in axes.flat[panels:]:
        spare.remove()
    return figure, list(axes.flat[:panels])


def _legend_columns(labels: list[str], ems: float) -> int:
    """Enough for the fewest rows that fit. A column is as wide as its key and longest label."""
    for rows in range(1, len(labels)):
        columns = np.array_split([len(label) for label in labels], ceil(len(labels) / rows))
        if sum(0.53 * column.max() + 5.4 for column in columns) - 1 <= ems:
            return len(columns)
    return 1


def _add_legend(figure: Figure) -> None:
    """One for the whole figure, under the panels, so that it never hides data."""
    from matplotlib import rcParams

    entries: dict[str, Any] = {}
    for axes in figure.axes:
        entries |= {
            label: handle for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
        }
    if entries:
        columns = _legend_columns(list(entries), figure.get_figwidth() * 72 / rcParams["font.size"])
        figure.legend(
            entries.values(),
            list(entries),
            loc="outside lower center",
            ncols=columns,
            handlelength=2.6,
        )


def _power_label(value: float, _: object) -> str:
    power = floor(log10(value) + 1e-9)
    if -3 <= power <= 4:
        return f"{value:,.6g}"
    factor = round(value / 10.0**power, 3)
    return ("" if factor == 1 else f"{factor:g}×") + "10" + str(power).translate(_SUPERSCRIPTS)


def plain_log_ticks(axis: Axis) -> None:
    from matplotlib import ticker

    low, high = axis.get_view_interval()
    decades = np.log10(high / low)
    if decades < 0.7:
        axis.set_major_locator(ticker.MaxNLocator(5))
    else:
        axis.set_major_locator(
            ticker.LogLocator(
                subs=(1, 2, 5) if decades < 2 else (1,), numticks=7 if decades >= 2 else 99
            )
        )
    axis.set_major_formatter(_power_label if decades >= 0.7 else "{x:,.6g}")
    axis.set_minor_locator(ticker.NullLocator())


def draw_level(ax: Axes, curve: Curve, levels: list[float], style: dict[str, Any]) -> None:
    """Contours of a stored grid, in a line's style and with its entry in the legend."""
    ax.contour(
        *curve.grid(),
        levels,
        colors=style["color"],
        linestyles=[style["linestyle"]],
        linewidths=style.get("linewidth", 1.8),
        zorder=style["zorder"],
    )
    ax.plot([], [], **style)
