"""A column as numbers."""

import numpy as np
import polars as pl

from workbench.core import Numbers, limits

from .selection import Selection
from .table import Table

MISSING = ("NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None")
FEWEST_SUMMED = 5
_OTHER_MARK = {".": ",", ",": "."}


def read_numbers(table: Table, name: str, selection: Selection, layout: Numbers) -> pl.Series:
    """Floats, with null for a missing value."""
    cells, numbers = table.column(name), parse_numbers(table, name, selection)
    if selection.missing:
        codes = pl.Series(selection.missing).cast(pl.Float64, strict=False).drop_nulls()
        numbers = numbers.set(numbers.is_in(codes.implode()).fill_null(False), None)

    # The two ends clear most columns, and only a faulty one is searched for its row.
    values = numbers.drop_nulls().to_numpy()
    low, high = values.min(initial=np.inf), values.max(initial=-np.inf)
    if not (low >= -limits.MAGNITUDE and high <= limits.MAGNITUDE):
        table.refuse_any(~numbers.is_finite(), cells, "is not a finite number.")
        too_large = numbers.abs() > limits.MAGNITUDE
        table.refuse_any(too_large, cells, "is beyond ±1e100. Rescale the column.")
    if max(-low, high) <= 1 / limits.MAGNITUDE:
        complaint = "is under 1e-100, as are the rest. Rescale the column."
        table.refuse_any(numbers != 0, cells, complaint)
    if low < layout.lower:
        table.refuse_any(numbers < layout.lower, cells, f"is below {layout.lower:g}.")
    if layout.open and low == layout.lower:
        table.refuse_any(numbers == layout.lower, cells, f"is not above {layout.lower:g}.")
    if layout.whole and (values != np.floor(values)).any():
        table.refuse_any(numbers % 1 != 0, cells, "is not a whole number.")
    return numbers


def refuse_closing_sum(table: Table, numbers: pl.Series) -> None:
    """A spreadsheet's total, with no label to give it away."""
    values = numbers.drop_nulls().to_numpy()
    if np.count_nonzero(values) <= FEWEST_SUMMED:
        return
    rest, last = values[:-1], values[-1]
    # Where signs differ, or one value is most of the sum, a match may be chance.
    if np.isclose(last, rest.sum(), rtol=1e-9, atol=0) and abs(last) > 2 * np.abs(rest).max():
        table.refuse_any(
            numbers == last,
            table.frame[numbers.name],
            "is the sum of the values above it. If it is a total, remove that row; if it is a "
            "value, move it up.",
        )


def parse_numbers(table: Table, name: str, selection: Selection) -> pl.Series:
    cells = table.column(name)
    if cells.dtype != pl.String:
        return cells if cells.dtype == pl.Float64 else cells.cast(pl.Float64)
    marked = cells.is_in([*MISSING, *(selection.missing or ())]).fill_null(False)
    text = cells.set(marked, None) if marked.any() else cells
    numbers = text.cast(pl.Float64, strict=False)
    plain = numbers.null_count() == text.null_count()
    if plain and selection.decimal != "," and table.delimiter != ";":
        return numbers
    text = text.str.replace("−", "-", literal=True)
    decimal = selection.decimal or _decimal_mark(table, text)
    thousands = _OTHER_MARK[decimal]
    grouped = text.str.contains(
        rf"^[-+]?[1-9]\d{{0,2}}([{thousands} \xa0\u202f']\d{{3}})+([{decimal}]\d*)?$"
    )
    text = text.str.replace_all(rf"[{thousands} \xa0\u202f']", "").zip_with(grouped, text)
    numbers = text.str.replace(decimal, ".", literal=True).cast(pl.Float64, strict=False)
    stray = text.str.contains(thousands, literal=True)
    table.refuse_any(
        stray & text.str.contains(r"^[-+]?[\d.,]+$"),
        cells,
        f'does not fit "{decimal}" as the decimal mark. Use one mark throughout, or give '
        f"--decimal.",
    )
    table.refuse_any(
        stray | (numbers.is_null() & text.is_not_null()),
        cells,
        "is not a number. Mend it, or name it with --missing if it marks a missing value.",
    )
    return numbers


def _proven_marks(text: pl.Series) -> list[str]:
    """The marks that some cell uses where a thousands separator cannot stand."""

    def proves(mark: str) -> bool:
        ends_number = text.str.contains(
            rf"^[-+]?[\d{_OTHER_MARK[mark]} ]*[{mark}]\d+([eE][-+]?\d+)?$"
        )
        could_group = text.str.contains(rf"^[-+]?[1-9]\d{{0,2}}[{mark}]\d{{3}}$")
        other_groups = text.str.contains(rf"^[-+]?\d{{1,3}}([{_OTHER_MARK[mark]}]\d{{3}}){{2,}}$")
        return bool(((ends_number & ~could_group) | other_groups).any())

    return [mark for mark in ".," if proves(mark)]


def _decimal_mark(table: Table, text: pl.Series) -> str:
    if proven := _proven_marks(text):
        return proven[0]
    if table.delimiter == ";":
        elsewhere = _proven_marks(pl.Series(table.first_cells, dtype=pl.String))
        if len(elsewhere) == 1:
            return elsewhere[0]
    marks = "[.,]" if table.delimiter == ";" else ","
    table.refuse_any(
        text.str.contains(rf"^[-+]?\d+{marks}\d{{3}}$"),
        text,
        "is ambiguous: its mark could be a decimal or a thousands separator. Name the decimal mark "
        'with --decimal "," or --decimal ".".',
    )
    return "."
