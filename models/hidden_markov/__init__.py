"""A sequence driven by a Markov chain that is not seen: state → next state, and state → value.

`initial` and each row of `transition` have a Dirichlet(alpha) prior. Labels switch, so ML's states
are reported in the order of what they emit on average, and each draw's are matched to them.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np
from scipy.special import xlog1py, xlogy

from workbench.core import (
    Array,
    Belief,
    InputError,
    Labels,
    Numbers,
    Parameter,
    Parametric,
    Sampleable,
    Scaled,
    Series,
    Setup,
    Values,
    counted,
    quietly,
)
from workbench.core.arrays.matrices import diagonal
from workbench.core.arrays.records import concatenate, take
from workbench.core.iterative import SCREENING_ROWS, Step
from workbench.core.model import numbered
from workbench.core.samples import Observed, Rows

from .._shared.component_count import read_count
from .._shared.exchangeable import Exchangeable
from ..multivariate_gaussian import clusters
from .chain_prior import ChainPrior
from .emissions import Emissions, GaussianEmissions, LabelEmissions, PoissonEmissions
from .hidden_chain import HiddenChain
from .hidden_shares import default_alpha, dirichlet_logs

STRETCH = 25
VALUES: dict[str, Numbers | Labels] = {
    "gaussian": Numbers(),
    "poisson": Numbers(0, whole=True),
    "categorical": Labels(),
}


def seen_values(sample: Rows, if_none: float | None = None) -> Array:
    values = sample.rows[~np.isnan(sample.rows[:, 0]), 0]
    return values if len(values) or if_none is None else np.full(1, if_none)


@dataclass(frozen=True)
class HiddenMarkov(Exchangeable, Sampleable[Observed, ChainPrior]):
    """Regimes that persist over time, seen through numbers, counts or labels."""

    name = "hidden-markov"
    layout = Series(Numbers())
    example_truth: ClassVar = {
        "mean": [0, 4],
        "variance": [1, 1.5],
        "transition": [[0.9, 0.1], [0.2, 0.8]],
        "initial": [0.5, 0.5],
    }
    degenerate_reason = clusters.degenerate_reason("state")

    emissions: Emissions
    tried: int = field(default=0, compare=False)
    """If the number of states was chosen from the data, the most that were tried."""

    @classmethod
    def layout_for(cls, setup: Setup) -> Series:
        return Series(VALUES[setup.choice_option("emission", tuple(VALUES))])

    @classmethod
    def build(cls, setup: Setup) -> "HiddenMarkov":
        setup.allow(options=("states", "emission"))
        emissions: Emissions = GaussianEmissions(2)
        match setup.choice_option("emission", tuple(VALUES)):
            case "categorical" if len(setup.categories) < 2:
                raise InputError("Categorical emissions need two labels or more.")
            case "categorical":
                emissions = LabelEmissions(2, setup.categories)
            case "poisson":
                emissions = PoissonEmissions(2)
        states, tried = read_count(setup, "states", cls(emissions).with_states, ("bic",))
        return cls(replace(emissions, states=states), tried)

    def with_states(self, states: int) -> "HiddenMarkov":
        return replace(self, emissions=replace(self.emissions, states=states))

    def alternatives(self) -> dict[str, Parametric[Any]]:
        counts = range(1, self.tried + 1)
        return {counted(count, "state"): self.with_states(count) for count in counts}

    @classmethod
    def truth_categories(cls, given: Mapping[str, Any]) -> tuple[str, ...]:
        return (
            numbered(np.size(given["emission"][0]))
            if isinstance(given.get("emission"), list) and given["emission"]
            else ()
        )

    @classmethod
    def build_truth(cls, setup: Setup, given: Mapping[str, Any]) -> "HiddenMarkov":
        states = len(given["transition"]) if isinstance(given.get("transition"), list) else 2
        return cls.build(Setup(setup.categories, options={**setup.options, "states": states}))

    # The model

    @property
    def row_shape(self) -> tuple[int, ...]:
        return (2,)

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        states = numbered(self.emissions.states)
        pairs = tuple(f"{last},{following}" for last in states for following in states)
        return (
            *self.emissions.parameters,
            Parameter(
                "transition", 0, 1, pairs, simplex=len(states), words="chance of state {} → {}"
            ),
            Parameter("initial", 0, 1, states, simplex=1, words="chance of starting in state {}"),
        )

    @property
    def swapped_columns(self) -> tuple[str, ...]:
        swaps = isinstance(self.emissions, GaussianEmissions) and self.emissions.states > 1
        return ("mean[1]", "mean[2]") if swaps else ()

    def as_numbered(self, given: Mapping[str, Any]) -> Values:
        """A matrix comes as rows, and the first state is by default any."""
        flat = {
            k: np.hstack(v).tolist() if isinstance(v, list) and v else v for k, v in given.items()
        }
        return self.read_free({"initial": 1 / self.emissions.states} | flat)

    def means(self, values: Values) -> Array:
        return self.emissions.law(values).mean()

    def mismatch(self, estimate: Values, values: Values, sample: Rows) -> Array:
        """Of what a state emits, and of whether the chain then stays in it."""
        chain = take(self.distribution(estimate), 0)
        visits = chain.decoded(sample.rows)[1].sum(axis=0)
        stays, drawn = diagonal(chain.matrix)[:, None], diagonal(self.distribution(values).matrix)
        staying = xlogy(stays, drawn[:, None]) + xlog1py(1 - stays, -drawn[:, None])
        return -visits[:, None] * (self.emissions.expected_logs(estimate, values) + staying)

    def permuted(self, values: Values, order: Array) -> Values:
        def by_state(value: Array) -> Array:
            return np.take_along_axis(value.reshape(*order.shape, -1), order[..., None], -2)

        rows = {parameter.name: by_state(values[parameter.name]) for parameter in self.parameters}
        rows["transition"] = np.take_along_axis(rows["transition"], order[..., None, :], -1)
        return {name: value.reshape(*order.shape[:-1], -1) for name, value in rows.items()}

    def distribution(self, values: Values) -> HiddenChain:
        initial = values["initial"]
        return HiddenChain(
            initial, values["transition"].reshape(*initial.shape, -1), self.emissions.law(values)
        )

    def describe(self, data: Observed) -> str:
        rows = data.samples[0].rows
        gaps = int(np.isnan(rows[:, 0]).sum())
        sequences = counted(max(rows[:, 1].sum(), 1), "sequence")
        return (
            f"{counted(data.n[0], 'step')}{f', {gaps:,} of them unseen,' * bool(gaps)} in "
            f"{sequences}, with {counted(self.emissions.states, 'hidden state')}"
        )

    def textbook_model(self, prior: ChainPrior, rows: Array) -> Any:
        import pymc as pm

        from .._shared.pymc_laws import SymmetricDirichlet
        from .pymc_chain import HiddenMarkovChain

        states = numbered(self.emissions.states)
        with pm.Model(coords={"state": states, "next": states}) as model:
            initial = SymmetricDirichlet("initial", prior.keys["alpha"], dims=("state",))
            transition = SymmetricDirichlet(
                "transition", prior.keys["alpha"], dims=("state", "next")
            )
            own = self.emissions.pymc_priors(prior.keys)
            HiddenMarkovChain("y", initial, transition, self.emissions, own, rows)
        return model

    def hidden(self, values: Values, observations: Array) -> dict[str, Array]:
        chain = take(self.distribution(values), 0)
        if (chain.logpdf(observations) == -np.inf).any():
            return {}  # no path is possible, so none is likeliest
        path, shares = chain.decoded(observations)
        return {"state": path + 1} | {
            f"P({state + 1})": share for state, share in enumerate(shares.T)
        }

    # Maximum likelihood, by Baum and Welch's EM

    def screening_rows(self, total: int, rng: np.random.Generator) -> Array:
        """Short stretches from end to end, since a regime may appear only once, and late."""
        firsts = np.linspace(0, total - STRETCH, SCREENING_ROWS // STRETCH).astype(int)
        return (firsts[:, None] + np.arange(STRETCH)).ravel()

    def starts(self, sample: Rows, count: int, rng: np.random.Generator) -> Values | None:
        x, states = seen_values(sample), self.emissions.states
        if len(x) <= states or not np.ptp(x):
            return None
        # Half of the starts lean their states toward random stretches of the sorted values, and
        # half are tight partitions.
        places = np.argsort(np.argsort(x, kind="stable")) / len(x)
        shares = (
            np.exp(-(((places[:, None] - rng.random((count, 1, states))) * states * 1.5) ** 2))
            + 0.02
        )
        column = Rows(x[:, None], np.ones(len(x)))
        shares[::2] = clusters.seeded_partitions(column, states, len(shares[::2]), rng).mT
        matrix = np.eye(states) * rng.uniform(0, 4, (count, 1, 1)) + rng.dirichlet(
            np.full(states, 2), (count, states)
        )
        matrix /= matrix.sum(axis=-1, keepdims=True)
        return self.emissions.weighted_ml(x, shares) | {
            "transition": matrix.reshape(count, -1),
            "initial": np.full((count, states), 1 / states),
        }

    def stepper(self, sample: Rows) -> Step:
        from .forward_backward import expectations

        x = sample.rows[:, 0]
        seen = ~np.isnan(sample.rows[:, 0])
        weight = sample.weights.sum() / max(len(sample.rows), 1)

        def step(values: Values) -> tuple[Values, Array]:
            law = self.distribution(values)
            starts = np.tile(sample.rows[:, 1], (len(law.initial), 1))
            logs, firsts, moves, shares = expectations(
                np.array(law.initial), np.array(law.matrix), law.log_emissions(x), starts
            )
            left = moves.sum(axis=-1, keepdims=True)
            chain = {
                "transition": np.where(left > 0, moves / left, law.matrix).reshape(len(logs), -1),
                "initial": firsts / firsts.sum(axis=-1, keepdims=True),
            }
            return (
                self.emissions.weighted_ml(x[seen], shares[:, seen]) if seen.any() else {}
            ) | chain, weight * logs

        return step

    def degenerate(self, values: Values, sample: Rows) -> Array:
        def visits(fit: int) -> Array:
            return take(self.distribution(values), fit).decoded(sample.rows)[1].sum(axis=0)

        return self.emissions.degenerate(values, seen_values(sample), visits)

    # MCMC

    def presets(self) -> dict[str, Belief]:
        return {"weak": Scaled(self._weak_prior)}

    @quietly
    def _ml_states(self, sample: Rows) -> Values | None:
        """Where EM ended, with each state's expected visits. Even where one of them collapsed,
        the others show the regimes' places and sizes."""
        if (climb := self.climb(sample)) is None or not np.isfinite(climb.log_likelihoods[-1]):
            return None
        shares = take(self.distribution(climb.path[-1]), 0).decoded(sample.rows)[1]
        return climb.path[-1] | {"visits": shares[None, ~np.isnan(sample.rows[:, 0])].sum(axis=1)}

    def _moves(self, ml: Values | None) -> Array:
        if ml is None:
            return np.zeros((1, self.emissions.states, self.emissions.states))
        return ml["visits"][..., None] * self.distribution(ml).matrix

    @quietly
    def _weak_prior(self, data: Observed) -> ChainPrior:
        each = [
            {"alpha": default_alpha(self._moves(ml))}
            | self.emissions.weak_keys(seen_values(sample, np.nan), ml)
            for sample, ml in zip(data.samples, map(self._ml_states, data.samples), strict=True)
        ]
        return ChainPrior(
            {key: np.array([keys[key] for keys in each], float) for key in each[0]}, self
        )

    @property
    def prior_keys(self) -> tuple[Parameter, ...]:
        return Parameter("alpha", lower=0), *self.emissions.prior_keys

    def prior_from(self, keys: Mapping[str, Any]) -> ChainPrior:
        return ChainPrior(self.read_keys(keys), self)

    def sampler_inputs(self, prior: ChainPrior, data: Observed) -> dict[str, Array]:
        """Chains start about EM's states, since one that starts across two may never leave them."""
        padded = data.padded()
        units = [
            self.emissions.units(seen_values(data.samples[fit], 0), ml, take(prior.keys, fit))
            | {"moves": self._moves(ml)}
            for fit, ml in enumerate(map(self._ml_states, data.samples))
        ]
        return (
            prior.keys
            | concatenate(units)
            | {
                "x": np.nan_to_num(padded.rows[..., 0]),
                "seen": (padded.weights > 0) & ~np.isnan(padded.rows[..., 0]),
                "starts": padded.rows[..., 1],
            }
        )

    def pymc_model(self, given: Any) -> None:
        import pymc as pm

        from .state_sum import StateSum

        states, none = self.emissions.states, 0 * given.moves[:, :1]
        of_initial, log_initial = dirichlet_logs("initial", given.alpha, none, (1, states))
        of_matrix, log_matrix = dirichlet_logs(
            "transition", given.alpha, given.moves, (states, states)
        )
        log_initial = log_initial[:, 0]
        of_emissions, log_emissions = self.emissions.pymc_terms(given)
        pm.Potential("prior", of_initial + of_matrix + of_emissions)
        pm.Potential(
            "likelihood",
            StateSum()(
                log_initial, log_matrix, log_emissions * given.seen[..., None], given.starts
            )[0],
        )
        pm.Deterministic("initial", pm.math.exp(log_initial))
        pm.Deterministic("transition", pm.math.exp(log_matrix).reshape((-1, states**2)))
