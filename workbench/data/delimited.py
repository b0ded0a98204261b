"""CSV and its relatives."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import IO, Any

import polars as pl

from workbench.core import InputError

from .header import PREVIEW_ROWS, Header, Rows, is_number
from .selection import Selection

DELIMITERS = "\t;,|"
_NO_DELIMITER = "\x1f"
_COMMA_NUMBER = re.compile(r"[-+−]?[\d.]+(,[\d]+)*(\.\d+)?([eE][-+]?\d+)?")


class Delimited:
    def __init__(self, name: str, source: Path | bytes, selection: Selection) -> None:
        self.name, self.source, self.selection = name, source, selection
        self._quotes_are_closed = False
        try:
            self.encoding = codecs.lookup(selection.encoding).name.replace("-sig", "")
        except LookupError:
            raise InputError(f'Unknown encoding "{selection.encoding}". Try cp1252.') from None
        try:
            with io.TextIOWrapper(self._open(), self.encoding, newline="") as text:
                lines = list(islice(text, PREVIEW_ROWS))
        except UnicodeError:
            raise self._encoding_error() from None
        if any("\0" in line for line in lines):
            raise self._encoding_error()
        lines[:1] = [line.removeprefix("\ufeff") for line in lines[:1]]
        try:
            self.delimiter = selection.delimiter or self._find_delimiter(lines)
            self._records = list(self._parse(lines, self.delimiter))
        except csv.Error as error:
            raise InputError(f"{name} cannot be read as a table: {error}.") from None
        self.preview: Rows = [[cell.strip() for cell in row] for row, _ in self._records]

    def _open(self) -> IO[bytes]:
        return self.source.open("rb") if isinstance(self.source, Path) else io.BytesIO(self.source)

    def _encoding_error(self) -> InputError:
        return InputError(
            f"{self.name} is not {self.encoding.upper()} text. Save it as UTF-8, or name its "
            "encoding: --encoding cp1252 for most files from Windows, or utf-16 for Excel's "
            "Unicode Text."
        )

    @staticmethod
    def _parse(lines: list[str], delimiter: str) -> Iterator[tuple[list[str], int]]:
        """Each record, with the number of lines read by its end."""
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != " ")
        return ((row, reader.line_num) for row in reader)

    def _find_delimiter(self, lines: list[str]) -> str:
        if lines and (declared := re.fullmatch(r"sep=(.)\s*", lines[0])):
            return declared[1]
        for delimiter in DELIMITERS:
            rows = [row for row, _ in self._parse(lines, delimiter) if "".join(row).strip()]
            splits = [len(row) > 1 for row in rows]
            if delimiter == "," and any(splits) and self._commas_are_in_numbers(rows):
                return _NO_DELIMITER
            widths = Counter(map(len, rows))
            if sum(splits) * 2 > len(rows) or (
                rows and max(widths) > 1 and splits[-1] and len(rows) < 6
            ):
                return delimiter
        # One column. A comma in one of its rows is then reported, not taken for part of a label.
        return ","

    def _commas_are_in_numbers(self, rows: Rows) -> bool:
        """Whether rows such as `1,5` are one column, not two."""
        lines = [",".join(row).strip() for row in rows]
        start = next((at for at, line in enumerate(lines) if is_number(line)), len(lines))
        numbers = [line for line in lines[start:] if line not in ("NA", "")]
        if not numbers or not all(map(_COMMA_NUMBER.fullmatch, numbers)):
            return False
        if self.selection.decimal:
            return start == 0 or len(rows[start - 1]) == 1
        if start:
            return len(rows[start - 1]) == 1
        if not all(re.fullmatch(r"[-+−]?\d+(,\d+)?", line) for line in numbers):
            return False
        raise InputError(
            f'{self.name}: "{next(line for line in numbers if "," in line)}" could be one number '
            'or two columns. Give --decimal "," for one number, or --delimiter "," for two.'
        )

    def _require_closed_quotes(self) -> None:
        """Arrow lets an open quote swallow the rows after it."""
        if self._quotes_are_closed:
            return
        with io.TextIOWrapper(self._open(), self.encoding, newline="") as text:
            row = 1
            try:
                for _ in csv.reader(text, delimiter=self.delimiter, strict=True):
                    row += 1
            except csv.Error:
                raise InputError(
                    f"{self.name}, row {row}: a quote is never closed. Close or remove it."
                ) from None
        self._quotes_are_closed = True

    def blocks(self, header: Header) -> Iterator[pl.DataFrame]:
        """Every row after the header, blank ones too, as text."""
        import pyarrow as pa
        from pyarrow import csv as arrow

        names = [str(position) for position in range(len(header.names))]
        skipped = self._records[header.data_start - 1][1] if header.data_start else 0
        ragged: list[Any] = []

        def on_ragged(row: Any) -> str:
            if not row.text.strip(f" \t\xa0{self.delimiter}"):
                return "skip"
            ragged.append(row)
            return "error"

        if (
            not any(map(any, self.preview[header.data_start :]))
            and len(self.preview) < PREVIEW_ROWS
        ):
            return
        try:
            with self._open() as stream:
                for batch in arrow.open_csv(
                    stream,
                    arrow.ReadOptions(
                        column_names=names,
                        skip_rows=skipped,
                        encoding=self.encoding,
                        block_size=2**20,
                        use_threads=False,
                    ),
                    arrow.ParseOptions(
                        delimiter=self.delimiter,
                        newlines_in_values=True,
                        ignore_empty_lines=False,
                        invalid_row_handler=on_ragged,
                    ),
                    arrow.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
                ):
                    block = pl.DataFrame(batch)
                    if any(column.str.contains_any(["\n", "\r"]).any() for column in block):
                        self._require_closed_quotes()
                    yield block
        except (pa.ArrowInvalid, UnicodeError) as error:
            if ragged:
                row = ragged[0]
                raise InputError(
                    f'{self.name}, row {row.number}: "{row.text[:80]}" has {row.actual_columns} '
                    f"cells where the table has {row.expected_columns}. Mend or remove the row, "
                    "put quotes around a cell that holds the delimiter, or give --delimiter."
                ) from None
            if isinstance(error, UnicodeError) or "UTF8" in str(error):
                raise self._encoding_error() from None
            raise InputError(f"{self.name} cannot be read as a table: {error}") from None
