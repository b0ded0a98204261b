"""Waiting times: x ~ Exponential(rate), with rate ~ Gamma(shape, rate).

A censored time x says only that the wait was longer, which has probability exp(−rate × x).
"""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy.special import digamma, xlogy

from workbench.core import (
    Array,
    Belief,
    BetaPrime,
    DrawsStatistics,
    Estimate,
    Gamma,
    InverseGamma,
    Numbers,
    ReferenceOrWeak,
    Scaled,
    Setup,
    Status,
    Theory,
    Univariate,
    Values,
    counted,
    one,
    quietly,
)
from workbench.core.priors.dials import Dials, scale_dial, worth_dial

from ._shared.event_rate import EventRate, GammaBelief, Total


@dataclass(frozen=True)
class Waits(Total):
    events: Array
    """The number of times that were not censored."""


@quietly
def _weak(data: Waits) -> GammaBelief:
    """Half an event, in half of an average row's time."""
    return GammaBelief(np.full(len(data.n), 0.5), np.nan_to_num(data.total / data.n) / 2)


@dataclass(frozen=True)
class GammaExponential(EventRate[Waits], DrawsStatistics[Waits]):
    """The rate of waiting times that have no memory."""

    name = "gamma-exponential"
    prior_law = "Gamma"
    yardstick = "mean"
    layout = Numbers(lower=0, beside="event")
    example_truth: ClassVar = {"rate": 0.5}

    censoring: float = 0.0
    """The rate at which the data's rows were censored. Simulated statistics lose rows as fast."""

    @classmethod
    def build(cls, setup: Setup) -> "GammaExponential":
        setup.allow()
        if not setup.beside or setup.observations is None or setup.weights is None:
            return cls(beside=setup.beside)
        total, events = setup.weights @ setup.observations
        censoring = (setup.weights.sum() - events) / total if total else 0
        return cls(beside=setup.beside, censoring=float(censoring))

    def distribution(self, values: Values) -> Gamma:
        return Gamma(1.0, values["rate"])

    def textbook_model(self, prior: GammaBelief, rows: Array) -> Any:
        import pymc as pm

        from ._shared.pymc_laws import PowerLaw

        with pm.Model() as model:
            if prior.rate:
                rate = pm.Gamma("rate", prior.shape, prior.rate)
            else:
                rate = PowerLaw("rate", prior.shape - 1)
            if rows.ndim == 1:
                pm.Exponential("y", rate, observed=rows)
            else:
                times, seen = rows.T
                ends = np.where(seen, np.inf, times)
                pm.Censored("y", pm.Exponential.dist(rate), upper=ends, observed=times)
        return model

    def statistics(self, observations: Array, weights: Array) -> Waits:
        n = weights.sum(axis=-1)
        if observations.ndim == weights.ndim:
            return Waits(n, np.vecdot(weights, observations), n)
        return Waits(n, *np.vecdot(weights, np.moveaxis(observations, -1, 0)))

    def draw_statistics(self, values: Values, n: int, rng: np.random.Generator) -> Waits:
        either = values["rate"] + self.censoring
        total = Gamma(n, either).rvs(random_state=rng)
        rows = np.full_like(total, n)
        lost = rng.binomial(n, self.censoring / either) if self.censoring else 0
        return Waits(rows, total, rows - lost)

    def draw_rows(self, data: Waits, rng: np.random.Generator) -> Array | None:
        return None if self.censoring else data.total * rng.dirichlet(np.ones(int(data.n[0])))

    def events_and_exposure(self, data: Waits) -> tuple[Array, Array]:
        return data.events, data.total

    def describe(self, data: Waits) -> str:
        if not self.beside:
            return super().describe(data)
        censored = counted(data.n[0] - data.events[0], "censored time")
        return (
            f"{counted(data.events[0], 'event')} and {censored}, over a total time of "
            f"{data.total[0]:,.12g}"
        )

    @quietly
    def log_likelihood(self, values: Values, data: Waits) -> Array:
        return xlogy(data.events, values["rate"]) - values["rate"] * data.total

    @quietly
    def max_likelihood(self, data: Waits, level: float) -> Estimate:
        """With censoring, the next event was still to come, and the upper end counts it."""
        total, censored = np.where(data.total > 0, data.total, np.nan), data.events < data.n
        lower = np.where(data.events > 0, Gamma(data.events, total).ppf((1 - level) / 2), 0 * total)
        upper = Gamma(data.events + censored, total).isf((1 - level) / 2)
        status = Status.unless(
            (data.n == 0, "undefined", "There are no observations."),
            (
                data.total == 0,
                "undefined",
                "Every wait is zero, so no finite rate is the likeliest.",
            ),
            (data.events == 0, "boundary", "No event was seen, so ML calls one impossible."),
        )
        unbiased = {"rate": np.where((data.n > 1) & ~censored, data.n - 1, np.nan) / total}
        return Estimate(
            {"rate": data.events / total},
            {"rate": lower},
            {"rate": upper},
            "chi-square",
            status,
            unbiased,
        )

    def unit_errors(self, values: Values) -> Values:
        return {"rate": np.sqrt(values["rate"] * (values["rate"] + self.censoring))}

    @quietly
    def theory(self, truth: Values, n: Array) -> list[Theory]:
        return [Theory("ml", "kl", "", "exact", digamma(n) - np.log(n) + 1 / (n - 1))]

    def plug_in_risk_has_variance(self, n: int) -> bool:
        return n > 2

    def presets(self) -> dict[str, Belief]:
        """With every time censored, the Jeffreys prior gives no posterior."""
        jeffreys, flat = GammaBelief(one(0), one(0)), GammaBelief(one(1), one(0))
        if not self.beside:
            return {"jeffreys": jeffreys, "flat": flat}
        usual = ReferenceOrWeak(_weak, reference=jeffreys, suffices=lambda data: data.events > 0)
        return {"jeffreys": usual, "flat": flat, "weak": Scaled(_weak)}

    @quietly
    def other_values(self, values: Values) -> Values:
        return {"mean": 1 / values["rate"]}

    def dials(self, seen: Array) -> Dials:
        centre = scale_dial("centre", "Typical wait", seen.mean() if seen.any() else 1)
        return Dials(
            [centre, worth_dial(2)], lambda centre, worth: {"shape": worth, "rate": worth * centre}
        )

    def other_marginals(self, belief: GammaBelief) -> dict[str, Univariate]:
        return {"mean": InverseGamma(belief.shape, belief.rate)}

    def predictive(self, belief: GammaBelief) -> BetaPrime:
        """Also called Lomax."""
        return BetaPrime(1.0, belief.shape, belief.rate)

    def censored(self, rows: Array) -> Values:
        return {"y": rows[:, 1] == 0} if rows.ndim > 1 else {}

    def pointwise(self, values: Values, rows: Array) -> Values:
        times, seen = rows.T if rows.ndim > 1 else (rows, 1)
        rate = values["rate"][:, None]
        return {"y": xlogy(seen, rate) - rate * times}

    @quietly
    def log_scores(self, law: Univariate, rows: Array) -> Array:
        times, seen = rows.T[..., None]
        return np.where(seen, law.logpdf(times), np.log(law.sf(times)))
