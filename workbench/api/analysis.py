"""Every group of a data set, fitted every way, in one batch."""

from dataclasses import replace
from typing import Any

import numpy as np
from pydantic import field_validator

from workbench.core import Exact, Sampleable, Statistics
from workbench.core.family import single
from workbench.core.fit import Fit
from workbench.core.parameters import column_names
from workbench.core.randomness import stream
from workbench.core.records import concatenate, take
from workbench.data.settings import Label, NumberList, Settings
from workbench.measures.agreement import Criteria, judge_agreement, mass_outside
from workbench.measures.check import check_chains
from workbench.measures.check_outcome import Check
from workbench.measures.misfit import Misfit, Scrutiny, can_misfit, find_misfits
from workbench.measures.projection import project_agreement_size
from workbench.methods.bayes import BayesFit, fit_bayes
from workbench.methods.mcmc import SAMPLER, McmcFit, fit_mcmc
from workbench.methods.ml import fit_ml
from workbench.studies.config import McmcTable, Names, Probability, Seed, known_methods
from workbench.studies.memory import memory_for_draws, require_memory
from workbench.studies.ways import Ways, choose_methods

from . import questions
from .answers import (
    AgreementAnswer,
    Alternative,
    Answer,
    BayesAnswer,
    BayesSummary,
    McmcAnswer,
    McmcSummary,
    MlAnswer,
    MlSummary,
    Summary,
)
from .posterior import Posterior
from .request import Request

MORE_DRAWS = (1, 4, 16)
"""Multiples of the requested draws, tried in turn until the check has the power for a verdict."""
MOST_EXTRA_DRAWS = 2**24


class FitOptions(Settings):
    methods: Names | None
    seed: Seed
    level: Probability
    tolerance: Probability
    above: NumberList
    below: NumberList
    threshold: dict[str, NumberList]
    baseline: Label | None
    compare: str | None
    lower_is_better: bool
    mcmc: McmcTable

    _known_methods = field_validator("methods")(known_methods)

    @property
    def criteria(self) -> Criteria:
        return Criteria(self.tolerance, self.above, self.below)

    @property
    def thresholds(self) -> list[tuple[str, float]]:
        return [(column, value) for column, values in self.threshold.items() for value in values]


class Analysis:
    def __init__(self, request: Request, options: FitOptions) -> None:
        self.request, self.options = request, options
        family, prior = request.family, request.prior
        methods = choose_methods(family, options.methods)
        questions.check_questions(family, options.criteria, options.thresholds)
        self.samples = list(request.dataset.samples.values())
        self.data: Statistics = concatenate([sample.statistics(family) for sample in self.samples])
        self.columns = column_names(family.parameters)
        self.ml = fit_ml(family, self.data, options.level)
        self.exact: BayesFit | None = None
        if isinstance(family, Exact) and prior is not None and methods != ("ml",):
            self.exact = fit_bayes(family, prior, self.data, options.level)
        self.checks: dict[int, Check] = {}
        self.ways = Ways(
            self.ml if "ml" in methods else None,
            self.exact if "bayes" in methods else None,
            self._sample() if "mcmc" in methods else None,
        )

    def _sample(self) -> McmcFit:
        family, prior, options = self.request.family, self.request.prior, self.options
        assert isinstance(family, Sampleable)
        assert prior is not None
        series = len(self.samples) * len(self.columns) * options.mcmc.chains
        needed = memory_for_draws(len(self.samples) * len(self.columns), options.mcmc)
        require_memory(needed, "The draws", "--draws, or leave out mcmc with --methods ml,bayes")
        rng = stream(options.seed, "mcmc")
        for multiple in MORE_DRAWS:
            tuning = replace(options.mcmc.tuning, draws=options.mcmc.draws * multiple)
            if multiple > 1 and series * tuning.draws > MOST_EXTRA_DRAWS:
                break
            fit = fit_mcmc(family, prior, self.data, options.level, tuning, rng)
            self.checks = {
                index: check_chains(
                    single(fit.chains, index),
                    single(self.exact.posterior, index),
                    options.mcmc.alpha,
                )
                for index in range(len(self.samples))
                if self.exact and self.exact.status[index].name == "ok"
            }
            # Only the ESS decides this, never what the check found.
            if all(check.powerful[0] or check.lumped[0] for check in self.checks.values()):
                break
        return fit

    def _common(self, fit: Fit, index: int, summary: type) -> dict[str, Any]:
        rows = {key: table[index].tolist() for key, table in fit.by_parameter.items()}
        return {
            "status": fit.status[index].name,
            "reason": fit.status[index].reason,
            "parameters": {
                column: summary(**{key: row[at] for key, row in rows.items()})
                for at, column in enumerate(self.columns)
            },
            "predictive": take(fit.predictive, index),
        }

    def answers(self, index: int) -> dict[str, Answer[Any]]:
        answers: dict[str, Answer[Any]] = {}
        family = self.request.family
        if ml := self.ways.ml:
            answers["ml"] = MlAnswer(
                **self._common(ml, index, MlSummary),
                interval=ml.estimate.interval,
                search=ml.estimate.searches[index] if ml.estimate.searches else None,
                log_likelihood=float(ml.overall["log_likelihood"][index]),
            )
        if bayes := self.ways.bayes:
            posterior = Posterior(family, single(bayes.posterior, index))
            answers["bayes"] = BayesAnswer(
                **self._common(bayes, index, BayesSummary),
                posterior=posterior,
                description=repr(posterior) if bayes.status[index].name == "ok" else None,
                log_evidence=float(bayes.overall["log_evidence"][index]),
            )
        if mcmc := self.ways.mcmc:
            check = self.checks.get(index)
            answers["mcmc"] = McmcAnswer(
                **self._common(mcmc, index, McmcSummary),
                sampler=SAMPLER,
                check=check.verdict(0) if check else None,
                check_reason=check.reason(0, column_names(family.free_parameters))
                if check
                else None,
                chains=mcmc.chains.draws.shape[2],
                draws=mcmc.chains.draws.shape[3],
                retries=int(np.nan_to_num(mcmc.overall["retries"][index])),
                stack_divergences=int(np.nan_to_num(mcmc.overall["stack_divergences"][index])),
                source=(mcmc, index),
            )
        return answers

    def agreement(self, index: int) -> AgreementAnswer | None:
        family, prior, criteria = self.request.family, self.request.prior, self.options.criteria
        if not (self.ways.ml and self.ways.bayes and isinstance(family, Exact) and prior):
            return None
        bayes, rng = self.ways.bayes, stream(self.options.seed, "agreement")
        plug_in, predictive = single(self.ml.predictive, index), single(bayes.predictive, index)
        draws = max(2**14 // family.dimension, 64)
        verdict = judge_agreement(
            family,
            single(bayes.posterior, index),
            plug_in,
            predictive,
            criteria,
            rng,
            rounds=(draws,),
            measure_all=True,
        )
        agree, size = bool(verdict.agree[0]), None
        if bayes.status[index].name == "ok":
            data = single(self.data, index)
            size = project_agreement_size(family, prior.for_data(data), data, agree, criteria, rng)
        return AgreementAnswer(
            agree=agree,
            total_variation=float(verdict.total_variation[0]),
            tolerance=criteria.tolerance,
            n=size,
            outside_99=float(mass_outside(plug_in, predictive)[0]),
            largest_mismatch=float(verdict.mismatch[0]),
            expected_total_variation=float(verdict.spread[0]),
        )

    def misfits(self, index: int) -> list[Misfit]:
        if not can_misfit(self.ml.predictive, self.ml.status[index].name):
            return []
        sample, dataset = self.samples[index], self.request.dataset
        return find_misfits(
            take(self.ml.predictive, index),
            sample.observations,
            sample.weights,
            Scrutiny(self.options.level, looks=len(self.samples)),
            columns=dataset.categories,
            batches=dataset.batches.get(list(dataset.samples)[index]),
        )

    def quantities(self, index: int) -> dict[str, dict[str, Summary]]:
        return questions.quantities(self.request, self.ways, index, self.options.level)

    def alternatives(self, index: int) -> dict[str, Alternative]:
        return questions.alternatives(self.request, self.samples[index])
