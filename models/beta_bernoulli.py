"""Successes in independent trials: x ~ Bernoulli(p), with p ~ Beta(alpha, beta)."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy.special import betaln, xlog1py, xlogy

from workbench.core import (
    Array,
    Belief,
    Beta,
    BetaBinomial,
    Binary,
    Binomial,
    Categorical,
    Counting,
    DrawsStatistics,
    Estimate,
    Exact,
    Parameter,
    Sampleable,
    Setup,
    Statistics,
    Status,
    Univariate,
    Values,
    counted,
    one,
    quietly,
    wilson,
)
from workbench.core.priors.dials import Dials, chance_dial, worth_dial


@dataclass(frozen=True)
class Trials(Statistics):
    successes: Array

    @property
    def failures(self) -> Array:
        return self.n - self.successes


@dataclass(frozen=True)
class BetaBelief(Belief):
    alpha: Array
    beta: Array

    def marginals(self) -> dict[str, Univariate]:
        return {"p": Beta(self.alpha, self.beta)}

    def describe(self) -> str:
        return f"p ~ Beta(alpha = {self.alpha[0]:.10g}, beta = {self.beta[0]:.10g})"


@dataclass(frozen=True)
class BetaBernoulli(
    Exact[Trials, BetaBelief],
    Sampleable[Trials, BetaBelief],
    DrawsStatistics[Trials],
    Counting[Trials, BetaBelief],
):
    """The chance of a success, from yes/no data."""

    name = "beta-bernoulli"
    prior_law = "Beta"
    layout = Binary()
    example_truth: ClassVar = {"p": 0.3}

    labels: tuple[str, ...] = ("0", "1")

    @classmethod
    def build(cls, setup: Setup) -> "BetaBernoulli":
        setup.allow()
        return cls(setup.categories or cls.labels)

    # The model

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        success = "a 1" if self.labels[1] == "1" else self.labels[1]
        return (Parameter("p", lower=0, upper=1, words=f"chance of {success}"),)

    def distribution(self, values: Values) -> Categorical:
        return Categorical(np.stack([1 - values["p"], values["p"]], axis=-1), self.labels)

    def statistics(self, observations: Array, weights: Array) -> Trials:
        return Trials(weights.sum(axis=-1), np.vecdot(weights, observations))

    def draw_statistics(self, values: Values, n: int, rng: np.random.Generator) -> Trials:
        successes = rng.binomial(n, values["p"]).astype(float)
        return Trials(np.full_like(successes, n), successes)

    def draw_rows(self, data: Trials, rng: np.random.Generator) -> Array:
        return (rng.permutation(int(data.n[0])) < data.successes[0]).astype(float)

    def describe(self, data: Trials) -> str:
        successes = counted(data.successes[0], "success", "successes")
        return (
            f'{successes} in {counted(data.n[0], "trial")}, where a success is "{self.labels[1]}"'
        )

    def log_likelihood(self, values: Values, data: Trials) -> Array:
        return xlogy(data.successes, values["p"]) + xlog1py(data.failures, -values["p"])

    def textbook_model(self, prior: BetaBelief, rows: Array) -> Any:
        import pymc as pm

        with pm.Model() as model:
            p = pm.Beta("p", prior.alpha, prior.beta)
            pm.Bernoulli("y", p, observed=rows)
        return model

    # Maximum likelihood

    @quietly
    def max_likelihood(self, data: Trials, level: float) -> Estimate:
        lower, upper = wilson(data.successes, data.n, level)
        status = Status.unless(
            (data.n == 0, "undefined", "There are no trials."),
            (data.successes == 0, "boundary", "No success was seen, so ML calls one impossible."),
            (data.failures == 0, "boundary", "No failure was seen, so ML calls one impossible."),
        )
        return Estimate(
            {"p": data.successes / data.n}, {"p": lower}, {"p": upper}, "Wilson", status
        )

    def unit_errors(self, values: Values) -> Values:
        return {"p": np.sqrt(values["p"] * (1 - values["p"]))}

    # Exact Bayes

    def presets(self) -> dict[str, BetaBelief]:
        return {"uniform": BetaBelief(one(1), one(1)), "jeffreys": BetaBelief(one(0.5), one(0.5))}

    def dials(self, seen: Array) -> Dials:
        return Dials(
            [chance_dial("centre", f"Chance of {self.labels[1]}", 0.5), worth_dial(2)],
            lambda centre, worth: {"alpha": worth * centre, "beta": worth * (1 - centre)},
        )

    def posterior(self, prior: BetaBelief, data: Trials) -> BetaBelief:
        return BetaBelief(prior.alpha + data.successes, prior.beta + data.failures)

    def predictive(self, belief: BetaBelief) -> Categorical:
        counts = np.stack([belief.beta, belief.alpha], axis=-1)
        return Categorical(counts / counts.sum(axis=-1, keepdims=True), self.labels)

    def log_evidence(self, prior: BetaBelief, data: Trials) -> Array:
        posterior = self.posterior(prior, data)
        return betaln(posterior.alpha, posterior.beta) - betaln(prior.alpha, prior.beta)

    # The next n trials

    def counts_in(self, values: Values, n: float) -> dict[str, Univariate]:
        return {self.labels[1]: Binomial(n, values["p"])}

    def predicted_counts(self, belief: BetaBelief, n: float) -> dict[str, Univariate]:
        return {self.labels[1]: BetaBinomial(n, belief.alpha, belief.beta)}

    # MCMC

    def is_nearly_normal(self, data: Trials) -> Array:
        return np.minimum(data.successes, data.n - data.successes) >= 10

    def pymc_model(self, given: Any) -> None:
        import pymc as pm

        # Everything is worked from the logit, because p itself rounds to 1 near the boundary.
        logit = pm.Flat("logit_p", shape=given.n.shape)
        log_p = -pm.math.log1pexp(-logit)
        log_q = log_p - logit
        # Beta(alpha, beta) times the Jacobian p (1 − p)
        pm.Potential("prior", given.prior_alpha * log_p + given.prior_beta * log_q)
        pm.Potential("likelihood", given.successes * log_p + (given.n - given.successes) * log_q)
        pm.Deterministic("p", pm.math.sigmoid(logit))
