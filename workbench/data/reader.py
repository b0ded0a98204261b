"""The one way in for data: files, standard input, scikit-learn's sets and Python objects."""

import os
import re
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from workbench.core.errors import InputError, unknown

from .delimited import Delimited
from .header import Rows, find_header, settle_assumed_header
from .selection import Selection
from .table import ROW, Table, choose_columns, tidy_text
from .workbook import Workbook

BUNDLED_PREFIX = "sklearn:"
BUNDLED = ("iris", "wine", "digits", "breast_cancer", "diabetes")
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_TOTAL = re.compile(r"(grand |sub)?(totals?|sum|mean|average):?", re.IGNORECASE)


def read_table(source: Any, selection: Selection, binary: bool = False) -> Table:
    """`binary` says that a column holds two labels at most, which helps to tell its header."""
    if not isinstance(source, str | os.PathLike):
        return _from_object("the data", source, selection)
    name = str(source)
    if name.startswith(BUNDLED_PREFIX):
        return _from_object(name, _bundled(name.removeprefix(BUNDLED_PREFIX)), selection)
    if name == "-":
        sheet = Delimited("standard input", sys.stdin.buffer.read(), selection)
        return _from_sheet(sheet.name, sheet, selection, binary)
    path = Path(source).expanduser()
    try:
        if path.suffix.lower() in (".parquet", ".pq"):
            return _from_parquet(name, path, selection)
        if path.suffix.lower() in WORKBOOKS and path.stat():
            return _from_sheet(name, Workbook(name, path, selection), selection, binary)
        # A pipe can be read only once.
        content = path if path.is_file() else path.read_bytes()
        return _from_sheet(name, Delimited(name, content, selection), selection, binary)
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror or error}.") from None


def _from_sheet(
    name: str, sheet: Delimited | Workbook, selection: Selection, binary: bool
) -> Table:
    header = find_header(name, sheet.preview, selection)
    body = [row for row in sheet.preview[header.data_start :] if any(row)]
    in_use = [
        column
        for position, column in enumerate(header.names)
        if column not in (f"({position + 1})", str(position + 1))
        or any(row[position : position + 1] != [""] for row in body)
    ]
    values, needed = choose_columns(name, in_use, selection)
    picked = [pl.nth(header.names.index(column) + 1).alias(column) for column in needed]
    # In a lone column a blank row is an empty cell, to be counted; elsewhere it is nothing.
    keep = pl.any_horizontal(pl.exclude(ROW).is_not_null()) | (len(in_use) == 1)
    parts = [pl.DataFrame(schema={ROW: pl.UInt32} | dict.fromkeys(needed, pl.String))]
    row = header.data_start + 1
    last_rows = pl.DataFrame()
    for block in sheet.blocks(header):
        kept = tidy_text(block).with_row_index(ROW, row).filter(keep)
        parts.append(kept.select(ROW, *picked))
        last_rows = kept[-3:] if len(kept) else last_rows
        row += len(block)
    if len(in_use) > 1:
        _refuse_totals(name, last_rows, body)
    frame = pl.concat(parts, rechunk=False)
    if len(in_use) == 1:
        filled = frame[needed[0]].is_not_null().arg_true()
        frame = frame[filled[0] : filled[-1] + 1] if len(filled) else frame.clear()
    table = Table(name, frame, values, sheet.delimiter, tuple(cell for row in body for cell in row))
    for column in needed:
        cells = frame[column]
        swallowed = cells.str.contains("\n", literal=True)
        table.refuse_any(swallowed, cells, "runs over several lines. Is a closing quote missing?")
    if header.assumed:
        return settle_assumed_header(table, header.data_start, selection, binary)
    return table


def _refuse_totals(name: str, last_rows: pl.DataFrame, first_rows: Rows) -> None:
    """A spreadsheet's closing total would pass for one more observation."""
    for row, *cells in last_rows.iter_rows():
        for cell in filter(_TOTAL.fullmatch, filter(None, cells)):
            if sum(cell in other for other in first_rows) < 2:
                raise InputError(
                    f'{name}, row {row}: "{cell}" marks a summary of the other rows. Remove that '
                    f"row."
                )


def _from_parquet(name: str, path: Path, selection: Selection) -> Table:
    try:
        values, needed = choose_columns(name, list(pl.read_parquet_schema(path)), selection)
        return _typed(name, pl.read_parquet(path, columns=needed, glob=False), values)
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
