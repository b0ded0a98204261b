"""The text and figures of each command whose result is one JSON document."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import polars as pl

from workbench.store.manifest import CaseRecord

from .blocks import Block

if TYPE_CHECKING:
    from .style import Drawing

DOCUMENT_KINDS = ("fit", "gof", "classify")
"""Each has a module KIND_text, and a module KIND_figures that only drawing has to import."""


def document_blocks(kind: str, document: dict[str, Any]) -> list[Block]:
    return import_module(f"workbench.render.{kind}_text").blocks(document)


def document_title(kind: str, document: dict[str, Any]) -> str:
    return import_module(f"workbench.render.{kind}_text").title(document)


def document_drawings(
    kind: str, document: dict[str, Any], pictured: list[tuple[CaseRecord, pl.DataFrame]]
) -> "list[Drawing]":
    return import_module(f"workbench.render.{kind}_figures").drawings(document, pictured)
