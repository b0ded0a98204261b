"""What the Poisson and exponential families share: a rate with a Gamma(shape, rate) prior."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from workbench.core import (
    Array,
    Belief,
    Exact,
    Gamma,
    Parameter,
    Sampleable,
    Statistics,
    Univariate,
    Values,
    counted,
)
from workbench.core.family import standard_log_density


@dataclass(frozen=True)
class Total(Statistics):
    total: Array


@dataclass(frozen=True)
class GammaBelief(Belief):
    shape: Array
    rate: Array

    def marginals(self) -> dict[str, Univariate]:
        return {"rate": Gamma(self.shape, self.rate)}

    def proper(self) -> Array:
        return (self.shape > 0) & (self.rate > 0)

    def describe(self) -> str:
        if not self.rate[0]:
            return f"p(rate) ∝ rate^{self.shape[0] - 1:g}, improper"
        return f"rate ~ Gamma(shape = {self.shape[0]:.10g}, rate = {self.rate[0]:.10g})"


@dataclass(frozen=True)
class EventRate[S: Total](Exact[S, GammaBelief], Sampleable[S, GammaBelief]):
    """The likelihood is ∝ rate^events × exp(−rate × exposure)."""

    beside: str = ""

    @abstractmethod
    def events_and_exposure(self, data: S) -> tuple[Array, Array]: ...

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return (Parameter("rate", lower=0),)

    def describe(self, data: S) -> str:
        values = counted(data.n[0], "value that sums", "values that sum")
        return f"{values} to {data.total[0]:,.12g}"

    def outcomes(self, rows: Array) -> Values:
        return {"y": rows[:, 0] if rows.ndim > 1 else rows}

    def normal_approximation(self, values: Values, data: S, scores: Array) -> tuple[Values, Array]:
        error = np.sqrt(values["rate"] / self.events_and_exposure(data)[1])
        points = {"rate": values["rate"] + error * scores[..., 0]}
        return points, standard_log_density(scores) - np.log(error)

    @property
    def prior_keys(self) -> tuple[Parameter, ...]:
        return Parameter("shape", lower=0), Parameter("rate", lower=0)

    def prior_from(self, keys: Mapping[str, Any]) -> GammaBelief:
        return GammaBelief(**self.read_keys(keys))

    def posterior(self, prior: GammaBelief, data: S) -> GammaBelief:
        events, exposure = self.events_and_exposure(data)
        return GammaBelief(prior.shape + events, prior.rate + exposure)

    @property
    def compiled_as(self) -> type:
        return type(self)

    def sampler_inputs(self, prior: GammaBelief, data: S) -> dict[str, Array]:
        events, exposure = self.events_and_exposure(data)
        unit = events.clip(1).clip(prior.shape) / exposure.clip(prior.rate)
        return {
            "unit": unit,
            "shape": prior.shape,
            "rate": prior.rate * unit,
            "events": events,
            "exposure": exposure * unit,
        }

    def is_nearly_normal(self, data: S) -> Array:
        return self.events_and_exposure(data)[0] >= 20

    def pymc_model(self, given: Any) -> None:
        import pymc as pm

        log_rate = pm.Flat("log_rate", shape=given.events.shape)
        rate = pm.math.exp(log_rate)
        pm.Potential("prior", given.shape * log_rate - given.rate * rate)
        pm.Potential("likelihood", given.events * log_rate - given.exposure * rate)
        pm.Deterministic("rate", given.unit * rate)
