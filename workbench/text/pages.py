"""The templates, which escape all that they are given."""

import os
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from markupsafe import escape

from .blocks import Block

if TYPE_CHECKING:
    from jinja2 import Environment, Template


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

    return Environment(
        loader=PackageLoader("workbench.text"),
        autoescape=select_autoescape(["html"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )


def template(name: str) -> "Template":
    return _environment().get_template(name)


def as_html(blocks: Iterable[Block]) -> str:
    return template("fragment.html").render(blocks=blocks)


def without_folders(html: str, folders: Iterable[str]) -> str:
    """A page where a file in one of these folders goes by its name alone."""
    for folder in sorted(set(folders), key=len, reverse=True):
        if Path(folder).is_absolute() and Path(folder).name:
            html = re.sub(r"(?<![\w+/.])" + re.escape(str(escape(folder + os.sep))), "", html)
    return html
