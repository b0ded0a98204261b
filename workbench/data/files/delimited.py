"""CSV and its relatives, parsed by polars, or by `csv` where polars cannot be trusted to."""

import codecs
import csv
import io
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO

import polars as pl

from workbench.core import InputError
from workbench.data.selection import Selection

from .dialect import find_delimiter, line_up_header, records
from .sheet import PREVIEW_ROWS, Sheet

PIECE = 2**22
"""The characters that are parsed at once. Few enough that their memory is used again."""
_FORMATS = {
    "a MATLAB file": ".mat",
    "a NumPy file": ".npy .npz",
    "an R data file": ".rds .rda .rdata",
    "an SPSS, Stata or SAS file": ".sav .dta .sas7bdat .xpt",
    "a JSON file": ".json .jsonl",
    "a Python pickle": ".pkl .pickle",
    "an Arrow file": ".feather .arrow",
    "an HDF5 or NetCDF file": ".h5 .hdf5 .nc",
    "a database": ".db .sqlite .duckdb",
    "an archive": ".zip .7z .tar .zst",
    "a document": ".pdf .doc .docx .numbers",
}


class Delimited(Sheet):
    def __init__(self, name: str, opener: Callable[[], Any], selection: Selection) -> None:
        self.name, self._open = name, opener
        try:
            self.encoding = codecs.lookup(selection.encoding).name.replace("-sig", "")
            with self._text() as text:
                lines = list(islice(text, PREVIEW_ROWS)) or [""]
        except LookupError:
            raise InputError(f'Unknown encoding "{selection.encoding}". Try cp1252.') from None
        if any("\0" in line for line in lines):
            raise self._not_text()
        self.delimiter = selection.delimiter or find_delimiter(name, lines, selection)
        self._padded = " " in self.delimiter or any(f'{self.delimiter} "' in li for li in lines)
        reader = records(lines, self.delimiter)
        rows = [([cell.strip() for cell in row], reader.line_num) for row in reader]
        self.preview, self._line_ends = [row for row, _ in rows], [0, *(end for _, end in rows)]
        quoted = [lines[at].startswith('"') for at in self._line_ends[:-1]]
        line_up_header(self, quoted, selection)

    @contextmanager
    def _text(self) -> Iterator[TextIO]:
        try:
            with io.TextIOWrapper(self._open(), self.encoding) as text:
                if text.read(1) != "\ufeff":
                    text.seek(0)
                yield text
        except UnicodeError:
            raise self._not_text() from None

    def _not_text(self) -> InputError:
        suffix = Path(self.name).suffix.lower()
        with self._open() as stream:
            start = stream.read(1024)
        binary = b"\0" in start and not start.startswith((codecs.BOM_LE, codecs.BOM_BE))
        kind = next((kind for kind, ends in _FORMATS.items() if suffix in ends.split()), None)
        if kind or (binary and start[1:8:2] != bytes(4)):
            return InputError(
                f"{self.name} is {kind or 'binary data, with NUL bytes'}, not a table of text. "
                "Save the table as .csv, .xlsx or .parquet, under a name that ends so."
            )
        return InputError(
            f"{self.name} is not {self.encoding.upper()} text. Save it as UTF-8, or name its "
            "encoding: --encoding cp1252 for most files from Windows, or utf-16 for Excel's "
            "Unicode Text."
        )

    def blocks(self, start: int, width: int, numeric: Collection[int]) -> Iterator[pl.DataFrame]:
        schema = {str(at): pl.Float64 if at in numeric else pl.String for at in range(width)}
        with self._text() as text:
            for _ in range(self._line_ends[start]):
                text.readline()
            while piece := text.read(PIECE) + text.readline():
                if self._padded or (block := self._at_once(piece, schema)) is None:
                    rows = list(self._row_by_row(piece, text, start, width))
                    block = pl.DataFrame(rows, dict.fromkeys(schema, pl.String), orient="row")
                start += len(block)
                yield block

    def _at_once(self, piece: str, schema: dict[str, Any]) -> pl.DataFrame | None:
        """None unless each line is one whole row. Polars names no row in its errors, fills out a
        short row, and lets an open quote swallow the rows after it."""
        mark, quoted = self.delimiter, '"' in piece
        content = f"{mark.join(schema)}\n{piece}".encode()
        try:
            block = pl.read_csv(content, separator=mark, schema=schema)
        except pl.exceptions.PolarsError:
            return None
        if not (quoted or block[:, -1].has_nulls()):
            return block
        lines = piece.removesuffix("\n").split("\n")
        texts = (cells for cells in block if cells.dtype == pl.String)
        marks = sum(cells.str.count_matches(mark, literal=True).sum() for cells in texts)
        marks += (len(lines) - lines.count("")) * (block.width - 1)
        return block if len(block) == len(lines) and piece.count(mark) == marks else None

    def _row_by_row(self, piece: str, rest: TextIO, row: int, width: int) -> Iterator[list[Any]]:
        """The rows that start in `piece`, after `row` others. The last may end in `rest`."""
        lines, mark = list(io.StringIO(piece)), self.delimiter
        try:
            # Only a quote that stays open past its line can do harm.
            quoted = (records([line], mark) for line in lines if '"' in line)
            strict = any("\n" in "".join(next(each)) for each in quoted)
            reader = records(chain(lines, rest), mark, strict)
            while reader.line_num < len(lines):
                cells, row = next(reader), row + 1
                if len(cells) != width and "".join(cells).strip():
                    raise InputError(
                        f'{self.name}, row {row}: "{mark.join(cells)[:80]}" has {len(cells)} cells '
                        f"where the table has {width}. Mend or remove the row, put quotes around a "
                        "cell that holds the delimiter, or give --delimiter."
                    )
                yield [cell or None for cell in cells] if len(cells) == width else [None] * width
        except csv.Error:
            raise InputError(
                f"{self.name}, row {row + 1}: a quote is unclosed or misplaced. Mend or remove it."
            ) from None
