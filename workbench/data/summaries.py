"""Totals, means and the like, which would pass for observations."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from workbench.core import Array, InputError

from .numbers import parse_numbers
from .selection import Selection
from .table import ROW, Table

_STATISTICS: list[tuple[str, Callable[[Array], Any]]] = [
    ("(sub)?totals?|sum|summe|gesamt|^all$|overall", np.sum),
    ("mean|average|avg|mittelwert|^all$|overall", np.mean),
    ("median", np.median),
    ("sd|std|stdev|stddev|deviation", np.std),
    ("sd|std|stdev|stddev|deviation", partial(np.std, ddof=1)),
    ("var|variance", partial(np.var, ddof=1)),
    ("se|sem|error", lambda x: np.std(x, ddof=1) / len(x) ** 0.5),
    ("min|minimum", np.min),
    ("max|maximum", np.max),
    ("count|^n$", len),
]
_LABEL = rf"(?i-u)\b({'|'.join(words for words, _ in _STATISTICS)})\b"
_is_total = re.compile(r"(?i)\b((sub)?totals?|sum|summe|gesamt)\b").search
FEWEST_SUMMED = 5


def labelled_rows(cells: pl.Series) -> dict[str, Array]:
    """Where each label of a summary stands. One that fills three rows running is a category."""
    if not (hits := cells.str.contains(_LABEL)).any():
        return {}
    found = cells.to_frame("label").with_row_index().filter(hits).partition_by("label")
    rows = {part["label"][0]: part["index"].to_numpy() for part in found}
    return {label: at for label, at in rows.items() if not (at[2:] - at[:-2] == 2).any()}


def summary_rows(table: Table, selection: Selection) -> pl.Series:
    """Of a table with all its columns, the rows whose numbers are what their label says."""
    labels = sorted(map(labelled_rows, table.frame.drop(ROW)), key=_row_count, reverse=True)
    gaps = selection.model_copy(update={"missing": (*chain(*labels), *(selection.missing or ()))})
    columns = []
    for name in table.names:
        with suppress(InputError):  # a column of text
            columns.append(parse_numbers(table, name, gaps).to_numpy())
    found = np.zeros(len(table.frame), bool)
    columns = [column for column in columns if not (np.diff(column) == 1).all()]
    numbers = np.column_stack([found * np.nan, *columns])
    for rows_of in filter(None, labels):  # subtotals first: the grand total may be further left
        data = np.setdiff1d(np.flatnonzero(~found), np.concatenate([*rows_of.values()]), True)
        runs = np.split(data, np.flatnonzero(np.diff(data) > 1) + 1)
        votes = {
            label: np.mean([_agrees(label, row, numbers, runs) for row in rows[:20]])
            for label, rows in rows_of.items()
        }
        for label, rows in rows_of.items():
            total, last = _is_total(label), rows[-1] == len(found) - 1
            if votes[label] <= 0.5 and not (total and last and len(rows) == 1):
                continue
            # A lone mean may agree by chance, unless it closes the table and has decimals.
            telling = total or sum(votes.values()) >= 2 or (last and any(numbers[-1] % 1 > 0))
            if not (votes[label] == 1 and telling) and selection.summaries is None:
                raise InputError(
                    f'{table.name}, row {table.frame[ROW][int(rows[0])]}: "{label}" could mark a '
                    "summary of other rows or an observation. Give --summaries drop to leave it "
                    "out, or --summaries keep to count it."
                )
            found[rows] = True
    return table.frame[ROW].filter(found)


def _row_count(rows_of: dict[str, Array]) -> int:
    return sum(map(len, rows_of.values()))


def _agrees(label: str, row: int, numbers: Array, runs: list[Array]) -> bool:
    """Whether the row, to its rounding, summarises the run of rows above it, the next, or all."""
    after = sum(run[0] < row for run in runs if len(run))
    named = [f for words, f in _STATISTICS if re.search(rf"(?i)\b({words})\b", label)]
    for span in (*runs[max(after - 1, 0) : after + 1], np.concatenate(runs)):
        agreed = []
        for cell, column in zip(numbers[row], numbers[span].T, strict=True):
            if np.isfinite(cell) and len(values := column[np.isfinite(column)]):
                said = np.array([f(values) for f in named if len(values) > 1 or f is np.sum], float)
                rounded = np.any([said.round(digits) == cell for digits in range(6)], axis=0)
                agreed.append(any(abs(said - cell) <= np.where(rounded, 0.1, 1e-6) * abs(cell)))
        # A total's row may hold a rate or a mean beside its sums.
        if any(agreed) and (all(agreed) or (_is_total(label) and len(span) > 1)):
            return True
    return False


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
            "is the sum of the values above it. Remove a total, or give --summaries keep.",
        )
