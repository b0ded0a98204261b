"""Which argument each observed variable is made from, and how."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
from pymc.pytensorf import extract_obs_data

from workbench.core import Array, InputError, quietly
from workbench.core.columns import Column

FUNCTIONS: dict[str, tuple[Callable[[Array], Array], Callable[[Array], Array]]] = {
    "{}": (np.asarray, np.asarray),
    "log({})": (np.log, np.exp),
    "log10({})": (np.log10, lambda x: 10.0**x),
    "log2({})": (np.log2, np.exp2),
    "log(1 + {})": (np.log1p, np.expm1),
    "sqrt({})": (np.sqrt, np.square),
}
"""Each with its inverse."""


@dataclass(frozen=True)
class Formula:
    """factor × function(argument) + offset."""

    argument: str
    function: str = "{}"
    factor: float = 1
    offset: float = 0

    @property
    def changes_values(self) -> bool:
        return self != Formula(self.argument)

    @quietly
    def applied(self, column: Array) -> Array:
        return self.factor * FUNCTIONS[self.function][0](column) + self.offset

    @quietly
    def undone(self, seen: Array) -> Array:
        return FUNCTIONS[self.function][1]((seen - self.offset) / self.factor)

    def in_words(self, heading: str) -> str:
        factor = {1.0: "", -1.0: "−"}.get(self.factor, f"{self.factor:.6g} × ")
        offset = f" {'−+'[self.offset > 0]} {abs(self.offset):.6g}" * bool(self.offset)
        return factor + self.function.format(heading) + offset


def observations_of(model: Any) -> dict[str, Array]:
    return {rv.name: extract_obs_data(model.rvs_to_values[rv]) for rv in model.observed_RVs}


def are_alike(seen: Array, expected: Array) -> bool:
    """To within the rounding of a formula that is written in another way."""
    if np.shape(seen) != expected.shape or not np.isfinite(expected).all():
        return False
    return bool(np.abs(seen - expected).max(initial=0) <= 1e-9 * np.abs(expected).max(initial=0))


def formulas_of(
    columns: tuple[Column, ...], built: list[tuple[Any, Array]]
) -> dict[str, Formula | None]:
    """`built` has models with their rows, and first the model itself. A formula holds for all."""
    seen = [observations_of(model) for model, _ in built]
    numeric = {c.name: [x[:, at] for _, x in built] for at, c in enumerate(columns) if not c.labels}
    found = {}
    for name in seen[0]:
        trials = [each.get(name, np.empty(0)) for each in seen]
        found[name] = _unchanged(name, trials, numeric) or _transformed(trials, numeric)
    return found


def _unchanged(name: str, trials: list[Array], columns: dict[str, list[Array]]) -> Formula | None:
    seen = trials[0]
    whole: Any = np.trunc if seen.dtype.kind in "iu" else np.asarray
    same = [key for key, x in columns.items() if all(map(np.array_equal, trials, map(whole, x)))]
    if not same:
        return None
    # Of two columns with the same values, the one with the variable's name is meant.
    meant = min(same, key=lambda key: (not np.array_equal(seen, columns[key][0]), key != name))
    if len(cut := np.flatnonzero(seen != columns[meant][0])):
        raise InputError(
            f"{name} is observed as whole numbers, but {meant} holds "
            f"{columns[meant][0][cut[0]]:.12g}, which PyMC would cut to {seen[cut[0]]}. Use a "
            "continuous distribution, or round the column."
        )
    return Formula(meant)


def _transformed(trials: list[Array], columns: dict[str, list[Array]]) -> Formula | None:
    for formula in _guesses(trials[0], {name: each[0] for name, each in columns.items()}):
        if all(map(are_alike, trials, map(formula.applied, columns[formula.argument]))):
            return formula
    return None


def _guesses(seen: Array, columns: dict[str, Array]) -> Iterator[Formula]:
    """Each function alone, and then through the lowest and the highest of the values."""
    suited = [name for name, column in columns.items() if column.shape == seen.shape]
    bare = [Formula(name, function) for function, name in product(FUNCTIONS, suited)]
    yield from bare
    for formula in bare if bare and seen.min() < seen.max() else ():
        ends = [seen.argmin(), seen.argmax()]
        (start, end), (low, high) = formula.applied(columns[formula.argument][ends]), seen[ends]
        if np.isfinite([start, end, low, high]).all() and start != end:
            factor = float(f"{(high - low) / (end - start):.12g}")
            offset = float(f"{low - factor * start:.10g}")
            yield replace(formula, factor=factor)
            yield replace(formula, factor=factor, offset=offset)
