"""A sequence of labels in which each depends on the last: next ~ Categorical(transition[last]).

Each row has its own Dirichlet(alpha) prior. The first state of a sequence is taken as given.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from scipy.special import xlogy

from workbench.core import (
    Array,
    Belief,
    Estimate,
    Exact,
    InputError,
    Labels,
    Parameter,
    Sampleable,
    Sequences,
    Series,
    Setup,
    Status,
    Transitions,
    Univariate,
    Values,
    counted,
    quietly,
    wilson,
)
from workbench.core.arrays.records import map_arrays
from workbench.core.errors import listed, unknown
from workbench.core.layouts import Layout

from ._shared.gamma_shares import gamma_shares, share_inputs
from .dirichlet_multinomial import (
    Counts,
    Dirichlet,
    DirichletMultinomial,
    capped,
    log_beta,
    with_capped,
)
from .hidden_markov.emissions import LabelEmissions
from .hidden_markov.seen_chain import SeenChain

MOST_STATES = 100


def by_row(entries: Array) -> Array:
    """From (..., fits, K²) to (..., fits × K, K): every row becomes a multinomial fit."""
    return entries.reshape(*entries.shape[:-2], -1, round(entries.shape[-1] ** 0.5))


def by_fit(rows: Array, states: int) -> Array:
    return rows.reshape(*rows.shape[:-2], -1, states * rows.shape[-1])


@dataclass(frozen=True)
class RowDirichlets(Belief):
    alpha: Array
    """Row after row, of shape (fits, K²)."""

    @property
    def states(self) -> int:
        return round(self.alpha.shape[-1] ** 0.5)

    @property
    def rows(self) -> Dirichlet:
        return Dirichlet(by_row(self.alpha))

    def hyperparameters(self) -> dict[str, Array]:
        return {"alpha": self.alpha.reshape(-1, self.states, self.states)}

    def describe(self) -> str:
        if np.ptp(self.alpha[0]) == 0:
            return f"each row of transition ~ Dirichlet(alpha = {self.alpha[0, 0]:.10g} throughout)"
        if not np.ptp(each := by_row(self.alpha[:1]), axis=-1).any():
            alphas = listed(f"{alpha:.6g}" for alpha in each[:, 0])
            return f"the rows of transition ~ symmetric Dirichlets, with alpha = {alphas}"
        rows = [f"({listed(f'{alpha:.10g}' for alpha in row)})" for row in by_row(self.alpha[:1])]
        return f"the rows of transition ~ Dirichlet(alpha = {listed(rows, 6)})"

    def _regrouped(self, law: Univariate, shape: tuple[int, ...]) -> Univariate:
        return map_arrays(lambda array: by_fit(np.broadcast_to(array, shape), self.states), law)

    def marginals(self) -> dict[str, Univariate]:
        return {"transition": self._regrouped(self.rows.marginals()["p"], self.rows.alpha.shape)}

    def log_density(self, values: Values) -> Array:
        each = self.rows.log_density({"p": by_row(values["transition"])})
        return by_fit(each[..., None], self.states).sum(axis=-1)

    def sample(self, rng: np.random.Generator, draws: int) -> Values:
        return {"transition": by_fit(self.rows.sample(rng, draws)["p"], self.states)}

    def pivots(self, values: Values) -> list[tuple[Univariate, Array]]:
        ((law, shares),) = self.rows.pivots({"p": by_row(values["transition"])})
        return [(self._regrouped(law, shares.shape[-2:]), by_fit(shares, self.states))]


@dataclass(frozen=True)
class MarkovChain(Exact[Counts, RowDirichlets], Sampleable[Counts, RowDirichlets]):
    """The chance of each next label, given the last."""

    name = "markov-chain"
    prior_law = "Dirichlet"
    layout = Sequences()
    example_truth: ClassVar = {"transition": [[0.7, 0.2, 0.1], [0.3, 0.4, 0.3], [0.2, 0.3, 0.5]]}

    labels: tuple[str, ...]
    sequence: tuple[int, ...] = ()
    """One whose probability was asked for."""

    @classmethod
    def build(cls, setup: Setup) -> "MarkovChain":
        setup.allow(options=("sequence",))
        if not 2 <= len(labels := setup.categories) <= MOST_STATES:
            raise InputError(
                f"{cls.name} takes 2 to {MOST_STATES} states, and there are {len(labels)}. Name "
                "any that were not seen with --categories."
            )
        asked = setup.options.get("sequence", [])
        states = [
            str(state).strip()
            for state in (asked if isinstance(asked, list) else str(asked).split(","))
        ]
        for state in set(states) - set(labels):
            raise unknown("state", state, labels)
        return cls(labels, tuple(map(labels.index, states)))

    @classmethod
    def layout_for(cls, setup: Setup) -> Layout:
        """At given parameters the first state counts too, so the labels are kept in order."""
        return Series(Labels()) if setup.fixed else cls.layout

    @classmethod
    def build_given(cls, setup: Setup) -> tuple[SeenChain, Values]:
        labels = cls.build(setup.unfixed()).labels
        chain = SeenChain(LabelEmissions(len(labels), labels))
        return chain, chain.read_values(setup.fixed)

    # The model

    @cached_property
    def parameters(self) -> tuple[Parameter, ...]:
        pairs = tuple(f"{last},{following}" for last in self.labels for following in self.labels)
        return (
            Parameter(
                "transition", 0, 1, pairs, simplex=len(self.labels), words="chance of {} → {}"
            ),
        )

    def _flat(self, rows: Any) -> Any:
        """A user's matrix comes as rows: in a list, or in a table by state."""
        if isinstance(rows, Mapping):
            rows = [rows.get(label) for label in self.labels]
        nested = isinstance(rows, list) and all(
            isinstance(row, list) and len(row) == len(self.labels) for row in rows
        )
        return [entry for row in rows for entry in row] if nested else rows

    def read_values(self, given: Mapping[str, Any]) -> Values:
        values = super().read_values({name: self._flat(value) for name, value in given.items()})
        if np.isnan(self.distribution(values).stationary).any():
            raise InputError("The chain splits into parts that never reach one another.")
        return values

    def distribution(self, values: Values) -> Transitions:
        entries, states = values["transition"], len(self.labels)
        return Transitions(entries.reshape(*entries.shape[:-1], states, states), self.labels)

    def statistics(self, observations: Array, weights: Array) -> Counts:
        pairs = observations.reshape(*weights.shape, 2) @ [len(self.labels), 1]
        return DirichletMultinomial(self.parameters[0].labels).statistics(pairs, weights)

    def describe(self, data: Counts) -> str:
        return f"{counted(data.n[0], 'transition')} among the states {listed(self.labels)}"

    def log_likelihood(self, values: Values, data: Counts) -> Array:
        return np.where(data.counts > 0, xlogy(data.counts, values["transition"]), 0).sum(axis=-1)

    def textbook_model(self, prior: RowDirichlets, rows: Array) -> Any:
        import pymc as pm

        (last, following), alpha = rows.astype(int).T, by_row(prior.alpha[None])
        with pm.Model(coords={"last": self.labels, "next": self.labels}) as model:
            transition = pm.Dirichlet("transition", alpha, dims=("last", "next"))
            pm.Categorical("y", transition[last], observed=following)
        return model

    def _asked(self) -> tuple[str, Counts]:
        steps = np.array([self.sequence[:-1], self.sequence[1:]]).T
        first, *rest = (self.labels[state] for state in self.sequence)
        return f"P({listed(rest, 8)} after {first})", self.statistics(
            steps[None], np.ones((1, len(steps)))
        )

    def quantities(self, values: Values) -> Values:
        stationary = np.moveaxis(self.distribution(values).stationary, -1, 0)
        found = {
            f"stationary[{label}]": share
            for label, share in zip(self.labels, stationary, strict=True)
        }
        if self.sequence:
            name, steps = self._asked()
            found[name] = np.exp(self.log_likelihood(values, steps))
        return found

    # Maximum likelihood

    @quietly
    def max_likelihood(self, data: Counts, level: float) -> Estimate:
        visits = (
            by_row(data.counts)
            .sum(axis=-1)
            .reshape(len(data.n), -1)
            .repeat(len(self.labels), axis=-1)
        )
        lower, upper = wilson(data.counts, visits, level)
        never_left: list[Any] = [
            (
                visits[:, row * len(self.labels)] == 0,
                "undefined",
                f'The chain never left "{label}", so that row has no ML estimate.',
            )
            for row, label in enumerate(self.labels)
        ]
        unseen = (data.counts == 0).any(axis=-1)
        status = Status.unless(
            *never_left,
            (unseen, "boundary", "A transition was never seen, so ML calls it impossible."),
        )
        return Estimate(
            {"transition": data.counts / visits},
            {"transition": lower},
            {"transition": upper},
            "Wilson",
            status,
        )

    @quietly
    def unit_errors(self, values: Values) -> Values:
        p, visits = values["transition"], self.distribution(values).stationary
        return {"transition": np.sqrt(p * (1 - p) / visits.repeat(len(self.labels), axis=-1))}

    def normal_approximation(
        self, values: Values, data: Counts, scores: Array
    ) -> tuple[Values, Array]:
        states = len(self.labels)
        visits = by_row(data.counts).sum(axis=-1)
        by_state = scores.reshape(*scores.shape[:-2], -1, states - 1)
        by_state = np.tile(by_state, (len(visits) // by_state.shape[-2], 1))
        rows = {"p": by_row(values["transition"])}
        points, logs = DirichletMultinomial(self.labels).normal_approximation(
            rows, Counts(visits, by_row(data.counts)), by_state
        )
        return {"transition": by_fit(points["p"], states)}, by_fit(logs[..., None], states).sum(
            axis=-1
        )

    def profile(self, data: Counts, column: int, grid: Array) -> Values:
        states = len(self.labels)
        row = np.s_[:, column - column % states : column - column % states + states]
        counts = Counts(data.counts[row].sum(axis=-1), data.counts[row])
        entries = self.max_likelihood(data, 0.95).values["transition"].repeat(len(grid), axis=0)
        entries[row] = DirichletMultinomial(self.labels).profile(counts, column % states, grid)["p"]
        return {"transition": entries}

    # Exact Bayes

    def presets(self) -> dict[str, Belief]:
        ones = np.ones((1, len(self.labels) ** 2))
        fixed = {"uniform": RowDirichlets(ones), "jeffreys": RowDirichlets(ones / 2)}
        return with_capped(fixed, len(self.labels), self._capped_prior)

    def _capped_prior(self, data: Counts) -> RowDirichlets:
        return RowDirichlets(by_fit(capped(by_row(data.counts)), len(self.labels)))

    @property
    def prior_keys(self) -> tuple[Parameter, ...]:
        return (Parameter("alpha", lower=0, labels=self.parameters[0].labels),)

    def prior_from(self, keys: Mapping[str, Any]) -> RowDirichlets:
        return RowDirichlets(
            **self.read_keys({key: self._flat(value) for key, value in keys.items()})
        )

    def posterior(self, prior: RowDirichlets, data: Counts) -> RowDirichlets:
        return RowDirichlets(prior.alpha + data.counts)

    def predictive(self, belief: RowDirichlets) -> Transitions:
        return self.distribution({"transition": belief.marginals()["transition"].mean()})

    def log_evidence(self, prior: RowDirichlets, data: Counts) -> Array:
        before, after = (
            belief.hyperparameters()["alpha"] for belief in (prior, self.posterior(prior, data))
        )
        return (log_beta(after) - log_beta(before)).sum(axis=-1)

    def exact_means(self, belief: RowDirichlets) -> Values:
        if not self.sequence:
            return {}
        name, steps = self._asked()
        return {name: np.exp(self.log_evidence(belief, steps))}

    # MCMC

    def sampler_inputs(self, prior: RowDirichlets, data: Counts) -> dict[str, Array]:
        shape = len(data.n), len(self.labels), -1
        return share_inputs(prior.alpha.reshape(shape), data.counts.reshape(shape))

    def is_nearly_normal(self, data: Counts) -> Array:
        return np.ones(len(data.n), bool)

    def pymc_model(self, given: Any) -> None:
        import pymc as pm

        pm.Deterministic("transition", gamma_shares(given).reshape((-1, len(self.labels) ** 2)))
