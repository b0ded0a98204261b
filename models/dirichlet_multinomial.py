"""One of K labels per observation: x ~ Categorical(p), with p ~ Dirichlet(alpha)."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy.special import gammaln, softmax, xlogy

from workbench.core import (
    Array,
    Belief,
    Beta,
    BetaBinomial,
    Binomial,
    Categorical,
    Counting,
    DrawsStatistics,
    Estimate,
    Exact,
    InputError,
    Labels,
    Parameter,
    Sampleable,
    Scaled,
    Setup,
    Statistics,
    Status,
    Univariate,
    Values,
    counted,
    quietly,
    wilson,
)
from workbench.core.errors import listed
from workbench.core.family import standard_log_density
from workbench.core.priors.dials import Dials, chance_dial, worth_dial

from ._shared.gamma_shares import gamma_shares, share_inputs

MOST_UNIFORM = 10
"""Past this many categories, the default prior is `capped`."""
LARGEST_PULL = 1 / 5
"""In standard errors. With more, a small sample's commonest category is covered too seldom; with
less, the rare ones are."""


@dataclass(frozen=True)
class Counts(Statistics):
    counts: Array


def later_sums(entries: Array) -> Array:
    """For each entry but the last, the sum of those after it."""
    return np.cumsum(entries[..., :0:-1], axis=-1)[..., ::-1]


def log_beta(alpha: Array) -> Array:
    return np.asarray(gammaln(alpha).sum(axis=-1) - gammaln(alpha.sum(axis=-1)))


@quietly
def capped(counts: Array) -> Array:
    """The alphas of the uniform prior, scaled down until they weigh no more than the counts, and
    barely pull the commonest category. They always weigh at least one observation."""
    size, n = counts.shape[-1], counts.sum(axis=-1, keepdims=True)
    top = counts.max(axis=-1, keepdims=True) / n
    share = (LARGEST_PULL * np.sqrt(top * (1 - top) / n) / np.abs(top - 1 / size)).clip(max=0.5)
    weight = np.where(n > 0, (n * share / (1 - share)).clip(1, size), size)
    return np.broadcast_to(weight / size, counts.shape)


def with_capped(
    presets: Mapping[str, Belief], categories: int, rule: Callable[[Counts], Belief]
) -> dict[str, Belief]:
    if categories <= MOST_UNIFORM:
        return dict(presets)
    words = "a symmetric Dirichlet, as near uniform as each sample's counts outweigh"
    return {"capped": Scaled(rule, words), **presets}


@dataclass(frozen=True)
class Dirichlet(Belief):
    alpha: Array

    def marginals(self) -> dict[str, Univariate]:
        return {"p": Beta(self.alpha, self.alpha.sum(axis=-1, keepdims=True) - self.alpha)}

    def describe(self) -> str:
        if self.alpha.shape[-1] > MOST_UNIFORM and np.ptp(self.alpha[0]) == 0:
            return f"p ~ Dirichlet(alpha = {self.alpha[0, 0]:.10g} throughout)"
        return f"p ~ Dirichlet(alpha = {listed(f'{alpha:.10g}' for alpha in self.alpha[0])})"

    @quietly
    def log_density(self, values: Values) -> Array:
        p = values["p"]
        inside = xlogy(self.alpha - 1, p).sum(axis=-1) - log_beta(self.alpha)
        return np.where((p < 0).any(axis=-1), -np.inf, inside)

    def sample(self, rng: np.random.Generator, draws: int) -> Values:
        # Gamma(a) is Gamma(a + 1) U^(1/a). In logarithms, a small a cannot underflow to 0 / 0.
        shape = (draws, *self.alpha.shape)
        boosted = np.log(rng.standard_gamma(self.alpha + 1, shape))
        return {"p": softmax(boosted - rng.standard_exponential(shape) / self.alpha, axis=-1)}

    @quietly
    def pivots(self, values: Values) -> list[tuple[Univariate, Array]]:
        """Each category's share of what the earlier ones left. Taking the rarest first keeps
        those shares from rounding to 1."""
        order = np.argsort(self.alpha, axis=-1, kind="stable")
        alpha = np.take_along_axis(self.alpha, order, axis=-1)
        p = values["p"][..., np.arange(len(order))[:, None], order]
        shares = p[..., :-1] / (p[..., :-1] + later_sums(p))
        return [(Beta(alpha[:, :-1], later_sums(alpha)), np.nan_to_num(shares))]


@dataclass(frozen=True)
class DirichletMultinomial(
    Exact[Counts, Dirichlet],
    Sampleable[Counts, Dirichlet],
    DrawsStatistics[Counts],
    Counting[Counts, Dirichlet],
):
    """The chance of each of several categories."""

    name = "dirichlet-multinomial"
    prior_law = "Dirichlet"
    layout = Labels()
    example_truth: ClassVar = {"p": [0.5, 0.3, 0.2]}

    labels: tuple[str, ...]

    @classmethod
    def build(cls, setup: Setup) -> "DirichletMultinomial":
        setup.allow()
        if len(setup.categories) < 2:
            raise InputError(
                f"{cls.name} needs at least two categories, and has {len(setup.categories)}. "
                "Name them all, seen or not, with --categories; in a config, give the truth's p "
                "as a list."
            )
        return cls(setup.categories)

    # The model

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        words = "chance of outcome {}" if self.labels[0].isdigit() else "chance of {}"
        return (Parameter("p", lower=0, upper=1, labels=self.labels, simplex=1, words=words),)

    def distribution(self, values: Values) -> Categorical:
        return Categorical(values["p"], self.labels)

    def statistics(self, observations: Array, weights: Array) -> Counts:
        counts = [
            np.bincount(codes, repeats, minlength=len(self.labels))
            for codes, repeats in zip(observations.astype(int), weights, strict=True)
        ]
        return Counts(weights.sum(axis=-1), np.array(counts, float))

    def draw_statistics(self, values: Values, n: int, rng: np.random.Generator) -> Counts:
        counts = rng.multinomial(n, values["p"]).astype(float)
        return Counts(counts.sum(axis=-1), counts)

    def draw_rows(self, data: Counts, rng: np.random.Generator) -> Array:
        codes = np.arange(len(self.labels), dtype=float)
        return rng.permutation(codes.repeat(data.counts[0].astype(int)))

    def describe(self, data: Counts) -> str:
        counts = zip(self.labels, data.counts[0], strict=True)
        return (
            f"{counted(data.n[0], 'observation')} in {len(self.labels):,} categories: "
            f"{listed(f'{label} {count:,.15g}' for label, count in counts)}"
        )

    def log_likelihood(self, values: Values, data: Counts) -> Array:
        return np.asarray(xlogy(data.counts, values["p"]).sum(axis=-1))

    def textbook_model(self, prior: Dirichlet, rows: Array) -> Any:
        import pymc as pm

        with pm.Model(coords={"p_label": self.labels}) as model:
            p = pm.Dirichlet("p", prior.alpha, dims="p_label")
            pm.Categorical("y", p, observed=rows)
        return model

    # Maximum likelihood

    @quietly
    def max_likelihood(self, data: Counts, level: float) -> Estimate:
        n = data.n[:, None]
        lower, upper = wilson(data.counts, n, level)
        unseen = (data.counts == 0).any(axis=-1)
        status = Status.unless(
            (data.n == 0, "undefined", "There are no observations."),
            (unseen, "boundary", "A category was never seen, so ML calls it impossible."),
        )
        return Estimate({"p": data.counts / n}, {"p": lower}, {"p": upper}, "Wilson", status)

    def unit_errors(self, values: Values) -> Values:
        return {"p": np.sqrt(values["p"] * (1 - values["p"]))}

    def normal_approximation(
        self, values: Values, data: Counts, scores: Array
    ) -> tuple[Values, Array]:
        """The covariance (diag p − p pᵀ) / n has a square root in closed form."""
        p = values["p"]
        steps = np.sqrt(p[:, :-1] / data.n[:, None]) * scores
        steps -= p[:, :-1] * steps.sum(axis=-1, keepdims=True) / (1 + np.sqrt(p[:, -1:]))
        points = p + np.concatenate([steps, -steps.sum(axis=-1, keepdims=True)], axis=-1)
        log_volume = (np.log(p).sum(axis=-1) - self.dimension * np.log(data.n)) / 2
        return {"p": points}, standard_log_density(scores) - log_volume

    def profile(self, data: Counts, column: int, grid: Array) -> Values:
        """The other categories share what is left, in proportion to their counts."""
        others = data.counts[0] if data.n[0] > data.counts[0, column] else np.ones(len(self.labels))
        p = np.outer(1 - grid, others / (others.sum() - others[column]))
        p[:, column] = grid
        return {"p": p}

    # Exact Bayes

    def presets(self) -> dict[str, Belief]:
        ones = np.ones((1, len(self.labels)))
        fixed = {"uniform": Dirichlet(ones), "jeffreys": Dirichlet(ones / 2)}
        return with_capped(fixed, len(self.labels), lambda data: Dirichlet(capped(data.counts)))

    @property
    def prior_keys(self) -> tuple[Parameter, ...]:
        return (Parameter("alpha", lower=0, labels=self.labels),)

    def prior_from(self, keys: Mapping[str, Any]) -> Dirichlet:
        return Dirichlet(**self.read_keys(keys))

    def dials(self, seen: Array) -> Dials:
        """The other categories share equally what the last one leaves."""
        size = len(self.labels)

        def keys(centre: float, worth: float) -> dict[str, Any]:
            return {"alpha": [worth * (1 - centre) / (size - 1)] * (size - 1) + [worth * centre]}

        centre = chance_dial("centre", f"Chance of {self.labels[-1]}", 1 / size)
        return Dials([centre, worth_dial(size)], keys)

    def posterior(self, prior: Dirichlet, data: Counts) -> Dirichlet:
        return Dirichlet(prior.alpha + data.counts)

    def predictive(self, belief: Dirichlet) -> Categorical:
        return Categorical(belief.alpha / belief.alpha.sum(axis=-1, keepdims=True), self.labels)

    def log_evidence(self, prior: Dirichlet, data: Counts) -> Array:
        return log_beta(prior.alpha + data.counts) - log_beta(prior.alpha)

    # The next n observations

    def counts_in(self, values: Values, n: float) -> dict[str, Univariate]:
        return {label: Binomial(n, values["p"][..., at]) for at, label in enumerate(self.labels)}

    def predicted_counts(self, belief: Dirichlet, n: float) -> dict[str, Univariate]:
        own, rest = belief.alpha.T, belief.alpha.sum(axis=-1) - belief.alpha.T
        return {label: BetaBinomial(n, own[at], rest[at]) for at, label in enumerate(self.labels)}

    # MCMC

    def sampler_inputs(self, prior: Dirichlet, data: Counts) -> dict[str, Array]:
        return share_inputs(prior.alpha, data.counts)

    def is_nearly_normal(self, data: Counts) -> Array:
        return np.ones(len(data.n), bool)

    def pymc_model(self, given: Any) -> None:
        import pymc as pm

        pm.Deterministic("p", gamma_shares(given))
