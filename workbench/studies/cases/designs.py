"""Studies of a plain PyMC model: its `[design]`, and the samples that are simulated on it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from workbench.core import Array, InputError, Model, Statistics, Univariate, Values
from workbench.core.arrays.randomness import stream
from workbench.core.arrays.records import concatenate
from workbench.core.columns import Column
from workbench.core.errors import unknown
from workbench.core.layouts import Arguments
from workbench.data.observations import read_dataset
from workbench.data.selection import Selection
from workbench.data.sources import Source

from .truths import from_scipy

if TYPE_CHECKING:
    from workbench.programs.simulation import Simulator

FORMS = 'Give a list, a table such as { scipy = "norm", loc = 0, scale = 1 }, or { file = "…" }.'


type Part = Callable[[int, np.random.Generator], Array]
"""The first n rows of some of a design's columns."""


def _repeated(rows: Array, n: int, rng: np.random.Generator) -> Array:
    return rows[np.arange(n) % len(rows)]


def _resampled(rows: Array, n: int, rng: np.random.Generator) -> Array:
    return rows[(rng.random(n) * len(rows)).astype(int)]


def _drawn(law: Univariate, n: int, rng: np.random.Generator) -> Array:
    return law.ppf(rng.random(n))[:, None]


@dataclass(frozen=True)
class Design:
    """The arguments that a model does not observe. More rows always extend fewer."""

    columns: tuple[Column, ...]
    """In the function's order."""
    parts: dict[tuple[str, ...], Part]
    files: tuple[str, ...]

    def rows(self, n: int, seed: int, replicate: int) -> Array:
        found = np.empty((n, len(self.columns)))
        order = [column.name for column in self.columns]
        for names, part in self.parts.items():
            rng = stream(seed, f"design {names[0]}", replicate)
            found[:, [*map(order.index, names)]] = part(n, rng)
        return found


def read_design(given: Mapping[str, Any], arguments: tuple[str, ...]) -> Design:
    """Arguments that name one file are resampled by whole rows, and so keep their correlation."""
    columns: dict[str, Column] = {}
    parts: dict[tuple[str, ...], Part] = {}
    by_file: dict[str, dict[str, dict[str, Any]]] = {}
    for name, form in given.items():
        if name not in arguments:
            raise unknown("argument", name, arguments)
        if isinstance(form, Mapping) and "scipy" in form:
            law = from_scipy(form)
            columns[name] = Column(name, int if law.discrete else float)
            parts[name,] = partial(_drawn, law)
        elif isinstance(form, Mapping) and "file" in form:
            by_file.setdefault(str(form["file"]), {})[name] = dict(form)
        else:
            columns[name], values = Column.of(name, _listed(name, form))
            parts[name,] = partial(_repeated, values[:, None])
    for file, forms in by_file.items():
        bind = {name: form.pop("column", name) for name, form in forms.items()}
        options = {k: v for form in forms.values() for k, v in form.items() if k != "file"}
        dataset = read_dataset(
            file, Arguments(tuple(forms)), Selection.read(options | {"bind": bind})
        )
        columns |= {column.name: column for column in dataset.columns}
        parts[tuple(forms)] = partial(_resampled, dataset.pooled().one_by_one())
    return Design(tuple(columns[n] for n in arguments if n in columns), parts, tuple(by_file))


def _listed(name: str, form: Any) -> Array:
    values = form if isinstance(form, list) else [form]
    numbers = all(isinstance(each, int | float) and np.isfinite(each) for each in values)
    if not values or not (numbers or all(isinstance(each, str) for each in values)):
        raise InputError(f"{name} cannot be {form}. {FORMS}")
    return np.array(values)


@dataclass(frozen=True)
class FromDesign(Source):
    """Each size is simulated afresh, since a function may work anything out of its design. The
    same seed makes a larger sample extend a smaller one wherever the function allows that."""

    simulate: "Simulator"
    design: Design
    seed: int
    _truths: dict[tuple[int, int], Values] = field(default_factory=dict, init=False)

    @property
    def draws_truths(self) -> bool:
        return self.simulate.truth is None

    def simulated(self, replicate: int, n: int) -> tuple[Values, Array]:
        seed = int(stream(self.seed, "observations", replicate).integers(2**63))
        return self.simulate(self.design.rows(n, self.seed, replicate), seed)

    def observations(self, replicate: int, n: int) -> Array:
        if not n:
            return np.empty((0, len(self.simulate.program.builder.columns)))
        self._truths[replicate, n], rows = self.simulated(replicate, n)
        return rows

    def statistics(
        self, family: Model, sizes: Sequence[int], wanted: range, replicates: range
    ) -> Statistics:
        each = [self.observations(r, sizes[at]) for at in wanted for r in replicates]
        return concatenate([self.reduced(family, rows[None]) for rows in each])

    def targets(self, sizes: Sequence[int], replicates: range, data: Any) -> Values:
        places = [(replicate, n) for n in sizes for replicate in replicates]
        truths = concatenate([self._truths.get(at) or self.simulated(*at)[0] for at in places])
        self._truths.clear()
        return self.simulate.program.labelled(truths, data)
