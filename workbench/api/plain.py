"""Results as strict JSON."""

import math
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from .posterior import Posterior

PYTHON_ONLY = {"json": False}
"""Metadata for a field that holds an object, not numbers."""
OPTIONAL = {"json": "unless empty"}


def plain(node: Any) -> Any:
    """An undefined number becomes None, and an infinite one "inf" or "-inf"."""
    if is_dataclass(node):
        kept = {f.name: f.metadata.get("json", True) for f in fields(node)}
        values = {name: plain(getattr(node, name)) for name, rule in kept.items() if rule}
        return {k: v for k, v in values.items() if kept[k] is True or v not in (None, [], {})}
    if isinstance(node, Posterior):
        return plain(node.hyperparameters)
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
