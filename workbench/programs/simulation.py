"""Data from a plain model: it generates the arguments that it observes, and is given the others."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from workbench.core import Array, InputError, Values
from workbench.core.columns import Column
from workbench.core.errors import listed, unknown
from workbench.core.parameters import from_columns, sorted_by

from .builder import Builder
from .program import Program
from .sample import Sample
from .structure.function import Function
from .structure.observed import Formula, are_alike, observations_of
from .structure.reading import Reading
from .structure.restrictions import keeps_to_transform


def _placeholders(n: int, count: int, shift: int = 0) -> Array:
    """Stand-ins for the observed columns. They differ, and skip a step in counting, so that each
    can be told from the others and from a design."""
    steps = np.arange(n)[:, None] * 5 // 4
    return 1.0 + (steps + shift) % 3 + 3 * np.arange(count) + shift


@dataclass(frozen=True)
class Simulator:
    program: Program
    truth: Values | None
    """The free parameters that are not drawn from their priors."""
    passes: int = 1
    """One observed argument may be a predictor of another, which then takes a second pass."""

    def __call__(self, design: Array, seed: int, shift: int = 0) -> tuple[Values, Array]:
        """The true values, as a batch of one, and rows with a column for every argument."""
        program, builder = self.program, self.program.builder
        rows = np.empty((len(design), len(builder.columns)))
        rows[:, ~builder.is_observed] = design
        formulas = [formula for formula in builder.reading.observed.values() if formula]
        places = [builder.function.arguments.index(formula.argument) for formula in formulas]
        rows[:, sorted(places)] = _placeholders(len(rows), len(places), shift)
        for _ in range(self.passes):
            sample = builder.sample_on(rows) or _with_every_group(builder, rows)
            try:
                free, seen = sample.simulate(
                    program.entries(self.truth or {}), np.random.default_rng(seed)
                )
            except (ValueError, TypeError, NotImplementedError) as error:
                cause = str(error).partition("\n")[0]
                raise InputError(f"{program.name} cannot be simulated from: {cause}") from error
            rows[:, places] = np.transpose([*map(Formula.undone, formulas, seen)])
        if any(formula.changes_values for formula in formulas):
            _require_observed(builder, rows, seen)
        return from_columns(program.free_parameters, free[None]), rows


def _require_observed(builder: Builder, rows: Array, drawn: list[Array]) -> None:
    """A formula was found on other rows, and some values have no inverse under it."""
    seen = observations_of(builder.model_on(rows)) if np.isfinite(rows).all() else {}
    for (name, formula), values in zip(builder.reading.observed.items(), drawn, strict=True):
        if formula and not are_alike(seen.get(name, np.empty(0)), values):
            raise InputError(
                f"{builder.function.name} drew {name} from {values.min():.3g} to "
                f"{values.max():.3g}, and no {formula.argument} was found that gives those "
                f"values. Observe {formula.argument} as it stands, or use a truth or a prior that "
                f"keeps {name} in its range."
            )


def _with_every_group(builder: Builder, rows: Array) -> Sample:
    """Overwrites the first rows with those at which the builder's own rows meet each group.
    Then none is absent, and `pd.factorize` numbers them alike."""
    given = {at: c.dtype for at, c in enumerate(builder.columns) if not builder.is_observed[at]}
    kind = str if str in given.values() else int
    groups = [builder.rows[:, at] for at in given if given[at] is kind]
    firsts = sorted({at for each in groups for at in np.unique(each, return_index=True)[1]})
    rows[: len(firsts)] = builder.rows[firsts[: len(rows)]]
    if (sample := builder.sample_on(rows)) is None:
        raise InputError(
            f"A simulated design of {len(rows):,} rows gave {builder.function.name} other "
            "parameters than the rest do, as when a group is absent. Give that column of "
            "[design] as a list, and sizes that hold all of it."
        )
    return sample


def simulator_for(
    function: Function,
    keys: Mapping[str, Any],
    designed: Sequence[Column],
    design: Array,
    truth: Mapping[str, Any] | None,
) -> Simulator:
    """With no `truth`, every parameter is drawn from its prior. `design` is one draw of the
    `designed` columns."""
    if not function.arguments:
        raise InputError(
            f"{function.name} holds its own data, so no other can be simulated. Give a function "
            "that takes them as arguments."
        )
    given = {column.name: at for at, column in enumerate(designed)}
    rest = [name for name in function.arguments if name not in given]
    table = np.column_stack([design, _placeholders(len(design), len(rest))])
    columns = [*designed, *(Column(name, int) for name in rest)]
    order = [[column.name for column in columns].index(name) for name in function.arguments]
    builder = Builder(function, tuple(columns[at] for at in order), table[:, order], keys)
    _refuse_unsimulable(builder.reading, rest)

    model = builder.model_on(builder.rows)
    whole = {
        formula.argument: "int" in model[name].dtype and not any(formula.undone(np.arange(2)) % 1)
        for name, formula in builder.reading.observed.items()
        if formula
    }
    builder.columns = tuple(
        c if whole.get(c.name, True) else replace(c, dtype=float) for c in builder.columns
    )
    values = _read_truth(draft := Program(builder), truth)
    kind = Program if truth is None else Program.of  # a calibration needs no quadrature
    for passes in range(1, len(rest) + 1):
        simulator = Simulator(draft, values, passes)
        rows, again = (simulator(design, 0, shift)[1] for shift in (0, 1))
        if np.array_equal(rows, again):
            return Simulator(kind(Builder(function, builder.columns, rows, keys)), values, passes)
    raise InputError(
        f"{function.name} cannot be simulated from, because it uses the values of {listed(rest)} "
        "to build the distribution that they are drawn from, as a censoring limit or a prior "
        "scaled to them does. Take such numbers from another argument, or study it on a file "
        "with [data]."
    )


def example_tables(function: Function) -> dict[str, Any]:
    """The sizes, truth and design of a first study. Whole numbers from 1 suit most arguments."""
    columns = tuple(Column(name, int) for name in function.arguments)
    draft = Program(Builder(function, columns, _placeholders(20, len(columns)), {}))
    given = [column for column in columns if column.name not in draft.reading.observed_arguments]
    start = from_columns(draft.parameters, draft.reference.columns(draft.reading.start))
    growing = draft.reading.growing
    truth = {
        p.name: start[p.name].round(6).tolist()
        for p in draft.free_parameters
        if p.name not in growing
    }
    simulator_for(function, {}, given, _placeholders(20, 1).repeat(len(given), axis=1), truth)
    design = {column.name: [*range(1, 4 + at)] for at, column in enumerate(given)}
    tables = {"sizes": [20] if growing else [20, 100, 500], "replicates": 20, "truth": truth}
    return tables | ({"design": design} if design else {})


def _refuse_unsimulable(reading: Reading, rest: list[str]) -> None:
    cannot = f"{reading.name} cannot be simulated from, because"
    advice = "Study it on a file, with [data]."
    if reading.data_potentials:
        names = listed(reading.data_potentials)
        raise InputError(f"{cannot} part of its likelihood is the Potential {names}. {advice}")
    if changed := [name for name, formula in reading.observed.items() if formula is None]:
        raise InputError(
            f"{cannot} what {listed(changed)} observes is not one of its arguments, nor a fixed "
            f"shift, multiple, logarithm or square root of one. {advice}"
        )
    if both := [name for name in reading.observed_arguments if name not in rest]:
        raise InputError(f"The model generates {listed(both)}, so [design] must not give it.")
    if missing := [name for name in rest if name not in reading.observed_arguments]:
        raise InputError(
            f"{reading.name} does not observe {listed(missing)}, so [design] must give it, as in "
            f'{missing[0]} = {{ scipy = "norm", loc = 0, scale = 1 }}.'
        )


def _read_truth(draft: Program, truth: Mapping[str, Any] | None) -> Values | None:
    """A vector, such as a hierarchy's effects, may be left out, and is then drawn."""
    free, reason = {p.name: p for p in draft.free_parameters}, draft.reading.without_draws
    if truth is None:
        if reason:
            raise InputError(f"Calibration draws its truths from the prior, but {reason}.")
        return None
    for name in truth:
        if name not in free:
            raise unknown("parameter", name, free)
    needed = [
        name
        for name, p in free.items()
        if name in truth or not p.labels or name in draft.reading.undrawable
    ]
    values = {name: free[name].read(x)[0] for name, x in sorted_by(needed, truth, "parameter")}
    for name in values.keys() & draft.reading.restricted:
        if not keeps_to_transform(draft.builder.model_on(draft.rows), name, values[name]):
            raise InputError(
                f"{name} cannot be {truth[name]}, because its transform rules that out. The "
                "entries of an ordered vector must be in order."
            )
    return values
