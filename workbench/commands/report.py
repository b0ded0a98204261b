"""A stored run: `load` it, and rebuild its `report`."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from workbench.core import InputError
from workbench.core.errors import unknown
from workbench.reporting.index import runs_under, write_index
from workbench.reporting.measure_table import measure_table
from workbench.reporting.page import Contents, write_report
from workbench.reporting.study_contents import StudyContents
from workbench.store.folder import CONFIG, MANIFEST, Folder, Standing
from workbench.store.inputs import Inputs
from workbench.store.manifest import Manifest
from workbench.store.stored import Stored
from workbench.studies.experiment import KINDS
from workbench.studies.shown import Shown, prepared_figures, storing_options
from workbench.text.blocks import Block, Paragraph
from workbench.views.canvas import Figure
from workbench.views.paper import Paper
from workbench.views.view import FigureTable, pick_figure

from .inputs.catalogue import ModelSpec, read_config
from .new_figures import lacks, shown_by, work_out
from .outputs.display import Displayed

if TYPE_CHECKING:
    import pandas as pd

FORMATS = ("png", "svg", "pdf")


def contents_of(folder: Folder, shown: Shown | None = None) -> Contents:
    stored = Stored(folder)
    stored.require_finished()
    if stored.manifest.kind in KINDS:
        return StudyContents(stored, shown)
    # A run has no need to load the other commands.
    from .classify.result import ClassifyResult
    from .fit.result import FitResult
    from .gof.command import GofResult
    from .outputs.report import DocumentContents

    documents = {each.kind: each for each in (FitResult, GofResult, ClassifyResult)}
    return DocumentContents(stored, documents[stored.manifest.kind], shown)


def _as_edited(folder: Folder) -> Contents:
    """A folder opens whatever has become of its config. It is `report` that complains."""
    shown = None
    with suppress(InputError):
        shown = Shown.of(read_config(folder.path / CONFIG))
    return contents_of(folder, shown)


class Results(Displayed):
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._contents = _as_edited(Folder(path))
        self.path = self._stored.folder.path

    @property
    def _stored(self) -> Stored:
        return self._contents.stored

    @property
    def manifest(self) -> Manifest:
        return self._stored.manifest

    def _prepare(self, figures: Sequence[FigureTable], model: ModelSpec | None) -> None:
        if lacks(self._contents, figures):
            folder = Folder(self.path)
            with folder.locked():
                kept = [
                    each for each in prepared_figures(self.manifest) if not storing_options(each)
                ]
                work_out(folder, [*figures, *(f for f in kept if f not in figures)], model)
            self._contents = contents_of(folder, self._contents.shown)

    def blocks(self) -> list[Block]:
        return self._contents.blocks()

    @property
    def verdict(self) -> list[str]:
        """The findings, in plain words."""
        return [block.text for block in self._contents.findings() if isinstance(block, Paragraph)]

    @property
    def _study(self) -> StudyContents:
        if not isinstance(self._contents, StudyContents):
            raise InputError(
                f"{self.path} holds one fit, not a study. Its numbers are in fit.json."
            )
        return self._contents

    @property
    def summary(self) -> "pd.DataFrame":
        """Means over replicates: the rows of `summary.csv`."""
        return self._study.stored.summary.to_pandas()

    def to_dataframe(self) -> "pd.DataFrame":
        return self.summary

    def table(
        self, measure: str, *, numbers: bool = False, model: ModelSpec | None = None
    ) -> "pd.DataFrame":
        """A row for each size and a column for each method, of means ± their Monte Carlo errors.

        The cells are text, ready for `to_latex`. With `numbers`, each method has a numeric `mean`
        and `mcse` instead."""
        if measure not in (known := self._study.measures()):
            raise unknown("measure", measure, known)
        self._prepare([FigureTable(view="curve", measure=measure)], model)
        return measure_table(self._study.cases, measure, numbers)

    def fits(self) -> "pd.DataFrame":
        """One row per fit and method. A parameter's measure is the column `measure:parameter`."""
        return self._study.stored.every_fit().to_pandas()

    def trace(self, n: int | None = None, *, method: str | None = None, **labels: str) -> Any:
        """Replicate 0's draws at size `n`, as a DataTree. Labels, such as `prior`, pick a case."""
        case = self._stored.find_case(labels)
        return self._stored.trace(
            case, method or self._stored.sampled_methods()[0], self._stored.find_size(case, n)
        )

    def plot(
        self,
        view: str | Mapping[str, Any] | None = None,
        *,
        ax: Any = None,
        figure: Any = None,
        style: str | None = None,
        width: float | None = None,
        model: ModelSpec | None = None,
    ) -> Figure:
        """The first figure, one by its view or measure, or one described as in `[[figures]]`.

        It is drawn in `ax` or `figure` if one is given. `style` is "slide" or "print", and `width`
        is in inches. What the folder lacks for it is worked out and stored, as by `report`."""
        paper, specs = Paper(style, width, ax, figure), self._contents.shown.figures
        if isinstance(view, Mapping):
            specs, view = (FigureTable.read(view),), None
        self._prepare(specs, model)
        drawings = self._contents.drawings(specs)
        is_drawn = any(each.view == view for each in drawings)
        if view and not is_drawn and (spec := self._contents.figure_named(view)):
            self._prepare([spec], model)
            drawings = self._contents.drawings([spec])
            view = None if drawings else spec.view
        return pick_figure(drawings, view, paper)


def load(path: str | os.PathLike[str]) -> Results:
    """Open a results folder. No code that it names is run."""
    return Results(path)


def report(
    path: str | os.PathLike[str],
    format: str = "png",
    *,
    config: str | os.PathLike[str] | Mapping[str, Any] | None = None,
    style: str | None = None,
    width: float | None = None,
    model: ModelSpec | None = None,
    overwrite: bool = False,
) -> Path:
    """Rebuild a run's figures and `report.html` from its stored tables. Returns the page's path.

    The title, description and figures are those of `config`, or else of the folder's `config.toml`.
    What a new figure lacks is worked out and stored; your own family has to be named as `model`
    for that. `style` is "slide" or "print", and `width` is in inches. A page or figure that the
    workbench did not write is replaced only with `overwrite`.

    Given a folder of runs, write an `index.html` of them all.
    """
    if format not in FORMATS:
        raise unknown("format", format, FORMATS)
    folder, paper = Folder(path, Inputs([config])), Paper(style, width)
    if not (folder.path / MANIFEST).exists() and (runs := runs_under(folder.path)):
        if config is not None or paper != Paper() or format != "png":
            raise InputError(
                f"{folder.path} is a folder of runs. To change one's figures, name it: {runs[0]}"
            )
        return write_index(folder.path, runs, _as_edited, overwrite)
    folder.manifest()
    with folder.locked():
        contents = _prepared(contents_of(folder, shown_by(Stored(folder), config)), model)
        return write_report(
            contents, format, Standing.FOREIGN if overwrite else Standing.OURS, paper
        )


def _prepared(contents: Contents, model: ModelSpec | None) -> Contents:
    """Needs the lock. With all that its figures ask for."""
    folder, figures = contents.stored.folder, contents.shown.figures
    if not lacks(contents, figures):
        return contents
    measures = [each for each in prepared_figures(contents.stored.manifest) if each.measure]
    work_out(folder, [*figures, *(f for f in measures if f not in figures)], model)
    return contents_of(folder, contents.shown)
