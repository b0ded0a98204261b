"""Counts of events: x ~ Poisson(rate × exposure), with rate ~ Gamma(shape, rate)."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from scipy.special import gammaln, xlogy

from workbench.core import (
    Array,
    Counting,
    Estimate,
    Gamma,
    Mixture,
    NegativeBinomial,
    Numbers,
    Parameter,
    Poisson,
    Setup,
    Status,
    Univariate,
    Values,
    counted,
    one,
    quietly,
)
from workbench.core.priors.dials import Dials, scale_dial, worth_dial

from ._shared.event_rate import EventRate, GammaBelief, Total


@dataclass(frozen=True)
class Events(Total):
    exposure: Array
    log_constant: Array
    """Σ ln(exposure^x / x!), the part of the log-likelihood that has no rate in it."""


def log_factorial(counts: Array) -> Array:
    """From a table, where the same few counts recur."""
    if (largest := counts.max(initial=0)) >= counts.size:
        return gammaln(counts + 1)
    return gammaln(np.arange(largest + 1) + 1)[counts.astype(int)]


def stretched(law: Any, factor: Any) -> Any:
    """The count in `factor` times the exposure."""
    match law:
        case Mixture():
            return replace(law, components=stretched(law.components, factor))
        case NegativeBinomial():
            return replace(law, rate=law.rate / factor)
    return Poisson(law.rate * factor)


@dataclass(frozen=True)
class GammaPoisson(EventRate[Events], Counting[Events, GammaBelief]):
    """The rate of counts of events, a row or a unit of exposure."""

    name = "gamma-poisson"
    prior_law = "Gamma"
    layout = Numbers(lower=0, whole=True, beside="exposure")
    example_truth: ClassVar = {"rate": 3}

    exposure: float = 1.0
    """Of the next observation, and of any row that has none of its own."""

    @classmethod
    def build(cls, setup: Setup) -> "GammaPoisson":
        """An average row is the next one, so that no verdict depends on the exposure's units."""
        setup.allow(options=("exposure",))
        usual = 1.0
        if setup.beside and setup.observations is not None:
            usual = np.average(setup.observations[:, 1], weights=setup.weights)
        given = Parameter("exposure", lower=0).read(setup.options.get("exposure", usual))
        return cls(beside=setup.beside, exposure=float(given[0]))

    @property
    def row_exposure(self) -> float | None:
        return self.exposure if self.beside or self.exposure != 1 else None

    def distribution(self, values: Values) -> Poisson:
        return Poisson(values["rate"] * self.exposure)

    def textbook_model(self, prior: GammaBelief, rows: Array) -> Any:
        import pymc as pm

        from ._shared.pymc_laws import PowerLaw

        counts, exposure = self._columns(rows)
        with pm.Model() as model:
            if prior.rate:
                rate = pm.Gamma("rate", prior.shape, prior.rate)
            else:
                rate = PowerLaw("rate", prior.shape - 1)
            pm.Poisson("y", rate * exposure, observed=counts)
        return model

    def _columns(self, rows: Array) -> tuple[Array, Array | float]:
        return (rows[:, 0], rows[:, 1]) if rows.ndim > 1 else (rows, self.exposure)

    def statistics(self, observations: Array, weights: Array) -> Events:
        n = weights.sum(axis=-1)
        if observations.ndim == weights.ndim:
            counts, exposure = observations, n * self.exposure
            log_powers = np.vecdot(weights, counts) * np.log(self.exposure)
        else:
            counts, each = np.moveaxis(observations, -1, 0)
            exposure, log_powers = np.vecdot(weights, [each, xlogy(counts, each)])
        constant = log_powers - np.vecdot(weights, log_factorial(counts))
        return Events(n, np.vecdot(weights, counts), exposure, constant)

    def events_and_exposure(self, data: Events) -> tuple[Array, Array]:
        return data.total, data.exposure

    def describe(self, data: Events) -> str:
        if self.row_exposure is None:
            return super().describe(data)
        return (
            f"{counted(data.total[0], 'event')} in {counted(data.n[0], 'row')}, over a total "
            f"exposure of {data.exposure[0]:,.12g}"
        )

    def log_likelihood(self, values: Values, data: Events) -> Array:
        rate = values["rate"]
        return xlogy(data.total, rate) - data.exposure * rate + data.log_constant

    @quietly
    def max_likelihood(self, data: Events, level: float) -> Estimate:
        n = np.where(data.n > 0, data.exposure, np.nan)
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
        return {"rate": np.sqrt(values["rate"] / self.exposure)}

    def presets(self) -> dict[str, GammaBelief]:
        return {"jeffreys": GammaBelief(one(0.5), one(0)), "flat": GammaBelief(one(1), one(0))}

    def dials(self, seen: Array) -> Dials:
        centre = scale_dial("centre", "Typical count", seen.mean() if seen.any() else 1)
        return Dials(
            [centre, worth_dial(2)], lambda centre, worth: {"shape": worth * centre, "rate": worth}
        )

    def predictive(self, belief: GammaBelief) -> NegativeBinomial:
        return NegativeBinomial(belief.shape, belief.rate / self.exposure)

    def counts_in(self, values: Values, n: float) -> dict[str, Univariate]:
        """Here n is an exposure, which by default is a number of rows."""
        return {"": Poisson(values["rate"] * n)}

    def predicted_counts(self, belief: GammaBelief, n: float) -> dict[str, Univariate]:
        return {"": NegativeBinomial(belief.shape, belief.rate / n)}

    def constants(self, rows: Array) -> Values:
        return {"exposure": rows[:, 1]} if rows.ndim > 1 else {}

    def pointwise(self, values: Values, rows: Array) -> Values:
        counts, exposure = self._columns(rows)
        return {"y": Poisson(values["rate"][:, None] * exposure).logpdf(counts)}

    def replicates(self, values: Values, rows: Array, rng: np.random.Generator) -> Values:
        law = Poisson(values["rate"][:, None] * self._columns(rows)[1])
        return {"y": law.draw(rng, (len(values["rate"]), len(rows)))}

    def log_scores(self, law: Any, rows: Array) -> Array:
        return np.array([stretched(law, own / self.exposure).logpdf(x) for x, own in rows])
