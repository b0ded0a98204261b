"""What groups are compared by: a parameter, or a function of the parameters."""

from typing import Any

import numpy as np

from workbench.core import Array, Normal, Statistics, Values, quietly
from workbench.core.errors import unknown
from workbench.core.parameters import column_names, to_columns

STEP = 0.05
"""In standard errors, for the slope of a function of the parameters."""


def comparable_columns(family: Any) -> list[str]:
    return column_names([p for p in family.parameters if p.name not in family.own_basis])


def compared_by(family: Any, asked: str | None) -> str | None:
    """What makes one group better than another. No entry of a vector is picked unasked."""
    own = [family.yardstick] if family.yardstick else []
    if asked is not None and asked not in (known := [*own, *comparable_columns(family)]):
        raise unknown("parameter", asked, known)
    first = family.parameters[0].columns
    return asked or family.yardstick or (first[0] if len(first) == 1 else None)


def suggested_column(family: Any) -> str:
    return str(family.slope or comparable_columns(family)[0])


def value_of(family: Any, values: Values, column: str) -> Array:
    """NaN for a yardstick that the family knows only by its posterior."""
    table = to_columns(family.parameters, family.derive(values))
    if column in (columns := column_names(family.parameters)):
        return table[..., columns.index(column)]
    return np.asarray(family.other_values(values).get(column, table[..., 0] * np.nan))


@quietly
def large_sample_law(family: Any, estimate: Values, data: Statistics, column: str) -> Normal:
    """For each fit, the normal at the ML estimate, with its standard error by the delta method.
    It is undefined on a boundary."""
    steps = STEP * np.eye(family.dimension)[:, None]
    up, down = (
        value_of(family, family.normal_approximation(estimate, data, scores)[0], column)
        for scores in (steps, -steps)
    )
    error = np.linalg.norm(up - down, axis=0) / (2 * STEP)
    known = (error > 0) & (error < np.inf)
    return Normal(*np.where(known, [value_of(family, estimate, column), error], np.nan))
