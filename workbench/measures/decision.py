"""Which group is best, and whether the data are enough to say so."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from workbench.core import Beta, Gamma, Univariate

from .contrast import Interval
from .race import chance_greater, race, unbounded

CLEAR_LEAD = 0.6
"""A leader that the data rank no higher owes its place to the prior once it is this likely."""

type Outcome = Literal["winner", "undecided", "prior", "unranked"]


@dataclass(frozen=True)
class Standing:
    probability_best: float
    expected_loss: float
    """How far, in the parameter's units, this group is expected to fall short of the best."""


UNRANKED = Standing(np.nan, np.nan)


@dataclass(frozen=True)
class Lead:
    """The group that is likeliest to be best, against the next."""

    group: str
    runner_up: str
    estimate: float
    runner_up_estimate: float
    margin: Interval
    """Positive where the group is the better."""


@dataclass(frozen=True, kw_only=True)
class Decision:
    winner: str | None = None
    reason: str = ""
    outcome: Outcome = "unranked"
    parameter: str | None
    lower_is_better: bool
    groups: dict[str, Standing]
    lead: Lead | None = None


@dataclass(frozen=True)
class Evidence:
    """What one group's data say with no help from a prior. For counts, the lowest and highest
    readings differ by one event; otherwise both are the posterior under the default prior."""

    estimate: float
    lowest: Univariate | None
    highest: Univariate | None

    @classmethod
    def of(cls, posterior: Univariate) -> "Evidence":
        return cls(float(posterior.ppf(0.5)), posterior, posterior)

    @classmethod
    def of_counts(cls, posterior: Univariate, prior: Univariate) -> "Evidence":
        """A race between these is Fisher's exact test, or its like for Poisson counts."""
        match posterior, prior:
            case Beta(), Beta():
                yes = round(float(posterior.alpha - prior.alpha), 6)
                no = round(float(posterior.beta - prior.beta), 6)
                return cls(
                    yes / (yes + no) if yes + no else np.nan,
                    Beta(yes, no + 1) if yes else None,
                    Beta(yes + 1, no) if no else None,
                )
            case Gamma(), Gamma():
                events = round(float(posterior.shape - prior.shape), 6)
                exposure = float(posterior.rate - prior.rate)
                lowest = Gamma(events, exposure) if events else None
                return cls(events / exposure, lowest, Gamma(events + 1, exposure))
        return cls.of(posterior)


NO_EVIDENCE = Evidence(np.nan, None, None)


@dataclass(frozen=True)
class Judgement:
    outcome: Outcome
    leader: str
    runner_up: str
    standings: dict[str, Standing]
    """Under the first prior."""
    by_prior: dict[str, float]
    """The leader's probability of being best."""
    rival: str
    """The group from which the data alone least set the leader apart."""
    p_value: float
    """Two-sided, of the leader against that group. NaN where the data alone give none."""
    ahead_in_data: bool


def needed(level: float) -> float:
    """Either of two equal groups may be ahead by chance, so each gets half of what is allowed."""
    return (1 + level) / 2


def standings(laws: Mapping[str, Univariate], lower_is_better: bool) -> dict[str, Standing]:
    runners = unbounded(list(laws.values()))
    means = np.array([law.mean() for law in laws.values()], float)
    if lower_is_better:
        runners, means = [runner.negated() for runner in runners], -means
    chances, losses = race(runners, means)
    return dict(zip(laws, map(Standing, chances.tolist(), losses.tolist()), strict=True))


def _p_value(high: Evidence, low: Evidence) -> float:
    if np.isnan(high.estimate - low.estimate):
        return np.nan
    if high.lowest is None or low.highest is None:
        return 1.0
    return min(1.0, 2 * chance_greater(*unbounded([low.highest, high.lowest])))


def judge(
    posteriors: Mapping[str, Mapping[str, Univariate]],
    evidence: Mapping[str, Evidence],
    level: float,
    lower_is_better: bool,
) -> Judgement:
    """`posteriors` holds each group's under each prior. A winner must be best with the `needed`
    probability under every one of them, and the data alone must set it apart from each rival."""
    tables = {prior: standings(laws, lower_is_better) for prior, laws in posteriors.items()}
    first = next(iter(tables.values()))
    leader, *rivals = sorted(
        first, key=lambda name: (-first[name].probability_best, first[name].expected_loss)
    )
    by_prior = {prior: table[leader].probability_best for prior, table in tables.items()}

    def pair(better: str, worse: str) -> Sequence[Evidence]:
        return [evidence[name] for name in ((worse, better) if lower_is_better else (better, worse))]

    convinced = [
        max(each.probability_best for each in table.values()) >= needed(level)
        for table in tables.values()
    ]
    p_values = {}
    for rival in rivals:
        p_values[rival] = _p_value(*pair(leader, rival))
        if not p_values[rival] <= 1 - level:
            break
    else:
        rival = max(p_values, key=p_values.__getitem__)
    high, low = pair(leader, rival)
    ahead, apart = high.estimate > low.estimate, p_values[rival] <= 1 - level
    outcome: Outcome = "undecided"
    if apart and min(by_prior.values()) >= needed(level):
        outcome = "winner"
    elif (
        (any(convinced) and min(by_prior.values()) < needed(level))
        or (not ahead and first[leader].probability_best > CLEAR_LEAD)
        or (all(convinced) and p_values[rival] > 4 * (1 - level))
    ):
        outcome = "prior"
    return Judgement(outcome, leader, rivals[0], first, by_prior, rival, p_values[rival], ahead)
