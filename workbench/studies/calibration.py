"""Simulation-based calibration: a true value drawn from the prior ranks uniformly among the draws
of a right sampler. It needs no exact posterior."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from workbench.core import Array, Exact, InputError, Sampleable, Statistics, Values
from workbench.core.family import no_data
from workbench.core.fit import Chains
from workbench.core.parameters import to_columns
from workbench.core.randomness import stream
from workbench.core.records import concatenate, take
from workbench.data.sources import draw_in_order
from workbench.measures.uniformity import RANKED_DRAWS, rank_among
from workbench.methods.mcmc import SAMPLER, fit_mcmc
from workbench.methods.trace import to_netcdf
from workbench.store.curves import Curves
from workbench.store.stored import trace_file

from .cases import Case, Finder
from .config import Replicates
from .sampler_study import SamplerConfig, SamplerStudy
from .scoring import CHAIN_MEASURES
from .study import Output, Task


class CalibrationConfig(SamplerConfig):
    replicates: Replicates = 1000


class Calibration(SamplerStudy[CalibrationConfig]):
    config_type = CalibrationConfig
    views = ("curve", "ranks")

    def __init__(self, case: Case[CalibrationConfig], finder: Finder) -> None:
        super().__init__(case, finder)
        if case.source is not None:
            raise InputError(
                "Calibration draws its truths from the prior. Remove [truth] or [data]."
            )
        if isinstance(self.family, Exact):
            # A default that gives way to the data may still be a distribution before there are any.
            self.prior = self.prior.for_data(no_data(self.family, 1))
        if not self.prior.proper()[0]:
            raise InputError(
                "Calibration draws its truths from the prior, so it needs a fixed, proper one. "
                "Give [model] a prior with keys."
            )

    def measures(self) -> list[str]:
        return [*CHAIN_MEASURES, "estimate", "covered", "rank"]

    def tasks(self) -> Iterator[Task]:
        for variant, method in enumerate(self.methods):
            yield from self.tiled(self.stack_width() if method == SAMPLER else 25, variant)

    def _simulate(self, replicate: int, n: int) -> tuple[Values, Array]:
        truth = take(self.prior.sample(stream(self.config.seed, "truth", replicate), 1), 0)
        law = take(self.family.distribution(truth), 0)
        return truth, draw_in_order(law, n, self.config.seed, replicate)

    def run(self, task: Task) -> Output:
        method, sizes = self.methods[task.variant], task.sizes(self.config)
        replicates = list(task.replicates) * len(task.positions)
        truths, samples = zip(*map(self._simulate, replicates, sizes), strict=True)
        truth, data = concatenate(truths), self.reduce(samples)
        if method == SAMPLER and isinstance(self.family, Sampleable):
            rng = stream(self.config.seed, "mcmc", *task.place)
            fit = fit_mcmc(
                self.family, self.prior, data, self.config.level, self.config.mcmc.tuning, rng
            )
        else:
            fit = self.sample_each(task, list(samples), data)[0]
        target = to_columns(self.family.parameters, truth)
        covered = (fit.by_parameter["lower"] <= target) & (target <= fit.by_parameter["upper"])
        measures = fit.by_parameter | fit.overall | {"covered": covered}
        measures |= self._ranks(task, fit.chains, truth, data)
        traces = {
            trace_file(task.case, method, sizes[at]): to_netcdf(fit, at)
            for at in task.first_replicates()
        }
        return Output(self.table(task, method, fit.status, measures), Curves().table(), traces)

    def _ranks(
        self, task: Task, chains: Chains, truth: Values, data: Statistics
    ) -> dict[str, Array]:
        """The log-likelihood is ranked too: it exposes
        a sampler that ignores the data, which the parameters' ranks cannot."""
        rng = stream(self.config.seed, "ranks", *task.place)
        draws = take(
            chains.values_by_draw(), np.s_[:: max(chains.pooled.shape[-1] // RANKED_DRAWS, 1)]
        )
        rank = partial(rank_among, rng=rng)
        free = self.family.free_parameters
        return {
            "rank": rank(to_columns(free, draws), to_columns(free, truth)),
            "likelihood_rank": rank(*(self.family.log_likelihood(v, data) for v in (draws, truth))),
        }
