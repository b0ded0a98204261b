"""What the views of a classifier's geometry share: the classifiers and the scored rows."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from workbench.classifier.training import Classifier, decide
from workbench.core import Array
from workbench.measures.classes import ClassTrial
from workbench.measures.trial import Case
from workbench.store.case_result import CaseResult
from workbench.store.manifest import CaseRecord
from workbench.store.tables.curves import Curves
from workbench.views.canvas import Drawing
from workbench.views.view import VIEWS, FigureTable, Scene, View, size_by_size

from .picture import examples_of

MOST_DOTS = 1000


@dataclass(frozen=True)
class Trained:
    """Its columns are the features that the classifiers use."""

    n: int
    examples: Mapping[str, Array]
    classifiers: Mapping[str, Classifier]
    """By method."""
    loss: Array | None
    scored: Array
    truth: Array
    """The position of each scored row's class."""
    decisions: Mapping[str, Array]
    """On the scored rows, by method."""

    @classmethod
    def of(cls, scene: Scene) -> "Trained":
        trial = scene.trial
        assert isinstance(trial, ClassTrial)
        source = trial.classes
        classifiers = {name: fit.classifier for name, fit in scene.answers().items()}
        rows, truth = trial.test_set[0][:, 0], source.test_classes(trial.test_set)
        decisions = {
            method: decide(each.log_probabilities(rows[:, None])[:, 0], source.loss)
            for method, each in classifiers.items()
        }
        return cls(scene.n, examples_of(trial), classifiers, source.loss, rows, truth, decisions)

    @property
    def rows(self) -> Array:
        return np.concatenate(list(self.examples.values()))


def thinned(rows: Array) -> Array:
    return rows[:: max(len(rows) - 1, 0) // MOST_DOTS + 1]


def class_view(
    name: str,
    add: Callable[[Curves, Trained], None],
    drawing: Callable[[CaseRecord, Curves], Drawing],
    applies: Callable[[Case], bool],
    needs: str,
) -> View:
    """A view with a figure for each case, at the last size or at those that are asked for."""

    @size_by_size
    def drawings(case: CaseResult, spec: FigureTable, n: int) -> Drawing:
        return drawing(case.record, spec.curves_of(case).where(n=n))

    def store(scene: Scene) -> None:
        if (trained := Trained.of(scene)).classifiers:
            add(scene.curves, trained)

    return VIEWS.add(View(name, drawings, store, applies, needs))
