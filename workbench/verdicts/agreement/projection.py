"""From which n would ML and Bayes agree? A projection, by simulating from the posterior."""

from collections.abc import Iterator
from functools import cache, reduce
from itertools import islice
from typing import Any

import numpy as np

from workbench.core import Array, Belief, DrawsStatistics, Solvable, Statistics, Values, limits
from workbench.core.arrays.records import blocks, concatenate, repeat, take
from workbench.methods.bayes import BAYES
from workbench.methods.method import Problem
from workbench.methods.ml import ML

from .criteria import SHARE_OF_REPLICATES, Criteria, agreement_size, judge_agreement

FUTURES = 200
PILOT_FUTURES = 20
SIZES_AT_ONCE = 4
MOST_DRAWN_ROWS = 50_000
_STEPS = (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8)
ROUND_SIZES = sorted({round(step * 10**power) for power in range(12) for step in _STEPS})


def project_agreement_size(
    family: Solvable[Any, Any],
    prior: Belief,
    data: Statistics,
    agree_now: bool,
    criteria: Criteria,
    rng: np.random.Generator,
) -> int | None:
    """For one fit. Where the two disagree, each future extends the data in hand. Where they
    agree, it starts afresh, to tell how early they would have. None means out of reach."""
    n = int(data.n[0])
    futures = max(min(FUTURES, 2**14 // family.dimension), PILOT_FUTURES)
    truths = take(family.posterior(prior, data).sample(rng, futures), np.s_[:, 0])
    reach = limits.OBSERVATIONS if isinstance(family, DrawsStatistics) else MOST_DRAWN_ROWS
    if agree_now:
        start = family.no_data(futures)
        sizes = [size for size in ROUND_SIZES if family.dimension <= size < min(n, reach)]
    else:
        start = repeat(data, futures)
        sizes = [size for size in ROUND_SIZES if max(n, family.dimension - 1) < size <= n + reach]
    growth = _grown(family, truths, start, sizes, rng)
    by_size: list[Statistics] = []

    def shares_agreeing(positions: slice, count: int) -> Array:
        by_size.extend(islice(growth, max(positions.stop - len(by_size), 0)))
        some = [take(each, slice(count)) for each in by_size[positions]]
        return _agree(family, prior, concatenate(some), criteria, rng).reshape(-1, count).mean(-1)

    @cache
    def enough_agree(position: int) -> bool:
        share = shares_agreeing(slice(position, position + 1), futures)[0]
        return bool(share >= SHARE_OF_REPLICATES)

    # A few futures find the neighbourhood, and all of them then settle the size.
    pilot: list[float] = []
    for part in blocks(len(sizes), SIZES_AT_ONCE):
        pilot.extend(shares_agreeing(part, PILOT_FUTURES))
        if min(pilot[-3:]) >= SHARE_OF_REPLICATES:
            break
    guess = agreement_size(np.arange(len(pilot)), np.array(pilot))
    position = len(sizes) if guess is None else guess
    while position < len(sizes) and not enough_agree(position):
        position += 1
    while position and enough_agree(position - 1):
        position -= 1
    if position < len(sizes):
        return sizes[position]
    return n if agree_now else None


def _grown(
    family: Solvable[Any, Any],
    truths: Values,
    so_far: Statistics,
    sizes: list[int],
    rng: np.random.Generator,
) -> Iterator[Statistics]:
    reached = int(so_far.n[0])
    for size in sizes:
        so_far, reached = family.merge(so_far, _more(family, truths, size - reached, rng)), size
        yield so_far


def _more(family: Solvable[Any, Any], truths: Values, n: int, rng: np.random.Generator) -> Any:
    if isinstance(family, DrawsStatistics):
        return family.draw_statistics(truths, n, rng)
    law, parts = family.distribution(truths), []
    for part in blocks(n, 1000):
        rows = np.moveaxis(law.rvs(part.stop - part.start, rng), 0, 1).astype(float)
        parts.append(family.statistics(rows, np.broadcast_to(1.0, rows.shape[:2])))
    return reduce(family.merge, parts)


def _agree(
    family: Solvable[Any, Any],
    prior: Belief,
    data: Statistics,
    criteria: Criteria,
    rng: np.random.Generator,
) -> Array:
    problem = Problem(family, data, prior)
    ml, bayes = problem.solved(ML), problem.solved(BAYES)
    return judge_agreement(
        family, bayes.posterior, ml.predictive, bayes.predictive, criteria, rng, rounds=(8, 48)
    ).agree
