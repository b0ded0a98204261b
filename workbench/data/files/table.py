"""A table as it was read: only the columns that are needed, and where each row came from."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile

import polars as pl

from workbench.core.errors import InputError, listed, unknown
from workbench.data.selection import EveryColumn, Selection

from .sheet import Sheet

ROW = "\0row"


@dataclass(frozen=True)
class Table:
    name: str
    frame: pl.DataFrame
    """Text cells are trimmed, and null where empty. `ROW` numbers rows as a spreadsheet would."""
    value_columns: tuple[str, ...]
    sheet: Sheet | None = None
    notes: list[str] = field(default_factory=list)
    """What the user should know of how the cells were taken. Reading a column may add to it."""
    reread: Callable[[str], pl.DataFrame] | None = None
    """A column of the sheet as text, with `ROW`. Measurements are kept only as numbers."""

    @property
    def names(self) -> list[str]:
        return [name for name in self.frame.columns if name != ROW]

    def parsed(self, name: str) -> pl.Series:
        """As numbers if it is held so, and otherwise as text."""
        return self.frame[find_column(self.name, self.names, name)]

    def column(self, name: str) -> pl.Series:
        """As its source has it."""
        cells = self.parsed(name)
        if self.reread is None or cells.dtype == pl.String:
            return cells
        return self.reread(cells.name).filter(pl.col(ROW).is_in(self.frame[ROW].implode()))[:, 1]

    def only(self, rows: pl.Series) -> "Table":
        return replace(self, frame=self.frame.filter(rows))

    def refuse_any(self, bad: pl.Series, name: str, complaint: str) -> None:
        if bad.any():
            first, column = int(bad.arg_true()[0]), self.column(name)
            raise InputError(
                f'{self.name}, row {self.frame[ROW][first]}: "{str(column[first])[:80]}" in column '
                f"{column.name} {complaint}"
            )


def folded(name: str) -> str:
    """Without the differences of case, spacing and character width."""
    return " ".join(unicodedata.normalize("NFKC", name).split()).casefold()


def matching_columns(names: Sequence[str], wanted: str) -> list[str]:
    exact = [name for name in names if name == wanted]
    return exact or [name for name in names if folded(name) == folded(wanted)]


def find_column(table: str, names: Sequence[str], wanted: str) -> str:
    found = matching_columns(names, wanted)
    if not found:
        raise InputError(f"{table}: {unknown('column', wanted, names)}")
    if len(found) > 1:
        raise InputError(f'{table}: {len(found)} columns are called "{wanted}". Rename one.')
    return found[0]


def names_rows(name: str, names: Sequence[str]) -> bool:
    """Whether it is an unnamed column at the left, or what pandas and R call one."""
    leading = takewhile(re.compile(r"\(\d+\)").fullmatch, names)
    return name in leading or bool(re.fullmatch(r"Unnamed: 0|\.\.\.1|__index_level_\d__", name))


def choose_columns(
    table: str, names: Sequence[str], selection: Selection
) -> tuple[tuple[str, ...], list[str]]:
    """The columns that hold the observations, and all that have to be read."""
    helpers = [find_column(table, names, name) for name in selection.helper_columns]
    values = [find_column(table, names, name) for name in selection.value_columns]
    if len(set(values)) < len(values):
        raise InputError("A column is named twice.")
    if not values and not selection.successes:
        values = [find_column(table, names, name) for name in names if name not in helpers]
        if len(values) != 1 and not isinstance(selection, EveryColumn):
            values = [name for name in values if not names_rows(name, names)]
            if len(values) != 1:
                raise InputError(
                    f"{table} has the columns {listed(names)}. Choose one with --column."
                )
    return tuple(values), list(dict.fromkeys(values + helpers))


def tidy_text(frame: pl.DataFrame, only: list[str] | None = None) -> pl.DataFrame:
    chosen = pl.col(pl.String) if only is None else pl.selectors.by_name(only).as_expr()
    trimmed = chosen.str.strip_chars()
    return frame.with_columns(pl.when(trimmed != "").then(trimmed).name.keep())
