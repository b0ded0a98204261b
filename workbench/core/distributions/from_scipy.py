"""Any distribution of `scipy.stats`, as a batch."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from workbench.core.arrays.records import Array, Numeric

from .distribution import Univariate
from .quantiles import checked_quantile


@dataclass(frozen=True)
class FromSciPy(Univariate):
    """For example ``FromSciPy("geom", {"p": p})``."""

    name: str
    parameters: dict[str, Numeric]

    @property
    def _law(self) -> Any:
        from scipy import stats

        return getattr(stats, self.name)

    @property
    def discrete(self) -> bool:
        return hasattr(self._law, "pmf")

    def _call(self, method: str, *points: Any, **options: Any) -> Array:
        with np.errstate(all="ignore"):
            return np.asarray(getattr(self._law, method)(*points, **self.parameters, **options))[()]

    def logpdf(self, x: Any) -> Array:
        return self._call("logpmf" if self.discrete else "logpdf", x)

    def cdf(self, x: Any) -> Array:
        return self._call("cdf", x)

    def sf(self, x: Any) -> Array:
        return self._call("sf", x)

    def ppf(self, q: Any) -> Array:
        return self._checked(q, self._call("ppf", q), upper=False)

    def isf(self, q: Any) -> Array:
        return self._checked(q, self._call("isf", q), upper=True)

    def _checked(self, q: Any, guess: Array, upper: bool) -> Array:
        """A discrete quantile is right if its own step of the CDF holds `q`."""
        if self.discrete:
            first, last = (
                (self.sf(guess), self.sf(guess - 1))
                if upper
                else (self.cdf(guess - 1), self.cdf(guess))
            )
            if np.all(np.isnan(guess) | ((first <= q) & (q <= last))):
                return guess
        ends = (-(2.0**53), 2.0**53) if self.discrete else (-np.inf, np.inf)
        inside = np.greater(q, 0) & np.less(q, 1)
        return np.where(inside, checked_quantile(self, q, guess, ends, upper), guess)[()]

    def mean(self) -> Array:
        return self._call("mean")

    def std(self) -> Array:
        return self._call("std")

    def draw(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
        return self._call("rvs", size=shape, random_state=rng)
