"""Results as strict JSON, and back."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import fields, is_dataclass
from functools import cached_property
from types import UnionType
from typing import Any, ClassVar, Union, get_args, get_origin, get_type_hints

import numpy as np

PYTHON_ONLY = {"json": False}
"""Metadata for a field that holds an object, not numbers."""
OPTIONAL = {"json": "unless empty"}


class computed[T](cached_property[T]):
    """Part of the JSON, but worked out only when it is first read."""


def _computed_parts(kind: type) -> dict[str, computed[Any]]:
    return {name: each for name, each in vars(kind).items() if isinstance(each, computed)}


def plain(node: Any) -> Any:
    """An undefined number becomes None, and an infinite one "inf" or "-inf"."""
    if is_dataclass(node):
        kept = {f.name: f.metadata.get("json", True) for f in fields(node)}
        values = {name: plain(getattr(node, name)) for name, rule in kept.items() if rule}
        values = {k: v for k, v in values.items() if kept[k] is True or v not in (None, [], {})}
        late = {name: plain(getattr(node, name)) for name in _computed_parts(type(node))}
        return values | {name: value for name, value in late.items() if value not in ([], {})}
    if hasattr(node, "_asdict"):
        return plain(node._asdict())
    if isinstance(node, Mapping):
        return {key: plain(value) for key, value in node.items()}
    if isinstance(node, np.ndarray | np.generic):
        return plain(node.tolist())
    if isinstance(node, list | tuple):
        return [plain(value) for value in node]
    if isinstance(node, float) and not math.isfinite(node):
        return None if math.isnan(node) else "inf" if node > 0 else "-inf"
    return node


def restored(kind: Any, node: Any) -> Any:
    """What `plain` was given, but for its Python objects. What the JSON lacks is empty."""
    origin, arguments = get_origin(kind) or kind, get_args(kind)
    if origin in (UnionType, Union):
        return None if node is None else restored(arguments[0], node)
    if kind is float:
        return math.nan if node is None else float(node)
    if origin in (dict, Mapping):
        return {key: restored(arguments[1], value) for key, value in (node or {}).items()}
    if origin in (list, Sequence):
        return [restored(arguments[0], value) for value in node or ()]
    if node is None or not (is_dataclass(origin) or hasattr(origin, "_fields")):
        return node
    hints = get_type_hints(origin)
    for name, part in _computed_parts(origin).items():
        hints[name] = get_type_hints(part.func)["return"]
    parts = {name: restored(hint, node.get(name)) for name, hint in hints.items()}
    if issubclass(origin, tuple):
        return origin(*parts.values())
    record = object.__new__(origin)
    vars(record).update({k: v for k, v in parts.items() if get_origin(hints[k]) is not ClassVar})
    return record
