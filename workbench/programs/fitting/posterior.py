"""A plain model's posterior, by quadrature."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from workbench.core import Array, Belief, Model, Normal, Status, Univariate, Values, quietly
from workbench.core.arrays.records import map_arrays, take
from workbench.core.distributions.marginal import Marginal
from workbench.core.parameters import column_names, from_columns, to_columns
from workbench.core.quadrature.grid import Frame
from workbench.core.quadrature.integral import TOLERANCE, Integral, integrate
from workbench.core.status import Outcome
from workbench.programs.sample import Sample

from . import peaks

MOST_TERMS = 2**29
"""Of the likelihood, on one grid."""
FEWEST_POINTS = 40**3
WORTHLESS = 0.1
"""With an error this large, no numbers are given."""
IMPROPER = (
    "The posterior is improper: {}, and these data do not make up for that. Give every parameter "
    "a proper prior."
)


@quietly
def is_improper(sample: Sample) -> bool:
    """Whether the posterior stays level in some direction. Only an improper prior allows that."""
    if not sample.reading.improper or sample.compiled.is_large:
        return False
    if not (climbs := sample.search(with_prior=True)):
        return False
    best = climbs[0]
    if peaks.is_smooth(sample.heights, best):
        return False
    far = best.position + 1e4 * np.outer([1, -1], best.flattest())
    level = best.stopped and (sample.heights(far) > best.height - 0.01).any()
    highest = partial(sample.heights, side=1)
    rose_until_rounding = peaks.tie_gap(highest, best) > 1
    return bool(level or rose_until_rounding or peaks.run_off(highest, best) is not None)


def without_posterior(sample: Sample) -> Outcome | None:
    if not sample.is_possible:
        return Outcome("undefined", "These data are impossible under the model.")
    if is_improper(sample):
        return Outcome("undefined", IMPROPER.format(sample.reading.improper))
    return None


@dataclass(frozen=True, eq=False)
class Solution:
    sample: Sample | None
    outcome: Outcome
    integral: Integral | None = None


@quietly
def solve(sample: Sample) -> Solution:
    improper = Outcome("undefined", IMPROPER.format(sample.reading.improper))
    if lack := without_posterior(sample):
        return Solution(sample, lack)
    if not (climbs := sample.search(with_prior=True)):
        return Solution(sample, Outcome("unconverged", "The density's slope is undefined."))
    frames: list[Frame] = []
    for each in [each for each in climbs if each.stopped] or climbs[:1]:
        gaps = [np.linalg.solve(seen.factor, each.position - seen.centre) for seen in frames]
        if not gaps or (np.linalg.norm(gaps, axis=1).min() > 1 and each.factor is not None):
            frames.append(Frame(each.position, peaks.frame(sample.heights, each)))
    most_points = max(MOST_TERMS / max(sample.compiled.terms, 1), FEWEST_POINTS)
    integral = integrate(sample.heights, sample.columns, frames, most_points)
    if integral is None and sample.reading.improper:
        return Solution(sample, improper)
    if integral is None:
        reason = "The posterior's tails reach further than quadrature can follow. Rely on MCMC."
        return Solution(sample, Outcome("unconverged", reason))
    if integral.error <= TOLERANCE:
        return Solution(sample, Outcome("ok"), integral)
    worst = [*column_names(sample.reading.parameters), "the evidence"][integral.errors.argmax()]
    shortfall = (
        f"its error for {worst} may be {integral.error:.1g} posterior sd"
        if np.isfinite(integral.error) and worst != "the evidence"
        else f"it could not resolve {worst if np.isfinite(integral.errors[-1]) else 'every peak'}"
    )
    reason = f"Quadrature did not reach its tolerance of {TOLERANCE:g} sd: {shortfall}."
    if integral.errors[[*range(sample.reading.free_entries), -1]].max() < WORTHLESS:
        return Solution(sample, Outcome("unconverged", reason), integral)
    if sample.reading.improper:
        reason += f" The posterior may be improper, since {sample.reading.improper}."
    return Solution(sample, Outcome("unconverged", reason))


@dataclass(frozen=True)
class Integrated(Belief):
    model: Model
    solutions: Array
    """An object array, with each fit's `Solution`, or NaN where that has been blanked."""

    @cached_property
    def solved(self) -> list[tuple[int, Sample, Integral]]:
        return [
            (fit, each.sample, each.integral)
            for fit, each in enumerate(self.solutions)
            if isinstance(each, Solution) and each.sample and each.integral
        ]

    @property
    def _width(self) -> int:
        return len(column_names(self.model.parameters))

    def proper(self) -> Array:
        return np.isin(np.arange(len(self.solutions)), [fit for fit, _, _ in self.solved])

    def status(self) -> Status:
        blanked = Outcome("undefined")
        return Status.of([getattr(each, "outcome", blanked) for each in self.solutions])

    def hyperparameters(self) -> dict[str, Array]:
        return {}

    def log_masses(self) -> Array:
        found = np.full(len(self.solutions), np.nan)
        for fit, _, integral in self.solved:
            found[fit] = integral.log_mass
        return found

    def describe(self) -> str:
        if not self.proper()[0]:
            return "undefined"
        integral = self.solved[0][2]
        grid = " × ".join(map(str, integral.grid.logs.shape))
        error = max(integral.error, 1e-5)  # the marginals' tables hold no more
        return f"by quadrature on {grid} points, with an error under {error:.1g} posterior sd"

    @cached_property
    def _marginals(self) -> dict[str, Univariate]:
        laws = [Marginal.undefined(self._width)] * len(self.solutions)
        for fit, _, integral in self.solved:
            laws[fit] = integral.marginals
        table = map_arrays(lambda *each: np.stack(each), *laws)
        places = from_columns(self.model.parameters, np.arange(self._width))
        return {name: take(table, np.s_[:, place]) for name, place in places.items()}

    def marginals(self) -> dict[str, Univariate]:
        return self._marginals

    def _entries(self, values: Values) -> Array:
        entries = to_columns(self.model.free_parameters, values)
        return np.broadcast_to(
            entries, np.broadcast_shapes(entries.shape, (len(self.solutions), 1))
        )

    @quietly
    def log_density(self, values: Values) -> Array:
        entries = self._entries(values)
        found = np.full(entries.shape[:-1], np.nan)
        for fit, sample, integral in self.solved:
            logs = np.add(*sample.log_parts(entries[..., fit, :])) - integral.log_mass
            found[..., fit] = np.where(np.isnan(logs), -np.inf, logs)
        return found

    def sample(self, rng: np.random.Generator, draws: int) -> Values:
        found = np.full((draws, len(self.solutions), self._width), np.nan)
        for fit, sample, integral in self.solved:
            found[:, fit] = sample.columns(integral.grid.draw(rng, draws))
        return from_columns(self.model.parameters, found)

    def pivots(self, values: Values) -> list[tuple[Univariate, Array]]:
        entries, size = self._entries(values), self.model.dimension if self.solved else 0
        scores = np.full((size, *entries.shape[:-1]), np.nan)
        for fit, sample, integral in self.solved:
            positions = sample.positions(entries[..., fit, :])
            scores[..., fit] = integral.grid.independent_scores(positions)
        return [(Normal(0, 1), each) for each in scores]

    def nodes(self) -> tuple[Array, Array, Array]:
        """Each fit's sample, and the free entries and weights of points that stand for it."""
        found = {fit: (sample, *integral.nodes()) for fit, sample, integral in self.solved}
        count, size = len(self.solutions), len(column_names(self.model.free_parameters))
        most = max([len(weights) for _, _, weights in found.values()], default=2)
        samples, values = np.full(count, None), np.full((count, most, size), np.nan)
        shares = np.full((count, most), 1 / most)
        for fit, (sample, positions, weights) in found.items():
            samples[fit] = sample
            values[fit] = np.resize(sample.values(positions), (most, size))
            shares[fit] = np.pad(weights, (0, most - len(weights)))
        return samples, values, shares
