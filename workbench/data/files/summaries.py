"""Totals, means and the like, which would pass for observations."""

import re
from bisect import bisect
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from workbench.core import Array, InputError
from workbench.data.selection import Selection

from .numbers import parse_numbers
from .table import ROW, Table

_TOTAL, _SD = "(sub)?totals?|sum|summe|gesamt", "sd|std|stdev|stddev|deviation"
_STATISTICS: list[tuple[str, Callable[[Array], Any]]] = [
    (f"{_TOTAL}|^all$|overall", np.sum),
    ("mean|average|avg|mittelwert|^all$|overall", np.mean),
    ("median|^50%", np.median),
    ("^25%", partial(np.percentile, q=25)),
    ("^75%", partial(np.percentile, q=75)),
    (_SD, np.std),
    (_SD, partial(np.std, ddof=1)),
    ("var|variance", partial(np.var, ddof=1)),
    ("se|sem|error", lambda x: np.std(x, ddof=1) / len(x) ** 0.5),
    ("min|minimum", np.min),
    ("max|maximum", np.max),
    ("count|^n$", len),
]
_LABEL = rf"(?i-u)\b({'|'.join(words for words, _ in _STATISTICS)})(\b|$)"
_is_total = re.compile(rf"(?i)\b({_TOTAL})\b").search
_is_bare_total = re.compile(rf"(?i)(grand )?({_TOTAL})\W*(\(.*\))?").fullmatch
FEW, FEWEST_SUMMED = 20, 5


def labelled_rows(cells: pl.Series) -> dict[str, Array]:
    """Where each label stands that may mark a summary."""
    if not (hits := cells.str.contains(_LABEL)).any():
        return {}
    found = cells.to_frame("label").with_row_index().filter(hits).partition_by("label")
    rows = {part["label"][0]: part["index"].to_numpy() for part in found}
    padded = np.pad(hits.fill_null(False).to_numpy(), 1)

    def is_category(label: str, at: Array) -> bool:
        if re.fullmatch(r"[nN]|\d+%", label):  # these count only beside another summary
            return 1 in np.diff(at) or not (padded[at] | padded[at + 2]).all()
        return len(at) > FEW and 1 in np.diff(at) and not _is_total(label)

    return {label: at for label, at in rows.items() if not is_category(label, at)}


def summary_rows(table: Table, selection: Selection) -> pl.Series:
    """Of a table with all its columns, the rows whose numbers are what their label says."""
    labels = {name: labelled_rows(table.frame[name]) for name in table.names}
    missing = (*chain(*labels.values()), *(selection.missing or ()))
    gaps, columns = selection.model_copy(update={"missing": missing}), {}
    for name in table.names:
        with suppress(InputError):  # a column of text
            columns[name] = parse_numbers(table, name, gaps).to_numpy()
    found = np.zeros(len(table.frame), bool)
    measured = [column for column in columns.values() if (np.diff(column) != 1).any()]
    numbers = np.column_stack([found * np.nan, *measured])
    sizes = {name: sum(map(len, rows.values())) for name, rows in labels.items() if rows}
    # Subtotals go first, as the grand total's label may stand in another column.
    for name in sorted(sizes, key=lambda name: -sizes[name]):
        data = np.setdiff1d(np.flatnonzero(~found), np.concatenate([*labels[name].values()]), True)
        texts = table.frame.with_columns(pl.lit(0).alias(each) for each in {ROW, name, *columns})
        votes = _votes(labels[name], numbers, data, texts.hash_rows().to_numpy())
        for label, rows in labels[name].items():
            outer = len(rows) == 1 and rows[0] in (0, len(found) - 1)
            if votes[label] <= 0.5 and not (outer and _is_bare_total(label)):
                continue
            # One mean may agree by chance, unless it has decimals and recurs or ends the table.
            fine = (outer or len(rows) > 1) and (numbers[rows] % 1 > 0).any()
            telling = fine or _is_total(label) or sum(votes.values()) >= 2
            if not (votes[label] == 1 and telling) and selection.summaries is None:
                raise InputError(
                    f'{table.name}, row {table.frame[ROW][int(rows[0])]}: "{label}" could mark a '
                    "summary of other rows or an observation. Give --summaries drop to leave it "
                    "out, or --summaries keep to count it."
                )
            found[rows] = True
    return table.frame[ROW].filter(found)


def _votes(labels: dict[str, Array], numbers: Array, data: Array, groups: Array) -> dict[str, Any]:
    """The share of each label's rows that summarise a run of data beside them, a group or all."""
    runs = np.split(data, np.flatnonzero(np.diff(data) > 1) + 1)

    def agrees(label: str, row: int) -> bool:
        after = bisect(runs, row, key=lambda run: run[0]) if len(data) else 0
        spans = [*runs[max(after - 1, 0) : after + 1], data[groups[data] == groups[row]], data]
        return any(_agrees(label, numbers[row], numbers[span]) for span in spans)

    return {text: np.mean([agrees(text, row) for row in at[:FEW]]) for text, at in labels.items()}


def _agrees(label: str, row: Array, others: Array) -> bool:
    """Whether the row's numbers, to their rounding, are that statistic of the others."""
    named = [f for words, f in _STATISTICS if re.search(rf"(?i)\b({words})(\b|$)", label)]
    agreed = []
    for cell, column in zip(row, others.T, strict=True):
        if np.isfinite(cell) and len(values := column[np.isfinite(column)]):
            said = np.array([f(values) for f in named if len(values) > 1 or f is np.sum], float)
            rounded = np.any([said.round(digits) == cell for digits in range(6)], axis=0)
            agreed.append(any(abs(said - cell) <= np.where(rounded, 0.1, 1e-6) * abs(cell)))
    # A total's row may hold a rate or a mean beside its sums.
    return any(agreed) and (all(agreed) or bool(_is_total(label) and len(others) > 1))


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
            numbers.name,
            "is the sum of the values above it. Remove a total, or give --summaries keep.",
        )
