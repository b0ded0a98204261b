"""Each parameter's marginal posterior, with the draws, the ML estimate and the truth."""

from collections.abc import Iterator
from functools import partial
from itertools import product

import numpy as np

from workbench.core import Belief
from workbench.core.parameters import to_columns
from workbench.measures.trial import Case
from workbench.methods.mcmc.sampling import MCMC, McmcFit
from workbench.methods.method import Method
from workbench.methods.ml import ML
from workbench.store.case_result import CaseResult
from workbench.store.manifest import CaseRecord
from workbench.store.tables.curves import Curves
from workbench.text.wording import number
from workbench.views.canvas import Axes, Drawing, Figure, add_legend, grid, wrapped_grid
from workbench.views.looks import TRUTH, axis_label, density_ceiling, line_look
from workbench.views.view import ONE_SAMPLE, VIEWS, FigureTable, Scene, View, case_by_case

from .marginals import POINTS, QUANTILES, exact_posterior, shown_columns, window


def add_exact(scene: Scene, posterior: Belief) -> None:
    for column in shown_columns(scene.model):
        x = np.linspace(*column.span(posterior), POINTS)
        y = column.law(posterior).pdf(x)
        scene.curves.add(scene.n, "posterior", column.name, "bayes", x, y)


def add_draws(scene: Scene, sampler: Method[McmcFit]) -> None:
    if fit := scene.answer(sampler):
        for name, parameter, at in shown_columns(scene.model):
            draws = fit.chains.pooled[scene.index, at]
            span = window(np.quantile(draws, QUANTILES), parameter)
            scene.curves.add_histogram(scene.n, "posterior", name, sampler.name, draws, span)


def store(scene: Scene) -> None:
    if posterior := exact_posterior(scene):
        add_exact(scene, posterior)
    add_draws(scene, MCMC)
    marks = {}
    if ML in scene.trial.methods:
        marks["ml"] = scene.trial.solved(ML).numbers["estimate"][scene.index]
    if scene.truth:
        marks["truth"] = to_columns(
            scene.model.parameters, scene.model.labelled(scene.truth.target, scene.data)
        )[0]
    for (series, values), (name, _, at) in product(marks.items(), shown_columns(scene.model)):
        scene.curves.add(scene.n, "posterior", name, series, values[at])


def draw_posterior(ax: Axes, curves: Curves) -> None:
    for curve in curves:
        match curve.series:
            case "truth":
                ax.axvline(curve.x[0], color=TRUTH, linewidth=1.2, label="truth")
            case "ml":
                ax.axvline(curve.x[0], label="ML estimate", **line_look("ml"))
            case "bayes":
                ax.plot(*curve.xy, label="exact posterior", **line_look("bayes"))
            case sampler:
                label, colour = "MCMC draws" if sampler == "mcmc" else "draws", line_look("mcmc")
                ax.fill(*curve.xy, color=colour["color"], alpha=0.35, linewidth=0, label=label)
    ax.set_ylim(0, density_ceiling(curves))
    ax.locator_params(nbins=4 if len(ax.figure.axes) > 2 else 7)


def _figure(record: CaseRecord, curves: Curves, parameters: list[str], sizes: list[int]) -> Figure:
    if len(sizes) == 1:
        figure, flat = wrapped_grid(len(parameters))
        axes = np.array(flat)[:, None]
    else:
        height = 2.0 + 0.5 * (len(parameters) == 1)
        figure, axes = grid(len(parameters), len(sizes), height, sharex="row")
    for row, parameter in zip(axes, parameters, strict=True):
        for ax, n in zip(row, sizes, strict=True):
            draw_posterior(ax, curves.where(parameter=parameter, n=n))
            ax.set(
                xlabel=axis_label(record, parameter),
                title=f"n = {n:,}" if len(sizes) > 1 and parameter == parameters[0] else "",
            )
        row[0].set_ylabel("posterior density")
    add_legend(figure)
    return figure


def chosen_parameters(case: CaseResult, spec: FigureTable) -> list[str]:
    free, stored = case.record.free_columns, case.curves.where(view=spec.view).parameters()
    return [name for name in spec.parameters or free[:3] if name in stored] or free[:1]


@case_by_case
def drawings(case: CaseResult, spec: FigureTable) -> Iterator[Drawing]:
    curves, parameters = spec.curves_of(case), chosen_parameters(case, spec)
    if not (sizes := spec.sizes_of(curves)):
        return
    title = f"The posterior at n = {sizes[0]:,}"
    bayes, mcmc = (case.series(method, "width", parameters[0]) for method in ("bayes", "mcmc"))
    if (width := bayes or mcmc) and len(sizes) > 1:
        first, last = (width.median[case.record.sizes.index(n)] for n in (sizes[0], sizes[-1]))
        sharper = f"sharpens: typically {number(first / last, 2)} times narrower"
        change = sharper if last < first else "is no narrower"
        title = f"The posterior {change} at n = {sizes[-1]:,} than at n = {sizes[0]:,}"
    caption = f"{ONE_SAMPLE} Each row shares its horizontal axis."
    draw = partial(_figure, case.record, curves, parameters, sizes)
    yield Drawing("posterior", title, caption, draw)


def applies(case: Case) -> bool:
    return bool(case.model.parameters)


POSTERIOR = VIEWS.add(View("posterior", drawings, store, applies, "a model with parameters"))
