"""Blocks in a terminal."""

import io
import re
from collections.abc import Iterable

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from .blocks import Block, Heading, Paragraph, Table

STYLES = {"plain": "", "verdict": "bold", "warning": "yellow", "note": "dim", "command": ""}
PROSE_WIDTH = 100
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def as_shown(text: str, style: str = "") -> Text:
    """Never markup, and never an escape sequence, whatever a user's label holds."""
    return Text(_CONTROL.sub(lambda found: repr(found[0])[1:-1], text), style)


def show(blocks: Iterable[Block], console: Console) -> None:
    width, previous = min(console.width, PROSE_WIDTH), None
    for block in blocks:
        if previous is not None and not (
            isinstance(previous, Paragraph | Heading)
            and isinstance(block, Paragraph)
            and block.tone != "verdict"
        ):
            console.print()
        match block:
            case Heading():
                console.print(as_shown(block.text, "bold underline"))
            case Paragraph(tone="command"):  # unbroken, so that it can be pasted
                console.print(as_shown(f"  {block.text}"), soft_wrap=True)
            case Paragraph():
                _print_prose(console, as_shown(block.text, STYLES[block.tone]), width)
            case Table():
                console.print(as_shown(block.title, "bold"))
                console.print(_table(block))
                if block.note:
                    _print_prose(console, as_shown(block.note, "dim"), width)
        previous = block


def _print_prose(console: Console, text: Text, width: int) -> None:
    # In a pipe, a sentence stays on one line, where it can be searched for.
    console.print(text, width=width, soft_wrap=not console.is_terminal)


def _table(block: Table) -> RichTable:
    table = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for position, name in enumerate(block.header):
        is_text = position < block.text_columns
        table.add_column(as_shown(name), justify="left" if is_text else "right", overflow="fold")
    for row in block.rows:
        table.add_row(*map(as_shown, row))
    return table


def as_text(blocks: Iterable[Block]) -> str:
    buffer = io.StringIO()
    show(blocks, Console(file=buffer, width=160, force_jupyter=False, force_terminal=False))
    return buffer.getvalue().rstrip()
