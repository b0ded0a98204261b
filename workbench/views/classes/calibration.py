"""How often the likeliest class is right, against the probability that it was given."""

import numpy as np

from workbench.core import Array, wilson
from workbench.store.tables.curves import Curves
from workbench.text.wording import method_name
from workbench.views.canvas import Figure, wrapped_grid
from workbench.views.looks import THEORY, TRUTH, method_look

BINS = 8


def add_calibration(
    curves: Curves, n: int, method: str, log_probabilities: Array, truth: Array
) -> None:
    confidence = np.exp(log_probabilities.max(axis=1))
    right = log_probabilities.argmax(axis=1) == truth
    bins = np.digitize(confidence, np.linspace(1 / log_probabilities.shape[1], 1, BINS + 1)[1:-1])
    sums = np.array([np.bincount(bins, each, BINS) for each in (None, confidence, right)])
    counts, claimed, hits = sums[:, sums[0] > 0]
    shares = hits / counts, *wilson(hits, counts, 0.95)
    for part, y in zip(("", "lower", "upper"), shares, strict=True):
        curves.add(n, "calibration", part, method, claimed / counts, y)


def calibration_figure(curves: Curves) -> Figure:
    figure, (ax,) = wrapped_grid(1)
    for method in curves.by_series():
        (centre, low, high), style = curves.where(series=method), method_look(method)
        ax.vlines(*low.xy, high.y, color=style["color"], linewidth=1, alpha=0.6)
        ax.plot(*centre.xy, label=method_name(method), **style)
    ax.plot([], [], "|", color=TRUTH, markersize=12, label="bars: 95% intervals")
    start = min(curve.x.min() for curve in curves) - 0.05
    ax.plot([start, 1], [start, 1], label="calibrated", **THEORY)
    ax.set(xlabel="probability given to the likeliest class", ylabel="share that were right")
    return figure
