"""A grid of text cells, as a delimited file or a workbook gives it."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator

import polars as pl

type Rows = list[list[str]]

PREVIEW_ROWS = 200
_DIGITS = r"[-+−]?\.?\d([\d.,]|[\s']\d{3})*([eE][-+]?\d+)?"
is_number = re.compile(rf"{_DIGITS}|[-+]?(?i:inf|infinity)").fullmatch
is_measure = re.compile(rf"[-+−]?[$€£¥]?{_DIGITS}\D*|[-+]?(?i:inf|infinity)").fullmatch
"""A number, with or without a unit."""


class Sheet(ABC):
    name: str
    preview: Rows
    """The first rows, trimmed."""
    delimiter = ""
    stored = pl.Series(dtype=pl.String)
    """The cells that the file holds as numbers, not as text."""
    marks = ""
    """The decimal marks that its first rows prove."""
    notes: tuple[str, ...] = ()

    @abstractmethod
    def blocks(self, start: int, width: int, numeric: Collection[int]) -> Iterator[pl.DataFrame]:
        """Every row from `start` on, blank ones too, as text, or maybe as floats at `numeric`."""
