"""What a result says, before it is laid out for a terminal or a page. All of it is plain text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Literal

type Tone = Literal["plain", "verdict", "warning", "note", "command"]


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Paragraph:
    text: str
    tone: Tone = "plain"


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int = 1
    """This many columns are words, set to the left. The rest are numbers."""
    note: str = ""

    def with_dittos(self) -> Iterator[list[tuple[str, bool]]]:
        """Each cell, and whether it is one of a row's first names, left blank as it is repeated."""
        above: list[str] = []
        for row in self.rows:
            blank = len(list(takewhile(lambda cell: not cell, row[: self.text_columns])))
            above = [*(above or row)[:blank], *row[blank:]]
            yield [(cell, at < blank) for at, cell in enumerate(above)]

    def widths(self) -> list[int]:
        """The fewest characters in which each column reads well. Names and sentences may wrap."""

        def least(text: str, room: int) -> int:
            return max([min(len(text), room), *map(len, text.split())])

        return [
            max(
                [
                    least(name, 0),
                    *(least(c, 28) if at < self.text_columns else len(c) for c in cells),
                ]
            )
            for at, (name, *cells) in enumerate(zip(self.header, *self.rows, strict=False))
        ]


type Block = Heading | Paragraph | Table
