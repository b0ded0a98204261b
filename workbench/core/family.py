"""The contract that a family of models fulfils, one small base class per capability.

`S` is the family's record of statistics and `B` its belief. Everything works on batches.
"""

from abc import abstractmethod
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import reduce
from typing import Any, ClassVar, NamedTuple, cast

import numpy as np

from . import limits
from .arrays.records import Array, Values, blocks, field_values, take
from .arrays.special import LOG_2PI
from .distributions.conditional import Conditional
from .distributions.distribution import Distribution, Univariate
from .errors import InputError, unknown
from .model import Model, Setup
from .parameters import Parameter, sorted_by, undefined_values
from .priors.belief import Belief
from .priors.notation import read_notation
from .samples import Statistics
from .status import IMPROPER, Status


@dataclass(frozen=True)
class Estimate:
    """Maximum-likelihood values, NaN where there are none, with confidence intervals."""

    values: Values
    lower: Values
    upper: Values
    interval: str
    status: Status
    unbiased: Values = field(default_factory=dict)
    searches: tuple[str, ...] = ()
    """How each fit's estimate was found, where that took a search."""
    reached: Values = field(default_factory=dict)
    """Where the search stopped, if an estimate can be infinite. These predict as the limit does."""
    endless: Array | bool = False
    """Where those stand for a likelihood that has no upper bound."""


class Theory(NamedTuple):
    """What the mean of a measure should be, at each size."""

    method: str
    measure: str
    parameter: str
    label: str
    values: Array


class Parametric[S: Statistics](Model):
    """A model with parameters and a likelihood, which it maximises in its own way."""

    yardstick: ClassVar[str] = ""
    """What groups are ranked by, if not the first parameter: another, or one of the
    `other_marginals`."""

    @property
    def slope(self) -> str:
        """For a straight line, the column that holds its slope."""
        return ""

    @classmethod
    def build_truth(cls, setup: Setup, given: Mapping[str, Any]) -> "Parametric[Any]":
        return cast("Parametric[Any]", cls.build(setup.unfixed()))

    @classmethod
    def build_given(cls, setup: Setup) -> "tuple[Parametric[Any], Values]":
        family = cls.build_truth(setup.unfixed(), setup.fixed)
        return family, family.read_values(setup.fixed)

    @property
    @abstractmethod
    def parameters(self) -> tuple[Parameter, ...]: ...

    @abstractmethod
    def distribution(self, values: Values) -> Distribution:
        """The distribution of one observation."""

    @abstractmethod
    def log_likelihood(self, values: Values, data: S) -> Array: ...

    @abstractmethod
    def max_likelihood(self, data: S, level: float) -> Estimate: ...

    @property
    def outline(self) -> Distribution:
        return self.distribution(undefined_values(self.parameters))

    def derive(self, values: Values) -> Values:
        """`values` with the derived parameters added, and any labels that can switch in order."""
        return values

    def labelled(self, values: Values, data: S) -> Values:
        """Like `derive`, for values of shape (..., fits or 1). Labels that can switch are set so
        that each means the same part of its fit's data throughout, and what is derived from the
        data too is derived from each fit's own."""
        return self.derive(values)

    def fitted(self, values: Values, data: S) -> Distribution:
        """`distribution`, for values with a first axis of fits. A model that was written as a
        function of its data needs each fit's own."""
        return self.distribution(values)

    @property
    def prediction_lack(self) -> str | None:
        """Why the model's predictive is undefined whatever the data, if it is."""
        return None

    def from_derived(self, values: Values) -> Values:
        """The free parameters that derived ones imply, for draws that come as those."""
        return {}

    def read_values(self, given: Mapping[str, Any]) -> Values:
        """A user's parameter values, checked, as a batch of one."""
        return self.derive(self.read_free(given))

    def read_free(self, given: Mapping[str, Any]) -> Values:
        free = {parameter.name: parameter for parameter in self.free_parameters}
        ordered = sorted_by(list(free), given, "parameter")
        return {name: free[name].read(value) for name, value in ordered}

    def quantities(self, values: Values) -> Values:
        """Functions of the parameters that `fit` reports by every method."""
        return {}

    def other_values(self, values: Values) -> Values:
        """The `yardstick`, where it is a function of the parameters."""
        return {}

    def unit_errors(self, values: Values) -> Values:
        """√n times each estimate's large-sample standard error: the Cramér–Rao bound's root."""
        return {}

    def profile(self, data: S, column: int, grid: Array) -> Values | None:
        """For one fit, the most likely values with one column held at each point of `grid`, where
        those have a closed form."""
        return None

    def high_peaks(self, data: S) -> dict[int, Values]:
        """By fit, where a search had many starts: the best peak, then those almost as high."""
        return {}

    def plug_in_risk_has_variance(self, n: int) -> bool:
        """Whether the plug-in's KL divergence has a finite variance over samples of size n."""
        return True

    def alternatives(self) -> dict[str, "Parametric[Any]"]:
        """Simpler and richer versions that `fit` sets beside this one, by name."""
        return {}

    def alternative_statistics(self, observations: Array, weights: Array) -> list[Statistics]:
        """Those of each of `alternatives`."""
        return [each.statistics(observations, weights) for each in self.alternatives().values()]

    def hidden(self, values: Values, observations: Array) -> dict[str, Array]:
        """For one fit: what its hidden variables probably were, in columns with a row each."""
        return {}

    def outcomes(self, rows: Array) -> Values:
        """What the model treats as random in one sample's rows, by the observed variable's name."""
        return {"y": self.outline.outcomes(rows)}

    def constants(self, rows: Array) -> Values:
        """What it takes as given."""
        return {"x": rows[:, 0]} if isinstance(self.outline, Conditional) else {}

    def censored(self, rows: Array) -> Values:
        """Where an outcome is only a bound on the value."""
        return {}

    def pointwise(self, values: Values, rows: Array) -> Values:
        """Each outcome's log-likelihood. Values have one axis, of draws, which comes first."""
        return {"y": self.distribution(values).log_terms(rows)}

    def replicates(self, values: Values, rows: Array, rng: np.random.Generator) -> Values:
        """For each draw, new outcomes in the places of those that `rows` has."""
        return {"y": self.distribution(values).replicate(rows, rng)}

    def mean_squared_error(self, values: Values, data: S) -> Array | None:
        """For a family that predicts one column from another."""
        return None


class Family[S: Statistics](Parametric[S]):
    """A model with sufficient statistics, and with closed forms for large samples."""

    most_drawn: ClassVar[float] = 50_000
    """The largest sample that `draw_statistics` makes quickly."""

    @abstractmethod
    def statistics(self, observations: Array, weights: Array) -> S:
        """Reduce observations of shape (fits, n). A weight is a number of repeats."""

    @abstractmethod
    def unit_errors(self, values: Values) -> Values: ...

    def draw_statistics(self, values: Values, n: int, rng: np.random.Generator) -> S:
        """The statistics of a sample of size n ≥ 1 for each fit in `values`."""
        law, parts = self.distribution(values), []
        for part in blocks(n, 1000):
            rows = np.moveaxis(law.rvs(part.stop - part.start, rng), 0, 1).astype(float)
            parts.append(self.statistics(rows, np.broadcast_to(1.0, rows.shape[:2])))
        return reduce(self.merge, parts)

    def normal_approximation(self, values: Values, data: S, scores: Array) -> tuple[Values, Array]:
        """Move standard normal `scores`, of shape (..., fits, dimension), to the large-sample
        normal around `values`. Returns those points and the normal's log density at them.

        The default suits scalar parameters whose estimates are uncorrelated.
        """
        unit = self.unit_errors(values)
        errors = {p.name: unit[p.name] / np.sqrt(data.n) for p in self.free_parameters}
        points = {
            name: values[name] + error * scores[..., axis]
            for axis, (name, error) in enumerate(errors.items())
        }
        return points, standard_log_density(scores) - np.log(list(errors.values())).sum(axis=0)

    def profile(self, data: S, column: int, grid: Array) -> Values | None:
        return {self.parameters[0].name: grid} if self.dimension == 1 and column == 0 else None

    def theory(self, truth: Values, n: Array) -> list[Theory]:
        """Exact results that replace or add to the general large-sample ones."""
        return []


class DrawsStatistics[S: Statistics](Family[S]):
    """Draws statistics without the observations, so that n = 10⁹ costs what n = 10 does."""

    most_drawn = limits.OBSERVATIONS

    @abstractmethod
    def draw_statistics(self, values: Values, n: int, rng: np.random.Generator) -> S: ...

    def draw_rows(self, data: S, rng: np.random.Generator) -> Array | None:
        """Observations drawn given one fit's statistics, so that a figure can show them."""
        return None


class Bayesian[S: Statistics, B: Belief](Parametric[S]):
    """A model that takes a prior."""

    prior_law: ClassVar[str] = ""
    """The name in a prior written as Beta(20, 20), whose numbers are the `prior_keys` in order."""

    @abstractmethod
    def presets(self) -> Mapping[str, Belief]:
        """Named priors, each a batch of one. The first is the default."""

    @property
    def prior_keys(self) -> tuple[Parameter, ...]:
        """By default, one number for each field of the belief. It must be positive unless, like
        a mean, it leaves the belief proper when it is negative."""
        belief: Any = next(iter(self.presets().values()))
        ones = {key.name: one(1) for key in fields(belief)}
        signed = {name: replace(belief, **ones | {name: one(-1)}).proper()[0] for name in ones}
        return tuple(Parameter(name, lower=-np.inf if signed[name] else 0) for name in ones)

    def read_prior(self, given: str | Mapping[str, Any] | None) -> Belief:
        presets = self.presets()
        if isinstance(given, Mapping):
            return self.prior_from(given)
        if given is not None and "(" in given and given not in presets:
            return self.prior_from(read_notation(given, self.prior_law, self.prior_keys))
        if given is not None and given not in presets:
            keys = ",".join(f"{key.name}=…" for key in self.prior_keys)
            raise InputError(f"{unknown('prior', given, presets)} Or give keys: {keys}")
        return presets[given or self.default_prior]

    def posterior_status(self, prior: B, data: S) -> Status:
        """Which fits have no posterior, and why, without working it out. By default only a proper
        prior is sure to give one."""
        return Status.unless((~prior.proper(), "undefined", IMPROPER))

    def textbook_model(self, prior: B, rows: Array) -> Any:
        """A `pm.Model` of one sample, with named distributions, and its outcomes observed as "y".

        The prior's keys have no axis of fits. Every free parameter is a variable or a
        Deterministic of its name, and every unobserved variable is a parameter.
        """
        raise InputError(f"{self.name} has no textbook PyMC model.")

    @property
    def has_textbook_model(self) -> bool:
        return type(self).textbook_model is not Bayesian.textbook_model

    @property
    def likelihood_potentials(self) -> tuple[str, ...]:
        """The textbook model's Potentials that belong to the likelihood, and not to the prior."""
        return ()

    def prior_draws(self, prior: B, rows: Array, count: int, rng: np.random.Generator) -> Values:
        """From a proper prior, a batch of one, with a single axis of draws."""
        return self.derive(take(prior.sample(rng, count), np.s_[:, 0]))

    def read_keys(self, keys: Mapping[str, Any]) -> dict[str, Any]:
        known = {key.name: key for key in self.prior_keys}
        return {
            key: known[key].read(value) for key, value in sorted_by(list(known), keys, "prior key")
        }

    def prior_from(self, keys: Mapping[str, Any]) -> Belief:
        return type(self.read_prior(None))(**self.read_keys(keys))


class Solvable[S: Statistics, B: Belief](Bayesian[S, B]):
    """A model whose posterior is known without sampling."""

    @abstractmethod
    def posterior(self, prior: B, data: S) -> B: ...

    @abstractmethod
    def predictive(self, belief: B) -> Distribution:
        """The distribution of the next observation, with the parameters integrated out."""

    def other_marginals(self, belief: B) -> dict[str, Univariate]:
        """The exact distributions of single quantities that are not among the parameters."""
        return {}

    def exact_means(self, belief: B) -> Values:
        """Those of `quantities` whose posterior mean has a closed form."""
        return {}

    def log_evidence(self, prior: B, data: S) -> Array:
        """ln p(data). Bayes' rule gives it at any parameter value; this takes a central one."""
        posterior = self.posterior(prior, data)
        middle = {name: law.ppf(0.5) for name, law in posterior.marginals().items()}
        joint = self.log_likelihood(middle, data) + prior.log_density(middle)
        return joint - posterior.log_density(middle)


class Counting[S: Statistics, B: Belief](Solvable[S, B]):
    """A model that predicts how many events or outcomes the next n will hold. Both methods give a
    distribution for each thing that is counted, by its label."""

    @abstractmethod
    def counts_in(self, values: Values, n: float) -> dict[str, Univariate]: ...

    @abstractmethod
    def predicted_counts(self, belief: B, n: float) -> dict[str, Univariate]: ...


class Exact[S: Statistics, B: Belief](Solvable[S, B], Family[S]):
    """A family whose likelihood and posterior both have closed forms."""

    class_methods = "ml", "bayes"


class Sampleable[S: Statistics, B: Belief](Bayesian[S, B]):
    """A model that MCMC can sample."""

    @property
    def compiled_as(self) -> Hashable:
        """Families that are equal in this share one compilation of `pymc_model`."""
        return self

    def sampler_inputs(self, prior: B, data: S) -> dict[str, Array]:
        """The numbers that `pymc_model` is given. By default, the fields of both records."""
        prior_keys = {f"prior_{key}": value for key, value in prior.hyperparameters().items()}
        return prior_keys | field_values(data)

    def is_nearly_normal(self, data: S) -> Array:
        """For each fit, whether the data leave `pymc_model`'s coordinates close to independent
        normals. Many such fits are sampled together in fewer steps."""
        return np.zeros(len(data.n), bool)

    @abstractmethod
    def pymc_model(self, given: Any) -> None:
        """Add prior × likelihood to the open PyMC model, for a vector of independent fits.

        `given` holds each sampler input as an attribute. Name the likelihood "likelihood", and
        give every free parameter a variable or a Deterministic of its name.
        """


def standard_log_density(scores: Array) -> Array:
    return np.asarray(-0.5 * (np.square(scores).sum(axis=-1) + scores.shape[-1] * LOG_2PI))


def one(value: float) -> Array:
    """A number as a batch of one, for writing presets."""
    return np.array([value], dtype=float)
