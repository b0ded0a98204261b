"""Which columns count as measurements when the user names none.

A column that numbers the rows would pass for one, and in a file sorted by class it gives the
class away.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import polars as pl

from workbench.core import InputError

from .files.table import Table, folded, names_rows
from .selection import Selection

SHORTEST_COUNT = 20


def with_features(table: Table, names: Sequence[str], selection: Selection) -> Table:
    """The table with those of `names` that are measurements as its value columns."""
    excluded = {table.parsed(name).name for name in selection.exclude or ()}
    kept = [name for name in names if name not in excluded]
    notes = list(table.notes)
    for name in [] if selection.column or len(kept) < 2 else kept.copy():
        cells = table.frame[name]
        if len(cells) and cells.null_count() == len(cells):
            kept.remove(name)
            notes.append(f'Column "{name}" is empty, so it is left out.')
        elif names_rows(name, names) or (folded(name) == "id" and cells.is_unique().all()):
            kept.remove(name)
            notes.append(
                f'Column "{name}" names the rows, so it is left out. --column can name it.'
            )
        elif not name.isdecimal() and _counts_rows(cells):
            raise InputError(
                f'{table.name}: column "{name}" goes up by one in every row. If it only numbers '
                f'them, give --exclude "{name}". If it is a measurement, name the columns to use '
                "with --column."
            )
    if not kept:
        raise InputError(f"{table.name}: no column is left to fit.")
    return replace(table, value_columns=tuple(kept), notes=notes)


def _counts_rows(cells: pl.Series) -> bool:
    def counts(some: pl.Series) -> bool:
        return bool((some.cast(pl.Float64, strict=False).diff()[1:] == 1).all(ignore_nulls=False))

    shortest = 3 if cells.name.startswith("(") else SHORTEST_COUNT
    return len(cells) >= shortest and counts(cells[:3]) and counts(cells)


@contextmanager
def offering_exclusion(selection: Selection) -> Iterator[None]:
    """A faulty cell may be in a column that the user never meant to be read."""
    try:
        yield
    except InputError as error:
        if selection.column or selection.x:
            raise
        raise InputError(f"{error} To leave a column out, give --exclude.") from None
