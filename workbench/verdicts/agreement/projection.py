"""From which n would ML and Bayes agree? A projection, by simulating from the posterior."""

from bisect import bisect_left
from collections.abc import Callable
from functools import cache
from math import ceil, sqrt
from typing import Any

import numpy as np

from workbench.core import Array, Belief, Exact, Statistics
from workbench.core.arrays.records import arrays_of, repeat, take
from workbench.methods.bayes import BAYES
from workbench.methods.method import Problem
from workbench.methods.ml import ML

from .ahead import judge_ahead
from .criteria import (
    RATIO_TOLERANCE,
    SHARE_OF_REPLICATES,
    SPREAD_TOLERANCE,
    Agreement,
    Criteria,
    judge_agreement,
)

FUTURES, DRAWS = 200, 48
FUTURES_FALL_FROM, DRAWS_FALL_FROM = 64, 4
"""Numbers of parameters. Distances vary less as these grow, so fewer futures and draws will do."""
FIRST_DRAWS = 8
PILOT_SHARE = 0.1
STRIDE = 6
"""The pilot takes so many round sizes at a step, which is about four times the data."""
_STEPS = (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8)
ROUND_SIZES = sorted({round(step * 10**power) for power in range(12) for step in _STEPS})


def project_agreement_size(
    family: Exact[Any, Any],
    prior: Belief,
    data: Statistics,
    agree_now: bool,
    criteria: Criteria,
    rng: np.random.Generator,
) -> int | None:
    """For one fit. Where the two disagree, each future extends the data in hand. Where they
    agree, it starts afresh, to tell how early they would have. None means out of reach.

    With `criteria.next`, they are to agree on the counts ahead."""
    n, dimension = int(data.n[0]), family.dimension
    reach = family.most_drawn
    if agree_now:
        start = family.no_data(1)
        sizes = [size for size in ROUND_SIZES if dimension <= size < min(n, reach)]
    else:
        start = data
        sizes = [size for size in ROUND_SIZES if max(n, dimension - 1) < size <= n + reach]

    def futures(count: int) -> Callable[[int], bool]:
        """Whether enough of so many futures agree, at a place in `sizes`."""
        truths = take(family.posterior(prior, data).sample(rng, count), np.s_[:, 0])
        grown = {int(start.n[0]): repeat(start, count)}

        @cache
        def enough_agree(place: int) -> bool:
            size = sizes[place]
            reached = max(each for each in grown if each < size)
            grown[size] = family.merge(
                grown[reached], family.draw_statistics(truths, size - reached, rng)
            )
            agree = _agree(family, prior, grown[size], criteria, rng)
            return bool(agree.mean() >= SHARE_OF_REPLICATES)

        return enough_agree

    # A few futures find the neighbourhood, and all of them then settle the size.
    # Statistics can be far larger than the parameters, as where a covariance is known.
    bulk = max(dimension, sum(each.size for each in arrays_of(data)) / 8)
    count = _fewer(FUTURES, FUTURES_FALL_FROM / bulk)
    place = _first_place(futures(ceil(count * PILOT_SHARE)), len(sizes))
    enough_agree = futures(count)
    while place and enough_agree(place - 1):
        place -= 1
    while place < len(sizes) and not enough_agree(place):
        place += 1
    if place < len(sizes):
        return sizes[place]
    return n if agree_now else None


def _fewer(most: int, share: float) -> int:
    return ceil(most * sqrt(min(share, 1)))


def _first_place(holds: Callable[[int], bool], places: int) -> int:
    """Of something that lasts once it holds. Early places are tried first: they take fewer rows."""
    high = next((place for place in range(STRIDE, places, STRIDE) if holds(place)), places)
    return bisect_left(range(places), True, max(high - STRIDE, 0), high, key=holds)


def extrapolated_size(n: int, verdict: Agreement, criteria: Criteria) -> int | None:
    """Where futures are too dear to simulate. In large samples the gaps between the predictives
    fall as 1 / n, and the posterior's spread as 1 / √n."""
    ratio = np.max(
        [
            verdict.total_variation / criteria.tolerance,
            verdict.mismatch / RATIO_TOLERANCE,
            (verdict.spread / SPREAD_TOLERANCE) ** 2,
        ]
    )
    if verdict.agree[0]:
        return next((size for size in ROUND_SIZES if n * ratio < size < n), n)
    return next((size for size in ROUND_SIZES if size > max(n * ratio, n)), None)


def _agree(
    family: Exact[Any, Any],
    prior: Belief,
    data: Statistics,
    criteria: Criteria,
    rng: np.random.Generator,
) -> Array:
    problem = Problem(family, data, prior)
    if criteria.next:
        return judge_ahead(problem, criteria).agree
    ml, bayes = problem.solved(ML), problem.solved(BAYES)
    draws = _fewer(DRAWS, DRAWS_FALL_FROM / family.dimension)
    rounds = (FIRST_DRAWS, draws) if draws > 2 * FIRST_DRAWS else (draws,)
    return judge_agreement(
        family,
        bayes.posterior,
        ml.predictive,
        bayes.predictive,
        criteria,
        rng,
        data=data,
        rounds=rounds,
    ).agree
