"""The `calibration` kind."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any, cast

from workbench.core import InputError, Parametric
from workbench.data.sources import FromPrior, Given
from workbench.measures.trial import Case
from workbench.methods.bayes import BAYES
from workbench.methods.mcmc.sampling import MCMC, sampler_of
from workbench.methods.method import Method
from workbench.store.case_result import CaseResult
from workbench.studies.cases.builder import Finder
from workbench.studies.config import Replicates
from workbench.studies.samplers.shared import SamplerConfig, SamplerStudy
from workbench.studies.tasks import ONE_BY_ONE, Width, fits_at_once
from workbench.text.wording import method_name
from workbench.views.canvas import Drawing
from workbench.views.looks import method_look
from workbench.views.view import MOST_PICTURED_CASES, FigureTable, View, case_by_case

from .findings import calibration_findings, calibration_of, ranks_of


class CalibrationConfig(SamplerConfig):
    replicates: Replicates = 1000


@case_by_case
def _rank_drawings(case: CaseResult, spec: FigureTable) -> Iterator[Drawing]:
    from workbench.views._arviz import ranks_figure

    caption = (
        "ArviZ's rank ECDF less the uniform one. A right sampler stays near zero: a hump means a "
        "shift and an S a wrong spread. The p-values on the panels are ArviZ's, each on its own."
    )
    sizes = spec.sizes or case.record.sizes[:MOST_PICTURED_CASES]
    for method, n in product(spec.methods or case.methods, sizes):
        found = calibration_of(case, method, [n])
        doubt = "may not be" if found.suspect else "look like"
        claim = "are not" if found.verdict == "fail" else doubt
        title = f"At n = {n:,}, the ranks under {method_name(method)} {claim} a right sampler's"
        ranks = {name: each[0] for name, each in ranks_of(case, method, n).items()}
        colour = method_look(method, case.methods)["color"]
        yield Drawing("ranks", title, caption, partial(ranks_figure, ranks, colour))


class Calibration(SamplerStudy[CalibrationConfig]):
    config_type = CalibrationConfig
    default_views = (View("ranks", _rank_drawings),)
    only_measures = ("covered", "rank", "likelihood_rank", "variance")
    findings = staticmethod(calibration_findings)

    def prepared(self, case: Case, finder: Finder) -> Case:
        case = super().prepared(case, finder)
        if not (isinstance(case.source, Given) or case.source.draws_truths):
            raise InputError(
                "Calibration draws its truths from the prior. Remove [truth] or [data]."
            )
        if BAYES.applies(case.model):
            # A default that gives way to the data may still be a distribution before there are any.
            nothing = case.model.no_data(1)
            case = replace(case, priors={k: v.for_data(nothing) for k, v in case.priors.items()})
        if not (case.prior and case.prior.proper()[0]):
            raise InputError(
                "Calibration draws its truths from the prior, so it needs a fixed, proper one. "
                "Give [model] a prior with keys."
            )
        source = FromPrior(cast(Parametric[Any], case.model), case.prior, self.config.seed)
        stacked = replace(MCMC, name=sampler_of(case.model).name)
        return replace(
            case,
            source=case.source if case.source.draws_truths else source,
            origin="each parameter drawn from the prior",
            methods=tuple(stacked if method == stacked else method for method in case.methods),
        )

    def width(self, method: Method[Any]) -> Width:
        return fits_at_once(self.case) if method.fit is MCMC.fit else lambda n: ONE_BY_ONE
