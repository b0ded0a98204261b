"""From a table to a family's observations: chosen, checked, coded and counted."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from workbench.core import (
    Array,
    Binary,
    InputError,
    Labels,
    Numbers,
    Pairs,
    Sequences,
    Series,
    Vectors,
    limits,
)
from workbench.core.arrays.records import take
from workbench.core.errors import NotTaken, unknown
from workbench.core.layouts import OF_LABELS, Arguments, Layout

from .arguments import columns_for, has_columns, offering_bind, read_argument
from .beside import option_beside, paired, read_beside
from .dataset import Dataset, Sample
from .features import offering_exclusion, with_features
from .files.numbers import read_numbers
from .files.reader import read_table
from .files.summaries import refuse_closing_sum
from .files.table import ROW, Table
from .labels import Coded, plain_label, read_binary, read_labels
from .selection import EveryColumn, Selection

_COUNT = Numbers(lower=0, whole=True)


def read_dataset(source: Any, layout: Layout, selection: Selection) -> Dataset:
    if isinstance(layout, Vectors):
        selection = EveryColumn.read(
            {key: getattr(selection, key) for key in Selection.model_fields}
        )
    _refuse_foreign_options(layout, selection)
    if isinstance(layout, Arguments):
        return _of_arguments(source, layout, selection)
    table = read_table(source, selection, binary=isinstance(layout, Binary))
    if isinstance(layout, Vectors):
        table = with_features(table, table.value_columns, selection)
    return _dataset(filtered(table, selection), layout, selection, keep_order=False)


def _of_arguments(source: Any, layout: Arguments, selection: Selection) -> Dataset:
    names = columns_for(layout.names, selection)
    if len(names) == 1 and not has_columns(source):
        table = read_table(source, selection)
        names = table.value_columns
    else:
        with offering_bind(layout.names, names):
            table = read_table(source, selection.of_columns(tuple(dict.fromkeys(names))))
    return _with_arguments(filtered(table, selection), layout, names, selection)


def _with_arguments(
    table: Table, layout: Arguments, names: tuple[str, ...], selection: Selection
) -> Dataset:
    each = zip(layout.names, names, strict=True)
    columns, codes = zip(*(read_argument(table, *both, selection) for both in each), strict=True)
    dataset = _dataset(table, layout, selection, False, Coded(_as_rows(codes)))
    headed = (replace(each, heading=name) for each, name in zip(columns, names, strict=True))
    return replace(dataset, columns=tuple(headed))


def _as_rows(columns: Sequence[pl.Series], gaps: bool = False) -> pl.Series:
    """Null for a row that lacks a cell, or with `gaps`, for one that lacks them all."""
    cells = pl.DataFrame({str(at): column for at, column in enumerate(columns)})
    enough = (pl.any_horizontal if gaps else pl.all_horizontal)(pl.all().is_not_null())
    return cells.select(pl.when(enough).then(pl.concat_arr(pl.all().fill_null(np.nan)))).to_series()


def dataset_from_counts(counts: Mapping[Any, Any], layout: Layout, selection: Selection) -> Dataset:
    """From {label: count}, or {group: {label: count}}."""
    layout = Numbers() if isinstance(layout, Vectors) else layout  # counted values are one column
    _refuse_foreign_options(layout, selection)
    one_argument = isinstance(layout, Arguments) and len(layout.names) == 1
    if not (one_argument or isinstance(layout, Binary | Labels | Numbers)):
        raise InputError("This model needs rows, not counts. Give it a file.")
    if selection.named_columns:
        raise InputError("Counts have no columns, so no option that names a column applies.")
    grouped = all(isinstance(inner, Mapping) for inner in counts.values())
    groups = counts if grouped else {"": counts}
    rows = [(str(g), str(k), str(n)) for g, inner in groups.items() for k, n in inner.items()]
    frame = pl.DataFrame(rows, ["group", "label", "count"], orient="row")
    named = {"column": ("label",), "weights": "count", "by": "group" if grouped else None}
    selection = selection.model_copy(update=named | {"decimal": "."})
    table = replace(read_table(frame, selection), name="the counts")
    if any(table.frame.null_count().row(0)) or not rows:
        raise InputError("Every count needs a label and a number, as in yes=12,no=30.")
    if isinstance(layout, Arguments):
        return replace(_with_arguments(table, layout, ("label",), selection), unit="")
    return _dataset(table, layout, selection, keep_order=True)


def filtered(table: Table, selection: Selection) -> Table:
    for name, wanted in selection.where.items():
        cells = table.column(name)
        label_of = {cell: plain_label(str(cell)) for cell in cells.drop_nulls().unique()}
        chosen = [cell for cell, label in label_of.items() if label == plain_label(wanted)]
        alike = {label for label in label_of.values() if label.casefold() == wanted.casefold()}
        if selection.case == "fold":
            chosen += [cell for cell, label in label_of.items() if label in alike]
        elif len(alike) > 1 and selection.case is None:
            raise InputError(
                f'{table.name}: column {cells.name} spells "{wanted}" in several cases. Give '
                "--case fold to take them all, or --case keep to take this one."
            )
        if not chosen:
            problem = unknown(f"{cells.name} value", wanted, sorted(set(label_of.values())))
            raise InputError(f"{table.name}: no row is left by --where. {problem}")
        table = table.only(cells.is_in(chosen))
    return table


def _refuse_foreign_options(layout: Layout, selection: Selection) -> None:
    option_beside(layout, selection)
    suited: dict[str, tuple[Any, str]] = {
        "success": (Binary, "yes/no data"),
        "successes": (Binary, "yes/no data"),
        "categories": (OF_LABELS, "labels"),
        "exclude": (Vectors, "several columns"),
        "x": (Pairs, "a curve"),
        "y": (Pairs, "a curve"),
        "sequence": (Sequences | Series, "sequences"),
        "weights": (Binary | Labels | Numbers | Vectors | Pairs | Arguments, "independent rows"),
        "bind": (Arguments, "a function's arguments"),
    }
    for option, (layouts, what) in suited.items():
        if getattr(selection, option) and not isinstance(layout, layouts):
            raise NotTaken(
                f"--{option} is for a model of {what}, which this is not.", "reading", option
            )
    if isinstance(layout, Pairs) and (selection.column or not (selection.x and selection.y)):
        raise NotTaken("Name this model's two columns with --x and --y.", "reading", "column")
    if len(selection.column) > 1 and not isinstance(layout, Vectors):
        raise InputError("This model takes one column. Give --column once.")


def _measurements(table: Table, name: str, selection: Selection, layout: Numbers) -> pl.Series:
    numbers = read_numbers(table, name, selection, layout)
    if table.sheet and selection.summaries != "keep":
        refuse_closing_sum(table, numbers)
    return numbers


def _values(table: Table, layout: Layout, selection: Selection, keep_order: bool) -> Coded:
    names = table.value_columns
    match layout:
        case Binary():
            return read_binary(table, names[0], selection, keep_order)
        case Labels() | Sequences():
            return read_labels(table, names[0], selection, keep_order)
        case Numbers():
            return Coded(_measurements(table, names[0], selection, layout))
        case Series():
            return _values(table, layout.of, selection, keep_order)
        case Vectors() if len(names) == 1:
            return Coded(_measurements(table, names[0], selection, Numbers()), names)
        case Vectors() | Pairs() | Arguments():
            limits.require_at_most(
                len(names), limits.DIMENSIONS, "The number of columns", "Choose some with --column."
            )
            with offering_exclusion(selection):
                numbers = [_measurements(table, name, selection, Numbers()) for name in names]
            rows = _as_rows(numbers, layout == Vectors(gaps=True))
            return Coded(rows, names if isinstance(layout, Vectors) else ())


def _in_sequence(frame: pl.DataFrame, expression: pl.Expr) -> pl.Expr:
    within = [name for name in ("group", "sequence") if name in frame]
    return expression.over(within) if within else expression


def _as_series(frame: pl.DataFrame) -> pl.DataFrame:
    """Rows (value, start), each sequence's together. A missing value keeps its place in time."""
    values = pl.col("value").cast(pl.Float64).fill_null(np.nan)
    placed = frame.with_columns(values).drop_nulls()
    first = _in_sequence(placed, pl.col(ROW).min())
    starts = (pl.col(ROW) == first).cast(pl.Float64)
    return placed.with_columns(value=pl.concat_arr("value", starts), first=first).sort("first", ROW)


def _as_steps(frame: pl.DataFrame) -> pl.DataFrame:
    """Rows (last, next). A missing label, like the start of a sequence, follows nothing."""
    steps = frame.with_columns(last=_in_sequence(frame, pl.col("value").shift())).drop_nulls()
    return steps.with_columns(value=pl.concat_arr("last", "value"))


def _dataset(
    table: Table, layout: Layout, selection: Selection, keep_order: bool, coded: Coded | None = None
) -> Dataset:
    parts: dict[str, pl.Series] = {}
    columns: tuple[str, ...]
    if selection.successes and selection.trials:
        wins = read_numbers(table, selection.successes, selection, _COUNT)
        trials = read_numbers(table, selection.trials, selection, _COUNT)
        table.refuse_any(wins > trials, wins.name, "is more than the trials.")
        coded, columns = Coded(wins, ("failure", wins.name)), (wins.name, trials.name)
        parts["failures"] = trials - wins
    else:
        coded, columns = coded or _values(table, layout, selection, keep_order), table.value_columns
    parts |= {"value": coded.codes, ROW: table.frame[ROW]}
    if beside := option_beside(layout, selection):
        parts["beside"] = read_beside(table, coded.codes, selection)
    if selection.weights:
        parts["weight"] = read_numbers(table, selection.weights, selection, _COUNT)
    groups = Coded(pl.Series(), ("",))
    if selection.by:
        undeclared = selection.model_copy(update={"categories": ()})
        groups = read_labels(table, selection.by, undeclared, keep_order)
        limits.require_at_most(len(groups.categories), limits.GROUPS, "The number of groups")
        parts["group"] = groups.codes

    if selection.sequence:
        parts["sequence"] = table.column(selection.sequence)

    frame = pl.DataFrame(parts)
    complete = frame.drop_nulls() if any(part.has_nulls() for part in parts.values()) else frame
    complete = _as_series(frame) if isinstance(layout, Series) else complete
    dropped = len(frame) - len(complete)
    if isinstance(layout, Sequences):
        complete = _as_steps(frame)
    complete = paired(complete, beside, table.notes) if beside else complete
    by_group = complete.partition_by("group", as_dict=True) if selection.by else {(0,): complete}
    frames = {
        label: by_group[code,] if (code,) in by_group else complete.clear()
        for code, label in enumerate(groups.categories)
    }
    samples = {label: _sample(rows) for label, rows in frames.items()}
    batches = {label: _batches(rows) for label, rows in frames.items() if "failures" in rows}
    total = sum(sample.weights.sum() for sample in samples.values())
    if not total and isinstance(layout, Sequences) and len(frame) > dropped:
        raise InputError(
            f"{table.name}: no label in column {columns[0]} follows another, so there are no "
            "steps to count."
        )
    if not total:
        raise InputError(f"{table.name}: there are no observations in column {columns[0]}.")
    limits.require_at_most(total, limits.OBSERVATIONS, "The number of observations")
    gaps = isinstance(layout, Vectors) and any(
        np.isnan(sample.observations).any() for sample in samples.values()
    )
    notes = tuple(table.notes)
    unit = "" if keep_order or columns[0] == "1" or len(columns) > 2 else ", ".join(columns)
    return Dataset(
        samples, coded.categories, table.name, unit, dropped, notes, gaps, batches, beside
    )


def _batches(rows: pl.DataFrame) -> Array:
    return rows.select("value", trials=pl.col("value") + pl.col("failures")).to_numpy()


def _sample(rows: pl.DataFrame) -> Sample:
    values, places = rows["value"].to_numpy(), rows[ROW].to_numpy()
    if "failures" in rows:
        counts = np.array([rows["failures"].sum(), values.sum()], float)
        return Sample(np.array([0.0, 1.0]), counts, np.zeros(2, int))
    if "weight" not in rows:
        return Sample(values.astype(float, copy=False), np.broadcast_to(1.0, len(values)), places)
    weights = rows["weight"].to_numpy()
    return take(Sample(values.astype(float), weights, places), weights > 0)
