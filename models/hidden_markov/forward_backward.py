"""The recursions of a hidden Markov model, compiled: each step needs the one before.

Every step is rescaled, so no length of sequence underflows.
"""

import numba
import numpy as np

from workbench.core import Array

compiled = numba.njit(cache=True, error_model="numpy")


@compiled  # type: ignore[untyped-decorator]
def forward(
    initial: Array, matrix: Array, log_emissions: Array, starts: Array
) -> tuple[Array, Array, Array]:
    """For one chain: each row's log density given those before, the state probabilities given
    the rows so far, and those given only the rows before."""
    rows, states = log_emissions.shape
    logs, filtered, predicted = np.empty(rows), np.empty((rows, states)), np.zeros((rows, states))
    for t in range(rows):
        top = -np.inf
        for j in range(states):
            if t == 0 or starts[t]:
                predicted[t, j] = initial[j]
            else:
                for i in range(states):
                    predicted[t, j] += filtered[t - 1, i] * matrix[i, j]
            if predicted[t, j] > 0:
                top = max(top, log_emissions[t, j])
        total = 0.0
        for j in range(states):
            filtered[t, j] = predicted[t, j] * np.exp(min(log_emissions[t, j] - top, 0.0))
            total += filtered[t, j]
        logs[t] = top + np.log(total)
        for j in range(states):
            filtered[t, j] /= total
        if top == -np.inf and np.isfinite(
            predicted[t].sum()
        ):  # an impossible row says nothing of the state
            logs[t], filtered[t] = -np.inf, predicted[t]
    return logs, filtered, predicted


@compiled  # type: ignore[untyped-decorator]
def expectations(
    initial: Array, matrix: Array, log_emissions: Array, starts: Array
) -> tuple[Array, Array, Array, Array]:
    """For a batch of chains: the log-likelihood; the expected counts of first states and of
    transitions; and each row's state probabilities. The last three are also the gradients of the
    first, with respect to the logarithms of the three inputs."""
    chains, rows, states = log_emissions.shape
    totals, firsts = np.empty(chains), np.zeros((chains, states))
    moves, shares = np.zeros((chains, states, states)), np.zeros((chains, rows, states))
    for c in range(chains):
        logs, filtered, predicted = forward(initial[c], matrix[c], log_emissions[c], starts[c])
        totals[c] = logs.sum()
        for t in range(rows - 1, -1, -1):
            for i in range(states):
                if t == rows - 1 or starts[c, t + 1]:
                    shares[c, t, i] = filtered[t, i]
                else:
                    for j in range(states):
                        if predicted[t + 1, j] > 0:
                            move = (
                                filtered[t, i]
                                * matrix[c, i, j]
                                / predicted[t + 1, j]
                                * shares[c, t + 1, j]
                            )
                            moves[c, i, j] += move
                            shares[c, t, i] += move
                if t == 0 or starts[c, t]:
                    firsts[c, i] += shares[c, t, i]
    return totals, firsts, moves, shares


@compiled  # type: ignore[untyped-decorator]
def viterbi(log_initial: Array, log_matrix: Array, log_emissions: Array, starts: Array) -> Array:
    rows, states = log_emissions.shape
    best = np.zeros(states)
    before = np.zeros((rows, states), np.int64)
    path = np.zeros(rows, np.int64)
    for t in range(rows):
        last = best - best.max()
        for j in range(states):
            routes = last + (
                np.full(states, log_initial[j]) if t == 0 or starts[t] else log_matrix[:, j]
            )
            before[t, j] = routes.argmax()
            best[j] = routes.max() + log_emissions[t, j]
    path[-1] = best.argmax()
    for t in range(rows - 1, 0, -1):
        path[t - 1] = before[t, path[t]]
    return path
