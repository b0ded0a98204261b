"""Which group is best, and whether the data are enough to say so."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from workbench.core import Array, Beta, Gamma, InverseGamma, Normal, StudentT, Univariate

from .contrast import Interval, posterior_difference
from .race import probability_greater, race, unbounded

CLEAR_LEAD = 0.6
"""A leader that the data rank no higher owes its place to the prior once it is this likely."""
FAR_FROM_SIGNIFICANT = 4
"""A p-value this many times too large is no near miss: a prior that is sure did the convincing."""
FEW_ROWS = 10
"""With two or three rows, a gamma's posterior alone names a false winner in up to 8% of samples."""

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
    difference: Interval
    """The group less the runner-up."""


@dataclass(frozen=True, kw_only=True)
class Decision:
    winner: str | None = None
    reason: str = ""
    outcome: Outcome = "unranked"
    parameter: str | None
    lower_is_better: bool
    groups: dict[str, Standing]
    lead: Lead | None = None
    methods: dict[str, dict[str, Standing]] = field(default_factory=dict)
    """The standings by MCMC and by ML. Those in `groups` are exact Bayes's."""


@dataclass(frozen=True)
class Evidence:
    """What one group's data say with no help from a prior. For counts, the lowest and highest
    readings differ by one event; otherwise both are the posterior under the default prior."""

    estimate: float
    lowest: Univariate | None
    highest: Univariate | None
    rough: bool = False
    """Whether the posterior's tails only approximate a test's. Its p-values are then doubled."""

    @classmethod
    def of(cls, posterior: Univariate, n: float = np.inf) -> "Evidence":
        pivotal = isinstance(posterior, Normal | StudentT | Gamma | InverseGamma)
        return cls(float(posterior.ppf(0.5)), posterior, posterior, not pivotal and n < FEW_ROWS)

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
            case InverseGamma(), InverseGamma():
                rate = cls.of_counts(*(Gamma(law.shape, law.scale) for law in (posterior, prior)))
                low, high = (
                    InverseGamma(law.shape, law.rate) if isinstance(law, Gamma) else None
                    for law in (rate.highest, rate.lowest)
                )
                return cls(1 / rate.estimate if rate.estimate else np.inf, low, high)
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
    seen: tuple[float, float]
    """What the data alone give the leader and that group."""
    ahead_in_data: bool


def needed(level: float) -> float:
    """Either of two equal groups may be ahead by chance, so each gets half of what is allowed."""
    return (1 + level) / 2


def flips(chances: Array, bar: float) -> bool:
    """Whether these probabilities of one claim differ on which side is likelier, or on whether
    that side reaches `bar`. One that rounds to 0.500 takes no side."""
    sides = (chances > 0.5005).any() and (chances < 0.4995).any()
    reached = np.maximum(chances, 1 - chances) >= bar
    return bool(sides or (reached.any() and not reached.all()))


def lead_of(pair: Mapping[str, Univariate], level: float) -> Lead:
    """By posterior means, unless a heavy tail makes them infinite or reverses their order."""
    (group, first), (runner_up, second) = pair.items()
    means = float(first.mean()), float(second.mean())
    medians = float(first.ppf(0.5)), float(second.ppf(0.5))
    faithful = 0 <= (means[0] - means[1]) * np.sign(medians[0] - medians[1]) < np.inf
    own, other = means if faithful else medians
    gap = posterior_difference(first, second, level)._replace(estimate=own - other)
    return Lead(group, runner_up, own, other, gap)


def standings(laws: Mapping[str, Univariate], lower_is_better: bool) -> dict[str, Standing]:
    runners = unbounded(list(laws.values()))
    means = np.array([law.mean() for law in laws.values()], float)
    if lower_is_better:
        runners, means = [runner.negated() for runner in runners], -means
    chances, losses = race(runners, means)
    return dict(zip(laws, map(Standing, chances.tolist(), losses.tolist()), strict=True))


def standings_of_draws(draws: Mapping[str, Array], lower_is_better: bool) -> dict[str, Standing]:
    """From as many draws of each group. A tie is shared."""
    table = np.array(list(draws.values())) * (-1 if lower_is_better else 1)
    shortfall = table.max(axis=0) - table
    chances = ((shortfall == 0) / (shortfall == 0).sum(axis=0)).mean(axis=1)
    each = map(Standing, chances.tolist(), shortfall.mean(axis=1).tolist())
    return dict(zip(draws, each, strict=True))


def _p_value(high: Evidence, low: Evidence) -> float:
    if np.isnan(high.estimate - low.estimate):
        return np.nan
    if high.lowest is None or low.highest is None:
        return 1.0
    two_sided = 2 * probability_greater(low.highest, high.lowest)
    return min(1.0, two_sided * (2 if high.rough or low.rough else 1))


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
        return [
            evidence[name] for name in ((worse, better) if lower_is_better else (better, worse))
        ]

    p_values = {}
    for rival in rivals:
        p_values[rival] = _p_value(*pair(leader, rival))
        if not (apart := p_values[rival] <= 1 - level):
            break
    else:
        rival = max(p_values, key=p_values.__getitem__)
    high, low = pair(leader, rival)
    ahead, p_value = high.estimate > low.estimate, p_values[rival]

    convinced = [chance >= needed(level) for chance in by_prior.values()]
    someone_wins = any(
        each.probability_best >= needed(level)
        for table in tables.values()
        for each in table.values()
    )
    priors_differ = someone_wins and not all(convinced)
    prior_leads = not ahead and first[leader].probability_best > CLEAR_LEAD
    prior_convinces = all(convinced) and p_value > FAR_FROM_SIGNIFICANT * (1 - level)
    # By Bonferroni's inequality, the data alone would then name the leader.
    prior_holds_back = apart and sum(p_values.values()) <= 1 - level
    outcome: Outcome = "undecided"
    if apart and all(convinced):
        outcome = "winner"
    elif priors_differ or prior_leads or prior_convinces or prior_holds_back:
        outcome = "prior"
    seen = evidence[leader].estimate, evidence[rival].estimate
    return Judgement(outcome, leader, rivals[0], first, by_prior, rival, p_value, seen, ahead)
