"""What a classifier's figures draw: class densities, decision regions and calibration."""

from collections.abc import Callable, Mapping

import numpy as np

from workbench.core import Array, InputError, quietly, wilson
from workbench.methods.classifier import decide
from workbench.store.curves import Curves

REGION_POINTS = 90
MOST_DOTS = 300
BINS = 8


@quietly
def add_class_pictures(
    curves: Curves,
    n: int,
    examples: Mapping[str, Array],
    log_joints: Mapping[str, Callable[[Array], Array]],
    loss: Array | None,
    frame: Array | None = None,
) -> None:
    """Over the first feature, and the plane of the first two, with the rest integrated out.

    Each of `log_joints` gives ln p(x, class). `frame` holds rows that set the axes' range.
    """
    frame = np.concatenate(list(examples.values())) if frame is None else frame
    low, high = np.nanquantile(frame[:, :2], [0.002, 0.998], axis=0)
    low, high = low - (high - low) / 12, high + (high - low) / 12

    def padded(*columns: Array) -> Array:
        return np.column_stack(
            [
                *(c.ravel() for c in columns),
                *[np.full(columns[0].size, np.nan)] * (frame.shape[1] - len(columns)),
            ]
        )

    total = sum(map(len, examples.values()))
    for name, rows in examples.items():
        first = rows[np.isfinite(rows[:, 0]), 0]
        bins = int(np.clip(3 * len(first) ** (1 / 3), 8, 40))
        curves.add_histogram(
            n, "classes", name, "data", first, (low[0], high[0]), bins=bins, total=total
        )
        if frame.shape[1] > 1:
            curves.add(n, "regions", name, "data", *rows[:: len(rows) // MOST_DOTS + 1, :2].T)
    line = np.linspace(low[0], high[0], 2 * REGION_POINTS)
    for method, log_joint in log_joints.items():
        try:
            for name, logs in zip(examples, log_joint(padded(line)).T, strict=True):
                if np.ptp(logs) > 0:
                    curves.add(n, "classes", name, method, line, np.exp(logs))
            if frame.shape[1] > 1:
                x, y = np.meshgrid(*np.linspace(low, high, REGION_POINTS).T)
                logs = log_joint(padded(x, y))
                if np.ptp(logs, axis=0).max() > 0:
                    _add_margins(
                        curves, n, method, list(examples), (x.ravel(), y.ravel()), logs, loss
                    )
        except InputError:  # the picture reaches outside the model's support
            continue


def _add_margins(
    curves: Curves,
    n: int,
    method: str,
    classes: list[str],
    grid: tuple[Array, Array],
    logs: Array,
    loss: Array | None,
) -> None:
    """For each class, how far ahead of its best rival it is; the boundary is where that is zero."""
    scores = logs if loss is None else -np.exp(logs - logs.max(axis=1, keepdims=True)) @ loss
    ordered = np.sort(scores, axis=1)
    for index, name in enumerate(classes):
        rival = np.where(scores[:, index] == ordered[:, -1], ordered[:, -2], ordered[:, -1])
        curves.add(
            n,
            "regions",
            name,
            method,
            *grid,
            np.nan_to_num(scores[:, index] - rival).clip(-1e6, 1e6),
        )


def add_calibration(
    curves: Curves, n: int, method: str, log_probabilities: Array, truth: Array
) -> None:
    """How often the likeliest class is right, against the probability that it was given."""
    confidence = np.exp(log_probabilities.max(axis=1))
    right = decide(log_probabilities, None) == truth
    bins = np.digitize(confidence, np.linspace(1 / log_probabilities.shape[1], 1, BINS + 1)[1:-1])
    counts, claimed, hits = (
        np.bincount(bins, weights, BINS) for weights in (np.ones(len(bins)), confidence, right)
    )
    claimed, hits, counts = (each[counts > 0] for each in (claimed, hits, counts))
    for part, y in zip(
        ("", "lower", "upper"), (hits / counts, *wilson(hits, counts, 0.95)), strict=True
    ):
        curves.add(n, "calibration", part, method, claimed / counts, y)
