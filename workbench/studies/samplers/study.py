"""The `samplers` kind."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, Literal

import numpy as np

from workbench.core import InputError
from workbench.measures.trial import Case
from workbench.methods.bayes import BAYES, has_posterior
from workbench.methods.mcmc.model import with_fast_density
from workbench.methods.mcmc.others import SAMPLERS
from workbench.methods.method import Problem
from workbench.store.case_result import CaseResult
from workbench.store.manifest import CaseRecord
from workbench.store.tables.curves import Curves
from workbench.studies.cases.builder import Finder
from workbench.studies.config import Replicates
from workbench.text.wording import method_name
from workbench.views.canvas import Drawing, Figure, wrapped_grid
from workbench.views.looks import axis_label, literal
from workbench.views.marks import same_heights
from workbench.views.parameters.posterior import add_draws, add_exact, chosen_parameters
from workbench.views.parameters.posterior_panel import draw_posterior
from workbench.views.view import FigureTable, Scene, View, case_by_case

from .findings import sampler_findings, samplers_table
from .shared import SamplerConfig, SamplerStudy


class SamplersConfig(SamplerConfig):
    replicates: Replicates = 2
    pymc_model: Literal["textbook", "fast"] | None = None
    """By default the textbook one, where the family has it."""


def _store(scene: Scene) -> None:
    (sampler,) = scene.trial.methods
    if sampler == scene.trial.case.methods[0]:
        add_exact(scene, scene.trial.solved(BAYES).posterior)
    add_draws(scene, sampler)


def _figure(record: CaseRecord, curves: Curves, methods: Sequence[str]) -> Figure:
    figure, axes = wrapped_grid(len(methods), sharex=True)
    for ax, method in zip(axes, methods, strict=True):
        draw_posterior(ax, Curves(curves.where(series="bayes") + curves.where(series=method)))
        ax.set(
            title=literal(method_name(method), 40),
            xlabel=axis_label(record, curves[0].parameter),
            ylabel="posterior density",
        )
        ax.tick_params(labelbottom=True)
    same_heights(axes)
    return figure


@case_by_case
def _drawings(case: CaseResult, spec: FigureTable) -> Iterator[Drawing]:
    """Each sampler's draws over the exact posterior."""
    curves, methods = spec.curves_of(case), spec.methods or case.methods
    n, parameter = spec.sizes_of(curves)[0], chosen_parameters(case, spec)[-1]
    fits = {method: case.fits(method, ["ks_to_bayes"]) for method in methods}
    errors = {m: np.nan_to_num(own["ks_to_bayes"][own["n"] == n][0]) for m, own in fits.items()}
    worst = method_name(max(errors, key=lambda method: errors[method]))
    yield Drawing(
        "posterior",
        f"In this sample of {n:,}, {worst} strays furthest from the exact posterior",
        f"Each sampler's draws of {parameter}, for replicate 0.",
        partial(_figure, case.record, curves.where(n=n, parameter=parameter), methods),
    )


class Samplers(SamplerStudy[SamplersConfig]):
    config_type = SamplersConfig
    also_sampled = ("nutpie", "nuts", "metropolis", "slice", "smc", "advi")
    default_views = (View("posterior", _drawings, _store),)
    default_curves = ("ks_to_bayes", "ess_per_second")
    findings = staticmethod(sampler_findings)
    overview = staticmethod(samplers_table)

    def on_textbook_model(self, model: Any) -> bool:
        has_one = model.has_textbook_model
        if self.config.pymc_model == "textbook" and not has_one:
            raise InputError(
                f"{model.name} has no textbook_model. Write one, or remove the key pymc_model."
            )
        if self.config.pymc_model == "fast":
            with_fast_density(model)
        return has_one and self.config.pymc_model != "fast"

    def record(self) -> CaseRecord:
        record = super().record()
        if any(method.name in SAMPLERS for method in self.case.methods):
            record.pymc_model = "textbook" if self.on_textbook_model(self.case.model) else "fast"
        return record

    def prepared(self, case: Case, finder: Finder) -> Case:
        case, replicates = super().prepared(case, finder), range(self.config.replicates)
        if not BAYES.applies(case.model):
            raise InputError(f'{case.model.name} has no exact posterior. Use kind = "calibration".')
        rows = np.array([case.source.observations(each, case.sizes[0]) for each in replicates])
        if not has_posterior(
            Problem(case.model, case.source.reduced(case.model, rows), case.prior)
        ).all():
            raise InputError(
                "The posterior is improper at the smallest size. Raise it, or give a proper prior."
            )
        return case
