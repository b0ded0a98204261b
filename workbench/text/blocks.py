"""What a result says, before it is laid out for a terminal or a page. All of it is plain text."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Paragraph:
    text: str
    tone: Literal["plain", "verdict", "warning", "note"] = "plain"


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int = 1
    """This many columns are words, set to the left. The rest are numbers."""
    note: str = ""


type Block = Heading | Paragraph | Table
