"""Do draws fill each part of their law, the tails included, as often as they should?"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from workbench.core import Array, quietly

from .autocorrelation import effective_size

_LOWER_HALF = np.array([0, 0.001, 0.01, 0.025, 0.05, 0.15, 0.3])
EDGES = np.concatenate([_LOWER_HALF, [0.5], 1 - _LOWER_HALF[::-1]])
"""Every stretch between two of these quantiles is tested. An upper tail needs no test of its own,
as it holds whatever the stretch below it does not."""
_FROM, _TO = np.triu_indices(len(EDGES) - 1, 1)
_CUTS = special.ndtri(EDGES)


@dataclass(frozen=True)
class Stretch:
    """For each series, the stretch between two quantiles whose share of the draws is most wrong."""

    low: Array
    high: Array
    share: Array
    p_value: Array
    """Adjusted for the number of stretches."""

    def explained_by(self, shift: Array, spread: Array) -> Array:
        """Whether normal scores with this mean and sd would be at least half as far off there."""
        low, high = (
            special.ndtr((special.ndtri(q) - shift) / spread) for q in (self.low, self.high)
        )
        return ~(np.abs(self.share - (high - low)) > np.abs(self.share - self.high + self.low) / 2)


@quietly
def worst_stretch(scores: Array, ess: Array, df: Array) -> Stretch:
    """For normal scores of shape (..., chains, draws). A stretch that was seldom visited says
    little of how long a visit lasts, so its count is never credited with more than `ess`."""
    pooled = scores.reshape(*scores.shape[:-2], -1)
    cuts = _CUTS.astype(scores.dtype)
    ascending = np.sort(pooled).reshape(-1, pooled.shape[-1])
    below = np.array([series.searchsorted(cuts) for series in ascending]) / pooled.shape[-1]
    seen, due = below[:, _TO] - below[:, _FROM], EDGES[_TO] - EDGES[_FROM]
    deviances = 2 * (special.rel_entr(seen, due) + special.rel_entr(1 - seen, 1 - due))
    worst = deviances.argmax(axis=-1).reshape(ess.shape)
    deviance = deviances.max(axis=-1).reshape(ess.shape)

    def p_value(ess: Array, df: Array) -> Array:
        return np.asarray(2 * len(due) * special.stdtr(df, -np.sqrt(deviance * ess)))

    # Elsewhere the p-value is already 1, and a smaller ESS could not change it.
    if (suspect := p_value(ess, df) < 1).any():
        low, high = (cuts[end[worst[suspect]], None, None] for end in (_FROM, _TO))
        inside = (scores[suspect] >= low) & (scores[suspect] < high)
        ess, df = ess.copy(), df.copy()
        ess[suspect], df[suspect] = np.fmin(
            effective_size(inside.astype(np.float32)), (ess[suspect], df[suspect])
        )
    share = seen[np.arange(len(seen)), worst.ravel()].reshape(ess.shape)
    return Stretch(EDGES[_FROM[worst]], EDGES[_TO[worst]], share, p_value(ess, df))


def stray_p_value(scores: Array) -> Array:
    """The chance of any score as far out as the farthest. The bound holds however the draws
    depend on one another."""
    farthest = np.maximum(scores.max(axis=(-2, -1)), -scores.min(axis=(-2, -1)))
    return np.asarray(
        2 * scores.shape[-2] * scores.shape[-1] * special.ndtr(-farthest, dtype=float)
    )


def unreached(scores: Array, ess: Array, df: Array) -> tuple[Array, Array]:
    """The share of the law that lies beyond all the draws, and the chance of leaving so much out
    in either tail or in the two together."""
    ends = scores.min(axis=(-2, -1)), -scores.max(axis=(-2, -1))
    below, above = special.ndtr(ends, dtype=float)
    # Times the ESS, each is exponential; with an estimated ESS, their mean follows an F law.
    one = special.fdtrc(2, df, ess * np.maximum(below, above))
    both = special.fdtrc(4, df, ess * (below + above) / 2)
    return below + above, np.minimum(4 * one, 2 * both)
