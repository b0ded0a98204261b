"""Many posterior contrasts at once, from a table of each law's quantiles.

With b and a written as functions of their normal scores, b − a rises along each diagonal of the
scores' plane. It passes a given gap at one point t(v) of the diagonal at offset v, and the chance
of a smaller gap is the mean of Φ(t(v)) over a standard normal v. That is smooth even where a law
has a hard edge, so a few diagonals suffice.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy import special

from workbench.core import Array, Univariate, quietly
from workbench.core.arrays.records import blocks, take

from .contrast import NO_INTERVAL, Contrast, Interval, contrast_posteriors, has_ratio
from .race import probability_greater

REACH = 6
KNOTS = np.linspace(-REACH, REACH, 25)
FINE = np.linspace(-REACH, REACH, 256 * REACH + 1)
OFFSETS = np.linspace(-6, 6, 41)
TOLERANCE = 1e-5
"""In normal scores. A pair that is not known so well is left to `contrast_posteriors`."""
SMALLEST_CHANCE = 1e-4
PAIRS_AT_ONCE = 256


@cache
def _spline(degree: int) -> Array:
    from scipy.interpolate import make_interp_spline

    return np.asarray(make_interp_spline(KNOTS, np.eye(len(KNOTS)), degree)(FINE).T)


class Quantiles:
    """Of a batch of laws, less their medians, as functions of the normal score."""

    def __init__(self, table: Array) -> None:
        middle = len(KNOTS) // 2
        self.median = table[:, middle]
        self.spread = (table[:, middle + 2] - table[:, middle - 2]) / 2
        tamed = np.arcsinh((table - self.median[:, None]) / (4 * self.spread[:, None]))
        self._fine, self._rough = (
            4 * self.spread[:, None] * np.sinh(tamed @ _spline(degree)) for degree in (9, 7)
        )

    def at(self, scores: Array) -> tuple[Array, Array, Array]:
        """The value, its slope and its likely error, for scores of shape (laws, ...)."""
        step = FINE[1] - FINE[0]
        place = (np.nan_to_num(scores) + REACH) / step
        left = place.clip(0, len(FINE) - 2).astype(int)
        law = np.arange(len(scores)).reshape(-1, *[1] * (scores.ndim - 1))
        low, high = self._fine[law, left], self._fine[law, left + 1]
        value = low + (place - left) * (high - low)
        return value, (high - low) / step, np.abs(low - self._rough[law, left])


def _solve(b: Quantiles, a: Quantiles, chances: Array | None, ratio: bool = False) -> Array:
    """By Newton's method: the gaps, or ratios, that have these chances below them; or with none,
    the chance of a gap below zero. NaN where that is in doubt."""
    weights = special.softmax(-(OFFSETS**2) / 2)
    alternate = weights * (-1) ** np.arange(len(OFFSETS))
    start = np.zeros(1) if chances is None else special.ndtri(chances)
    t = np.zeros((len(b.median), 1, len(OFFSETS))) + start[:, None]
    # With each law less its median, the diagonals cross the line b = gap + scale × a.
    medians = b.median[:, None, None], a.median[:, None, None]
    gap = np.zeros((len(t), 1, 1)) if chances is not None else medians[1] - medians[0]
    scale = medians[0] / medians[1] if ratio else np.ones_like(gap)
    for _ in range(30):
        top, rise, top_error = b.at((OFFSETS + t) / np.sqrt(2))
        bottom, fall, bottom_error = a.at((OFFSETS - t) / np.sqrt(2))
        least = 1e-12 * (b.spread[:, None, None] + scale * a.spread[:, None, None])
        slope = np.maximum(rise + scale * fall, least) / np.sqrt(2)
        below, density = special.ndtr(t), np.exp(-(t**2) / 2) / np.sqrt(2 * np.pi)
        if chances is not None:
            owed = chances - (below - density * (top - scale * bottom - gap) / slope) @ weights
            lever = medians[1] + bottom if ratio else 1
            step = (owed / ((density * lever / slope) @ weights))[..., None]
            gap, scale = (gap + step * medians[1], scale + step) if ratio else (gap + step, scale)
        move = (t + ((gap - top + scale * bottom) / slope).clip(-1, 1)).clip(-9, 9) - t
        t, total = t + move, density @ weights
        unsettled = (density * np.abs(move)) @ weights / total
        if not (unsettled > TOLERANCE / 100).any():
            break
    table_error = (density * (top_error + scale * bottom_error) / slope) @ weights / total
    # Every other diagonal gives a second, far rougher, estimate.
    rule_error = np.abs(special.ndtr(t) @ alternate) / total / 10
    line = scale if ratio else gap + (medians[0] - medians[1])
    found = special.ndtr(t) @ weights if chances is None else line[..., 0]
    return np.where(unsettled + table_error + rule_error < TOLERANCE, found, np.nan)


def _table(laws: Univariate) -> Array:
    tails = special.ndtr(-np.abs(KNOTS))[:, None]
    return np.vstack([laws.ppf(tails[KNOTS <= 0]), laws.isf(tails[KNOTS > 0])]).T


@quietly
def contrast_many(
    groups: Sequence[Sequence[Univariate]], baseline: Sequence[Univariate], level: float
) -> list[list[Contrast]]:
    """Each group against the baseline, entry by entry. A group is a few flat batches of laws."""
    tail, every = (1 - level) / 2, [baseline, *groups]
    places = [(batch, at) for batch, laws in enumerate(baseline) for at in range(*laws.batch_shape)]
    tables = np.vstack([_table(laws) for group in every for laws in group])
    means = np.concatenate([laws.mean() for group in every for laws in group])
    positive = np.concatenate([has_ratio(laws, laws, level) for group in every for laws in group])
    found, middle_and_ends = [], np.array([0.5, tail, 1 - tail])
    for part in blocks(len(groups) * len(places), PAIRS_AT_ONCE):
        own = np.arange(part.start, part.stop) + len(places)
        base = own % len(places)
        plain, logs = ([Quantiles(f(tables[i])) for i in (own, base)] for f in (np.asarray, np.log))
        gaps = _solve(plain[0], plain[1], middle_and_ends[1:])
        ratios = np.exp(_solve(logs[0], logs[1], middle_and_ends))
        if (lost := np.isnan(ratios) & (positive[own] & positive[base])[:, None]).any():
            # A law that is all but sure to be positive has no logarithm in its far tail.
            ratios[lost] = _solve(plain[0], plain[1], middle_and_ends, ratio=True)[lost]
        chances = _solve(plain[1], plain[0], None)[:, 0]
        for b, a, gap, ratio, chance in zip(own, base, gaps, ratios, chances, strict=True):
            batch, at = places[a]
            pair = take(every[b // len(places)][batch], at), take(baseline[batch], at)
            has_one = positive[b] and positive[a]
            if np.isnan(gap).any() or (has_one and np.isnan(ratio).any()):
                found.append(contrast_posteriors(*pair, level))
                continue
            if not SMALLEST_CHANCE < chance < 1 - SMALLEST_CHANCE:
                chance = probability_greater(*pair)
            difference = Interval(float(means[b] - means[a]), *gap.tolist())
            quotient = Interval(*ratio.tolist()) if has_one else NO_INTERVAL
            found.append(Contrast(difference, quotient, float(chance)))
    return [found[part] for part in blocks(len(found), len(places))]
