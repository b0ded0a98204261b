"""Calibration: under a right sampler the truth's rank is uniform, whatever the data."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from workbench.core import Array, quietly

from .check import POWER
from .scores import kolmogorov_distance

RANKED_DRAWS = 100
"""Thinned to this many, a converged fit's draws are close to independent, as ranks require."""
SHIFT = SPREAD = 0.2
"""A pass needs the power to see this shift, in posterior sd, and this relative error in spread."""
SUSPECT = 0.05
"""A p-value between the level and this neither fails nor passes."""
TESTS = 4
"""Of each set of ranks."""


class Ranks(NamedTuple):
    ranks: Array
    summaries: Array | None = None
    """Each fit's estimate, posterior sd and Monte Carlo error, in three rows."""


@dataclass(frozen=True)
class Calibrated:
    verdict: str
    suspect: bool
    p_value: float
    """Adjusted for the number of tests."""
    worst: str
    """The set of ranks that looks worst, and in what way."""
    shift: float
    spread: float
    """The smallest errors that would have been seen with 95% power."""
    needed: int | None
    """The simulations that a pass needs, unless the chains are too short for any."""
    ess: float


def rank_among(draws: Array, truth: Array, rng: np.random.Generator) -> Array:
    """As a fraction, with ties broken at random."""
    ties = rng.random(truth.shape) * ((draws == truth).sum(axis=0) + 1)
    return np.asarray(((draws < truth).sum(axis=0) + ties) / (len(draws) + 1))


def judge_ranks(sets: dict[str, Ranks], ess: float, alpha: float) -> Calibrated:
    """`ess` is that of a typical fit's worst parameter."""
    p_values = {
        f"{name} {fault}": p for name, each in sets.items() for fault, p in _p_values(each).items()
    }
    worst = min(p_values, key=lambda name: p_values[name])
    p_value, level = min(p_values[worst] * TESTS * len(sets), 1), alpha / TESTS / len(sets)
    fewest = min(len(each.ranks) for each in sets.values())
    counts = np.array([fewest, *(step * 10**k for k in (1, 2) for step in range(10, 100))])
    shifts, spreads = _smallest_errors(counts, min(ess, RANKED_DRAWS), level)
    enough = (shifts <= SHIFT) & (spreads <= SPREAD)
    suspect = p_value < SUSPECT
    return Calibrated(
        "fail" if p_value < alpha else "pass" if enough[0] and not suspect else "inconclusive",
        suspect,
        p_value,
        worst,
        float(shifts[0]),
        float(spreads[0]),
        int(counts[1:][enough[1:]][0]) if enough[1:].any() else None,
        ess,
    )


@quietly
def _p_values(each: Ranks) -> dict[str, float]:
    scores, count = special.ndtri(each.ranks), len(each.ranks)
    squares = special.chdtr(count, scores @ scores)
    gap = kolmogorov_distance(np.sort(scores))
    side = "high" if scores.sum() > 0 else "low"
    crowd = "ends" if squares > 0.5 else "middle"
    return {
        f"run {side}": 2 * special.ndtr(-abs(scores.sum()) / np.sqrt(count)),
        f"crowd the {crowd}": 2 * min(squares, special.chdtrc(count, scores @ scores)),
        "are not uniform": 2 * special.smirnov(count, gap),
        "depend on the data": _trend_p_value(scores, each.summaries),
    }


def _trend_p_value(scores: Array, summaries: Array | None) -> float:
    """A wrong prior or a lost Jacobian pulls high estimates one way and low ones the other, which
    cancels in the ranks as a whole but not against the estimates."""
    if summaries is None or len(scores) < 3 or not np.isfinite(summaries).all():
        return 1
    estimate, sd, error = summaries
    places = estimate.clip(*np.quantile(estimate, [0.05, 0.95]))
    places -= places.mean()
    # An estimate's own Monte Carlo error moves the rank too. Where that could move the statistic
    # by a tenth, as when the data say little, the test is not made.
    if not np.sqrt(len(scores)) * np.median(error**2 / sd) < 0.1 * places.std():
        return 1
    return float(2 * special.ndtr(-abs(places @ scores) / np.linalg.norm(places)))


@quietly
def _smallest_errors(simulations: Array, draws: float, level: float) -> tuple[Array, Array]:
    """A rank among few draws blurs the truth's place. The two factors that allow for this are
    on the safe side of simulations with 10 to 100 draws."""
    shift = (special.ndtri(POWER) - special.ndtri(level / 2)) / np.sqrt(simulations)
    # Too wide a posterior is harder to see than too narrow a one.
    ratio = special.chdtri(simulations, 1 - POWER) / special.chdtri(simulations, 1 - level / 2)
    blur = 1 / np.float64(draws)
    return shift * (1 + 2 * blur) * (1 + shift**2 / 8), (np.sqrt(ratio) - 1) * (1 + 10 * blur)
