"""A family's parameters, and the flat columns in which results list them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from . import limits
from .arrays.records import Array, Values
from .errors import InputError, listed, unknown


@dataclass(frozen=True)
class Parameter:
    name: str
    lower: float = -np.inf
    upper: float = np.inf
    labels: tuple[str, ...] = ()
    """One per entry of a vector parameter."""
    simplex: int = 0
    """How many equal runs of entries sum to one each."""
    derived: bool = False
    """Reported with the others, but a function of them."""
    reciprocal: str = ""
    """The name of one over it, where books use both."""
    words: str | tuple[str, ...] = field(default="", compare=False)
    """What a figure calls it. An entry's label fills the {}, or its comma-separated parts do.
    A tuple names each entry."""

    @property
    def size(self) -> int:
        return len(self.labels) or 1

    @cached_property
    def columns(self) -> list[str]:
        return [f"{self.name}[{label}]" for label in self.labels] or [self.name]

    def in_words(self, label: str) -> str:
        if not isinstance(self.words, str):
            return self.words[self.labels.index(label)]
        first, *rest = self.words.split("{}")
        parts = label.split(",", len(rest) - 1)
        return first + "".join(part + after for part, after in zip(parts, rest, strict=False))

    def read(self, given: Any) -> Array:
        """A user's value, checked, as a batch of one. One number may stand for a whole vector."""
        if isinstance(given, Mapping) and self.labels:
            given = [value for _, value in sorted_by(self.labels, given, f"{self.name} label")]
        try:
            value = np.asarray(given, dtype=float)
        except (TypeError, ValueError):
            raise InputError(f'{self.name} must be a number, not "{given}".') from None
        if self.labels and not value.ndim:
            value = np.full(len(self.labels), value)
        if value.shape != ((len(self.labels),) if self.labels else ()):
            wanted = f"{len(self.labels)} numbers, for {listed(self.labels)}" if self.labels else ""
            raise InputError(f"{self.name} must be {wanted or 'one number'}; it is {given}.")
        if not np.all(np.abs(value) <= limits.MAGNITUDE):
            raise InputError(f"{self.name} must be finite and within ±1e100; it is {given}.")
        # A probability may be 0 or 1, but a scale may not be 0.
        too_low = value <= self.lower if self.upper == np.inf else value < self.lower
        if np.any(too_low | (value > self.upper)):
            span = f"between {self.lower:g} and {self.upper:g}"
            span = f"above {self.lower:g}" if self.upper == np.inf else span
            raise InputError(f"{self.name} must be {span}; it is {given}.")
        if self.simplex:
            sums = value.reshape(self.simplex, -1).sum(axis=1)
            if abs(worst := sums[np.abs(sums - 1).argmax()] - 1) > 1e-6:
                whole = self.name if self.simplex == 1 else f"Each row of {self.name}"
                raise InputError(f"{whole} must sum to 1, not {worst + 1:.8g}.")
            value = value / sums.repeat(len(value) // self.simplex)
        return value[None]


def sorted_by(names: Sequence[str], given: Mapping[str, Any], what: str) -> list[tuple[str, Any]]:
    """`given` in the order of `names`, all of which it must hold, and nothing else."""
    for name in given:
        if name not in names:
            raise unknown(what, name, names)
    if missing := [name for name in names if name not in given]:
        raise InputError(f"Missing {what}: {listed(missing)}. Give all of {listed(names)}.")
    return [(name, given[name]) for name in names]


def undefined_values(parameters: Sequence[Parameter]) -> Values:
    """A batch of one, all NaN."""
    return from_columns(parameters, np.full((1, len(column_names(parameters))), np.nan))


def column_names(parameters: Sequence[Parameter]) -> list[str]:
    return [column for parameter in parameters for column in parameter.columns]


def to_columns(parameters: Sequence[Parameter], values: Values) -> Array:
    """Values side by side on a last axis, with NaN for the parameters that `values` lacks."""
    parts = {
        p.name: values[p.name] if p.labels else values[p.name][..., None]
        for p in parameters
        if p.name in values
    }
    batch = np.broadcast_shapes(*(part.shape[:-1] for part in parts.values()))
    columns, start = np.empty((*batch, sum(p.size for p in parameters))), 0
    for p in parameters:
        columns[..., start : start + p.size] = parts.get(p.name, np.nan)
        start += p.size
    return columns


def from_columns(parameters: Sequence[Parameter], columns: Array) -> Values:
    parts = np.split(columns, np.cumsum([p.size for p in parameters])[:-1], axis=-1)
    return {
        p.name: part if p.labels else part[..., 0]
        for p, part in zip(parameters, parts, strict=True)
    }
