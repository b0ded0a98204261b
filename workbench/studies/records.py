"""What a results folder records about a case, so that drawing needs no family."""

from typing import Any

from workbench.core import (
    Belief,
    Categorical,
    Family,
    Multivariate,
    Regression,
    Transitions,
    Univariate,
)
from workbench.core.parameters import column_names
from workbench.data.sources import blank_distribution
from workbench.store.manifest import CaseRecord

from .predictive_pictures import outcomes


def describe_family(family: Family[Any], prior: Belief | None, **facts: Any) -> CaseRecord:
    law = blank_distribution(family).shown(None)[0]
    return CaseRecord(
        family=family.name,
        prior=prior.describe() if prior else "none",
        columns=column_names(family.parameters),
        free_columns=column_names(family.free_parameters),
        categories=outcomes(law)[0] if isinstance(law, Categorical | Transitions) else [],
        discrete=isinstance(law, Univariate) and law.discrete,
        simplex=family.parameters[0].simplex == 1,
        geometry="bands"
        if isinstance(law, Regression)
        else "contours"
        if isinstance(law, Multivariate)
        else "curves",
        coordinates=list(getattr(family, "labels", ()))[:2]
        if isinstance(law, Multivariate)
        else [],
        **facts,
    )
