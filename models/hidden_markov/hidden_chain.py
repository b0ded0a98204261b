"""The distribution of a sequence that a hidden Markov chain emits."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from workbench.core import (
    Array,
    Categorical,
    Distribution,
    Mixture,
    Transitions,
    Univariate,
    quietly,
)
from workbench.core.arrays.records import take
from workbench.core.distributions.mixtures import averaged
from workbench.core.model import numbered

LONG_RUN = 10_000
AVERAGED_DRAWS = 50


@dataclass(frozen=True)
class HiddenChain(Distribution):
    """Observations are rows (value, whether a sequence starts here), along the first axis."""

    initial: Array
    matrix: Array
    emissions: Univariate
    """With the states on the last axis of its batch."""
    over_draws: bool = False
    """Whether the batch's last axis holds posterior draws, to be averaged over."""
    names: tuple[str, ...] = ()
    """The states', where they are more than numbers."""

    @property
    def labels(self) -> tuple[str, ...]:
        return self.names or numbered(self.initial.shape[-1])

    @cached_property
    def batch_shape(self) -> tuple[int, ...]:
        return self.initial.shape[: -2 if self.over_draws else -1]

    @quietly
    def log_emissions(self, values: Array) -> Array:
        """Of shape (*batch, rows, states). A missing value is equally likely in every state."""
        x = values.reshape(-1, *[1] * self.initial.ndim)
        return np.ascontiguousarray(
            np.moveaxis(np.where(np.isnan(x), 0, self.emissions.logpdf(x)), 0, -2)
        )

    def _rows(self, x: Any) -> tuple[Array, Array]:
        x = np.asarray(x, float)
        return (
            (x, np.zeros(len(x))) if x.ndim == 1 else (x[..., 0].ravel(), x[..., 1].ravel().copy())
        )

    def logpdf(self, x: Any) -> Array:
        """Each row's log density given the rows before it; they sum to the sequence's. A flat
        array is one sequence."""
        from .forward_backward import forward

        values, starts = self._rows(x)
        logs = np.empty((len(values), *self.initial.shape[:-1]))
        for fit in np.ndindex(self.initial.shape[:-1]):
            one = take(self, fit)
            logs[:, *fit] = forward(
                np.array(one.initial), np.array(one.matrix), one.log_emissions(values), starts
            )[0]
        if self.over_draws:
            logs = np.logaddexp.reduce(logs, axis=-1) - np.log(logs.shape[-1])
        return logs if self.batch_shape else logs.reshape(np.shape(x)[: max(np.ndim(x) - 1, 1)])

    def decoded(self, x: Any) -> tuple[Array, Array]:
        """For a single chain: the likeliest path of states, and each row's state probabilities."""
        from .forward_backward import expectations, viterbi

        values, starts = self._rows(x)
        logs = self.log_emissions(values)
        with np.errstate(divide="ignore"):
            path = viterbi(np.log(self.initial), np.log(self.matrix), logs, starts)
        return path, expectations(
            np.array([self.initial]), np.array([self.matrix]), logs[None], starts[None]
        )[3][0]

    def states(self, previous: Array | None, n: int, rng: np.random.Generator) -> Array:
        from .forward_backward import forward

        labels, chances = self.labels, self.initial
        if previous is not None:
            values, starts = self._rows(previous)
            chances = (
                forward(
                    np.array(self.initial),
                    np.array(self.matrix),
                    self.log_emissions(values),
                    starts,
                )[1][-1]
                @ self.matrix
            )
        first = Categorical(chances, labels).rvs(1, rng)
        return (
            Transitions(self.matrix, labels)
            .continued(np.column_stack([first, first]), n, rng)[:, 0]
            .astype(int)
        )

    def continued(self, previous: Array | None, n: int, rng: np.random.Generator) -> Array:
        states = self.states(previous, n, rng)
        return np.column_stack(
            [take(self.emissions, states).draw(rng, (n,)), (np.arange(n) == 0) & (previous is None)]
        )

    def draw(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
        """Sequences along the last axis of `shape`."""
        return np.reshape(
            [self.continued(None, shape[-1], rng) for _ in np.ndindex(shape[:-1])], (*shape, 2)
        )

    def outcomes(self, rows: Array) -> Array:
        return rows[~np.isnan(rows[:, 0]), 0]

    def log_terms(self, rows: Array) -> Array:
        return self.logpdf(rows)[~np.isnan(rows[:, 0])].T

    def replicate(self, rows: Array, rng: np.random.Generator) -> Array:
        """Whole new sequences, with the same starts and gaps."""
        batch = np.arange(len(self.initial))
        states = np.zeros((len(rows), len(batch)), int)
        for at, start in enumerate(rows[:, 1]):
            chances = self.initial if start or not at else self.matrix[batch, states[at - 1]]
            states[at] = (chances.cumsum(axis=1)[:, :-1] < rng.random((len(batch), 1))).sum(axis=1)
        visited = states[~np.isnan(rows[:, 0])].T
        return take(self.emissions, (batch[:, None], visited)).draw(rng, visited.shape)

    def stand_in(self) -> Array:
        return self.continued(None, LONG_RUN, np.random.default_rng(0))

    def shown(self, observations: Array | None) -> tuple[Distribution, Array | None]:
        """The long-run distribution of one value, which does not depend on the states' labels."""
        weights = Transitions(self.matrix, self.labels).stationary
        law: Univariate = Mixture(self.emissions, weights)
        if isinstance(self.emissions, Categorical):
            law = Categorical(
                np.vecmat(weights, self.emissions.probabilities), self.emissions.labels
            )
        return (
            averaged(law) if self.over_draws else law,
            None if observations is None else observations[:, 0],
        )

    def averaged(self) -> "HiddenChain":
        draws = self.initial.shape[-2]
        some = take(
            self,
            (
                *[slice(None)] * (self.initial.ndim - 2),
                slice(None, None, max(draws // AVERAGED_DRAWS, 1)),
            ),
        )
        return HiddenChain(some.initial, some.matrix, some.emissions, over_draws=True)
