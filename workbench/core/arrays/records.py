"""Frozen dataclasses of arrays, whose first axis counts fits.

Statistics, beliefs and distributions are all such records. A plain number in one is shared by
every fit.
"""

from collections.abc import Callable, Sequence
from dataclasses import fields, is_dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]
type Numeric = Array | float
type Values = dict[str, Array]
"""Parameter values by name. A vector parameter has one more axis, at the end."""


def field_values(record: Any) -> dict[str, Any]:
    return {field.name: getattr(record, field.name) for field in fields(record)}


def map_arrays[R](function: Callable[..., Any], record: R, *others: R) -> R:
    """Rebuild `record` with `function` applied to each array, and to its twins in `others`."""
    rebuilt: R = _walk(function, record, *others)
    return rebuilt


def _walk(function: Callable[..., Any], node: Any, *twins: Any) -> Any:
    # A recursive closure would be a reference cycle, and keep the caller's arrays alive.
    if isinstance(node, np.ndarray) and node.ndim:
        return function(node, *twins)
    if isinstance(node, dict):
        return {key: _walk(function, node[key], *(twin[key] for twin in twins)) for key in node}
    if is_dataclass(node) and not isinstance(node, type):
        return replace(node, **_walk(function, *map(field_values, (node, *twins))))
    return node


def arrays_of(record: object) -> list[Array]:
    found: list[Array] = []
    map_arrays(found.append, record)
    return found


def take[R](record: R, index: Any) -> R:
    """The fits that `index` picks."""
    return map_arrays(lambda array: array[index], record)


def repeat[R](record: R, fits: int) -> R:
    """A batch of one, shared by `fits` fits."""
    return map_arrays(lambda array: np.broadcast_to(array, (fits, *array.shape[1:])), record)


def concatenate[R](records: Sequence[R]) -> R:
    return map_arrays(lambda *arrays: np.concatenate(arrays), *records)


def blank[R](record: R, where: Array) -> R:
    """`record` with NaN for the fits that `where` marks."""
    if not where.any():
        return record
    return map_arrays(
        lambda array: np.where(where.reshape(-1, *[1] * (array.ndim - 1)), np.nan, array), record
    )


def select[R](where: Array, chosen: R, otherwise: R) -> R:
    """The fits of `chosen` that `where` marks, and the rest from `otherwise`."""
    return map_arrays(
        lambda a, b: np.where(where.reshape(-1, *[1] * (a.ndim - 1)), a, b), chosen, otherwise
    )


def put[R](record: R, index: Array, source: R) -> None:
    """Overwrite the fits that `index` picks."""
    map_arrays(lambda array, new: array.__setitem__(index, new), record, source)


def blocks(total: int, size: int) -> list[slice]:
    """Consecutive slices of at most `size` that cover `total`."""
    size = max(size, 1)
    return [slice(start, min(start + size, total)) for start in range(0, total, size)]


def padded[R](records: Sequence[R]) -> R:
    """Records of different lengths as one batch, each filled out with zeros."""
    longest = max(1, *(len(arrays_of(record)[0]) for record in records))

    def filled(array: Array) -> Array:
        return np.pad(array, [(0, longest - len(array)), *[(0, 0)] * (array.ndim - 1)])[None]

    return concatenate([map_arrays(filled, record) for record in records])


def single[R](record: R, fit: int = 0) -> R:
    """One fit of a batch, still as a batch."""
    return take(record, slice(fit, fit + 1))


def evenly_spaced(total: int, most: int) -> list[int]:
    """At most so many positions, with the first and the last."""
    return np.unique(np.linspace(0, total - 1, most).round().astype(int)).tolist()
