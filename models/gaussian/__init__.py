"""Measurements with unknown mean and variance: x ~ N(mean, variance).

The prior is normal-inverse-gamma: variance ~ InvGamma(alpha, scale beta), and
mean | variance ~ N(prior mean, variance / kappa).
"""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy.special import digamma, gammaln

from workbench.core import (
    LOG_2PI,
    Array,
    Belief,
    Estimate,
    Exact,
    Family,
    InverseGamma,
    Normal,
    Parameter,
    Sampleable,
    Setup,
    Status,
    StudentT,
    Theory,
    Univariate,
    Values,
    one,
    quietly,
)
from workbench.core.errors import NotFixable
from workbench.core.grouped import Grouped
from workbench.core.priors.dials import Dials, place_dial, scale_dial, worth_dial

from .known_mean import KnownMean
from .known_variance import KnownVariance
from .normal_sample import (
    MEAN,
    SD,
    VARIANCE,
    Moments,
    NormalSample,
    sd_as_variance,
    variance_interval,
    with_sd,
)


@dataclass(frozen=True)
class NormalInverseGamma(Belief):
    mean: Array
    kappa: Array
    alpha: Array
    beta: Array

    def proper(self) -> Array:
        return (self.kappa > 0) & (self.alpha > 0) & (self.beta > 0)

    def marginals(self) -> dict[str, Univariate]:
        scale = np.sqrt(self.beta / self.alpha / self.kappa)
        return {
            "mean": StudentT(2 * self.alpha, self.mean, scale),
            "variance": InverseGamma(self.alpha, self.beta),
            "sd": InverseGamma(self.alpha, self.beta, power=0.5),
        }

    def describe(self) -> str:
        if self.kappa[0] == 0:
            power = self.alpha[0] + 1.5
            return f"p(mean, variance) ∝ {'1 / variance' if power else '1'}, improper"
        return (
            f"variance ~ InvGamma(alpha = {self.alpha[0]:.10g}, scale beta = {self.beta[0]:.8g}), "
            f"mean ~ N({self.mean[0]:.12g}, variance / kappa), kappa = {self.kappa[0]:.10g}"
        )

    def _mean_given(self, variance: Array) -> Normal:
        return Normal(self.mean, np.sqrt(variance / self.kappa))

    @quietly
    def log_density(self, values: Values) -> Array:
        variance = values["variance"]
        of_variance = InverseGamma(self.alpha, self.beta).logpdf(variance)
        of_mean = self._mean_given(variance).logpdf(values["mean"])
        return np.where(variance <= 0, -np.inf, of_variance + of_mean)

    def sample(self, rng: np.random.Generator, draws: int) -> Values:
        variance = InverseGamma(self.alpha, self.beta).rvs(draws, rng)
        mean = self._mean_given(variance).rvs(random_state=rng)
        return with_sd({"mean": mean, "variance": variance})

    def pivots(self, values: Values) -> list[tuple[Univariate, Array]]:
        variance = values["variance"]
        return [
            (InverseGamma(self.alpha, self.beta), variance),
            (
                Normal(0, 1),
                self._mean_given(variance).normal_scores(values["mean"]),
            ),
        ]


@dataclass(frozen=True)
class Gaussian(
    NormalSample, Exact[Moments, NormalInverseGamma], Sampleable[Moments, NormalInverseGamma]
):
    """The mean and variance of measurements; either may be fixed."""

    prior_law = "NormalInverseGamma"
    example_truth: ClassVar = {"mean": 3, "variance": 4}

    @classmethod
    def build(cls, setup: Setup) -> Family[Moments]:
        setup.allow(fixed=("mean", "variance", "sd"))
        match sd_as_variance(setup.fixed):
            case {"mean": _, "variance": _}:
                raise NotFixable("With both fixed there is nothing to estimate. Fix only one.")
            case {"mean": mean}:
                return KnownMean(float(MEAN.read(mean)[0]))
            case {"variance": variance}:
                return KnownVariance(float(VARIANCE.read(variance)[0]))
        return cls()

    @classmethod
    def for_classes(cls, setup: Setup) -> Grouped | None:
        from ..multivariate_gaussian import MultivariateGaussian  # large, and only classify's

        jointly = (len(setup.categories) > 1 or setup.options) and not setup.fixed
        return MultivariateGaussian.for_classes(setup) if jointly else None

    # The model

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return MEAN, VARIANCE, SD

    def derive(self, values: Values) -> Values:
        return with_sd(values)

    def mean_and_variance(self, values: Values) -> tuple[Array, Array]:
        return values["mean"], values["variance"]

    def textbook_model(self, prior: NormalInverseGamma, rows: Array) -> Any:
        import pymc as pm

        from .._shared.pymc_laws import PowerLaw

        with pm.Model() as model:
            if prior.kappa:
                variance = pm.InverseGamma("variance", prior.alpha, prior.beta)
                mean = pm.Normal("mean", prior.mean, pm.math.sqrt(variance / prior.kappa))
            else:
                variance = PowerLaw("variance", -prior.alpha - 1.5)
                mean = pm.Flat("mean")
            sd = pm.Deterministic("sd", pm.math.sqrt(variance))
            pm.Normal("y", mean, sd, observed=rows)
        return model

    # Maximum likelihood

    @quietly
    def max_likelihood(self, data: Moments, level: float) -> Estimate:
        mean = np.where(data.n > 0, data.mean, np.nan)
        unbiased = data.scatter / np.where(data.n > 1, data.n - 1, np.nan)
        error = np.sqrt(np.where(unbiased > 0, unbiased, np.nan) / data.n)
        low_mean, high_mean = StudentT(data.n - 1, mean, error).interval(level)
        low_spread, high_spread = variance_interval(data.scatter, data.n - 1, level)
        return Estimate(
            values=with_sd({"mean": mean, "variance": data.scatter / data.n}),
            lower={"mean": low_mean} | low_spread,
            upper={"mean": high_mean} | high_spread,
            interval="Student t and chi-square",
            status=Status.unless(
                (data.n == 0, "undefined", "There are no observations."),
                (data.scatter == 0, "boundary", "The values do not vary, so the ML variance is 0."),
            ),
            unbiased={"variance": unbiased},
        )

    def unit_errors(self, values: Values) -> Values:
        variance = values["variance"]
        return {
            "mean": np.sqrt(variance),
            "variance": np.sqrt(2) * variance,
            "sd": np.sqrt(variance / 2),
        }

    def profile(self, data: Moments, column: int, grid: Array) -> Values:
        if column == 0:
            return {"mean": grid, "variance": data.scatter_about(grid) / data.n}
        return {"mean": data.mean, "variance": grid if column == 1 else grid**2}

    @quietly
    def theory(self, truth: Values, n: Array) -> list[Theory]:
        variance = truth["variance"]
        kl = (digamma((n - 1) / 2) + np.log(2 / n) + 4 / (n - 3)) / 2
        return [
            Theory("ml", "kl", "", "exact", np.where(n > 3, kl, np.inf)),
            Theory("ml", "estimate", "variance", "σ² (n − 1) / n", variance * (n - 1) / n),
            Theory("ml", "bias", "variance", "−σ² / n", -variance / n),
        ]

    def plug_in_risk_has_variance(self, n: int) -> bool:
        return n > 5

    # Exact Bayes

    def presets(self) -> dict[str, NormalInverseGamma]:
        """The density is ∝ variance^−(alpha + 3/2) once kappa and beta are zero."""
        return {
            "reference": NormalInverseGamma(one(0), one(0), one(-0.5), one(0)),
            "flat": NormalInverseGamma(one(0), one(0), one(-1.5), one(0)),
        }

    @property
    def prior_keys(self) -> tuple[Parameter, ...]:
        return MEAN, *(Parameter(key, lower=0) for key in ("kappa", "alpha", "beta"))

    def dials(self, seen: Array) -> Dials:
        def keys(centre: float, sd: float, worth: float) -> dict[str, float]:
            return {"mean": centre, "kappa": worth, "alpha": worth / 2, "beta": worth * sd**2 / 2}

        middle, spread = (seen.mean(), seen.std() or 1) if len(seen) else (0, 1)
        centre = place_dial("centre", "Centre", middle, spread)
        return Dials([centre, scale_dial("sd", "Spread, as an sd", spread), worth_dial(4)], keys)

    def posterior(self, prior: NormalInverseGamma, data: Moments) -> NormalInverseGamma:
        kappa = prior.kappa + data.n
        prior_share = prior.kappa / np.where(kappa > 0, kappa, 1)
        gap = prior.mean - data.mean
        return NormalInverseGamma(
            mean=data.mean + prior_share * gap,
            kappa=kappa,
            alpha=prior.alpha + data.n / 2,
            beta=prior.beta + (data.scatter + data.n * prior_share * gap**2) / 2,
        )

    def predictive(self, belief: NormalInverseGamma) -> StudentT:
        scale = np.sqrt(belief.beta / belief.alpha * (1 + 1 / belief.kappa))
        return StudentT(2 * belief.alpha, belief.mean, scale)

    def log_evidence(self, prior: NormalInverseGamma, data: Moments) -> Array:
        def log_normaliser(belief: NormalInverseGamma) -> Array:
            of_variance = gammaln(belief.alpha) - belief.alpha * np.log(belief.beta)
            return of_variance - np.log(belief.kappa) / 2

        posterior = self.posterior(prior, data)
        return log_normaliser(posterior) - log_normaliser(prior) - data.n * LOG_2PI / 2

    # MCMC

    def sampler_inputs(self, prior: NormalInverseGamma, data: Moments) -> dict[str, Array]:
        """Work in units near the data's, and from the centre of the data or of the prior,
        whichever weighs more."""
        centre = np.where(data.n >= prior.kappa, data.mean, prior.mean)
        conflict = np.minimum(data.n, prior.kappa) * (data.mean - prior.mean) ** 2
        squares = np.max([data.scatter, 2 * prior.beta, conflict], axis=0)
        unit = np.sqrt(squares / np.maximum(data.n, 2 * prior.alpha))
        return {
            "centre": centre,
            "unit": unit,
            "step": 1 / np.sqrt(np.maximum(data.n, prior.kappa)),
            "prior_mean": (prior.mean - centre) / unit,
            "kappa": prior.kappa,
            "alpha": prior.alpha,
            "beta": prior.beta / unit**2,
            "n": data.n,
            "sample_mean": (data.mean - centre) / unit,
            "scatter": data.scatter / unit**2,
        }

    def is_nearly_normal(self, data: Moments) -> Array:
        return data.n >= 30

    def pymc_model(self, given: Any) -> None:
        import pymc as pm

        # The mean is measured in steps of sd / √n, which removes the funnel at small n.
        log_sd = pm.Flat("log_sd", shape=given.n.shape)
        steps = pm.Flat("mean_steps", shape=given.n.shape)
        per_sd, mean_in_sds = pm.math.exp(-log_sd), steps * given.step
        from_prior = mean_in_sds - given.prior_mean * per_sd
        from_sample = mean_in_sds - given.sample_mean * per_sd
        # InvGamma × normal, times the Jacobian of both changes of variable
        pm.Potential(
            "prior",
            -2 * given.alpha * log_sd - given.beta * per_sd**2 - given.kappa * from_prior**2 / 2,
        )
        pm.Potential(
            "likelihood",
            -given.n * log_sd - (given.scatter * per_sd**2 + given.n * from_sample**2) / 2,
        )
        sd = given.unit / per_sd
        pm.Deterministic("mean", given.centre + sd * mean_in_sds)
        pm.Deterministic("variance", sd**2)
