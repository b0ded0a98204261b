"""Every group of a data set, fitted every way, in one batch."""

from dataclasses import fields, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from pydantic import field_validator

from workbench.commands.inputs.request import Request
from workbench.core import Exact, Model, Parametric, Statistics, Values, quietly
from workbench.core.arrays.randomness import stream
from workbench.core.arrays.records import concatenate, single
from workbench.core.distributions.conditional import OwnDesign
from workbench.core.parameters import column_names
from workbench.data.settings import Label, Limits, NumberList, Positive
from workbench.data.sources import Given, GivenWithStates
from workbench.measures.trial import Case, Probability, Procedure, Trial
from workbench.methods.bayes import BAYES, BayesFit
from workbench.methods.density import DensityFit
from workbench.methods.given import given_method
from workbench.methods.mcmc.sampling import MCMC, McmcFit, sampler_of
from workbench.methods.method import Fit, Method, choose_methods
from workbench.methods.ml import ML, MlFit
from workbench.store.manifest import CaseRecord
from workbench.store.tables.curves import Curves
from workbench.studies.config import Names, known_methods
from workbench.studies.memory import memory_for_draws, require_memory
from workbench.text.progress import LOG, Progress
from workbench.verdicts.adequacy.misfit import Misfit, Scrutiny, can_misfit, find_misfits
from workbench.verdicts.agreement.criteria import Agreement, Criteria, judge_agreement, mass_outside
from workbench.verdicts.agreement.projection import extrapolated_size, project_agreement_size
from workbench.verdicts.agreement.stand_in import judge_by_draws
from workbench.verdicts.sampler.check import check_chains
from workbench.verdicts.sampler.check_outcome import Check
from workbench.views.record import describe_case
from workbench.views.view import VIEWS, FigureTable, Scene, point_method

from . import questions
from .answers import (
    AgreementAnswer,
    Ahead,
    Alternative,
    Answer,
    BayesAnswer,
    BayesSummary,
    DensityAnswer,
    McmcAnswer,
    McmcSummary,
    MlAnswer,
    MlSummary,
    Prediction,
    Summary,
)
from .chosen_figures import FigureOptions, chosen_figures
from .likelihood import Likelihood, likelihoods
from .posterior import Posterior
from .predictions import look_ahead, predict

MORE_DRAWS = (1, 4, 16)
"""Multiples of the requested draws, tried in turn until the check has the power for a verdict."""
MOST_EXTRA_DRAWS = 2**24
SLOW_TO_CHECK = 2000


class FitOptions(Procedure, FigureOptions):
    methods: Names | None
    tolerance: Probability
    above: NumberList
    below: NumberList
    within: Limits | None = None
    next: Positive | None = None
    threshold: dict[str, NumberList]
    baseline: Label | None
    compare: str | None
    lower_is_better: bool

    _known_methods = field_validator("methods")(known_methods)

    @property
    def criteria(self) -> Criteria:
        return Criteria(self.tolerance, self.above, self.below, self.within, self.next)

    def lifts(self, model: Model) -> list[tuple[str, float]]:
        """Thresholds for a contrast of groups, unless a parameter has its name."""
        kinds = {"difference", "ratio"} - set(column_names(model.parameters))
        return [(key, x) for key, values in self.threshold.items() if key in kinds for x in values]

    def thresholds(self, model: Model) -> list[tuple[str, float]]:
        every = [(key, x) for key, values in self.threshold.items() for x in values]
        return [each for each in every if each not in self.lifts(model)]


class Analysis:
    def __init__(self, request: Request, options: FitOptions) -> None:
        self.request, self.options = request, options
        model, dataset = request.family, request.dataset
        methods = choose_methods(model, options.methods)
        if dataset.is_empty and not options.methods:
            methods = tuple(method for method in methods if method != ML)
        self.case = Case(
            options,
            model,
            Given(),
            dataset.origin,
            sizes=(),
            unit=dataset.unit,
            categories=dataset.categories,
            priors=request.priors,
            methods=(given_method(request.given),) if request.given else methods,
        )
        if options.figures or options.over or options.at or options.steps:
            chosen_figures(self.case, options)  # refuses a bad request before any fitting
        questions.check_questions(model, options.criteria, options.thresholds(model))
        self.samples, self.columns = list(dataset.samples.values()), column_names(model.parameters)
        self.data: Statistics = concatenate([sample.statistics(model) for sample in self.samples])
        self.problem = self.case.problem(self.data, stream(options.seed, "mcmc"))
        self.checks: dict[int, Check] = {}
        if MCMC in self.case.methods:
            self._sample()

    @cached_property
    def figures(self) -> tuple[FigureTable, ...]:
        """Finding them loads every view, which a fit that draws nothing is spared."""
        return chosen_figures(self.case, self.options)

    def asked[F: Fit](self, method: Method[F]) -> F | None:
        return self.problem.solved(method) if method in self.case.methods else None

    def _sample(self) -> None:
        mcmc, series = self.options.mcmc, len(self.samples) * len(self.columns)
        advice = "--draws, or leave out mcmc with --methods ml,bayes"
        require_memory(memory_for_draws(series, mcmc), "The draws", advice)
        for draws in (mcmc.draws * multiple for multiple in MORE_DRAWS):
            if draws > mcmc.draws and series * mcmc.chains * draws > MOST_EXTRA_DRAWS:
                break
            self.problem = replace(self.problem, tuning=replace(mcmc.tuning, draws=draws))
            if BAYES.applies(self.case.model):
                chains, exact = self.problem.solved(MCMC).chains, self.problem.solved(BAYES)
                if len(self.columns) > SLOW_TO_CHECK:
                    LOG.info(f"Checking the draws of {len(self.columns):,} parameters.")
                progress = Progress("Checking the draws")
                for at in np.flatnonzero(exact.status.equals("ok")).tolist():
                    progress.reach(at / len(self.samples))
                    posterior = single(exact.posterior, at)
                    self.checks[at] = check_chains(single(chains, at), posterior, mcmc.alpha)
            # Only the ESS decides this, never what the check found.
            if all(check.powerful[0] or check.lumped[0] for check in self.checks.values()):
                break

    def _common(self, fit: Fit, index: int, summary: type = Summary) -> dict[str, Any]:
        keys = [key.name for key in fields(summary) if key.name in fit.numbers]
        rows = zip(*(fit.numbers[key][index].tolist() for key in keys), strict=True)
        return {
            "status": fit.status[index].name,
            "reason": fit.status[index].reason,
            "parameters": {
                column: summary(**dict(zip(keys, row, strict=True)))
                for column, row in zip(self.columns, rows, strict=False)
            },
            "predictive": fit.law(index),
        }

    def answers(self, index: int) -> dict[str, Answer]:
        fits = {method.name: self.problem.solved(method) for method in self.case.methods}
        return {name: self._answer(fit, index) for name, fit in fits.items()}

    def _answer(self, fit: Fit, index: int) -> Answer:
        model: Any = self.case.model
        match fit:
            case MlFit(estimate=estimate):
                return MlAnswer(
                    **self._common(fit, index, MlSummary),
                    interval=estimate.interval,
                    search=estimate.searches[index] if estimate.searches else None,
                    log_likelihood=float(fit.numbers["log_likelihood"][index]),
                )
            case BayesFit():
                posterior = Posterior(model, single(fit.posterior, index))
                return BayesAnswer(
                    **self._common(fit, index, BayesSummary),
                    posterior=posterior,
                    description=repr(posterior) if fit.status[index].name == "ok" else None,
                    log_evidence=float(fit.numbers["log_evidence"][index]),
                )
            case McmcFit():
                check, free = self.checks.get(index), column_names(model.free_parameters)
                return McmcAnswer(
                    **self._common(fit, index, McmcSummary),
                    sampler=sampler_of(model),
                    check=check.verdict(0) if check else None,
                    check_reason=check.reason(0, free) if check else None,
                    chains=fit.chains.draws.shape[2],
                    draws=fit.chains.draws.shape[3],
                    retries=int(np.nan_to_num(fit.numbers["retries"][index])),
                    stack_divergences=int(np.nan_to_num(fit.numbers["stack_divergences"][index])),
                    source=(fit, index),
                )
            case DensityFit():
                return DensityAnswer(
                    **self._common(fit, index),
                    description=model.rule_in_words(),
                    settings={k: np.squeeze(v).tolist() for k, v in fit.settings[index].items()},
                    integrates_to_one=model.integrates_to_one,
                )
        return Answer(**self._common(fit, index))

    def agreement(self, index: int) -> AgreementAnswer | None:
        family, criteria = self.problem.model, self.options.criteria.one_ahead
        bayes = self.asked(BAYES if BAYES.applies(family) else MCMC)
        if not ((ml := self.asked(ML)) and bayes):
            return None
        rng, data = stream(self.options.seed, "agreement"), single(self.data, index)
        plug_in, predictive = single(ml.predictive, index), single(bayes.predictive, index)
        # With thousands of parameters a draw is dear, and much like the next.
        draws = max(2**14 // family.dimension, min(2**19 // family.dimension, 64))
        if isinstance(plug_in, OwnDesign) or isinstance(bayes, McmcFit):
            draws = min(draws, 512)  # each is compared at many rows, or by many components
        effort: dict[str, Any] = {"rounds": (draws,), "measure_all": True}
        verdict: Agreement
        if isinstance(bayes, BayesFit):
            posterior, error = single(bayes.posterior, index), None
            verdict = judge_agreement(
                family, posterior, plug_in, predictive, criteria, rng, data=data, **effort
            )
            outside = mass_outside(plug_in, predictive)
        else:
            verdict = judge_by_draws(self.problem, criteria, rng, np.array([index]), **effort)
            error, outside = float(verdict.error[0]), verdict.outside
        return AgreementAnswer(
            agree=bool(verdict.agree[0]),
            total_variation=float(verdict.total_variation[0]),
            tolerance=criteria.tolerance,
            outside_99=float(outside[0]),
            largest_mismatch=float(verdict.mismatch[0]),
            expected_total_variation=float(verdict.spread[0]),
            _project=partial(self._agreement_size, index, verdict, rng),
            mcse=error,
            projection=None if isinstance(family, Exact) else "large-sample rates",
            over="the rows of the design" if isinstance(plug_in, OwnDesign) else None,
            reason=family.prediction_lack,
        )

    def _agreement_size(
        self, index: int, verdict: Agreement, rng: np.random.Generator
    ) -> int | None:
        family, criteria = self.problem.model, self.options.criteria.one_ahead
        data = single(self.data, index)
        if not isinstance(family, Exact):
            regular = verdict.agree[0] or self.problem.solved(ML).status[index].name == "ok"
            return extrapolated_size(int(data.n[0]), verdict, criteria) if regular else None
        if self.problem.solved(BAYES).status[index].name != "ok":
            return None
        prior = replace(self.problem, data=data).prior
        agree = bool(verdict.agree[0])
        return project_agreement_size(self.problem.model, prior, data, agree, criteria, rng)

    def prediction(self, index: int) -> Prediction:
        laws = {m.name: self.problem.solved(m).law(index) for m in self.case.methods}
        return predict(self.case.model, laws, self.options.level)

    def ahead(self, index: int) -> Ahead | None:
        if not self.options.next:
            return None
        fits = {method.name: self.problem.solved(method) for method in self.case.methods}
        rng = stream(self.options.seed, "ahead")
        return look_ahead(self.problem, fits, index, self.options.criteria, rng)

    def misfits(self, index: int) -> list[Misfit]:
        estimates = ML.applies(self.case.model) and not self.request.given
        ml = self.problem.solved(ML) if estimates else None
        if not (ml and can_misfit(ml.predictive, ml.status[index].name)):
            return []
        sample, dataset = self.samples[index], self.request.dataset
        if (outcomes := self.case.model.predicted_part(sample.observations)) is None:
            return []
        return find_misfits(
            ml.law(index),
            outcomes,
            sample.weights,
            Scrutiny(self.options.level, looks=len(self.samples)),
            columns=dataset.categories,
            batches=dataset.batches.get(list(dataset.samples)[index]),
            beside=dataset.beside,
        )

    def quantities(self, index: int) -> dict[str, dict[str, Summary]]:
        """Exact Bayes's come from independent posterior draws, unless the model knows the mean."""
        model, level = self.problem.model, self.options.level
        found: dict[str, dict[str, Summary]] = {}

        def add(method: str, draws: Values, means: Values) -> None:
            for name, values in model.quantities(draws).items():
                lower, upper = np.nan, np.nan
                if values.size > 1:
                    lower, upper = np.quantile(values, [(1 - level) / 2, (1 + level) / 2])
                mean = float(np.mean(means.get(name, values)))
                found.setdefault(name, {})[method] = Summary(
                    estimate=mean, lower=lower, upper=upper
                )

        if not self.columns or type(model).quantities is Parametric.quantities:
            return found
        if ml := self.asked(ML):
            add("ml", single(ml.estimate.values, index), {})
        if bayes := self.asked(BAYES):
            posterior, count = single(bayes.posterior, index), min(2**22 // model.dimension, 40_000)
            draws = posterior.sample(stream(0, "quantities"), count)
            add("bayes", draws, model.exact_means(posterior))
        if mcmc := self.asked(MCMC):
            add("mcmc", single(mcmc.chains, index).values_by_draw(), {})
        return found

    def alternatives(self, index: int) -> dict[str, Alternative]:
        versions = self.problem.model.alternatives() if self.columns else {}
        return {
            name: questions.alternative(each, self.samples[index])
            for name, each in versions.items()
        }

    def likelihoods(self, index: int) -> list[Likelihood]:
        if not (self.request.given or self.options.at):
            return []
        point = {}
        if method := point_method(self.case):
            fit = self.problem.solved(method)
            if fit.status[index].name != "undefined":
                point[method.name] = single(fit.estimate.values, index)
        data = single(self.data, index)
        return likelihoods(self.case.model, self.request.layout, data, point, self.options.at)

    def pictured(self, index: int) -> tuple[CaseRecord, Curves]:
        data, group = single(self.data, index), list(self.request.dataset.samples)[index]
        labels, n = {"group": group} if group else {}, int(data.n[0])
        case = replace(
            self.case, sizes=(n,), labels=labels, priors=self.request.for_data(data).priors
        )
        if (states := self.request.states) and group in states.samples:
            case = replace(case, source=GivenWithStates(states.samples[group].observations[:, 0]))
        trial = Trial(case, self.problem, case.methods)
        scene = Scene(trial, index, n, lambda: self.samples[index], Curves(), self.figures)
        for figure in self.figures:
            if (view := VIEWS[figure.view]).applies(case):
                quietly(view.store)(scene)
        return describe_case(case), scene.curves
