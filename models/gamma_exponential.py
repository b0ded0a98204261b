"""Waiting times: x ~ Exponential(rate), with rate ~ Gamma(shape, rate)."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.special import digamma

from workbench.core import (
    Array,
    BetaPrime,
    DrawsStatistics,
    Estimate,
    Gamma,
    InverseGamma,
    Numbers,
    Status,
    Theory,
    Univariate,
    Values,
    one,
    quietly,
)

from ._shared.event_rate import EventRate, GammaBelief, Total


@dataclass(frozen=True)
class GammaExponential(EventRate[Total], DrawsStatistics[Total]):
    """The rate of waiting times that have no memory."""

    name = "gamma-exponential"
    yardstick = "mean"
    layout = Numbers(lower=0)
    example_truth: ClassVar = {"rate": 0.5}

    def distribution(self, values: Values) -> Gamma:
        return Gamma(1.0, values["rate"])

    def statistics(self, observations: Array, weights: Array) -> Total:
        return Total(weights.sum(axis=-1), np.vecdot(weights, observations))

    def draw_statistics(self, values: Values, n: int, rng: np.random.Generator) -> Total:
        total = Gamma(n, values["rate"]).rvs(random_state=rng)
        return Total(np.full_like(total, n), total)

    def events_and_exposure(self, data: Total) -> tuple[Array, Array]:
        return data.n, data.total

    @quietly
    def log_likelihood(self, values: Values, data: Total) -> Array:
        return data.n * np.log(values["rate"]) - values["rate"] * data.total

    @quietly
    def max_likelihood(self, data: Total, level: float) -> Estimate:
        total = np.where(data.total > 0, data.total, np.nan)
        lower, upper = Gamma(data.n, total).interval(level)
        status = Status.unless(
            (data.n == 0, "undefined", "There are no observations."),
            (
                data.total == 0,
                "undefined",
                "Every wait is zero, so no finite rate is the likeliest.",
            ),
        )
        unbiased = {"rate": np.where(data.n > 1, data.n - 1, np.nan) / total}
        return Estimate(
            {"rate": data.n / total},
            {"rate": lower},
            {"rate": upper},
            "chi-square",
            status,
            unbiased,
        )

    def unit_errors(self, values: Values) -> Values:
        return values

    @quietly
    def theory(self, truth: Values, n: Array) -> list[Theory]:
        return [Theory("ml", "kl", "", "exact", digamma(n) - np.log(n) + 1 / (n - 1))]

    def plug_in_risk_has_variance(self, n: int) -> bool:
        return n > 2

    def presets(self) -> dict[str, GammaBelief]:
        return {"jeffreys": GammaBelief(one(0), one(0)), "flat": GammaBelief(one(1), one(0))}

    def other_marginals(self, belief: GammaBelief) -> dict[str, Univariate]:
        return {"mean": InverseGamma(belief.shape, belief.rate)}

    def predictive(self, belief: GammaBelief) -> BetaPrime:
        """Also called Lomax."""
        return BetaPrime(1.0, belief.shape, belief.rate)
