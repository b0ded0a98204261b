"""Drawing in the user's own axes or figure."""

from itertools import product
from typing import Any

import numpy as np

from workbench.core import InputError, counted

from .paper import Paper


class Borrowed:
    """Stands for the user's figure while a view draws, which may not resize it or touch its other
    axes."""

    def __init__(self, paper: Paper, rows: int, columns: int, **sharing: Any) -> None:
        self.is_whole = paper.ax is None
        if self.is_whole:
            self.panels = paper.figure.subplots(rows, columns, squeeze=False, **sharing)
        elif np.size(paper.ax) == 1:
            self.panels = _divided(np.ravel(paper.ax)[0], rows, columns, **sharing)
        elif np.size(paper.ax) == rows * columns:
            self.panels = np.reshape(paper.ax, (rows, columns))
        else:
            raise InputError(
                f"This figure has {counted(rows * columns, 'panel')}, and ax has "
                f"{np.size(paper.ax)}. Give one for each, or a single one to divide."
            )
        self.real = self.panels[0, 0].figure
        if self.is_whole and not self.real.figure.get_layout_engine():
            self.real.figure.set_layout_engine("constrained")

    def __getattr__(self, name: str) -> Any:
        return getattr(self.real, name)

    @property
    def axes(self) -> list[Any]:
        return [ax for ax in self.panels.flat if ax in self.real.axes]

    def get_size_inches(self) -> Any:
        return self.real.bbox.size / self.real.dpi

    def get_figwidth(self) -> float:
        boxes = [ax.get_position(original=True) for ax in self.axes]
        share = 1 if self.is_whole else max(box.x1 for box in boxes) - min(box.x0 for box in boxes)
        return float(self.get_size_inches()[0] * share)

    def set_size_inches(self, *size: Any) -> None:
        """The size is the user's."""

    set_figheight = set_size_inches

    def supxlabel(self, text: str, **look: Any) -> None:
        (self.real.supxlabel if self.is_whole else self.axes[-1].set_xlabel)(text, **look)

    def supylabel(self, text: str, **look: Any) -> None:
        (self.real.supylabel if self.is_whole else self.axes[0].set_ylabel)(text, **look)

    def legend(self, handles: Any, labels: Any, **look: Any) -> None:
        if self.is_whole:
            self.real.legend(handles, labels, **look)
        else:
            beside = {"loc": "upper left", "bbox_to_anchor": (1, 1)} if self.axes[1:] else {}
            self.axes[-1].legend(handles, labels, fontsize="x-small", **beside)

    def suptitle(self, text: str, **look: Any) -> None:
        """Axes have room for a title only where they are one panel, and have none of their own."""
        first, *others = self.axes
        if self.is_whole:
            self.real.suptitle(text, **look)
        elif not others and not any(map(first.get_title, ("left", "center", "right"))):
            first.set_title(text)


def _divided(ax: Any, rows: int, columns: int, **sharing: Any) -> Any:
    """Panels in the place of `ax`, which becomes the first."""
    if rows * columns == 1:
        return np.array([[ax]])
    if not (place := ax.get_subplotspec()):
        raise InputError(f"This figure has {rows * columns} panels. Give a subplot, or a figure.")
    spacing = {key: sharing.pop(key) for key in ("width_ratios", "height_ratios") if key in sharing}
    cells = place.subgridspec(rows, columns, **spacing, **sharing.pop("gridspec_kw", {}))
    panels = cells.subplots(squeeze=False, **sharing)
    first = panels[0, 0]
    ax.set_subplotspec(first.get_subplotspec())
    for name in "xy":
        if len(getattr(first, f"get_shared_{name}_axes")().get_siblings(first)) > 1:
            getattr(ax, f"share{name}")(first)
    for panel, (side, spine) in product(panels.flat, ax.spines.items()):
        panel.spines[side].set_visible(spine.get_visible())
    ax.tick_params(labelsize=first.xaxis.get_major_ticks(1)[0].label1.get_fontsize())
    for label in (ax.xaxis.label, ax.yaxis.label):
        label.set_fontsize(first.xaxis.label.get_fontsize())
    first.remove()
    panels[0, 0] = ax
    return panels
