"""What `classify` returns."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from workbench.classifier.training import decide
from workbench.commands.outputs.document import Document
from workbench.commands.outputs.plain import plain
from workbench.core import Array, InputError, quietly
from workbench.core.errors import listed
from workbench.data.labelled import Labelled
from workbench.store.case_result import CaseResult
from workbench.store.manifest import CaseRecord
from workbench.store.tables.curves import Curves
from workbench.store.tables.summary_file import table_of
from workbench.text.blocks import Block
from workbench.views.canvas import Drawing
from workbench.views.classes.calibration import add_calibration
from workbench.views.classes.densities import add_class_densities
from workbench.views.classes.picture import ClassPicture
from workbench.views.classes.regions import add_regions

from .figures import classify_drawings
from .geometry import add_geometry
from .performance import Performance
from .text import classify_blocks

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class ClassifyResult(Document):
    kind = "classify"

    methods: dict[str, Performance]
    classes: list[str]
    _train: Labelled
    _scored: Labelled
    _loss: Array | None
    _python: str

    def __getitem__(self, method: str) -> Performance:
        return self.methods[method]

    def to_dict(self) -> dict[str, Any]:
        return plain(self.methods)

    @classmethod
    def from_dict(cls, document: dict[str, Any]) -> Self:
        return super().from_dict({"methods": document})

    @property
    def title(self) -> str:
        return f"Classifying {next(iter(self.methods.values())).setup['origin']}"

    def blocks(self) -> list[Block]:
        return classify_blocks(self.methods)

    def _call(self) -> str:
        return self._python

    def _predictions(self) -> Any:
        columns: dict[str, Any] = {"row": self._scored.rows}
        if self._scored.classes is not None:
            columns["class"] = self._scored.classes.tolist()
        for method, found in self.methods.items():
            if (logs := found.log_probabilities) is not None:
                columns[method] = np.array(self.classes)[decide(logs, self._loss)]
                columns |= {
                    f"{method} P({name})": np.exp(each)
                    for name, each in zip(self.classes, logs.T, strict=True)
                }
        return table_of([columns])

    def to_dataframe(self) -> "pd.DataFrame":
        """Each scored row's decision and class probabilities, by every method."""
        return self._predictions().to_pandas()

    def _pictured(self) -> list[tuple[CaseRecord, Curves]]:
        train, curves, n = self._train, Curves(), len(self._train.rows)
        trained = {m: found.classifier for m, found in self.methods.items() if found.classifier}
        # Constant features are left out of a classifier, and so of its pictures.
        used = next((each.features_used_ for each in trained.values()), range(len(train.names)))

        def log_joint(classifier: Any, points: Array) -> Array:
            rows = np.full((len(points), len(train.names)), np.nan)
            rows[:, used] = points
            return classifier.predict_joint_log_proba(rows)

        if train.features.dtype.kind == "f":
            features = train.features[:, used]
            examples = {name: features[train.classes == name] for name in self.classes}
            log_joints = {method: partial(log_joint, each) for method, each in trained.items()}
            picture = ClassPicture(n, examples, log_joints, self._loss, features)
            for add in (add_class_densities, add_regions):
                quietly(add)(curves, picture)
        for method, found in self.methods.items():
            if found.log_probabilities is not None and found.confusion is not None:
                known, truth = known_classes(self._scored, self.classes)
                add_calibration(curves, n, method, found.log_probabilities[known], truth)
        names = [train.names[at] for at in used]
        with_class = known_classes(self._scored, self.classes)
        add_geometry(curves, self.methods, train, self._scored.features, with_class, self._loss)
        record = CaseRecord(
            source=train.origin, sizes=[n], categories=self.classes, coordinates=names
        )
        return [(record, curves)]

    def _drawings(self, cases: list[CaseResult]) -> Iterable[Drawing]:
        return classify_drawings(self.methods, cases[0])


def known_classes(scored: Labelled, classes: list[str]) -> tuple[Array, Array]:
    """Which rows have a class, and its position."""
    given = scored.classes if scored.classes is not None else np.full(len(scored.rows), None)
    known = np.array([name is not None for name in given], bool)
    position = {name: at for at, name in enumerate(classes)}
    if strangers := sorted(set(given[known]) - set(classes)):
        raise InputError(
            f"{scored.origin} has the class {listed(strangers)}, which the training rows lack."
        )
    return known, np.array([position[name] for name in given[known]], int)
