"""Spreadsheet files."""

import re
import zipfile
from collections.abc import Collection, Iterator
from contextlib import closing
from itertools import zip_longest
from pathlib import Path
from typing import Any

import polars as pl
import python_calamine as calamine

from workbench.core.errors import InputError, listed, unknown
from workbench.data.selection import Selection

from .numbers import NO_VALUE
from .sheet import PREVIEW_ROWS, Sheet


class Workbook(Sheet):
    def __init__(self, name: str, path: Path, selection: Selection) -> None:
        self.name = name
        try:
            with calamine.load_workbook(path) as book:
                title = selection.sheet or self._only_sheet(book)
                if title not in book.sheet_names:
                    raise InputError(f"{name}: {unknown('sheet', title, book.sheet_names)}")
                merges = path.suffix.lower() != ".ods"
                sheet = book.get_sheet_by_name(title, load_merged_cells=merges)
                rows = sheet.to_python(False, preserve_errors=True, empty_as_none=True)
        except calamine.CalamineError:
            raise InputError(f"{name} is damaged or is not a workbook. Save it again.") from None
        for (top, left), (bottom, _) in sheet.merged_cell_ranges if merges else ():
            for row in rows[top + 1 : bottom + 1]:
                row[left : left + 1] = rows[top][left : left + 1]
        for at, column in _formulas(path, title):
            rows += [[] for _ in range(at + 1 - len(rows))]
            rows[at] += [None] * (column + 1 - len(rows[at]))
            rows[at][column] = NO_VALUE if rows[at][column] is None else rows[at][column]
        columns = list(map(_column, zip_longest(*rows)))[(sheet.start or (0, 0))[1] :]
        self._cells = pl.DataFrame({str(at): text for at, (text, _) in enumerate(columns)})
        self.stored = pl.concat([self.stored, *(fractions for _, fractions in columns)])
        self.preview = list(map(list, self._cells.head(PREVIEW_ROWS).rows()))

    def _only_sheet(self, book: calamine.CalamineWorkbook) -> str:
        shown = calamine.SheetVisibleEnum.Visible
        titles = [s.name for s in book.sheets_metadata if s.visible == shown] or book.sheet_names
        sheets = (book.get_sheet_by_name(title, load_merged_cells=False) for title in titles)
        filled = [sheet.name for sheet in sheets if sheet.start] if len(titles) > 1 else titles
        if len(filled) > 1:
            raise InputError(f"{self.name} has the sheets {listed(filled)}. Pick one with --sheet.")
        return (filled or titles)[0]

    def blocks(self, start: int, width: int, numeric: Collection[int]) -> Iterator[pl.DataFrame]:
        yield self._cells.slice(start)


def _column(cells: tuple[Any, ...]) -> tuple[pl.Series, pl.Series]:
    """Every cell as text, and those that are numbers with a fraction."""
    numbers = pl.Series([cell if type(cell) is float else None for cell in cells], dtype=pl.Float64)
    digits = numbers.cast(pl.String).str.strip_suffix(".0")
    fractions, others = digits.filter(numbers % 1 != 0), numbers.is_null().arg_true()
    texts = pl.Series([_text(cells[at]) for at in others.to_list()], dtype=pl.String)
    return digits.scatter(others, texts), fractions


def _text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell.strip()
    if isinstance(cell, calamine.CellError):
        return cell.value
    return "" if cell is None else str(cell).lower() if isinstance(cell, bool) else str(cell)


def _formulas(path: Path, title: str) -> list[tuple[int, int]]:
    """Where formulas stand, if any lacks its result. Calamine shows such a cell as empty."""
    if path.suffix.lower() not in (".xlsx", ".xlsm"):
        return []
    with zipfile.ZipFile(path) as archive:
        parts = (archive.read(name) for name in archive.namelist() if "worksheets/" in name)
        if not any(re.search(rb"(</f>|<f [^>]*/>)(<v ?/>|<v></v>)?</c>", xml) for xml in parts):
            return []
    import openpyxl

    with closing(openpyxl.load_workbook(path, read_only=True)) as book:
        cells = (cell for row in book[title].iter_rows() for cell in row)
        return [(cell.row - 1, cell.column - 1) for cell in cells if cell.data_type == "f"]
