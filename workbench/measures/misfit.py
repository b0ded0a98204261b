"""Does the family plainly misfit the data? ML and Bayes can agree and both be wrong."""

from collections.abc import Sequence

import numpy as np

from workbench.core import (
    Array,
    Categorical,
    Distribution,
    MultivariateNormal,
    Normal,
    Regression,
    Univariate,
    quietly,
)

OUTLIER_CHANCE = 0.001
CDF_GAP = 0.05
"""Gaps under this are not plain, however many rows make them significant."""
CDF_GAP_TIMES_ROOT_N = 1.5
"""Kolmogorov's 2% point. Fitting the parameters makes a false alarm rarer still."""
MOST_POINTS = 2000
MOST_SORTED = 100_000
"""So many random rows give the CDF to within a tenth of a plain gap."""


@quietly
def find_misfit(
    fitted: Distribution, observations: Array, weights: Array, columns: Sequence[str]
) -> str | None:
    match fitted:
        case Regression():
            residuals = fitted.at(observations[:, 0]).normal_scores(observations[:, 1])
            found = _in_one_column(Normal(0, 1), residuals, weights)
            return found and f"Among the standardised residuals: {found}"
        case MultivariateNormal():
            for index, column in enumerate(observations.T):
                seen = ~np.isnan(column)
                if found := _in_one_column(
                    fitted.coordinate(index), column[seen], weights[seen], fitted.dimension
                ):
                    return f"In column {columns[index] if columns else index + 1}: {found}"
        case Univariate() if not isinstance(fitted, Categorical):
            return _in_one_column(fitted, observations, weights)
    return None


def _in_one_column(
    fitted: Univariate, observations: Array, weights: Array, columns: int = 1
) -> str | None:
    n = weights.sum()
    low, high = observations.min(), observations.max()
    for extreme, tail in [(low, fitted.cdf(low)), (high, fitted.sf(high - fitted.discrete))]:
        # A wait of zero is a rounded one, not an impossible one.
        if 2 * n * tail < OUTLIER_CHANCE / columns and not (tail == 0 == extreme):
            odds = f"about {2 * n * tail:.0e}" if tail > 1e-300 else "essentially zero"
            return (
                f"{extreme:.10g} is an outlier: the fitted model's chance of a value so extreme "
                f"among {n:,.0f} is {odds}."
            )
    points, below, up_to = _empirical_cdf(observations, weights)
    # A rounded value stands for an interval, so the fitted CDF may pass anywhere through its step.
    fitted_cdf = fitted.cdf(points)
    gaps = np.maximum(fitted_cdf - up_to, (up_to if fitted.discrete else below) - fitted_cdf)
    if not fitted.discrete:
        gaps = np.maximum(gaps, np.abs(fitted_cdf - (below + up_to) / 2) - (up_to - below) / 4)
    worst = int(np.argmax(gaps))
    if gaps[worst] > max(CDF_GAP, CDF_GAP_TIMES_ROOT_N / np.sqrt(n)):
        return (
            f"The data have another shape: {up_to[worst]:.0%} of them are at or below "
            f"{points[worst]:.10g}, where the fitted model puts {fitted_cdf[worst]:.0%}."
        )
    return None


def _empirical_cdf(observations: Array, weights: Array) -> tuple[Array, Array, Array]:
    """Some of the distinct values, with the share of the data below each and up to each."""
    if (weights == 1).all():
        if len(observations) > MOST_SORTED:
            observations = np.random.default_rng(0).choice(observations, MOST_SORTED)
        ordered, running = np.sort(observations), np.arange(len(observations) + 1)
    else:
        order = np.argsort(observations)
        ordered, running = observations[order], np.concatenate([[0], np.cumsum(weights[order])])
    points = np.unique(ordered[:: max(len(ordered) // MOST_POINTS, 1)])
    ends = np.array([ordered.searchsorted(points, side) for side in ("left", "right")])
    below, up_to = running[ends] / running[-1]
    return points, below, up_to
