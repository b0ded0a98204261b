"""ArviZ's posterior predictive check: the data beside data sets that the fitted model generates."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from workbench.core import Array, Family, Vectors
from workbench.core.arrays.randomness import stream
from workbench.core.arrays.records import evenly_spaced
from workbench.methods.bayes import BAYES
from workbench.methods.draws import draws_of
from workbench.methods.mcmc.sampling import MCMC
from workbench.store.case_result import CaseResult
from workbench.store.tables.curves import Curves
from workbench.views.canvas import Drawing, Figure
from workbench.views.view import VIEWS, FigureTable, Scene, View, case_by_case

NAME = "ppc"
MOST_ROWS = 10_000
MOST_PANELS = 3
COUNTED, CURVES = 200, 20
"""The replicates behind intervals of counts, and those drawn as curves."""
MOST_VALUES = 60
MOST_STEPS = 300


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
    if seen.ndim == 1:
        yield name, seen, new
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


def _figure(curves: Curves, unit: str, counts: bool) -> Figure:
    from workbench.views._arviz import predictive_check_figure

    def samples(series: str) -> dict[str, Array]:
        return {
            curve.parameter: curve.x.repeat(curve.y.astype(int)).reshape(int(curve.z[-1]) + 1, -1)
            for curve in curves.where(series=series)
        }

    labels = [c.series.removeprefix("label ") for c in curves if c.series.startswith("label ")]
    new = samples("counts" if counts else "steps")
    return predictive_check_figure(samples("data"), new, counts, unit, labels)


@case_by_case
def _drawings(case: CaseResult, spec: FigureTable) -> Iterator[Drawing]:
    stored = spec.curves_of(case)
    for n in [n for n in spec.sizes if n in stored.sizes()] or stored.sizes()[-1:]:
        curves, caption = stored.where(n=n), "ArviZ's posterior predictive check. "
        if counts := not curves.where(series="steps"):
            caption += "Bars hold about 95% of the simulated counts. An unseen value has no dot."
        else:
            caption += "If the model suits the data, their curve looks like one more of the others."
        if curves.where(series="rows")[0].x[0] < n:
            caption += f" It uses {MOST_ROWS:,} observations, drawn at random."
        unit = case.record.unit.rpartition(", ")[2]
        title = "The data, beside data sets simulated from the fitted model"
        yield Drawing(NAME, title, caption, partial(_figure, curves, unit, counts))


VIEWS.add(
    View(
        NAME,
        _drawings,
        _store,
        lambda case: BAYES.applies(case.model) or MCMC.applies(case.model),
        "a posterior",
    )
)
