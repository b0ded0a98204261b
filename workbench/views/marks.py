"""Small things that several kinds of panel draw."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from workbench.core import Array

from .canvas import Axes
from .looks import DATA, TRUTH


def draw_rug(ax: Axes, values: Array, height: float, label: str = "data") -> None:
    """A dot for each value, at this share of the panel's height. Near neighbours are staggered."""
    values = np.sort(values)
    gaps = np.diff(values, prepend=-np.inf, append=np.inf)
    is_crowded = np.minimum(gaps[:-1], gaps[1:]) <= np.ptp(values) / 25
    ax.plot(
        values,
        height + 0.017 * (np.arange(len(values)) % 3 - 1) * is_crowded,
        "o",
        color=DATA,
        markersize=4 if len(values) < 30 else 2.4,
        markeredgewidth=0,
        transform=ax.get_xaxis_transform(),
        label=label,
        zorder=3,
    )


def corner(ax: Axes, text: str) -> None:
    ax.text(1, 0.98, text, transform=ax.transAxes, ha="right", va="top", fontsize="small")


def explain_band(ax: Axes, label: str) -> None:
    """An entry in the legend, since an exported figure has no caption."""
    ax.fill([], [], color=TRUTH, alpha=0.3, linewidth=0, label=label)


def round_values(low: float, high: float, most: int, whole: bool = False) -> list[float]:
    from matplotlib.ticker import MaxNLocator

    values = MaxNLocator(most, steps=[1, 2, 5, 10], integer=whole).tick_values(low, high)
    return [round(float(value), 300) + 0 for value in values if low <= value <= high]


def set_height(ax: Axes, top: float, below: float = 0) -> None:
    """From zero to `top`, with this share of the panel left free under zero."""
    ax.set_yticks(round_values(0, top, 5))
    ax.set_ylim(-top * below / (1 - below), top)
    ax.spines["left"].set_bounds(0, top)


def label_first_column(axes: Iterable[Any]) -> None:
    """Panels in a row have one vertical axis's label."""
    for ax in axes:
        if not ax.get_subplotspec().is_first_col():
            ax.set_ylabel("")


def same_heights(axes: Iterable[Axes], most_ratio: float = 8) -> None:
    """One vertical scale, unless it would flatten the lowest panel."""
    limits = {ax: ax.get_ylim() for ax in axes}
    tops = [top for _, top in limits.values()]
    if max(tops) <= most_ratio * min(tops):
        below = max(bottom / (bottom - top) for bottom, top in limits.values())
        for ax in limits:
            set_height(ax, max(tops), below)


def draw_within(ax: Axes, *xy: Any, **style: Any) -> None:
    """A line that does not widen the axes."""
    from matplotlib.lines import Line2D

    ax.add_artist(Line2D(*xy, **style))
