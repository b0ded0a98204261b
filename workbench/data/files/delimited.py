"""CSV and its relatives, parsed by Arrow, or by `csv` where runs of spaces must be skipped."""

import codecs
import csv
import io
from collections.abc import Callable, Iterator
from itertools import batched, islice
from pathlib import Path
from typing import Any

import polars as pl

from workbench.core import InputError
from workbench.data.selection import Selection

from .dialect import find_delimiter, line_up_header, records
from .sheet import PREVIEW_ROWS, Sheet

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
            lines = list(islice(self._lines(), PREVIEW_ROWS))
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

    def _lines(self) -> Iterator[str]:
        try:
            with io.TextIOWrapper(self._open(), self.encoding, newline="") as text:
                yield text.readline().removeprefix("\ufeff")
                yield from text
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

    def _strict_rows(self, start: int, width: int) -> Iterator[list[str]]:
        row = start
        lines = islice(self._lines(), self._line_ends[start], None)
        try:
            for row, cells in enumerate(records(lines, self.delimiter, strict=True), start + 1):
                if len(cells) != width and "".join(cells).strip():
                    raise InputError(
                        f'{self.name}, row {row}: "{self.delimiter.join(cells)[:80]}" has '
                        f"{len(cells)} cells where the table has {width}. Mend or remove the row, "
                        "put quotes around a cell that holds the delimiter, or give --delimiter."
                    )
                yield cells if len(cells) == width else [""] * width
        except csv.Error:
            raise InputError(
                f"{self.name}, row {row + 1}: a quote is unclosed or misplaced. Mend or remove it."
            ) from None

    def blocks(self, start: int, width: int) -> Iterator[pl.DataFrame]:
        import pyarrow as pa
        from pyarrow import csv as arrow

        names = list(map(str, range(width)))
        if self._padded or not any(map(any, self.preview[start:])):
            for rows in batched(self._strict_rows(start, width), 2**16):
                yield pl.DataFrame(rows, dict.fromkeys(names, pl.String), orient="row")
            return
        reading = {"column_names": names, "skip_rows": self._line_ends[start], "use_threads": False}
        blank, doubtful, failure = f" \t\xa0{self.delimiter}", False, None
        parsing = arrow.ParseOptions(
            delimiter=self.delimiter,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=lambda row: "error" if row.text.strip(blank) else "skip",
        )
        try:
            with self._open() as stream:
                for batch in arrow.open_csv(
                    stream,
                    arrow.ReadOptions(**reading, encoding=self.encoding),
                    parsing,
                    arrow.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
                ):
                    text = b"".join(column.buffers()[-1] for column in batch.columns)
                    doubtful |= b"\n" in text or b"\r" in text
                    yield pl.DataFrame(batch)
        except (pa.ArrowInvalid, UnicodeError) as error:
            failure = InputError(f"{self.name} cannot be read as a table: {error}")
        # Arrow names no row in its errors, and lets an open quote swallow the rows after it.
        for _ in self._strict_rows(start, width) if failure or doubtful else ():
            pass
        if failure:
            raise failure
