"""Predictives of counts, with the chance of each small count worked out once.

A regression's predictive mixes thousands of distributions at each of its rows, and every distance
asks for many of its values. A Poisson, binomial or negative binomial mass follows from the one
before by a multiplication, which is far cheaper than its gamma functions.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count, islice, repeat
from operator import add
from typing import Any

import numpy as np
from scipy import special

from workbench.core import Array, FromSciPy, Mixture, NegativeBinomial, Poisson, Univariate, quietly
from workbench.core.arrays.records import take
from workbench.core.distributions.composed import Either

LONGEST = 512
NEGLIGIBLE = 1e-60
"""A table ends where its tail has fallen to this."""
THIN_TAIL = 1e-6
"""A tail under this has too few digits as one less the rest."""


def _masses(law: Univariate, weights: Array) -> Iterator[Any]:
    """Of one mixture, at 0, 1, 2 and so on. NaN where there is no rule for them."""
    match law:
        case Either(chance, first, second):
            shares = weights * chance, weights * (1 - chance)
            return map(add, _masses(first, shares[0]), _masses(second, shares[1]))
        case FromSciPy("randint", {"low": at}):
            return (weights @ (at == k) for k in count())
        case Poisson(rate):
            return _by_ratios(law, weights, 0, rate)
        case NegativeBinomial(shape, rate):
            return _by_ratios(law, weights, 1 / (1 + rate), (shape - 1) / (1 + rate))
        case FromSciPy("binom", {"n": n, "p": p}):
            odds = p / (1 - p)
            return _by_ratios(law, weights, -odds, (n + 1) * odds)
    return repeat(np.nan)


def _by_ratios(law: Univariate, weights: Array, a: Any, b: Any) -> Iterator[Any]:
    """Panjer's recursion: the mass at k is a + b / k times the one before."""
    mass = law.pdf(0)
    mass[mass < 1e-290] = np.nan  # it has underflowed, or soon would
    for k in count(1):
        yield mass @ weights
        mass *= (a * k + b) / k


@quietly
def tabulated(law: Mixture) -> "Tabulated":
    masses = np.full((*law.batch_shape, LONGEST), np.nan)
    for at in np.ndindex(law.batch_shape):
        left, each = 1.0, _masses(take(law.components, at), law.weights[at])
        for k, mass in enumerate(islice(each, LONGEST)):
            masses[*at, k], left = mass, left - mass
            if np.isnan(mass) or (mass < NEGLIGIBLE and left < THIN_TAIL):
                break
    return Tabulated(law.components, law.weights, masses)


@dataclass(frozen=True)
class Tabulated(Mixture):
    masses: Array
    """At 0, 1, 2 and so on, along a last axis. What is NaN is left to the components."""

    def _looked_up(self, table: Array, x: Any, otherwise: Callable[[Mixture, Any], Array]) -> Array:
        *fits, x = np.broadcast_arrays(*np.indices(self.batch_shape, sparse=True), x)
        listed = (x >= 0) & (x < LONGEST) & (x == np.floor(x))
        found = np.where(listed, table[*fits, np.where(listed, x, 0).astype(int)], np.nan)
        if (rest := np.isnan(found)).any():
            whole = Mixture(self.components, self.weights)
            found[rest] = otherwise(take(whole, tuple(each[rest] for each in fits)), x[rest])
        return found[()]

    def pdf(self, x: Any) -> Array:
        return self._looked_up(self.masses, x, Mixture.pdf)

    def cdf(self, x: Any) -> Array:
        return self._looked_up(self.masses.cumsum(axis=-1).clip(max=1), x, Mixture.cdf)

    def sf(self, x: Any) -> Array:
        above = 1 - self.masses.cumsum(axis=-1)
        return self._looked_up(np.where(above > THIN_TAIL, above, np.nan), x, Mixture.sf)

    def _reaching(self, q: Any) -> Array | None:
        """The first counts at which the CDF is `q` or more, if every table holds its own."""
        reached = self.masses.cumsum(axis=-1) >= np.asarray(q)[..., None]
        return reached.argmax(axis=-1).astype(float) if reached.any(axis=-1).all() else None

    def ppf(self, q: Any) -> Array:
        found = self._reaching(q) if np.all((q > 0) & (q < 1 - THIN_TAIL)) else None
        return super().ppf(q) if found is None else found

    def isf(self, q: Any) -> Array:
        return self.ppf(1 - q) if np.all(q > THIN_TAIL) else super().isf(q)

    def landmarks(self, scores: Array) -> Array:
        found = self._reaching(np.minimum(special.ndtr(scores), 1 - THIN_TAIL))
        return super().landmarks(scores) if found is None else found
