"""What the views of a classifier share: its first two features, with the rest integrated out."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from workbench.classifier.sources import ClassSource
from workbench.core import Array, InputError, counted
from workbench.measures.classes import ClassTrial
from workbench.measures.trial import Case
from workbench.store.case_result import CaseResult
from workbench.store.manifest import CaseRecord
from workbench.store.tables.curves import Curve, Curves
from workbench.text.wording import distinguishing, method_name
from workbench.views.canvas import Axes, Drawing, Figure, wrapped_grid
from workbench.views.looks import MARKERS, THEORY, line_look, literal, other_colour
from workbench.views.marks import label_first_column, same_heights
from workbench.views.view import VIEWS, FigureTable, Scene, View

MOST_PANELS = 9


def examples_of(trial: ClassTrial) -> dict[str, Array]:
    """Replicate 0's training rows, by class."""
    examples = zip(trial.classes.names, trial.examples, strict=True)
    return {name: each.rows[0] for name, each in examples}


@dataclass(frozen=True)
class ClassPicture:
    n: int
    examples: Mapping[str, Array]
    log_joints: Mapping[str, Callable[[Array], Array]]
    """By method, ln p(x, class)."""
    loss: Array | None
    frame: Array
    """Rows that set the axes' range."""

    @classmethod
    def of(cls, scene: Scene) -> "ClassPicture":
        trial = scene.trial
        assert isinstance(trial, ClassTrial)
        source = trial.classes
        fitted = {name: fit.classifier.first_log_joint for name, fit in scene.answers().items()}
        log_joints, rows = source.true_log_joint() | fitted, examples_of(trial)
        return cls(scene.n, rows, log_joints, source.loss, trial.test_set[0][:, 0])

    @cached_property
    def corners(self) -> tuple[Array, Array]:
        low, high = np.nanquantile(self.frame[:, :2], [0.002, 0.998], axis=0)
        return low - (high - low) / 12, high + (high - low) / 12

    def evaluated(self, *coordinates: Array) -> Iterator[tuple[str, Array]]:
        """Each method's logarithms at these points of the first features."""
        points = np.full((coordinates[0].size, self.frame.shape[1]), np.nan)
        points[:, : len(coordinates)] = np.transpose([each.ravel() for each in coordinates])
        for method, log_joint in self.log_joints.items():
            with suppress(InputError):  # the picture reaches outside the model's support
                yield method, log_joint(points)


def of_classes(case: Case) -> bool:
    return isinstance(case.source, ClassSource)


def of_numeric_classes(case: Case) -> bool:
    return isinstance(case.source, ClassSource) and not case.source.categories[0]


def class_look(record: CaseRecord, name: str) -> dict[str, Any]:
    colour = other_colour(record.categories.index(name))
    return {"color": colour, "label": literal(f"class {name}", 30)}


def draw_dots(
    ax: Axes, record: CaseRecord, dots: Curve, markersize: float = 3, **style: Any
) -> None:
    marker = MARKERS[record.categories.index(dots.parameter) % len(MARKERS)]
    ax.plot(*dots.xy, marker, markersize=markersize, **class_look(record, dots.parameter) | style)


def label_plane(ax: Axes, record: CaseRecord) -> None:
    ax.set(xlabel=literal(record.coordinates[0], 40), ylabel=literal(record.coordinates[1], 40))
    ax.locator_params(nbins=5)


def series_look(series: str) -> dict[str, Any]:
    return (THEORY if series == "truth" else line_look(series)) | {"label": method_name(series)}


def _in_words(heading: str, classes: list[str]) -> str:
    """Two classes' priors and losses, by name in place of a list or a matrix."""
    if len(classes) != 2:
        return heading
    (a, b), figure = classes, r"([\d.e-]+)"
    heading = re.sub(
        rf"class_priors = \[{figure}, {figure}\]",
        lambda m: f"priors: {a} {m[1]}, {b} {m[2]}",
        heading,
    )
    return re.sub(
        rf"loss = \[\[0, {figure}\], \[{figure}, 0\]\]",
        lambda m: f"missing {a} costs {m[1]}, missing {b} {m[2]}",
        heading,
    )


def _drawings(
    draw: Callable[[Axes, CaseRecord, Curves], None],
    title: str,
    features: int,
    cases: list[CaseResult],
    spec: FigureTable,
) -> Iterator[Drawing]:
    """A panel for each case and size."""
    panels, record = [], cases[0].record
    for case, name in zip(cases, distinguishing([c.record.labels for c in cases]), strict=True):
        curves = spec.curves_of(case)
        stored = Curves(c for c in curves if c.series != "data").sizes()
        sizes = [n for n in spec.sizes if n in stored] or stored
        for n in sizes:
            size = f"n = {n:,}" if len(sizes) > 1 or (case.methods and not name) else ""
            panels.append((", ".join(filter(None, [name, size])), case.record, curves.where(n=n)))

    def figure() -> Figure:
        shown = panels[:MOST_PANELS]
        figure, axes = wrapped_grid(len(shown), 4 if len(shown) in (4, 8) else 3)
        for ax, (heading, own, curves) in zip(axes, shown, strict=True):
            draw(ax, own, curves)
            ax.set_title(literal(_in_words(heading, own.categories), 45))
            ax.locator_params(nbins=5)
        label_first_column(ax for ax in axes if ax.get_ylabel() == axes[0].get_ylabel())
        if features == 1:
            same_heights(axes, 3)
        return figure

    caption = "Replicate 0's training rows, and what each method learns from them."
    caption += " The other features are integrated out." * (len(record.coordinates) > features)
    if panels:
        title = spec.title or title.format(record.coordinates[0])
        yield Drawing(spec.view, title, spec.caption or caption, figure)


def picture_view(
    name: str,
    add: Callable[[Curves, ClassPicture], None],
    draw: Callable[[Axes, CaseRecord, Curves], None],
    title: str,
    features: int,
) -> View:
    def store(scene: Scene) -> None:
        add(scene.curves, ClassPicture.of(scene))

    drawings = partial(_drawings, draw, title, features)
    needs = f"a classifier of {counted(features, 'feature')} or more, on a continuous scale"
    return VIEWS.add(View(name, drawings, store, of_numeric_classes, needs))
