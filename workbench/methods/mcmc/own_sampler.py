"""A model that draws its own chains, in place of being stacked for nutpie."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar

from workbench.core import Array, Bayesian, Belief, Statistics, Status
from workbench.core.arrays.chains import Chains
from workbench.methods.method import Tuning


class SamplesItself[S: Statistics, B: Belief](Bayesian[S, B]):
    sampler: ClassVar[str]
    """Its name in results."""

    def warm_up(self) -> None:
        """Do a new process's slow start."""

    @abstractmethod
    def posterior_status(self, prior: B, data: S) -> Status:
        """Which fits have no posterior, and why, without working it out."""

    @abstractmethod
    def draw_chains(
        self, prior: B, data: S, tuning: Tuning, retries: int, seed: int
    ) -> tuple[Chains, Sequence[dict[str, Array]]]:
        """The draws, and each fit's sampler statistics of shape (chains, draws). `retries` is how
        many times these fits have been sampled without converging."""
