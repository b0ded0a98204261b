"""A stored run: `load` it, and rebuild its `report`."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from workbench.core import InputError
from workbench.core.errors import unknown
from workbench.render.blocks import Block, Paragraph
from workbench.render.documents import DOCUMENT_KINDS, document_blocks
from workbench.render.findings import findings
from workbench.render.study_tables import short_tables
from workbench.store.folder import MANIFEST, Folder, Standing
from workbench.store.stored import Stored

from .display import Displayed

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

FORMATS = ("png", "svg", "pdf")


class Results(Displayed):
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._stored = Stored(Folder(path))
        self._stored.require_finished()
        self.path = self._stored.folder.path
        self.manifest = self._stored.manifest

    def blocks(self) -> list[Block]:
        if self.manifest.kind in DOCUMENT_KINDS:
            return document_blocks(self.manifest.kind, self._stored.document())
        return [*findings(self._stored), *short_tables(self._stored)]

    @property
    def verdict(self) -> list[str]:
        """The findings, in plain words."""
        return [block.text for block in self.blocks() if isinstance(block, Paragraph)]

    def _require_study(self) -> None:
        if self.manifest.kind in DOCUMENT_KINDS:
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
        tables = [
            self._stored.fits(index).select(
                *(pl.lit(v).alias(k) for k, v in case.labels.items()), pl.all()
            )
            for index, case in enumerate(self.manifest.cases)
        ]
        return pl.concat(tables, how="diagonal").to_pandas()

    def trace(self, n: int | None = None, *, method: str | None = None, **labels: str) -> Any:
        """Replicate 0's draws at size `n`, as a DataTree. Labels, such as `prior`, pick a case."""
        case = self._stored.find_case(labels)
        return self._stored.trace(
            case, method or self._stored.sampled_methods()[0], self._stored.find_size(case, n)
        )

    def plot(self, view: str | Mapping[str, Any] | None = None) -> "Figure":
        """The first figure, one by its view or measure, or one described as in `[[figures]]`."""
        from workbench.render.report import drawings_of

        drawings = drawings_of(self._stored, view if isinstance(view, Mapping) else None)
        named = {drawing.view: drawing for drawing in reversed(drawings)}
        if isinstance(view, str):
            if view not in named:
                raise unknown("figure", view, named)
            return named[view].figure()
        if not drawings:
            raise InputError("This run stored nothing for that figure.")
        return drawings[0].figure()


def load(path: str | os.PathLike[str]) -> Results:
    """Open a results folder. No code that it names is run."""
    return Results(path)


def report(path: str | os.PathLike[str], format: str = "png", *, overwrite: bool = False) -> Path:
    """Rebuild a run's figures and `report.html` from its stored tables, with no sampling.

    Given a folder of runs, write an `index.html` of them all. Returns the page's path.
    A page or figure that the workbench did not write is replaced only with `overwrite`.
    """
    from workbench.render.index import write_index
    from workbench.render.report import write_report

    if format not in FORMATS:
        raise unknown("format", format, FORMATS)
    folder = Folder(path)
    if not (folder.path / MANIFEST).exists() and any(folder.path.glob(f"*/{MANIFEST}")):
        return write_index(folder.path, overwrite)
    folder.manifest()
    with folder.locked():
        return write_report(folder, format, Standing.FOREIGN if overwrite else Standing.OURS)
