"""Growing samples for a study. A larger sample always extends a smaller one of its replicate."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from workbench.core import (
    Array,
    Belief,
    Distribution,
    DrawsStatistics,
    InputError,
    Model,
    Parametric,
    Statistics,
    Values,
    Vectors,
)
from workbench.core.arrays.randomness import stream
from workbench.core.arrays.records import blocks, concatenate, repeat, single, take

from .dataset import Sample

FIRST_PIECE = 1024
MOST_CELLS_MADE = 10**6
NO_ROWS = Sample(np.empty(0), np.empty(0))


class Source(ABC):
    @property
    def has_test_rows(self) -> bool:
        return False

    @property
    def draws_truths(self) -> bool:
        """Whether each replicate's parameters are drawn from the prior."""
        return False

    def targets(self, sizes: Sequence[int], replicates: range, data: Statistics) -> Values | None:
        """Each fit's true values, where they differ from one sample to the next."""
        return None

    def test_observations(self, replicate: int) -> Array:
        return np.empty(0)

    @abstractmethod
    def observations(self, replicate: int, n: int) -> Array: ...

    def sample_of(self, family: Model, sizes: Sequence[int], replicate: int, n: int) -> Sample:
        """The observations behind a replicate's statistics at one of `sizes`, for a figure."""
        return Sample(self.observations(replicate, n), np.ones(n))

    def first_states(self, replicate: int, n: int) -> Array | None:
        """The true hidden states behind the start of a replicate, where they are known."""
        return None

    def reduced(self, family: Model, rows: Array) -> Statistics:
        return family.statistics(rows, np.broadcast_to(1.0, rows.shape[:2]))

    def statistics(
        self, family: Model, sizes: Sequence[int], wanted: range, replicates: range
    ) -> Statistics:
        """For each of the sizes at the positions `wanted`, then each replicate."""
        chosen = [sizes[position] for position in wanted]
        by_size: list[list[Statistics]] = [[] for _ in chosen]
        for part in blocks(len(replicates), 2**22 // max(chosen[-1] * (family.dimension or 1), 1)):
            rows = np.stack([self.observations(r, chosen[-1]) for r in replicates[part]])
            for found, n in zip(by_size, chosen, strict=True):
                found.append(self.reduced(family, rows[:, :n]))
        return concatenate([batch for found in by_size for batch in found])


def draw_in_order(law: Distribution, n: int, seed: int, replicate: int) -> Array:
    """Pieces of fixed sizes, each from its own stream, keep the first n the same for any n."""
    pieces = [law.continued(None, FIRST_PIECE, stream(seed, "observations", replicate, 0))]
    while (drawn := sum(map(len, pieces))) < n:
        pieces.append(
            law.continued(pieces[-1], drawn, stream(seed, "observations", replicate, len(pieces)))
        )
    return np.concatenate(pieces)[:n].astype(float)


@dataclass(frozen=True)
class Simulated(Source):
    """Observations from a known distribution."""

    law: Distribution
    seed: int

    def observations(self, replicate: int, n: int) -> Array:
        return draw_in_order(self.law, n, self.seed, replicate)

    def first_states(self, replicate: int, n: int) -> Array | None:
        states = self.law.states(None, FIRST_PIECE, stream(self.seed, "observations", replicate, 0))
        return None if states is None else states[:n]


@dataclass(frozen=True)
class SimulatedWithGaps(Simulated):
    """Each cell goes missing with the same chance, whatever its value."""

    missing: float

    def observations(self, replicate: int, n: int) -> Array:
        rows = super().observations(replicate, n)
        lost = stream(self.seed, "gaps", replicate).random(rows.shape) < self.missing
        return np.where(lost, np.nan, rows)

    def reduced(self, family: Model, rows: Array) -> Statistics:
        if family.layout == Vectors(gaps=True):
            return super().reduced(family, rows)
        whole = ~np.isnan(np.atleast_3d(rows)).any(axis=-1)
        kept = (each[own] for each, own in zip(rows, whole, strict=True))
        return concatenate([Sample(each, np.ones(len(each))).statistics(family) for each in kept])


@dataclass(frozen=True)
class SimulatedCensored(Simulated):
    """Rows (time, event), of waits that are each followed for the same time."""

    follow_up: float

    def observations(self, replicate: int, n: int) -> Array:
        waits = super().observations(replicate, n)
        return np.column_stack([waits.clip(max=self.follow_up), waits <= self.follow_up])


@dataclass(frozen=True)
class SimulatedStatistics(Simulated):
    """The same, where the family can skip the observations."""

    values: Values

    def _steps(
        self, family: DrawsStatistics[Any], sizes: Sequence[int], block: int
    ) -> Iterator[Statistics]:
        """What each size adds to a block of replicates. Whole blocks are drawn, however few a task
        needs, so that the data never depend on how the work is divided."""
        size = _block_size(family)
        truth, rng = repeat(self.values, size), stream(self.seed, "statistics", block)
        for more in np.diff([0, *sizes]).tolist():
            yield family.draw_statistics(truth, more, rng) if more else family.no_data(size)

    def statistics(
        self, family: Any, sizes: Sequence[int], wanted: range, replicates: range
    ) -> Statistics:
        size = _block_size(family)
        by_size: list[list[Statistics]] = [[] for _ in wanted]
        for block in range(replicates.start // size, (replicates.stop - 1) // size + 1):
            rows = slice(max(replicates.start - block * size, 0), replicates.stop - block * size)
            so_far = family.no_data(size)
            for position, step in enumerate(self._steps(family, sizes[: wanted.stop], block)):
                so_far = family.merge(so_far, step)
                if position in wanted:
                    by_size[position - wanted.start].append(take(so_far, rows))
        return concatenate([batch for found in by_size for batch in found])

    def sample_of(self, family: Any, sizes: Sequence[int], replicate: int, n: int) -> Sample:
        if not 0 < n * family.dimension <= MOST_CELLS_MADE:
            return NO_ROWS
        block, row = divmod(replicate, _block_size(family))
        rng, steps = stream(self.seed, "rows", replicate), sizes[: sizes.index(n) + 1]
        own = (single(step, row) for step in self._steps(family, steps, block))
        pieces: list[Any] = [family.draw_rows(step, rng) for step in own if step.n[0]]
        return NO_ROWS if pieces[0] is None else Sample(np.concatenate(pieces), np.ones(n))


def _block_size(family: Model) -> int:
    return min(1024, 2**13 // family.dimension + 1)


@dataclass(frozen=True)
class Subsets(Source):
    """Growing subsets of real observations. Each replicate holds some out, to score on."""

    sample: Sample
    held_out: int
    shuffle: bool
    seed: int

    @property
    def has_test_rows(self) -> bool:
        return self.held_out > 0

    @cached_property
    def _row_ends(self) -> Array:
        return np.cumsum(self.sample.weights)

    def _rows(self, replicate: int, n: int) -> tuple[Array, Array]:
        ends = self._row_ends
        total = int(ends[-1])
        if not self.shuffle:
            train, test = np.arange(n), np.arange(total - self.held_out, total)
        else:
            rng = stream(self.seed, "subsets", replicate)
            chosen = np.empty(0, int)
            # Rounds of fixed sizes keep the order the same for any n, without shuffling every row.
            while len(chosen) < self.held_out + n:
                size = max(len(chosen), 1024)
                more = (
                    rng.permutation(total) if 4 * size > total else rng.integers(total, size=size)
                )
                chosen = np.concatenate([chosen, more])
                chosen = chosen[np.sort(np.unique(chosen, return_index=True)[1])]
            train, test = chosen[self.held_out :][:n], chosen[: self.held_out]
        train, test = (np.searchsorted(ends, rows, side="right") for rows in (train, test))
        return self.sample.observations[train], self.sample.observations[test]

    def observations(self, replicate: int, n: int) -> Array:
        return self._rows(replicate, n)[0]

    def test_observations(self, replicate: int) -> Array:
        return self._rows(replicate, 0)[1]


@dataclass(frozen=True)
class FromPrior(Source):
    """Each replicate has a truth of its own, drawn from the prior."""

    model: Parametric[Any]
    prior: Belief
    seed: int

    @property
    def draws_truths(self) -> bool:
        return True

    def targets(self, sizes: Sequence[int], replicates: range, data: Statistics) -> Values:
        return concatenate([*map(self.truth, replicates)] * len(sizes))

    def truth(self, replicate: int) -> Values:
        return take(self.prior.sample(stream(self.seed, "truth", replicate), 1), 0)

    def observations(self, replicate: int, n: int) -> Array:
        law = take(self.model.distribution(self.truth(replicate)), 0)
        return draw_in_order(law, n, self.seed, replicate)


class Given(Source):
    """Stands for observations that come from elsewhere, and cannot be made to grow."""

    def observations(self, replicate: int, n: int) -> Array:
        raise InputError("The config needs a [truth] to simulate from, or [data] to subsample.")


@dataclass(frozen=True)
class GivenWithStates(Given):
    states: Array

    def first_states(self, replicate: int, n: int) -> Array | None:
        return np.pad(self.states[:n], (0, max(n - len(self.states), 0)), constant_values=np.nan)
