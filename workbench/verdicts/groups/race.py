"""Which of several independent quantities is the greatest, by quadrature on their CDFs.

A posterior can hold much of its mass nearer to 0 or 1 than a float can say. Their order is the
same on any increasing scale, so such laws race as logarithms or logits.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from workbench.core import Array, Beta, Gamma, Univariate, quietly

SCORES = np.arange(-7.0, 8)
ALL_SCORES = np.arange(-37.0, 38)
"""Normal scores out to the smallest tail that a float holds."""
LOG_ZERO = -745.0
NEAR_ZERO = 1e-150
"""Below this, a beta's or a gamma's CDF is a pure power."""
MANY = 12

type Curve = Callable[[Array], Array]


@dataclass(frozen=True)
class Runner:
    """One law on some increasing scale."""

    knots: Array
    """Its quantiles at whole normal scores, with the median in the middle."""
    cdf: Curve
    sf: Curve
    original: Curve = np.asarray
    """Back to the quantity's own units."""

    def shifted(self, step: float) -> "Runner":
        return Runner(self.knots + step, lambda x: self.cdf(x - step), lambda x: self.sf(x - step))

    def negated(self) -> "Runner":
        return Runner(
            -self.knots[::-1],
            lambda x: self.sf(-x),
            lambda x: self.cdf(-x),
            lambda x: -self.original(-x),
        )

    @property
    def median(self) -> float:
        return float(self.knots[len(self.knots) // 2])

    @property
    def spread(self) -> float:
        middle = len(self.knots) // 2
        return float(self.knots[middle + 1] - self.knots[middle - 1])

    @cached_property
    def finite_knots(self) -> Array:
        return np.unique(self.knots[np.abs(self.knots) < 1e300])

    def log_cdf(self, grid: Array) -> Array:
        """On an increasing grid, from whichever tail is the smaller."""
        middle = grid.searchsorted(self.median, side="right")
        lower, upper = grid[:middle], grid[middle:]
        logs = np.concatenate([np.log(self.cdf(lower)), np.log1p(-self.sf(upper))])
        return np.maximum.accumulate(np.fmax(logs, LOG_ZERO))


def _quantiles(law: Univariate, scores: Array) -> Array:
    """Each from its own tail alone, as the other's may need a search."""
    found, tails = np.empty(len(scores)), special.ndtr(-np.abs(scores))
    for side, inverse in [(scores <= 0, law.ppf), (scores > 0, law.isf)]:
        if side.any():
            found[side] = inverse(tails[side])
    return found


def plain(law: Univariate, scores: Array) -> Runner:
    return Runner(_quantiles(law, scores), law.cdf, law.sf)


@quietly
def logarithm(law: Univariate, scores: Array) -> Runner:
    knots = np.log(_quantiles(law, scores))
    if not isinstance(law, Beta | Gamma):
        return Runner(knots, lambda u: law.cdf(np.exp(u)), lambda u: law.sf(np.exp(u)), np.exp)
    power = law.alpha if isinstance(law, Beta) else law.shape
    edge, log_mass = np.log(NEAR_ZERO), np.log(law.cdf(NEAR_ZERO))

    def log_tail(u: Array) -> Array:
        return log_mass + power * (u - edge)

    steps = (special.log_ndtr(scores) - log_mass) / power
    return Runner(
        np.where(steps < 0, edge + steps, knots),
        lambda u: np.where(u < edge, np.exp(log_tail(u)), law.cdf(np.exp(u))),
        lambda u: np.where(u < edge, -np.expm1(log_tail(u)), law.sf(np.exp(u))),
        np.exp,
    )


def logit(law: Beta, scores: Array) -> Runner:
    """A quantile's digits are in whichever of p and 1 − p is the smaller."""
    under_half = scores <= law.normal_scores(np.array(0.5))
    share = logarithm(law, scores[under_half])
    rest = logarithm(Beta(law.beta, law.alpha), -scores[~under_half])
    lower, upper = (logs - np.log1p(-np.exp(logs)) for logs in (share.knots, rest.knots))

    def sided(left: Curve, right: Curve) -> Curve:
        def curve(u: Array) -> Array:
            found, low = np.empty(len(u)), u < 0
            found[low] = left(special.log_expit(u[low]))
            found[~low] = right(special.log_expit(-u[~low]))
            return found

        return curve

    return Runner(
        np.concatenate([lower, -upper]),
        sided(share.cdf, rest.sf),
        sided(share.sf, rest.cdf),
        special.expit,
    )


@quietly
def unbounded(laws: Sequence[Univariate], scores: Array = ALL_SCORES) -> list[Runner]:
    """On one scale, which keeps the digits of them all."""
    if len(betas := [law for law in laws if isinstance(law, Beta)]) == len(laws):
        return [logit(law, scores) for law in betas]
    scale = logarithm if all(isinstance(law, Gamma) for law in laws) else plain
    return [scale(law, scores) for law in laws]


def _edges(knots: list[Array]) -> Array:
    """Of panels that are narrow for every runner. In a crowd, as few as span at most two of any
    one runner's steps."""
    every = np.unique(np.concatenate(knots))
    if len(knots) <= 2:
        return every
    reach = np.full(len(every), len(every) - 1)
    for own in knots:
        places = every.searchsorted(own)
        np.minimum.at(reach, (places[:-1] - 1).clip(0), places[1:])
    reach, kept = np.minimum.accumulate(reach[::-1])[::-1], [0]
    while kept[-1] < len(every) - 1:
        kept.append(reach[kept[-1]])
    return every[kept]


def _grid(knots: list[Array], around: Runner, steps: int) -> Array:
    """Nearly even within a panel, but geometric in the wide panels of a heavy tail."""
    edges = _edges(knots)
    gaps, distances = np.diff(edges), np.abs(edges - around.median) + around.spread
    growth = np.nan_to_num(np.diff(np.log(distances)).clip(-30, 30))[:, None]
    parts = np.arange(steps) / steps
    shares = parts * special.exprel(growth * parts) / special.exprel(growth)
    return np.append(edges[:-1, None] + gaps[:, None] * shares, edges[-1])


def _extrapolated(estimate: Callable[[slice], Array]) -> Array:
    """Richardson's step from the grid and every other point of it, in logarithms."""
    fine, coarse = estimate(np.s_[:]), estimate(np.s_[::2])
    return np.where((fine > 0) & (coarse > 0), fine * np.cbrt(fine / coarse), fine)


def _chances(logs: Array) -> Array:
    """The maximum's CDF is the product of the runners'. Its mass in each step goes to them in
    proportion to how far their log CDFs rise, so the chances sum to one and equals get the same."""

    def estimate(points: slice) -> Array:
        inside = logs[:, points]
        some = np.zeros((len(logs), inside.shape[1] + 2))
        some[:, 0], some[:, 1:-1] = LOG_ZERO, inside
        rises = some[:, 1:] - some[:, :-1]
        return rises @ (np.exp(some[:, 1:].sum(axis=0)) * special.exprel(-rises.sum(axis=0)))

    chances = _extrapolated(estimate)
    return chances / chances.sum()


@quietly
def chance_greater(b: Runner, a: Runner, *, steps: int = 32) -> float:
    """P(b > a), with its leading digits however small it is."""
    grid = _grid([b.finite_knots, a.finite_knots], max(b, a, key=lambda each: each.spread), steps)
    return float(_chances(np.array([b.log_cdf(grid), a.log_cdf(grid)]))[0])


def probability_greater(b: Univariate, a: Univariate) -> float:
    """The far tails are slow to find, and matter only to a chance near 0 or 1."""
    chance = chance_greater(*unbounded([b, a], SCORES))
    return chance if 1e-5 < chance < 1 - 1e-5 else chance_greater(*unbounded([b, a]))


@quietly
def race(runners: Sequence[Runner], means: Array) -> tuple[Array, Array]:
    """Each one's chance of being the greatest, and how far it is expected to fall short of that."""
    leader = int(np.nan_to_num(means, nan=-np.inf).argmax())
    knots = [runner.finite_knots for runner in runners]
    # The greatest is never below anyone's first knot. The leader's shortfall needs all its own.
    floor = max(own[0] for own in knots)
    knots = [own if at == leader else own[own >= floor] for at, own in enumerate(knots)]
    grid = _grid(knots, runners[leader], 32 if len(runners) <= MANY else 8)
    logs = np.array([runner.log_cdf(grid) for runner in runners])

    beaten = np.exp(logs[leader]) * -np.expm1(np.delete(logs, leader, axis=0).sum(axis=0))
    x = runners[leader].original(grid)
    shortfall = _extrapolated(lambda points: np.asarray(np.trapezoid(beaten[points], x[points])))
    if not (np.all(np.delete(means, leader) < np.inf) and means[leader] > -np.inf):
        shortfall = np.asarray(np.inf)
    behind = np.where(np.arange(len(means)) == leader, 0, means[leader] - means)
    return _chances(logs), np.where(np.isnan(behind), np.inf, shortfall + behind)
