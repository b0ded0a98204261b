"""What a function's model is made of, found by building it on variations of its data."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from pymc.data import MinibatchOp
from pymc.distributions.continuous import FlatRV, HalfFlatRV
from pymc.distributions.simulator import SimulatorRV
from pymc.logprob import transforms
from pymc.pytensorf import rvs_in_graph
from pytensor.compile.sharedvalue import SharedVariable
from pytensor.graph.traversal import ancestors
from pytensor.tensor.type import TensorType

from workbench.core import Array, InputError, Parameter
from workbench.core.columns import Column
from workbench.core.errors import listed

from .function import PYTENSOR
from .graphs import quiet_pymc
from .observed import Formula, formulas_of
from .outline import Fingerprint, constants_of, outputs_of, value_of
from .restrictions import can_be_drawn, restricting_transforms

SHRINKING = 1 - 2**-10 - 2**-40


@dataclass(frozen=True, eq=False)
class Reading:
    name: str
    parameters: tuple[Parameter, ...]
    shapes: dict[str, tuple[int, ...]]
    """Of the free variables, as the model has them."""
    coords: dict[str, tuple[Any, ...] | None]
    """Those that label a parameter."""
    derived: tuple[str, ...]
    derived_shapes: tuple[tuple[int, ...], ...]
    shown: Array
    """Which entries of the free and derived variables are columns. A constant one is not."""
    growing: tuple[str, ...]
    """The free variables that have more entries on more rows."""
    observed: dict[str, Formula | None]
    """How each observed variable is made from an argument, where that is known."""
    data_potentials: tuple[str, ...]
    """The Potentials that depend on the data, and so belong to the likelihood."""
    restricted: tuple[str, ...]
    """The free variables whose priors a transform restricts, and leaves unnormalised."""
    undrawable: tuple[str, ...]
    """The free variables whose priors are flat, or restricted in a way that no draw can follow."""
    improper: str | None
    """Why the prior may have no finite mass."""
    settled: frozenset[Fingerprint]
    """The constants that seem not to depend on the data. Only speed rests on that."""
    start: Array

    @property
    def observed_arguments(self) -> list[str]:
        return [formula.argument for formula in self.observed.values() if formula]

    @property
    def without_draws(self) -> str | None:
        """Why the prior cannot be drawn from."""
        if self.improper or not self.undrawable:
            return self.improper
        return (
            f"a transform restricts the prior of {listed(self.undrawable)}, and draws can follow "
            "that only for an order or a bound on a prior with fixed arguments"
        )

    @property
    def free_entries(self) -> int:
        """How many of the columns, from the first, are the free variables'."""
        return sum(p.size for p in self.parameters if not p.derived)


def read(
    name: str, build: Callable[[Array], Any], columns: tuple[Column, ...], rows: Array
) -> Reading:
    with PYTENSOR, quiet_pymc():
        model = build(rows)
        _refuse_unsupported(name, model)
        variations = _variations(columns, rows)
        others = {}
        for kind, varied in variations.items():
            with suppress(InputError):  # a function may insist on its own data
                others[kind] = build(varied)
        trials = [(model, rows), *((other, variations[kind]) for kind, other in others.items())]
        return _read(name, model, others, formulas_of(columns, trials), len(rows))


def _variations(columns: tuple[Column, ...], rows: Array) -> dict[str, Array]:
    if not columns:
        return {}
    factors = [SHRINKING if column.dtype is float else 1 for column in columns]
    # Each column moves by its own distance, so that two with the same values come apart.
    moved = np.transpose([np.roll(rows[:, at], at + 1) for at in range(len(columns))])
    half = max(len(rows) // 2, 1)
    return {
        "moved": moved * factors,
        "doubled": np.vstack([rows, rows]),
        "first": rows[:half],
        "last": rows[-half:],
    }


def _read(
    name: str, model: Any, others: Mapping[str, Any], observed: dict[str, Formula | None], n: int
) -> Reading:
    data_potentials = tuple(p.name for p in model.potentials if _holds_data(p, model, others))
    if not model.observed_RVs and not data_potentials:
        raise InputError(
            f"{name} has no likelihood. Give one of its distributions the data, with observed=."
        )
    candidates = [
        each
        for each in model.deterministics
        if each.dtype.startswith("float") and set(ancestors([each])) & set(model.free_RVs)
    ]
    start, found = _evaluate(name, model, [*model.free_RVs, *candidates])
    growing = _growing(name, found, others.get("doubled"), n)
    free = [rv.name for rv in model.free_RVs]
    derived = [each.name for each in candidates if each.name not in growing]
    varies = {key: ~np.isclose(found[key][1], found[key][2], 1e-14, 0).ravel() for key in derived}
    derived = [key for key in derived if varies[key].any()]
    shown = [np.full(found[key][0].size, True) for key in free] + [varies[key] for key in derived]

    parameters = [
        Parameter(
            key, labels=_labels(model, key, found[key].shape[1:]), **_range(key, model, others)
        )
        for key in free
    ]
    for key in derived:
        labels = _labels(model, key, found[key].shape[1:])
        kept = tuple(label for label, moves in zip(labels, varies[key], strict=False) if moves)
        parameters.append(Parameter(key, labels=kept, derived=True))
    dims = [dim for key in free + derived for dim in model.named_vars_to_dims.get(key, ())]
    flat = tuple(rv.name for rv in model.free_RVs if isinstance(rv.owner.op, FlatRV | HalfFlatRV))
    restricted = tuple(restricting_transforms(model))
    return Reading(
        name=name,
        parameters=tuple(parameters),
        shapes={key: found[key].shape[1:] for key in free},
        coords={dim: model.coords[dim] for dim in dims if dim in model.coords},
        derived=tuple(derived),
        derived_shapes=tuple(found[key].shape[1:] for key in derived),
        shown=np.flatnonzero(np.concatenate(shown)),
        growing=tuple(key for key in free if key in growing),
        observed=observed,
        data_potentials=data_potentials,
        restricted=restricted,
        undrawable=flat + tuple(key for key in restricted if not can_be_drawn(model, model[key])),
        improper=_improper(model, flat, data_potentials),
        settled=_settled(model, others),
        start=start,
    )


def _refuse_unsupported(name: str, model: Any) -> None:
    if not model.free_RVs:
        raise InputError(f"{name} has no parameters: every variable in it is observed or fixed.")
    if other := [v.name for v in model.basic_RVs if not isinstance(v.type, TensorType)]:
        raise InputError(
            f"{name} makes {listed(other)} with pymc.dims, which is not supported. Use PyMC's "
            "ordinary distributions, with dims=."
        )
    for rv in model.free_RVs:
        if rv.name.endswith("_unobserved"):
            raise InputError(
                f"{name} imputes missing values of {rv.name.removesuffix('_unobserved')}, which is "
                "not supported. Leave those rows out."
            )
        if not rv.dtype.startswith("float"):
            raise InputError(
                f"{name} has a discrete parameter, {rv.name}, and only continuous ones are "
                "supported. Sum it out, as pm.Mixture does."
            )
        if isinstance(model.rvs_to_transforms[rv], transforms.CircularTransform):
            raise InputError(
                f"{name} has a circular parameter, {rv.name}, which is not supported: an angle has "
                "no mean or interval of the usual kind. Give it a prior on an interval."
            )
    for variable in ancestors(outputs_of(model)):
        for kind, words in [(MinibatchOp, "pm.Minibatch"), (SimulatorRV, "pm.Simulator")]:
            if variable.owner and isinstance(variable.owner.op, kind):
                raise InputError(
                    f"{name} uses {words}, which is not supported: every method here needs the "
                    "exact likelihood of all the data."
                )


def _evaluate(name: str, model: Any, variables: list[Any]) -> tuple[Array, dict[str, Array]]:
    """The initial position, and the variables at three points near it."""
    rng = np.random.default_rng(0)
    try:
        point = model.initial_point(0)
        function = model.compile_fn(
            model.replace_rvs_by_values(variables),
            inputs=model.value_vars,
            mode="FAST_COMPILE",
            on_unused_input="ignore",
        )
        found = [
            function({k: np.asarray(v + rng.normal(0, reach, v.shape)) for k, v in point.items()})
            for reach in (1e-6, 0.1, 1)
        ]
    except Exception as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{name} cannot be evaluated. {type(error).__name__}: {cause}") from error
    start = np.concatenate([point[value.name].ravel() for value in model.value_vars])
    by_name = zip(variables, zip(*found, strict=True), strict=True)
    return np.where(np.isfinite(start), start, 0), {v.name: np.array(x) for v, x in by_name}


def _growing(name: str, found: Mapping[str, Array], doubled: Any, n: int) -> set[str]:
    """Where the function takes no other number of rows, an axis as long as they are tells."""
    with suppress(InputError, KeyError):
        if doubled is not None:
            larger = _evaluate(name, doubled, [doubled[key] for key in found])[1]
            return {key for key in found if larger[key].shape != found[key].shape}
    return {key for key in found if n in found[key].shape[1:]}


def _labels(model: Any, name: str, shape: tuple[int, ...]) -> tuple[str, ...]:
    axes = []
    dims = model.named_vars_to_dims.get(name) or [None] * len(shape)
    for dim, length in zip(dims, shape, strict=True):
        labels = [str(label) for label in model.coords.get(dim) or ()]
        axes.append(labels if len(set(labels)) == length else [*map(str, range(length))])
    return tuple(map(",".join, product(*axes))) if shape else ()


def _range(name: str, model: Any, others: Mapping[str, Any]) -> dict[str, Any]:
    """Only what holds for every entry, on any data, whatever the other parameters are."""
    rv = model[name]
    transform = model.rvs_to_transforms[rv]
    if isinstance(transform, transforms.SimplexTransform):
        rows = int(np.prod(rv.shape[:-1].eval(mode="FAST_COMPILE")))
        return {"lower": 0, "upper": 1, "simplex": rows}
    if isinstance(transform, transforms.LogOddsTransform):
        return {"lower": 0, "upper": 1}
    if isinstance(transform, transforms.LogTransform):
        return {"lower": 0}
    if not isinstance(transform, transforms.IntervalTransform):
        return {}
    ends = np.array([_ends(each, name) for each in (model, *others.values()) if name in each])
    same = (ends == ends[0]).all(axis=0)
    return {side: float(ends[0, at]) for at, side in enumerate(["lower", "upper"]) if same[at]}


def _ends(model: Any, name: str) -> list[float]:
    rv = model[name]
    ends = model.rvs_to_transforms[rv].args_fn(*rv.owner.inputs)
    return [
        beyond
        if end is None or rvs_in_graph(end)
        else float(extreme(end.eval(mode="FAST_COMPILE") if hasattr(end, "eval") else end))
        for end, beyond, extreme in zip(ends, (-np.inf, np.inf), (np.min, np.max), strict=True)
    ]


def _holds_data(potential: Any, model: Any, others: Mapping[str, Any]) -> bool:
    """With no other data to try, data are a `pm.Data` or an array."""
    above = set(ancestors([potential], model.free_RVs))
    if above & set(model.observed_RVs):
        return True
    if others:
        own = constants_of([potential], model.free_RVs)
        return any(
            potential.name not in other
            or constants_of([other[potential.name]], other.free_RVs) != own
            for other in others.values()
        )
    values = [(leaf, value_of(leaf)) for leaf in above if leaf.owner is None]
    return any(
        value is not None and (value.size > 1 or isinstance(leaf, SharedVariable))
        for leaf, value in values
    )


def _settled(model: Any, others: Mapping[str, Any]) -> frozenset[Fingerprint]:
    own = constants_of(outputs_of(model))
    if not others:
        return frozenset(each for each in own if np.prod(each[1]) <= 1)
    return own.intersection(*(constants_of(outputs_of(other)) for other in others.values()))


def _improper(model: Any, flat: tuple[str, ...], data_potentials: tuple[str, ...]) -> str | None:
    if flat:
        return f"the prior of {listed(flat)} is flat"
    names = [p.name for p in model.potentials if p.name not in data_potentials]
    return f"the Potential {listed(names)} changes the prior" if names else None
