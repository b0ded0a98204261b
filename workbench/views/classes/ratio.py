"""Two classes' likelihood ratio along one feature, and the thresholds where it is high enough."""

from functools import partial

import numpy as np

from workbench.classifier.geometry import log_ratio_needed, thresholds
from workbench.classifier.sources import zero_one
from workbench.measures.trial import Case
from workbench.store.manifest import CaseRecord
from workbench.store.tables.curves import Curves
from workbench.text.wording import joined, method_name, number
from workbench.views.canvas import Drawing, Figure, wrapped_grid
from workbench.views.looks import THEORY, line_look, literal

from .picture import class_look, of_numeric_classes
from .trained import Trained, class_view, thinned

POINTS = 300
HEIGHT = 8
"""The axis reaches so many nats to either side of the ratio that is needed."""
MOST_NAMED = 3


def add_ratio(curves: Curves, trained: Trained) -> None:
    rows, add = trained.rows, partial(curves.add, trained.n, "ratio")
    if len(trained.examples) != 2 or any(c.axes is not None for c in trained.classifiers.values()):
        return
    for name, own in trained.examples.items():
        add(name, "data", thinned(own[:, 0]))
    low, high = np.nanmin(rows[:, 0]), np.nanmax(rows[:, 0])
    x = np.linspace(low - (high - low) / 8, high + (high - low) / 8, POINTS)
    x = np.union1d(x, x.round()[(x[0] < x.round()) & (x.round() < x[-1])])  # counts have only these
    points = np.pad(x[:, None], [(0, 0), (0, rows.shape[1] - 1)], constant_values=np.nan)
    for method, classifier in trained.classifiers.items():
        first, second = (classifier.first_log_joint(points) - classifier.log_priors[0]).T
        possible = ~np.isnan(first - second)
        add("ratio", method, x[possible], (first - second)[possible])
        needed = log_ratio_needed(classifier, zero_one(2, trained.loss))
        cuts, _ = thresholds(classifier, rows, trained.loss)
        add("thresholds", method, [np.nan, *cuts[(x[0] < cuts) & (cuts < x[-1])]], needed)


def _figure(record: CaseRecord, curves: Curves) -> Figure:
    figure, (ax,) = wrapped_grid(1)
    fitted = Curves(curve for curve in curves if curve.series != "data")
    needed = fitted.where(parameter="thresholds")[0].y[0]
    centre = needed if np.isfinite(needed) else 0
    for ratio in fitted.where(parameter="ratio"):
        style = line_look(ratio.series)
        ax.plot(ratio.x, ratio.y.clip(-1e3, 1e3), label=method_name(ratio.series), **style)
        for cut in fitted.where(parameter="thresholds", series=ratio.series)[0].x[1:]:
            ax.plot([cut, cut], [centre - HEIGHT, centre], **line_look(ratio.series, linewidth=0.9))
    ax.axhline(centre, label=f"a ratio of {number(np.exp(centre))}", **THEORY)
    for side, rug, corner in zip(
        (1, -1), curves.where(series="data"), ("bottom", "top"), strict=True
    ):
        own = class_look(record, rug.parameter)
        ax.plot(rug.x, np.full(len(rug.x), centre + 0.95 * side * HEIGHT), "|", markersize=9, **own)
        words = literal(f"call {rug.parameter}", 24)
        place = ax.get_yaxis_transform()
        ax.text(0.995, centre + side * 0.15, words, transform=place, ha="right", va=corner)
    first, second = (literal(name, 12) for name in record.categories)
    ax.set(
        xlabel=literal(record.coordinates[0], 40),
        ylabel=f"ln p(x | {first}) / p(x | {second})",
        ylim=(centre - HEIGHT, centre + HEIGHT),
    )
    return figure


def _drawing(record: CaseRecord, curves: Curves) -> Drawing:
    cuts = next(c for c in curves.where(parameter="thresholds") if c.series != "data")
    places = cuts.x[1:]
    where = f"at {record.coordinates[0]} = {joined([number(x, 4) for x in places])}"
    if not 0 < len(places) <= MOST_NAMED:
        where = f"{len(places)} times" if len(places) else "nowhere"
    caption = (
        f"Trained on {cuts.n:,} rows, which the ticks mark. The class priors and losses set the "
        f"ratio above which a row is called {record.categories[0]}."
    )
    caption += " The other features are integrated out." * (len(record.coordinates) > 1)
    title = f"In this range, the {method_name(cuts.series)} decision changes {where}"
    return Drawing("ratio", title, caption, partial(_figure, record, curves))


def applies(case: Case) -> bool:
    two = len(getattr(case.source, "names", ())) == 2
    return of_numeric_classes(case) and two and not getattr(case.model, "projection", None)


RATIO = class_view("ratio", add_ratio, _drawing, applies, "two classes, and no projection")
