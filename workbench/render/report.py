"""A results folder's figures and its one-file report."""

import base64
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from workbench.store.folder import REPORT, Folder, Standing
from workbench.store.stored import Stored
from workbench.studies.config import FigureTable

from .blocks import Table
from .documents import DOCUMENT_KINDS, document_blocks, document_drawings, document_title
from .findings import MOST_CASES, findings
from .health import health_blocks, health_of_fits
from .pages import template
from .series import case_views
from .slider import build_slider
from .study_figures import MOST_PICTURED_CASES, study_drawings
from .study_tables import long_tables
from .style import Drawing, image_bytes


def drawings_of(stored: Stored, spec: Mapping[str, Any] | None = None) -> list[Drawing]:
    manifest = stored.manifest
    if manifest.kind in DOCUMENT_KINDS:
        pictured = [(record, stored.curves(case)) for case, record in enumerate(manifest.cases)]
        return document_drawings(manifest.kind, stored.document(), pictured)
    specs = [spec] if spec else manifest.settings.get("figures", [])
    return study_drawings(stored, [FigureTable.read(each) for each in specs])


def write_report(folder: Folder, format: str = "png", leave: Standing = Standing.OURS) -> Path:
    """Needs the folder's lock. `leave` says whose files it may replace."""
    stored = Stored(folder)
    stored.require_finished()
    content = _of_document(stored) if stored.manifest.kind in DOCUMENT_KINDS else _of_study(stored)
    figures, files = [], {}
    for position, drawing in enumerate(drawings_of(stored), 1):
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
    page = template("report.html").render(manifest=stored.manifest, figures=figures, **content)
    folder.make_room([*files, REPORT], leave)
    for name, image in files.items():
        folder.write(name, image)
    return folder.write(REPORT, page.encode())


def _of_document(stored: Stored) -> dict[str, Any]:
    document = stored.document()
    return {
        "title": document_title(stored.manifest.kind, document),
        "description": "",
        "verdict": document_blocks(stored.manifest.kind, document),
        "sliders": [],
        "health": [],
        "tables": [],
        "setup": [],
        "recipe": stored.manifest.settings["call"],
        "config": "",
    }


def _of_study(stored: Stored) -> dict[str, Any]:
    manifest, views = stored.manifest, case_views(stored)
    sliders = [
        build_slider(view.name, view.record, stored.curves(view.index))
        for view in views[:MOST_PICTURED_CASES]
    ]
    rows = [
        ([view.name] if view.name else [])
        + [view.record.family, view.record.prior, view.record.source]
        for view in views[:MOST_CASES]
    ]
    header = (["case"] if views[0].name else []) + ["model", "prior", "data"]
    return {
        "title": manifest.settings.get("title", manifest.name),
        "description": manifest.settings.get("description", ""),
        "verdict": findings(stored),
        "sliders": [slider for slider in sliders if slider],
        "health": health_blocks(stored, health_of_fits(stored)) if manifest.sampler else [],
        "tables": list(long_tables(stored)),
        "setup": [Table("What was run", header, rows, len(header))],
        "recipe": "workbench run config.toml --out again",
        "config": stored.config(),
    }
