"""The gamma family's statistics, and its posterior by quadrature."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from workbench import core
from workbench.core import (
    Array,
    Belief,
    BetaPrime,
    Mixture,
    Normal,
    Statistics,
    Univariate,
    Values,
    counted,
    quietly,
)
from workbench.core.records import field_values
from workbench.core.special import gamma_kernel
from workbench.core.tabulated import LogTabulated, zoomed_grid

PRIOR_KEYS = ("shape", "spread", "mean", "weight")
SEEN_KEYS = ("seen", "seen_mean", "seen_gap")
"""A posterior adds these, the fields of `Means`, and so can serve as the next prior."""


@dataclass(frozen=True)
class Means(Statistics):
    mean: Array
    gap: Array
    """ln of the arithmetic mean over the geometric one; about 1 / (2 shape)."""


def log_likelihood(shape: Array, mean: Array, data: Means) -> Array:
    each = (
        gamma_kernel(shape, shape * data.mean / mean) - (shape - 1) * data.gap - np.log(data.mean)
    )
    return np.where(data.n > 0, data.n * each, 0)


@dataclass(frozen=True)
class ShapeAndMean(Belief):
    """The prior's keys, and the data that it has been multiplied by."""

    shape: Array
    spread: Array
    mean: Array
    weight: Array
    data: Means

    def hyperparameters(self) -> dict[str, Array]:
        keys = {key: getattr(self, key) for key in PRIOR_KEYS}
        seen = dict(zip(SEEN_KEYS, field_values(self.data).values(), strict=True))
        return keys | seen if self.data.n[0] else keys

    def describe(self) -> str:
        prior = (
            f"ln shape ~ N(ln {self.shape[0]:.6g}, sd = {self.spread[0]:.6g}), rate / shape ~ "
            f"Gamma(weight = {self.weight[0]:.6g}, rate = weight × {self.mean[0]:.8g})"
        )
        return (
            f"{prior}, times the likelihood of {counted(n, 'value')}"
            if (n := self.data.n[0])
            else prior
        )

    def proper(self) -> Array:
        return np.isfinite(self.shape * self.mean) & (self.shape * self.mean > 0)

    def _log_joint(self, log_shape: Array, log_inverse_mean: Array) -> Array:
        """Prior × likelihood, as a density of these two logarithms."""
        inverse_mean = np.exp(log_inverse_mean)
        prior = Normal(np.log(self.shape), self.spread).logpdf(log_shape)
        prior = prior + gamma_kernel(self.weight, self.weight * self.mean * inverse_mean)
        return prior + log_likelihood(np.exp(log_shape), 1 / inverse_mean, self.data)

    def _inverse_mean_given(self, shape: Array) -> core.Gamma:
        exposure = self.data.n * shape
        return core.Gamma(
            self.weight + exposure, self.weight * self.mean + exposure * self.data.mean
        )

    def _log_marginal(self, log_shape: Array) -> Array:
        """The mean integrates out exactly: divide by its conditional density at any point."""
        given = self._inverse_mean_given(np.exp(log_shape))
        return self._log_joint(log_shape, np.log(given.mean())) - gamma_kernel(
            given.shape, np.asarray(given.shape)
        )

    @cached_property
    @quietly
    def _shapes(self) -> tuple[Array, Array]:
        centre, reach = np.log(self.shape), 9 * self.spread
        seen = np.where(self.data.gap > 0, -np.log(2 * self.data.gap), centre)
        high = np.maximum(
            centre + reach + self.data.n * self.spread**2 * (self.data.gap == 0), seen + 5
        )
        return zoomed_grid(
            self._log_marginal, np.minimum(centre - reach, seen - 5), high.clip(max=300), 129
        )

    @cached_property
    def log_normaliser(self) -> Array:
        grid, logs = self._shapes
        return np.logaddexp.reduce(logs) + np.log(grid[1] - grid[0])

    def _shape_law(self) -> LogTabulated:
        return LogTabulated(*(each.T for each in self._shapes))

    @cached_property
    @quietly
    def _rate_law(self) -> LogTabulated:
        """For each rate, an integral over the shape."""
        shapes, _ = self._shapes

        def log_density(log_rate: Array) -> Array:
            low, high = (np.broadcast_to(shapes[end], log_rate.shape) for end in (0, -1))
            grid, logs = zoomed_grid(lambda u: self._log_joint(u, log_rate - u), low, high, 49)
            return special.logsumexp(logs, axis=0) + np.log(grid[1] - grid[0])

        given = self._inverse_mean_given(np.exp(shapes[::16]))
        centres = shapes[::16] + np.log(given.mean())
        reach = 9 / np.sqrt(given.shape) + 40 / given.shape
        grid, logs = zoomed_grid(
            log_density,
            (centres - reach).min(axis=0),
            (centres + reach.clip(max=6)).max(axis=0),
            97,
        )
        return LogTabulated(grid.T, logs.T)

    def marginals(self) -> dict[str, Univariate]:
        return {"shape": self._shape_law(), "rate": self._rate_law}

    @quietly
    def log_density(self, values: Values) -> Array:
        u, v = np.log(values["shape"]), np.log(values["rate"])
        inside = (values["shape"] > 0) & (values["rate"] > 0)
        return np.where(inside, self._log_joint(u, v - u) - u - v - self.log_normaliser, -np.inf)

    def sample(self, rng: np.random.Generator, draws: int) -> Values:
        shape = self._shape_law().rvs(draws, rng)
        return {
            "shape": shape,
            "rate": shape * self._inverse_mean_given(shape).rvs(random_state=rng),
        }

    def pivots(self, values: Values) -> list[tuple[Univariate, Array]]:
        shape = values["shape"]
        scores = self._inverse_mean_given(shape).normal_scores(values["rate"] / shape)
        return [(self._shape_law(), shape), (Normal(0, 1), scores)]

    def predictive(self) -> Mixture:
        """For each shape the rate is Gamma, which makes the next value beta prime."""
        shapes, logs = np.exp(self._shapes[0][::4]), self._shapes[1][::4]
        given = self._inverse_mean_given(shapes)
        laws = BetaPrime(shapes.T, np.transpose(given.shape), (given.rate / shapes).T)
        return Mixture(laws, special.softmax(logs.T, axis=-1))


def no_values(fits: int) -> Means:
    return Means(np.zeros(fits), np.ones(fits), np.zeros(fits))
