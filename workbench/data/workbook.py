"""Spreadsheet files."""

from collections.abc import Iterator
from pathlib import Path

import fastexcel
import polars as pl

from workbench.core.errors import InputError, listed, unknown

from .header import PREVIEW_ROWS, Header, Rows
from .selection import Selection


class Workbook:
    delimiter = ""

    def __init__(self, name: str, path: Path, selection: Selection) -> None:

        try:
            book = fastexcel.read_excel(path)
            sheet = selection.sheet or self._only_sheet(name, book)
            if sheet not in book.sheet_names:
                raise InputError(f"{name}: {unknown('sheet', sheet, book.sheet_names)}")
            text, numbers = (
                book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes=kind).to_polars()
                for kind in ("string", "float")
            )
        except fastexcel.FastExcelError:
            raise InputError(f"{name} is damaged or is not a workbook. Save it again.") from None
        # The reader rounds numbers that it turns into text, so their digits come from the floats.
        self.cells = pl.DataFrame(
            {
                str(position): pl.select(
                    pl.when(word.cast(pl.Float64, strict=False).is_not_null() & (number % 1 != 0))
                    .then(number.cast(pl.String))
                    .otherwise(word)
                ).to_series()
                for position, (word, number) in enumerate(zip(text, numbers, strict=True))
            }
        )
        self.preview: Rows = [
            [(cell or "").strip() for cell in row] for row in self.cells.head(PREVIEW_ROWS).rows()
        ]

    @staticmethod
    def _only_sheet(name: str, book: fastexcel.ExcelReader) -> str:
        sheets = book.sheet_names
        if len(sheets) > 1:
            sheets = [s for s in sheets if book.load_sheet(s, header_row=None).height] or sheets[:1]
        if len(sheets) > 1:
            raise InputError(f"{name} has the sheets {listed(sheets)}. Choose one with --sheet.")
        return sheets[0]

    def blocks(self, header: Header) -> Iterator[pl.DataFrame]:
        yield self.cells.slice(header.data_start)
