"""Dividing a case's fits into tasks. The config alone decides, so workers change no number.

Blocks of replicates and groups of sizes are counted from the first, whatever their total. More
replicates or larger sizes therefore leave every full task as it was.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from math import ceil

from workbench.core import Family, limits
from workbench.core.arrays.records import arrays_of, blocks
from workbench.core.parameters import column_names
from workbench.measures.trial import Case
from workbench.methods.mcmc.sampling import sampler_of
from workbench.methods.mcmc.stack import STACK_COORDINATES
from workbench.methods.method import Problem
from workbench.store.stored import task_name

EXACT_CELLS = 2**15
DRAWS_OR_ROWS = 2**22
ONE_BY_ONE = 25
KEPT_SAMPLES = 100
KEPT_COORDINATES = 30
"""Where the rows are kept, each fit and each gradient costs far more."""
ROUND_NUMBERS = (0, *(digit * 10**power for power in range(2, 7) for digit in (1, 2, 5)))
"""A block of replicates ends at each, so that extending a run of so many redoes none of it."""

type Width = Callable[[int], int]
"""How many fits of this size a task may hold."""


@dataclass(frozen=True)
class Task:
    """Some sizes by some replicates of one case. Its fits are ordered by size, then replicate."""

    case: int
    sizes: tuple[int, ...]
    replicates: range
    variant: int = 0

    @property
    def name(self) -> str:
        return task_name(self.case, self.sizes[0], self.replicates.start, self.variant)

    @property
    def place(self) -> tuple[int, ...]:
        """What seeds its random streams."""
        return self.case, self.sizes[0], self.replicates.start

    @property
    def fits(self) -> int:
        return len(self.sizes) * len(self.replicates)

    @property
    def has_first_replicate(self) -> bool:
        return 0 in self.replicates

    def alone(self, n: int, replicate: int) -> "Task":
        return Task(self.case, (n,), range(replicate, replicate + 1), self.variant)


def fits_at_once(case: Case) -> Width:
    model, mcmc = case.model, case.procedure.mcmc
    columns, is_reduced = len(column_names(model.parameters)), isinstance(model, Family)
    draws = columns * mcmc.chains * mcmc.draws
    if not sampler_of(model).stacks:
        return lambda n: max(min(2 * ONE_BY_ONE, DRAWS_OR_ROWS // max(draws, n)), 1)
    if any(method.is_sampler for method in case.methods):
        coordinates = STACK_COORDINATES if is_reduced else KEPT_COORDINATES
        return lambda n: max(min(coordinates // model.dimension, DRAWS_OR_ROWS // draws), 1)
    if not is_reduced:
        return lambda n: max(min(KEPT_SAMPLES, DRAWS_OR_ROWS // max(n, 1)), 1)
    # A predictive that is a mixture over a grid is far larger than the model's parameters.
    problem = Problem(model, model.no_data(1), case.prior)
    cells = [each.size for m in case.methods for each in arrays_of(problem.solved(m).predictive)]
    return lambda n: max(EXACT_CELLS // max(columns, *cells), 1)


def tiled(
    case: int, sizes: Sequence[int], replicates: int, width: Width, variant: int = 0
) -> Iterator[Task]:
    """Each block of replicates takes as many neighbouring sizes as there is room for."""
    count, advice = sum(replicates / width(n) for n in sizes), "Lower replicates or sizes."
    limits.require_at_most(count, limits.TASKS, "The number of tasks", advice)
    for most, group in groupby(sizes, width):
        alike = tuple(group)
        for some in replicate_blocks(replicates, most):
            for part in blocks(len(alike), most // len(some)):
                yield Task(case, alike[part], some, variant)


def replicate_blocks(replicates: int, most: int) -> Iterator[range]:
    """Of up to `most`, and as even as can be between two round numbers."""
    for low, high in pairwise(ROUND_NUMBERS):
        step, end = ceil((high - low) / ceil((high - low) / most)), min(high, replicates)
        yield from (range(start, min(start + step, end)) for start in range(low, end, step))
