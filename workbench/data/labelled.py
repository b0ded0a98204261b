"""Rows of features with a class each, and the tables of class priors and losses."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from workbench.core import Array, Binary, InputError, Labels, Numbers, Parameter, limits
from workbench.core.errors import listed
from workbench.core.layouts import Layout
from workbench.core.parameters import sorted_by

from .features import offering_exclusion, with_features
from .files.numbers import read_numbers
from .files.reader import read_table
from .files.table import ROW, Table, find_column, matching_columns
from .labels import plain_label, read_labels
from .observations import filtered
from .selection import EveryColumn, Selection


@dataclass(frozen=True)
class Labelled:
    features: Array
    """Numbers with NaN for a gap, or labels with None."""
    names: tuple[str, ...]
    classes: Array | None
    """None for a row whose class is missing, or for all where the column is."""
    rows: Array
    origin: str
    notes: tuple[str, ...]

    @property
    def incomplete(self) -> Array:
        gaps = (
            np.isnan(self.features)
            if self.features.dtype.kind == "f"
            else np.frompyfunc(lambda cell: cell is None, 1, 1)(self.features)
        )
        return gaps.astype(bool).any(axis=1)

    def only(self, rows: Array) -> "Labelled":
        classes = None if self.classes is None else self.classes[rows]
        return replace(self, features=self.features[rows], classes=classes, rows=self.rows[rows])

    def with_classes(self) -> "Labelled":
        known = np.array([name is not None for name in np.asarray(self.classes)], bool)
        return self if known.all() else self.only(known)


def _texts(table: Table, name: str, selection: Selection) -> tuple[Array, tuple[str, ...]]:
    coded = read_labels(table, name, selection)
    return np.array([*coded.categories, None], object)[
        coded.codes.fill_null(-1).to_numpy()
    ], coded.notes


def read_labelled(
    source: Any, label: str, layout: Layout, selection: Selection, needs_classes: bool = True
) -> Labelled:
    """Every column but the label is a feature, unless some are named."""
    if unsuited := selection.model_fields_set & {
        "by",
        "weights",
        "successes",
        "success",
        "categories",
        "x",
        "y",
        "sequence",
        "exposure",
        "event",
    }:
        raise InputError(f"--{min(unsuited)} does not apply to classification.")
    # Naming the label helps to find the header under a title.
    every = dict(selection) | {"column": (), "by": label if needs_classes else None}
    table = read_table(source, EveryColumn.read(every))
    columns = table.names
    has_classes = needs_classes or bool(matching_columns(columns, label))
    label = find_column(table.name, columns, label) if has_classes else label
    names = [find_column(table.name, columns, name) for name in selection.column] or [
        n for n in table.value_columns if n != label
    ]
    if label in names or not names:
        raise InputError(
            f"{table.name}: the features must be other columns than the label, {label}."
        )
    table = filtered(with_features(table, names, selection), selection)
    names = list(table.value_columns)
    limits.require_at_most(
        len(names), limits.FEATURES, "The number of features", "Choose some with --column."
    )
    classes, notes = _texts(table, label, selection) if has_classes else (None, ())
    if isinstance(layout, Labels | Binary):
        read = [_texts(table, name, selection) for name in names]
        features = np.column_stack([texts for texts, _ in read])
        notes = *notes, *(note for _, each in read for note in each)
    else:
        within = layout if isinstance(layout, Numbers) else Numbers()
        with offering_exclusion(selection):
            numbers = [read_numbers(table, name, selection, within) for name in names]
        features = pl.DataFrame(numbers).to_numpy(order="c")
    return Labelled(
        features,
        tuple(names),
        classes,
        table.frame[ROW].to_numpy(),
        table.name,
        (*table.notes, *notes),
    )


class Encoder:
    """Each column's labels as positions. A label that training never saw counts as missing."""

    def __init__(self, features: Array, binary: bool) -> None:
        self._seen = [sorted(set(self._labels(column)) - {None}) for column in features.T]
        for position, seen in enumerate(self._seen):
            if binary and len(seen) > 2:
                raise InputError(
                    f"Feature {position + 1} has the values {listed(seen)}, and this model takes "
                    "two."
                )
            if set(seen) <= {"0", "1"}:
                seen[:] = ["0", "1"]
        self.categories = [(*seen, "another")[: max(len(seen), 2)] for seen in self._seen]

    @staticmethod
    def _labels(column: Array) -> list[Any]:
        plain = {
            cell: None if cell is None or cell != cell else plain_label(str(cell))
            for cell in set(column.tolist())
        }
        return [plain.get(cell) for cell in column.tolist()]

    def codes(self, features: Array) -> Array:
        positions = [{label: at for at, label in enumerate(seen)} for seen in self._seen]
        return np.array(
            [
                [known.get(label, np.nan) for label in self._labels(column)]
                for known, column in zip(positions, features.T, strict=True)
            ],
            float,
        ).T


def _by_class(given: Any) -> Any:
    return (
        {plain_label(str(key)): value for key, value in given.items()}
        if isinstance(given, Mapping)
        else given
    )


def read_class_priors(given: Any, classes: Sequence[str]) -> Array | None:
    if given is None:
        return None
    given = 1 / len(classes) if isinstance(given, str) and given == "equal" else _by_class(given)
    return Parameter("class_priors", 0, 1, tuple(classes), simplex=1).read(given)[0]


def read_loss(given: Any, classes: Sequence[str]) -> Array | None:
    """Rows are true classes and columns decisions: as lists in order, or as tables by class."""
    if given is None:
        return None
    if isinstance(given, Mapping):
        rows = [row for _, row in sorted_by(classes, _by_class(given), "row of the loss")]
    elif len(rows := list(given)) != len(classes):
        raise InputError(f"The loss needs a row for each of {listed(classes)}; it has {len(rows)}.")
    return np.vstack(
        [Parameter("a row of the loss", labels=tuple(classes)).read(_by_class(row)) for row in rows]
    )


def read_loss_file(path: Any) -> dict[str, dict[str, float]]:
    """The first column names the true class, and the header the decisions."""
    table = read_table(path, EveryColumn(header=True))
    first, *decisions = table.value_columns
    columns = [read_numbers(table, name, Selection(), Numbers()) for name in decisions]
    truths = table.frame[first]
    table.refuse_any(truths.is_duplicated(), truths, "has two rows.")
    return {
        str(truth): dict(zip(decisions, row, strict=True))
        for truth, *row in zip(truths, *columns, strict=True)
    }
