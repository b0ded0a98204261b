"""Total variation and Kullback–Leibler divergence between batches of distributions."""

from collections.abc import Callable

import numpy as np
from scipy import special

from workbench.core import (
    Array,
    Categorical,
    Conditional,
    Distribution,
    Gamma,
    Mixture,
    Multivariate,
    MultivariateNormal,
    Normal,
    Poisson,
    Univariate,
    quietly,
)
from workbench.core.arrays.matrices import log_determinant
from workbench.core.arrays.records import Numeric, blocks, take
from workbench.core.distributions.nodes import normal_grid, population

# Grids in normal scores, interleaved so that two alike distributions give one fine grid.
_FIRST_GRID = np.array([-6.5, -4, -2.8, -2, -1.2, -0.4, 0.4, 1.2, 2, 2.8, 4, 6.5])[:, None]
_SECOND_GRID = np.array([-5, -3.3, -2.4, -1.6, -0.8, 0, 0.8, 1.6, 2.4, 3.3, 5])[:, None]


@quietly
def total_variation(first: Distribution, second: Distribution, rough: bool = False) -> Array:
    """The most that the two disagree on the probability of any event. Both have shape (fits,).

    `rough` allows a noisy but unbiased answer, for a caller that will average many.
    """
    match first, second:
        case Categorical(), Categorical():
            return np.asarray(np.abs(first.probabilities - second.probabilities).sum(axis=-1) / 2)
        case Normal(), Normal():
            return _between_normals(first, second)
        case MultivariateNormal(), MultivariateNormal() if _share_a_shape(first, second):
            gaps = (first.loc - second.loc) @ take(first, 0).whitener.T
            return np.asarray(special.erf(np.linalg.norm(gaps, axis=-1) / np.sqrt(8)))
        case Poisson(), Poisson():
            return _at_only_crossing(first, second, _log_mean(first.rate, second.rate))
        case Gamma(), Gamma() if np.array_equal(first.shape, second.shape):
            crossing = first.shape / _log_mean(first.rate, second.rate)
            return _at_only_crossing(first, second, crossing)
        case Univariate(), Univariate():
            return _by_crossings(first, second)
        case Conditional(), Conditional():
            return over_contexts(total_variation, first, second, weighing=second)
        case Multivariate(), Multivariate():
            return _by_nodes(first, second, rough)
    raise TypeError(f"No total variation for {type(first).__name__}")


def over_contexts(
    measure: Callable[[Distribution, Distribution], Array],
    first: Conditional,
    second: Conditional,
    weighing: Conditional,
) -> Array:
    contexts, weights = weighing.contexts()
    values = np.stack(
        [measure(first.at(context), second.at(context)) for context in contexts], axis=-1
    )
    return np.where(weights == 0, 0, weights * values).sum(axis=-1)


def _share_a_shape(first: MultivariateNormal, second: MultivariateNormal) -> bool:
    """Whether every fit of both has the same covariance, as when it is known."""
    same = len(first.shape) and all((law.shape == first.shape[0]).all() for law in (second, first))
    return bool(same and not take(first, 0).singular)


def _by_nodes(first: Multivariate, second: Multivariate, rough: bool) -> Array:
    """On a grid in the plane, or else at random points."""
    if not isinstance(first, MultivariateNormal):
        first, second = second, first
    (fits,), dimension, rng = first.batch_shape, first.dimension, np.random.default_rng(0)
    count = max(dimension, 16) if rough else min(max(2**17 // fits // dimension, 256), 2**16)
    count = count if isinstance(first, MultivariateNormal) else 256  # the other is dear to evaluate
    result = np.empty(fits)
    for rows in blocks(fits, 2**19 // (count * dimension + dimension**2)):
        one, other = take(first, rows), take(second, rows)
        if isinstance(one, MultivariateNormal) and dimension <= 2 and not rough:
            nodes, weights = normal_grid(dimension)
            points = one.transport(nodes[:, None])
            found = 1 - weights @ np.exp(np.minimum(other.logpdf(points) - one.logpdf(points), 0))
        else:
            # Over both laws' points, |p − q| / (p + q) needs a quarter as many as (1 − q / p)⁺.
            points = np.concatenate([law.rvs(count // 2, rng) for law in (one, other)])
            found = np.tanh(np.abs(other.logpdf(points) - one.logpdf(points)) / 2).mean(axis=0)
        singular = getattr(one, "singular", False) | getattr(other, "singular", False)
        result[rows] = np.where(singular, 1, found)
    if not np.any(result == 1):
        return result
    origin = np.zeros(dimension)
    return np.where(
        np.isnan(first.logpdf(origin)) | np.isnan(second.logpdf(origin)), np.nan, result
    )


def _between_normals(first: Normal, second: Normal) -> Array:
    """In the narrower one's units, the wider is N(shift, ratio²) and they cross twice."""
    narrow = np.minimum(first.scale, second.scale)
    ratio = np.maximum(first.scale, second.scale) / narrow
    shift = np.abs(first.loc - second.loc) / narrow
    curvature, log_ratio = (ratio - 1) * (ratio + 1), np.log(ratio)
    root = shift + ratio * np.sqrt(shift**2 + 2 * curvature * log_ratio)
    near, far = (shift**2 + 2 * ratio**2 * log_ratio) / root, -root / curvature
    inside_narrow = special.ndtr(near) - special.ndtr(far)
    inside_wide = special.ndtr((near - shift) / ratio) - special.ndtr((far - shift) / ratio)
    return np.select([root == 0, (narrow == 0) & (ratio > 0)], [0, 1], inside_narrow - inside_wide)


def _log_mean(first: Numeric, second: Numeric) -> Array:
    """(a − b) / (ln a − ln b)."""
    low, gap = np.minimum(first, second), np.abs(np.subtract(first, second))
    return np.where(gap > 0, gap / np.log1p(gap / low), low)


def _at_only_crossing(first: Univariate, second: Univariate, crossing: Array) -> Array:
    return np.abs(first.cdf(crossing) - second.cdf(crossing))


def _by_crossings(first: Univariate, second: Univariate) -> Array:
    """Between two crossings of the densities, the distance is a difference of CDFs. An error
    in a crossing's place therefore costs only its square."""
    own_grid = first.landmarks(_FIRST_GRID)
    # Counts take both grids from the first, as the quantiles of a heavy-tailed one are slow.
    other_grid = (first if first.discrete else second).landmarks(_SECOND_GRID)
    grid = np.sort(
        np.concatenate([own_grid, other_grid, own_grid[-1:] + 1][: 2 + first.discrete]), axis=0
    )
    gap = first.logpdf(grid) - second.logpdf(grid)
    above = gap > 0
    node, fit = np.nonzero(above[1:] != above[:-1])
    one, other = take(first, fit), take(second, fit)
    left, right = grid[node, fit], grid[node + 1, fit]
    left_gap, right_gap = gap[node, fit], gap[node + 1, fit]
    costly = isinstance(first, Mixture)
    crossing = _secant(left, right, left_gap, right_gap)
    for _ in range(1 if costly and not first.discrete else 2 + 2 * first.discrete):
        crossing = (
            np.clip(np.round(crossing), left + 1, right - 1).clip(left)
            if first.discrete
            else crossing
        )
        middle_gap = one.logpdf(crossing) - other.logpdf(crossing)
        same = (middle_gap > 0) == (left_gap > 0)
        left, left_gap = np.where(same, [crossing, middle_gap], [left, left_gap])
        right, right_gap = np.where(same, [right, right_gap], [crossing, middle_gap])
        crossing = _secant(left, right, left_gap, right_gap)
    crossing = np.minimum(np.floor(crossing), right - 1) if first.discrete else crossing
    excess = (one.cdf(crossing) - other.cdf(crossing)) * np.where(above[node, fit], 1, -1)
    distance = np.abs(np.bincount(fit, excess, minlength=grid.shape[1]))
    point_mass = (own_grid[0] == own_grid[-1]) & (not first.discrete)
    return np.select(
        [np.isnan(gap).all(axis=0) & ~point_mass | np.isnan(grid).any(axis=0), point_mass],
        [np.nan, 1],
        distance,
    )


def _secant(left: Array, right: Array, left_gap: Array, right_gap: Array) -> Array:
    share = left_gap / (left_gap - right_gap)
    return left + (right - left) * np.where(np.isfinite(left_gap - right_gap), share, 0.5)


@quietly
def kl_divergence(truth: Distribution, model: Distribution) -> Array:
    """KL(truth ‖ model) in nats, for one truth and a batch of models."""
    match truth, model:
        case Categorical(), Categorical():
            return np.asarray(special.kl_div(truth.probabilities, model.probabilities).sum(axis=-1))
        case Normal(), Normal():
            excess = (truth.scale / model.scale) ** 2 - 1
            finite = (excess - np.log1p(excess) + ((truth.loc - model.loc) / model.scale) ** 2) / 2
            return np.where(model.scale == 0, np.inf, finite)
        case MultivariateNormal(), MultivariateNormal():
            relative = model.whitener @ truth.factor
            squares = np.square(relative).sum(axis=(-1, -2)) + np.square(
                model.whitened(truth.loc)
            ).sum(axis=-1)
            return np.where(
                model.singular, np.inf, (squares - truth.dimension) / 2 - log_determinant(relative)
            )
        case Conditional(), Conditional():
            return over_contexts(kl_divergence, truth, model, weighing=truth)
        case Univariate(), Univariate() if not truth.discrete:
            return np.sum(
                [weight * _by_trapezoids(part, truth, model) for weight, part in truth.parts()],
                axis=0,
            )
    points, weights = population(truth)
    points, weights = points[weights > 0, None], weights[weights > 0]
    parts = blocks(model.batch_shape[0], 2**20 // points.size)
    return np.concatenate(
        [weights @ (truth.logpdf(points) - take(model, rows).logpdf(points)) for rows in parts]
    )


@quietly
def paired_divergence(truths: Distribution, models: Distribution) -> Array:
    """KL(truth ‖ model) in nats, where each fit has a truth of its own."""
    if isinstance(truths, Conditional) and isinstance(models, Conditional):
        return over_contexts(paired_divergence, truths, models, weighing=truths)
    assert isinstance(truths, Univariate)
    if isinstance(models, Categorical | Normal) and type(models) is type(truths):
        return kl_divergence(truths, models)
    scores = np.linspace(-7, 7, 57)[:, None]
    if truths.discrete:
        low, high = np.nan_to_num(truths.quantiles_at(scores[[4, -5]]))
        count = int(min((high - low).max() + 1, 400))
        points = low + np.arange(count)[:, None] * ((high - low) // count + 1)
        weights = truths.pdf(points)
    else:
        points = truths.quantiles_at(scores)
        weights = np.exp(-(scores**2) / 2) * np.isfinite(truths.logpdf(points))
    terms = np.where(weights > 0, weights * (truths.logpdf(points) - models.logpdf(points)), 0)
    return terms.sum(axis=0) / weights.sum(axis=0)


def _by_trapezoids(part: Distribution, truth: Univariate, model: Univariate) -> Array:
    """The trapezoid rule over the normal scores of one part of the truth. Its error squares each
    time the step halves, and fits that have not settled go on to a finer step."""
    assert isinstance(part, Univariate)

    def terms(scores: Array, models: Univariate) -> Array:
        points = part.quantiles_at(scores)[:, None]
        usable = np.isfinite(own := truth.logpdf(points))
        return np.where(
            usable, Normal(0, 1).pdf(scores)[:, None] * (own - models.logpdf(points)), 0
        )

    step, reach = 1.0, 6.5 if isinstance(part, Normal) else 12.5
    first = terms(np.arange(-reach, reach + step / 2, step), model)
    result = first.sum(axis=0)
    # Terms that have not died away by the ends belong to an integral that diverges.
    result[(first[0] + first[-1] > 1e-2 * np.abs(first).sum(axis=0)) & (reach > 7)] = np.inf
    rows = np.flatnonzero(np.isfinite(result))
    while len(rows) and step > 2**-9:
        between = step * terms(np.arange(step / 2 - reach, reach, step), take(model, rows)).sum(
            axis=0
        )
        change = np.abs(between - result[rows])
        result[rows] = (result[rows] + between) / 2
        rows, step = rows[change > 1e-3 * np.abs(between) + 1e-15], step / 2
    return result


def kolmogorov_to_truth(truth: Univariate, model: Univariate) -> Array:
    """The largest gap between the CDFs, at 121 of the truth's quantiles."""
    points = truth.ppf(special.ndtr(np.linspace(-3, 3, 121)))[:, None]
    return np.abs(truth.cdf(points) - model.cdf(points)).max(axis=0)
