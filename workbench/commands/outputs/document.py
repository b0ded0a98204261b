"""A result that is one JSON document with a few figures, and can be saved as a report."""

import hashlib
import inspect
import json
import os
from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any, ClassVar, Self

from workbench.commands.inputs.catalogue import files_of
from workbench.core.errors import unknown
from workbench.reporting.health import fit_diagnostics
from workbench.reporting.page import Contents, Page, write_report
from workbench.store.case_result import CaseResult
from workbench.store.folder import DOCUMENT, REPORT, Folder, Standing, parquet_bytes
from workbench.store.inputs import Inputs
from workbench.store.manifest import CaseRecord, Manifest, installed_versions
from workbench.store.stored import Stored, curves_file, task_name
from workbench.store.tables.curves import Curves
from workbench.store.tables.health import FitHealth
from workbench.studies.shown import Shown
from workbench.text.blocks import Block
from workbench.text.paths import without_paths
from workbench.views.canvas import Drawing, Figure, pick_figure
from workbench.views.paper import Paper
from workbench.views.view import FigureTable

from .display import Displayed
from .plain import plain, restored
from .typed import typed_command


class Call(str):
    """Python that would give a result again. It knows the files that it reads."""

    inputs: Inputs


class Document(Displayed):
    kind: ClassVar[str]

    @abstractmethod
    def _pictured(self) -> list[tuple[CaseRecord, Curves]]: ...

    @property
    @abstractmethod
    def title(self) -> str: ...

    @abstractmethod
    def _drawings(self, cases: list[CaseResult]) -> Iterable[Drawing]: ...

    @classmethod
    def from_dict(cls, document: dict[str, Any]) -> Self:
        """Enough of a stored result to describe and draw it."""
        return restored(cls, document)

    @abstractmethod
    def _call(self) -> str:
        """Python that would give this result again."""

    def _traces(self) -> dict[str, bytes]:
        return {}

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return plain(self)

    def _sampled(self) -> list[FitHealth]:
        return []

    def _sampler(self) -> str | None:
        return None

    def plot(
        self,
        view: str | None = None,
        *,
        ax: Any = None,
        figure: Any = None,
        style: str | None = None,
        width: float | None = None,
    ) -> Figure:
        """The first of the report's figures, or the one of this name.

        It is drawn in `ax` or `figure` if one is given. `style` is "slide" or "print", and `width`
        is in inches."""
        cases = [CaseResult(record, partial(Curves, curves)) for record, curves in self._pictured()]
        return pick_figure(list(self._drawings(cases)), view, Paper(style, width, ax, figure))

    def save(self, out: str | os.PathLike[str], *, overwrite: bool = False) -> Path:
        """Write the numbers, traces, figures and report to a folder. Returns the report's path."""
        call, pictured, traces = self._call(), self._pictured(), self._traces()
        folder = Folder(out, call.inputs if isinstance(call, Call) else None)
        document = json.dumps(self.to_dict(), indent=1).encode()
        manifest = Manifest(
            kind=self.kind,
            name=folder.path.name,
            fingerprint=hashlib.sha256(document).hexdigest(),
            versions=installed_versions(),
            sampler=self._sampler() if traces else None,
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
            contents = DocumentContents(Stored(folder), type(self))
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
        drawings = list(self.result._drawings(cases))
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
        settings, sampled = self.stored.manifest.settings, self.result._sampled()
        return Page(
            self.shown.title or self.result.title,
            self.blocks(),
            settings.get("command") or settings["call"],
            self.shown.description or "",
            health=fit_diagnostics(self.stored, sampled),
        )


@cache
def _defaults(function: Callable[..., Any]) -> dict[str, Any]:
    return {name: p.default for name, p in inspect.signature(function).parameters.items()}


def as_call(function: Callable[..., Any], arguments: dict[str, Any]) -> Call:
    """Data held in Python appear by name, not by value."""
    defaults, shown = _defaults(function), []
    given = defaults | arguments | arguments["reading"]
    for name in defaults | arguments["reading"]:
        if name in ("out", "overwrite", "reading") or given[name] is defaults.get(name):
            continue
        value = os.fspath(given[name]) if isinstance(given[name], os.PathLike) else given[name]
        value = without_paths(value) if isinstance(value, str) else value
        in_memory = name in ("data", "test") and not isinstance(value, str)
        text = name if in_memory else getattr(value, "__name__", repr(value))
        if text not in (repr(defaults.get(name)), "[]", "{}"):
            shown.append(text if name == "data" else f"{name}={text}")
    call = Call(f"import workbench\n\nworkbench.{function.__name__}({', '.join(shown)})")
    call.inputs = Inputs([*map(given.get, ("data", "test", "loss")), *files_of(given.get("model"))])
    return call
