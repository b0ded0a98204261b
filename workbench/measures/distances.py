"""Total variation and Kullback–Leibler divergence between batches of distributions."""

import numpy as np
from scipy import special

from workbench.core import Array, Categorical, Distribution, Normal, Univariate, quietly
from workbench.core.distribution import Average
from workbench.core.records import blocks, take

# Grids in normal scores, interleaved so that two alike distributions give one fine grid.
_FIRST_GRID = np.array([-6.5, -4, -2.8, -2, -1.2, -0.4, 0.4, 1.2, 2, 2.8, 4, 6.5])[:, None]
_SECOND_GRID = np.array([-5, -3.3, -2.4, -1.6, -0.8, 0, 0.8, 1.6, 2.4, 3.3, 5])[:, None]
_MOST_TERMS = 2**16


@quietly
def total_variation(first: Distribution, second: Distribution) -> Array:
    """The most that the two disagree on the probability of any event. Both have shape (fits,)."""
    match first, second:
        case Categorical(), Categorical():
            return np.asarray(np.abs(first.probabilities - second.probabilities).sum(axis=-1) / 2)
        case Normal(), Normal():
            return _between_normals(first, second)
        case Univariate(), Univariate() if first.discrete:
            return _by_summing(first, second)
        case Univariate(), Univariate():
            return _by_crossings(first, second)
    raise TypeError(f"No total variation for {type(first).__name__}")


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


def _by_crossings(first: Univariate, second: Univariate) -> Array:
    """Between two crossings of the densities, the distance is a difference of CDFs. An error
    in a crossing's place therefore costs only its square."""
    own_grid = first.landmarks(_FIRST_GRID)
    grid = np.sort(np.concatenate([own_grid, second.landmarks(_SECOND_GRID)]), axis=0)
    gap = first.logpdf(grid) - second.logpdf(grid)
    above = gap > 0
    node, fit = np.nonzero(above[1:] != above[:-1])
    one, other = take(first, fit), take(second, fit)
    left, right = grid[node, fit], grid[node + 1, fit]
    left_gap, right_gap = gap[node, fit], gap[node + 1, fit]
    crossing = _secant(left, right, left_gap, right_gap)
    for _ in range(1 if isinstance(first, Average) else 2):  # an average is dear to evaluate
        middle_gap = one.logpdf(crossing) - other.logpdf(crossing)
        same = (middle_gap > 0) == (left_gap > 0)
        left, left_gap = np.where(same, [crossing, middle_gap], [left, left_gap])
        right, right_gap = np.where(same, [right, right_gap], [crossing, middle_gap])
        crossing = _secant(left, right, left_gap, right_gap)
    excess = (one.cdf(crossing) - other.cdf(crossing)) * np.where(above[node, fit], 1, -1)
    distance = np.abs(np.bincount(fit, excess, minlength=grid.shape[1]))
    point_mass = own_grid[0] == own_grid[-1]
    return np.select([np.isnan(grid).any(axis=0), point_mass], [np.nan, 1], distance)


def _secant(left: Array, right: Array, left_gap: Array, right_gap: Array) -> Array:
    share = left_gap / (left_gap - right_gap)
    return left + (right - left) * np.where(np.isfinite(left_gap - right_gap), share, 0.5)


def _window(law: Univariate) -> tuple[Array, Array]:
    """The first and last whole numbers that hold nearly all of each distribution."""
    low, high = law.landmarks(np.array([[-6.0], [6.0]]))
    return np.floor(low), np.minimum(np.ceil(high), np.floor(low) + _MOST_TERMS)


def _by_summing(first: Univariate, second: Univariate) -> Array:
    """Term by term where `first` has its mass, with the rest of each taken as one term."""
    low, high = _window(first)
    terms = np.nan_to_num(high - low).astype(int) + 1
    result = np.empty(len(low))
    for rows in blocks(len(low), 2**20 // terms.max(initial=1)):
        points = low[rows] + np.arange(terms[rows].max())[:, None]
        gaps = take(first, rows).pdf(points) - take(second, rows).pdf(points)
        result[rows] = (np.abs(gaps).sum(axis=0) + np.abs(gaps.sum(axis=0))) / 2
    return result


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
        case Univariate(), Univariate() if truth.discrete:
            low, high = _window(truth)
            points = np.arange(low[0], high[0] + 1)[:, None]
            points = points[truth.pdf(points)[:, 0] > 0]
            return np.asarray(
                truth.pdf(points)[:, 0] @ (truth.logpdf(points) - model.logpdf(points))
            )
        case Univariate(), Univariate():
            return _by_trapezoids(truth, model)
    raise TypeError(f"No KL divergence for {type(truth).__name__}")


def _by_trapezoids(truth: Univariate, model: Univariate) -> Array:
    """The trapezoid rule over the truth's normal scores, whose error squares each time the step
    halves. Fits that have not settled go on to a finer step."""

    def weighted_sum(scores: Array, models: Univariate) -> Array:
        points = truth.landmarks(scores)[:, None]
        gaps = truth.logpdf(points) - models.logpdf(points)
        return np.asarray(Normal(0, 1).pdf(scores) @ gaps)

    step, reach = 1.0, 6.5
    result = weighted_sum(np.arange(-reach, reach + step / 2, step), model)
    rows = np.arange(len(result))
    while len(rows) and step > 2**-9:
        between = step * weighted_sum(np.arange(step / 2 - reach, reach, step), take(model, rows))
        change = np.abs(between - result[rows])
        result[rows] = (result[rows] + between) / 2
        rows, step = rows[change > 1e-3 * np.abs(between) + 1e-15], step / 2
    return result
