"""The Gaussian with its variance fixed: x ~ N(mean, variance), with mean ~ N(prior mean, sd²)."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from workbench.core import (
    Array,
    Belief,
    Estimate,
    Exact,
    Normal,
    Parameter,
    Sampleable,
    Status,
    Theory,
    Univariate,
    Values,
    one,
    quietly,
)
from workbench.core.priors.dials import Dials, place_dial, worth_dial

from .._shared.normal_mean import standard_mean
from .normal_sample import MEAN, Moments, NormalSample


@dataclass(frozen=True)
class NormalBelief(Belief):
    mean: Array
    sd: Array

    def proper(self) -> Array:
        return np.isfinite(self.sd)

    def marginals(self) -> dict[str, Univariate]:
        return {"mean": Normal(self.mean, self.sd)}

    def describe(self) -> str:
        if not self.proper()[0]:
            return "p(mean) ∝ 1, improper"
        return f"mean ~ N({self.mean[0]:.12g}, sd = {self.sd[0]:.8g})"


@dataclass(frozen=True)
class KnownVariance(NormalSample, Exact[Moments, NormalBelief], Sampleable[Moments, NormalBelief]):
    prior_law = "Normal"

    variance: float

    # The model

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return (MEAN,)

    def mean_and_variance(self, values: Values) -> tuple[Array, float]:
        return values["mean"], self.variance

    def describe(self, data: Moments) -> str:
        return f"{super().describe(data)}; the variance is fixed at {self.variance:.12g}"

    def textbook_model(self, prior: NormalBelief, rows: Array) -> Any:
        import pymc as pm

        with pm.Model() as model:
            mean = pm.Normal("mean", prior.mean, prior.sd) if prior.sd < np.inf else pm.Flat("mean")
            pm.Normal("y", mean, np.sqrt(self.variance), observed=rows)
        return model

    # Maximum likelihood

    @quietly
    def max_likelihood(self, data: Moments, level: float) -> Estimate:
        mean = np.where(data.n > 0, data.mean, np.nan)
        lower, upper = Normal(mean, np.sqrt(self.variance / data.n)).interval(level)
        status = Status.unless((data.n == 0, "undefined", "There are no observations."))
        return Estimate({"mean": mean}, {"mean": lower}, {"mean": upper}, "normal", status)

    def unit_errors(self, values: Values) -> Values:
        return {"mean": np.full_like(values["mean"], np.sqrt(self.variance))}

    @quietly
    def theory(self, truth: Values, n: Array) -> list[Theory]:
        return [Theory("ml", "kl", "", "exact", 1 / (2 * n))]

    # Exact Bayes

    def presets(self) -> dict[str, NormalBelief]:
        flat = NormalBelief(one(0), one(np.inf))
        return {"reference": flat, "flat": flat}

    @property
    def prior_keys(self) -> tuple[Parameter, ...]:
        return MEAN, Parameter("sd", lower=0)

    @quietly
    def dials(self, seen: Array) -> Dials:
        middle, sd = seen.mean() if len(seen) else 0, self.variance**0.5
        return Dials(
            [place_dial("centre", "Centre", middle, sd), worth_dial(1)],
            lambda centre, worth: {"mean": centre, "sd": sd / worth**0.5},
        )

    def posterior(self, prior: NormalBelief, data: Moments) -> NormalBelief:
        precision = prior.sd**-2.0 + data.n / self.variance
        prior_share = prior.sd**-2.0 / precision
        return NormalBelief(data.mean + prior_share * (prior.mean - data.mean), precision**-0.5)

    def predictive(self, belief: NormalBelief) -> Normal:
        return Normal(belief.mean, np.sqrt(self.variance + belief.sd**2))

    # MCMC

    def sampler_inputs(self, prior: NormalBelief, data: Moments) -> dict[str, Array]:
        """Work from the centre of the data or of the prior, whichever is sharper, in its units."""
        with np.errstate(divide="ignore"):
            error = np.sqrt(self.variance / data.n)
        centre = np.where(error <= prior.sd, data.mean, prior.mean)
        unit = np.minimum(error, prior.sd)
        return {
            "centre": centre,
            "unit": unit,
            "prior_mean": (prior.mean - centre) / unit,
            "prior_precision": (unit / prior.sd) ** 2,
            "sample_mean": (data.mean - centre) / unit,
            "sample_precision": (unit / error) ** 2,
        }

    def pymc_model(self, given: Any) -> None:
        import pymc as pm

        pm.Deterministic("mean", given.centre + given.unit * standard_mean(given))
