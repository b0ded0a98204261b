"""One sample's posterior under each of several priors."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from workbench.measures.trial import Case
from workbench.store.case_result import CaseResult
from workbench.views.canvas import Drawing, Figure, wrapped_grid
from workbench.views.looks import TRUTH, axis_label, density_ceiling, line_look, literal, other_look
from workbench.views.view import VIEWS, FigureTable, Scene, View, case_by_case

from .marginals import POINTS, shown_columns
from .posterior import chosen_parameters


def store(scene: Scene) -> None:
    priors = {name: prior.for_data(scene.data) for name, prior in scene.trial.case.priors.items()}
    posteriors = {name: scene.model.posterior(prior, scene.data) for name, prior in priors.items()}
    before, after = (
        {name: belief for name, belief in beliefs.items() if belief.proper()[0]}
        for beliefs in (priors, posteriors)
    )
    for column in shown_columns(scene.model) if after else ():
        spans = [column.span(belief) for belief in after.values()]
        whole = float(np.min(spans)), float(np.max(spans))
        x = np.unique([np.linspace(*span, POINTS) for span in [whole, *spans]])
        for view, beliefs in [("priors", after), ("before", before)]:
            for name, belief in beliefs.items():
                scene.curves.add(scene.n, view, column.name, name, x, column.law(belief).pdf(x))


def _figure(case: CaseResult, parameters: list[str]) -> Figure:
    figure, axes = wrapped_grid(len(parameters))
    for ax, parameter in zip(axes, parameters, strict=True):
        curves = case.curves.where(parameter=parameter)
        after, before = curves.where(view="priors"), curves.where(view="before")
        for position, curve in enumerate(after):
            style = other_look(position, marker="")
            ax.plot(*curve.xy, label=literal(curve.series, 40), **style)
            for prior in before.where(series=curve.series):
                ax.plot(*prior.xy, color=style["color"], linewidth=0.7)
        if before:
            ax.plot([], [], color=TRUTH, linewidth=0.7, label="thin: the prior")
        for mark in curves.where(view="posterior", series="ml"):
            ax.axvline(mark.x[0], label="ML estimate", **line_look("ml"))
        ax.set(xlabel=axis_label(case.record, parameter), ylabel="density")
        ax.set_ylim(0, density_ceiling(after))
        ax.locator_params(nbins=5)
    return figure


@case_by_case
def drawings(case: CaseResult, spec: FigureTable) -> Iterator[Drawing]:
    yield Drawing(
        "priors",
        "The posterior under each prior",
        "The exact posterior under each prior. A thin line is the prior, if it is proper.",
        partial(_figure, case, chosen_parameters(case, spec)),
    )


def applies(case: Case) -> bool:
    return len(case.priors) > 1


VIEWS.add(View("priors", drawings, store, applies, "one fit under several priors"))
