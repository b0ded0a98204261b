"""Observations ready for a family."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from workbench.core import Array, Model, Setup, Statistics
from workbench.core.arrays.records import concatenate
from workbench.core.columns import Column
from workbench.core.samples import Rows


@dataclass(frozen=True)
class Sample:
    observations: Array
    weights: Array
    rows: Array | None = None
    """Where each observation stands in its file."""

    def one_by_one(self) -> Array:
        return Rows(self.observations, self.weights).one_by_one()

    def statistics(self, model: Model) -> Statistics:
        return model.statistics(self.observations[None], self.weights[None])


@dataclass(frozen=True)
class Dataset:
    samples: dict[str, Sample]
    """By group. Without groups there is one, whose name is empty."""
    categories: tuple[str, ...]
    origin: str
    unit: str
    """The column's name, where it has one."""
    dropped: int
    notes: tuple[str, ...]
    gaps: bool = False
    """Whether rows with empty cells were kept."""
    batches: dict[str, Array] = field(default_factory=dict)
    """By group, the rows (successes, trials) that yes/no data were summed from."""
    beside: str = ""
    """The option, exposure or event, whose column stands beside each value."""
    columns: tuple[Column, ...] = ()
    """For a function's arguments, what each holds."""

    @property
    def is_empty(self) -> bool:
        return not any(len(sample.weights) for sample in self.samples.values())

    def setup(self, fixed: Mapping[str, Any], options: Mapping[str, Any]) -> Setup:
        if self.is_empty:
            return Setup(self.categories, fixed, options, beside=self.beside)
        pooled = self.pooled()
        rows = {name: len(sample.weights) for name, sample in self.samples.items()}
        data = pooled.observations, pooled.weights, self.gaps, rows
        return Setup(self.categories, fixed, options, *data, self.columns, self.beside)

    def pooled(self) -> Sample:
        samples = list(self.samples.values())
        return concatenate(samples) if len(samples) > 1 else samples[0]

    def _recoded(self, columns: tuple[Column, ...]) -> "Dataset":
        def recoded(rows: Array) -> Array:
            each = zip(columns, self.columns, rows.T, strict=True)
            return np.transpose([new.encoded(old.decoded(cells)) for new, old, cells in each])

        samples = {
            k: replace(v, observations=recoded(v.observations)) for k, v in self.samples.items()
        }
        return replace(self, samples=samples, columns=columns)

    def joined(self, more: "Dataset") -> "Dataset":
        if self.columns != more.columns:
            both = tuple(map(Column.joined, self.columns, more.columns))
            return self._recoded(both).joined(more._recoded(both))
        samples = dict(self.samples)
        for group, sample in more.samples.items():
            samples[group] = concatenate([samples[group], sample]) if group in samples else sample
        notes = tuple(dict.fromkeys(self.notes + more.notes))
        batches = self.batches | more.batches
        for group in self.batches.keys() & more.batches.keys():
            batches[group] = concatenate([self.batches[group], more.batches[group]])
        dropped = self.dropped + more.dropped
        return replace(self, samples=samples, dropped=dropped, notes=notes, batches=batches)
