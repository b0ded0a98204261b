"""The questions that people bring to a fit, each answered by every method that can."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from workbench.core import (
    Array,
    Categorical,
    Exact,
    InputError,
    Statistics,
    Univariate,
    Values,
    quietly,
)
from workbench.core.errors import unknown
from workbench.core.family import Family, single
from workbench.core.iterative import Iterative
from workbench.core.parameters import column_names
from workbench.core.randomness import stream
from workbench.data.dataset import Sample
from workbench.data.sources import blank_distribution
from workbench.measures.agreement import Criteria, probability_below
from workbench.measures.contrast import Interval
from workbench.measures.decision import flips
from workbench.methods.bayes import fit_bayes
from workbench.methods.ml import MlFit, fit_ml
from workbench.studies.ways import Ways

from .answers import (
    Alternative,
    Answer,
    BayesAnswer,
    Bound,
    McmcAnswer,
    MlAnswer,
    PriorEffect,
    Summary,
    Tail,
    Threshold,
)
from .posterior import Posterior
from .request import Request

MOST_BOUNDS = 12

type Answers = Mapping[str, Answer[Any]]


def has_tails(law: object) -> bool:
    return isinstance(law, Univariate) and not isinstance(law, Categorical)


def check_questions(
    family: Family[Any], criteria: Criteria, thresholds: list[tuple[str, float]]
) -> None:
    if (criteria.above or criteria.below) and not has_tails(blank_distribution(family)):
        raise InputError(
            "--above and --below are for a model of independent numbers. For a parameter, use "
            "--threshold."
        )
    parameters = {column: p for p in family.parameters for column in p.columns}
    for column, value in thresholds:
        if column not in parameters:
            raise unknown("parameter", column, parameters)
        if not parameters[column].lower <= value <= parameters[column].upper:
            raise InputError(f"--threshold {column}={value:g} is outside that parameter's range.")


def prior_document(name: str, request: Request) -> dict[str, Any]:
    belief = request.priors[name]
    facts = {"name": name, "description": belief.describe(), "proper": bool(belief.proper()[0])}
    facts["empirical"] = name in request.empirical
    return facts | Posterior(request.family, belief).hyperparameters


def main_prior(request: Request) -> dict[str, Any] | None:
    return next((prior_document(name, request) for name in request.priors), None)


def prior_of_groups(request: Request, each: list[dict[str, Any] | None]) -> dict[str, Any] | None:
    """The one that they all got, or else the rule that gave each its own."""
    if request.prior is None or all(prior == each[0] for prior in each):
        return each[0]
    facts = {"name": next(iter(request.priors)), "description": request.prior.describe()}
    own = [prior for prior in each if prior]
    return facts | {key: all(prior[key] for prior in own) for key in ("proper", "empirical")}


def prior_effects(request: Request, data: Statistics, level: float) -> list[PriorEffect]:
    family = request.family
    if len(request.priors) < 2:
        return []
    if not isinstance(family, Exact):
        raise InputError(f"{family.name} has no exact posterior, so give one prior at a time.")

    def summaries(table: Array) -> dict[str, Summary]:
        rows = zip(column_names(family.parameters), table.T.tolist(), strict=True)
        return {name: Summary(estimate=e, lower=low, upper=high) for name, (e, low, high) in rows}

    fits = {name: fit_bayes(family, prior, data, level) for name, prior in request.priors.items()}
    tables = {
        name: np.vstack([f.by_parameter[k] for k in Interval._fields]) for name, f in fits.items()
    }
    first = next(iter(tables.values()))
    with np.errstate(invalid="ignore"):
        return [
            PriorEffect(prior_document(name, request), summaries(table), summaries(table - first))
            for name, table in tables.items()
        ]


def _posteriors(request: Request, data: Statistics, given: bool) -> dict[str, Posterior]:
    """Under the preset priors, and with `given` the user's too, wherever they are proper."""
    family = request.family
    if not isinstance(family, Exact):
        return {}
    priors = {**family.presets(), **request.priors} if given else family.presets()
    beliefs = {name: family.posterior(prior.for_data(data), data) for name, prior in priors.items()}
    return {
        name: Posterior(family, belief) for name, belief in beliefs.items() if belief.proper()[0]
    }


def boundary_bounds(
    request: Request, data: Statistics, ml: MlFit, index: int, level: float
) -> list[Bound]:
    if ml.status[index].name != "boundary" or not (posteriors := _posteriors(request, data, False)):
        return []
    on_edge = [
        (column, "upper" if value == p.lower else "lower")
        for p in request.family.free_parameters
        for column, value in zip(p.columns, ml.estimate.values[p.name][index].ravel(), strict=True)
        if value in (p.lower, p.upper)
    ]
    return [
        Bound(
            column,
            side,
            {
                name: float(each[column].ppf(level if side == "upper" else 1 - level))
                for name, each in posteriors.items()
            },
        )
        for column, side in on_edge[:MOST_BOUNDS]
    ]


def tails(answers: Mapping[str, Any], criteria: Criteria) -> list[Tail]:
    laws: dict[str, Univariate] = {method: answer.predictive for method, answer in answers.items()}
    return [
        *(
            Tail("above", x, {m: float(law.sf(x)) for m, law in laws.items()})
            for x in criteria.above
        ),
        *(
            Tail("below", x, {m: float(probability_below(law, x)) for m, law in laws.items()})
            for x in criteria.below
        ),
    ]


def quantities(
    request: Request, ways: Ways, index: int, level: float
) -> dict[str, dict[str, Summary]]:
    """Exact Bayes's come from independent posterior draws, unless the family knows the mean."""
    family = request.family
    found: dict[str, dict[str, Summary]] = {}

    def add(method: str, draws: Values, means: Values) -> None:
        for name, values in family.quantities(draws).items():
            ends = (
                np.quantile(values, [(1 - level) / 2, (1 + level) / 2])
                if values.size > 1
                else [np.nan] * 2
            )
            estimate = float(np.mean(means.get(name, values)))
            found.setdefault(name, {})[method] = Summary(
                estimate=estimate, lower=ends[0], upper=ends[1]
            )

    if type(family).quantities is Family.quantities:
        return found
    if ways.ml:
        add("ml", single(ways.ml.estimate.values, index), {})
    if ways.bayes and isinstance(family, Exact):
        posterior = single(ways.bayes.posterior, index)
        draws = min(2**22 // family.dimension, 40_000)
        add(
            "bayes", posterior.sample(stream(0, "quantities"), draws), family.exact_means(posterior)
        )
    if ways.mcmc:
        add("mcmc", single(ways.mcmc.chains, index).values_by_draw(), {})
    return found


@quietly
def alternatives(request: Request, sample: Sample) -> dict[str, Alternative]:
    """Evidence needs a proper prior, so each has the first of its presets that is."""
    found = {}
    for name, family in request.family.alternatives().items():
        data = sample.statistics(family)
        ml = fit_ml(family, data, 0.95)
        likelihood = float(ml.overall["log_likelihood"][0])
        if isinstance(family, Iterative) and ml.status[0].name == "boundary":
            likelihood = np.nan  # a spike's height is only that of its floor
        evidence = np.nan
        if isinstance(family, Exact):
            priors = (preset.for_data(data) for preset in family.presets().values())
            if prior := next((each for each in priors if each.proper()[0]), None):
                evidence = float(family.log_evidence(prior, data)[0])
        found[name] = Alternative(
            likelihood, family.dimension * np.log(data.n[0]) - 2 * likelihood, evidence
        )
    return found


def draws_of(answer: McmcAnswer, column: str) -> Array:
    fit, index = answer.source
    return np.asarray(fit.chains.pooled[index, list(answer.parameters).index(column)])


def threshold(
    request: Request, data: Statistics, answers: Answers, column: str, value: float, level: float
) -> Threshold:
    below, side = {}, None
    for method, answer in answers.items():
        match answer:
            case MlAnswer(parameters=parameters) if not np.isnan(parameters[column].lower):
                ends = parameters[column]
                side = (
                    "below" if ends.upper < value else "above" if ends.lower > value else "around"
                )
            case BayesAnswer():
                below[method] = float(answer.posterior[column].cdf(value))
            case McmcAnswer():
                below[method] = float(np.heaviside(value - draws_of(answer, column), 0).mean())
    priors = {
        name: float(each[column].cdf(value))
        for name, each in _posteriors(request, data, True).items()
    }
    flipped = flips(np.array(list(priors.values())), level)
    return Threshold(column, value, below, side, priors, flipped)
