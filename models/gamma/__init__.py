"""Positive measurements: x ~ Gamma(shape, rate). No prior on both gives a closed form.

The prior is ln shape ~ N(ln prior shape, spread²) and, independently,
1 / mean ~ Gamma(weight, rate weight × prior mean), where mean = shape / rate.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from scipy import special

from workbench import core
from workbench.core import (
    LOG_2PI,
    Array,
    Belief,
    Estimate,
    Exact,
    InputError,
    Mixture,
    Numbers,
    Parameter,
    Sampleable,
    Scaled,
    Status,
    Values,
    counted,
    limits,
    quietly,
)
from workbench.core.arrays.records import repeat
from workbench.core.arrays.special import log_excess
from workbench.core.family import standard_log_density
from workbench.core.parameters import sorted_by

from .shape_and_mean import PRIOR_KEYS, SEEN_KEYS, Means, ShapeAndMean, log_likelihood, no_values


def digamma_gap(a: Array) -> tuple[Array, Array]:
    """ln a − ψ(a), and minus its derivative; by series where the differences would cancel."""
    large = a > 300
    gap = np.where(large, (0.5 + (1 / 12 - 1 / 120 / a**2) / a) / a, np.log(a) - special.digamma(a))
    return gap, np.where(
        large, (0.5 + (1 / 6 - 1 / 30 / a**2) / a) / a**2, special.zeta(2, a) - 1 / a
    )


@dataclass(frozen=True)
class Gamma(Exact[Means, ShapeAndMean], Sampleable[Means, ShapeAndMean]):
    """The shape and rate of positive, skewed measurements."""

    name = "gamma"
    yardstick = "mean"
    layout = Numbers(lower=0, open=True)
    example_truth: ClassVar = {"shape": 4, "rate": 0.25}

    # The model

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return Parameter("shape", lower=0), Parameter("rate", lower=0, reciprocal="scale")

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

    @quietly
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

    def textbook_model(self, prior: ShapeAndMean, rows: Array) -> Any:
        import pymc as pm

        from .._shared.pymc_laws import PowerLaw

        with pm.Model() as model:
            if prior.weight:
                shape = pm.LogNormal("shape", np.log(prior.shape), prior.spread)
                rate = pm.Gamma("rate", prior.weight, prior.weight * prior.mean / shape)
            else:
                shape, rate = PowerLaw("shape", -1), PowerLaw("rate", -1)
            if (seen := prior.data).n:  # an earlier posterior as the prior
                at_mean = pm.logp(pm.Gamma.dist(shape, rate), seen.mean)
                pm.Potential("seen", seen.n * (at_mean - (shape - 1) * seen.gap))
            pm.Gamma("y", shape, rate, observed=rows)
        return model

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

        # Given the shape, rate × Σx is Gamma(n × shape). The two doubts combine in logarithms, at
        # a shape on the low side, where that law is wider.
        events = data.n * shape * np.sqrt(low)
        least, most = core.Gamma(events, events).interval(level)
        down, up = (
            np.hypot(np.log(low), np.log(least)),
            np.hypot(np.log(high), np.log(most.clip(1))),
        )
        return Estimate(
            values,
            {"shape": shape * low, "rate": values["rate"] * np.exp(-down)},
            {"shape": shape * high, "rate": values["rate"] * np.exp(up)},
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
        of_shape = self.unit_errors(values)["shape"] / np.sqrt(data.n)
        of_rest = rate / np.sqrt(shape * data.n)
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
        return {"reference": ShapeAndMean.reference(no_values(1)), "weak": Scaled(self._weak_prior)}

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
        return tuple(Parameter(key, lower=0) for key in PRIOR_KEYS)

    def prior_from(self, keys: Mapping[str, Any]) -> ShapeAndMean:
        """What was seen, given alone, multiplies the reference prior."""
        own = {key: value for key, value in keys.items() if key not in SEEN_KEYS}
        seen = {key: value for key, value in keys.items() if key in SEEN_KEYS}
        if not seen:
            return ShapeAndMean(**self.read_keys(own), data=no_values(1))
        fields = [
            Parameter(key, 0, limits.MAGNITUDE).read(value)
            for key, value in sorted_by(SEEN_KEYS, seen, "prior key")
        ]
        if not own:
            return ShapeAndMean.reference(Means(*fields))
        return ShapeAndMean(**self.read_keys(own), data=Means(*fields))

    def posterior(self, prior: ShapeAndMean, data: Means) -> ShapeAndMean:
        return replace(repeat(prior, len(data.n)), data=self.merge(prior.data, data))

    def other_values(self, values: Values) -> Values:
        return {"mean": values["shape"] / values["rate"]}

    def other_marginals(self, belief: ShapeAndMean) -> dict[str, core.Univariate]:
        return {"mean": belief.mean_law()}

    def predictive(self, belief: ShapeAndMean) -> Mixture:
        return belief.predictive()

    @quietly
    def log_evidence(self, prior: ShapeAndMean, data: Means) -> Array:
        return self.posterior(prior, data).log_normaliser - prior.log_normaliser

    # MCMC

    @quietly
    def sampler_inputs(self, prior: ShapeAndMean, data: Means) -> dict[str, Array]:
        both = self.merge(prior.data, data)
        unit = np.where(both.n > 0, both.mean, prior.mean)
        shape = np.where(both.gap > 0, 0.5 / both.gap, prior.shape)
        return {
            "unit": unit,
            "shape_unit": shape,
            "prior_centre": np.log(prior.shape / shape),
            "per_spread": 1 / prior.spread,
            "weight": prior.weight,
            "prior_mean": prior.mean / unit,
            "n": data.n,
            "gap": data.gap,
            "shift": np.log(np.where(data.n > 0, data.mean / unit, 1)),
            "seen": prior.data.n,
            "seen_gap": prior.data.gap,
            "seen_shift": np.log(np.where(prior.data.n > 0, prior.data.mean / unit, 1)),
        }

    def pymc_model(self, given: Any) -> None:
        import pymc as pm
        import pytensor.tensor as pt

        log_shape = pm.Flat("log_shape", shape=given.n.shape)
        steps = pm.Flat("mean_steps", shape=given.n.shape)
        shape = given.shape_unit * pt.exp(log_shape)
        # ln (sample mean / mean), in steps that shrink as the shape grows. A small shape gives it
        # a tail of length 1 / events toward zero, and steps that way are stretched to match.
        events = (given.n + given.seen) * shape + given.weight
        step, stretch = (1 + events) ** -0.5, 1 / events
        offset = steps * step - stretch * pt.softplus(-steps)
        slope = step + stretch * pt.sigmoid(-steps)
        of_mean = given.weight * (offset - given.prior_mean * pt.exp(offset)) + pt.log(slope)
        of_shape = -(((log_shape - given.prior_centre) * given.per_spread) ** 2) / 2
        # a ln a − a − ln Γ(a), by Stirling's series where its terms would cancel
        series = (pt.log(shape) - LOG_2PI) / 2 - 1 / (12 * shape)
        constant = pt.switch(shape > 1e4, series, shape * (pt.log(shape) - 1) - pt.gammaln(shape))

        def of_values(n: Any, gap: Any, shift: Any) -> Any:
            return n * (constant - shape * (gap + pt.expm1(offset + shift) - (offset + shift)))

        of_seen = of_values(given.seen, given.seen_gap, given.seen_shift)
        pm.Potential("prior", of_mean + of_shape + of_seen)
        pm.Potential("likelihood", of_values(given.n, given.gap, given.shift))
        pm.Deterministic("shape", shape)
        pm.Deterministic("rate", shape * pt.exp(offset) / given.unit)
