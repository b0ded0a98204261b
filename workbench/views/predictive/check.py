"""A posterior predictive check: the data beside data sets that the fitted model generates."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from workbench.core import Array, Family, Vectors
from workbench.core.arrays.randomness import stream
from workbench.core.arrays.records import evenly_spaced
from workbench.measures.trial import Case
from workbench.methods.bayes import BAYES
from workbench.methods.draws import draws_of
from workbench.methods.mcmc.sampling import MCMC
from workbench.store.case_result import CaseResult
from workbench.store.tables.curves import Curve, Curves
from workbench.views.canvas import Axes, Drawing, Figure, wrapped_grid
from workbench.views.looks import DATA, literal
from workbench.views.view import VIEWS, FigureTable, Scene, View, size_by_size

NAME = "ppc"
MOST_ROWS = 10_000
MOST_PANELS = 3
COUNTED, CURVES = 200, 20
"""The replicates behind intervals of counts, and those drawn as curves."""
MOST_VALUES = 60
MOST_STEPS = 300
SIMULATED = "#56a0d3"


def _store(scene: Scene) -> None:
    """Points are (value, how often it occurs, replicate). Censored data have nothing to match."""
    model, sample, rng = scene.model, scene.sample(), stream(0, NAME)
    fit = scene.answer(BAYES) or scene.answer(MCMC)
    if fit is None or not (total := sample.weights.sum()):
        return
    if total <= MOST_ROWS:
        rows = sample.one_by_one()
    elif isinstance(model, Family):
        rows = sample.observations[
            rng.choice(len(sample.weights), MOST_ROWS, p=sample.weights / total)
        ]
    else:
        return
    if any(each.any() for each in model.censored(rows).values()):
        return
    problem = scene.trial.problem
    draws = draws_of(problem, fit, scene.index, -(-COUNTED // problem.tuning.chains), rng)
    try:
        replicates = model.replicates(draws.values, rows, rng)
    except (ValueError, NotImplementedError):
        return
    outcomes, names = model.outcomes(rows), scene.trial.case.categories
    panels = [
        panel
        for name, new in replicates.items()
        for panel in _panels(name, outcomes[name], new, names)
    ]
    whole = all(
        (new == new.round()).all() and np.ptp([*seen, new.min(), new.max()]) < MOST_VALUES
        for _, seen, new in panels
    )
    for name, seen, new in panels[:MOST_PANELS]:
        add = partial(scene.curves.add, scene.n, NAME, name)
        kind, shown = ("counts", new) if whole else ("steps", new[evenly_spaced(len(new), CURVES)])
        add("data", *_tally(seen[None], whole))
        add(kind, *_tally(shown, whole))
        if whole and names and len(panels) == 1 and not isinstance(model.layout, Vectors):
            for code, label in enumerate(names[:MOST_VALUES]):
                add(f"label {label}", code)
    if panels:
        scene.curves.add(scene.n, NAME, "", "rows", len(rows))


def _panels(
    name: str, seen: Array, new: Array, columns: tuple[str, ...]
) -> Iterator[tuple[str, Array, Array]]:
    if seen.ndim < 2:
        yield name, seen.ravel(), new.reshape(len(new), -1)
        return
    seen, new = seen.reshape(len(seen), -1), new.reshape(*new.shape[:2], -1)
    for at in range(min(seen.shape[1], MOST_PANELS)):
        has = ~np.isnan(seen[:, at])
        title = columns[at] if len(columns) == seen.shape[1] else f"{name}[{at}]"
        yield title, seen[has, at], new[:, has, at]


def _tally(samples: Array, whole: bool) -> Array:
    if whole:
        each = [np.unique(sample, return_counts=True) for sample in samples]
    else:
        steps = np.sort(samples)[:, evenly_spaced(samples.shape[1], MOST_STEPS)]
        each = [(values, np.ones(len(values), int)) for values in steps]
    return np.hstack([[x, counts, np.full(len(x), at)] for at, (x, counts) in enumerate(each)])


def _draw_counts(ax: Axes, data: Curve, new: Curve) -> None:
    """A rootogram."""
    values, places = np.unique([*data.x, *new.x], return_inverse=True)
    seen, counts = np.zeros(len(values)), np.zeros((int(new.z[-1]) + 1, len(values)))
    seen[places[: len(data.x)]] = data.y
    counts[new.z.astype(int), places[len(data.x) :]] = new.y
    low, high = np.quantile(counts, [0.025, 0.975], axis=0, method="nearest")
    ax.plot(values, seen, "o", color=DATA, label="the data", clip_on=False, zorder=3)
    ax.hlines(counts.mean(axis=0), values - 0.3, values + 0.3, SIMULATED, label="simulated: mean")
    ax.bar(values, high - low, 0.6, low, color=SIMULATED, alpha=0.3, label="simulated: middle 95%")
    ax.set_yscale("function", functions=(lambda y: np.sqrt(np.maximum(y, 0)), np.square))
    ax.set(ylabel="times seen, on a square-root scale", ylim=(0, 1.15 * max(*seen, *high)))
    ax.locator_params(integer=True, nbins=7, steps=[1, 2, 5, 10])


def _draw_steps(ax: Axes, data: Curve, new: Curve) -> None:
    ax.ecdf(data.x, color=DATA, label="the data", zorder=3)
    for values in new.x.reshape(-1, len(data.x)):
        ax.ecdf(values, color=SIMULATED, alpha=0.4, lw=1, label="simulated from the posterior")
    ax.set(ylabel="share at or below", ylim=(-0.02, 1.02))


def _figure(curves: Curves, unit: str, counts: bool) -> Figure:
    seen, new = curves.where(series="data"), curves.where(series="counts" if counts else "steps")
    labels = [c.series.removeprefix("label ") for c in curves if c.series.startswith("label ")]
    figure, axes = wrapped_grid(len(seen))
    for ax, data, simulated in zip(axes, seen, new, strict=True):
        (_draw_counts if counts else _draw_steps)(ax, data, simulated)
        name = unit or "value" if seen.parameters() == ["y"] else data.parameter
        ax.set_xlabel(literal(name, 40))
        if labels:
            turn = 90 * (sum(map(len, labels)) > 60)
            ax.set_xticks(range(len(labels)), [literal(each, 20) for each in labels], rotation=turn)
    return figure


@size_by_size
def _drawings(case: CaseResult, spec: FigureTable, n: int) -> Drawing:
    curves, caption = spec.curves_of(case).where(n=n), "A posterior predictive check. "
    if counts := not curves.where(series="steps"):
        caption += "If the model suits the data, most of their counts lie within the bars."
    else:
        caption += "If the model suits the data, their curve looks like one more of the others."
    if curves.where(series="rows")[0].x[0] < n:
        caption += f" It uses {MOST_ROWS:,} observations, drawn at random."
    unit = case.record.unit.rpartition(", ")[2]
    if case.record.categories and not counts:
        unit = "position in the list of labels"
    title = "The data, beside data sets simulated from the fitted model"
    return Drawing(NAME, title, caption, partial(_figure, curves, unit, counts))


def _applies(case: Case) -> bool:
    return BAYES.applies(case.model) or MCMC.applies(case.model)


NEEDS = "uncensored data, and a posterior from the bayes or mcmc method that can simulate them"
VIEWS.add(View(NAME, _drawings, _store, _applies, NEEDS))
