"""The prior of a hidden Markov model."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from workbench.core import Array, Values
from workbench.core.arrays.records import take
from workbench.core.iterative import SampledPrior

from ..dirichlet_multinomial import Dirichlet


@dataclass(frozen=True)
class ChainPrior(SampledPrior):
    keys: dict[str, Array]
    family: Any

    def hyperparameters(self) -> dict[str, Array]:
        return self.keys

    def proper(self) -> Array:
        return np.all(
            [
                np.isfinite(value) & ((value > 0) | (key == "mean"))
                for key, value in self.keys.items()
            ],
            axis=0,
        )

    def describe(self) -> str:
        first = {key: float(value[0]) for key, value in self.keys.items()}
        return (
            f"initial and each row of transition ~ Dirichlet({first['alpha']:g}), "
            f"{self.family.emissions.describe(first)}"
        )

    def sample(self, rng: np.random.Generator, draws: int) -> Values:
        states, alpha = self.family.emissions.states, self.keys["alpha"]
        rows = Dirichlet(alpha[:, None, None] * np.ones((states + 1, states))).sample(rng, draws)[
            "p"
        ]
        emitted = self.family.emissions.sample(
            take(self.keys, np.s_[:, None]), (draws, len(alpha), states), rng
        )
        return self.family.derive(
            emitted
            | {
                "transition": rows[..., 1:, :].reshape(draws, len(alpha), -1),
                "initial": rows[..., 0, :],
            }
        )
