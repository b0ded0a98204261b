"""Where the header is in a sheet of cells, if there is one."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import dropwhile, zip_longest
from statistics import mode

import polars as pl

from workbench.core import InputError
from workbench.data.labels import is_known_pair
from workbench.data.selection import Selection

from .numbers import MISSING
from .sheet import Rows, is_measure, is_number
from .table import ROW, Table, matching_columns

_has_mark = re.compile("[.,]").search
_is_year = re.compile(r"(19|20)\d\d").fullmatch


@dataclass(frozen=True)
class Header:
    names: list[str]
    data_start: int
    """Counting from zero."""
    assumed: bool = False
    """A lone column of labels, whose first cell may be a name or a label."""


def _doubt(name: str, row: int, cells: str) -> InputError:
    return InputError(
        f'{name}, row {row}: "{cells[:80]}" could be a header or the first row of data. '
        "Say which with --header or --no-header."
    )


def _columns(rows: Rows) -> list[tuple[str, list[str]]]:
    """Each cell of the first row, with the values under it."""
    columns = [[cell for cell in cells if cell is not None] for cells in zip_longest(*rows)]
    gaps = {"", *MISSING}
    return [(top, [c for c in rest if c not in gaps]) for top, *rest in columns[: len(rows[0])]]


def is_text(cells: list[str]) -> bool:
    return not any(map(is_number, cells))


def _mostly(kind: Callable[[str], object], cells: list[str]) -> bool:
    return 2 * sum(map(bool, map(kind, cells))) > len(cells)


def holds_names(cells: list[str], selection: Selection) -> bool:
    """Whether the row has every column that options name. 1, 2 and so on may be positions."""
    wanted = selection.named_columns
    positions = set(wanted) <= {str(at + 1) for at in range(len(cells))}
    return not positions and all(matching_columns(cells, name) for name in wanted)


def is_headed(rows: Rows, selection: Selection) -> bool:
    """Whether the first row holds the names asked for, or text above a column of numbers."""
    return holds_names(rows[0], selection) or any(
        top not in ("", *MISSING, *(selection.missing or ())) and not is_measure(top)
        for top, values in _columns(rows)
        if _mostly(is_measure, values)
    )


def find_header(name: str, rows: Rows, selection: Selection) -> Header:
    filled = [at for at, row in enumerate(rows) if any(row)]
    if not filled:
        raise InputError(f"{name} has no data.")
    usual = mode(sum(map(bool, rows[at])) for at in reversed(filled))
    filled = list(dropwhile(lambda at: _is_title(rows[at:], usual), filled)) or filled
    for at in filled if selection.header is not False else ():
        if holds_names(rows[at], selection):
            return Header(_named(rows[at]), at + 1)
        if not is_text(rows[at]) and sum(map(bool, rows[at])) >= usual:
            break  # the data have begun
    first, table = filled[0], [rows[at] for at in filled]
    has_header = _is_header(table, selection) if selection.header is None else selection.header
    if has_header is None:
        raise _doubt(name, first + 1, ", ".join(table[0]))
    if not has_header:
        return Header([str(at + 1) for at in range(len(table[0]))], first)
    lone_text = len(table[0]) == 1 and not any(is_measure(row[0]) for row in table[1:])
    return Header(_named(table[0]), first + 1, assumed=lone_text and selection.header is None)


def _named(cells: list[str]) -> list[str]:
    return [cell or f"({at + 1})" for at, cell in enumerate(cells)]


def _is_title(rows: Rows, usual: int) -> bool:
    """A comment, one cell of text above a wider table, or a phrase set off above a lone column."""
    row, *later = filter(any, rows)
    (text, *others), below = filter(None, row), later[0] if later else []
    if re.match(r"sep=.?$|# ", text):
        return not (others and len(row) == len(below) and not is_text(below))
    if others or is_number(text) or not later:
        return False
    if usual > 1:  # unless it is the one name in a header, as beside row names
        header = len(row) == len(below) and any(rows[1])
        return not header or (row[0] == text and (len(row) > 2 or is_text(below)))
    unique = row not in later and below not in later[1:]
    return " " in text and not any(rows[1]) and unique and not any(map(is_measure, below))


def _is_header(rows: Rows, selection: Selection) -> bool | None:
    """None where the first row can be read both ways."""
    cells, columns, wanted = rows[0], _columns(rows), set(selection.named_columns)
    numbers = [(top, values) for top, values in columns if is_number(top)]
    texts = [(top, values) for top, values in columns if top and not is_measure(top)]
    unique = any(top not in (*values, *MISSING) for top, values in texts)
    # The names asked for are not in the row, so they may be the positions of a file without any.
    text_header = None if wanted and all(map(str.isdecimal, wanted)) else True
    if not cells[0] and 0 < len(columns[0][1]) == len(rows) - 1:
        by_pandas = cells[1] == "0" or columns[0][1][:2] == ["0", "1"]
        return by_pandas or not numbers or _stand_apart(numbers) or None
    if is_headed(rows, selection):
        return None if any("." in top for top, _ in numbers) else True
    if any(is_measure(top) and not is_number(top) and _mostly(is_number, v) for top, v in columns):
        return True if len(cells) > 1 and not numbers else None
    if numbers and _stand_apart(numbers):
        return text_header if unique else None
    if len(texts) < sum(map(bool, cells)):
        return None if unique and wanted & set(cells) else False
    return cells[0] not in MISSING if len(cells) == 1 else unique and text_header


def _stand_apart(numbers: list[tuple[str, list[str]]]) -> bool:
    """Whether they look like names: 0, 1, 2, or whole numbers unlike the values under them."""

    def apart(top: str, cells: list[str]) -> bool:
        values = pl.Series(cells, dtype=pl.String).cast(pl.Float64, strict=False).drop_nulls()
        low, high = min(values, default=0), max(values, default=0)
        far = abs(float(top) - (low + high) / 2) > (high - low) / 2 + max(high - low, 1)
        if len(values) >= 5 and (far or all(map(_has_mark, cells))):
            return True
        year = _is_year(top) and cells and not _mostly(_is_year, cells)
        return bool(year) or ((top == "0" or len(numbers) > 1) and _mostly(_has_mark, cells))

    tops = [top for top, _ in numbers]
    counts = tops == list(map(str, range(max(len(tops), 2))))
    return counts or all(top.isdecimal() and apart(top, cells) for top, cells in numbers)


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
    return replace(table, notes=[*table.notes, note])
