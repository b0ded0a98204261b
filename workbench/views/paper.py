"""What a figure is drawn on: its style, its width, or the user's own axes."""

import logging
import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from workbench.core import InputError
from workbench.core.errors import unknown

FONT = 10
RC: dict[str, Any] = {
    "font.size": FONT,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#666666",
    "axes.titlesize": "medium",
    "axes.titlelocation": "left",
    "figure.titleweight": "bold",
    "xtick.color": "#444444",
    "ytick.color": "#444444",
    "xtick.labelsize": "small",
    "ytick.labelsize": "small",
    "grid.color": "#e8e8e8",
    "axes.formatter.limits": (-3, 5),
    "axes.axisbelow": True,
    "lines.linewidth": 1.8,
    "lines.markersize": 4,
    "legend.frameon": False,
    "svg.hashsalt": "workbench",
    "pdf.fonttype": 42,  # TrueType, since journals refuse Matplotlib's default, Type 3
    "ps.fonttype": 42,
}
FONTS = (
    "DejaVu Sans", "Noto Sans CJK SC", "Noto Sans CJK JP", "WenQuanYi Micro Hei", "PingFang SC",
    "Microsoft YaHei", "Arial Unicode MS",
)  # fmt: skip
"""Each glyph comes from the first of these that is installed and has it."""
SPACING: list[Any] = [
    "xtick.major.size", "ytick.major.size", "xtick.major.pad", "ytick.major.pad", "axes.labelpad",
    "axes.titlepad",
]  # fmt: skip
"""These keep in proportion to the lettering."""
DPI = 130
WIDTHS = 2, 40
SMALLEST_FONT = 5
POINTS_PER_INCH_OF_PANEL = 4
"""Larger lettering would leave a panel no room for its data."""


class Style(NamedTuple):
    font: float
    width: float | None
    dpi: float


STYLES = {"slide": Style(16, 12, 160), "print": Style(8.5, 6.5, 300)}


def users_settings() -> dict[str, Any]:
    """The rcParams that are not Matplotlib's defaults."""
    from matplotlib import rcParams, rcParamsDefault

    keys: list[Any] = [*RC, "figure.figsize", "savefig.dpi"]
    return {key: rcParams[key] for key in keys if rcParams[key] != rcParamsDefault[key]}


@contextmanager
def house_style() -> Iterator[None]:
    """Wherever the user's rcParams say nothing."""
    from matplotlib import font_manager, rc_context, rcParams

    def not_about_weight(record: logging.LogRecord) -> bool:
        return "font weight" not in record.getMessage()  # a fallback font may have no bold

    installed, users = font_manager.fontManager.get_font_names(), users_settings()
    families = [*rcParams["font.family"], *(name for name in FONTS if name in installed)]
    # Labels are plain text, which TeX would take for code.
    style: Any = {key: value for key, value in RC.items() if key not in users}
    style |= {"font.family": list(dict.fromkeys(families)), "text.usetex": False}
    fonts = logging.getLogger("matplotlib.font_manager")
    fonts.addFilter(not_about_weight)
    try:
        with rc_context(style), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing from font")
            yield
    finally:
        fonts.removeFilter(not_about_weight)


@dataclass(frozen=True)
class Paper:
    style: str | None = None
    width: float | None = None
    """In inches."""
    ax: Any = None
    """One Matplotlib axes, or one for each panel."""
    figure: Any = None

    def __post_init__(self) -> None:
        if self.style is not None and self.style not in STYLES:
            raise unknown("style", self.style, STYLES)
        if self.width is not None and not WIDTHS[0] <= self.width <= WIDTHS[1]:
            raise InputError(
                f"The width is in inches, from {WIDTHS[0]} to {WIDTHS[1]}; it is {self.width:g}."
            )
        if sum(each is not None for each in (self.width, self.ax, self.figure)) > 1:
            raise InputError("Give only one of width, ax and figure.")
        if self.ax is not None and not all(hasattr(ax, "plot") for ax in np.ravel(self.ax)):
            raise InputError("ax takes Matplotlib axes. Give a whole figure as figure.")
        if self.figure is not None and not hasattr(self.figure, "subplots"):
            raise InputError("figure takes a Matplotlib figure or subfigure. Give axes as ax.")

    @property
    def is_borrowed(self) -> bool:
        return self.ax is not None or self.figure is not None

    def resolved(self) -> Style:
        """What was asked for comes first, then the user's rcParams, then the defaults."""
        users = users_settings()
        dpi = users.get("savefig.dpi", DPI)
        own = Style(users.get("font.size", FONT), users.get("figure.figsize", [None])[0], dpi)
        style = STYLES[self.style] if self.style else own
        return style._replace(width=self.width or style.width)

    @contextmanager
    def in_use(self) -> Iterator["Sheet"]:
        style, is_fixed = self.resolved(), "font.size" in users_settings() and not self.style
        sheet = Sheet(self, style, style.font if is_fixed else FONT, is_fixed)
        token = SHEET.set(sheet)
        try:
            with house_style():
                sheet.set_font(style.font)
                yield sheet
        finally:
            SHEET.reset(token)


@dataclass
class Sheet:
    """A paper, while a view draws on it."""

    paper: Paper
    style: Style
    font: float
    is_font_fixed: bool
    least_font: float = math.inf

    def set_font(self, points: float) -> None:
        from matplotlib import rcParams

        spacing: Any = {key: rcParams[key] * points / self.font for key in SPACING}
        rcParams.update(spacing | {"font.size": points})
        self.font = points

    def font_for(self, panel_width: float) -> float:
        room = max(POINTS_PER_INCH_OF_PANEL * panel_width, SMALLEST_FONT)
        return self.font if self.is_font_fixed else min(self.font, room)

    def fit_font(self, panel_width: float, to_scale: float) -> float:
        """`to_scale` is the size at which the figure is its usual self, enlarged or reduced."""
        if not self.is_font_fixed:
            self.least_font = max(0.9 * to_scale, SMALLEST_FONT)
        self.set_font(self.font_for(panel_width))
        return self.font

    @property
    def can_shrink(self) -> bool:
        return self.font > self.least_font

    def shrink(self) -> None:
        self.set_font(max(0.88 * self.font, self.least_font))


SHEET: ContextVar[Sheet | None] = ContextVar("sheet", default=None)
