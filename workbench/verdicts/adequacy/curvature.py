"""Whether a fitted curve's residuals still bend with x."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from workbench.core import Array

FURTHER_DEGREES = 2
"""One more would miss a bend of the other symmetry."""
MOST_OF_BEND = 0.8


@dataclass(frozen=True)
class Bend:
    degree: int
    """The lowest that takes up most of it."""
    share: float
    """Of the residuals' sum of squares, which that degree explains."""
    p_value: float
    rest: Array
    """The residuals without it."""


def find_bend(x: Array, residuals: Array, weights: Array, degree: int) -> Bend | None:
    """The F test of further degrees. None where the rows leave nothing to test them with."""
    top = min(degree + FURTHER_DEGREES, len(np.unique(x)) - 1, int(weights.sum()) - 2)
    if top <= degree:
        return None
    root, spare = np.sqrt(weights), weights.sum() - top - 1
    terms = np.polynomial.legendre.legvander(np.interp(x, (x.min(), x.max()), (-1, 1)), top)
    basis = np.linalg.qr(terms * root[:, None]).Q
    parts = basis.T @ (residuals * root)
    rest = residuals - basis @ parts / root
    explained, left = np.cumsum(parts[degree + 1 :] ** 2), weights @ rest**2
    enough = int(np.argmax(explained >= MOST_OF_BEND * explained[-1]))
    return Bend(
        degree + 1 + enough,
        explained[enough] / (explained[-1] + left),
        special.fdtrc(top - degree, spare, explained[-1] / (top - degree) / (left / spare)),
        rest,
    )
