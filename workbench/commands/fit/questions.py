"""The questions that people bring to a fit, each answered by every method that can."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from workbench.commands.outputs.facts import (
    prior_facts,
)
from workbench.core import (
    Array,
    Belief,
    InputError,
    Parametric,
    Series,
    Statistics,
    Values,
    Vectors,
    quietly,
)
from workbench.core.arrays.randomness import stream
from workbench.core.arrays.records import single
from workbench.core.layouts import Layout
from workbench.core.parameters import column_names
from workbench.methods.bayes import BAYES, BayesFit
from workbench.methods.mcmc.sampling import MCMC
from workbench.methods.method import INTERVAL, Problem
from workbench.methods.ml import ML
from workbench.text.wording import HasEnds
from workbench.verdicts.adequacy.misfit import Misfit, Scrutiny, can_misfit, find_misfits
from workbench.verdicts.agreement.criteria import Criteria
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
    Summary,
    Tail,
    Threshold,
    reciprocal,
)
from .group import FittedGroup
from .options import require_tails
from .posterior import Posterior

MOST_BOUNDS = 12

type Answers = Mapping[str, Answer]


def _under(priors: Mapping[str, Belief], group: FittedGroup) -> dict[str, BayesFit]:
    problem = partial(Problem, group.family, group.data, level=group.options.level)
    return {name: problem(prior).solved(BAYES) for name, prior in priors.items()}


def prior_effects(group: FittedGroup) -> list[PriorEffect]:
    family, request = group.family, group.request
    if len(request.priors) < 2:
        return []
    if not BAYES.applies(family):
        raise InputError(f"{family.name} has no exact posterior, so give one prior at a time.")

    def summaries(table: Array) -> dict[str, Summary]:
        rows = zip(column_names(family.parameters), table.T.tolist(), strict=True)
        return {name: Summary(estimate=e, lower=low, upper=high) for name, (e, low, high) in rows}

    fits = _under(request.priors, group).values()
    tables = [np.vstack([fit.numbers[key] for key in INTERVAL]) for fit in fits]
    with np.errstate(invalid="ignore"):
        return [
            PriorEffect(facts, summaries(table), summaries(table - tables[0]))
            for facts, table in zip(prior_facts(request), tables, strict=True)
        ]


def _posteriors(group: FittedGroup, priors: Mapping[str, Belief]) -> dict[str, Posterior]:
    """Under the presets and these priors, wherever they are proper."""
    family = group.family
    fits = _under({**family.presets(), **priors}, group) if BAYES.applies(family) else {}
    return {
        k: Posterior(family, fit.posterior) for k, fit in fits.items() if fit.status[0].name == "ok"
    }


def boundary_bounds(group: FittedGroup) -> list[Bound]:
    if group.request.given or not BAYES.applies(group.family) or group.status(ML) != "boundary":
        return []
    level, estimate, posteriors = group.options.level, group.point(), _posteriors(group, {})
    if not (estimate and posteriors):
        return []
    on_edge = [
        (column, "upper" if value == p.lower else "lower")
        for p in group.family.free_parameters
        for column, value in zip(p.columns, estimate[p.name].ravel(), strict=True)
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
    """`laws` are by method. A density that is undefined has None."""
    found: dict[tuple[str, *tuple[float, ...]], dict[str, float]] = {}
    for method, law in laws.items() if criteria.has_limits else ():
        if law is None:
            continue
        require_tails(law)
        for question, chance in criteria.chances(law).items():
            found.setdefault(question, {})[method] = float(chance)
    return [Tail(side, ends[0], each, *ends[1:]) for (side, *ends), each in found.items()]


def misfits(group: FittedGroup) -> list[Misfit]:
    family, dataset, sample = group.family, group.request.dataset, group.sample
    if group.request.given or not ML.applies(family):
        return []
    ml, outcomes = group.analysis.problem.solved(ML), family.predicted_part(sample.observations)
    if outcomes is None or not can_misfit(ml.predictive, group.status(ML)):
        return []
    return find_misfits(
        ml.law(group.index),
        outcomes,
        sample.weights,
        Scrutiny(group.options.level, looks=len(dataset.samples)),
        columns=dataset.categories,
        batches=dataset.batches.get(group.name),
        beside=dataset.beside,
    )


def quantities(group: FittedGroup) -> dict[str, dict[str, Summary]]:
    """Exact Bayes's come from independent posterior draws, unless the model knows the mean."""
    model, index, level = group.family, group.index, group.options.level
    found: dict[str, dict[str, Summary]] = {}

    def add(method: str, draws: Values, means: Values) -> None:
        for name, values in model.quantities(draws).items():
            lower, upper = np.nan, np.nan
            if values.size > 1:
                lower, upper = np.quantile(values, [(1 - level) / 2, (1 + level) / 2])
            mean = float(np.mean(means.get(name, values)))
            found.setdefault(name, {})[method] = Summary(estimate=mean, lower=lower, upper=upper)

    if not model.parameters or type(model).quantities is Parametric.quantities:
        return found
    if ml := group.analysis.asked(ML):
        add(ML.name, single(ml.estimate.values, index), {})
    if bayes := group.analysis.asked(BAYES):
        posterior, count = single(bayes.posterior, index), min(2**22 // model.dimension, 40_000)
        draws = posterior.sample(stream(0, "quantities"), group.share_of(count))
        add(BAYES.name, draws, model.exact_means(posterior))
    if mcmc := group.analysis.asked(MCMC):
        add(MCMC.name, single(mcmc.chains, index).values_by_draw(), {})
    return found


def reciprocals(group: FittedGroup) -> dict[str, dict[str, Summary]]:
    """Such as a gamma's scale, by method: one over an estimate, and over its interval."""
    return {
        parameter.reciprocal: {
            method: reciprocal(answer.parameters[parameter.name])
            for method, answer in group.answers.items()
        }
        for parameter in group.family.parameters
        if parameter.reciprocal
    }


def alternatives(group: FittedGroup) -> dict[str, Alternative]:
    family, sample = group.family, group.sample
    if not (family.parameters and (versions := family.alternatives())):
        return {}
    data = family.alternative_statistics(sample.observations[None], sample.weights[None])
    return dict(zip(versions, map(_alternative, versions.values(), data), strict=True))


@quietly
def _alternative(model: Any, data: Statistics) -> Alternative:
    """Evidence needs a proper prior, so it has the first of the presets that is."""
    evidence = np.nan
    ml = Problem(model, data).solved(ML)
    likelihood = float(ml.numbers["log_likelihood"][0])
    if ml.estimate.searches and ml.status[0].name == "boundary":
        likelihood = np.nan  # a spike's height is only that of its floor
    if BAYES.applies(model):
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


def threshold(group: FittedGroup, column: str, value: float) -> Threshold:
    below, side = {}, None
    for method, answer in group.answers.items():
        match answer:
            case MlAnswer(parameters=parameters) if not np.isnan(parameters[column].lower):
                side = side_of(parameters[column], value)
            case BayesAnswer():
                below[method] = float(answer.posterior[column].cdf(value))
            case McmcAnswer():
                below[method] = float(np.heaviside(value - draws_of(answer, column), 0).mean())
    priors = {
        name: float(each[column].cdf(value))
        for name, each in _posteriors(group, group.request.priors).items()
    }
    flipped = flips(np.array(list(priors.values())), group.options.level)
    return Threshold(column, value, below, side, priors, flipped)


def hidden_columns(group: FittedGroup, with_group: bool) -> dict[str, Any]:
    """What each row's hidden variables probably were."""
    model, rows, point = group.family, group.sample.observations, group.point()
    if not (point and (states := model.hidden(point, rows))):
        raise InputError(f"This {model.name} fit has no hidden variables to give.")
    name = {"group": [group.name] * len(rows)} if with_group else {}
    given = _as_given(rows, model.layout, group.request.dataset.categories)
    return name | given | states | {"row": group.sample.rows}


def _as_given(rows: Array, layout: Layout, labels: tuple[str, ...]) -> dict[str, Any]:
    columns = rows.reshape(len(rows), -1).T
    if isinstance(layout, Vectors) and len(labels) > 1:
        return {f"value[{name}]": each for name, each in zip(labels, columns, strict=True)}
    if isinstance(layout, Series) and labels:
        return {"value": [None if np.isnan(code) else labels[int(code)] for code in columns[0]]}
    return {"value": columns[0]}
