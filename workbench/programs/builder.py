"""A user's function under some prior keys, and its model on any rows."""

from collections.abc import Mapping
from functools import cached_property, partial
from typing import Any

import numpy as np

from workbench.core import Array, InputError
from workbench.core.columns import Column
from workbench.core.samples import Observed, Rows

from .sample import Sample
from .structure.function import Function
from .structure.reading import read
from .structure.swapping import marked_rows, swappable_columns


class Builder:
    """`rows` are the data that name its parameters: a whole file, or one simulated sample. A sample
    is None where its rows give the model other parameters."""

    def __init__(
        self, function: Function, columns: tuple[Column, ...], rows: Array, keys: Mapping[str, Any]
    ) -> None:
        self.function, self.columns, self.rows = function, columns, rows
        self.keys = function.read_keys(keys)
        self._templates: dict[int, tuple[Sample, list[int]] | None] = {}
        self.reading = read(function.name, self.model_on, columns, rows)
        self.is_observed = np.isin([c.name for c in columns], self.reading.observed_arguments)

    def __getstate__(self) -> dict[str, Any]:
        kept = {key: value for key, value in vars(self).items() if key != "reference"}
        return kept | {"_templates": {}}

    def arguments(self, rows: Array) -> dict[str, Array]:
        return {column.name: column.decoded(rows[:, at]) for at, column in enumerate(self.columns)}

    def model_on(self, rows: Array) -> Any:
        """The user's `pm.Model` on rows that have a column for each argument."""
        return self.function.build(self.arguments(rows), self.keys)

    @cached_property
    def reference(self) -> Sample:
        if (sample := self._new_sample(self.rows)) is None:
            name = self.function.name
            raise InputError(f"{name} builds a different model each time on the same data.")
        return sample

    def sample_on(self, rows: Array) -> Sample | None:
        return self.reference if np.array_equal(rows, self.rows) else self._new_sample(rows)

    def samples(self, data: Observed) -> Array:
        """An object array. Each is kept with its rows, so that every method shares its searches."""
        return np.fromiter(map(self._sample_of, data.samples), object, len(data.samples))

    def _sample_of(self, kept: Rows) -> Sample | None:
        if self not in kept.climbs:
            kept.climbs[self] = self.sample_on(kept.one_by_one()) if len(kept.rows) else None
        return kept.climbs[self]

    def _new_sample(self, rows: Array) -> Sample | None:
        if len(rows) not in self._templates:
            places = swappable_columns(self, len(rows))
            template = self._built_on(marked_rows(self.columns, len(rows))) if places else None
            self._templates[len(rows)] = (template, places) if template else None
        if (found := self._templates[len(rows)]) is None:
            return self._built_on(rows)
        template, places = found
        pairs = zip(places, template.inputs, strict=True)
        swapped = template.compiled, [rows[:, at].astype(x.dtype) for at, x in pairs]
        return Sample(partial(self.model_on, rows), self.reading, self._design(rows), swapped)

    def _design(self, rows: Array) -> Array:
        return rows[:, : len(self.columns)][:, ~self.is_observed]

    def _built_on(self, rows: Array) -> Sample | None:
        model, reading = self.model_on(rows), self.reading
        same = [rv.name for rv in model.free_RVs] == list(reading.shapes)
        same &= all(name in model for name in (*reading.derived, *reading.data_potentials))
        if not same or any(model.coords.get(dim) != own for dim, own in reading.coords.items()):
            return None
        sample = Sample(lambda: model, reading, self._design(rows))
        shapes = sample.compiled.shapes
        return sample if shapes == [*reading.shapes.values(), *reading.derived_shapes] else None
