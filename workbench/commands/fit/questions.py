"""The questions that people bring to a fit, each answered by every method that can."""

from collections.abc import Mapping
from typing import Any, cast

import numpy as np

from workbench.commands.inputs.request import Request
from workbench.core import (
    Array,
    Categorical,
    InputError,
    Model,
    Parametric,
    Solvable,
    Statistics,
    Univariate,
    quietly,
)
from workbench.core.arrays.records import single
from workbench.core.distributions.conditional import OwnDesign
from workbench.core.errors import unknown
from workbench.core.iterative import Iterative
from workbench.core.parameters import column_names
from workbench.data.dataset import Sample
from workbench.methods.bayes import BAYES
from workbench.methods.method import Problem
from workbench.methods.ml import ML
from workbench.text.wording import HasEnds
from workbench.verdicts.agreement.ahead import check_ahead
from workbench.verdicts.agreement.criteria import Criteria
from workbench.verdicts.groups.contrast import Interval
from workbench.verdicts.groups.decision import flips
from workbench.verdicts.groups.yardstick import value_of

from .answers import (
    Alternative,
    Answer,
    BayesAnswer,
    Bound,
    McmcAnswer,
    MlAnswer,
    PriorEffect,
    PriorFacts,
    Summary,
    Tail,
    Threshold,
)
from .posterior import Posterior

MOST_BOUNDS = 12

type Answers = Mapping[str, Answer]


def require_tails(law: object) -> None:
    if isinstance(law, OwnDesign):
        raise InputError(
            "--above, --below and --within need one predictive distribution, which this model does "
            "not have. Make the quantity a Deterministic, and ask about it with --threshold."
        )
    if not isinstance(law, Univariate) or isinstance(law, Categorical):
        raise InputError(
            "--above, --below and --within need a distribution of one number that integrates to "
            "one. For a parameter, use --threshold; for a count of outcomes, add --next N."
        )


def check_questions(family: Model, criteria: Criteria, thresholds: list[tuple[str, float]]) -> None:
    check_ahead(family, criteria)
    if criteria.one_ahead.has_limits and family.outline:
        require_tails(family.outline)
    parameters = {column: p for p in family.parameters for column in p.columns}
    for column, value in thresholds:
        if column not in parameters:
            raise unknown("parameter", column, parameters)
        if not parameters[column].lower <= value <= parameters[column].upper:
            raise InputError(f"--threshold {column}={value:g} is outside that parameter's range.")


def prior_document(name: str, request: Request) -> PriorFacts:
    belief = request.priors[name]
    facts = {"name": name, "description": belief.describe(), "proper": bool(belief.proper()[0])}
    facts["empirical"] = name in request.empirical
    return cast(PriorFacts, facts | Posterior(request.family, belief).hyperparameters)


def main_prior(request: Request) -> PriorFacts | None:
    return next((prior_document(name, request) for name in request.priors), None)


def prior_of_groups(request: Request, each: list[PriorFacts | None]) -> PriorFacts | None:
    """The one that they all got, or else the rule that gave each its own."""
    if request.prior is None or all(prior == each[0] for prior in each):
        return each[0]
    return PriorFacts(
        name=next(iter(request.priors)),
        description=request.prior.describe(),
        proper=all(prior["proper"] for prior in each if prior),
        empirical=all(prior["empirical"] for prior in each if prior),
    )


def prior_effects(request: Request, data: Statistics, level: float) -> list[PriorEffect]:
    family = request.family
    if len(request.priors) < 2:
        return []
    if not BAYES.applies(family):
        raise InputError(f"{family.name} has no exact posterior, so give one prior at a time.")

    def summaries(table: Array) -> dict[str, Summary]:
        rows = zip(column_names(family.parameters), table.T.tolist(), strict=True)
        return {name: Summary(estimate=e, lower=low, upper=high) for name, (e, low, high) in rows}

    fits = {
        name: Problem(family, data, prior, level).solved(BAYES)
        for name, prior in request.priors.items()
    }
    tables = {name: np.vstack([f.numbers[k] for k in Interval._fields]) for name, f in fits.items()}
    first = next(iter(tables.values()))
    with np.errstate(invalid="ignore"):
        return [
            PriorEffect(prior_document(name, request), summaries(table), summaries(table - first))
            for name, table in tables.items()
        ]


def _posteriors(request: Request, data: Statistics, given: bool) -> dict[str, Posterior]:
    """Under the preset priors, and with `given` the user's too, wherever they are proper."""
    model = request.family
    priors = (
        {**model.presets(), **(request.priors if given else {})} if BAYES.applies(model) else {}
    )
    fits = {name: Problem(model, data, prior).solved(BAYES) for name, prior in priors.items()}
    return {
        k: Posterior(model, fit.posterior) for k, fit in fits.items() if fit.status[0].name == "ok"
    }


def boundary_bounds(
    request: Request, data: Statistics, problem: Problem, index: int
) -> list[Bound]:
    if request.given or not BAYES.applies(problem.model):
        return []
    ml, level = problem.solved(ML), problem.level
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


def tails(laws: Mapping[str, Any], criteria: Criteria) -> list[Tail]:
    """`laws` are by method."""
    found: dict[tuple[str, *tuple[float, ...]], dict[str, float]] = {}
    for method, law in laws.items() if criteria.has_limits else ():
        require_tails(law)
        for question, chance in criteria.chances(law).items():
            found.setdefault(question, {})[method] = float(chance)
    return [Tail(side, ends[0], each, *ends[1:]) for (side, *ends), each in found.items()]


@quietly
def alternative(model: Parametric[Any], sample: Sample) -> Alternative:
    """Evidence needs a proper prior, so it has the first of the presets that is."""
    data, evidence = sample.statistics(model), np.nan
    ml = Problem(model, data).solved(ML)
    likelihood = float(ml.numbers["log_likelihood"][0])
    if isinstance(model, Iterative) and ml.status[0].name == "boundary":
        likelihood = np.nan  # a spike's height is only that of its floor
    if isinstance(model, Solvable):
        priors = (preset.for_data(data) for preset in model.presets().values())
        if prior := next((each for each in priors if each.proper()[0]), None):
            evidence = float(model.log_evidence(prior, data)[0])
    return Alternative(likelihood, model.dimension * np.log(data.n[0]) - 2 * likelihood, evidence)


def draws_of(answer: McmcAnswer, column: str, family: Any = None) -> Array:
    """Of a parameter, or given the family, of its yardstick."""
    fit, index = answer.source
    if column in answer.parameters:
        return np.asarray(fit.chains.pooled[index, list(answer.parameters).index(column)])
    return value_of(family, single(fit.chains, index).values_by_draw(), column).ravel()


def side_of(ends: HasEnds, value: float) -> str:
    return "below" if ends.upper < value else "above" if ends.lower > value else "around"


def threshold(
    request: Request, data: Statistics, answers: Answers, column: str, value: float, level: float
) -> Threshold:
    below, side = {}, None
    for method, answer in answers.items():
        match answer:
            case MlAnswer(parameters=parameters) if not np.isnan(parameters[column].lower):
                side = side_of(parameters[column], value)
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
