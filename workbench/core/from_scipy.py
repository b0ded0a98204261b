"""Any distribution of `scipy.stats`, as a batch."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .distribution import Univariate
from .records import Array, Numeric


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
        return self._call("ppf", q)

    def isf(self, q: Any) -> Array:
        return self._call("isf", q)

    def mean(self) -> Array:
        return self._call("mean")

    def std(self) -> Array:
        return self._call("std")

    def draw(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
        return self._call("rvs", size=shape, random_state=rng)
