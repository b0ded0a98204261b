"""Families with hidden variables. They have no sufficient statistics, and ML is found by EM.

A family gives the starting values and one step. The loop, the restarts and the verdict are here.
Libraries' EM takes neither weights, which a truth's population needs, nor a batch of restarts.
"""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from .arrays.records import Array, Values, concatenate, map_arrays, repeat, take
from .arrays.special import quietly
from .distributions.distribution import Univariate
from .family import Estimate, Parametric
from .parameters import undefined_values
from .priors.belief import Belief
from .samples import Observed, Rows, observed
from .status import Status

HEATS = ((25, 6), (75, 2))
"""Every start takes so many steps, and so many of the best go on."""
LONG_HEATS = ((150, 12), (350, 4))
SCREENING_ROWS = 5000
MOST_STEPS = 5000
SHOWN_STEPS = 40
LOOSENING = 1e-3
RIVAL_STEPS = 500
RIVAL_GAP = 5
"""A peak within this much log-likelihood of the highest may hold real posterior mass."""

type Step = Callable[[Values], tuple[Values, Array]]
"""From a batch of values to the next, and the log-likelihood of those given."""


@dataclass(frozen=True)
class Climb:
    path: list[Values]
    """From the start to the end, each a batch of one."""
    log_likelihoods: list[float]
    converged: bool
    degenerate: bool
    others: Values
    """Where every start stood after the first heat."""
    screened_on: int = 0
    """If the starts competed on only some of the rows, how many."""


class SampledPrior(Belief):
    """A prior that is only ever sampled from, or handed to MCMC."""

    def marginals(self) -> dict[str, Univariate]:
        """None is known: components are reported in order, which changes each one's prior."""
        return {}


class _Race:
    """A batch of starts climbing on one sample, with every step kept."""

    def __init__(self, family: "Iterative", sample: Rows, starts: Values) -> None:
        self.family, self.sample, self.step = family, sample, family.stepper(sample)
        self.least_gain = family.tolerance * sample.weights.sum()
        self.path = [family.loosened(starts)]
        self.heights: list[Array] = []
        self.field: Values = {}

    def advance(self, steps: int, survivors: int) -> None:
        """A degenerate start survives only where too few are not."""
        for _ in range(steps):
            following, height = self.step(self.path[-1])
            self.heights.append(height)
            self.path.append(following)
            if len(self.heights) > 1 and not (height - self.heights[-2] > self.least_gain).any():
                break
        self.field = self.field or self.path[-1]
        lowest_last = -np.nan_to_num(self.heights[-1], nan=-np.inf)
        degenerate = self.family.degenerate(self.path[-1], self.sample)
        self.keep(np.lexsort([lowest_last, degenerate])[:survivors])

    def keep(self, starts: Array) -> None:
        self.path = [{name: value[starts] for name, value in each.items()} for each in self.path]
        self.heights = [height[starts] for height in self.heights]

    def finish(self) -> Climb:
        self.advance(MOST_STEPS, 1)
        heights = np.ravel(self.heights)
        gains = np.flatnonzero(np.diff(heights) > self.least_gain)
        # The winner may have marked time while the others climbed.
        length = gains[-1] + 3 if len(gains) else 2
        path = self.path[:-1][:length]
        degenerate = bool(self.family.degenerate(path[-1], self.sample)[0])
        return Climb(
            path, heights[:length].tolist(), length <= len(heights), degenerate, self.field
        )


class Iterative(Parametric[Observed]):
    starts_wanted: ClassVar[int] = 24
    tolerance: ClassVar[float] = 1e-10
    """The gain in log-likelihood, per row, under which EM has converged."""
    degenerate_reason: ClassVar[str] = "EM ran off toward an infinite likelihood."
    undefined_reason: ClassVar[str] = "The data are too few, or too alike, for this model."

    @property
    @abstractmethod
    def row_shape(self) -> tuple[int, ...]: ...

    @property
    def swapped_columns(self) -> tuple[str, ...]:
        """Two that trade places when labels switch, over which the likelihood's peaks are drawn."""
        return ()

    @abstractmethod
    def starts(self, sample: Rows, count: int, rng: np.random.Generator) -> Values | None:
        """None if the sample is too small, or too alike, to fit."""

    @abstractmethod
    def stepper(self, sample: Rows) -> Step: ...

    @abstractmethod
    def degenerate(self, values: Values, sample: Rows) -> Array:
        """Which of a batch have run off toward an infinite likelihood."""

    def screening_rows(self, total: int, rng: np.random.Generator) -> Array:
        """The part of a large sample on which the starts compete."""
        return rng.choice(total, SCREENING_ROWS, replace=False)

    def loosened(self, values: Values) -> Values:
        """With no probability at zero, which EM could never leave."""
        return values | {
            p.name: (1 - LOOSENING) * values[p.name] + LOOSENING * p.simplex / len(p.labels)
            for p in self.free_parameters
            if p.simplex
        }

    def statistics(self, observations: Array, weights: Array) -> Observed:
        return super().statistics(observations.reshape(*weights.shape, *self.row_shape), weights)

    @quietly
    def log_likelihood(self, values: Values, data: Observed) -> Array:
        first = self.free_parameters[0]
        shape = values[first.name].shape[: -1 if first.labels else None]
        flat = map_arrays(
            lambda value: value.reshape(-1, len(data.n), *value.shape[len(shape) :]), values
        )
        each = [
            self.stepper(sample)(take(flat, np.s_[:, fit]))[1]
            for fit, sample in enumerate(data.samples)
        ]
        return np.transpose(each).reshape(shape)

    def climb(self, sample: Rows) -> Climb | None:
        """The best of the starts. A degenerate one wins only if all are."""
        if self not in sample.climbs:
            best = self._search(sample, HEATS)
            if best and best.degenerate and self.starts_wanted > 1:
                # A start that is about to collapse leads the early heats, so these are longer.
                best = self._search(sample, LONG_HEATS)
            sample.climbs[self] = best
        return sample.climbs[self]

    def peak(self, sample: Rows) -> Values | None:
        """The ML estimate as a batch of one, unless there is none or it is degenerate."""
        climb = self.climb(sample)
        return climb.path[-1] if climb and not climb.degenerate else None

    def high_peaks(self, data: Observed) -> dict[int, Values]:
        found = enumerate(map(self._high_peaks, data.samples))
        return {fit: peaks for fit, peaks in found if peaks is not None}

    @quietly
    def _high_peaks(self, sample: Rows) -> Values | None:
        climb = self.climb(sample)
        if climb is None or climb.degenerate:
            return None
        step, least = self.stepper(sample), climb.log_likelihoods[-1] - RIVAL_GAP
        rivals = take(climb.others, step(climb.others)[1] > least)
        if self.starts_wanted == 1 or not len(next(iter(rivals.values()))):
            return self.derive(climb.path[-1])
        # A start that is still on its way is no peak.
        race = _Race(self, sample, rivals)
        race.advance(RIVAL_STEPS, self.starts_wanted)
        ended = race.heights[-1] - race.heights[-2] < 100 * race.least_gain
        ended &= ~self.degenerate(race.path[-1], sample)
        peaks = concatenate([climb.path[-1], take(race.path[-1], ended)])
        return take(self.labelled(take(peaks, np.s_[:, None]), observed([sample])), np.s_[:, 0])

    def longest_climb(self, sample: Rows) -> Climb | None:
        """To the same peak as `climb`, from the worst start that soon reaches it. The best start
        may hardly move, and would show nothing of how EM works."""
        if (key := (self, "longest")) not in sample.climbs:
            sample.climbs[key] = self._longest_climb(sample)
        return sample.climbs[key]

    @quietly
    def _longest_climb(self, sample: Rows) -> Climb | None:
        best = self.climb(sample)
        if best is None or best.degenerate or len(sample.rows) > SCREENING_ROWS:
            return best
        starts = self.starts(sample, self.starts_wanted, np.random.default_rng(0))
        assert starts is not None
        race = _Race(self, sample, starts)
        race.advance(SHOWN_STEPS, self.starts_wanted)
        arrived = np.abs(race.heights[-1] - best.log_likelihoods[-1]) < 1e-3
        if not arrived.any():
            return best
        race.keep(np.where(arrived, race.heights[0], np.inf).argmin(keepdims=True))
        return race.finish()

    @quietly
    def _search(self, sample: Rows, heats: tuple[tuple[int, int], ...]) -> Climb | None:
        total, rng = len(sample.rows), np.random.default_rng(0)
        screens = total > SCREENING_ROWS and self.starts_wanted > 1
        screened = sample
        if screens:
            # The extremes go too, or a column that seldom varies could look constant.
            offsets = np.nan_to_num(sample.rows - sample.moments[0])
            extremes = offsets.argmin(axis=0), offsets.argmax(axis=0)
            screened = take(sample, np.union1d(self.screening_rows(total, rng), extremes))
        starts = self.starts(screened, self.starts_wanted, rng) if total else None
        if starts is None:
            return None
        race = _Race(self, screened, starts)
        for steps, survivors in heats:
            race.advance(steps, survivors)
        if screens:
            race.advance(1, 1)
            whole = _Race(self, sample, race.path[-1]).finish()
            return replace(whole, others=race.field, screened_on=len(screened.rows))
        return race.finish()

    def _account(self, climb: Climb | None) -> str:
        if climb is None:
            return "EM could not start"
        verb = "converged in" if climb.converged and not climb.degenerate else "stopped after"
        steps = f"EM {verb} {len(climb.path):,} steps"
        if self.starts_wanted == 1:
            return steps
        where = f" on {climb.screened_on:,} of the rows" * bool(climb.screened_on)
        return f"{steps}, from a search of {self.starts_wanted} starts{where}"

    def max_likelihood(self, data: Observed, level: float) -> Estimate:
        climbs = [self.climb(sample) for sample in data.samples]
        nothing = undefined_values(self.parameters)
        values = concatenate([self.derive(each.path[-1]) if each else nothing for each in climbs])
        missing, degenerate, climbing = np.transpose(
            [(False, c.degenerate, not c.converged) if c else (True, False, False) for c in climbs]
        )
        status = Status.unless(
            (missing, "undefined", self.undefined_reason),
            (degenerate, "boundary", self.degenerate_reason),
            (climbing, "unconverged", f"EM was still climbing after {MOST_STEPS:,} steps."),
        )
        unknown = repeat(nothing, len(climbs))
        searches = tuple(map(self._account, climbs))
        return Estimate(values, unknown, unknown, "no", status, searches=searches)
