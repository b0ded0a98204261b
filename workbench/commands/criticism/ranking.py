"""Several models of one data set, ranked by LOO where their likelihoods can be compared."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from workbench.commands.fit.group import FittedGroup
from workbench.core import InputError, StudentT

from .loo import LeftOut, left_out

SMALLEST_LEAD = 4
"""In elpd. The standard error of a smaller difference is itself too unreliable to judge by."""
FEWEST_ERRORS = 2


@dataclass(frozen=True)
class Score:
    model: str
    elpd: float
    se: float
    p_loo: float
    elpd_diff: float
    """Less the best model's."""
    diff_se: float
    clearly_worse: bool
    largest_k: float
    refitted: int
    doubtful: int
    """Observations whose Pareto k is too high, and which could not be refitted."""


@dataclass(frozen=True)
class Contest:
    """Models that give a likelihood of the same kind to the same observations, the best first."""

    n: int
    scores: Sequence[Score]
    winner: str | None
    errors: float
    """How many standard errors a clear lead exceeds. Few observations call for more."""


@dataclass(frozen=True)
class Ranking:
    contests: Sequence[Contest]
    unranked: dict[str, str]
    """With the reason."""
    notes: Sequence[str]


def ranked(models: Mapping[str, list[FittedGroup]], notes: Sequence[str]) -> Ranking:
    found, unranked = {}, {}
    for name, groups in models.items():
        try:
            found[name] = left_out(groups)
        except InputError as error:
            unranked[name] = str(error).strip()

    def difference(name: str, other: str) -> str | None:
        labelled = any(models[each][0].analysis.case.categories for each in (name, other))
        return _difference(found[name], found[other], other, labelled)

    sets: list[list[str]] = []
    for name in found:
        if alike := next((each for each in sets if not difference(name, each[0])), None):
            alike.append(name)
        else:
            sets.append([name])
    sets.sort(key=len, reverse=True)
    for (name,) in (each for each in sets if len(each) == 1):
        rival = next((each[0] for each in sets if each != [name]), None)
        unranked[name] = (rival and difference(name, rival)) or "No other model has a score."
    contests = [_contest({name: found[name] for name in each}) for each in sets if len(each) > 1]
    return Ranking(contests, {name: unranked[name] for name in models if name in unranked}, notes)


def _difference(own: LeftOut, other: LeftOut, name: str, labelled: bool) -> str | None:
    """Why two likelihoods cannot be compared. Labels may be numbered in different ways."""
    if (n := own.weight.sum()) != (m := other.weight.sum()):
        return f"It predicts {n:,.0f} observations, and {name} predicts {m:,.0f}."
    if own.discrete.all() != other.discrete.all():
        kinds = ("probability", "density") if own.discrete.all() else ("density", "probability")
        return (
            "It gives each value a {}, and {name} gives it a {}. A density changes with the units, "
            "so the two cannot be compared."
        ).format(*kinds, name=name)
    same = own.outcome.shape == other.outcome.shape and np.array_equal(own.weight, other.weight)
    if same and not np.array_equal(own.outcome, other.outcome, equal_nan=True):
        both = own.outcome, other.outcome, np.hstack([own.outcome, other.outcome])
        same = (
            labelled
            and bool(own.discrete.all())
            and len({len(np.unique(x, axis=0)) for x in both}) == 1
        )
    if not (same and np.array_equal(own.discrete, other.discrete)):
        return f"It and {name} do not predict the same values on the same scale."
    if not np.array_equal(own.censored, other.censored):
        return f"It and {name} do not take the same rows as censored."
    return None


def _contest(found: Mapping[str, LeftOut]) -> Contest:
    order = sorted(found, key=lambda name: -found[name].total(found[name].elpd)[0])
    best = found[order[0]]
    n = int(best.weight.sum())
    errors = float(np.fmax(FEWEST_ERRORS, StudentT(max(n - 1, 1), 0, 1).ppf(0.975)))

    def score(name: str) -> Score:
        own = found[name]
        gap, error = own.total(own.elpd - best.elpd)
        sound = not (own.doubtful.any() or best.doubtful.any())
        return Score(
            name,
            *own.total(own.elpd),
            p_loo=own.total(own.p_loo)[0],
            elpd_diff=gap,
            diff_se=error,
            clearly_worse=sound and -gap > SMALLEST_LEAD and -gap > errors * error,
            largest_k=float(own.pareto_k.max()),
            refitted=int(own.weight @ own.refitted),
            doubtful=int(own.weight @ own.doubtful),
        )

    scores = [score(name) for name in order]
    winner = order[0] if all(each.clearly_worse for each in scores[1:]) else None
    return Contest(n, scores, winner, errors)
