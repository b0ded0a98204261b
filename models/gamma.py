"""Positive measurements: x ~ Gamma(shape, rate). No prior on both gives a closed form.

The prior is ln shape ~ N(ln prior shape, spread²) and, independently,
1 / mean ~ Gamma(weight, rate weight × prior mean), where mean = shape / rate.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from scipy import special

from workbench import core
from workbench.core import (
    LOG_2PI,
    Array,
    Belief,
    BetaPrime,
    Estimate,
    Exact,
    InputError,
    Mixture,
    Normal,
    Numbers,
    Parameter,
    Sampleable,
    Scaled,
    Statistics,
    Status,
    Univariate,
    Values,
    counted,
    quietly,
)
from workbench.core.family import standard_log_density
from workbench.core.records import repeat
from workbench.core.special import gamma_kernel, log_excess
from workbench.core.tabulated import LogTabulated, zoomed_grid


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


def digamma_gap(a: Array) -> tuple[Array, Array]:
    """ln a − ψ(a), and minus its derivative; by series where the differences would cancel."""
    large = a > 300
    gap = np.where(large, (0.5 + (1 / 12 - 1 / 120 / a**2) / a) / a, np.log(a) - special.digamma(a))
    return gap, np.where(
        large, (0.5 + (1 / 6 - 1 / 30 / a**2) / a) / a**2, special.zeta(2, a) - 1 / a
    )


@dataclass(frozen=True)
class ShapeAndMean(Belief):
    """The prior's keys, and the data that it has been multiplied by."""

    shape: Array
    spread: Array
    mean: Array
    weight: Array
    data: Means

    def hyperparameters(self) -> dict[str, Array]:
        return {
            "shape": self.shape,
            "spread": self.spread,
            "mean": self.mean,
            "weight": self.weight,
        }

    def describe(self) -> str:
        prior = (
            f"ln shape ~ N(ln {self.shape[0]:.6g}, sd = {self.spread[0]:.6g}), rate / shape ~ "
            f"Gamma(weight = {self.weight[0]:.6g}, rate = weight × {self.mean[0]:.8g})"
        )
        return "prior × likelihood, by quadrature" if self.data.n[0] else prior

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


@dataclass(frozen=True)
class Gamma(Exact[Means, ShapeAndMean], Sampleable[Means, ShapeAndMean]):
    """The shape and rate of positive, skewed measurements."""

    name = "gamma"
    layout = Numbers(lower=0, open=True)
    example_truth: ClassVar = {"shape": 4, "rate": 0.25}
    fits_at_once = 200

    # The model

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return Parameter("shape", lower=0), Parameter("rate", lower=0)

    def read_values(self, given: Mapping[str, Any]) -> Values:
        if "scale" not in given:
            return super().read_values(given)
        if "rate" in given:
            raise InputError("Give the rate or the scale, not both.")
        rate = 1 / Parameter("scale", lower=0).read(given["scale"])[0]
        return super().read_values(
            {k: v for k, v in given.items() if k != "scale"} | {"rate": rate}
        )

    def distribution(self, values: Values) -> core.Gamma:
        return core.Gamma(values["shape"], values["rate"])

    @quietly
    def statistics(self, observations: Array, weights: Array) -> Means:
        n = weights.sum(axis=-1)
        if not observations.shape[-1]:
            return no_values(len(n))
        constant = np.ptp(observations, axis=-1) == 0
        mean = np.where(constant, observations[:, 0], np.vecdot(weights, observations) / n)
        return Means(n, mean, np.vecdot(weights, log_excess(observations / mean[:, None])) / n)

    def merge(self, first: Means, second: Means) -> Means:
        n = first.n + second.n
        share = second.n / np.where(n > 0, n, 1)
        mean = (1 - share) * first.mean + share * second.mean
        gaps = [part.gap + log_excess(part.mean / mean) for part in (first, second)]
        return Means(n, mean, (1 - share) * gaps[0] + share * gaps[1])

    def describe(self, data: Means) -> str:
        return f"{counted(data.n[0], 'value')} with mean {data.mean[0]:.12g}"

    @quietly
    def log_likelihood(self, values: Values, data: Means) -> Array:
        return log_likelihood(values["shape"], values["shape"] / values["rate"], data)

    # Maximum likelihood

    @quietly
    def max_likelihood(self, data: Means, level: float) -> Estimate:
        """The shape solves ln a − ψ(a) = gap. Newton's steps are taken in 1 / a, where that is
        nearly a straight line."""
        gap = np.where(data.gap > 0, data.gap, np.nan)
        shape = (3 - gap + np.sqrt((gap - 3) ** 2 + 24 * gap)) / (12 * gap)
        for _ in range(4):
            value, slope = digamma_gap(shape)
            shape = 1 / (1 / shape + (gap - value) / (shape**2 * slope))
        values = {"shape": shape, "rate": shape / data.mean}

        # The gap's law is close to a scaled χ², which keeps the interval honest at small n.
        df = data.n - 1
        small, large = core.Gamma(df / 2, data.n / 2).interval(level)
        stretch = self.unit_errors(values)["shape"] / shape / np.sqrt(2)
        low, high = small**stretch, large**stretch
        of_mean = core.StudentT(df, 0, 1 / np.sqrt(shape * df)).ppf((1 + level) / 2)
        return Estimate(
            values,
            {"shape": shape * low, "rate": values["rate"] / np.exp(np.hypot(np.log(low), of_mean))},
            {
                "shape": shape * high,
                "rate": values["rate"] * np.exp(np.hypot(np.log(high), of_mean)),
            },
            "approximate chi-square",
            Status.unless(
                (data.n == 0, "undefined", "There are no observations."),
                (
                    data.gap <= 0,
                    "undefined",
                    "The values do not vary, so the likelihood rises without end.",
                ),
            ),
        )

    def unit_errors(self, values: Values) -> Values:
        shape = values["shape"]
        of_shape = digamma_gap(shape)[1] ** -0.5
        return {"shape": of_shape, "rate": values["rate"] * np.hypot(of_shape / shape, shape**-0.5)}

    def normal_approximation(
        self, values: Values, data: Means, scores: Array
    ) -> tuple[Values, Array]:
        """The shape's and the mean's estimates are uncorrelated, and the rate follows both."""
        shape, rate = values["shape"], values["rate"]
        of_shape, of_rest = (
            self.unit_errors(values)["shape"] / np.sqrt(data.n),
            rate / np.sqrt(shape * data.n),
        )
        moved = shape + of_shape * scores[..., 0]
        points = {"shape": moved, "rate": rate * moved / shape + of_rest * scores[..., 1]}
        return points, standard_log_density(scores) - np.log(of_shape * of_rest)

    def profile(self, data: Means, column: int, grid: Array) -> Values:
        if column == 0:
            return {"shape": grid, "rate": grid / data.mean}
        target = np.log(grid * data.mean) - data.gap  # solve ψ(shape) = target
        shape = np.where(target > -2.22, np.exp(target) + 0.5, -1 / (target + np.euler_gamma))
        for _ in range(5):
            shape -= (special.digamma(shape) - target) / special.zeta(2, shape)
        return {"shape": shape, "rate": grid}

    def plug_in_risk_has_variance(self, n: int) -> bool:
        return n > 5

    # Exact Bayes

    def presets(self) -> dict[str, Belief]:
        return {"weak": Scaled(self._weak_prior)}

    @quietly
    def _weak_prior(self, data: Means) -> ShapeAndMean:
        """Within a factor of e² of the data's shape, and of about e of their mean."""
        ones = np.ones(len(data.n))
        return ShapeAndMean(
            self.max_likelihood(data, 0.95).values["shape"],
            2 * ones,
            data.mean,
            ones,
            no_values(len(ones)),
        )

    @property
    def prior_keys(self) -> tuple[Parameter, ...]:
        return tuple(Parameter(key, lower=0) for key in ("shape", "spread", "mean", "weight"))

    def prior_from(self, keys: Mapping[str, Any]) -> ShapeAndMean:
        return ShapeAndMean(**self.read_keys(keys), data=no_values(1))

    def posterior(self, prior: ShapeAndMean, data: Means) -> ShapeAndMean:
        return replace(repeat(prior, len(data.n)), data=self.merge(prior.data, data))

    def predictive(self, belief: ShapeAndMean) -> Mixture:
        return belief.predictive()

    @quietly
    def log_evidence(self, prior: ShapeAndMean, data: Means) -> Array:
        return self.posterior(prior, data).log_normaliser - prior.log_normaliser

    # MCMC

    @quietly
    def sampler_inputs(self, prior: ShapeAndMean, data: Means) -> dict[str, Array]:
        unit = np.where(data.n > 0, data.mean, prior.mean)
        shape = np.where(data.gap > 0, 0.5 / data.gap, prior.shape)
        return {
            "unit": unit,
            "shape_unit": shape,
            "prior_centre": np.log(prior.shape / shape),
            "spread": prior.spread,
            "weight": prior.weight,
            "prior_mean": prior.mean / unit,
            "n": data.n,
            "gap": data.gap,
        }

    def pymc_model(self, given: Any) -> None:
        import pymc as pm
        import pytensor.tensor as pt

        log_shape = pm.Flat("log_shape", shape=given.n.shape)
        steps = pm.Flat("mean_steps", shape=given.n.shape)
        shape = given.shape_unit * pt.exp(log_shape)
        # ln (sample mean / mean), in steps that shrink as the shape grows
        step = (given.n * shape + given.weight) ** -0.5
        offset = steps * step
        of_mean = given.weight * (offset - given.prior_mean * pt.exp(offset)) + pt.log(step)
        pm.Potential("prior", of_mean - ((log_shape - given.prior_centre) / given.spread) ** 2 / 2)
        # a ln a − a − ln Γ(a), by Stirling's series where its terms would cancel
        series = (pt.log(shape) - LOG_2PI) / 2 - 1 / (12 * shape)
        constant = pt.switch(shape > 1e4, series, shape * (pt.log(shape) - 1) - pt.gammaln(shape))
        pm.Potential(
            "likelihood", given.n * (constant - shape * (given.gap + pt.expm1(offset) - offset))
        )
        pm.Deterministic("shape", shape)
        pm.Deterministic("rate", shape * pt.exp(offset) / given.unit)
