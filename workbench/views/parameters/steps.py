"""For one parameter: the last posterior, the new data's likelihood, and their product."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from workbench.measures.trial import Case
from workbench.methods.bayes import BAYES
from workbench.store.case_result import CaseResult
from workbench.store.manifest import CaseRecord
from workbench.store.tables.curves import Curves
from workbench.text.wording import number
from workbench.views.canvas import Drawing, Figure, grid
from workbench.views.looks import COLOURS, TRUTH, axis_label, density_ceiling, literal
from workbench.views.view import VIEWS, FigureTable, Scene, View, case_by_case

from .marginals import POINTS, shown_columns

ROWS = {
    "before": ("prior", TRUTH),
    "likelihood": ("× likelihood", COLOURS[1]),
    "after": ("∝ posterior", COLOURS[0]),
}


def store(scene: Scene) -> None:
    case, model = scene.trial.case, scene.model
    if not (position := case.sizes.index(scene.n)) or case.prior is None:
        return
    prior = case.prior.for_data(scene.data)
    own = scene.trial.replicates[scene.index % len(scene.trial.replicates) :][:1]
    earlier = case.source.statistics(model, case.sizes, range(position - 1, position), own)
    beliefs = [model.posterior(prior, data) for data in (earlier, scene.data)]
    if not all(belief.proper()[0] for belief in beliefs):
        return
    column = next(each for each in shown_columns(model) if not each.parameter.derived)
    spans = [column.span(belief) for belief in [*beliefs, prior] if belief.proper()[0]]
    x = np.unique([np.linspace(*span, POINTS) for span in spans])
    old, new = (column.law(belief).logpdf(x) for belief in beliefs)
    ratio = new - old
    logs = {"before": old, "likelihood": ratio - ratio[np.isfinite(ratio)].max(), "after": new}
    for series, y in logs.items():
        scene.curves.add(scene.n, "steps", column.name, series, x, np.exp(y))


def _heading(record: CaseRecord, samples: Curves, n: int) -> str:
    """With the new observation, where there is just one."""
    before = record.sizes[record.sizes.index(n) - 1]
    now, then = (samples.where(n=size) for size in (n, before))
    if n != before + 1 or not now or (before and not then):
        return f"n = {before:,} → {n:,}"
    if record.categories:
        seen = record.categories[(now[0].y - (then[0].y if then else 0)).argmax()]
    else:
        seen = number(now[0].x[-1]).replace("-", "−")
    return literal(f"{record.observation} {n:,}: {seen}", 26)


def _figure(record: CaseRecord, curves: Curves, samples: Curves, sizes: list[int]) -> Figure:
    figure, axes = grid(3, len(sizes), 1.5, sharex=True)
    ends = [*curves.where(series="after", n=sizes[-1]), *curves.where(series="before", n=sizes[0])]
    for column, n in zip(axes.T, sizes, strict=True):
        found = curves.where(n=n).by_series()
        for ax, (series, (label, colour)) in zip(column, ROWS.items(), strict=True):
            ax.plot(*found[series].xy, color=colour)
            ax.fill_between(*found[series].xy, color=colour, alpha=0.15, linewidth=0)
            top = 1.08 if series == "likelihood" else density_ceiling([*ends, found[series]])
            ax.set(ylim=(0, top), yticks=[], ylabel=label if n == sizes[0] else "")
            ax.locator_params(axis="x", nbins=3)
        column[0].set_title(_heading(record, samples, n))
        column[-1].set_xlabel(axis_label(record, record.free_columns[0]))
    return figure


@case_by_case
def drawings(case: CaseResult, spec: FigureTable) -> Iterator[Drawing]:
    curves = spec.curves_of(case)
    if sizes := [n for n in spec.sizes if n in curves.sizes()] or curves.sizes()[:6]:
        yield Drawing(
            "steps",
            "Prior × likelihood gives the posterior, step by step",
            "Each column's posterior is the next one's prior. The likelihood is that of the new "
            "observations alone, scaled to its peak.",
            partial(_figure, case.record, curves, case.curves.where(view="sample"), sizes),
        )


def applies(case: Case) -> bool:
    return BAYES in case.methods and case.model.dimension == 1


NEEDS = "the bayes method, one free parameter, and a proper posterior at two sizes in a row"
VIEWS.add(View("steps", drawings, store, applies, NEEDS))
