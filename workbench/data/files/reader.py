"""The one way in for data: files, standard input, scikit-learn's sets and Python objects."""

import bz2
import csv
import gzip
import io
import lzma
import os
import sys
import zlib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from workbench.core.errors import InputError, listed, unknown
from workbench.data.selection import Selection

from .delimited import Delimited
from .header import Header, find_header, settle_assumed_header
from .numbers import proven_marks, usual_mark
from .sheet import Sheet, is_number
from .summaries import labelled_rows, summary_rows
from .table import ROW, Table, choose_columns, tidy_text
from .workbook import Workbook

BUNDLED_PREFIX = "sklearn:"
BUNDLED = ("iris", "wine", "digits", "breast_cancer", "diabetes")
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


def read_table(source: Any, selection: Selection, binary: bool = False) -> Table:
    """`binary` says that a column holds two labels at most, which helps to tell its header."""
    if not isinstance(source, str | os.PathLike):
        return _from_object("the data", source, selection)
    name = str(source)
    if name.startswith(BUNDLED_PREFIX):
        return _from_object(name, _bundled(name.removeprefix(BUNDLED_PREFIX)), selection)
    path = Path(source).expanduser()
    suffix = path.suffix.lower()
    try:
        if suffix in (".parquet", ".pq") and path.stat():
            return _from_parquet(name, path, selection)
        if suffix in WORKBOOKS and path.stat():
            return _from_sheet(Workbook(name, path, selection), selection, binary)
        if name == "-" or not path.is_file():  # a pipe can be read only once
            content = sys.stdin.buffer.read() if name == "-" else path.read_bytes()
            name = "standard input" if name == "-" else name
            sheet = Delimited(name, lambda: io.BytesIO(content), selection)
        else:
            sheet = Delimited(name, lambda: _OPENERS.get(suffix, open)(path, "rb"), selection)
        return _from_sheet(sheet, selection, binary)
    except (OSError, EOFError, csv.Error, zlib.error, lzma.LZMAError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"{name} cannot be read: {reason}.") from None


def _from_sheet(sheet: Sheet, selection: Selection, binary: bool) -> Table:
    header = find_header(sheet.name, sheet.preview, selection)
    sheet.marks = proven_marks(sheet)
    body = [row for row in sheet.preview[header.data_start :] if any(row)]
    seen = [list(filter(None, cells)) for cells in zip(*body, strict=False)]
    empty = [at + 1 for at, cells in enumerate(seen) if not cells]
    unnamed = {f"({n})" for n in empty} | {str(n) for n in empty if header.names[:1] == ["1"]}
    in_use = [name for name in header.names if name not in unnamed]
    values, needed = choose_columns(sheet.name, in_use, selection)
    positions, lone = {name: header.names.index(name) for name in needed}, len(in_use) == 1
    # Measurements are seldom wanted as text, which takes several times the memory.
    plain = usual_mark(sheet, selection) == "." and not selection.missing
    measured = [
        at
        for at, cells in enumerate(seen[: len(header.names)])
        if plain and all(map(is_number, cells)) and "." in "".join(cells)
    ]
    frame, labelled = _cells(sheet, header, positions, lone, measured)

    def reread(name: str) -> pl.DataFrame:
        return _cells(sheet, header, {name: positions[name]}, lone)[0]

    table = Table(sheet.name, frame, values, sheet, list(sheet.notes), reread)
    if labelled and selection.summaries != "keep":
        every, _ = _cells(sheet, header, {str(at): at for at in range(len(header.names))}, False)
        if len(rows := summary_rows(Table(sheet.name, every, (), sheet), selection)):
            table = table.only(~frame[ROW].is_in(rows.implode()))
            table.notes.append(f"Rows that summarise others are left out: {listed(rows)}.")
    if header.assumed:
        return settle_assumed_header(table, header.data_start, selection, binary)
    return table


def _cells(
    sheet: Sheet,
    header: Header,
    positions: dict[str, int],
    lone: bool,
    measured: Sequence[int] = (),
) -> tuple[pl.DataFrame, bool]:
    """The columns at `positions`, and whether any cell of the sheet could label a summary. Those
    at `measured` are floats, if they all prove to be bare numbers."""
    kinds = {name: pl.Float64 if at in measured else pl.String for name, at in positions.items()}
    parts = [pl.DataFrame(schema={ROW: pl.UInt32, **kinds})]
    row, labelled = header.data_start + 1, False
    anything = pl.any_horizontal(pl.all().is_not_null())
    for block in sheet.blocks(header.data_start, len(header.names), measured):
        # Most columns are bare numbers, which have no spaces to trim and no label among them.
        floats = [_floats(cells) for cells in block]
        bare = [each is not None for each in floats]
        if not all(bare[at] for at in measured):
            return _cells(sheet, header, positions, lone)
        chosen = {n: floats[at] if at in measured else block[:, at] for n, at in positions.items()}
        part = pl.DataFrame(chosen).with_row_index(ROW, row)
        if worded := [name for name, at in positions.items() if not bare[at]]:
            part = tidy_text(part, worded)
        # In a lone column a blank row is an empty cell, to be counted; elsewhere it is nothing.
        if not lone and part[:, 1].has_nulls():
            part = part.filter(tidy_text(block).select(filled=anything)["filled"])
        texts = (cells for cells, is_bare in zip(block, bare, strict=True) if not is_bare)
        labelled = labelled or (not lone and any(map(labelled_rows, texts)))
        parts.append(part)
        row += len(block)
    frame = pl.concat(parts, rechunk=False)
    if lone:
        filled = frame[:, 1].is_not_null().arg_true()
        frame = frame[filled[0] : filled[-1] + 1] if len(filled) else frame.clear()
    return frame, labelled


def _floats(cells: pl.Series) -> pl.Series | None:
    """None unless every cell is a bare number or empty."""
    floats = cells if cells.dtype == pl.Float64 else cells.cast(pl.Float64, strict=False)
    return (
        floats if floats.null_count() == cells.null_count() and not floats.is_nan().any() else None
    )


def _from_parquet(name: str, path: Path, selection: Selection) -> Table:
    try:
        file = pl.scan_parquet(path, glob=False)
        values, needed = choose_columns(name, file.collect_schema().names(), selection)
        return _typed(name, file.select(pl.selectors.by_name(needed)).collect(), values)
    except pl.exceptions.PolarsError:
        raise InputError(f"{name} is damaged or is not a Parquet file.") from None


def _bundled(name: str) -> dict[str, Any]:
    if name not in BUNDLED:
        raise unknown("scikit-learn data set", name, BUNDLED)
    from sklearn import datasets

    bunch = getattr(datasets, f"load_{name}")()
    target = bunch.target_names[bunch.target] if "target_names" in bunch else bunch.target
    return dict(zip(map(str, bunch.feature_names), bunch.data.T, strict=True)) | {"target": target}


def _from_object(name: str, data: Any, selection: Selection) -> Table:
    if isinstance(data, Mapping) or hasattr(data, "columns"):
        columns = {str(key): data[key] for key in getattr(data, "columns", data)}
    elif isinstance(data, np.ndarray) and data.ndim == 2:
        columns = {str(position + 1): column for position, column in enumerate(data.T)}
    elif hasattr(data, "__len__") and getattr(data, "ndim", 1) == 1:
        columns = {str(getattr(data, "name", None) or "1"): data}
    else:
        raise InputError("Give the data as a path, a list, an array, a Series or a DataFrame.")
    values, needed = choose_columns(name, list(columns), selection)
    series = [_series(column, columns[column]) for column in needed]
    if len({len(column) for column in series}) > 1:
        raise InputError("The data's columns differ in length.")
    return _typed(name, pl.DataFrame(series), values)


def _series(name: str, values: Any) -> pl.Series:
    if isinstance(values, pl.Series):
        return values.alias(name)
    if hasattr(values, "isna"):  # pandas
        if values.dtype.type is str:
            return pl.Series(name, values)
        if not isinstance(values.dtype, np.dtype) or values.dtype == object:
            values = values.to_numpy(object, na_value=None)
    if np.ma.isMaskedArray(values):
        values = values.tolist()
    if hasattr(values, "dtype") and values.dtype != object:
        return pl.Series(name, np.array(values))  # a copy, as the caller may change theirs
    cells = list(values)
    kinds = set(map(type, cells)) - {type(None)}
    if any(issubclass(kind, Sequence | np.ndarray) and not issubclass(kind, str) for kind in kinds):
        raise InputError("The data hold lists where single values belong. Give one flat list.")
    if kinds <= {float, int}:
        return pl.Series(name, cells, pl.Float64, strict=False)
    if kinds != {str}:
        cells = [None if cell is None or cell != cell else str(cell) for cell in cells]
    return pl.Series(name, cells, pl.String)


def _typed(name: str, frame: pl.DataFrame, values: tuple[str, ...]) -> Table:
    """Numbers stay numbers; everything else is text, as it would be in a file."""
    for column, kind in frame.schema.items():
        if kind.is_nested() or kind in (pl.Object, pl.Binary, pl.Duration):
            raise InputError(f"{name}: column {column} holds {kind}, not numbers or labels.")
    return Table(name, pl.DataFrame(list(map(_tidy, frame))).with_row_index(ROW, 1), values)


def _tidy(column: pl.Series) -> pl.Series:
    if column.dtype.is_float():
        return pl.Series(column.name, column.to_numpy(), nan_to_null=True)
    if column.dtype.is_numeric():
        return column
    return tidy_text(column.cast(pl.String).to_frame()).to_series()
