"""Where the header is in a sheet of cells, if there is one."""

import re
from collections import Counter
from dataclasses import dataclass, replace

import polars as pl

from workbench.core import InputError

from .labels import is_known_pair
from .numbers import MISSING
from .selection import Selection
from .table import ROW, Table, matching_columns

PREVIEW_ROWS = 200
_NUMBER = re.compile(r"[-+−]?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?")
_PREAMBLE = re.compile(r"sep=.?,*$|#\s[^,]*,*$")
"""Excel's delimiter line, or a comment."""

type Rows = list[list[str]]


@dataclass(frozen=True)
class Header:
    names: list[str]
    data_start: int
    """Counting from zero."""
    assumed: bool = False
    """A lone column of labels, whose first cell may be a name or a label."""


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def _is_name(cell: str) -> bool:
    return bool(cell) and not is_number(cell) and cell not in MISSING


def _doubt(name: str, row: int, cell: str) -> InputError:
    return InputError(
        f'{name}, row {row}: "{cell}" could be the name of the column or its first value. '
        "Say which with --header or --no-header."
    )


def find_header(name: str, rows: Rows, selection: Selection) -> Header:
    filled = {index: row for index, row in enumerate(rows) if any(row)}
    while len(filled) > 1 and _PREAMBLE.match(",".join(next(iter(filled.values())))):
        del filled[min(filled)]
    if not filled:
        raise InputError(f"{name} has no data.")
    if named := _row_with_names(filled, selection):
        return named

    counts = Counter(sum(map(bool, row)) for row in filled.values())
    usual = max(counts, key=lambda count: (counts[count], count))
    # A title fills one cell of a wider table.
    first = next(index for index, row in filled.items() if sum(map(bool, row)) >= min(usual, 2))
    if usual == 1:
        first = _after_title(filled, first)
    cells = rows[first]
    later = [row for index, row in filled.items() if index > first]
    if selection.header is not None:
        has_header = selection.header
    elif len(cells) > 1:
        has_header = _names_the_columns(cells, later)
    else:
        has_header = _is_name(cells[0]) and cells[0].lower().lstrip("+-") not in ("inf", "infinity")
        values = [row[0] for row in later]
        odd = re.match(r"[-+]?\d", cells[0]) if has_header else _stands_apart(cells[0], values)
        if odd and all(map(is_number, values)):
            raise _doubt(name, first + 1, cells[0])
    if not has_header:
        return Header([str(position + 1) for position in range(len(cells))], first)
    lone_text = len(cells) == 1 and not any(is_number(row[0]) for row in later)
    return Header(_named(cells), first + 1, assumed=lone_text and selection.header is None)


def _named(cells: list[str]) -> list[str]:
    return [cell or f"({position + 1})" for position, cell in enumerate(cells)]


def _row_with_names(filled: dict[int, list[str]], selection: Selection) -> Header | None:
    wanted = selection.named_columns
    width = max(map(len, filled.values()))
    positions = {str(position + 1) for position in range(width)}
    if selection.header is False or set(wanted) <= positions:
        return None
    usual = Counter(sum(map(bool, row)) for row in filled.values()).most_common(1)[0][0]
    for index, row in filled.items():
        if sum(map(bool, row)) >= min(usual, 2) and all(matching_columns(row, w) for w in wanted):
            return Header(_named(row), index + 1)
        if any(map(is_number, row)) and sum(map(bool, row)) >= max(usual, width // 2 + 1):
            break  # the data have begun
    return None


def _after_title(filled: dict[int, list[str]], first: int) -> int:
    """In a lone column, a title is a sentence with a blank row under it."""
    start = first
    for index in list(filled)[:6]:
        text = next(filter(None, filled[index]))
        if not _is_name(text) or " " not in text:
            break
        following = next((later for later in filled if later > index), index + 1)
        repeated = sum(text in row for row in filled.values()) > 1
        if following > index + 1 and not repeated and _is_name("".join(filled[following])):
            start = following
    return start


def _names_the_columns(cells: list[str], later: Rows) -> bool:
    """A first row of names holds text that its column does not repeat."""
    columns = [[row[at] for row in later if at < len(row)] for at in range(len(cells))]
    return any(
        _is_name(cell) and cell not in rest for cell, rest in zip(cells, columns, strict=True)
    )


def _stands_apart(cell: str, later: list[str]) -> bool:
    """A whole number far from the values under it, such as a year, may be a name."""
    values = (
        pl.Series(later, dtype=pl.String).cast(pl.Float64, strict=False).drop_nulls().to_numpy()
    )
    if not cell.isdecimal() or len(values) < 5:
        return False
    reach = max(values.max() - values.min(), 1 if (values % 1 == 0).all() else 0)
    return not values.min() - reach <= float(cell) <= values.max() + reach


def settle_assumed_header(table: Table, row: int, selection: Selection, binary: bool) -> Table:
    """Give a lone column of labels its first cell back if that is a label too."""
    (name,) = table.value_columns
    counts = table.frame[name].drop_nulls().str.to_lowercase().value_counts(name=ROW)
    labels, first = set(counts[name]), name.lower()
    declared = {label.lower() for label in (*selection.categories, selection.success or "")}
    if first in labels | declared or is_known_pair(labels | {first}):
        restored = pl.DataFrame({ROW: [row], name: [name]}, schema=table.frame.schema)
        frame = pl.concat([restored, table.frame]).rename({name: "1"})
        return replace(table, frame=frame, value_columns=("1",))
    # Where every other label recurs in a long column, one that does not is no label.
    all_recur = len(table.frame) >= 20 and len(labels) > 1 and bool((counts[ROW] > 1).all())
    complete = selection.categories or (binary and (len(labels) > 1 or is_known_pair(labels)))
    if labels and not (complete or all_recur):
        raise _doubt(table.name, row, name)
    note = f'Row {row}, "{name}", was read as the header. If it is a value, give --no-header.'
    return replace(table, notes=(*table.notes, note))
