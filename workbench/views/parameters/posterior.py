"""Each parameter's prior, likelihood and posterior, with the data, the draws and the truth."""

from collections.abc import Iterator
from functools import partial
from itertools import product

import numpy as np

from workbench.core import Belief
from workbench.core.parameters import to_columns
from workbench.measures.trial import Case
from workbench.methods.bayes import BAYES
from workbench.methods.mcmc.sampling import MCMC, McmcFit
from workbench.methods.method import Method
from workbench.methods.ml import ML
from workbench.store.case_result import CaseResult
from workbench.store.manifest import CaseRecord
from workbench.store.tables.curves import Curves
from workbench.text.wording import from_to, number, percent
from workbench.views.canvas import Axes, Drawing, Figure, grid, wrapped_grid
from workbench.views.looks import axis_label, literal
from workbench.views.marks import corner, draw_rug, same_heights, set_height
from workbench.views.view import VIEWS, FigureTable, Scene, View, case_by_case, one_sample

from .marginals import (
    MOST_COLUMNS,
    POINTS,
    QUANTILES,
    exact_posterior,
    log_profile,
    shown_columns,
    window,
)
from .posterior_panel import draw_posterior, interval_of

PARTS = ("ingredients", "interval", "sample")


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


def _add_intervals(scene: Scene) -> None:
    method = BAYES if scene.answer(BAYES) else MCMC
    if fit := scene.answer(method):
        for name, _, at in shown_columns(scene.model):
            ends = [fit.numbers[key][scene.index, at] for key in ("lower", "estimate", "upper")]
            scene.curves.add(scene.n, "interval", name, method.name, ends)


def _add_ingredients(scene: Scene) -> None:
    """Over the posterior's range and their own, since other sizes' panels share the axis."""
    assert scene.trial.case.prior is not None
    prior = scene.trial.case.prior.for_data(scene.data)
    known = prior.marginals() if prior.proper()[0] else {}
    add = partial(scene.curves.add, scene.n, "ingredients")
    for column in shown_columns(scene.model):
        drawn = scene.curves.where(n=scene.n, view="posterior", parameter=column.name)
        near = np.linspace(drawn[0].x[0], drawn[0].x[-1], POINTS) if drawn else np.empty(0)
        if column.parameter.name in known:
            law = column.law(prior)
            span = window(law.ppf(QUANTILES), column.parameter)
            # Even steps would miss the peak of a prior with a long tail.
            body = law.ppf(np.linspace(0.01, 0.99, POINTS // 3))
            x = np.unique([*near, *body, *np.linspace(*span, POINTS)])
            add(column.name, "prior", x, law.pdf(x))
        if np.isfinite(ends := (column.parameter.lower, column.parameter.upper)).all():
            near = np.union1d(near, np.linspace(*ends, POINTS))
        if profile := log_profile(scene, column, 2.5, near):
            add(column.name, "likelihood", profile[0], np.exp(profile[1]))


def store(scene: Scene) -> None:
    if posterior := exact_posterior(scene):
        add_exact(scene, posterior)
    _add_intervals(scene)
    add_draws(scene, MCMC)
    if posterior or scene.answer(MCMC):
        _add_ingredients(scene)
    marks = {}
    if ML in scene.trial.methods:
        marks["ml"] = scene.trial.solved(ML).numbers["estimate"][scene.index]
    if scene.truth:
        marks["truth"] = to_columns(
            scene.model.parameters, scene.model.labelled(scene.truth.target, scene.data)
        )[0]
    for (series, values), (name, _, at) in product(marks.items(), shown_columns(scene.model)):
        scene.curves.add(scene.n, "posterior", name, series, values[at])


def _heading(record: CaseRecord, curves: Curves, n: int) -> str:
    counts = curves.where(view="sample", n=n)
    if counts and len(record.categories) == 2:
        seen = zip(record.categories[::-1], counts[0].y[::-1], strict=True)
        tallies = (f"{k:,.0f}{' × ' if name[:1].isdigit() else ' '}{name}" for name, k in seen)
        return literal(f"n = {n:,}: {', '.join(tallies)}", 44)
    return f"n = {n:,}"


def draw_column(ax: Axes, record: CaseRecord, curves: Curves, parameter: str) -> None:
    """One parameter at one size, with its interval in figures, and the data on a mean's axis."""
    own = curves.where(parameter=parameter)
    draw_posterior(ax, own, record.level)
    if (ends := interval_of(own)) and np.isfinite(ends).all():
        corner(ax, f"{percent(record.level, 6)}: {from_to(*ends)}")
    for rows in curves.where(view="sample") if parameter == "mean" and own.drawn() else ():
        # Data that reach far beyond a lone posterior would squeeze it into a line.
        if len(record.sizes) > 1 or np.ptp(rows.x) < 2 * np.ptp(own.drawn()[0].x):
            draw_rug(ax, rows.x, 0.045)
            set_height(ax, ax.get_ylim()[1], 0.12)
    ax.set_xlabel(axis_label(record, parameter))


def _figure(record: CaseRecord, curves: Curves, parameters: list[str], sizes: list[int]) -> Figure:
    if len(sizes) == 1:
        figure, flat = wrapped_grid(len(parameters))
        axes = np.array(flat)[:, None]
    else:
        height = 2.2 + 0.5 * (len(parameters) == 1)
        figure, axes = grid(len(parameters), len(sizes), height, sharex="row")
    for row, parameter in zip(axes, parameters, strict=True):
        for ax, n in zip(row, sizes, strict=True):
            draw_column(ax, record, curves.where(n=n), parameter)
            if len(sizes) > 1 and parameter == parameters[0]:
                ax.set_title(_heading(record, curves, n))
        row[0].set_ylabel("density")
        same_heights(row)
    return figure


def _by_outcome(
    record: CaseRecord, curves: Curves, parameters: list[str], sizes: list[int]
) -> Figure:
    """A low row for each outcome's chance, all on one horizontal axis."""
    figure, axes = grid(len(parameters), len(sizes), 0.8, sharex=True)
    for row, parameter in zip(axes, parameters, strict=True):
        outcome = record.free_columns.index(parameter)
        for ax, n in zip(row, sizes, strict=True):
            draw_posterior(ax, curves.where(parameter=parameter, n=n), record.level)
            for counts in curves.where(view="sample", n=n):
                corner(ax, f"seen {counts.y[outcome]:,.0f} of {n:,}")
        row[0].set_ylabel(
            literal(record.categories[outcome], 14), rotation=0, ha="right", va="center"
        )
    for column, n in zip(axes.T, sizes, strict=True):
        column[0].set_title(f"n = {n:,}")
        column[-1].set_xlabel("chance of this outcome")
    for ax in axes.flat:
        ax.set_yticks([])
        ax.spines["left"].set_visible(False)
    figure.supylabel("outcome", fontsize="medium")
    return figure


def _has_outcomes(record: CaseRecord) -> bool:
    return record.simplex and len(record.categories) == len(record.free_columns)


def chosen_parameters(case: CaseResult, spec: FigureTable, most: int = 3) -> list[str]:
    free, stored = case.record.free_columns, case.curves.where(view=spec.view).parameters()
    return [name for name in spec.parameters or free[:most] if name in stored] or free[:1]


def _title(record: CaseRecord, curves: Curves, parameter: str, sizes: list[int]) -> str:
    """Of the sample that is drawn."""
    named = record.named(parameter)
    first, last = (
        interval_of(curves.where(parameter=parameter, n=n)) for n in (sizes[0], sizes[-1])
    )
    if len(sizes) == 1:
        return f"The posterior at n = {sizes[0]:,}"
    if not (first and last):
        return f"The posterior of {named}, from n = {sizes[0]:,} to {sizes[-1]:,}"
    before, after = (number(high - low, 2) for low, high in (first, last))
    change = "narrows" if last[1] - last[0] < first[1] - first[0] else "widens"
    change = (
        f"stays {before} wide" if before == after else f"{change} from {before} wide to {after}"
    )
    return f"This sample's {percent(record.level, 6)} interval for {named} {change}"


@case_by_case
def drawings(case: CaseResult, spec: FigureTable) -> Iterator[Drawing]:
    record, curves = case.record, spec.curves_of(case, *PARTS)
    if not (sizes := spec.sizes_of(curves.where(view="posterior"))):
        return
    by_outcome = _has_outcomes(record) and len(sizes) > 1
    parameters = chosen_parameters(case, spec, MOST_COLUMNS if by_outcome else 3)
    caption = one_sample(record)
    if curves.where(series="likelihood"):
        caption += " The likelihood is scaled to the posterior's height"
        caption += ", with the other parameters at their best." if record.free_columns[1:] else "."
    layout = _by_outcome if by_outcome and len(parameters) > 3 else _figure
    caption += " Each panel has its own vertical scale." * (layout is _by_outcome)
    draw = partial(layout, record, curves, parameters, sizes)
    yield Drawing("posterior", _title(record, curves, parameters[0], sizes), caption, draw)


def applies(case: Case) -> bool:
    return bool(case.model.parameters)


NEEDS = "a model with parameters, and a proper posterior from the bayes or mcmc method"
POSTERIOR = VIEWS.add(View("posterior", drawings, store, applies, NEEDS))
