"""The second column of counts that have an exposure, or of times that may be censored."""

import polars as pl

from workbench.core import InputError, Numbers
from workbench.core.errors import NotTaken, counted
from workbench.core.layouts import Layout

from .files.numbers import MISSING, read_numbers
from .files.table import Table
from .labels import plain_label
from .selection import Selection

SUITS = {"exposure": "counts of events", "event": "waiting times"}
SEEN = {"1": 1.0, "true": 1.0, "yes": 1.0, "0": 0.0, "false": 0.0, "no": 0.0}


def option_beside(layout: Layout | None, selection: Selection) -> str:
    """The one that was given, if the layout takes it."""
    given = [option for option in SUITS if getattr(selection, option)]
    for option in given:
        if not (isinstance(layout, Numbers) and layout.beside == option):
            raise NotTaken(
                f"--{option} is for fitting a rate to {SUITS[option]}, and does not apply here. "
                "`workbench list` shows the models.",
                "reading",
                option,
            )
        if getattr(selection, option) in selection.column:
            raise InputError(f"--{option} and --column must name different columns.")
    return "".join(given)


def read_beside(table: Table, values: pl.Series, selection: Selection) -> pl.Series:
    if selection.event:
        return _events(table, selection.event, selection)
    assert selection.exposure
    exposures = read_numbers(table, selection.exposure, selection, Numbers(lower=0))
    table.refuse_any(
        ((exposures == 0) & (values > 0)).fill_null(False),
        selection.exposure,
        "is the exposure of a row with events, and no rate gives events in no time. Mend the row.",
    )
    return exposures


def _events(table: Table, name: str, selection: Selection) -> pl.Series:
    text, gaps = table.column(name).cast(pl.String), {*MISSING, *(selection.missing or ())}
    labels = {cell: plain_label(cell) for cell in text.drop_nulls().unique()}
    labels = {cell: label.casefold() for cell, label in labels.items() if label not in gaps}
    table.refuse_any(
        text.is_in([cell for cell, label in labels.items() if label not in SEEN]).fill_null(False),
        name,
        "is neither 1, for an event that was seen, nor 0, for a censored time. Recode the column.",
    )
    codes = {cell: SEEN[label] for cell, label in labels.items()}
    return text.replace_strict(codes, default=None, return_dtype=pl.Float64)


def paired(rows: pl.DataFrame, option: str, notes: list[str]) -> pl.DataFrame:
    """Rows (value, beside). Any that are left out get a note."""
    kept = rows.filter(pl.col("beside") > 0) if option == "exposure" else rows
    if lost := len(rows) - len(kept):
        notes.append(
            f"Left out {counted(lost, 'row')} with no exposure and no events. Such a row says "
            "nothing about the rate."
        )
    return kept.with_columns(value=pl.concat_arr("value", "beside"))
