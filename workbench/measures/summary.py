"""Means over replicates, with their Monte Carlo errors. Nothing is clipped or dropped unseen."""

import numpy as np

from workbench.core import Array, quietly


@quietly
def summarise_replicates(values: Array) -> dict[str, Array]:
    """For values of shape (measures, replicates). NaN is undefined: left out, and counted."""
    ordered = np.sort(values)  # NaN sorts last
    finite = np.isfinite(values)
    finite_count, defined = finite.sum(axis=1), values.shape[1] - np.isnan(values).sum(axis=1)
    finite_mean = np.where(finite, values, 0).sum(axis=1) / finite_count
    offsets = np.where(finite, values - finite_mean[:, None], 0)
    largest = np.maximum(np.abs(offsets).max(axis=1, keepdims=True), np.finfo(float).tiny)
    spread = largest[:, 0] * np.sqrt(np.square(offsets / largest).sum(axis=1) / (finite_count - 1))

    def at(position: Array) -> Array:
        return ordered[np.arange(len(ordered)), position.clip(0)]

    lowest, highest = ordered[:, 0], at(defined - 1)
    infinite_part = np.where(np.isinf(lowest), lowest, 0) + np.where(np.isinf(highest), highest, 0)
    all_finite = defined == finite_count
    return {
        "mean": np.where(all_finite, finite_mean, infinite_part),
        "mcse": np.where(all_finite & (defined > 1), spread / np.sqrt(finite_count), np.nan),
        "median": (at((defined - 1) // 2) + at(defined // 2)) / 2,
        "finite_mean": finite_mean,
        "count": np.full(len(values), values.shape[1]),
        "infinite": defined - finite_count,
        "undefined": values.shape[1] - defined,
    }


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
