"""What theory says a study's curves should be, where the model is right."""

from typing import Any

import numpy as np

from workbench.core import Theory, quietly
from workbench.core.parameters import column_names, to_columns
from workbench.measures.agreement import SHARE_OF_REPLICATES
from workbench.store.manifest import TheoryCurve

from .cases import Case
from .pictures import MOST_COLUMNS


@quietly
def theory_curves(case: Case[Any]) -> list[TheoryCurve]:
    if case.truth is None:
        return []
    family, target = case.family, case.truth.target
    n = np.array(case.config.sizes, float)
    curves = [
        Theory(
            "",
            "covered",
            "",
            f"nominal {case.config.level:.4g}",
            np.full(len(n), case.config.level),
        )
    ]
    curves.append(Theory("", "agree", "", "the share needed", np.full(len(n), SHARE_OF_REPLICATES)))
    errors = to_columns(family.parameters, family.unit_errors(target))[0]
    values = to_columns(family.parameters, target)[0]
    for column, value, error in list(
        zip(column_names(family.parameters), values, errors, strict=True)
    )[:MOST_COLUMNS]:
        curves.append(
            Theory(
                "",
                "estimate",
                column,
                "truth" if case.truth.in_model else "nearest model",
                np.full(len(n), value),
            )
        )
        if case.truth.in_model and not case.truth.missing:
            for measure in ("variance", "squared_error"):
                curves.append(Theory("", measure, column, "Cramér–Rao bound", error**2 / n))
    if case.truth.in_model:
        if (
            not (errors == 0).any() and not case.truth.missing
        ):  # the expansion needs a truth inside the parameter space
            curves.append(Theory("", "kl", "", "d / 2n", family.dimension / (2 * n)))
        curves += [] if case.truth.missing else family.theory(target, n)
    else:
        curves.append(Theory("", "kl", "", "model error", np.full(len(n), case.truth.model_error)))
    return [
        TheoryCurve.model_validate(
            curve._asdict()
            | {"values": [v if np.isfinite(v) else None for v in curve.values.tolist()]}
        )
        for curve in curves
        if not np.isnan(curve.values).all()
    ]
