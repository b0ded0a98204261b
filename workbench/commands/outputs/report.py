"""A result's figures, and the folder that it is saved in."""

import hashlib
import json
import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from workbench.core.errors import unknown
from workbench.reporting.health import fit_diagnostics
from workbench.reporting.page import Contents, Page, write_report
from workbench.store.case_result import CaseResult
from workbench.store.folder import DOCUMENT, REPORT, Folder, Standing, parquet_bytes
from workbench.store.manifest import CaseRecord, Manifest, installed_versions
from workbench.store.stored import Stored, curves_file, task_name
from workbench.store.tables.curves import Curves
from workbench.store.tables.health import FitHealth
from workbench.studies.shown import Shown
from workbench.text.blocks import Block
from workbench.views.canvas import Drawing, Figure
from workbench.views.paper import Paper
from workbench.views.view import FigureTable, pick_figure

from .document import Call, Document
from .typed import typed_command


class Report[D: Document](ABC):
    def __init__(self, result: D) -> None:
        self.result = result

    @abstractmethod
    def pictured(self) -> list[tuple[CaseRecord, Curves]]:
        """What the figures store, while the model is at hand."""

    @abstractmethod
    def drawings(self, cases: list[CaseResult]) -> Iterable[Drawing]: ...

    def traces(self) -> dict[str, bytes]:
        return {}

    def sampled(self) -> list[FitHealth]:
        return []

    def sampler(self) -> str | None:
        return None

    def plot(self, view: str | None, *paper: Any) -> Figure:
        cases = [CaseResult(record, partial(Curves, curves)) for record, curves in self.pictured()]
        return pick_figure(list(self.drawings(cases)), view, Paper(*paper))

    def save(self, out: str | os.PathLike[str], overwrite: bool) -> Path:
        call, pictured, traces = self.result._call, self.pictured(), self.traces()
        folder = Folder(out, call.inputs if isinstance(call, Call) else None)
        document = json.dumps(self.result.to_dict(), indent=1).encode()
        manifest = Manifest(
            kind=self.result.kind,
            name=folder.path.name,
            fingerprint=hashlib.sha256(document).hexdigest(),
            versions=installed_versions(),
            sampler=self.sampler() if traces else None,
            settings={
                "call": str(call),
                "command": typed_command(),
                "folders": folder.inputs.folders,
            },
            cases=[record for record, _ in pictured],
            tasks=[task_name(case, 0, 0) for case in range(len(pictured))],
        )
        tables = {
            curves_file(task): parquet_bytes(curves.table())
            for task, (_, curves) in zip(manifest.tasks, pictured, strict=True)
        }
        files = {DOCUMENT: document} | tables | traces
        with folder.claimed(manifest, [*files, REPORT], overwrite):
            folder.write_manifest(manifest)
            for name, content in files.items():
                folder.write(name, content)
            manifest.finished = True
            folder.write_manifest(manifest)
            contents = DocumentContents(Stored(folder), type(self.result))
            return write_report(contents, leave=Standing.CHANGED if overwrite else Standing.OURS)


class DocumentContents(Contents):
    def __init__(self, stored: Stored, kind: type[Document], shown: Shown | None = None) -> None:
        super().__init__(stored, shown)
        with stored.folder.reading(DOCUMENT):
            self.result = kind.from_dict(stored.document())

    def blocks(self) -> list[Block]:
        return self.result.blocks()

    def drawings(self, specs: Sequence[FigureTable] = ()) -> list[Drawing]:
        records = enumerate(self.stored.manifest.cases)
        cases = [CaseResult(record, partial(self.stored.curves, at)) for at, record in records]
        drawings = list(self.result._report().drawings(cases))
        views = dict.fromkeys(drawing.view for drawing in drawings)
        for spec in (specs := specs or self.shown.figures):
            if spec.view not in views:
                raise unknown("figure", spec.view, views)
        return [
            replace(each, title=spec.title or each.title, caption=spec.caption or each.caption)
            for spec in specs
            for each in drawings
            if each.view == spec.view
        ] or drawings

    def page(self) -> Page:
        sampled = self.result._report().sampled()
        return Page(
            self.shown.title or self.result.title,
            self.blocks(),
            self.stored.manifest.recipe,
            self.shown.description or "",
            health=fit_diagnostics(self.stored, sampled),
        )
