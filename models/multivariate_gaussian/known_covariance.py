"""The multivariate Gaussian with its covariance fixed: mean ~ N(prior mean, covariance / kappa)."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from workbench.core import (
    Array,
    Belief,
    Estimate,
    Exact,
    MultivariateNormal,
    Normal,
    Parameter,
    Sampleable,
    Status,
    Univariate,
    Values,
    one,
    quietly,
)
from workbench.core.arrays.matrices import diagonal, log_determinant, unpacked
from workbench.core.arrays.records import repeat
from workbench.core.errors import listed
from workbench.core.family import standard_log_density

from .._shared.normal_mean import standard_mean
from .vector_sample import Spread, VectorSample


@dataclass(frozen=True)
class MeanBelief(Belief):
    mean: Array
    kappa: Array
    covariance: Array

    @property
    @quietly
    def law(self) -> MultivariateNormal:
        return MultivariateNormal(self.mean, self.covariance / self.kappa[:, None, None])

    def hyperparameters(self) -> dict[str, Array]:
        return {"mean": self.mean, "kappa": self.kappa}

    def proper(self) -> Array:
        return self.kappa > 0

    def describe(self) -> str:
        if not self.kappa[0]:
            return "p(mean) ∝ 1, improper"
        return (
            f"mean ~ N(({listed(f'{m:.8g}' for m in self.mean[0])}), covariance / kappa), kappa = "
            f"{self.kappa[0]:.10g}"
        )

    def marginals(self) -> dict[str, Univariate]:
        return {"mean": Normal(self.mean, np.sqrt(diagonal(self.law.shape)))}

    def log_density(self, values: Values) -> Array:
        return self.law.logpdf(values["mean"])

    def log_plane(self, points: Array) -> Array:
        return self.law.marginal([0, 1]).logpdf(points)

    def sample(self, rng: np.random.Generator, draws: int) -> Values:
        return {"mean": self.law.rvs(draws, rng)}

    def pivots(self, values: Values) -> list[tuple[Univariate, Array]]:
        return [(Normal(0, 1), self.law.whitened(values["mean"]))]


@dataclass(frozen=True)
class KnownCovariance(VectorSample, Exact[Spread, MeanBelief], Sampleable[Spread, MeanBelief]):
    entries: tuple[float, ...]

    @property
    def covariance(self) -> Array:
        return unpacked(np.array(self.entries))

    # The model

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return (self.mean_parameter,)

    def distribution(self, values: Values) -> MultivariateNormal:
        mean = values["mean"]
        return MultivariateNormal(
            mean, np.broadcast_to(self.covariance, (*mean.shape, mean.shape[-1]))
        )

    def describe(self, data: Spread) -> str:
        return f"{super().describe(data)}; the covariance is fixed"

    def textbook_model(self, prior: MeanBelief, rows: Array) -> Any:
        import pymc as pm

        with pm.Model(coords={"column": self.labels}) as model:
            if prior.kappa:
                mean = pm.MvNormal("mean", prior.mean, self.covariance / prior.kappa, dims="column")
            else:
                mean = pm.Flat("mean", dims="column")
            pm.MvNormal("y", mean, self.covariance, observed=rows)
        return model

    # Maximum likelihood

    @quietly
    def max_likelihood(self, data: Spread, level: float) -> Estimate:
        n = data.n[:, None]
        mean = np.where(n > 0, data.mean, np.nan)
        lower, upper = Normal(mean, np.sqrt(diagonal(self.covariance) / n)).interval(level)
        status = Status.unless((data.n == 0, "undefined", "There are no observations."))
        return Estimate({"mean": mean}, {"mean": lower}, {"mean": upper}, "normal", status)

    def unit_errors(self, values: Values) -> Values:
        return {"mean": np.sqrt(diagonal(self.distribution(values).shape))}

    def normal_approximation(
        self, values: Values, data: Spread, scores: Array
    ) -> tuple[Values, Array]:
        law = MultivariateNormal(values["mean"], self.covariance / data.n[:, None, None])
        return {"mean": law.transport(scores)}, standard_log_density(scores) - log_determinant(
            law.factor
        )

    def profile(self, data: Spread, column: int, grid: Array) -> Values:
        slopes = self.covariance[column] / self.covariance[column, column]
        return {"mean": data.mean + np.outer(grid - data.mean[0, column], slopes)}

    # Exact Bayes

    def presets(self) -> dict[str, MeanBelief]:
        return {"flat": MeanBelief(np.zeros((1, len(self.labels))), one(0), self.covariance[None])}

    @property
    def prior_keys(self) -> tuple[Parameter, ...]:
        return self.mean_parameter, Parameter("kappa", lower=0)

    def prior_from(self, keys: Mapping[str, Any]) -> MeanBelief:
        return MeanBelief(**self.read_keys(keys), covariance=self.covariance[None])

    @quietly
    def posterior(self, prior: MeanBelief, data: Spread) -> MeanBelief:
        kappa = prior.kappa + data.n
        mean = data.mean + (prior.kappa / kappa)[:, None] * (prior.mean - data.mean)
        return MeanBelief(mean, kappa, repeat(prior.covariance, len(kappa)))

    def predictive(self, belief: MeanBelief) -> MultivariateNormal:
        return MultivariateNormal(belief.mean, belief.covariance + belief.law.shape)

    # MCMC

    def sampler_inputs(self, prior: MeanBelief, data: Spread) -> dict[str, Array]:
        weight = np.maximum(data.n, prior.kappa)[:, None]
        centre = np.where((data.n >= prior.kappa)[:, None], data.mean, prior.mean)
        units = MultivariateNormal(centre, self.covariance / weight[..., None])
        return {
            "centre": centre,
            "unit": units.factor,
            "prior_mean": units.whitened(prior.mean),
            "prior_precision": prior.kappa / weight[:, 0],
            "sample_mean": units.whitened(data.mean),
            "sample_precision": data.n / weight[:, 0],
        }

    def pymc_model(self, given: Any) -> None:
        import pymc as pm

        mean = standard_mean(given)
        pm.Deterministic("mean", given.centre + (given.unit * mean[:, None]).sum(axis=2))
