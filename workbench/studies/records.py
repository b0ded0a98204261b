"""What a results folder records about a case, so that drawing needs no family."""

from typing import Any

from workbench.core import Belief, Categorical, Family, Univariate
from workbench.core.parameters import column_names
from workbench.data.sources import no_data
from workbench.store.manifest import CaseRecord


def describe_family(family: Family[Any], prior: Belief | None, **facts: Any) -> CaseRecord:
    law = family.distribution(family.max_likelihood(no_data(family, 1), 0.95).values)
    return CaseRecord(
        family=family.name,
        prior=prior.describe() if prior else "none",
        columns=column_names(family.parameters),
        free_columns=column_names(family.free_parameters),
        categories=list(law.labels) if isinstance(law, Categorical) else [],
        discrete=isinstance(law, Univariate) and law.discrete,
        simplex=family.parameters[0].simplex,
        **facts,
    )
