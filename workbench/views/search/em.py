"""EM's steps: each component's density in one column, or its ellipse in the first two."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from workbench.core import MultivariateNormal, Univariate
from workbench.core.arrays.records import take
from workbench.core.iterative import Iterative
from workbench.measures.trial import Case
from workbench.methods.ml import ML
from workbench.store.case_result import CaseResult
from workbench.store.manifest import CaseRecord
from workbench.store.tables.curves import Curves
from workbench.text.wording import number
from workbench.views.canvas import Drawing, Figure, add_legend, wrapped_grid
from workbench.views.looks import CLASS_COLOURS, TRUTH, coordinate_labels, line_look, literal
from workbench.views.parameters.marginals import POINTS
from workbench.views.view import VIEWS, FigureTable, Scene, View, case_by_case

NEEDS = "the ml method and a model that is fitted by EM"
ANGLES = np.linspace(0, 2 * np.pi, 65)
TWO_SD = 2 * np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])


def fitted_by_em(case: Case) -> bool:
    return ML in case.methods and isinstance(case.model, Iterative)


def store(scene: Scene) -> None:
    if not scene.answer(ML) or not (climb := scene.model.longest_climb(scene.data.samples[0])):
        return
    add, last = partial(scene.curves.add, scene.n, "em"), len(climb.path) - 1
    add("log-likelihood", "ml", np.arange(len(climb.path)), climb.log_likelihoods)
    observations = scene.sample().observations
    usual = 0, 1, 3, max(last // 3, 5), last
    for step in sorted({min(s, last) for spec in scene.asked("em") for s in spec.steps or usual}):
        law, shown = take(scene.model.distribution(climb.path[step]), 0).shown(observations)
        for label, (weight, part) in enumerate(law.parts(), 1):
            if isinstance(part, MultivariateNormal):
                add(f"step {step}", str(label), *part.marginal([0, 1]).transport(TWO_SD).T)
            elif isinstance(part, Univariate) and not part.discrete:
                x = np.linspace(np.nanmin(shown), np.nanmax(shown), POINTS)
                add(f"step {step}", str(label), x, weight * part.pdf(x))


def _figure(record: CaseRecord, curves: Curves) -> Figure:
    own = curves.where(view="em")
    figure, (*axes, last) = wrapped_grid(len(own.parameters()))
    names = coordinate_labels(record) or [literal(record.unit or "value", 30), "density"]
    for ax, step in zip(axes, own.parameters()[1:], strict=True):
        for data in curves.where(view="predictive", series="data"):
            if record.geometry == "contours":
                ax.plot(*data.xy, ".", color=TRUTH, markersize=2.5)
            else:
                ax.fill(*data.xy, color="#dddddd", linewidth=0)
        for position, part in enumerate(own.where(parameter=step)):
            label = f"component {part.series}" + ", at 2 sd" * (record.geometry == "contours")
            ax.plot(*part.xy, color=CLASS_COLOURS[position % len(CLASS_COLOURS)], label=label)
        if ax is not axes[0]:
            ax.sharex(axes[0])
            ax.sharey(axes[0])
        ax.set(title=step, xlabel=names[0], ylabel=names[1])
    last.plot(*own[0].xy, **line_look("ml"))
    last.set(xlabel="step", ylabel="log-likelihood")
    last.locator_params(axis="x", integer=True, nbins=5)
    axes[0].autoscale()
    add_legend(figure)
    return figure


@case_by_case
def drawings(case: CaseResult, spec: FigureTable) -> Iterator[Drawing]:
    for n in spec.sizes or case.record.sizes[-1:]:
        for heights in case.curves.where(view="em", parameter="log-likelihood", n=n):
            first, last = (number(heights.y[at], 5).replace("-", "−") for at in (0, -1))
            yield Drawing(
                "em",
                f"EM raises the log-likelihood at every step, from {first} to {last}",
                "The worst of the starts that soon reach the estimate. In the plane, "
                "components are drawn at two sd.",
                partial(_figure, case.record, case.curves.where(n=n)),
            )


VIEWS.add(View("em", drawings, store, fitted_by_em, NEEDS))
