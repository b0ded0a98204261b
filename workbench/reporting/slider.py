"""The report's slider over n: SVG pictures on fixed axes, one set showing at a time."""

from dataclasses import dataclass

import numpy as np

from workbench.store.case_result import CaseResult
from workbench.store.tables.curves import Curves
from workbench.text.wording import method_name
from workbench.views.looks import density_ceiling
from workbench.views.marks import round_values
from workbench.views.predictive.panel import MOST_CATEGORIES

WIDTH, HEIGHT = 400, 200


type Ticks = list[tuple[float, str]]


@dataclass(frozen=True)
class Frame:
    paths: dict[str, str]
    """In SVG, by a series' name and then its shape, if that is an `area`, `bar` or `mark`."""
    ticks: Ticks
    """Of the vertical axis."""

    @property
    def legend(self) -> dict[str, str]:
        return {key: _label(*key.partition(" ")[::2]) for key in self.paths}


@dataclass(frozen=True)
class Pane:
    title: str
    height: str
    """What the vertical axis measures."""
    ticks: Ticks
    frames: list[Frame]
    """One for each size."""


@dataclass(frozen=True)
class Slider:
    name: str
    sizes: list[int]
    panes: list[Pane]


def build_slider(case: CaseResult) -> Slider | None:
    record, predictives = case.record, case.curves.where(view="predictive")
    if len(sizes := predictives.sizes()) < 2:
        return None
    panes = [
        _density_pane(f"Posterior: {record.words(column)}", curves, sizes)
        for column in record.free_columns[:2]
        if (curves := case.curves.where(view="posterior", parameter=column)).drawn()
    ]
    title = record.predicted[0].upper() + record.predicted[1:]
    if record.categories:
        panes.append(_bars_pane(title, predictives, sizes, record.categories))
    elif record.geometry == "curves":
        height = "probability" if record.discrete else "density"
        panes.append(_density_pane(title, predictives, sizes, height))
    return Slider(case.name, sizes, panes) if panes else None


def _path(x: np.ndarray, y: np.ndarray) -> str:
    return "M" + "L".join(f"{a:.1f} {HEIGHT * (1 - b):.0f}" for a, b in zip(x, y, strict=True))


def _label(series: str, shape: str) -> str:
    if shape == "mark" and series not in ("truth", "data"):
        return f"{method_name(series)} estimate"
    return "exact Bayes" if series == "bayes" else method_name(series)


def _frame(paths: dict[str, str], top: float) -> Frame:
    heights = round_values(0, top, 5)
    return Frame(paths, [(round(HEIGHT * (1 - y / top), 1), f"{y:.3g}") for y in heights])


def _density_pane(title: str, curves: Curves, sizes: list[int], height: str = "density") -> Pane:
    # The widest picture is cut off where it would squeeze all the others.
    points = [np.concatenate([curve.x for curve in curves.where(n=n)]) for n in curves.sizes()]
    spans = sorted((x[np.isfinite(x)] for x in points if np.isfinite(x).any()), key=np.ptp)
    squeezes = len(spans) > 3 and np.ptp(spans[-1]) > 3 * np.ptp(spans[-2])
    shown = np.concatenate(spans[: -1 if squeezes else None])
    low, high = shown.min(), shown.max()
    scale = WIDTH / ((high - low) or 1)
    frames = []
    for n in sizes:
        found, frame = curves.where(n=n), {}
        top = density_ceiling(found)
        for _, view, _, series, x, y, _ in found:
            across = ((x - low) * scale).clip(-WIDTH, 2 * WIDTH)
            if len(x) == 1 and np.isfinite(x[0]):
                frame[f"{series} mark"] = _path(across.repeat(2), np.array([0, 1]))
            elif len(x) > 1:
                filled = series in ("truth", "data") or (series == "mcmc" and view == "posterior")
                heights = np.nan_to_num(y / top).clip(0, 1.1)
                if filled:
                    outline = across[[0, *range(len(x)), -1]]
                    frame[f"{series} area"] = _path(outline, np.pad(heights, 1))
                else:
                    frame[series] = _path(across, heights)
        frames.append(
            _frame(dict(sorted(frame.items(), key=lambda item: "area" not in item[0])), top)
        )
    ticks = [(round((x - low) * scale, 1), f"{x:.12g}") for x in round_values(low, high, 6)]
    return Pane(title, height, ticks, frames)


def _bars_pane(title: str, curves: Curves, sizes: list[int], labels: list[str]) -> Pane:
    labels = labels[:MOST_CATEGORIES]
    step, top = WIDTH / len(labels), 1.05 * max(np.nan_to_num(curve.y).max() for curve in curves)
    centres = (np.arange(len(labels)) + 0.5) * step
    shapes = {
        "truth": (0, 0.42),
        "data": (0, 0.42),
        "ml": (-0.24, 0.09),
        "bayes": (0, 0.09),
        "mcmc": (0.24, 0.09),
    }
    frames = []
    for n in sizes:
        found = curves.where(n=n).by_series()
        paths = {
            f"{series} bar": "".join(
                _path(
                    centre + step * (offset + half * np.array([-1, -1, 1, 1])),
                    np.array([0, 1, 1, 0]) * p / top,
                )
                for centre, p in zip(centres, found[series].y, strict=False)
            )
            for series, (offset, half) in shapes.items()
            if series in found
        }
        frames.append(_frame(paths, top))
    names = [label[: max(int(step / 7), 2)] for label in labels]
    ticks = [(round(centre, 1), name) for centre, name in zip(centres, names, strict=True)]
    return Pane(title, "probability", ticks, frames)
