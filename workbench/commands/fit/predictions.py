"""What each method predicts of the next observation or the next n, and whether they agree."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from workbench.core import (
    Categorical,
    Exact,
    Multivariate,
    Regression,
    Transitions,
    Univariate,
    quietly,
)
from workbench.core.arrays.randomness import stream
from workbench.core.arrays.records import single, take
from workbench.core.distributions.conditional import OwnDesign
from workbench.core.distributions.quantiles import quantile_by_search
from workbench.core.parameters import column_names
from workbench.methods.bayes import BAYES, BayesFit
from workbench.methods.mcmc.sampling import MCMC, McmcFit
from workbench.methods.ml import ML
from workbench.verdicts.agreement.ahead import counts_ahead, judge_ahead
from workbench.verdicts.agreement.criteria import Agreement, Criteria, judge_agreement, mass_outside
from workbench.verdicts.agreement.projection import extrapolated_size, project_agreement_size
from workbench.verdicts.agreement.stand_in import judge_by_draws

from .answers import AgreementAnswer, Ahead, AheadVerdict, Count, Prediction, Summary
from .group import MANY_GROUPS, FittedGroup
from .questions import tails

MOST_LEADING = 3
MOST_LISTED = 100


def leading_columns(model: Any) -> list[str]:
    """A line's slope, or else the means or rates, or else the first few."""
    if slope := model.slope:
        return [slope]
    central = [p for p in model.parameters if p.name == "mean" or (p.name == "rate" and p.labels)]
    in_plain_units = [p for p in model.parameters if p.name not in model.own_basis]
    short_first = sorted(model.free_parameters, key=lambda p: p.size > MOST_LEADING)
    others = in_plain_units if model.own_basis else short_first
    return column_names(central or others)[:MOST_LEADING]


@quietly
def predict(group: FittedGroup) -> Prediction:
    model = group.family
    found = Prediction(
        leading_columns(model), exposure=model.row_exposure, of=model.outcome_name or None
    )
    tail = (1 - group.options.level) / 2
    for method, answer in group.answers.items():
        law = answer.predictive
        if isinstance(law, Transitions):
            found, law = replace(found, after=law.labels[0]), Categorical(law.matrix[0], law.labels)
        match law:
            case Categorical():
                for label, chance in zip(law.labels, law.probabilities.tolist(), strict=True):
                    found.chances.setdefault(label, {})[method] = chance
            case Univariate():
                median, lower, upper = law.ppf(np.array([0.5, tail, 1 - tail])).tolist()
                found.intervals[method] = Summary(estimate=median, lower=lower, upper=upper)
            case Regression() if getattr(law, "degree", 1):
                left, right = (float(law.at(x).mean()) for x in np.array(law.span))
                found.slope[method] = float(np.divide(right - left, law.span[1] - law.span[0]))
    return found


@quietly
def _count(law: Univariate, most: float | None, level: float) -> Count:
    """`most` is the largest that it can be. By Chebyshev's inequality, `reach` holds the ends."""
    tail = (1 - level) / 2
    reach = np.ceil(law.mean() + law.std() / np.sqrt(tail))
    lower, upper = quantile_by_search(law, [tail, 1 - tail], 0, reach).tolist()
    listed = np.arange(most + 1 if most is not None and most <= MOST_LISTED else 0)
    return Count(
        estimate=float(law.mean()),
        lower=lower,
        upper=upper,
        probability_none=float(law.pmf(0)),
        probability_all=np.nan if most is None else float(law.pmf(most)),
        probabilities=law.pmf(listed).tolist() if len(listed) else [],
        distribution=law,
    )


def look_ahead(group: FittedGroup) -> Ahead | None:
    model, criteria, level = group.family, group.options.criteria, group.options.level
    if not (n := criteria.next):
        return None
    laws: dict[str, dict[str, Univariate]] = {}
    for method, fit in group.analysis.fits.items():
        for label, law in counts_ahead(model, fit, n).items():
            laws.setdefault(label or "events", {})[method] = take(law, group.index)
    most = n if isinstance(model.outline, Categorical) else None
    counts = {
        label: {method: _count(law, most, level) for method, law in each.items()}
        for label, each in laws.items()
    }
    asked = {label: tails(each, criteria) for label, each in laws.items() if criteria.has_limits}
    return Ahead(n, most is not None, counts, asked, _agreement_ahead(group))


def _agreement_ahead(group: FittedGroup) -> AheadVerdict | None:
    if not (group.analysis.asked(ML) and group.analysis.asked(BAYES)):
        return None
    criteria = group.options.criteria
    verdict = judge_ahead(replace(group.analysis.problem, data=group.data), criteria)
    return AheadVerdict(
        agree=bool(verdict.agree[0]),
        total_variation=float(verdict.total_variation[0]),
        tolerance=criteria.tolerance,
        n=_simulated_size(group, verdict, criteria, stream(group.options.seed, "ahead")),
        largest_mismatch=float(verdict.mismatch[0]),
    )


def agreement(group: FittedGroup) -> AgreementAnswer | None:
    family, index, criteria = group.family, group.index, group.options.criteria.one_ahead
    bayes = group.analysis.asked(BAYES if BAYES.applies(family) else MCMC)
    if not ((ml := group.analysis.asked(ML)) and bayes):
        return None
    rng, plug_in = stream(group.options.seed, "agreement"), single(ml.predictive, index)
    # With thousands of parameters a draw is dear, and much like the next.
    draws = max(2**14 // family.dimension, min(2**19 // family.dimension, 64))
    if isinstance(plug_in, OwnDesign) or isinstance(bayes, McmcFit):
        draws = min(draws, 512)  # each is compared at many rows, or by many components
    effort: dict[str, Any] = {"rounds": (group.share_of(draws),), "measure_all": True}
    verdict: Agreement
    if isinstance(bayes, BayesFit):
        # Very many groups are judged as one batch, unless each would then get fewer points.
        together = group.analysis.among > MANY_GROUPS and not isinstance(plug_in, Multivariate)
        fits = slice(0, None) if together else slice(index, index + 1)
        if fits.start not in (judged := group.analysis.judged):
            laws = take(ml.predictive, fits), take(bayes.predictive, fits)
            posterior, data = take(bayes.posterior, fits), take(group.analysis.data, fits)
            found = judge_agreement(family, posterior, *laws, criteria, rng, data=data, **effort)
            judged[fits.start] = found, mass_outside(*laws)
        verdict, outside = (single(each, index - fits.start) for each in judged[fits.start])
        error = None
    else:
        verdict = judge_by_draws(group.analysis.problem, criteria, rng, np.array([index]), **effort)
        error, outside = float(verdict.error[0]), verdict.outside
    project = partial(_extrapolated_size, group, verdict, criteria)
    # Very many groups take the quick way too, except those on a boundary, where no rate holds.
    is_quick = group.analysis.among > MANY_GROUPS and group.status(ML) == "ok"
    if simulates := isinstance(family, Exact) and not is_quick:
        project = partial(_simulated_size, group, verdict, criteria, rng)
    return AgreementAnswer(
        agree=bool(verdict.agree[0]),
        total_variation=float(verdict.total_variation[0]),
        tolerance=criteria.tolerance,
        outside_99=float(outside[0]),
        largest_mismatch=float(verdict.mismatch[0]),
        expected_total_variation=float(verdict.spread[0]),
        _project=project,
        mcse=error,
        projection=None if simulates else "large-sample rates",
        over="the rows of the design" if isinstance(plug_in, OwnDesign) else None,
        reason=family.prediction_lack,
    )


def _extrapolated_size(group: FittedGroup, verdict: Agreement, criteria: Criteria) -> int | None:
    family, n = group.family, int(group.data.n[0])
    outcomes = family.outcomes(group.rows) if family.transforms_outcome else {}
    if 0 < sum(map(np.size, outcomes.values())) < n / 2:
        return None  # a total of the rows grows with them, and is predicted no better
    regular = verdict.agree[0] or group.status(ML) == "ok"
    return extrapolated_size(n, verdict, criteria) if regular else None


def _simulated_size(
    group: FittedGroup, verdict: Agreement, criteria: Criteria, rng: np.random.Generator
) -> int | None:
    if group.status(BAYES) != "ok":
        return None
    agree = bool(verdict.agree[0])
    return project_agreement_size(group.family, group.prior, group.data, agree, criteria, rng)
