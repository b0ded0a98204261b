"""A column as numbers."""

import numpy as np
import polars as pl

from workbench.core import Numbers, limits
from workbench.data.selection import Selection

from .sheet import Sheet, is_number
from .table import Table

MISSING = ("NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None")
NO_VALUE = "#FORMULA!"
"""Stands for a formula whose result the workbook does not hold."""
_UNIT = r"^[-+]?(\p{Sc})|\d\s*([%‰°\p{Sc}\p{L}]\D*)$"
_TYPED = dict(zip("−－．０１２３４５６７８９", "--.0123456789", strict=True))
_OTHER_MARK = {".": ",", ",": "."}


def read_numbers(table: Table, name: str, selection: Selection, layout: Numbers) -> pl.Series:
    """Floats, with null for a missing value."""
    numbers = parse_numbers(table, name, selection)
    if selection.missing:
        codes = pl.Series(selection.missing).cast(pl.Float64, strict=False).drop_nulls()
        numbers = numbers.set(numbers.is_in(codes.implode()).fill_null(False), None)

    # The two ends clear most columns, and only a faulty one is searched for its row.
    values = numbers.drop_nulls().to_numpy()
    low, high = values.min(initial=np.inf), values.max(initial=-np.inf)
    if not (low >= -limits.MAGNITUDE and high <= limits.MAGNITUDE):
        table.refuse_any(~numbers.is_finite(), name, "is not a finite number.")
        too_large = numbers.abs() > limits.MAGNITUDE
        table.refuse_any(too_large, name, "is beyond ±1e100. Rescale the column.")
    if max(-low, high) <= 1 / limits.MAGNITUDE:
        complaint = "is under 1e-100, as are the rest. Rescale the column."
        table.refuse_any(numbers != 0, name, complaint)
    if low < layout.lower:
        table.refuse_any(numbers < layout.lower, name, f"is below {layout.lower:g}.")
    if layout.open and low == layout.lower:
        table.refuse_any(numbers == layout.lower, name, f"is not above {layout.lower:g}.")
    if layout.whole and (values != np.floor(values)).any():
        table.refuse_any(numbers % 1 != 0, name, "is not a whole number.")
    return numbers


def refuse_errors(table: Table, cells: pl.Series, among: pl.Series, selection: Selection) -> None:
    """A spreadsheet's error cell is neither a value nor a gap."""
    for error in among.filter(among.cast(pl.String).str.contains(r"^#([A-Z/0_]+!|NAME\?)$")):
        advice = f'is an error. Mend it, or give --missing "{error}".'
        if error == NO_VALUE:
            advice = "is a formula with no stored value. Open the workbook and save it."
        if error not in (selection.missing or ()):
            table.refuse_any(cells == error, cells.name, advice)


def usual_mark(sheet: Sheet | None, selection: Selection) -> str:
    """The decimal mark to expect. Between semicolons it may be either, or unknown."""
    shown, semicolons = (sheet.marks, sheet.delimiter == ";") if sheet else ("", False)
    return selection.decimal or (shown if semicolons else shown[:1] or ".")


def parse_numbers(table: Table, name: str, selection: Selection) -> pl.Series:
    cells, sheet = table.parsed(name), table.sheet
    if cells.dtype != pl.String:
        return cells if cells.dtype == pl.Float64 else cells.cast(pl.Float64)
    usual = usual_mark(sheet, selection)
    text = cells.set(cells.is_in([*MISSING, *(selection.missing or ())]).fill_null(False), None)
    plain = text.cast(pl.Float64, strict=False)
    if plain.null_count() == text.null_count() and usual == ".":
        return plain
    stored = text.is_in(sheet.stored.implode() if sheet else []).fill_null(False)
    text, unit = _without_unit(text.str.replace_many(_TYPED))
    text = text.set(stored, None)
    readings = {}
    for mark in selection.decimal or (",." if usual == "," else ".,"):
        readings[mark] = _read(text, mark)
        # Other columns may prove the mark, though 1,5 could be a list but for semicolons.
        proven = sheet and mark == sheet.marks and (sheet.delimiter == ";" or mark == ".")
        if (proven or unit in ("$", "£")) and readings[mark].count() == text.count():
            break
    mark = min(readings, key=lambda mark: readings[mark].null_count())
    if (unread := readings[mark].is_null() & text.is_not_null()).any():
        refuse_errors(table, cells, text, selection)
        advice = f'does not fit "{mark}" as the decimal mark. Keep to one, or give --decimal.'
        table.refuse_any(unread & text.str.contains(r"^[-+]?\d[\d.,]+$"), name, advice)
        advice = "is not a number. Mend it, or name it with --missing if it marks a missing value."
        table.refuse_any(unread, name, advice)
    if (other := readings.get(_OTHER_MARK[mark])) is not None and other.count() == text.count():
        advice = 'could hold a decimal mark or a thousands separator. Give --decimal "," or ".".'
        expected = text.str.contains(usual if len(usual) == 1 else "\0", literal=True)
        table.refuse_any((other != readings[mark]) & ~expected, name, advice)
    numbers = plain.zip_with(stored, readings[mark])
    if unit:
        cell, number = cells.filter(numbers.is_not_null())[0], numbers.drop_nulls()[0]
        table.notes.append(f'Column {name} is in {unit}: "{cell}" is read as {number:.15g}.')
    return numbers


def _read(text: pl.Series, mark: str) -> pl.Series:
    """The numbers if `mark` is the decimal one, and null for a cell that then is none."""
    other = _OTHER_MARK[mark]
    separator = rf"[{other} \xa0\u202f']"
    grouped = text.str.contains(rf"^[-+]?[1-9]\d{{0,2}}({separator}\d{{3}})+([{mark}]\d*)?$")
    text = text.str.replace_all(separator, "").zip_with(grouped, text) if grouped.any() else text
    numbers = text.str.replace(mark, ".", literal=True).cast(pl.Float64, strict=False)
    return numbers.set(text.str.contains(other, literal=True).fill_null(False), None)


def proven_marks(sheet: Sheet) -> str:
    cells = pl.Series([cell for row in sheet.preview for cell in row], dtype=pl.String)
    cells = cells.filter(~cells.is_in(sheet.stored.implode()))
    point, comma = (_read(cells, mark).is_not_null() for mark in ".,")
    # R's write.csv2 is known by the empty cell above its row names, and has no point in a number.
    pointed = any("." in cell for cell in filter(is_number, cells))
    by_r = sheet.delimiter == ";" and cells[:1].to_list() == [""] and not pointed
    return "." * (point & ~comma).any() + "," * (by_r or (comma & ~point).any())


def _without_unit(text: pl.Series) -> tuple[pl.Series, str]:
    """Takes off a unit that every value has."""
    if text.drop_nulls().head(1).str.contains(_UNIT).any():
        units = text.str.extract(_UNIT, 1).fill_null(text.str.extract(_UNIT, 2))
        if (units := units.filter(text.is_not_null())).n_unique() == 1:
            return text.str.replace(rf"\s*{pl.escape_regex(units[0])}\s*", ""), units[0]
    return text, ""
