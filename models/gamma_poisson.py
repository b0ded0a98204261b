"""Counts of events: x ~ Poisson(rate), with rate ~ Gamma(shape, rate)."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.special import gammaln, xlogy

from workbench.core import (
    Array,
    Estimate,
    Gamma,
    NegativeBinomial,
    Numbers,
    Poisson,
    Status,
    Values,
    one,
    quietly,
)

from ._shared.event_rate import EventRate, GammaBelief, Total


@dataclass(frozen=True)
class Events(Total):
    log_factorials: Array


def log_factorial(counts: Array) -> Array:
    """From a table, where the same few counts recur."""
    if (largest := counts.max(initial=0)) >= counts.size:
        return gammaln(counts + 1)
    return gammaln(np.arange(largest + 1) + 1)[counts.astype(int)]


@dataclass(frozen=True)
class GammaPoisson(EventRate[Events]):
    """The mean of counts of events."""

    name = "gamma-poisson"
    layout = Numbers(lower=0, whole=True)
    example_truth: ClassVar = {"rate": 3}

    def distribution(self, values: Values) -> Poisson:
        return Poisson(values["rate"])

    def statistics(self, observations: Array, weights: Array) -> Events:
        sums = (np.vecdot(weights, each) for each in (observations, log_factorial(observations)))
        return Events(weights.sum(axis=-1), *sums)

    def events_and_exposure(self, data: Events) -> tuple[Array, Array]:
        return data.total, data.n

    def log_likelihood(self, values: Values, data: Events) -> Array:
        return xlogy(data.total, values["rate"]) - data.n * values["rate"] - data.log_factorials

    @quietly
    def max_likelihood(self, data: Events, level: float) -> Estimate:
        n = np.where(data.n > 0, data.n, np.nan)
        lower = np.where(data.total > 0, Gamma(data.total, n).ppf((1 - level) / 2), 0 * n)
        upper = Gamma(data.total + 1, n).ppf((1 + level) / 2)
        status = Status.unless(
            (data.n == 0, "undefined", "There are no observations."),
            (data.total == 0, "boundary", "No event was seen, so ML calls one impossible."),
        )
        return Estimate(
            {"rate": data.total / n}, {"rate": lower}, {"rate": upper}, "Garwood", status
        )

    def unit_errors(self, values: Values) -> Values:
        return {"rate": np.sqrt(values["rate"])}

    def presets(self) -> dict[str, GammaBelief]:
        return {"jeffreys": GammaBelief(one(0.5), one(0)), "flat": GammaBelief(one(1), one(0))}

    def predictive(self, belief: GammaBelief) -> NegativeBinomial:
        return NegativeBinomial(belief.shape, belief.rate)
