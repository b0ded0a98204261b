"""What each row's hidden variables probably were."""

from typing import Any

import numpy as np

from workbench.core import Array, InputError, Series, Vectors
from workbench.core.arrays.records import single
from workbench.core.layouts import Layout
from workbench.methods.ml import ML
from workbench.views.view import point_method

from .analysis import Analysis


def hidden_columns(analysis: Analysis, index: int, with_group: bool) -> dict[str, Any]:
    model, dataset, sample = (
        analysis.problem.model,
        analysis.request.dataset,
        analysis.samples[index],
    )
    method, rows = point_method(analysis.case) or ML, sample.observations
    ml = analysis.problem.solved(method) if method.applies(model) else None
    states = {}
    if ml and ml.status[index].name != "undefined":
        states = model.hidden(single(ml.estimate.values, index), rows)
    if not states:
        raise InputError(f"This {model.name} fit has no hidden variables to give.")
    group = {"group": [list(dataset.samples)[index]] * len(rows)} if with_group else {}
    return group | _as_given(rows, model.layout, dataset.categories) | states | {"row": sample.rows}


def _as_given(rows: Array, layout: Layout, labels: tuple[str, ...]) -> dict[str, Any]:
    columns = rows.reshape(len(rows), -1).T
    if isinstance(layout, Vectors) and len(labels) > 1:
        return {f"value[{name}]": each for name, each in zip(labels, columns, strict=True)}
    if isinstance(layout, Series) and labels:
        return {"value": [None if np.isnan(code) else labels[int(code)] for code in columns[0]]}
    return {"value": columns[0]}
