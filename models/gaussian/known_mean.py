"""The Gaussian with its mean fixed: x ~ N(mean, variance), variance ~ InvGamma(alpha, beta)."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from workbench.core import (
    Array,
    Belief,
    Estimate,
    Exact,
    InverseGamma,
    Parameter,
    Sampleable,
    Status,
    StudentT,
    Univariate,
    Values,
    one,
    quietly,
)

from .normal_sample import SD, VARIANCE, Moments, NormalSample, variance_interval, with_sd


@dataclass(frozen=True)
class VarianceBelief(Belief):
    alpha: Array
    beta: Array

    def marginals(self) -> dict[str, Univariate]:
        return {
            "variance": InverseGamma(self.alpha, self.beta),
            "sd": InverseGamma(self.alpha, self.beta, power=0.5),
        }

    def describe(self) -> str:
        if not self.proper()[0]:
            return f"p(variance) ∝ {'1 / variance' if self.alpha[0] + 1 else '1'}, improper"
        return f"variance ~ InvGamma(alpha = {self.alpha[0]:.10g}, scale beta = {self.beta[0]:.8g})"

    def log_density(self, values: Values) -> Array:
        return self.marginals()["variance"].logpdf(values["variance"])

    def sample(self, rng: np.random.Generator, draws: int) -> Values:
        return with_sd({"variance": self.marginals()["variance"].rvs(draws, rng)})


@dataclass(frozen=True)
class KnownMean(NormalSample, Exact[Moments, VarianceBelief], Sampleable[Moments, VarianceBelief]):
    prior_law = "InverseGamma"

    mean: float

    # The model

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return VARIANCE, SD

    def derive(self, values: Values) -> Values:
        return with_sd(values)

    def mean_and_variance(self, values: Values) -> tuple[float, Array]:
        return self.mean, values["variance"]

    def describe(self, data: Moments) -> str:
        return f"{super().describe(data)}; the model's mean is fixed at {self.mean:.12g}"

    def textbook_model(self, prior: VarianceBelief, rows: Array) -> Any:
        import pymc as pm

        from .._shared.pymc_laws import PowerLaw

        with pm.Model() as model:
            if prior.beta:
                variance = pm.InverseGamma("variance", prior.alpha, prior.beta)
            else:
                variance = PowerLaw("variance", -prior.alpha - 1)
            sd = pm.Deterministic("sd", pm.math.sqrt(variance))
            pm.Normal("y", self.mean, sd, observed=rows)
        return model

    # Maximum likelihood

    @quietly
    def max_likelihood(self, data: Moments, level: float) -> Estimate:
        scatter = data.scatter_about(self.mean)
        values = with_sd({"variance": scatter / data.n})
        status = Status.unless(
            (data.n == 0, "undefined", "There are no observations."),
            (scatter == 0, "boundary", "Every value is the fixed mean, so the ML variance is 0."),
        )
        lower, upper = variance_interval(scatter, data.n, level)
        return Estimate(
            values, lower, upper, "chi-square", status, unbiased={"variance": values["variance"]}
        )

    def unit_errors(self, values: Values) -> Values:
        variance = values["variance"]
        return {"variance": np.sqrt(2) * variance, "sd": np.sqrt(variance / 2)}

    def profile(self, data: Moments, column: int, grid: Array) -> Values:
        return {"variance": grid if column == 0 else grid**2}

    def plug_in_risk_has_variance(self, n: int) -> bool:
        return n > 4

    # Exact Bayes

    def presets(self) -> dict[str, VarianceBelief]:
        return {
            "reference": VarianceBelief(one(0), one(0)),
            "flat": VarianceBelief(one(-1), one(0)),
        }

    def posterior(self, prior: VarianceBelief, data: Moments) -> VarianceBelief:
        scatter = data.scatter_about(self.mean)
        return VarianceBelief(prior.alpha + data.n / 2, prior.beta + scatter / 2)

    def predictive(self, belief: VarianceBelief) -> StudentT:
        return StudentT(2 * belief.alpha, self.mean, np.sqrt(belief.beta / belief.alpha))

    # MCMC

    def sampler_inputs(self, prior: VarianceBelief, data: Moments) -> dict[str, Array]:
        scatter = data.scatter_about(self.mean)
        unit = np.maximum(scatter, 2 * prior.beta) / np.maximum(data.n, 2 * prior.alpha)
        return {
            "unit": unit,
            "alpha": prior.alpha,
            "beta": prior.beta / unit,
            "n": data.n,
            "scatter": scatter / unit,
        }

    def pymc_model(self, given: Any) -> None:
        import pymc as pm

        log_variance = pm.Flat("log_variance", shape=given.n.shape)
        precision = pm.math.exp(-log_variance)
        pm.Potential("prior", -given.alpha * log_variance - given.beta * precision)
        pm.Potential("likelihood", -(given.n * log_variance + given.scatter * precision) / 2)
        pm.Deterministic("variance", given.unit / precision)
