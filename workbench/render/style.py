"""One look for every figure."""

import io
import logging
import textwrap
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from math import ceil, floor, log10
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager

# Okabe and Ito's colours, which stay apart for colour-blind readers; the dashes do so in grey.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#333333", "#882255"]
DASHES: list[Any] = ["-", (0, (5, 1.5)), (0, (1, 1.2)), (0, (5, 1.5, 1, 1.5))]
MARKERS = "os^DvPX*"
ORDER = ["bayes", "ml", "mcmc"]
SAMPLER_ORDER = ["nuts", "advi", "nutpie", "metropolis", "slice", "smc", "numpyro", "blackjax"]
TRUTH = "#777777"
THEORY: dict[str, Any] = {
    "color": "#222222",
    "linewidth": 0.8,
    "linestyle": (0, (4, 3)),
    "zorder": 5,
}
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
RC["font.family"] = [name for name in FONTS if name in fontManager.get_font_names()]
DPI = 130
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def look(position: int) -> dict[str, Any]:
    return {
        "color": COLOURS[position % len(COLOURS)],
        "linestyle": DASHES[position % len(DASHES)],
        "marker": MARKERS[position % len(MARKERS)],
        "zorder": 2.5 + position / 100,  # dashes over solid lines, so that both show
    }


def method_look(method: str, among: Sequence[str] = (), **changes: Any) -> dict[str, Any]:
    """The same for a method in every figure. One that the workbench does not know takes a look
    that no other `among` has."""
    known = {name: at for order in (ORDER, SAMPLER_ORDER) for at, name in enumerate(order)}
    if method == "density":  # dashes would hide how rough such an estimate is
        return look(4) | {"color": "#332288", "linewidth": 1.3} | changes
    if method in known:
        return look(known[method]) | changes
    taken = {known[name] for name in among if name in known}
    free = [at for at in range(len(among) + 1) if at not in taken]
    return (
        look(free[[name for name in [*among, method] if name not in known].index(method)]) | changes
    )


def literal(text: str, most: int = 200) -> str:
    """Text that Matplotlib shows as written: a `$` would start mathematics."""
    text = "".join(c if c.isprintable() or c == "\n" else " " for c in text)
    return (text if len(text) <= most else text[: most - 1] + "…").replace("$", r"\$")


@contextmanager
def house_style() -> Iterator[None]:
    def not_about_weight(record: logging.LogRecord) -> bool:
        return "font weight" not in record.getMessage()  # a fallback font may have no bold

    fonts = logging.getLogger("matplotlib.font_manager")
    fonts.addFilter(not_about_weight)
    try:
        with mpl.rc_context(RC), warnings.catch_warnings():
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


class ShownFigure(Figure):
    """Shows in a notebook although pyplot has never seen it."""

    def _repr_png_(self) -> bytes:
        return image_bytes(self, "png")


def image_bytes(figure: Figure, format: str) -> bytes:
    buffer = io.BytesIO()
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(format)
    with house_style():
        figure.savefig(buffer, format=format, dpi=DPI, metadata=undated)
    return buffer.getvalue()


def grid(rows: int, columns: int, height: float = 2.5, **sharing: Any) -> tuple[Figure, Any]:
    figure = ShownFigure(
        figsize=(max(7.5, min(3.1 * columns, 11)), rows * height + 1.1), layout="constrained"
    )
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
