"""Each parameter's log-likelihood below its peak, with the others at their best."""

from functools import partial

from scipy.special import ndtri

from workbench.core import Family
from workbench.measures.trial import Case
from workbench.methods.ml import ML
from workbench.store.case_result import CaseResult
from workbench.store.manifest import CaseRecord
from workbench.store.tables.curves import Curve
from workbench.text.wording import percent
from workbench.views.canvas import Drawing, Figure, wrapped_grid
from workbench.views.looks import THEORY, axis_label, line_look
from workbench.views.view import VIEWS, FigureTable, Scene, View, size_by_size

from .marginals import log_profile, shown_columns
from .posterior import chosen_parameters


def store(scene: Scene) -> None:
    for column in shown_columns(scene.model):
        if profile := log_profile(scene, column, 1.6):
            scene.curves.add(scene.n, "profile", column.name, "ml", *profile)


def _figure(record: CaseRecord, curves: list[Curve]) -> Figure:
    figure, axes = wrapped_grid(len(curves))
    drop = ndtri((1 + record.level) / 2) ** 2 / 2
    for ax, curve in zip(axes, curves, strict=True):
        ax.plot(*curve.xy, label="profile log-likelihood", **line_look("ml"))
        ax.axhline(-drop, label=f"{percent(record.level, 6)} likelihood-ratio cut", **THEORY)
        ax.set(
            xlabel=axis_label(record, curve.parameter),
            ylabel="log-likelihood − its peak",
            ylim=(-2.6 * drop, 0.15 * drop),
        )
        ax.locator_params(axis="x", nbins=5)
    return figure


@size_by_size
def drawings(case: CaseResult, spec: FigureTable, n: int) -> Drawing:
    parameters, stored = chosen_parameters(case, spec), spec.curves_of(case).drawn().where(n=n)
    return Drawing(
        "profile",
        f"The likelihood at n = {n:,}",
        "The log-likelihood below its peak, with the other parameters at their best for each "
        "value.",
        partial(_figure, case.record, [c for c in stored if c.parameter in parameters]),
    )


def applies(case: Case) -> bool:
    return ML in case.methods and isinstance(case.model, Family)


NEEDS = "an ML estimate in closed form, with a finite likelihood"
VIEWS.add(View("profile", drawings, store, applies, NEEDS))
