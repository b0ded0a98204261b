"""The typed parts of a fit's result. NaN stands for undefined."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from workbench.commands.outputs.facts import PriorFacts
from workbench.commands.outputs.plain import OPTIONAL, PYTHON_ONLY, computed
from workbench.methods.mcmc.sampling import McmcFit
from workbench.methods.mcmc.trace import to_datatree
from workbench.verdicts.groups.contrast import Contrast

from .posterior import Posterior

if TYPE_CHECKING:
    from .result import FitResult

type Setting = float | list[float]
type Fitted = FitResult
"""For the text and figures, which the result itself imports."""


@dataclass(frozen=True, kw_only=True)
class Summary:
    estimate: float
    lower: float
    upper: float


def reciprocal(summary: Summary) -> Summary:
    with np.errstate(divide="ignore"):
        estimate, lower, upper = 1 / np.array([summary.estimate, summary.upper, summary.lower])
    return Summary(estimate=float(estimate), lower=float(lower), upper=float(upper))


@dataclass(frozen=True, kw_only=True)
class MlSummary(Summary):
    unbiased: float = field(default=float("nan"), metadata=OPTIONAL)


@dataclass(frozen=True, kw_only=True)
class BayesSummary(Summary):
    sd: float
    mode: float


@dataclass(frozen=True, kw_only=True)
class McmcSummary(Summary):
    sd: float
    mcse: float
    r_hat: float
    ess_bulk: float
    ess_tail: float


@dataclass(frozen=True, kw_only=True)
class Answer:
    status: str
    reason: str | None = field(metadata=OPTIONAL)
    parameters: Mapping[str, Summary]
    predictive: Any = field(metadata=PYTHON_ONLY, repr=False)
    """The distribution of the next observation, with `pdf` or `pmf`, `cdf`, `ppf` and `rvs`."""

    @cached_property
    def is_blank(self) -> bool:
        """An undefined answer may still have some estimates, as of the states that a chain left."""
        estimates = [summary.estimate for summary in self.parameters.values()]
        return self.status == "undefined" and bool(np.isnan(estimates).all())


@dataclass(frozen=True, kw_only=True)
class MlAnswer(Answer):
    parameters: Mapping[str, MlSummary]
    interval: str
    search: str | None = field(metadata=OPTIONAL)
    log_likelihood: float


@dataclass(frozen=True, kw_only=True)
class BayesAnswer(Answer):
    parameters: Mapping[str, BayesSummary]
    posterior: Posterior
    description: str | None
    log_evidence: float


@dataclass(frozen=True, kw_only=True)
class McmcAnswer(Answer):
    parameters: Mapping[str, McmcSummary]
    sampler: str
    check: str | None
    check_reason: str | None
    chains: int
    draws: int
    retries: int
    stack_divergences: int
    source: tuple[McmcFit, int] = field(metadata=PYTHON_ONLY, repr=False)

    @cached_property
    def trace(self) -> Any:
        """The very draws that were summarised, as a DataTree for ArviZ."""
        return to_datatree(*self.source)


@dataclass(frozen=True, kw_only=True)
class DensityAnswer(Answer):
    parameters: Mapping[str, Summary] = field(metadata=PYTHON_ONLY, repr=False)
    description: str
    settings: dict[str, Setting]
    """What the estimator chose: a number, or one for each column."""
    integrates_to_one: bool


@dataclass(frozen=True)
class AgreementAnswer:
    agree: bool
    total_variation: float
    tolerance: float
    outside_99: float
    largest_mismatch: float
    expected_total_variation: float
    _project: Callable[[], int | None] = field(metadata=PYTHON_ONLY, repr=False, compare=False)
    mcse: float | None = field(default=None, metadata=OPTIONAL)
    """The Monte Carlo error of the total variation, where MCMC stands in for exact Bayes."""
    projection: str | None = field(default=None, metadata=OPTIONAL)
    """What `n` rests on, if not on simulation from the posterior."""
    over: str | None = field(default=None, metadata=OPTIONAL)
    """What the distances are averaged over, for a plain model's regression."""
    reason: str | None = field(default=None, metadata=OPTIONAL)
    """Why the model has no predictive, if it has none."""

    @computed
    def n(self) -> int | None:
        """A projection of the size from which they agree."""
        return self._project()


@dataclass(frozen=True)
class PriorEffect:
    prior: PriorFacts
    parameters: dict[str, Summary]
    shifts: dict[str, Summary]
    """From the first prior's answer, in the parameter's units."""


@dataclass(frozen=True)
class Bound:
    """A one-sided bound for an estimate on the boundary, under each preset prior."""

    parameter: str
    side: str
    priors: dict[str, float]


@dataclass(frozen=True)
class Tail:
    """The probability that the next observation is on one side of a limit, by method."""

    side: str
    """`above` or `below` the value, or `within` or `outside` the range from it to `high`."""
    value: float
    probability: dict[str, float]
    high: float | None = field(default=None, metadata=OPTIONAL)


@dataclass(frozen=True)
class Prediction:
    """What each method expects of the next observation, in the data's units."""

    parameters: list[str]
    """The few that say the most about it."""
    chances: dict[str, dict[str, float]] = field(default_factory=dict, metadata=OPTIONAL)
    """By label and then method."""
    after: str | None = field(default=None, metadata=OPTIONAL)
    """For a chain, the state from which `chances` lead."""
    intervals: dict[str, Summary] = field(default_factory=dict, metadata=OPTIONAL)
    """By method: the median, and a central interval."""
    slope: dict[str, float] = field(default_factory=dict, metadata=OPTIONAL)
    """By method, of the line that joins a curve's two ends."""
    exposure: float | None = field(default=None, metadata=OPTIONAL)
    of: str | None = field(default=None, metadata=OPTIONAL)
    """What a plain model observes, such as "log(y)". Its parameters' names say nothing of that."""


@dataclass(frozen=True, kw_only=True)
class Count(Summary):
    """Its estimate is the mean."""

    probability_none: float
    probability_all: float = field(metadata=OPTIONAL)
    probabilities: Sequence[float] = field(metadata=OPTIONAL)
    """Of 0, 1, 2 and so on, where they are few."""
    distribution: Any = field(metadata=PYTHON_ONLY, repr=False)


@dataclass(frozen=True)
class AheadVerdict:
    agree: bool
    total_variation: float
    tolerance: float
    n: int | None
    """A projection of the size from which they agree."""
    largest_mismatch: float


@dataclass(frozen=True)
class Ahead:
    """The counts among the next n."""

    n: float
    is_bounded: bool
    """Whether n is the most that a count can be."""
    counts: dict[str, dict[str, Count]]
    """By label and then method. Events have one label, `events`."""
    tails: dict[str, list[Tail]] = field(metadata=OPTIONAL)
    agreement: AheadVerdict | None


@dataclass(frozen=True)
class Threshold:
    """The probability that a parameter is below a value, by method and by prior."""

    parameter: str
    value: float
    probability_below: dict[str, float]
    ml_interval: str | None
    """Whether ML's interval lies `below` the value, `above` it or `around` it."""
    priors: dict[str, float]
    prior_flips_answer: bool


@dataclass(frozen=True)
class Alternative:
    """A simpler or richer version of the model."""

    log_likelihood: float
    bic: float
    log_evidence: float


@dataclass(frozen=True)
class Comparison:
    group: str
    baseline: str
    parameter: str
    methods: dict[str, Contrast]
    priors: dict[str, Contrast] = field(metadata=OPTIONAL)
    """Exact Bayes's under each prior, where several were given."""
    prior_flips_answer: bool


@dataclass(frozen=True)
class Lift:
    """The probability that a group's difference from the baseline, or its ratio to it, is above a
    value: by method and by prior."""

    group: str
    baseline: str
    parameter: str
    contrast: str
    value: float
    probability_above: dict[str, float]
    ml_interval: str | None
    """As for a `Threshold`."""
    priors: dict[str, float]
    prior_flips_answer: bool
