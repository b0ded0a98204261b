"""A study's truth as one arm among rivals, each with a sample of the same size."""

from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
from pydantic import Field

from workbench.core import Array, InputError, Parametric
from workbench.core.arrays.randomness import stream
from workbench.core.arrays.records import blocks, take
from workbench.data.settings import Positive, Settings
from workbench.data.sources import Simulated, SimulatedStatistics
from workbench.methods.bayes import BAYES, BayesFit
from workbench.methods.mcmc.sampling import MCMC, McmcFit
from workbench.methods.method import Fit, Method, Problem
from workbench.methods.ml import ML, MlFit
from workbench.verdicts.agreement.normal_limit import has_normal_limit
from workbench.verdicts.groups.decision import needed
from workbench.verdicts.groups.yardstick import (
    compared_by,
    large_sample_law,
    suggested_column,
    value_of,
)

from .measure import Measure
from .trial import Case, Trial, once

DRAWS = 2000
"""From each exact posterior or large-sample normal. Their noise averages out over replicates."""
MOST_RIVALS = 20


class ArmsTable(Settings):
    rivals: tuple[dict[str, Any], ...] = Field(min_length=1, max_length=MOST_RIVALS)
    """The other arms' truths. The first is the baseline."""
    compare: str | None = None
    lower_is_better: bool = False
    difference: float | None = None
    ratio: Positive | None = None


def _arms(case: Case) -> Any:
    return getattr(case.procedure, "arms", None)


def rival_cases(case: Case) -> list[Case]:
    """Each is simulated as the case's own data are. Refuses a table that does not suit the case."""
    if not (arms := _arms(case)):
        return []
    model, source = cast(Parametric[Any], case.model), case.source
    if not (ML.applies(model) and isinstance(source, Simulated)):
        raise InputError("Arms need a family with parameters, and a [truth] for the first arm.")
    if compared_by(model, arms.compare) is None:
        raise InputError(f'Say what ranks the arms, as in compare = "{suggested_column(model)}".')
    if arms.difference is not None and arms.ratio is not None:
        raise InputError("Give difference or ratio, not both.")
    cases = []
    for at, keys in enumerate(arms.rivals):
        values = model.read_values(keys)
        seed = int(stream(source.seed, "arms", at).integers(2**62))
        rival = replace(source, law=take(model.distribution(values), 0), seed=seed)
        if isinstance(rival, SimulatedStatistics):
            rival = replace(rival, values=values)
        cases.append(replace(case, source=rival))
    return cases


@once
def _rival_problems(trial: Trial) -> list[Problem]:
    return [
        rival.problem(rival.statistics(trial.sizes, trial.replicates), trial.rng(f"rival {at}"))
        for at, rival in enumerate(rival_cases(trial.case))
    ]


def _draws(problem: Problem, fit: Fit, part: slice, column: str, rng: np.random.Generator) -> Array:
    """Of shape (draws, fits), and NaN for a fit with no answer."""
    model = problem.model
    match fit:
        case MlFit():
            estimate, data = take(fit.estimate.values, part), take(problem.data, part)
            law = large_sample_law(model, estimate, data, column)
            return law.loc + law.scale * rng.standard_normal((DRAWS, len(data.n)))
        case BayesFit():
            return value_of(model, take(fit.posterior, part).sample(rng, DRAWS), column)
    assert isinstance(fit, McmcFit)
    return value_of(model, take(fit.chains, part).values_by_draw(), column)


@dataclass(frozen=True)
class _Standing:
    best: Array
    loss: Array
    above: Array


@once
def _standing(trial: Trial, fit: Fit) -> _Standing:
    arms, model = _arms(trial.case), trial.problem.model
    method = next(each for each in trial.methods if trial.solved(each) is fit)
    problems, column = [trial.problem, *_rival_problems(trial)], compared_by(model, arms.compare)
    found, rng = [], trial.rng(f"arms by {method.name}")
    for part in blocks(len(fit.status.codes), 2**20 // (DRAWS * model.dimension)):
        draws = [_draws(each, each.solved(method), part, column or "", rng) for each in problems]
        table = np.array(draws) * (-1 if arms.lower_is_better else 1)
        shortfall = table.max(axis=0) - table
        bar = draws[1] * (arms.ratio or 1) + (arms.difference or 0)
        best = (shortfall[0] == 0) / (shortfall == 0).sum(axis=0)
        found.append(np.mean([best, shortfall[0], np.heaviside(draws[0] - bar, 0.5)], axis=1))
    return _Standing(*np.hstack(found))


def _has_rivals(case: Case, method: Method[Any]) -> bool:
    by_ml = method == ML and has_normal_limit(case.model)
    return bool(_arms(case)) and (by_ml or method in (BAYES, MCMC))


@Measure("probability of being best", "The probability that this arm is best", _has_rivals)
def probability_best(trial: Trial, fit: Fit) -> Array:
    """That the arm with the config's truth beats every rival. ML takes each estimate as normal."""
    return _standing(trial, fit).best


@Measure("expected loss", "The expected cost of choosing this arm", _has_rivals, from_zero=True)
def expected_loss(trial: Trial, fit: Fit) -> Array:
    """How far the arm with the config's truth is expected to fall short of the best."""
    return _standing(trial, fit).loss


@Measure("share of replicates", "How often this arm is clearly best", _has_rivals, is_share=True)
def clearly_best(trial: Trial, fit: Fit) -> Array:
    """Its probability of being best reaches (1 + level) / 2. A winner in `fit` needs that, and
    also that the data alone set it apart."""
    return _standing(trial, fit).best >= needed(trial.case.procedure.level)


def _has_threshold(case: Case, method: Method[Any]) -> bool:
    return _has_rivals(case, method) and {_arms(case).difference, _arms(case).ratio} != {None}


@Measure("probability", "The probability of passing the threshold", _has_threshold)
def probability_above(trial: Trial, fit: Fit) -> Array:
    """That this arm's difference from the first rival, or its ratio to it, is above the value."""
    return _standing(trial, fit).above
