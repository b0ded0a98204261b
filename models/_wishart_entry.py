"""The distribution of one entry of an inverse-Wishart matrix."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from workbench.core import Array, InverseGamma, StudentT, Univariate, quietly
from workbench.core.records import take


@dataclass(frozen=True)
class WishartEntry(Univariate):
    """Σ₁₂, where the 2 × 2 block Σ ~ InvWishart(df, [[first, cross], [cross, second]]).

    It is Σ₁₁ × slope, an inverse gamma times an independent Student t, and its CDF is an integral
    over whichever varies less. A diagonal entry has a slope of exactly 1.
    """

    df: Array
    first: Array
    cross: Array
    second: Array

    @property
    def _variance(self) -> InverseGamma:
        return InverseGamma((self.df - 1) / 2, self.first / 2)

    @property
    def _slope(self) -> StudentT:
        centre = self.cross / self.first
        residual = np.maximum(self.second / self.first - centre**2, 0)
        return StudentT(self.df, centre, np.sqrt(residual / self.df))

    @cached_property
    @quietly
    def _rule(self) -> tuple[Array, Array, Array]:
        """Where the slope is the one integrated over; the nodes, on a last axis; their weights."""
        if np.nanmin(self.df, initial=np.inf) > 60:
            scores, weights = special.roots_hermitenorm(14)
        else:
            scores = np.linspace(-6, 6, 96)
            weights = np.exp(-(scores**2) / 2)
        over_slope = self._slope.scale < np.abs(self._slope.loc) * np.sqrt(2 / self.df)
        dfs, which = np.unique(self.df, return_inverse=True)
        q = special.ndtr(scores)
        slopes = (
            np.asarray(self._slope.loc)[..., None]
            + np.asarray(self._slope.scale)[..., None] * special.stdtrit(dfs[:, None], q)[which]
        )
        variances = (
            self.first[..., None] / 2 / special.gammainccinv((dfs[:, None] - 1) / 2, q)[which]
        )
        return (
            over_slope,
            np.where(over_slope[..., None], slopes, variances),
            weights / weights.sum(),
        )

    @quietly
    def _integral(self, method: str, x: Any, rows: Any = ...) -> Array:
        over_slope, nodes, weights = self._rule
        shape = np.broadcast_shapes(np.shape(x), over_slope[rows].shape)
        index = np.broadcast_to(np.arange(over_slope.size).reshape(over_slope.shape)[rows], shape)
        x, result = np.broadcast_to(x, shape), np.empty(shape)
        nodes = nodes.reshape(-1, len(weights))
        flat = WishartEntry(*map(np.ravel, (self.df, self.first, self.cross, self.second)))
        for side in (True, False):
            chosen = over_slope.ravel()[index] == side
            some, factors = take(flat, np.s_[index[chosen], None]), nodes[index[chosen]]
            law, ratios = some._variance if side else some._slope, x[chosen][:, None] / factors
            if method == "pdf":
                result[chosen] = law.pdf(ratios) / np.abs(factors) @ weights
            else:
                terms = getattr(law, method)(ratios)
                result[chosen] = np.where(factors < 0, 1 - terms, terms) @ weights
        return result[()]

    @quietly
    def logpdf(self, x: Any) -> Array:
        return np.log(self._integral("pdf", x))

    def cdf(self, x: Any) -> Array:
        return self._integral("cdf", x)

    def sf(self, x: Any) -> Array:
        return self._integral("sf", x)

    def _guess(self) -> tuple[Array, Array, Array]:
        """A centre, a spread, and each distribution's place in the batch."""
        spread = np.sqrt((self.first * self.second + self.cross**2) / self.df) / self.df
        return self.cross / self.df, spread, np.arange(spread.size).reshape(spread.shape)

    def _in_units(
        self, method: str, units: Array, centre: Array, spread: Array, places: Array
    ) -> Array:
        rows = np.unravel_index(places.astype(int), self.batch_shape) if self.batch_shape else ...
        return self._integral(method, centre + spread * np.sinh(units), rows)

    @quietly
    def ppf(self, q: Any) -> Array:
        from scipy.optimize.elementwise import bracket_root, find_root

        def excess(units: Array, scores: Array, *guess: Array) -> Array:
            return (
                special.ndtri(self._in_units("cdf", units, *guess).clip(1e-300, 1 - 1e-16)) - scores
            )

        scores, guess = special.ndtri(q), self._guess()
        start = np.arcsinh(scores)
        bracket = bracket_root(
            excess, start - 0.3, start + 0.3, xmin=-300, xmax=300, args=(scores, *guess)
        ).bracket
        units = find_root(
            excess, bracket, args=(scores, *guess), tolerances={"xatol": 1e-9, "fatol": 1e-8}
        ).x
        return guess[0] + guess[1] * np.sinh(units)

    @quietly
    def mode(self) -> Array:
        from scipy.optimize.elementwise import find_minimum

        guess = self._guess()
        found: Any = find_minimum(
            lambda *at: -np.log(self._in_units("pdf", *at) + 1e-300),
            (-2.0, 0.0, 2.0),
            args=guess,
            tolerances={"xatol": 1e-5},
        )
        on_diagonal = self._slope.scale == 0
        return np.where(
            on_diagonal,
            self._variance.mode() * self._slope.loc,
            guess[0] + guess[1] * np.sinh(found.x),
        )[()]

    @quietly
    def mean(self) -> Array:
        missing = np.where(self._slope.scale == 0, np.inf, np.nan)
        return np.where(self.df > 3, self.cross / (self.df - 3), missing)[()]

    @quietly
    def std(self) -> Array:
        m = self.df - 2
        correlation = self.cross / np.sqrt(self.first) / np.sqrt(self.second)
        relative = ((m + 1) * correlation**2 + m - 1) / (m * (m - 1) ** 2 * (m - 3))
        return np.where(m <= 3, np.inf, np.sqrt(relative * self.first) * np.sqrt(self.second))[()]

    def draw(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
        return self._variance.draw(rng, shape) * self._slope.draw(rng, shape)
