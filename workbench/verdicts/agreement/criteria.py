"""Whether the plug-in and the Bayesian predictive say the same thing."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from workbench.core import (
    Array,
    Belief,
    Categorical,
    Conditional,
    Distribution,
    MultivariateNormal,
    Parametric,
    Statistics,
    Transitions,
    Univariate,
    quietly,
)
from workbench.core.arrays.records import blocks, map_arrays, take
from workbench.core.distributions.multivariate import Elliptical
from workbench.core.distributions.nodes import matched_normal_nodes

from .distances import over_contexts, total_variation

RATIO_TOLERANCE = 0.1
SPREAD_TOLERANCE = 0.05
REGION = 0.99
SHARE_OF_REPLICATES = 0.9


@dataclass(frozen=True)
class Criteria:
    tolerance: float = 0.01
    above: tuple[float, ...] = ()
    below: tuple[float, ...] = ()
    within: tuple[float, float] | None = None
    next: float | None = None
    """A number of observations to come. The three above are then about a count among them."""

    @property
    def one_ahead(self) -> "Criteria":
        """Those that are about the next observation."""
        return Criteria(self.tolerance) if self.next else self

    @property
    def has_limits(self) -> bool:
        return bool(self.above or self.below or self.within)

    def are_met(self, distance: Array, mismatch: Array, spread: Array | float = 0) -> Array:
        close = (distance <= self.tolerance) & (mismatch <= RATIO_TOLERANCE)
        return close & (spread < SPREAD_TOLERANCE)

    def chances(self, law: Univariate) -> dict[tuple[str, *tuple[float, ...]], Array]:
        """By side and limits. The ends count as within, and so as neither above nor below."""
        found: dict[tuple[str, *tuple[float, ...]], Array] = {}
        found |= {("above", x): law.sf(x) for x in self.above}
        found |= {("below", x): probability_below(law, x) for x in self.below}
        if self.within:
            low, high = self.within
            under, over = probability_below(law, low), law.sf(high)
            from_above = law.sf(np.ceil(low) - 1 if law.discrete else low) - over
            found["within", low, high] = np.where(under > 0.5, from_above, law.cdf(high) - under)
            found["outside", low, high] = under + over
        return found


@dataclass(frozen=True)
class Agreement:
    agree: Array
    total_variation: Array
    mismatch: Array
    """The largest relative gap in a category's or a tail's probability."""
    spread: Array
    """The posterior's expected total variation from the plug-in; NaN where it was not needed."""


def probability_below(law: Univariate, x: float) -> Array:
    return law.cdf(np.ceil(x) - 1 if law.discrete else x)


@quietly
def judge_agreement(
    family: Parametric[Any],
    posterior: Belief,
    plug_in: Distribution,
    predictive: Distribution,
    criteria: Criteria,
    rng: np.random.Generator,
    *,
    data: Statistics,
    rounds: tuple[int, ...] = (8, 64, 512),
    measure_all: bool = False,
) -> Agreement:
    """The spread takes the numbers of draws in `rounds`, until it is clear of its threshold.

    Unless `measure_all`, it is skipped for fits that already disagree.
    """
    distance = total_variation(plug_in, predictive)
    mismatch = largest_mismatch(plug_in, predictive, criteria, len(distance))
    close = criteria.are_met(distance, mismatch)
    spread = np.full(len(distance), np.nan)
    rows = np.flatnonzero(np.isfinite(distance) if measure_all else close)
    for draws in rounds:
        error = np.empty(len(rows))
        for part in blocks(len(rows), 2**15 // (draws * family.dimension)):
            fits = rows[part]
            sampled = _distances_from(
                family, take(posterior, fits), take(plug_in, fits), take(data, fits), draws, rng
            )
            spread[fits] = sampled.mean(axis=0)
            error[part] = np.maximum(sampled.std(axis=0), spread[fits] / 2) / np.sqrt(draws)
        rows = rows[np.abs(spread[rows] - SPREAD_TOLERANCE) < 4 * error]
    return Agreement(criteria.are_met(distance, mismatch, spread), distance, mismatch, spread)


def _distances_from(
    family: Parametric[Any],
    posterior: Belief,
    plug_in: Distribution,
    data: Statistics,
    draws: int,
    rng: np.random.Generator,
) -> Array:
    values = map_arrays(lambda v: v.reshape(-1, *v.shape[2:]), posterior.sample(rng, draws))
    copies = np.tile(np.arange(plug_in.batch_shape[0]), draws)
    drawn = family.fitted(values, take(data, copies))
    return total_variation(take(plug_in, copies), drawn, rough=True).reshape(draws, -1)


def largest_mismatch(
    plug_in: Distribution, predictive: Distribution, criteria: Criteria, fits: int, floor: float = 0
) -> Array:
    """Two probabilities that are both under `floor` match."""

    def watched(law: Distribution) -> Array:
        probabilities = [np.ones(fits)]
        if isinstance(law, Categorical):
            probabilities += list(law.probabilities.T)
        if isinstance(law, Transitions):
            probabilities += list(law.matrix.reshape(fits, -1).T)
        if isinstance(law, Univariate) and not criteria.next:
            probabilities += criteria.chances(law).values()
        return np.array(probabilities)

    ml, bayes = watched(plug_in), watched(predictive)
    return np.asarray(
        np.where((ml == bayes) | (np.maximum(ml, bayes) < floor), 0, np.abs(ml / bayes - 1)).max(
            axis=0
        )
    )


@quietly
def mass_outside(plug_in: Distribution, predictive: Distribution) -> Array:
    """The predictive's probability outside the plug-in's 99% region: its likeliest categories,
    its central interval, or its ellipsoid."""
    match plug_in, predictive:
        case Categorical(probabilities=ml), Categorical(probabilities=bayes):
            ordered = -np.sort(-ml, axis=-1)
            needed = ordered.cumsum(axis=-1) - ordered < REGION - 1e-12
            rarest_inside = np.where(needed, ordered, np.inf).min(axis=-1, keepdims=True)
            return np.where(np.isnan(ml[:, 0]), np.nan, (bayes * (ml < rarest_inside)).sum(axis=-1))
        case Univariate(), Univariate():
            low, high = plug_in.interval(REGION)
            return predictive.cdf(low - plug_in.discrete) + predictive.sf(high)
        case Conditional(), Conditional():
            return over_contexts(mass_outside, plug_in, predictive, weighing=predictive)
        case MultivariateNormal(), Elliptical():
            return _outside_ellipsoid(plug_in, predictive)
    raise TypeError(f"No 99% region for {type(plug_in).__name__}")


def _outside_ellipsoid(plug_in: MultivariateNormal, predictive: Elliptical) -> Array:
    """Exact along each ray from the predictive's centre, and averaged over rays."""
    directions = matched_normal_nodes(plug_in.dimension)[0][::4, None]
    centre = plug_in.whitened(predictive.loc)
    rays = (
        plug_in.whitened(
            predictive.transport(directions / np.linalg.norm(directions, axis=-1, keepdims=True))
        )
        - centre
    )
    length, lean = np.vecdot(rays, rays), np.vecdot(rays, centre)
    room = special.chdtri(plug_in.dimension, 1 - REGION) - np.vecdot(centre, centre)
    root = np.sqrt(np.maximum(lean**2 + length * room, 0))
    entry, exit = (np.maximum(-lean + sign * root, 0) / length for sign in (-1, 1))
    outside = 1 - predictive.beyond(entry**2) + predictive.beyond(exit**2)
    return np.where(plug_in.singular & np.isfinite(predictive.loc[:, 0]), 1, outside.mean(axis=0))


def agreement_size(sizes: Array, shares: Array) -> int | None:
    """The smallest size from which enough replicates agree at every larger size."""
    misses = np.flatnonzero(~(shares >= SHARE_OF_REPLICATES - 1e-12))
    first = misses[-1] + 1 if len(misses) else 0
    return int(sizes[first]) if first < len(sizes) else None
