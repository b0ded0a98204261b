"""What `classify` returns."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from workbench.classifier.training import decide
from workbench.commands.outputs.document import Document
from workbench.commands.outputs.plain import plain
from workbench.core import Array
from workbench.data.labelled import Labelled, decoded
from workbench.store.tables.summary_file import table_of
from workbench.text.blocks import Block

from .performance import Performance
from .text import classify_blocks

if TYPE_CHECKING:
    import pandas as pd

    from .figures import ClassifyReport


@dataclass(frozen=True, repr=False)
class ClassifyResult(Document):
    kind = "classify"

    methods: dict[str, Performance]
    classes: list[str]
    _train: Labelled
    _scored: Labelled
    _loss: Array | None
    _call: str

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

    def _report(self) -> "ClassifyReport":
        from .figures import ClassifyReport

        return ClassifyReport(self)

    def _predictions(self) -> Any:
        columns: dict[str, Any] = {"row": self._scored.rows}
        if self._scored.labels is not None:
            columns["class"] = decoded(self._scored.labels, self._scored.codes).tolist()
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
