"""k / n, the share of a sample that falls in a region, as it nears the region's probability."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from workbench.core import Array, Univariate, counted
from workbench.measures.trial import Case
from workbench.store.case_result import CaseResult
from workbench.store.tables.curves import Curves
from workbench.text.wording import method_name, number
from workbench.views.canvas import Drawing, Figure, plain_log_ticks, wrapped_grid
from workbench.views.looks import CLASS_COLOURS, DASHES, THEORY
from workbench.views.view import ONE_COLUMN, VIEWS, FigureTable, Scene, View, case_by_case

POINTS = 400
MIDDLE = 0.7
"""A region that is not given is the central one with this probability."""


def _region(low: float, high: float) -> str:
    return f"[{number(low, 6)}, {number(high, 6)}]"


def store(scene: Scene) -> None:
    if scene.n != scene.trial.case.sizes[-1] or (rows := scene.rows_in_order()) is None:
        return
    fits = ((method.name, scene.spread_answer(method)) for method in scene.trial.methods)
    laws: dict[str, Any] = {"truth": scene.truth.law} if scene.truth else {}
    laws |= {name: fit.law(scene.index) for name, fit in fits if fit}
    if not laws:
        return
    (source, law), values = next(iter(laws.items())), rows.ravel()
    if not isinstance(law, Univariate):
        return
    n = np.unique(np.geomspace(1, len(values), POINTS).round().astype(int))
    spans = (spec.within or map(float, law.interval(MIDDLE)) for spec in scene.asked("share"))
    for low, high in dict.fromkeys(map(tuple, spans)):
        add = partial(scene.curves.add, scene.n, "share", _region(low, high))
        add("data", n, np.cumsum((low <= values) & (values <= high))[n - 1] / n)
        add(source, low, law.cdf(high) - law.cdf(np.ceil(low) - 1 if law.discrete else low))


def _figure(curves: Curves, sizes: Array) -> Figure:
    from scipy.stats import binom

    figure, (path, spread) = wrapped_grid(2)
    seen, chance = curves[0], curves[1].y[0]
    low, high = np.array(binom.interval(0.95, seen.x, chance)) / seen.x
    path.fill_between(seen.x, low, high, color="#e2e2e2", label="95% band for each n")
    path.plot(*seen.xy, color="#332288", linewidth=1.3, label="this sample")
    path.axhline(chance, label=f"P = {number(chance)}", **THEORY)
    path.set(xscale="log", xlabel="sample size n", ylabel="k / n", ylim=(-0.02, 1.02))
    plain_log_ticks(path.xaxis)
    for at, n in enumerate(sizes):
        least, most = binom.interval(0.9999, n, chance)
        k = np.unique(np.linspace(least, most, POINTS).round())
        chances = binom.pmf(k, n, chance)
        style: dict[str, Any] = {"color": CLASS_COLOURS[at], "linestyle": DASHES[at % len(DASHES)]}
        spread.plot(
            k / n, chances / chances.max(), marker="o" * (len(k) < 30), label=f"n = {n:,}", **style
        )
    spread.axvline(chance, **THEORY)
    spread.set(xlabel="k / n", ylabel="relative probability", xlim=(0, 1))
    spread.set_ylim(bottom=0)
    return figure


@case_by_case
def drawings(case: CaseResult, spec: FigureTable) -> Iterator[Drawing]:
    stored = case.curves.where(view="share")
    for region in [_region(*spec.within)] if spec.within else stored.parameters()[:1]:
        if not (curves := stored.where(parameter=region)):
            continue
        seen, chance = curves
        n = int(seen.x[-1])
        sizes = np.array(spec.sizes or np.unique(np.geomspace(min(n, 10), n, 3).round()), int)
        whose = "the truth" if chance.series == "truth" else f"the {method_name(chance.series)} fit"
        yield Drawing(
            "share",
            f"After {counted(n, 'row')}, k / n is {number(seen.y[-1])} for {region}, whose "
            f"probability is {number(chance.y[0])}",
            f"k of the first n rows fall in the region, to which {whose} gives the probability P. "
            "On the right is the distribution of k / n, which narrows about P.",
            partial(_figure, curves, sizes[: len(CLASS_COLOURS)]),
        )


def applies(case: Case) -> bool:
    if case.truth and not case.model.parameters:
        return isinstance(case.truth.law, Univariate)
    return case.has_one_column and case.model.integrates_to_one


VIEWS.add(View("share", drawings, store, applies, ONE_COLUMN))
