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
from .files.table import ROW, matching_columns
from .labels import plain_label, read_labels
from .observations import filtered
from .selection import EveryColumn, Selection


@dataclass(frozen=True)
class Labelled:
    features: Array
    """Numbers with NaN for a gap, or labels with None."""
    names: tuple[str, ...]
    labels: tuple[str, ...] | None
    """The names in the column of classes, or None without that column."""
    codes: Array
    """Each row's position among them, or −1 where its class is missing."""
    rows: Array
    origin: str
    notes: tuple[str, ...]

    @property
    def incomplete(self) -> Array:
        if self.features.dtype.kind == "f":
            return np.isnan(self.features).any(axis=1)
        return np.equal(self.features, np.array(None)).any(axis=1)

    @property
    def counts(self) -> dict[str, int]:
        """Of the classes that have a row, in order."""
        counts = np.bincount(self.codes + 1)[1:].tolist()
        return {name: n for name, n in sorted(zip(self.labels or (), counts, strict=False)) if n}

    def positions(self, classes: Sequence[str]) -> Array:
        """Of each row's class among those that were trained on, or −1 where it is missing."""
        if strangers := [name for name in self.counts if name not in classes]:
            raise InputError(
                f"{self.origin} has the class {listed(strangers)}, which the training rows lack."
            )
        places = {name: at for at, name in enumerate(classes)}
        return np.array([*(places.get(name, -1) for name in self.labels or ()), -1])[self.codes]

    def by_class(self, rows: Array, classes: Sequence[str]) -> dict[str, Array]:
        """`rows` stand for its own, one for one."""
        codes = {name: at for at, name in enumerate(self.labels or ())}
        return {name: rows.compress(self.codes == codes.get(name, -2), axis=0) for name in classes}

    def only(self, kept: Array) -> "Labelled":
        if kept.all():
            return self
        return replace(
            self, features=self.features[kept], codes=self.codes[kept], rows=self.rows[kept]
        )

    def with_classes(self) -> "Labelled":
        return self.only(self.codes >= 0)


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
    has_classes = needs_classes or bool(matching_columns(table.names, label))
    label = table.parsed(label).name if has_classes else label
    named = [table.parsed(name).name for name in selection.column]
    names = named or [name for name in table.value_columns if name != label]
    if label in names or not names:
        raise InputError(
            f"{table.name}: the features must be other columns than the label, {label}."
        )
    table = filtered(with_features(table, names, selection), selection)
    names = list(table.value_columns)
    limits.require_at_most(
        len(names), limits.FEATURES, "The number of features", "Choose some with --column."
    )
    labels, codes = None, np.full(len(table.frame), -1)
    if has_classes:
        coded = read_labels(table, label, selection)
        labels, codes = coded.categories, coded.codes.fill_null(-1).to_numpy()
    if isinstance(layout, Labels | Binary):
        read = (read_labels(table, name, selection) for name in names)
        features = np.column_stack([decoded(c.categories, c.codes.fill_null(-1)) for c in read])
    else:
        within = layout if isinstance(layout, Numbers) else Numbers()
        with offering_exclusion(selection):
            numbers = [read_numbers(table, name, selection, within) for name in names]
        features = pl.DataFrame(numbers).to_numpy(order="c")
    rows = table.frame[ROW].to_numpy()
    return Labelled(features, tuple(names), labels, codes, rows, table.name, tuple(table.notes))


def decoded(labels: Sequence[str], codes: Any) -> Array:
    """The labels at these positions, and None for −1."""
    return np.array([*labels, None], object)[np.asarray(codes)]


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

    @classmethod
    def of(cls, parts: Sequence[Array], layout: Layout) -> "Encoder | None":
        """For these rows, if the layout is one of labels."""
        if isinstance(layout, Labels | Binary):
            return cls(np.concatenate(parts), isinstance(layout, Binary))
        return None

    @staticmethod
    def _labels(column: Array) -> list[Any]:
        plain = {
            cell: None if cell is None or cell != cell else plain_label(str(cell))
            for cell in set(column.tolist())
        }
        return [plain.get(cell) for cell in column.tolist()]

    def codes(self, features: Array) -> Array:
        columns = []
        for seen, column in zip(self._seen, features.T, strict=True):
            position = {label: at for at, label in enumerate(seen)}
            columns.append([position.get(label, np.nan) for label in self._labels(column)])
        return np.array(columns, float).T


def _by_class(given: Any) -> Any:
    if isinstance(given, Mapping):
        return {plain_label(str(key)): value for key, value in given.items()}
    return given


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
    truths = table.column(first)
    table.refuse_any(truths.is_duplicated(), first, "has two rows.")
    return {
        str(truth): dict(zip(decisions, row, strict=True))
        for truth, *row in zip(truths, *columns, strict=True)
    }
