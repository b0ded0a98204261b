"""Families with hidden variables. They have no sufficient statistics, and ML is found by EM.

A family gives the starting values and one step. The loop, the restarts and the verdict are here.
Libraries' EM takes neither weights, which a truth's population needs, nor a batch of restarts.
"""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from .belief import Belief
from .distribution import Univariate
from .family import Estimate, Family, Statistics
from .records import Array, Values, concatenate, map_arrays, take
from .special import quietly
from .status import Status

STARTS = 24
HEATS = ((25, 6), (75, 2))
"""Every start takes so many steps, and so many of the best go on."""
SCREENING_ROWS = 5000
MOST_STEPS = 5000
COLLAPSED = 1e-6
FLOOR = 1e-9
"""Variances, as shares of the data's: one that counts as collapsed, and what is added to all."""


@dataclass(frozen=True)
class Rows:
    rows: Array
    weights: Array


@dataclass(frozen=True)
class Observed(Statistics):
    samples: Array
    """An object array, with each fit's `Rows`."""

    def padded(self) -> Rows:
        """Every fit's rows in one array, filled out with zeros of no weight."""
        longest = max(max(len(sample.rows) for sample in self.samples), 1)

        def filled(array: Array) -> Array:
            return np.pad(array, [(0, longest - len(array)), *[(0, 0)] * (array.ndim - 1)])[None]

        return concatenate([map_arrays(filled, sample) for sample in self.samples])


def observed(samples: list[Rows]) -> Observed:
    return Observed(
        np.array([sample.weights.sum() for sample in samples]), np.fromiter(samples, object)
    )


class SampledPrior(Belief):
    """A prior that is only ever sampled from, or handed to MCMC."""

    def marginals(self) -> dict[str, Univariate]:
        raise TypeError("This prior's posterior has no closed form.")


@dataclass(frozen=True)
class Climb:
    path: list[Values]
    """From the start to the end, each a batch of one."""
    log_likelihoods: list[float]
    converged: bool


class Iterative(Family[Observed]):
    fits_at_once: ClassVar[int] = 100
    stack_coordinates: ClassVar[int] = 30
    starts_wanted: ClassVar[int] = STARTS
    tolerance: ClassVar[float] = 1e-10
    """The gain in log-likelihood, per row, under which EM has converged."""
    degenerate_reason: ClassVar[str]
    shuffles: ClassVar[bool] = True
    """Whether rows may be taken out of their order."""

    @property
    @abstractmethod
    def row_shape(self) -> tuple[int, ...]: ...

    @abstractmethod
    def starts(self, sample: Rows, count: int, rng: np.random.Generator) -> Values | None:
        """None if the sample is too small, or too alike, to fit."""

    @abstractmethod
    def stepper(self, sample: Rows) -> Callable[[Values], tuple[Values, Array]]:
        """A function from a batch of values to the next, and the log-likelihood of those given."""

    @abstractmethod
    def degenerate(self, values: Values, sample: Rows) -> Array:
        """Which of a batch have run off toward an infinite likelihood."""

    def statistics(self, observations: Array, weights: Array) -> Observed:
        rows = observations.reshape(*weights.shape, *self.row_shape)
        return observed([Rows(x[w > 0], w[w > 0]) for x, w in zip(rows, weights, strict=True)])

    def merge(self, first: Observed, second: Observed) -> Observed:
        return observed(
            [concatenate(pair) for pair in zip(first.samples, second.samples, strict=True)]
        )

    def unit_errors(self, values: Values) -> Values:
        return map_arrays(lambda value: value * np.nan, values)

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

    @quietly
    def climb(self, sample: Rows) -> Climb | None:
        """The best of the starts. A degenerate one wins only if all are."""
        best = self._race(sample, HEATS)
        if best and self.starts_wanted > 1 and self.degenerate(best.path[-1], sample)[0]:
            # A start that is about to collapse leads the early heats, so all run to the end.
            return self._race(sample, ((MOST_STEPS, 1),))
        return best

    def _race(self, sample: Rows, heats: tuple[tuple[int, int], ...]) -> Climb | None:
        screened = (
            take(sample, slice(None, None, len(sample.rows) // SCREENING_ROWS + 1))
            if self.shuffles
            else take(sample, slice(SCREENING_ROWS))
        )
        values = (
            self.starts(screened, self.starts_wanted, np.random.default_rng(0))
            if len(sample.rows)
            else None
        )
        if values is None:
            return None
        path, step = [values], self.stepper(screened)
        heights: list[Array] = []

        def advance(steps: int, tolerance: float) -> bool:
            for taken in range(steps):
                following, height = step(path[-1])
                heights.append(height)
                path.append(following)
                if taken and not (height - heights[-2] > tolerance).any():
                    return True
            return False

        def keep_best(count: int) -> None:
            ranks = np.lexsort(
                [-np.nan_to_num(heights[-1], nan=-np.inf), self.degenerate(path[-1], sample)]
            )[:count]
            path[:] = [{name: value[ranks] for name, value in each.items()} for each in path]
            heights[:] = [height[ranks] for height in heights]

        for steps, survivors in heats:
            advance(steps, self.tolerance * screened.weights.sum())
            keep_best(survivors)
        if len(screened.rows) < len(sample.rows):
            keep_best(1)
            path[:], heights[:], step = path[-1:], [], self.stepper(sample)
        converged = advance(MOST_STEPS, self.tolerance * sample.weights.sum())
        keep_best(1)
        logs = [float(height[0]) for height in heights]
        return Climb(path[:-1], logs, converged)

    def max_likelihood(self, data: Observed, level: float) -> Estimate:
        climbs = [self.climb(sample) for sample in data.samples]
        nothing = {
            p.name: np.full((1, *filter(None, [len(p.labels)])), np.nan) for p in self.parameters
        }
        ends = [self.derive(climb.path[-1]) if climb else nothing for climb in climbs]
        values = concatenate(ends)
        missing = np.array([climb is None for climb in climbs])
        degenerate = [
            bool(climb and self.degenerate(end, sample)[0])
            for climb, end, sample in zip(climbs, ends, data.samples, strict=True)
        ]
        status = Status.unless(
            (missing, "undefined", "The data are too few, or too alike, for this model."),
            (np.array(degenerate), "boundary", self.degenerate_reason),
            (
                np.array([bool(climb and not climb.converged) for climb in climbs]),
                "unconverged",
                f"EM was still climbing after {MOST_STEPS:,} steps.",
            ),
        )
        steps = len(climbs[0].path) if climbs[0] else 0
        search = (
            f"EM converged in {steps:,} steps"
            if climbs[0] and climbs[0].converged
            else f"EM took {steps:,} steps"
        )
        search += f", the best of {self.starts_wanted} starts" * (self.starts_wanted > 1)
        return Estimate(
            values, self.unit_errors(values), self.unit_errors(values), "no", status, search=search
        )
