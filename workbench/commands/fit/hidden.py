"""What each row's hidden variables probably were."""

from typing import Any

import numpy as np

from workbench.core import Array, InputError, Series, Vectors
from workbench.core.layouts import Layout

from .group import FittedGroup


def hidden_columns(group: FittedGroup, with_group: bool) -> dict[str, Any]:
    model, rows, point = group.family, group.sample.observations, group.point()
    if not (point and (states := model.hidden(point, rows))):
        raise InputError(f"This {model.name} fit has no hidden variables to give.")
    name = {"group": [group.name] * len(rows)} if with_group else {}
    given = _as_given(rows, model.layout, group.request.dataset.categories)
    return name | given | states | {"row": group.sample.rows}


def _as_given(rows: Array, layout: Layout, labels: tuple[str, ...]) -> dict[str, Any]:
    columns = rows.reshape(len(rows), -1).T
    if isinstance(layout, Vectors) and len(labels) > 1:
        return {f"value[{name}]": each for name, each in zip(labels, columns, strict=True)}
    if isinstance(layout, Series) and labels:
        return {"value": [None if np.isnan(code) else labels[int(code)] for code in columns[0]]}
    return {"value": columns[0]}
