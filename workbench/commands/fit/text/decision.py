"""The sentences that name the best group, or say why none is named."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from workbench.core.errors import listed
from workbench.text.wording import beside, chance, joined, number, percent, to_precision
from workbench.verdicts.groups.decision import Judgement, Lead, needed

ONE_GROUP = "There is only one group, so there is nothing to compare."


@dataclass(frozen=True)
class Subject:
    """What the groups are compared by, in the user's words."""

    parameter: str
    unit: str
    is_share: bool
    success: str | None

    def __str__(self) -> str:
        if self.success is not None:
            return f'rate of "{self.success}"' + (f" in {self.unit}" if self.unit else "")
        if not self.unit or "[" in self.parameter:
            return self.parameter
        return f"{self.parameter}{'' if self.parameter == 'mean' else ' of'} {self.unit}"

    def amount(self, value: float, width: float) -> str:
        """To two digits of the value, of its uncertainty and of a share's gap from 100%."""
        scale = 100 if self.is_share else 1
        sizes = [abs(value), *([min(width, 0.05), 1 - value] if self.is_share else [width / 4])]
        smallest = scale * min((size for size in sizes if size > 0), default=math.nan)
        if not (value and smallest > 1e-6 and abs(value) < 1e13):
            return to_precision(scale * value, scale * width)
        return f"{scale * value:,.{max(1 - math.floor(math.log10(smallest)), 0)}f}"

    def pair(self, first: float, second: float, width: float) -> tuple[str, str]:
        suffix = "%" * self.is_share
        return self.amount(first, width) + suffix, self.amount(second, width) + suffix


def no_exact_posterior(model: str) -> str:
    return (
        f"No winner is named, because this {model} model has no exact posterior to rank the "
        "groups by."
    )


def no_yardstick(column: str) -> str:
    return (
        "No winner is named, because no one parameter of this model says which group is better. "
        f'Choose one, as in --compare "{column}".'
    )


def improper(groups: Sequence[str]) -> str:
    which = f"groups {listed(groups)}" if groups[1:] else f"group {groups[0]}"
    return (
        f"No winner is named, because the data in {which} are too few, or too alike, to give a "
        "posterior under this prior."
    )


def reason(
    judgement: Judgement, lead: Lead, subject: Subject, level: float, lower_is_better: bool
) -> str:
    count = len(judgement.standings)
    degree = ("low" if lower_is_better else "high") + ("er" if count == 2 else "est")
    title = f"the {degree} {subject}"
    if judgement.outcome == "winner":
        among = f" of the {count:,} groups" if count > 2 else ""
        best = chance(judgement.standings[lead.group].probability_best)
        return (
            f"{lead.group} has {title}{among}: "
            f"{_effect(lead, subject, level, -1 if lower_is_better else 1, 'by')}. "
            f"The probability that it is best is {best}."
        )
    if judgement.outcome == "prior":
        return (
            f"No winner: the prior, not the data, decides whether {lead.group} has {title}. "
            f"{_blame(judgement, subject, level)}"
        )
    return (
        f"The data do not decide which group has {title}. {_doubt(judgement, level)} "
        f"It is estimated at {_effect(lead, subject, level, 1, 'a difference of')}."
    )


def _effect(lead: Lead, subject: Subject, level: float, sign: int, link: str) -> str:
    estimate, *ends = (sign * value for value in lead.difference)
    width = abs(ends[1] - ends[0])
    estimate = 0 if abs(estimate) < 1e-9 * width < math.inf else estimate
    own, other = subject.pair(lead.estimate, lead.runner_up_estimate, width)
    low, high = (subject.amount(end, width) for end in sorted(ends))
    return (
        f"{own} against {other} for {lead.runner_up}, {link} {subject.amount(estimate, width)}"
        f"{' points' * subject.is_share} ({percent(level, 6)} interval {low} to {high})"
    )


def _doubt(judgement: Judgement, level: float) -> str:
    leader, bar = judgement.leader, needed(level)
    best, second = (
        judgement.standings[name].probability_best for name in (leader, judgement.runner_up)
    )
    if best >= bar:
        return f"{leader} is best with probability {chance(best)}, but {_test(judgement, level)}."
    rank = f"as likely as {judgement.runner_up}" if best - second < 1e-6 else "the likeliest"
    return (
        f"{leader} is {rank} to be best, with probability {beside(best, bar)}, where a winner "
        f"needs {bar:.10g}."
    )


def _test(judgement: Judgement, level: float) -> str:
    p = "> 0.99" if judgement.p_value > 0.99 else f"= {beside(judgement.p_value, 1 - level, 2)}"
    return (
        f"the data alone do not set it apart from {judgement.rival} (p {p}, "
        f"where a winner needs {1 - level:.10g} or less)"
    )


def _blame(judgement: Judgement, subject: Subject, level: float) -> str:
    chances = [
        f"{beside(p, needed(level))} under {prior}" for prior, p in judgement.by_prior.items()
    ]
    start = f"Its probability of being best is {joined(chances)}"
    own, other = judgement.seen
    if math.isnan(judgement.p_value):
        return f"{start}, but the data alone are too few to compare it with {judgement.rival}."
    if not judgement.ahead_in_data:
        seen = [percent(x) if subject.is_share else number(x, 6) for x in (own, other)]
        return (
            f"{start}, but the data alone give it {seen[0]} against {seen[1]} for "
            f"{judgement.rival}."
        )
    if min(judgement.by_prior.values()) >= needed(level):
        return f"{start}, but {_test(judgement, level)}."
    held_back = " The data alone set it apart from every other group." * (
        judgement.p_value <= 1 - level
    )
    return f"{start}, where a winner needs {needed(level):.10g}.{held_back}"
