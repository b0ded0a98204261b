"""Means over replicates, with their Monte Carlo errors. Nothing is clipped or dropped unseen."""

import numpy as np

from workbench.core import Array, quietly


@quietly
def summarise_replicates(values: Array) -> dict[str, Array]:
    """For values of shape (measures, replicates). NaN is undefined: left out, and counted."""
    count = values.shape[1]
    table = np.full((6, len(values)), np.nan)
    mean, mcse, median, finite_mean, infinite, undefined = table
    plain = np.isfinite(values.sum(axis=1))
    table[:3, plain] = _of_finite(values if plain.all() else values[plain])
    finite_mean[plain], infinite[plain], undefined[plain] = mean[plain], 0, 0
    for row in np.flatnonzero(~plain):
        defined = values[row][~np.isnan(values[row])]
        finite = defined[np.isfinite(defined)]
        infinite[row], undefined[row] = len(defined) - len(finite), count - len(defined)
        if len(finite):
            table[:3, row] = _of_finite(finite[None])[:, 0]
            finite_mean[row] = mean[row]
        if infinite[row]:
            table[:3, row] = defined.mean(), np.nan, np.median(defined)
    counts = {"count": np.full(len(values), count), "infinite": infinite, "undefined": undefined}
    numbers = {"mean": mean, "mcse": mcse, "median": median, "finite_mean": finite_mean}
    return numbers | {name: column.astype(int) for name, column in counts.items()}


def _of_finite(values: Array) -> Array:
    """The mean, its Monte Carlo error and the median."""
    count, mean = values.shape[1], values.mean(axis=1)
    work = values - mean[:, None]
    unit = np.maximum(
        work.max(axis=1, initial=0) - work.min(axis=1, initial=0), np.finfo(float).tiny
    )  # so squares stay in range
    work /= unit[:, None]
    error = unit * np.sqrt(np.vecdot(work, work) / (count - 1) / count)
    work[:] = values
    work.partition(count // 2, axis=1)
    median = (work[:, : (count + 1) // 2].max(axis=1, initial=-np.inf) + work[:, count // 2]) / 2
    return np.array([mean, error, median])


@quietly
def variance_terms(estimates: Array) -> Array:
    """Terms whose mean is the unbiased variance over replicates."""
    finite = np.isfinite(estimates)
    count = finite.sum(axis=1, keepdims=True)
    mean = np.where(finite, estimates, 0).sum(axis=1, keepdims=True) / count
    return np.where(np.isinf(estimates), np.inf, (estimates - mean) ** 2 * count / (count - 1))


@quietly
def log_log_slope(n: Array, means: Array, errors: Array) -> tuple[float, float] | None:
    """The slope over the last stretch of sizes, where the leading term rules, and its error.

    Nested samples make neighbouring sizes dependent, so the error given is the largest that any
    correlation between them allows.
    """
    usable = np.isfinite(means) & (means > 0) & (n > 0)
    late = usable & (n >= min(100, n.max() / 30))
    if late.sum() < 3:
        return None
    x = np.log(n[late]) - np.log(n[late]).mean()
    weights = x / (x @ x)
    return float(weights @ np.log(means[late])), float(np.abs(weights) @ (errors / means)[late])
