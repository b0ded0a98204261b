"""A whole study in three panels: what one small sample says, what it predicts, and when the
methods come to agree."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from workbench.measures.trial import Case
from workbench.methods.bayes import BAYES
from workbench.methods.ml import ML
from workbench.store.case_result import CaseResult
from workbench.verdicts.agreement.criteria import agreement_size

from .canvas import Axes, Drawing, Figure, wrapped_grid
from .curve.figure import panels_of
from .curve.panel import draw_curves, finish_axes
from .looks import DATA, THEORY, literal
from .parameters.posterior import chosen_parameters, draw_column
from .predictive.panel import draw_predictive
from .view import VIEWS, FigureTable, View, case_by_case, one_sample

GAP = FigureTable(view="curve", measure="tv_to_bayes", theory=False)


def _legend_under(ax: Axes) -> None:
    handles, labels = ax.get_legend_handles_labels()
    entries = dict(zip(labels, handles, strict=True))
    ax.legend(
        entries.values(),
        entries,
        loc="upper left",
        bbox_to_anchor=(-0.08, -0.2),
        ncols=2,
        fontsize="small",
        columnspacing=1,
        handlelength=2.2,
    )


def _figure(case: CaseResult, parameter: str, n: int, agreed: int | None) -> Figure:
    record, curves = case.record, case.curves.where(n=n)
    figure, (belief, prediction, gap) = wrapped_grid(3)
    figure.set_size_inches(figure.get_size_inches() * [1.12, 1.18])
    draw_column(belief, record, curves, parameter)
    belief.set(
        title=literal(f"Given n = {n:,}, what is {record.named(parameter)}?", 50),
        ylabel="density",
    )
    for prior in curves.where(view="ingredients", parameter=parameter, series="prior"):
        (low, high), body = belief.get_xlim(), prior.x[prior.y > 0.4 * prior.y.max()]
        reach = np.clip(body, 1.5 * low - 0.5 * high, 1.5 * high - 0.5 * low)
        belief.set_xlim(reach.min(initial=low), reach.max(initial=high))
    draw_predictive(prediction, record, curves)
    prediction.set_title(literal(f"What will the next {record.observation} be?", 50))
    for panel in panels_of([case], GAP):
        draw_curves(gap, panel, GAP)
        finish_axes(gap, panel)
    gap.axhline(record.tolerance, label="tolerance", **THEORY)
    if agreed:
        gap.axvline(agreed, color=DATA, linewidth=1, label=f"agree from {agreed:,}")
    gap.set_title("How much data until they agree?")
    for ax in belief, prediction, gap:
        _legend_under(ax)
    return figure


@case_by_case
def drawings(case: CaseResult, spec: FigureTable) -> Iterator[Drawing]:
    posterior = spec.model_copy(update={"view": "posterior"})
    sizes, agree = posterior.sizes_of(posterior.curves_of(case)), case.series("ml", "agree")
    if not (sizes and agree and np.isfinite(agree.mean).any()):
        return
    size = agreement_size(agree.n, agree.mean)
    outcome = (
        f"agree from n = {size:,}"
        if size is not None
        else f"do not yet agree at n = {agree.n[-1]:,}"
    )
    if size is not None and size > sizes[0]:
        outcome = f"differ at n = {sizes[0]:,} and {outcome}"
    title = f"Maximum likelihood (ML) and Bayes {outcome}"
    title += "; MCMC approximates Bayes" * ("mcmc" in case.methods)
    caption = f"{one_sample(case.record)} The last panel averages over every replicate."
    draw = partial(_figure, case, chosen_parameters(case, posterior)[0], sizes[0], size)
    yield Drawing("overview", title, caption, draw, legend=False)


def applies(case: Case) -> bool:
    return {ML, BAYES} <= {*case.methods} and bool(case.model.parameters)


VIEWS.add(View("overview", drawings, applies=applies, needs="the ml and bayes methods"))
