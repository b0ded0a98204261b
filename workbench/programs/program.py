"""A user's function as a model that the engine can fit."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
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
from workbench.core.arrays.records import take
from workbench.core.columns import Column
from workbench.core.errors import unknown
from workbench.core.family import Solvable, standard_log_density
from workbench.core.layouts import Arguments
from workbench.core.parameters import column_names, from_columns, to_columns
from workbench.core.quadrature.integral import MOST_DIMENSIONS
from workbench.core.samples import Observed, Rows
from workbench.core.status import Outcome
from workbench.methods.mcmc.own_sampler import Attempt, BatchSampler, Drawn, SamplesItself
from workbench.methods.method import Fit

from .fitting.impossible import refuse_impossible
from .fitting.likelihood import Maximum, maximise, no_maximum
from .fitting.posterior import Integrated, Solution, solve, without_posterior
from .held_out import mean_loss, new_terms, points_of
from .observing import censored_in, constants_in
from .predictions import OverDesign, laws_at, mixed
from .sample import Sample
from .structure.function import Function
from .structure.prior_text import independent_priors, prior_in_words
from .structure.reading import observations_of, read
from .structure.swapping import marked_rows, swappable_columns

OTHER_PARAMETERS = (
    "These rows give the model other parameters than the whole data do, as when a group is absent "
    "or the labels come in another order. pd.factorize with sort=True keeps one order."
)


def _unbuilt(kept: Rows) -> Outcome:
    return Outcome(
        "undefined", OTHER_PARAMETERS if len(kept.rows) else "There are no observations."
    )


@dataclass(frozen=True)
class StatedPrior(Belief):
    """The prior that a function states, under some values of its keys."""

    program: "Program"

    def marginals(self) -> dict[str, Univariate]:
        return independent_priors(self.program.model_on(self.program.rows), self.program.reading)

    def on(self, setup: Setup) -> "StatedPrior":
        return StatedPrior(Program.on(self.program.function, setup, self.program.keys))

    def describe(self) -> str:
        return self.program.prior_text

    def hyperparameters(self) -> dict[str, Array]:
        arrays = {key: np.array([value]) for key, value in self.program.keys.items()}
        return {key: array for key, array in arrays.items() if array.dtype != object}

    def proper(self) -> Array:
        return np.array([self.program.reading.without_draws is None])

    def log_density(self, values: Values) -> Array:
        return self.program.reference.log_parts(self.program.entries(values))[0]


def _draw_chains(attempt: Attempt[StatedPrior]) -> Drawn:
    from .fitting.sampling import draw

    attempt.reach(0)
    tuning, samples = attempt.tuning, attempt.prior.program.samples(attempt.data)
    pairs = zip(samples, np.random.default_rng(attempt.seed).spawn(len(samples)), strict=True)
    drawn = [draw(sample, tuning, attempt.retries, rng) for sample, rng in pairs]
    pooled = Sorted.of(np.array([columns.T for columns, _ in drawn], order="C"))
    return Chains(attempt.model.parameters, tuning.chains, pooled), [facts for _, facts in drawn]


class Program(SamplesItself[Observed, StatedPrior]):
    """`rows` are the data that name its parameters: a whole file, or one simulated sample."""

    sampler = BatchSampler("hmc", _draw_chains)
    method_advice = f"Quadrature takes up to {MOST_DIMENSIONS} free parameters."

    def __init__(
        self, function: Function, columns: tuple[Column, ...], rows: Array, keys: Mapping[str, Any]
    ) -> None:
        self.function, self.columns, self.rows = function, columns, rows
        self.name, self.keys = function.name, function.read_keys(keys)  # type: ignore[misc]
        self.layout = Arguments(function.arguments)  # type: ignore[misc]
        self._templates: dict[int, tuple[Sample, Sequence[int]] | None] = {}
        self.reading = read(function.name, self.model_on, columns, rows)

    @staticmethod
    def of(
        function: Function, columns: tuple[Column, ...], rows: Array, keys: Mapping[str, Any]
    ) -> "Program":
        """One that quadrature can solve, where it is small enough."""
        program = Program(function, columns, rows, keys)
        if program.dimension > MOST_DIMENSIONS:
            return program
        solvable = SolvableProgram.__new__(SolvableProgram)
        vars(solvable).update(vars(program))
        return solvable

    @staticmethod
    def on(function: Function, setup: Setup, keys: Mapping[str, Any]) -> "Program":
        """For real data. A parameter with an entry for each row is named from the first group."""
        assert setup.observations is not None
        assert setup.weights is not None
        for count in (None, next(iter(setup.group_rows.values()), None)):
            rows = Rows(setup.observations[:count], setup.weights[:count]).one_by_one()
            program = Program.of(function, setup.columns, rows, keys)
            if not program.reading.growing or len(setup.group_rows) < 2:
                break
        refuse_impossible(program.reference)
        return program

    def __getstate__(self) -> dict[str, Any]:
        kept = {key: value for key, value in vars(self).items() if key != "reference"}
        return kept | {"_templates": {}}

    # The model

    def model_on(self, rows: Array) -> Any:
        """The user's `pm.Model` on rows that have a column for each argument."""
        return self.function.build(self.arguments(rows), self.keys)

    def arguments(self, rows: Array) -> dict[str, Array]:
        return {column.name: column.decoded(rows[:, at]) for at, column in enumerate(self.columns)}

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return self.reading.parameters

    @property
    def dimension(self) -> int:
        return len(self.reading.start)

    def statistics(self, observations: Array, weights: Array) -> Observed:
        return super().statistics(np.atleast_3d(observations), weights)

    @cached_property
    def is_observed(self) -> Array:
        """For each column."""
        return np.array([c.name in self.reading.observed.values() for c in self.columns], bool)

    def sample_on(self, rows: Array) -> Sample | None:
        """None where these rows give the model other parameters."""
        if len(rows) not in self._templates:
            places = swappable_columns(self, len(rows))
            template = places is not None and self._built_on(marked_rows(self, len(rows)))
            self._templates[len(rows)] = (template, places) if template and places else None
        if (found := self._templates[len(rows)]) is None:
            return self._built_on(rows)
        template, places = found
        inputs = [
            rows[:, at].astype(x.dtype) for at, x in zip(places, template.inputs, strict=True)
        ]
        swapped = template.compiled, inputs
        return Sample(partial(self.model_on, rows), self.reading, self._design(rows), swapped)

    def _design(self, rows: Array) -> Array:
        return rows[:, : len(self.columns)][:, ~self.is_observed]

    def _built_on(self, rows: Array) -> Sample | None:
        model, reading = self.model_on(rows), self.reading
        same = [rv.name for rv in model.free_RVs] == list(reading.shapes)
        same &= all(name in model for name in (*reading.derived, *reading.data_potentials))
        if not same or any(model.coords.get(dim) != own for dim, own in reading.coords.items()):
            return None
        sample = Sample(lambda: model, reading, self._design(rows))
        shapes = sample.compiled.shapes
        return sample if shapes == [*reading.shapes.values(), *reading.derived_shapes] else None

    @cached_property
    def reference(self) -> Sample:
        sample = self.sample_on(self.rows)
        if sample is None:
            raise InputError(f"{self.name} builds a different model each time on the same data.")
        return sample

    def _remembered[R](self, rows: Rows, work: Callable[[], R], purpose: str) -> R:
        if (key := (self, purpose)) not in rows.climbs:
            rows.climbs[key] = work()
        return rows.climbs[key]

    def sample_of(self, kept: Rows) -> Sample | None:
        def built() -> Sample | None:
            rows = kept.one_by_one()
            return self.reference if np.array_equal(rows, self.rows) else self.sample_on(rows)

        return self._remembered(kept, built, "sample") if len(kept.rows) else None

    def samples(self, data: Observed) -> Array:
        return np.fromiter(map(self.sample_of, data.samples), object, len(data.samples))

    def entries(self, values: Values) -> Array:
        return to_columns(self.free_parameters, values)

    def _by_fit(
        self, values: Values, data: Observed, work: Callable[[Sample, Array], Array], *width: int
    ) -> Array:
        """Values have any leading axes, and then the fits."""
        entries = self.entries(values)
        entries = np.broadcast_to(entries, np.broadcast_shapes(entries.shape, (len(data.n), 1)))
        found = np.full((*entries.shape[:-1], *(width or [1])), np.nan)
        for fit, sample in enumerate(self.samples(data)):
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
        width = len(column_names(self.parameters))
        return from_columns(self.parameters, self._by_fit(values, data, Sample.completed, width))

    # Predictions

    @property
    def prediction_lack(self) -> str | None:
        recipes = self.reference.compiled.recipes
        if not recipes:
            return "its likelihood is a Potential, which is no distribution of an observation"
        lacking = next(filter(None, (recipe.lacking() for recipe in recipes)), None)
        return lacking and f"predictive distributions are not worked out for {lacking}"

    def _predictions(self, samples: Array, values: Array, weights: Array | None) -> Distribution:
        """Mixed over the points by `weights`, or else with a last axis for them."""
        if self.prediction_lack:
            samples = np.full(len(samples), None)
        elif self.reference.compiled.is_one_law:
            law = take(laws_at(samples, values, 0, np.zeros((len(samples), 1), int)), 0)
            return law if weights is None else mixed(law, weights)
        if weights is not None:
            return OverDesign(samples, values, weights)
        each = np.broadcast_to(samples[:, None], values.shape[:2])
        return OverDesign(each, values[:, :, None], np.ones((*values.shape[:2], 1)))

    def _at(self, values: Values, samples: Array) -> Distribution:
        entries = self.entries(values)
        if entries.ndim == 3:
            return self._predictions(samples, entries, None)
        entries = np.broadcast_to(entries, (len(samples), entries.shape[-1]))
        return self._predictions(samples, entries[:, None], np.ones((len(samples), 1)))

    def distribution(self, values: Values) -> Distribution:
        return self._at(values, np.full(len(self.entries(values)), self.reference))

    def fitted(self, values: Values, data: Observed) -> Distribution:
        return self._at(values, self.samples(data))

    def predicted_part(self, observations: Array) -> Array | None:
        compiled = self.reference.compiled
        if self.prediction_lack or not compiled.is_one_law or compiled.graphs.is_censored():
            return None
        columns = observations.reshape(len(observations), -1)[:, : len(self.columns)]
        return columns[:, self.is_observed][:, 0] if self.is_observed.any() else None

    @property
    def unit(self) -> str:
        """The axis of a regression's figures, and then the outcome's name."""
        names = [argument or name for name, argument in self.reading.observed.items()]
        outcome, design = next(iter(names), ""), np.flatnonzero(~self.is_observed)
        if isinstance(self.outline, Univariate):
            return outcome
        return f"{self.columns[design[0]].name if len(design) == 1 else 'row'}, {outcome}"

    @cached_property
    def scores_new_rows(self) -> bool:
        half, point = len(self.rows) // 2, self.reference.columns(self.reading.start + 0.1)
        values = self.entries(from_columns(self.parameters, point[None]))
        return half > 0 and new_terms(self, self.rows[:half], self.rows[half:], values) is not None

    def held_out_loss(self, fit: Fit, data: Observed, rows: Sequence[Array]) -> Array:
        each = zip(data.samples, rows, *points_of(self, fit), strict=True)
        return np.array([mean_loss(self, kept.one_by_one(), *rest) for kept, *rest in each])

    # Maximum likelihood

    def maximum(self, kept: Rows) -> Maximum:
        if (sample := self.sample_of(kept)) is None:
            return no_maximum(len(column_names(self.parameters)), str(_unbuilt(kept).reason))
        return self._remembered(kept, lambda: maximise(sample), "maximum")

    def max_likelihood(self, data: Observed, level: float) -> Estimate:
        found = [self.maximum(kept) for kept in data.samples]
        pairs = zip(found, self.samples(data), strict=True)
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
        for fit, (kept, sample) in enumerate(zip(data.samples, self.samples(data), strict=True)):
            if self.maximum(kept).factor is not None and counted.sum() == self.dimension:
                slopes[fit] = self.maximum(kept).slopes(sample)[:, : centres.shape[1]]
        volumes = np.linalg.slogdet(slopes[..., np.flatnonzero(counted)[: self.dimension]])[1]
        points = from_columns(self.free_parameters, centres + np.vecmat(scores, slopes))
        return points, standard_log_density(scores) - volumes

    # The prior

    def presets(self) -> Mapping[str, Belief]:
        return {"stated": StatedPrior(self)}

    @property
    def prior_keys(self) -> tuple[Parameter, ...]:
        return tuple(map(Parameter, self.keys))

    def read_prior(self, given: str | Mapping[str, Any] | None) -> Belief:
        if isinstance(given, Mapping):
            if all(
                np.array_equal(self.keys[k], v) for k, v in self.function.read_keys(given).items()
            ):
                return StatedPrior(self)
            return StatedPrior(Program.of(self.function, self.columns, self.rows, given))
        if given not in (None, *self.presets()):
            keys = ",".join(f"{key}=…" for key in self.keys)
            offer = (
                f"Or give keys: {keys}" if keys else "An argument with a default is a prior key."
            )
            raise InputError(f"{unknown('prior', str(given), self.presets())} {offer}")
        return StatedPrior(self)

    def under(self, prior: Belief | None) -> "Program":
        return prior.program if isinstance(prior, StatedPrior) else self

    @cached_property
    def prior_text(self) -> str:
        return prior_in_words(self.model_on(self.rows), self.reading.data_potentials)

    # MCMC

    def posterior_status(self, prior: StatedPrior, data: Observed) -> Status:
        return Status.of(
            [
                without_posterior(sample) or Outcome("ok") if sample else _unbuilt(kept)
                for kept, sample in zip(data.samples, prior.program.samples(data), strict=True)
            ]
        )

    def textbook_model(self, prior: StatedPrior, rows: Array) -> Any:
        return prior.program.model_on(rows.reshape(len(rows), -1))

    @property
    def likelihood_potentials(self) -> tuple[str, ...]:
        return self.reading.data_potentials

    def _fitted_on(self, rows: Array) -> Sample:
        rows = rows.reshape(len(rows), -1)
        if sample := self.reference if np.array_equal(rows, self.rows) else self.sample_on(rows):
            return sample
        raise InputError(OTHER_PARAMETERS)

    def outcomes(self, rows: Array) -> Values:
        return observations_of(self.model_on(rows.reshape(len(rows), -1)))

    def constants(self, rows: Array) -> Values:
        columns = zip(self.columns, rows.reshape(len(rows), -1).T, self.is_observed, strict=False)
        design = {column.name: column.decoded(x) for column, x, seen in columns if not seen}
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
        def solved(kept: Rows) -> Solution:
            if (sample := prior.program.sample_of(kept)) is None:
                return Solution(None, _unbuilt(kept))
            return prior.program._remembered(kept, lambda: solve(sample), "posterior")

        solutions = np.fromiter(map(solved, data.samples), object, len(data.samples))
        return Integrated(prior.program, solutions)

    def predictive(self, belief: Integrated) -> Distribution:
        return self._predictions(*belief.nodes())

    def log_evidence(self, prior: StatedPrior, data: Observed) -> Array:
        if prior.program.reading.restricted:
            return np.full(len(data.n), np.nan)
        return self.posterior(prior, data).log_masses()
