"""A column as labels, and which of two labels is the success."""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass

import polars as pl

from workbench.core import InputError, limits
from workbench.core.errors import listed

from .files.numbers import MISSING, refuse_errors
from .files.table import Table, folded
from .selection import Selection

KNOWN_PAIRS = [
    ("0", "1"),
    ("false", "true"),
    ("no", "yes"),
    ("n", "y"),
    ("failure", "success"),
    ("failures", "successes"),
    ("fail", "pass"),
    ("tails", "heads"),
]


@dataclass(frozen=True)
class Coded:
    codes: pl.Series
    """Positions among the categories, with null for a missing value."""
    categories: tuple[str, ...] = ()


def is_known_pair(labels: Collection[str]) -> bool:
    return _known_pair(labels) is not None


def _known_pair(labels: Collection[str]) -> tuple[str, str] | None:
    folded = {label.casefold() for label in labels}
    return next((pair for pair in KNOWN_PAIRS if folded <= set(pair)), None)


def plain_label(label: str) -> str:
    """1.0 is the label 1: tools add the zero to a column of whole numbers that has a gap."""
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", unicodedata.normalize("NFC", label.strip()))


def _natural_order(label: str) -> tuple[float, list[str | int], str]:
    number = float(label) if re.fullmatch(r"-?\d+(\.\d+)?", label) else float("inf")
    pieces = re.split(r"([0-9]{1,18})", label.casefold())
    return number, [int(piece) if at % 2 else piece for at, piece in enumerate(pieces)], label


class _Spellings:
    """The distinct cells of a column, and the label that each stands for."""

    def __init__(self, table: Table, name: str, selection: Selection, binary: bool) -> None:
        self.table, self.cells = table, table.column(name)
        distinct = self.cells.drop_nulls().unique(maintain_order=True)
        refuse_errors(table, self.cells, distinct, selection)
        limits.require_at_most(
            len(distinct),
            limits.CATEGORIES,
            f"{table.name}: the number of different labels in column {self.cells.name}",
            "Is it the right column, and the right model?",
        )
        spelt = {cell: plain_label(str(cell)) for cell in distinct}
        missing = set(map(plain_label, selection.missing or ()))
        present = set(spelt.values()) - set(MISSING)
        self.numeric = all(re.fullmatch(r"-?[\d.]+", label) for label in present)
        if binary and present and (self.numeric or is_known_pair(present)):
            missing |= set(MISSING)
        self.label_of = {cell: label for cell, label in spelt.items() if label not in missing}
        self.declared = [plain_label(label) for label in selection.categories]
        if selection.case != "keep":
            self._fold_case(selection.case == "fold" or (binary and is_known_pair(self.labels)))

    @property
    def labels(self) -> list[str]:
        """In order of first appearance."""
        return list(dict.fromkeys(self.label_of.values()))

    def refuse(self, label: str, complaint: str) -> None:
        cells = [cell for cell, meaning in self.label_of.items() if meaning == label]
        self.table.refuse_any(self.cells.is_in(cells), self.cells.name, complaint)

    def _fold_case(self, merge: bool) -> None:
        first: dict[str, str] = {}
        for label in [*self.declared, *(sorted(self.labels) if merge else self.labels)]:
            twin = first.setdefault(folded(label).rstrip("."), label)
            if twin != label and not merge and label not in self.declared:
                self.refuse(
                    label,
                    f'differs from "{twin}" only in case, spacing or a final stop. Give --case '
                    "fold if they are one label, or --case keep if they are two.",
                )
        if merge:
            self.label_of = {
                cell: first[folded(label).rstrip(".")] for cell, label in self.label_of.items()
            }

    def coded(self, categories: list[str]) -> Coded:
        position = {label: at for at, label in enumerate(categories)}
        for label in self.labels:
            if label not in position:
                self.refuse(label, f"is not among the categories {listed(categories)}.")
        codes = self.cells.replace_strict(
            pl.Series(list(self.label_of), dtype=self.cells.dtype),
            [position[label] for label in self.label_of.values()],
            default=None,
            return_dtype=pl.Int32,
        )
        self.table.notes.extend(
            f'"{label}" in column {self.cells.name} is counted as a label. If it marks a missing '
            f"value, give --missing {label}."
            for label in self.labels
            if label in MISSING
        )
        return Coded(codes, tuple(categories))


def read_labels(table: Table, name: str, selection: Selection, keep_order: bool = False) -> Coded:
    spellings = _Spellings(table, name, selection, binary=False)
    seen = spellings.labels if keep_order else sorted(spellings.labels, key=_natural_order)
    return spellings.coded(spellings.declared or seen)


def read_binary(table: Table, name: str, selection: Selection, keep_order: bool = False) -> Coded:
    """The categories are the failure, then the success."""
    spellings = _Spellings(table, name, selection, binary=True)
    labels = spellings.declared or spellings.labels
    if len(spellings.declared) > 2:
        raise InputError("This model takes two categories. For more, use a model for several.")
    if spellings.numeric and not spellings.declared:
        for label in labels:
            if "." in label or (len(labels) > 2 and {"0", "1"} < set(labels) and label not in "01"):
                spellings.refuse(label, "is neither 0 nor 1.")
    if len(labels) > 2:
        ordered = sorted(labels, key=lambda label: label in MISSING)
        spellings.refuse(
            ordered[2],
            f'is a third label, after "{ordered[0]}" and "{ordered[1]}". Name it with --missing if '
            "it marks a missing value, or use a model for several categories.",
        )

    by_case = {label.casefold(): label for label in labels}
    pair = _known_pair(labels) if len(by_case) == len(labels) else None
    both = [by_case.get(word, word) for word in pair] if pair else labels
    if selection.success is not None:
        success = plain_label(selection.success)
        success = success if success in labels else by_case.get(success.casefold(), success)
        if success not in labels and len(labels) == 2:
            raise InputError(f'--success is "{success}", but the labels are {listed(labels)}.')
    elif pair:
        success = both[1]
    elif len(labels) == 2:
        success = labels[0] if keep_order else max(labels, key=_natural_order)
        table.notes.append(f'"{success}" counts as the success. Give --success to choose.')
    else:
        raise InputError(
            f'{table.name}: every value is "{labels[0]}". Say which label is the success with '
            "--success; it need not have been seen."
        )
    failure = next((label for label in [*labels, *both] if label != success), None)
    return spellings.coded([failure or f"not {success}", success])
