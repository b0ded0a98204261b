"""A results folder's figures and its one-file report."""

import base64
import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from workbench.store.folder import REPORT, Standing
from workbench.store.stored import Stored
from workbench.text.blocks import Block
from workbench.text.pages import template
from workbench.views.canvas import Drawing, image_bytes
from workbench.views.view import FigureTable

from .slider import Slider


@dataclass(frozen=True)
class Page:
    """What a report says, apart from its figures."""

    title: str
    verdict: Sequence[Block]
    recipe: str
    description: str = ""
    sliders: Sequence[Slider] = ()
    health: Sequence[Block] = ()
    tables: Sequence[Block] = ()
    setup: Sequence[Block] = ()
    config: str = ""


class Contents(ABC):
    """What a finished results folder holds."""

    def __init__(self, stored: Stored) -> None:
        self.stored = stored

    @abstractmethod
    def blocks(self) -> list[Block]:
        """In brief, for a terminal."""

    @abstractmethod
    def drawings(self, specs: Sequence[FigureTable] = ()) -> list[Drawing]: ...

    @abstractmethod
    def page(self) -> Page: ...


def write_report(contents: Contents, format: str = "png", leave: Standing = Standing.OURS) -> Path:
    """Needs the folder's lock. `leave` says whose files it may replace."""
    folder, manifest = contents.stored.folder, contents.stored.manifest
    figures, files = [], {}
    for position, drawing in enumerate(contents.drawings(), 1):
        figure = drawing.figure()
        images = {kind: image_bytes(figure, kind) for kind in dict.fromkeys(["png", format])}
        view = re.sub(r"[^a-z0-9]+", "-", drawing.view)
        files[f"figures/{position:02}-{view}.{format}"] = images[format]
        encoded = base64.b64encode(images["png"]).decode()
        figures.append(
            {
                "title": drawing.title,
                "caption": drawing.caption,
                "png": encoded,
                "inches": figure.get_figwidth(),
            }
        )
    page = template("report.html").render(
        manifest=manifest, figures=figures, **vars(contents.page())
    )
    folder.make_room([*files, REPORT], leave)
    for name, image in files.items():
        folder.write(name, image)
    return folder.write(REPORT, page.encode())
