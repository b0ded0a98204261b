"""Dividing a case's fits into tasks. The config alone decides, so workers change no number."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil

from workbench.core import Family, limits
from workbench.core.arrays.records import arrays_of, blocks
from workbench.core.parameters import column_names
from workbench.measures.trial import Case
from workbench.methods.method import Problem
from workbench.store.stored import task_name

EXACT_CELLS = 2**15
STACK_COORDINATES = 200
"""Wider stacks share more overhead but need more leapfrog steps; the two balance near here."""
DRAWS_OR_ROWS = 2**22
KEPT_SAMPLES = 100
KEPT_COORDINATES = 30
"""Where the rows are kept, each fit and each gradient costs far more."""


@dataclass(frozen=True)
class Task:
    """Some sizes by some replicates of one case. Its fits are ordered by size, then replicate."""

    case: int
    positions: range
    replicates: range
    variant: int = 0

    @property
    def name(self) -> str:
        return task_name(self.case, self.positions.start, self.replicates.start, self.variant)

    @property
    def place(self) -> tuple[int, ...]:
        """What seeds its random streams."""
        return self.case, self.positions.start, self.replicates.start

    @property
    def fits(self) -> int:
        return len(self.positions) * len(self.replicates)

    @property
    def has_first_replicate(self) -> bool:
        return 0 in self.replicates


def fits_at_once(case: Case) -> int:
    model, mcmc = case.model, case.procedure.mcmc
    columns, is_reduced = len(column_names(model.parameters)), isinstance(model, Family)
    if any(method.is_sampler for method in case.methods):
        coordinates = STACK_COORDINATES if is_reduced else KEPT_COORDINATES
        draws = columns * mcmc.chains * mcmc.draws
        return max(min(coordinates // model.dimension, DRAWS_OR_ROWS // draws), 1)
    if not is_reduced:
        return max(min(KEPT_SAMPLES, DRAWS_OR_ROWS // max(case.sizes[-1], 1)), 1)
    # A predictive that is a mixture over a grid is far larger than the model's parameters.
    problem = Problem(model, model.no_data(1), case.prior)
    cells = [each.size for m in case.methods for each in arrays_of(problem.solved(m).predictive)]
    return max(EXACT_CELLS // max(columns, *cells), 1)


def tiled(case: int, sizes: int, replicates: int, width: int, variant: int = 0) -> Iterator[Task]:
    """Tasks of up to `width` fits, as even as can be. Fits of like size go together."""
    count, advice = sizes * replicates / width, "Lower replicates or sizes."
    limits.require_at_most(count, limits.TASKS, "The number of tasks", advice)
    for positions in _even_ranges(sizes, max(width // replicates, 1)):
        for some in _even_ranges(replicates, width):
            yield Task(case, positions, some, variant)


def _even_ranges(total: int, most: int) -> list[range]:
    return [range(total)[part] for part in blocks(total, ceil(total / ceil(total / most)))]
