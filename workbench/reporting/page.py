"""A results folder's figures and its one-file report."""

import base64
import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from workbench.store.folder import REPORT, Standing
from workbench.store.stored import Stored
from workbench.studies.shown import Shown
from workbench.text.blocks import Block
from workbench.text.pages import template, without_folders
from workbench.views.canvas import Drawing, Figure, image_bytes
from workbench.views.paper import Paper
from workbench.views.view import FigureTable

from .health import Diagnostics
from .slider import Slider


@dataclass(frozen=True)
class Page:
    """What a report says, apart from its figures."""

    title: str
    verdict: Sequence[Block]
    recipe: str
    """The command that was typed, or Python that gives the same."""
    description: str = ""
    sliders: Sequence[Slider] = ()
    health: Diagnostics = field(default_factory=Diagnostics)
    tables: Sequence[Block] = ()
    setup: Sequence[Block] = ()
    config: str = ""
    each_case: Sequence[Block] = ()
    """The findings in full, where `verdict` has only the gist."""


class Contents(ABC):
    """What a finished results folder holds."""

    def __init__(self, stored: Stored, shown: Shown | None = None) -> None:
        self.stored, self.shown = stored, shown or Shown.of(stored.manifest.settings)

    def findings(self) -> list[Block]:
        return self.blocks()

    def figure_named(self, name: str) -> FigureTable | None:
        """One that can be drawn, or worked out, although it was not asked for."""
        return None

    @abstractmethod
    def blocks(self) -> list[Block]:
        """In brief, for a terminal."""

    @abstractmethod
    def drawings(self, specs: Sequence[FigureTable] = ()) -> list[Drawing]: ...

    @abstractmethod
    def page(self) -> Page: ...


@dataclass(frozen=True)
class Picture:
    title: str
    caption: str
    png: str
    """In base 64."""
    inches: float


def _picture(drawing: Drawing, figure: Figure, png: bytes) -> Picture:
    encoded = base64.b64encode(png).decode()
    return Picture(drawing.title, drawing.caption, encoded, figure.get_figwidth())


def write_report(
    contents: Contents,
    format: str = "png",
    leave: Standing = Standing.OURS,
    paper: Paper | None = None,
) -> Path:
    """Needs the folder's lock. `leave` says whose files it may replace."""
    folder, manifest, paper = contents.stored.folder, contents.stored.manifest, paper or Paper()
    figures, files, dpi = [], {}, paper.resolved().dpi
    for position, drawing in enumerate(contents.drawings(), 1):
        figure = drawing.figure(paper)
        images = {kind: image_bytes(figure, kind, dpi) for kind in dict.fromkeys(["png", format])}
        view = re.sub(r"[^a-z0-9]+", "-", drawing.view)
        files[f"figures/{position:02}-{view}.{format}"] = images[format]
        figures.append(_picture(drawing, figure, images["png"]))
    page = contents.page()
    plots = [(each, each.figure()) for each in page.health.drawings]
    html = template("report.html").render(
        manifest=manifest,
        figures=figures,
        plots=[_picture(each, figure, image_bytes(figure, "png")) for each, figure in plots],
        **vars(page),
    )
    html = without_folders(html, manifest.input_folders)
    folder.make_room([*files, REPORT], leave)
    folder.remove(set(folder.written(rf"figures/.*\.{format}")) - files.keys())
    for name, image in files.items():
        folder.write(name, image)
    return folder.write(REPORT, html.encode())
