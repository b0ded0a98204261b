"""What a built model computes, apart from the numbers that it computes with.

The user's function is called afresh on every data set, so whatever it works out in NumPy is right.
Two models with one outline differ only in the values of some constants. One compilation, with
those constants as its inputs, therefore serves both.
"""

from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from pymc.logprob.abstract import _logcdf, _logprob
from pytensor.compile.builders import OpFromGraph
from pytensor.compile.sharedvalue import SharedVariable
from pytensor.graph.basic import Constant
from pytensor.graph.traversal import graph_inputs, toposort
from pytensor.tensor.random.op import RNGConsumerOp
from pytensor.tensor.type import TensorType

from workbench.core import Array

type Fingerprint = tuple[str, tuple[int, ...], bytes]

LONGEST_SHAPE = 3


@dataclass(frozen=True)
class Outline:
    key: Hashable
    inputs: dict[Any, Array]
    """The constants that the key leaves open, with this model's values."""
    is_whole: bool = True
    """Whether the key covers how values are drawn too. A `CustomDist` hides that in a function."""


def outputs_of(model: Any) -> list[Any]:
    observations = [model.rvs_to_values[rv] for rv in model.observed_RVs]
    return [*model.basic_RVs, *observations, *model.potentials, *model.deterministics]


def value_of(leaf: Any) -> Array | None:
    if not isinstance(leaf.type, TensorType):
        return None
    if isinstance(leaf, Constant):
        return np.asarray(leaf.data)
    return np.asarray(leaf.get_value(borrow=True)) if isinstance(leaf, SharedVariable) else None


def fingerprint(value: Array) -> Fingerprint:
    return value.dtype.str, value.shape, value.tobytes()


def constants_of(outputs: Iterable[Any], blockers: Sequence[Any] = ()) -> frozenset[Fingerprint]:
    leaves = [leaf for leaf in graph_inputs(outputs, blockers) if leaf.owner is None]
    return frozenset(fingerprint(value) for value in map(value_of, leaves) if value is not None)


def outline_of(model: Any, settled: frozenset[Fingerprint] | None) -> Outline:
    """Constants with a `settled` value stay in the key, where the compiler can fold them. With
    None, all do."""
    observations = {model.rvs_to_values[rv] for rv in model.observed_RVs}
    graph = _outline(outputs_of(model), (), settled, observations)
    kinds = (model.free_RVs, model.observed_RVs, model.potentials, model.deterministics)
    names = tuple(tuple(variable.name for variable in kind) for kind in kinds)
    transforms = tuple(_transform_key(model, rv) for rv in model.free_RVs)
    return Outline((names, transforms, graph.key), graph.inputs, graph.is_whole)


def _outline(
    outputs: Sequence[Any],
    given: Sequence[Any],
    settled: frozenset[Fingerprint] | None = None,
    observations: Iterable[Any] = (),
) -> Outline:
    places: dict[Any, Hashable] = {
        variable: ("given", place) for place, variable in enumerate(given)
    }
    steps: list[Hashable] = []
    inputs = {}

    def place_of(variable: Any, consumer: Any = None) -> Hashable:
        if variable not in places:
            places[variable] = ("leaf", len(steps))
            value = value_of(variable)
            if value is None:
                other = repr(variable.data) if isinstance(variable, Constant) else None
                steps.append((variable.type, other))
            elif (
                settled is None
                or fingerprint(value) in settled
                or (variable not in observations and _may_set_a_shape(value, consumer))
            ):
                steps.append((variable.type, fingerprint(value)))
            else:
                steps.append((variable.type, value.shape))
                inputs[variable] = value
        return places[variable]

    for node in (nodes := list(toposort(outputs, given))):
        steps.append((_op_key(node), *(place_of(each, node.op) for each in node.inputs)))
        places |= {each: (len(steps), at) for at, each in enumerate(node.outputs)}
    ends = tuple(map(place_of, outputs))
    return Outline((tuple(steps), ends), inputs, not any(is_custom(node.op) for node in nodes))


def _may_set_a_shape(value: Array, consumer: Any) -> bool:
    """JAX must know every shape when it compiles."""
    if value.dtype == bool:
        return "Subtensor" in type(consumer).__name__
    return value.dtype.kind in "iu" and value.size <= LONGEST_SHAPE


def is_custom(op: Any) -> bool:
    """A `CustomDist` is a new class each time, and its functions may hold data of their own."""
    own = type(op).__module__.startswith(("pymc.", "pytensor."))
    return isinstance(op, RNGConsumerOp) and not own


def _op_key(node: Any) -> Hashable:
    op = node.op
    if not (is_custom(op) or isinstance(op, OpFromGraph)):
        return op
    parts: list[Hashable] = [type(op).__name__, node.outputs[-1].type]
    if isinstance(op, OpFromGraph):
        parts.append(_outline(op.inner_outputs, op.inner_inputs).key)
    if is_custom(op):
        value = node.default_output().type()
        for formula, point in [(_logprob, [value]), (_logcdf, value)]:
            with suppress(NotImplementedError):
                parts.append(
                    _outline([formula(op, point, *node.inputs)], [value, *node.inputs]).key
                )
    return tuple(parts)


def _transform_key(model: Any, rv: Any) -> Hashable:
    """A transform that has a state, such as an interval's ends, may hold data of its own."""
    transform = model.rvs_to_transforms[rv]
    if transform is None or not vars(transform):
        return type(transform).__qualname__
    given = [model.rvs_to_values[rv], *rv.owner.inputs]
    return _outline([transform.backward(*given)], given).key
