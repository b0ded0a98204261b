"""A model that is already built, as a function of what it observes."""

import re
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from workbench.core import Array

from .function import Function


def is_built(candidate: object) -> bool:
    """Without importing PyMC, which is slow."""
    return any(
        (kind.__module__, kind.__name__) == ("pymc.model.core", "Model")
        for kind in type(candidate).__mro__
    )


def own_columns(model: Any) -> dict[str, Array]:
    """Its observations, where they are the columns of one table."""
    from .observed import observations_of

    seen = observations_of(model)
    shapes = {each.shape for each in seen.values()}
    return seen if len(shapes) == 1 and len(shapes.pop()) == 1 and not model.potentials else {}


def in_full(model: Any) -> tuple[Any, ...]:
    """Its graph and its numbers, as text that is the same in every process."""
    from pytensor.printing import debugprint

    from .outline import constants_of, outputs_of

    outputs = outputs_of(model)
    graph = re.sub(r"0x[0-9A-Fa-f]+", "", str(debugprint(outputs, file="str")))
    return graph, sorted(constants_of(outputs)), model.coords


def _observing(model: Any, own: Mapping[str, Array], /, **columns: Array) -> Any:
    import pymc as pm

    if all(np.array_equal(own[name], values) for name, values in columns.items()):
        return model
    rows = len(next(iter(own.values())))
    if any(len(values) != rows for values in columns.values()):
        raise ValueError(
            f"a built model keeps its own {rows:,} rows. For other data, give a function that "
            "builds it."
        )
    return pm.observe(model, {name: x.astype(own[name].dtype) for name, x in columns.items()})


def as_function(model: Any) -> Function:
    own = own_columns(model)
    return Function(partial(_observing, model, own), model.name or "model", tuple(own), {})
