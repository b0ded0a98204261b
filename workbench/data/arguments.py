"""The columns that a function's arguments name: numbers, truth values or text."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import polars as pl

from workbench.core import InputError, Numbers
from workbench.core.columns import Column
from workbench.core.errors import NotTaken, unknown

from .files.numbers import read_numbers
from .files.table import Table
from .labels import read_labels
from .selection import Selection

TRUTH = {"false": 0.0, "true": 1.0}


def has_columns(data: Any) -> bool:
    return isinstance(data, str | os.PathLike | Mapping) or hasattr(data, "columns")


def columns_for(arguments: tuple[str, ...], selection: Selection) -> tuple[str, ...]:
    for argument in selection.bind:
        if argument not in arguments:
            raise InputError(f"--bind: {unknown('argument', argument, arguments)}")
    if selection.column and (len(arguments) > 1 or selection.bind):
        raise NotTaken(
            "This model's arguments name its columns. To pick another, give --bind "
            "ARGUMENT=COLUMN, in place of --column.",
            "reading",
            "column",
        )
    return selection.column or tuple(selection.bind.get(name, name) for name in arguments)


@contextmanager
def offering_bind(arguments: tuple[str, ...], names: tuple[str, ...]) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        for argument, name in zip(arguments, names, strict=True):
            if argument == name and f'Unknown column "{name}"' in str(error):
                advice = f"Give --bind {name}=COLUMN to say which is the model's {name}."
                raise InputError(f"{str(error).rstrip('.')}. {advice}") from None
        raise


def read_argument(
    table: Table, argument: str, name: str, selection: Selection
) -> tuple[Column, pl.Series]:
    """Floats, with null for a missing value. A column that is mostly numbers must be all so."""
    cells = table.parsed(name)
    if cells.dtype == pl.Boolean:
        return Column(argument, bool), cells.cast(pl.Float64)
    try:
        numbers = read_numbers(table, name, selection, Numbers())
    except InputError:
        if (
            cells.dtype != pl.String
            or cells.cast(pl.Float64, strict=False).count() > len(cells) / 2
        ):
            raise
    else:
        return Column.of(argument, numbers.drop_nulls().to_numpy())[0], numbers
    coded = read_labels(table, name, selection)
    codes = coded.codes.cast(pl.Float64)
    if all(label.casefold() in TRUTH for label in coded.categories):
        truths = {at: TRUTH[label.casefold()] for at, label in enumerate(coded.categories)}
        return Column(argument, bool), codes.replace_strict(truths, default=None)
    return Column(argument, str, coded.categories), codes
