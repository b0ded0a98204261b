"""ML, exact Bayes and MCMC on growing samples."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from pydantic import Field, field_validator

from workbench.core import Array, Exact, Sampleable, Statistics, quietly
from workbench.core.density import Density
from workbench.core.randomness import stream
from workbench.core.records import take
from workbench.measures.agreement import judge_agreement, mass_outside
from workbench.measures.distances import total_variation
from workbench.measures.normal_limit import distance_to_normal
from workbench.methods.bayes import BayesFit, fit_bayes
from workbench.methods.mcmc import SAMPLER, McmcFit, fit_mcmc
from workbench.methods.ml import MlFit, fit_ml
from workbench.methods.trace import to_netcdf
from workbench.store.stored import trace_file

from .cases import Case, Finder
from .config import AgreementTable, Config, Names, known_methods
from .density_study import DensityStudy
from .family_study import FamilyStudy
from .pictures import Pictures, pictured_positions
from .predictive_pictures import add_predictives
from .scoring import CHAIN_MEASURES, CHECK_MEASURES, score, score_sampler, scoring_measures
from .search_pictures import add_search_pictures
from .study import Output, Study, Task
from .ways import Ways, choose_methods


class ConvergenceConfig(Config):
    methods: Names | None = None
    agreement: AgreementTable = Field(default_factory=AgreementTable)

    _known_methods = field_validator("methods")(known_methods)


class Convergence(FamilyStudy[ConvergenceConfig]):
    config_type = ConvergenceConfig
    views = ("curve", "posterior", "predictive", "steps", "plane", "em", "peaks", "hidden")

    def __init__(self, case: Case[ConvergenceConfig], finder: Finder) -> None:
        super().__init__(case, finder)
        self.source = case.required_source()
        self._methods = choose_methods(
            case.family,
            tuple(m for m in case.config.methods or () if m != "density" or not case.config.models)
            or None,
        )

    @classmethod
    def of_case(cls, case: Case[ConvergenceConfig], finder: Finder) -> Study[ConvergenceConfig]:
        return (
            DensityStudy(case, case.family)
            if isinstance(case.family, Density)
            else cls(case, finder)
        )

    @property
    def methods(self) -> tuple[str, ...]:
        return self._methods

    @property
    def samplers(self) -> tuple[str, ...]:
        return (SAMPLER,) if "mcmc" in self.methods else ()

    def measures(self) -> list[str]:
        own = {
            ("ml",): ["log_likelihood", "unbiased", "boundary"],
            ("bayes",): ["sd", "mode", "log_evidence"],
            ("ml", "bayes"): [
                "tv_to_bayes", "tv_to_normal", "gap_to_bayes", "outside_99", "agree",
                "loss_gap", "bayes_wins",
            ],
            ("mcmc",): [*CHAIN_MEASURES, *CHECK_MEASURES, "tv_to_bayes", "retries"],
        }  # fmt: skip
        ours = [
            name for needs, names in own.items() if {*needs} <= {*self.methods} for name in names
        ]
        return scoring_measures(self.case) + ours

    def has_variance(self, method: str, measure: str, n: int) -> bool:
        risk = method == "ml" and measure in ("kl", "loss_gap") and self.case.truth is not None
        return not risk or self.family.plug_in_risk_has_variance(n)

    def tasks(self) -> Iterator[Task]:
        return self.tiled(
            self.stack_width()
            if self.samplers
            else max(self.family.fits_at_once // len(self.columns), 1)
        )

    def data(self, task: Task) -> Statistics:
        return self.source.statistics(
            self.family, self.config.sizes, task.positions, task.replicates
        )

    def sample(self, task: Task, data: Statistics, purpose: str = "mcmc") -> McmcFit:
        assert isinstance(self.family, Sampleable)
        assert self.case.prior is not None
        rng = stream(self.config.seed, purpose, *task.place)
        tuning = self.config.mcmc.tuning
        return fit_mcmc(self.family, self.case.prior, data, self.config.level, tuning, rng)

    def run(self, task: Task) -> Output:
        family, prior, level = self.family, self.case.prior, self.config.level
        data = self.data(task)
        ml = fit_ml(family, data, level) if "ml" in self.methods else None
        exact = None
        if isinstance(family, Exact) and prior is not None and self.methods != ("ml",):
            exact = fit_bayes(family, prior, data, level)
        mcmc = self.sample(task, data) if self.samplers else None
        ways = Ways(ml, exact if "bayes" in self.methods else None, mcmc)

        measures = {
            method: score(self.case, task, data, fit) for method, fit in ways.fits().items()
        }
        if ml:
            measures["ml"]["boundary"] = ml.status.equals("boundary")
        if ml and ways.bayes:
            self._compare(task, data, ml, ways.bayes, measures)
        if mcmc and exact:
            measures["mcmc"]["tv_to_bayes"] = total_variation(mcmc.predictive, exact.predictive)
            measures["mcmc"] |= score_sampler(mcmc, exact.posterior, self.config.mcmc.alpha)

        tables = [self.table(task, m, fit.status, measures[m]) for m, fit in ways.fits().items()]
        traces = {
            trace_file(task.case, "mcmc", task.sizes(self.config)[index]): to_netcdf(mcmc, index)
            for index in task.first_replicates()
            if mcmc and mcmc.status[index].name != "undefined"
        }
        return Output(pl.concat(tables, how="diagonal"), self._pictures(task, data, ways), traces)

    @quietly
    def _compare(
        self,
        task: Task,
        data: Statistics,
        ml: MlFit,
        bayes: BayesFit,
        measures: dict[str, dict[str, Array]],
    ) -> None:
        rng = stream(self.config.seed, "measures", *task.place)
        criteria = self.config.agreement.criteria
        verdict = judge_agreement(
            self.family, bayes.posterior, ml.predictive, bayes.predictive, criteria, rng
        )
        measures["ml"] |= {
            "tv_to_bayes": verdict.total_variation,
            "gap_to_bayes": np.abs(ml.by_parameter["estimate"] - bayes.by_parameter["estimate"]),
            "outside_99": mass_outside(ml.predictive, bayes.predictive),
            "agree": verdict.agree,
        }
        for loss in {"kl", "log_loss"} & measures["ml"].keys():
            gap = measures["ml"][loss] - measures["bayes"][loss]
            measures["ml"] |= {"loss_gap": gap, "bayes_wins": (np.sign(gap) + 1) / 2}
        # At a boundary the normal has no width, and there is nothing to compare with.
        inside = np.flatnonzero(ml.status.equals("ok") & bayes.status.equals("ok"))
        measures["bayes"]["tv_to_normal"] = distance = np.full(task.fits, np.nan)
        posterior, estimate = take(bayes.posterior, inside), take(ml.estimate.values, inside)
        distance[inside] = distance_to_normal(
            self.family, posterior, estimate, take(data, inside), rng
        )

    def _pictures(self, task: Task, data: Statistics, ways: Ways) -> pl.DataFrame:
        pictures = Pictures(self.family, self.case.truth)
        views = {figure.view for figure in self.config.figures}
        shown = pictured_positions(self.config)
        for position, index in zip(task.positions, task.first_replicates(), strict=False):
            if position not in shown:
                continue
            n = self.config.sizes[position]
            pictures.add_posteriors(n, ways, index)
            add_predictives(pictures, n, ways, index, self.source.shown_sample(n))
            if views & {"em", "peaks", "hidden"}:
                one = take(data, slice(index, index + 1))
                add_search_pictures(
                    pictures, n, one, ways, index, self.source.observations(0, n), views
                )
            if "plane" in views and self.family.dimension > 1:
                pictures.add_plane(n, ways, index)
            if "steps" in views and self.family.dimension == 1 and position and self.case.prior:
                before = self.data(Task(task.case, range(position - 1, position), range(1)))
                after = take(data, slice(index, index + 1))
                pictures.add_step(n, self.case.prior.for_data(after), before, after)
        return pictures.table()
