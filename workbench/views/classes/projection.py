"""A projection's directions, what each of them explains, and the projected rows."""

from functools import partial
from typing import Any

import numpy as np

from workbench.classifier.geometry import directions
from workbench.classifier.training import EXPLAINS
from workbench.core import counted
from workbench.store.manifest import CaseRecord
from workbench.store.tables.curves import Curves
from workbench.text.wording import percent
from workbench.views.canvas import Axes, Drawing, Figure, wrapped_grid
from workbench.views.looks import DASHES, literal

from .picture import class_look, draw_dots, label_plane
from .trained import Trained, class_view, thinned

MOST_BARS = 12
MOST_NAMED = 8


def add_projection(curves: Curves, trained: Trained) -> None:
    classifier = next(iter(trained.classifiers.values()))
    if classifier.axes is None or classifier.explained is None:
        return
    add, axes = partial(curves.add, trained.n, "projection"), classifier.axes[0]
    shares = classifier.explained[0][np.isfinite(classifier.explained[0])]
    places = np.arange(len(shares)) + 1
    add(classifier.projection, "explained", places, shares, places <= axes.shape[1])
    for at, direction in enumerate(directions(classifier)[:2], 1):
        add(str(at), "direction", np.arange(len(direction)), direction)
    projected = trained.rows @ axes[:, 0]
    for name, rows in trained.examples.items():
        if len(axes) == 2:
            add(name, "data", *thinned(rows).T)
        if axes.shape[1] > 1:
            add(name, "projected", *thinned(rows @ axes[:, :2]).T)
        else:
            span, own = (np.nanmin(projected), np.nanmax(projected)), rows @ axes[:, 0]
            curves.add_histogram(trained.n, "projection", name, "projected", own, span, bins=24)


def _draw_directions(ax: Axes, record: CaseRecord, curves: Curves) -> None:
    """As lines through the rows where there are two features, and otherwise entry by entry."""
    dots = curves.where(series="data")
    for each in dots:
        draw_dots(ax, record, each, markersize=2, alpha=0.7)
    for at, direction in enumerate(curves.where(series="direction")):
        style: dict[str, Any] = {"color": ["#222222", "#888888"][at], "linestyle": DASHES[at]}
        style["label"] = f"direction {direction.parameter}"
        if dots:
            centre = np.nanmean(np.hstack([each.xy for each in dots]), axis=1)
            ax.axline(
                tuple(centre), tuple(centre + direction.y * min(ax.dataLim.size) / 9), **style
            )
        else:
            ax.plot(direction.x + 1, direction.y, marker="o" * (len(direction.x) < 30), **style)
    if dots:
        ax.set_aspect("equal", "datalim")  # so that angles are true
        return label_plane(ax, record)
    ax.axhline(0, color="#cccccc", linewidth=0.8, zorder=0)
    ax.set(xlabel="feature", ylabel="entry of the direction")
    if len(record.coordinates) <= MOST_NAMED:
        names = [literal(name, 18) for name in record.coordinates]
        ax.set_xticks(range(1, len(names) + 1), names, rotation=40, ha="right")
        ax.set_xlabel("")


def _figure(record: CaseRecord, curves: Curves) -> Figure:
    figure, (first, scree, last) = wrapped_grid(3)
    _draw_directions(first, record, curves)
    (explained,) = curves.where(series="explained")
    places, shares, kept = (each[:MOST_BARS] for each in (*explained.xy, explained.z))
    scree.bar(places, shares, 0.7, color=np.where(kept > 0, "#444444", "#cccccc"))
    scree.set(xlabel="direction (dark if kept)", ylabel="share explained")
    scree.set(xlim=(0.3, max(len(places), 2) + 0.7), xticks=places[:: 1 + (len(places) > 8)])
    flat = explained.z.sum() == 1
    for each in curves.where(series="projected"):
        if flat:
            last.fill(*each.xy, alpha=0.5, linewidth=0, **class_look(record, each.parameter))
        else:
            draw_dots(last, record, each)
    last.set(xlabel="along direction 1", ylabel="density" if flat else "along direction 2")
    last.set_ylim(bottom=0 if flat else None)
    for ax, title in [(first, "Directions"), (scree, "What each explains"), (last, "Projected")]:
        ax.set_title(title)
    return figure


def _drawing(record: CaseRecord, curves: Curves) -> Drawing:
    (explained,) = curves.where(series="explained")
    name, share = explained.parameter, float(explained.y @ explained.z)
    title = (
        f"{name.upper()} keeps {percent(round(share, 12))} of {EXPLAINS[name]} in "
        f"{counted(explained.z.sum(), 'direction')}"
    )
    caption = f"Fitted to the {explained.n:,} training rows, which are drawn."
    caption += " MDA measures variance against that within classes." * (name == "mda")
    return Drawing("projection", title, caption, partial(_figure, record, curves))


PROJECTION = class_view(
    "projection",
    add_projection,
    _drawing,
    lambda case: bool(getattr(case.model, "projection", None)),
    "a classifier with a projection",
)
