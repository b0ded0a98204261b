"""What draws the chains of the mcmc method, and a model that brings its own."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from workbench.core import Array, Bayesian, Belief, Statistics
from workbench.core.arrays.chains import Chains
from workbench.methods.method import Tuning
from workbench.text.progress import unwatched

type Drawn = tuple[Chains, Sequence[dict[str, Array]]]
"""The draws, and each fit's sampler statistics of shape (chains, draws)."""


@dataclass(frozen=True)
class Attempt[B: Belief]:
    """One go at sampling a batch of fits."""

    model: Any
    prior: B
    data: Any
    tuning: Tuning
    seed: int
    retries: int = 0
    """How many times these fits have been sampled without converging."""
    reach: Callable[[float], None] = unwatched
    """Is told the share that is done."""


@dataclass(frozen=True)
class BatchSampler:
    name: str
    draw: Callable[[Attempt[Any]], Drawn]
    stacks: bool = False
    """Whether it samples many fits of a fast density as one, or else the textbook model of each."""


class SamplesItself[S: Statistics, B: Belief](Bayesian[S, B]):
    sampler: ClassVar[BatchSampler]
