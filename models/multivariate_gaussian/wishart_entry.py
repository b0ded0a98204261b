"""The distribution of one entry of an inverse-Wishart matrix."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from workbench.core import Array, Gamma, InverseGamma, Normal, StudentT, Univariate, quietly
from workbench.core.arrays.records import take

SMOOTH = 60
"""Degrees of freedom, past which an entry is close to normal."""
MANY_ENTRIES, DEGREE = 200, 32
MOST_STEPS = 100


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
    few_nodes_from: float = SMOOTH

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
    def _rules(self) -> list[tuple[Array, bool, Array, Array]]:
        """For each way to integrate: the entries that take it, whether it is over the slope, every
        entry's nodes on a last axis, and their weights."""
        over_slope = self._slope.scale < np.abs(self._slope.loc) * np.sqrt(2 / self.df)
        dfs, which = np.unique(self.df, return_inverse=True)
        even, smooth = np.linspace(-6, 6, 96), self.df > self.few_nodes_from
        rules = []
        for entries, (scores, weights) in [
            (smooth, np.polynomial.hermite_e.hermegauss(14)),
            (~smooth, (even, np.exp(-(even**2) / 2))),
        ]:
            q, weights = special.ndtr(scores), weights / weights.sum()
            if (chosen := entries & over_slope).any():
                steps = StudentT(dfs[:, None], 0.0, 1.0).ppf(q)[which]
                centre, scale = np.asarray(self._slope.loc), np.asarray(self._slope.scale)
                rules.append((chosen, True, centre[..., None] + scale[..., None] * steps, weights))
            if (chosen := entries & ~over_slope).any():
                gammas = Gamma((dfs[:, None] - 1) / 2, 1.0).isf(q)[which]
                rules.append((chosen, False, self.first[..., None] / 2 / gammas, weights))
        return rules

    @quietly
    def _integral(self, method: str, x: Any) -> Array:
        places = np.arange(np.size(self.cross)).reshape(np.shape(self.cross))
        x, index = np.broadcast_arrays(x, places)
        result = np.empty(x.shape)
        df, first, cross, second = map(np.ravel, (self.df, self.first, self.cross, self.second))
        flat = WishartEntry(df, first, cross, second)
        for entries, over_slope, nodes, weights in self._rules:
            chosen = entries.ravel()[index]
            some = take(flat, np.s_[index[chosen], None])
            factors = nodes.reshape(-1, len(weights))[index[chosen]]
            law = some._variance if over_slope else some._slope
            ratios = x[chosen][:, None] / factors
            if method == "pdf":
                result[chosen] = np.vecdot(law.pdf(ratios) / np.abs(factors), weights)
            else:
                terms = getattr(law, method)(ratios)
                result[chosen] = np.vecdot(np.where(factors < 0, 1 - terms, terms), weights)
        return result[()]

    @quietly
    def logpdf(self, x: Any) -> Array:
        return np.log(self._integral("pdf", x))

    def cdf(self, x: Any) -> Array:
        return self._integral("cdf", x)

    def sf(self, x: Any) -> Array:
        return self._integral("sf", x)

    def _spread(self) -> Array:
        return np.sqrt((self.first * self.second + self.cross**2) / self.df) / self.df

    def _at(self, units: Array) -> Array:
        """Points on a scale that is in spreads near the centre, and logarithmic in the tails."""
        return self.cross / self.df + self._spread() * np.sinh(units)

    def _by_correlation(self, summary: Callable[["WishartEntry"], Array]) -> Array:
        """In units of √(first × second), a quantile or a mode is a smooth function of the
        correlation. A large matrix reads its entries' from a polynomial through a few."""
        if (
            np.ndim(self.df) == 0
            or self.df.shape[-1] < MANY_ENTRIES
            or not np.all(self.df > SMOOTH)
        ):
            return summary(self)

        def in_units(correlation: Array, df: float) -> Array:
            ones = np.ones_like(correlation)
            return summary(WishartEntry(df * ones, ones, correlation, ones, few_nodes_from=np.inf))

        unit, result = np.sqrt(self.first) * np.sqrt(self.second), np.empty(self.df.shape)
        for df in np.unique(self.df):
            curve = np.polynomial.Chebyshev.interpolate(in_units, DEGREE, args=(df,))
            result[self.df == df] = curve((self.cross / unit)[self.df == df])
        return result * unit

    def ppf(self, q: Any) -> Array:
        if np.ndim(q):
            return self._solved_for(q)
        return self._by_correlation(lambda law: law._solved_for(q))

    @quietly
    def _solved_for(self, q: Any) -> Array:
        """By Newton's method on the normal score, halving the bracket where a step leaves it."""
        wanted = special.ndtri(q)
        units = np.arcsinh(wanted) + np.zeros(self.batch_shape)
        low, high = units - 300, units + 300
        for _ in range(MOST_STEPS):
            scores = special.ndtri(self.cdf(x := self._at(units)).clip(1e-300, 1 - 1e-16))
            low, high = np.where(scores < wanted, [units, high], [low, units])
            if not (unsettled := (np.abs(scores - wanted) > 1e-8) & (high - low > 1e-9)).any():
                break
            slope = self.pdf(x) * self._spread() * np.cosh(units) / Normal(0, 1).pdf(scores)
            moved = units - ((scores - wanted) / slope).clip(-5, 5)
            moved = np.where((low < moved) & (moved < high), moved, (low + high) / 2)
            units = np.where(unsettled, moved, units)
        return np.where(np.isfinite(scores - wanted), x, np.nan)[()]

    @quietly
    def mode(self) -> Array:
        on_diagonal, exact = self._slope.scale == 0, self._variance.mode() * self._slope.loc
        return np.where(on_diagonal, exact, self._by_correlation(WishartEntry._peak))[()]

    def _peak(self) -> Array:
        """By Newton's method on the log density, going uphill where that is not concave."""
        units, gap, moving = np.zeros(self.batch_shape), 1e-3, np.True_
        for _ in range(MOST_STEPS):
            left, middle, right = (self.logpdf(self._at(units + each)) for each in (-gap, 0, gap))
            bend = np.maximum(2 * middle - left - right, 1e-12)
            move = moving * (gap * (right - left) / 2 / bend).clip(-0.25, 0.25)
            units = units + move
            if not (moving := np.abs(move) > 1e-4).any():
                break
        return self._at(units)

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
