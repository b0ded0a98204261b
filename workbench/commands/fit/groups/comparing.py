"""Groups set against each other: contrasts with a baseline, and which is best."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from workbench.commands.fit.answers import Answer, Comparison, McmcAnswer
from workbench.commands.fit.group import FittedGroup
from workbench.commands.fit.options import FitOptions
from workbench.commands.fit.posterior import Posterior
from workbench.commands.fit.questions import draws_of
from workbench.commands.fit.text import decision as decision_text
from workbench.commands.fit.text.decision import Subject
from workbench.commands.inputs.request import Request
from workbench.core import Beta, Binary, Numbers, Univariate
from workbench.methods.bayes import BAYES
from workbench.verdicts.groups.contrast import (
    NO_CONTRAST,
    Contrast,
    Interval,
    contrast_draws,
    contrast_intervals,
    contrast_posteriors,
)
from workbench.verdicts.groups.decision import (
    NO_EVIDENCE,
    UNRANKED,
    Decision,
    Evidence,
    Judgement,
    flips,
    judge,
    lead_of,
    needed,
)
from workbench.verdicts.groups.many_contrasts import contrast_many
from workbench.verdicts.groups.yardstick import comparable_columns, compared_by, suggested_column

FEW_CONTRASTS = 6
"""So few are worked out one by one, to more digits."""


@dataclass(frozen=True)
class Contest:
    """The groups of one fit, and their exact posteriors."""

    request: Request
    options: FitOptions
    groups: Mapping[str, FittedGroup]

    @property
    def baseline(self) -> str:
        return self.options.baseline or next(iter(self.groups))

    @property
    def priors(self) -> list[str]:
        """Those that give an exact posterior."""
        return list(self.request.priors) if BAYES.applies(self.request.family) else []

    def _beliefs(self, prior: str | None) -> Iterator[tuple[str, Posterior, Posterior]]:
        """Each prior and posterior, for the groups whose posterior is proper."""
        for name, group in self.groups.items():
            family, priors, data = group.family, group.analysis.request.priors, group.data
            before = (priors[prior] if prior else family.read_prior(None)).for_data(data)
            if (after := family.posterior(before, data)).proper()[0]:
                yield name, Posterior(family, before), Posterior(family, after)

    @cached_property
    def posteriors(self) -> dict[str, dict[str, Posterior]]:
        return {
            prior: {name: after for name, _, after in self._beliefs(prior)} for prior in self.priors
        }

    @property
    def ranked(self) -> dict[str, Posterior]:
        return next(iter(self.posteriors.values()))

    def _evidence(self, column: str) -> dict[str, Evidence]:
        found = dict.fromkeys(self.groups, NO_EVIDENCE)
        for name, prior, posterior in self._beliefs(None):
            law, family = posterior[column], self.groups[name].family
            counts = family.beside or (isinstance(family.layout, Numbers) and family.layout.whole)
            if isinstance(law, Beta) or counts:
                found[name] = Evidence.of_counts(law, prior[column])
            else:
                found[name] = Evidence.of(law, self.groups[name].data.n[0])
        return found

    def judged(self, column: str) -> Judgement:
        laws: dict[str, dict[str, Univariate]] = {
            prior: {name: each[name][column] for name in self.ranked}
            for prior, each in self.posteriors.items()
            if each.keys() >= self.ranked.keys()
        }
        return judge(laws, self._evidence(column), self.options.level, self.options.lower_is_better)


def _subject(request: Request, column: str) -> Subject:
    family, dataset = request.family, request.dataset
    is_share = any(column in p.columns and (p.lower, p.upper) == (0, 1) for p in family.parameters)
    counts_successes = is_share and isinstance(family.layout, Binary) and family.dimension == 1
    success = dataset.categories[1] if counts_successes else None
    return Subject(column, "" if family.outcome_name else dataset.unit, is_share, success)


def decide(contest: Contest) -> Decision:
    family, names, options = contest.request.family, list(contest.groups), contest.options
    level, lower_is_better = options.level, options.lower_is_better
    column = compared_by(family, options.compare)
    decision = Decision(
        parameter=column, lower_is_better=lower_is_better, groups=dict.fromkeys(names, UNRANKED)
    )
    if len(names) < 2:
        return replace(decision, reason=decision_text.ONE_GROUP)
    if not contest.priors:
        return replace(decision, reason=decision_text.no_exact_posterior(family.name))
    if column is None:
        return replace(decision, reason=decision_text.no_yardstick(suggested_column(family)))
    unranked = [name for name in names if name not in contest.ranked]
    if len(contest.ranked) < 2:
        return replace(decision, reason=decision_text.improper(unranked))
    judgement = contest.judged(column)
    pair = {name: contest.ranked[name][column] for name in (judgement.leader, judgement.runner_up)}
    lead, subject = lead_of(pair, level), _subject(contest.request, column)
    decision = replace(decision, groups=decision.groups | judgement.standings, lead=lead)
    if unranked:
        return replace(decision, reason=decision_text.improper(unranked))
    return replace(
        decision,
        winner=judgement.leader if judgement.outcome == "winner" else None,
        outcome=judgement.outcome,
        reason=decision_text.reason(judgement, lead, subject, level, lower_is_better),
    )


def _contrast(b: Answer, a: Answer, column: str, level: float) -> Contrast:
    ends = [
        Interval(s.estimate, s.lower, s.upper) for s in (b.parameters[column], a.parameters[column])
    ]
    match b, a:
        case McmcAnswer(), McmcAnswer():
            means = ends[0].estimate, ends[1].estimate
            return contrast_draws(draws_of(b, column), draws_of(a, column), means, level)
    return contrast_intervals(*ends)


def _exact_contrasts(
    contest: Contest, prior: str, names: list[str], columns: list[str]
) -> dict[tuple[str, str], Contrast]:
    """By group and column."""
    posteriors, baseline, level = contest.posteriors[prior], contest.baseline, contest.options.level
    names = [name for name in names if name in posteriors and baseline in posteriors]
    if len(names) * len(columns) <= FEW_CONTRASTS:
        return {
            (name, c): contrast_posteriors(posteriors[name][c], posteriors[baseline][c], level)
            for name in names
            for c in columns
        }
    base, *others = (posteriors[name].batches(columns) for name in (baseline, *names))
    return {
        (name, column): contrast
        for name, row in zip(names, contrast_many(others, base, level), strict=True)
        for column, contrast in zip(columns, row, strict=True)
    }


def compare_groups(contest: Contest, wanted: Collection[str]) -> list[Comparison]:
    groups, baseline, level = contest.groups, contest.baseline, contest.options.level
    names = [name for name in groups if name in wanted and name != baseline]
    base, priors = groups[baseline].answers, contest.priors
    columns = comparable_columns(contest.request.family)
    needed_priors = priors if len(priors) > 1 or BAYES.name in base else []
    exact = {prior: _exact_contrasts(contest, prior, names, columns) for prior in needed_priors}

    def compared(name: str, column: str) -> Comparison:
        by_prior = {k: each[name, column] for k, each in exact.items() if (name, column) in each}
        methods = {
            m: by_prior.get(priors[0], NO_CONTRAST)
            if m == BAYES.name
            else _contrast(groups[name].answers[m], base[m], column, level)
            for m in base
        }
        by_prior = by_prior if len(priors) > 1 else {}
        chances = np.array([contrast.probability_greater for contrast in by_prior.values()])
        flipped = flips(chances, level) or flips(chances, needed(level))
        return Comparison(name, baseline, column, methods, by_prior, flipped)

    return [compared(name, column) for name in names for column in columns]
