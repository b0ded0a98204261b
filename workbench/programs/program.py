"""A user's function as a model that the engine can fit."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from workbench.core import (
    Array,
    Belief,
    Distribution,
    Estimate,
    InputError,
    Parameter,
    Setup,
    Status,
    Univariate,
    Values,
    quietly,
)
from workbench.core.arrays.chains import Chains, Sorted
from workbench.core.errors import unknown
from workbench.core.family import Solvable, standard_log_density
from workbench.core.layouts import Arguments
from workbench.core.parameters import from_columns, to_columns
from workbench.core.quadrature.integral import MOST_DIMENSIONS
from workbench.core.samples import Observed, Rows
from workbench.core.status import Outcome
from workbench.methods.mcmc.own_sampler import Attempt, BatchSampler, Drawn, SamplesItself
from workbench.methods.method import Fit

from .builder import Builder
from .fitting.impossible import refuse_impossible
from .fitting.likelihood import maximise, no_maximum
from .fitting.posterior import Integrated, Solution, solve, without_posterior
from .held_out import mean_loss, new_terms, points_of
from .observing import censored_in, constants_in
from .predictions import averaged_over, pictured_columns, plugged_in, prediction_lack
from .sample import Sample
from .structure.function import Function
from .structure.observed import observations_of
from .structure.prior_text import independent_priors, prior_in_words

OTHER_PARAMETERS = (
    "These rows give the model other parameters than the whole data do, as when a group is absent "
    "or the labels come in another order. pd.factorize with sort=True keeps one order."
)


def _unbuilt(n: float) -> Outcome:
    return Outcome("undefined", OTHER_PARAMETERS if n else "There are no observations.")


@dataclass(frozen=True)
class StatedPrior(Belief):
    """The prior that a function states, under some values of its keys."""

    program: "Program"

    def marginals(self) -> dict[str, Univariate]:
        builder = self.program.builder
        return independent_priors(builder.model_on(builder.rows), builder.reading)

    def on(self, setup: Setup) -> "StatedPrior":
        builder = self.program.builder
        return StatedPrior(Program.on(builder.function, setup, builder.keys))

    def describe(self) -> str:
        return self.program.prior_text

    def hyperparameters(self) -> dict[str, Array]:
        arrays = {key: np.array([value]) for key, value in self.program.builder.keys.items()}
        return {key: array for key, array in arrays.items() if array.dtype != object}

    def proper(self) -> Array:
        return np.array([self.program.reading.without_draws is None])

    def log_density(self, values: Values) -> Array:
        return self.program.reference.log_parts(self.program.entries(values))[0]


def _draw_chains(attempt: Attempt[StatedPrior]) -> Drawn:
    from .fitting.sampling import draw

    attempt.reach(0)
    tuning, samples = attempt.tuning, attempt.prior.program.builder.samples(attempt.data)
    pairs = zip(samples, np.random.default_rng(attempt.seed).spawn(len(samples)), strict=True)
    drawn = [draw(sample, tuning, attempt.retries, rng) for sample, rng in pairs]
    pooled = Sorted.of(np.array([columns.T for columns, _ in drawn], order="C"))
    return Chains(attempt.model.parameters, tuning.chains, pooled), [facts for _, facts in drawn]


class Program(SamplesItself[Observed, StatedPrior]):
    sampler = BatchSampler("hmc", _draw_chains)
    method_advice = f"Quadrature takes up to {MOST_DIMENSIONS} free parameters."

    def __init__(self, builder: Builder) -> None:
        self.builder, self.reading, self.rows = builder, builder.reading, builder.rows
        self.name = builder.function.name  # type: ignore[misc]
        self.layout = Arguments(builder.function.arguments)  # type: ignore[misc]

    @staticmethod
    def of(builder: Builder) -> "Program":
        """One that quadrature can solve, where it is small enough."""
        is_small = len(builder.reading.start) <= MOST_DIMENSIONS
        return SolvableProgram(builder) if is_small else Program(builder)

    @staticmethod
    def on(function: Function, setup: Setup, keys: Mapping[str, Any]) -> "Program":
        """For real data. A parameter with an entry for each row is named from the first group."""
        assert setup.observations is not None
        assert setup.weights is not None
        for count in (None, next(iter(setup.group_rows.values()), None)):
            rows = Rows(setup.observations[:count], setup.weights[:count]).one_by_one()
            builder = Builder(function, setup.columns, rows, keys)
            if not builder.reading.growing or len(setup.group_rows) < 2:
                break
        refuse_impossible(builder.reference)
        return Program.of(builder)

    # The model

    @property
    def reference(self) -> Sample:
        return self.builder.reference

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return self.reading.parameters

    @property
    def dimension(self) -> int:
        return len(self.reading.start)

    def statistics(self, observations: Array, weights: Array) -> Observed:
        return super().statistics(np.atleast_3d(observations), weights)

    def entries(self, values: Values) -> Array:
        return to_columns(self.free_parameters, values)

    def _by_fit(
        self, values: Values, data: Observed, work: Callable[[Sample, Array], Array], *width: int
    ) -> Array:
        """Values have any leading axes, and then the fits."""
        entries = self.entries(values)
        entries = np.broadcast_to(entries, np.broadcast_shapes(entries.shape, (len(data.n), 1)))
        found = np.full((*entries.shape[:-1], *(width or [1])), np.nan)
        for fit, sample in enumerate(self.builder.samples(data)):
            if sample is not None:
                part = found[..., fit, :]
                part[...] = work(sample, entries[..., fit, :]).reshape(part.shape)
        found[np.isnan(entries).any(axis=-1)] = np.nan
        return found if width else found[..., 0]

    def log_likelihood(self, values: Values, data: Observed) -> Array:
        return self._by_fit(values, data, lambda sample, at: sample.log_parts(at)[1])

    def derive(self, values: Values) -> Values:
        return from_columns(self.parameters, self.reference.completed(self.entries(values)))

    def labelled(self, values: Values, data: Observed) -> Values:
        columns = self._by_fit(values, data, Sample.completed, len(self.reading.shown))
        # A hierarchy's truth lacks its effects, and the rest of it still stands.
        columns[..., : self.reading.free_entries] = self.entries(values)
        return from_columns(self.parameters, columns)

    # Predictions

    @property
    def prediction_lack(self) -> str | None:
        return prediction_lack(self.reference)

    def distribution(self, values: Values) -> Distribution:
        entries = self.entries(values)
        return plugged_in(self.reference, np.full(len(entries), self.reference), entries)

    def fitted(self, values: Values, data: Observed) -> Distribution:
        return plugged_in(self.reference, self.builder.samples(data), self.entries(values))

    def predicted_part(self, observations: Array) -> Array | None:
        compiled = self.reference.compiled
        if self.prediction_lack or not compiled.is_one_law or compiled.graphs.is_censored():
            return None
        if not (formula := next(iter(self.reading.observed.values()))):
            return None
        place = [*self._headings].index(formula.argument)
        return formula.applied(observations.reshape(len(observations), -1)[:, place])

    @property
    def _headings(self) -> dict[str, str]:
        return {column.name: column.heading or column.name for column in self.builder.columns}

    @property
    def outcome_name(self) -> str:
        name, formula = next(iter(self.reading.observed.items()), ("", None))
        if formula:
            return formula.in_words(self._headings[formula.argument])
        if name not in self._headings:
            return name
        is_censored = self.reference.compiled.graphs.is_censored()
        return ("the model's " if is_censored else "transformed ") + self._headings[name]

    @property
    def transforms_outcome(self) -> bool:
        first = next(iter(self.reading.observed.values()), None)
        return first.changes_values if first else bool(self._headings)

    @property
    def axis_names(self) -> str:
        if self.prediction_lack or isinstance(self.outline, Univariate):
            return self.outcome_name
        given = [x for k, x in self._headings.items() if k not in self.reading.observed_arguments]
        first, *more = given[: pictured_columns(self.reference)] or ["position"]
        return f"{f'predicted {self.outcome_name}' if more else first}, {self.outcome_name}"

    @cached_property
    def scores_new_rows(self) -> bool:
        old, new = np.split(self.rows, [len(self.rows) // 2])
        values = self.reference.values(self.reading.start[None] + 0.1)
        return len(old) > 0 and new_terms(self.builder, old, new, values) is not None

    def held_out_loss(self, fit: Fit, data: Observed, rows: Sequence[Array]) -> Array:
        each = zip(data.samples, rows, *points_of(self, fit), strict=True)
        return np.array([mean_loss(self.builder, kept.one_by_one(), *rest) for kept, *rest in each])

    # Maximum likelihood

    def max_likelihood(self, data: Observed, level: float) -> Estimate:
        samples, width = self.builder.samples(data), len(self.reading.shown)
        found = [
            sample.once(maximise) if sample else no_maximum(width, str(_unbuilt(n).reason))
            for sample, n in zip(samples, data.n, strict=True)
        ]
        pairs = zip(found, samples, strict=True)
        table = [[m.estimate, *m.interval(sample, level), m.reached] for m, sample in pairs]
        values, lower, upper, reached = (
            from_columns(self.parameters, each) for each in np.transpose(table, (1, 0, 2))
        )
        status = Status.of([each.outcome for each in found])
        searches = tuple(each.search for each in found)
        endless = np.array([each.is_endless for each in found])
        return Estimate(values, lower, upper, "Wald", status, {}, searches, reached, endless)

    @quietly
    def normal_approximation(
        self, values: Values, data: Observed, scores: Array
    ) -> tuple[Values, Array]:
        """A density is of all but the last entry of each simplex."""
        centres = self.entries(values)
        counted = np.concatenate(
            [
                np.arange(1, p.size + 1) % (p.size // p.simplex if p.simplex else p.size + 1) > 0
                for p in self.free_parameters
            ]
        )
        slopes = np.full((len(centres), self.dimension, centres.shape[1]), np.nan)
        for fit, sample in enumerate(self.builder.samples(data)):
            peak = sample and sample.once(maximise)
            if peak and peak.factor is not None and counted.sum() == self.dimension:
                slopes[fit] = peak.slopes(sample)[:, : centres.shape[1]]
        volumes = np.linalg.slogdet(slopes[..., np.flatnonzero(counted)[: self.dimension]])[1]
        points = from_columns(self.free_parameters, centres + np.vecmat(scores, slopes))
        return points, standard_log_density(scores) - volumes

    # The prior

    def presets(self) -> Mapping[str, Belief]:
        return {"stated": StatedPrior(self)}

    @property
    def prior_keys(self) -> tuple[Parameter, ...]:
        return tuple(map(Parameter, self.builder.keys))

    def read_prior(self, given: str | Mapping[str, Any] | None) -> Belief:
        own = self.builder
        if isinstance(given, Mapping):
            keys = own.function.read_keys(given)
            if not all(np.array_equal(keys[key], value) for key, value in own.keys.items()):
                return StatedPrior(Program.of(Builder(own.function, own.columns, own.rows, given)))
        elif given not in (None, *self.presets()):
            form = ",".join(f"{key}=…" for key in own.keys)
            offer = (
                f"Or give keys: {form}" if form else "An argument with a default is a prior key."
            )
            raise InputError(f"{unknown('prior', str(given), self.presets())} {offer}")
        return StatedPrior(self)

    def under(self, prior: Belief | None) -> "Program":
        return prior.program if isinstance(prior, StatedPrior) else self

    @cached_property
    def prior_text(self) -> str:
        return prior_in_words(self.builder.model_on(self.rows), self.reading.data_potentials)

    # MCMC

    def posterior_status(self, prior: StatedPrior, data: Observed) -> Status:
        pairs = zip(prior.program.builder.samples(data), data.n, strict=True)
        return Status.of(
            [without_posterior(s) or Outcome("ok") if s else _unbuilt(n) for s, n in pairs]
        )

    def textbook_model(self, prior: StatedPrior, rows: Array) -> Any:
        return prior.program.builder.model_on(rows.reshape(len(rows), -1))

    @property
    def likelihood_potentials(self) -> tuple[str, ...]:
        return self.reading.data_potentials

    def _fitted_on(self, rows: Array) -> Sample:
        if sample := self.builder.sample_on(rows.reshape(len(rows), -1)):
            return sample
        raise InputError(OTHER_PARAMETERS)

    def outcomes(self, rows: Array) -> Values:
        return observations_of(self.builder.model_on(rows.reshape(len(rows), -1)))

    def constants(self, rows: Array) -> Values:
        given = self.builder.arguments(rows.reshape(len(rows), -1))
        design = {k: x for k, x in given.items() if k not in self.reading.observed_arguments}
        return design | constants_in(self._fitted_on(rows).model)

    def censored(self, rows: Array) -> Values:
        return censored_in(self._fitted_on(rows).model)

    def pointwise(self, values: Values, rows: Array) -> Values:
        return self._fitted_on(rows).pointwise(self.entries(values))

    def replicates(self, values: Values, rows: Array, rng: np.random.Generator) -> Values:
        sample = self._fitted_on(rows)
        drawn = [sample.simulate(entries, rng)[1] for entries in self.entries(values)]
        return {k: np.array([x[at] for x in drawn]) for at, k in enumerate(self.reading.observed)}

    def prior_draws(
        self, prior: StatedPrior, rows: Array, count: int, rng: np.random.Generator
    ) -> Values:
        sample = prior.program._fitted_on(rows)
        entries = [sample.simulate(self.entries({}), rng)[0] for _ in range(count)]
        return from_columns(self.parameters, sample.completed(np.array(entries)))


class SolvableProgram(Program, Solvable[Observed, Any]):
    def posterior(self, prior: StatedPrior, data: Observed) -> Integrated:
        pairs = zip(prior.program.builder.samples(data), data.n, strict=True)
        solutions = [s.once(solve) if s else Solution(None, _unbuilt(n)) for s, n in pairs]
        return Integrated(prior.program, np.fromiter(solutions, object))

    def predictive(self, belief: Integrated) -> Distribution:
        return averaged_over(self.reference, *belief.nodes())

    def log_evidence(self, prior: StatedPrior, data: Observed) -> Array:
        if prior.program.reading.restricted:
            return np.full(len(data.n), np.nan)
        return self.posterior(prior, data).log_masses()
