"""Figures, panels and legends. Matplotlib loads with the first, so that a worker never does."""

import io
import logging
import textwrap
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from math import ceil, floor, log10
from typing import TYPE_CHECKING, Any

import numpy as np

from workbench.core import InputError
from workbench.core.errors import unknown
from workbench.store.tables.curves import Curve

from .looks import literal

if TYPE_CHECKING:
    import matplotlib.axes
    import matplotlib.axis
    import matplotlib.figure

type Axes = matplotlib.axes.Axes
type Axis = matplotlib.axis.Axis
type Figure = matplotlib.figure.Figure

RC: dict[Any, Any] = {
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#666666",
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "xtick.color": "#444444",
    "ytick.color": "#444444",
    "xtick.labelsize": 9,
    "ytick.labelsize": 9,
    "grid.color": "#e8e8e8",
    "axes.formatter.limits": (-3, 5),
    "axes.axisbelow": True,
    "lines.linewidth": 1.8,
    "lines.markersize": 4,
    "legend.frameon": False,
    "text.usetex": False,
    "svg.hashsalt": "workbench",
}
FONTS = (
    "DejaVu Sans", "Noto Sans CJK SC", "Noto Sans CJK JP", "WenQuanYi Micro Hei", "PingFang SC",
    "Microsoft YaHei", "Arial Unicode MS",
)  # fmt: skip
"""Each glyph comes from the first of these that is installed and has it."""
DPI = 130
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


@contextmanager
def house_style() -> Iterator[None]:
    from matplotlib import font_manager, rc_context

    def not_about_weight(record: logging.LogRecord) -> bool:
        return "font weight" not in record.getMessage()  # a fallback font may have no bold

    installed = font_manager.fontManager.get_font_names()
    style: Any = RC | {"font.family": [name for name in FONTS if name in installed]}
    fonts = logging.getLogger("matplotlib.font_manager")
    fonts.addFilter(not_about_weight)
    try:
        with rc_context(style), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing from font")
            yield
    finally:
        fonts.removeFilter(not_about_weight)


@dataclass(frozen=True)
class Drawing:
    view: str
    title: str
    caption: str
    draw: Callable[[], Figure]

    def figure(self) -> Figure:
        with house_style():
            figure = self.draw()
            lines = textwrap.fill(
                self.title.replace(" = ", "\xa0=\xa0"), int(figure.get_figwidth() * 9.6)
            )
            figure.suptitle(literal(lines, 400), x=0.008, ha="left", fontsize=12, fontweight="bold")
        return figure


def image_bytes(figure: Figure, format: str) -> bytes:
    buffer = io.BytesIO()
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(format)
    with house_style():
        figure.savefig(buffer, format=format, dpi=DPI, metadata=undated)
    return buffer.getvalue()


def grid(rows: int, columns: int, height: float = 2.5, **sharing: Any) -> tuple[Figure, Any]:
    from matplotlib.figure import Figure

    size = max(7.5, min(3.1 * columns, 11)), rows * height + 1.1
    figure = Figure(size, layout="constrained")
    # A notebook then shows it, although pyplot has never seen it.
    vars(figure)["_repr_png_"] = partial(image_bytes, figure, "png")
    return figure, figure.subplots(rows, columns, squeeze=False, **sharing)


def wrapped_grid(panels: int, most_columns: int = 3, **sharing: Any) -> tuple[Figure, list[Axes]]:
    rows = ceil(panels / most_columns)
    figure, axes = grid(rows, ceil(panels / rows), 3.3 if panels == 1 else 2.7, **sharing)
    for spare in axes.flat[panels:]:
        spare.remove()
    return figure, list(axes.flat[:panels])


def add_legend(figure: Figure) -> None:
    """One for the whole figure, under the panels, so that it never hides data."""
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        entries |= {
            label: handle for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
        }
    if entries:
        characters = sum(len(label) + 8 for label in entries)
        rows = ceil(characters / (figure.get_figwidth() * 12.5))
        columns = ceil(len(entries) / rows)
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


def pick_figure(drawings: list[Drawing], view: str | None) -> Figure:
    """The first, or the first of this name."""
    for drawing in drawings:
        if view in (None, drawing.view):
            return drawing.figure()
    if view is None:
        raise InputError("Nothing was stored for that figure.")
    raise unknown("figure", view, dict.fromkeys(drawing.view for drawing in drawings))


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
