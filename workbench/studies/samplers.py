"""Samplers side by side, each held against the exact posterior."""

from collections.abc import Iterator

from workbench.core import Exact, InputError
from workbench.measures.distances import total_variation
from workbench.methods.bayes import fit_bayes
from workbench.methods.trace import to_netcdf
from workbench.store.stored import trace_file

from .cases import Case, Finder
from .config import Names, Replicates
from .pictures import Pictures
from .sampler_study import SamplerConfig, SamplerStudy
from .scoring import CHAIN_MEASURES, CHECK_MEASURES, score, score_sampler, scoring_measures
from .study import Output, Task
from .ways import Ways


class SamplersConfig(SamplerConfig):
    samplers: Names = ("nutpie", "nuts", "metropolis", "slice", "smc", "advi")
    replicates: Replicates = 2


class Samplers(SamplerStudy[SamplersConfig]):
    config_type = SamplersConfig
    views = ("curve", "posterior")

    def __init__(self, case: Case[SamplersConfig], finder: Finder) -> None:
        super().__init__(case, finder)
        if not isinstance(case.family, Exact):
            raise InputError(
                f'{case.family.name} has no exact posterior. Use kind = "calibration".'
            )
        self.exact, self.source = case.family, case.required_source()
        for replicate in range(0 if self.prior.proper()[0] else self.config.replicates):
            smallest = self.reduce([self.source.observations(replicate, self.config.sizes[0])])
            if not self.exact.posterior(self.prior.for_data(smallest), smallest).proper()[0]:
                raise InputError(
                    "The posterior is improper at the smallest size. Raise it, or give a proper "
                    "prior."
                )

    def measures(self) -> list[str]:
        own = ["tv_to_bayes", "seconds", "ess_per_second"]
        return [*scoring_measures(self.case), *CHAIN_MEASURES, *CHECK_MEASURES, *own]

    def tasks(self) -> Iterator[Task]:
        for variant in range(len(self.methods)):
            yield from self.tiled(1, variant)

    def run(self, task: Task) -> Output:
        method, n = self.methods[task.variant], self.config.sizes[task.positions.start]
        samples = [self.source.observations(task.replicates.start, n)]
        data = self.reduce(samples)
        fit, seconds = self.sample_each(task, samples, data)
        exact = fit_bayes(self.exact, self.prior, data, self.config.level)
        measures = score(self.case, task, data, fit) | score_sampler(
            fit, exact.posterior, self.config.mcmc.alpha
        )
        measures |= {
            "tv_to_bayes": total_variation(fit.predictive, exact.predictive),
            "seconds": seconds,
            "ess_per_second": fit.by_parameter["ess_bulk"].min(axis=1) / seconds,
        }
        pictures, traces = Pictures(self.family), {}
        if task.first_replicates():
            pictures.add_posteriors(
                n, Ways(None, None if task.variant else exact, fit), 0, sampler=method
            )
            traces[trace_file(task.case, method, n)] = to_netcdf(fit, 0)
        return Output(self.table(task, method, fit.status, measures), pictures.table(), traces)
