"""What a results folder records about a case, so that drawing needs no model."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from workbench.classifier.sources import ClassSource
from workbench.core import Categorical, Multivariate, Regression, Series, Theory, Transitions
from workbench.core.density import Density
from workbench.core.distributions.conditional import OwnDesign
from workbench.core.parameters import column_names
from workbench.measures.trial import Case
from workbench.store.manifest import CaseRecord, TheoryCurve
from workbench.text.wording import observation_of

from .parameters.marginals import MOST_COLUMNS
from .predictive.shapes import outcomes


def describe_case(case: Case, theory: Sequence[Theory] = ()) -> CaseRecord:
    model, procedure = case.model, case.procedure
    return CaseRecord(
        labels=case.labels,
        family=model.title,
        prior=case.prior.describe() if case.prior else "none",
        source=case.origin,
        sizes=list(case.sizes),
        columns=column_names(model.parameters),
        free_columns=column_names(model.free_parameters),
        meanings={
            column: parameter.in_words(label)
            for parameter in model.parameters
            if parameter.words
            for column, label in zip(
                parameter.columns, parameter.labels[:MOST_COLUMNS] or [""], strict=False
            )
        },
        simplex=any(parameter.simplex == 1 for parameter in model.parameters[:1]),
        is_series=isinstance(getattr(model, "layout", None), Series),
        unit=model.axis_names or case.unit,
        observation=observation_of(model.outcome_name if model.transforms_outcome else ""),
        level=procedure.level,
        alpha=procedure.mcmc.alpha,
        tolerance=procedure.criteria.tolerance,
        model_error=case.truth.model_error if case.truth else 0,
        theory=[_stored(curve) for curve in theory if not np.isnan(curve.values).all()],
        **_geometry(case),
    )


def _stored(curve: Theory) -> TheoryCurve:
    values = [value if np.isfinite(value) else None for value in curve.values.tolist()]
    return TheoryCurve.model_validate(curve._asdict() | {"values": values})


def _geometry(case: Case) -> dict[str, Any]:
    model, names = case.model, list(case.categories)
    if isinstance(case.source, ClassSource):
        return {"categories": list(case.source.names), "coordinates": case.source.features}
    if isinstance(model, Density):
        power, geometry = model.width_power(len(names) or 1), "contours" if names[1:] else "curves"
        return {"geometry": geometry, "coordinates": names, "width_power": power}
    match model.outline and model.outline.shown(None)[0]:
        case Categorical() | Transitions() as law:
            return {"categories": outcomes(law)[0], "discrete": isinstance(law, Categorical)}
        case OwnDesign() | Regression():
            return {"geometry": "bands"}
        case Multivariate():
            return {"geometry": "contours", "coordinates": list(getattr(model, "labels", ()))[:2]}
        case law:
            return {"discrete": getattr(law, "discrete", False)}
