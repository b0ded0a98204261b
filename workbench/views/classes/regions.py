"""Decision regions in the plane of the first two features."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import logsumexp

from workbench.core import Array
from workbench.store.manifest import CaseRecord
from workbench.store.tables.curves import Curves
from workbench.views.canvas import Axes, draw_level

from .picture import ClassPicture, class_look, draw_dots, label_plane, picture_view, series_look

POINTS = 90
FINER = 4
MOST_DOTS = 300


def _scores(logs: Array, loss: Array | None) -> Array:
    """Minus the log of each decision's risk. A straight boundary's is linear, so it is drawn
    straight however coarse the grid."""
    if loss is None:
        return logs
    return -logsumexp(logs[:, :, None], axis=1, b=loss - loss.min(axis=1, keepdims=True))


def _shares_won(picture: ClassPicture, method: str, scores: Array) -> Array:
    """Scores that jump, as votes do, say nothing of where a boundary runs between two points of
    the grid. How much of each point's neighbourhood a class wins does, so near a boundary a finer
    grid is tried."""
    from scipy import ndimage

    x, y = np.meshgrid(*np.linspace(*picture.corners, FINER * (POINTS - 1) + 1).T)
    coarse = scores.argmax(axis=1).reshape(POINTS, POINTS)
    nearest = np.ix_(*[(np.arange(len(x)) + FINER // 2) // FINER] * 2)
    winners, near = coarse[nearest], ndimage.morphological_gradient(coarse, (3, 3))[nearest] > 0
    if near.any():
        alone = replace(picture, log_joints={method: picture.log_joints[method]})
        for _, logs in alone.evaluated(x[near], y[near]):
            winners[near] = _scores(logs, picture.loss).argmax(axis=1)
    won = np.eye(scores.shape[1])[winners]
    shares = ndimage.gaussian_filter(won, 0.5 * FINER, mode="nearest", axes=(0, 1))
    return shares[::FINER, ::FINER].reshape(scores.shape)


def add_regions(curves: Curves, picture: ClassPicture) -> None:
    """For each class, how far ahead of its best rival it is; the boundary is where that is zero."""
    if picture.frame.shape[1] < 2:
        return
    add, loss = partial(curves.add, picture.n, "regions"), picture.loss
    for name, rows in picture.examples.items():
        add(name, "data", *rows[:: len(rows) // MOST_DOTS + 1, :2].T)
    x, y = np.meshgrid(*np.linspace(*picture.corners, POINTS).T)
    for method, logs in picture.evaluated(x, y):
        if not np.ptp(logs, axis=0).max() > 0:
            continue
        scores = _scores(logs, loss)
        if not np.isfinite(scores).all() or len(np.unique(scores[:, 0])) < len(scores) / 20:
            scores = _shares_won(picture, method, scores)
        second, best = np.sort(scores, axis=1)[:, -2:].T
        for name, own in zip(picture.examples, scores.T, strict=True):
            margin = np.nan_to_num(own - np.where(own == best, second, best)).clip(-1e6, 1e6)
            add(name, method, x.ravel(), y.ravel(), margin)


def _draw(ax: Axes, record: CaseRecord, curves: Curves) -> None:
    shaded = [curve.series for curve in curves.drawn()[-1:]]
    for at, curve in enumerate(curves):
        if curve.series == "data":
            draw_dots(ax, record, curve, 3 if len(curve.x) < 100 else 2.2, zorder=2)
            continue
        if curve.series in shaded and curve.z.max() > 0:
            colour = class_look(record, curve.parameter)["color"]
            ax.contourf(*curve.grid(), [0, np.inf], colors=colour, alpha=0.13)
        # Two classes share a boundary, and drawing it twice would fill in its dashes.
        won = [each.z > 0 for each in curves[:at] if each.series == curve.series]
        rest = np.where(np.any(won, axis=0), np.nan, curve.z)
        if (rest < 0).any() and (rest > 0).any():
            draw_level(ax, curve._replace(z=rest), [0], series_look(curve.series))
        ax.set(xlim=(curve.x.min(), curve.x.max()), ylim=(curve.y.min(), curve.y.max()))
    label_plane(ax, record)


REGIONS = picture_view("regions", add_regions, _draw, "Decision boundaries", 2)
