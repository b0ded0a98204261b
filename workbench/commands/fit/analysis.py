"""Every group of a data set, fitted every way, in one batch."""

from dataclasses import fields, replace
from typing import Any

import numpy as np

from workbench.commands.inputs.request import Request
from workbench.core import Statistics
from workbench.core.arrays.randomness import stream
from workbench.core.arrays.records import concatenate, single
from workbench.core.parameters import column_names
from workbench.data.sources import Given
from workbench.measures.trial import Case
from workbench.methods.bayes import BAYES, BayesFit
from workbench.methods.density import DensityFit
from workbench.methods.given import given_method
from workbench.methods.mcmc.sampling import MCMC, McmcFit, sampler_of
from workbench.methods.method import Fit, Method, choose_methods
from workbench.methods.ml import ML, MlFit
from workbench.text.progress import LOG, Progress
from workbench.verdicts.sampler.check import check_chains
from workbench.verdicts.sampler.check_outcome import Check

from .answers import (
    Answer,
    BayesAnswer,
    BayesSummary,
    DensityAnswer,
    McmcAnswer,
    McmcSummary,
    MlAnswer,
    MlSummary,
    Summary,
)
from .options import FitOptions
from .posterior import Posterior

MORE_DRAWS = (1, 4, 16)
"""Multiples of the requested draws, tried in turn until the check has the power for a verdict."""
MOST_EXTRA_DRAWS = 2**24
SLOW_TO_CHECK = 2000


class Analysis:
    def __init__(self, request: Request, options: FitOptions, among: int) -> None:
        self.among = among
        """The number of groups in the whole fit, of which this may have only one."""
        self.request, self.options = request, options
        model, dataset = request.family, request.dataset
        methods = choose_methods(model, options.methods)
        if dataset.is_empty and not options.methods:
            methods = tuple(method for method in methods if method != ML)
        self.point = given_method(request.given) if request.given else ML
        """What gives the parameters one value each."""
        self.case = Case(
            options,
            model,
            Given(),
            dataset.origin,
            sizes=(),
            unit=dataset.unit,
            categories=dataset.categories,
            priors=request.priors,
            methods=(self.point,) if request.given else methods,
        )
        if options.figures or options.over or options.at or options.steps:
            from .chosen_figures import chosen_figures  # which loads every view

            chosen_figures(self.case, options)  # refuses a bad request before any fitting
        options.check_questions(model)
        self.samples, self.columns = list(dataset.samples.values()), column_names(model.parameters)
        self.data: Statistics = concatenate([sample.statistics(model) for sample in self.samples])
        self.problem = self.case.problem(self.data, stream(options.seed, "mcmc"))
        self.checks: dict[int, Check] = {}
        self.judged: dict[int, tuple[Any, ...]] = {}
        """The agreement of each batch of groups, by its first."""
        if MCMC in self.case.methods:
            self._sample()

    @property
    def fits(self) -> dict[str, Fit]:
        return {method.name: self.problem.solved(method) for method in self.case.methods}

    def asked[F: Fit](self, method: Method[F]) -> F | None:
        return self.problem.solved(method) if method in self.case.methods else None

    def _sample(self) -> None:
        from workbench.studies.memory import memory_for_draws, require_memory

        mcmc, series = self.options.mcmc, len(self.samples) * len(self.columns)
        advice = "--draws, or leave out mcmc with --methods ml,bayes"
        require_memory(memory_for_draws(series, mcmc), "The draws", advice)
        for draws in (mcmc.draws * multiple for multiple in MORE_DRAWS):
            if draws > mcmc.draws and series * mcmc.chains * draws > MOST_EXTRA_DRAWS:
                break
            self.problem = replace(self.problem, tuning=replace(mcmc.tuning, draws=draws))
            if BAYES.applies(self.case.model):
                self.problem.solved(MCMC)
                exact = self.problem.solved(BAYES)
                if len(self.columns) > SLOW_TO_CHECK:
                    LOG.info(f"Checking the draws of {len(self.columns):,} parameters.")
                progress = Progress("Checking the draws")
                for at in np.flatnonzero(exact.status.equals("ok")).tolist():
                    progress.reach(at / len(self.samples))
                    self.checks[at] = self._check(at, mcmc.alpha)
            # Only the ESS decides this, never what the check found.
            if all(check.powerful[0] or check.lumped[0] for check in self.checks.values()):
                break
        # Some group of many would fail by chance, so a failure must hold at its share of alpha.
        for at in [at for at, check in self.checks.items() if check.finding[0] and self.among > 1]:
            self.checks[at] = self._check(at, mcmc.alpha / self.among)

    def _check(self, index: int, alpha: float) -> Check:
        chains, exact = self.problem.solved(MCMC).chains, self.problem.solved(BAYES).posterior
        return check_chains(single(chains, index), single(exact, index), alpha)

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

    def answer(self, fit: Fit, index: int) -> Answer:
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
                    sampler=sampler_of(model).name,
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
