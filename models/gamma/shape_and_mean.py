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
    one,
    quietly,
)
from workbench.core.arrays.records import field_values
from workbench.core.arrays.special import gamma_kernel
from workbench.core.quadrature.line import NEGLIGIBLE, LogTabulated, zoomed_grid

from .rate_law import RateLaw, eased, uneased

TINY = 1e-280
FLOOR = -100
"""Below this logarithm, in the data's units, the density is a power of the rate."""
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
    """The prior's keys, and the data that it has been multiplied by. An infinite spread and no
    weight make the reference prior, which is flat in ln shape and ln mean."""

    shape: Array
    spread: Array
    mean: Array
    weight: Array
    data: Means

    @classmethod
    def reference(cls, seen: Means) -> "ShapeAndMean":
        return cls(one(1), one(np.inf), one(1), one(0), seen)

    def hyperparameters(self) -> dict[str, Array]:
        keys = {key: getattr(self, key) for key in PRIOR_KEYS if self.weight[0]}
        seen = dict(zip(SEEN_KEYS, field_values(self.data).values(), strict=True))
        return keys | seen if self.data.n[0] else keys

    def describe(self) -> str:
        prior = (
            f"ln shape ~ N(ln {self.shape[0]:.6g}, sd = {self.spread[0]:.6g}), rate / shape ~ "
            f"Gamma(weight = {self.weight[0]:.6g}, rate = weight × {self.mean[0]:.8g})"
        )
        if not self.weight[0]:
            prior = "p(shape, rate) ∝ 1 / (shape × rate)" + ("" if self.data.n[0] else ", improper")
        return (
            f"{prior}, times the likelihood of {counted(n, 'value')}"
            if (n := self.data.n[0])
            else prior
        )

    def proper(self) -> Array:
        centred = np.isfinite(self.shape * self.mean) & (self.shape * self.mean > 0)
        return np.where(self.weight == 0, self.data.gap > 0, centred)

    def _log_joint(self, log_shape: Array, log_inverse_mean: Array) -> Array:
        """Prior × likelihood, as a density of these two logarithms."""
        inverse_mean = np.exp(log_inverse_mean)
        prior = Normal(np.log(self.shape), self.spread).logpdf(log_shape)
        prior = prior + gamma_kernel(self.weight, self.weight * self.mean * inverse_mean)
        likelihood = log_likelihood(np.exp(log_shape), 1 / inverse_mean, self.data)
        return np.where(self.weight == 0, 0, prior) + likelihood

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
        low = np.minimum(centre - reach, seen - 5)
        high = np.maximum(
            centre + reach + self.data.n * self.spread**2 * (self.data.gap == 0), seen + 5
        )
        # Under the reference prior the density falls only as shape^(n − 1) toward zero.
        flat = self.weight == 0
        low = np.where(flat, seen - 5 - 2 * NEGLIGIBLE / (self.data.n - 1), low)
        high = np.where(flat, seen + 6, high)
        return zoomed_grid(self._log_marginal, low, high.clip(max=300), 129)

    @cached_property
    @quietly
    def log_normaliser(self) -> Array:
        grid, logs = self._shapes
        return np.logaddexp.reduce(logs) + np.log(grid[1] - grid[0])

    def _shape_law(self) -> LogTabulated:
        return LogTabulated(*(each.T for each in self._shapes))

    @cached_property
    @quietly
    def _rate_law(self) -> RateLaw:
        """For each rate, an integral over the shape."""
        shapes, _ = self._shapes
        exposure = self.weight * self.mean / self.shape + self.data.n * self.data.mean

        def log_joint(log_shape: Array, log_rate: Array) -> Array:
            below = np.minimum(log_rate - FLOOR, 0)
            at_floor = self._log_joint(log_shape, log_rate - below - np.log(exposure) - log_shape)
            return at_floor + below * (self.weight + self.data.n * np.exp(log_shape))

        def log_density(log_y: Array) -> Array:
            log_rate, log_slope = uneased(log_y)
            low, high = (np.broadcast_to(shapes[end], log_y.shape) for end in (0, -1))
            grid, logs = zoomed_grid(lambda u: log_joint(u, log_rate), low, high, 49)
            return special.logsumexp(logs, axis=0) + np.log(grid[1] - grid[0]) + log_slope

        given = self._inverse_mean_given(np.exp(shapes[::16]))
        centres = shapes[::16] + np.log(given.mean() * exposure)
        reach = 9 / np.sqrt(given.shape) + 40 / given.shape
        ends = (centres - reach).min(axis=0), (centres + reach.clip(max=6)).max(axis=0)
        grid, logs = zoomed_grid(log_density, eased(ends[0]), eased(ends[1]), 97)
        return RateLaw(LogTabulated(grid.T, logs.T), exposure)

    def marginals(self) -> dict[str, Univariate]:
        return {"shape": self._shape_law(), "rate": self._rate_law}

    def mean_law(self) -> Mixture:
        """For each shape the mean is inverse gamma."""
        shapes, logs = np.exp(self._shapes[0][::4]), self._shapes[1][::4]
        given = self._inverse_mean_given(shapes)
        laws = core.InverseGamma(np.transpose(given.shape), np.transpose(given.rate))
        return Mixture(laws, special.softmax(logs.T, axis=-1))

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
        given, rate = self._inverse_mean_given(shape), values["rate"]
        scores = given.normal_scores(rate / shape)
        # Under a tiny shape a rate can underflow. It then stands in the middle of those that do.
        if (lost := rate < TINY).any():
            scores = np.where(lost, special.ndtri(given.cdf(TINY / shape) / 2), scores)
        return [(self._shape_law(), shape), (Normal(0, 1), scores)]

    @quietly
    def predictive(self) -> Mixture:
        """For each shape the rate is Gamma, which makes the next value beta prime."""
        shapes, logs = np.exp(self._shapes[0][::4]), self._shapes[1][::4]
        given = self._inverse_mean_given(shapes)
        laws = BetaPrime(shapes.T, np.transpose(given.shape), (given.rate / shapes).T)
        return Mixture(laws, special.softmax(logs.T, axis=-1))


def no_values(fits: int) -> Means:
    return Means(np.zeros(fits), np.ones(fits), np.zeros(fits))
