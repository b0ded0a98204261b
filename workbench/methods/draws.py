"""One fit's posterior as draws, from its chains or from the exact posterior."""

from dataclasses import dataclass, field

import numpy as np

from workbench.core import Array, Values
from workbench.core.arrays.records import evenly_spaced, single, take
from workbench.core.parameters import from_columns

from .bayes import BayesFit
from .mcmc.sampling import McmcFit
from .method import Problem


@dataclass(frozen=True)
class Draws:
    values: Values
    """With one axis of draws, a chain after another."""
    chains: int
    statistics: dict[str, Array] = field(default_factory=dict)
    """The sampler's, of shape (chains, draws)."""

    def __len__(self) -> int:
        return len(next(iter(self.values.values())))


def draws_of(
    problem: Problem, fit: BayesFit | McmcFit, index: int, each: int, rng: np.random.Generator
) -> Draws:
    """`each` in a chain. Chains that have more are thinned, and exact draws dealt into chains."""
    model, chains = problem.model, problem.tuning.chains
    if isinstance(fit, BayesFit):
        drawn = take(single(fit.posterior, index).sample(rng, chains * each), np.s_[:, 0])
        return Draws(drawn if len(drawn) == len(model.parameters) else model.derive(drawn), chains)
    columns = fit.chains.draws[index]
    kept = evenly_spaced(columns.shape[-1], each)
    return Draws(
        from_columns(model.parameters, columns[..., kept].reshape(len(columns), -1).T),
        fit.chains.count,
        take(fit.sampler_statistics[index], np.s_[:, kept]),
    )
