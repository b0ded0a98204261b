"""A stored run: `load` it, and rebuild its `report`."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from workbench.core import InputError
from workbench.core.errors import unknown
from workbench.reporting.index import write_index
from workbench.reporting.page import Contents, write_report
from workbench.reporting.study_contents import StudyContents
from workbench.store.folder import MANIFEST, Folder, Standing
from workbench.store.stored import Stored
from workbench.text.blocks import Block, Paragraph
from workbench.views.canvas import Figure, pick_figure
from workbench.views.view import FigureTable

from .classify.result import ClassifyResult
from .display import Displayed
from .document import Document, DocumentContents
from .fit.result import FitResult
from .gof.command import GofResult

if TYPE_CHECKING:
    import pandas as pd

FORMATS = ("png", "svg", "pdf")


DOCUMENTS: dict[str, type[Document]] = {
    each.kind: each for each in (FitResult, GofResult, ClassifyResult)
}


def contents_of(folder: Folder) -> Contents:
    stored = Stored(folder)
    stored.require_finished()
    document = DOCUMENTS.get(stored.manifest.kind)
    return DocumentContents(stored, document) if document else StudyContents(stored)


class Results(Displayed):
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._contents = contents_of(Folder(path))
        self._stored = self._contents.stored
        self.path = self._stored.folder.path
        self.manifest = self._stored.manifest

    def blocks(self) -> list[Block]:
        return self._contents.blocks()

    @property
    def verdict(self) -> list[str]:
        """The findings, in plain words."""
        return [block.text for block in self.blocks() if isinstance(block, Paragraph)]

    def _require_study(self) -> None:
        if self.manifest.kind in DOCUMENTS:
            raise InputError(
                f"{self.path} holds one fit, not a study. Its numbers are in fit.json."
            )

    @property
    def summary(self) -> "pd.DataFrame":
        """Means over replicates: the rows of `summary.csv`."""
        self._require_study()
        return self._stored.summary.to_pandas()

    def to_dataframe(self) -> "pd.DataFrame":
        return self.summary

    def fits(self) -> "pd.DataFrame":
        """One row per fit and method. A parameter's measure is the column `measure:parameter`."""
        self._require_study()
        return self._stored.every_fit().to_pandas()

    def trace(self, n: int | None = None, *, method: str | None = None, **labels: str) -> Any:
        """Replicate 0's draws at size `n`, as a DataTree. Labels, such as `prior`, pick a case."""
        case = self._stored.find_case(labels)
        return self._stored.trace(
            case, method or self._stored.sampled_methods()[0], self._stored.find_size(case, n)
        )

    def plot(self, view: str | Mapping[str, Any] | None = None) -> Figure:
        """The first figure, one by its view or measure, or one described as in `[[figures]]`."""
        if isinstance(view, Mapping):
            return pick_figure(self._contents.drawings([FigureTable.read(view)]), None)
        return pick_figure(self._contents.drawings(), view)


def load(path: str | os.PathLike[str]) -> Results:
    """Open a results folder. No code that it names is run."""
    return Results(path)


def report(path: str | os.PathLike[str], format: str = "png", *, overwrite: bool = False) -> Path:
    """Rebuild a run's figures and `report.html` from its stored tables, with no sampling.

    Given a folder of runs, write an `index.html` of them all. Returns the page's path.
    A page or figure that the workbench did not write is replaced only with `overwrite`.
    """

    if format not in FORMATS:
        raise unknown("format", format, FORMATS)
    folder = Folder(path)
    if not (folder.path / MANIFEST).exists() and any(folder.path.glob(f"*/{MANIFEST}")):
        return write_index(folder.path, contents_of, overwrite)
    folder.manifest()
    with folder.locked():
        return write_report(
            contents_of(folder), format, Standing.FOREIGN if overwrite else Standing.OURS
        )
