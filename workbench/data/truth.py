"""The distribution that a study's data come from."""

from dataclasses import dataclass

import numpy as np

from workbench.core import Distribution, Model, Numbers, Statistics, Values
from workbench.core.distributions.nodes import population

POPULATION = 1e9


@dataclass(frozen=True)
class Truth:
    law: Distribution
    target: Values
    """What the model's estimates converge to, as a batch of one."""
    description: str
    model_error: float = 0
    """The KL divergence to the model's nearest member: a floor that no n removes."""
    missing: float = 0
    """The chance that a simulated cell is lost."""
    follow_up: float | None = None
    """The time at which a simulated wait is censored."""

    @property
    def in_model(self) -> bool:
        return not self.model_error

    @property
    def is_regular(self) -> bool:
        """Whether the model's large-sample theory holds."""
        return bool(self.target) and self.in_model and not (self.missing or self.follow_up)


def endless_sample(model: Model, law: Distribution) -> Statistics:
    points, weights = population(law)
    lowest = (
        model.layout.lower if isinstance(model.layout, Numbers) and model.layout.open else -np.inf
    )
    usable = (weights > 0) & (np.isfinite(points) & (points > lowest)).reshape(len(points), -1).all(
        axis=1
    )
    return model.statistics(points[usable][None], POPULATION * weights[usable][None])
