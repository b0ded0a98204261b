"""From which n would ML and Bayes agree? A projection, by simulating from the posterior."""

from functools import reduce
from typing import Any

import numpy as np

from workbench.core import Belief, DrawsStatistics, Exact, Statistics, Values, limits
from workbench.core.records import blank, blocks, concatenate, repeat, take

from .agreement import SHARE_OF_REPLICATES, Criteria, agreement_size, judge_agreement

FUTURES = 200
SIZES_AT_ONCE = 4
MOST_DRAWN_ROWS = 50_000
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
    agree, it starts afresh, to tell how early they would have. None means out of reach."""
    n = int(data.n[0])
    futures = max(min(FUTURES, 2**14 // family.dimension), 20)
    truths = take(family.posterior(prior, data).sample(rng, futures), np.s_[:, 0])
    reach = limits.OBSERVATIONS if isinstance(family, DrawsStatistics) else MOST_DRAWN_ROWS
    if agree_now:
        nothing = np.empty((futures, 0))
        so_far, reached = family.statistics(nothing, nothing), 0
        sizes = [size for size in ROUND_SIZES if size < min(n, reach)]
    else:
        so_far, reached = repeat(data, futures), n
        sizes = [size for size in ROUND_SIZES if n < size <= n + reach]

    sizes = [size for size in sizes if size >= family.dimension]
    shares: list[float] = []
    for part in blocks(len(sizes), SIZES_AT_ONCE):
        grown = []
        for size in sizes[part]:
            so_far, reached = family.merge(so_far, _more(family, truths, size - reached, rng)), size
            grown.append(so_far)
        shares += _share_agreeing(family, prior, grown, criteria, rng)
        if min(shares[-4:]) >= SHARE_OF_REPLICATES:
            break
    found = agreement_size(np.array(sizes[: len(shares)]), np.array(shares))
    return found or (n if agree_now else None)


def _more(family: Exact[Any, Any], truths: Values, n: int, rng: np.random.Generator) -> Any:
    if isinstance(family, DrawsStatistics):
        return family.draw_statistics(truths, n, rng)
    law, parts = family.distribution(truths), []
    for part in blocks(n, 1000):
        rows = np.moveaxis(law.rvs(part.stop - part.start, rng), 0, 1).astype(float)
        parts.append(family.statistics(rows, np.broadcast_to(1.0, rows.shape[:2])))
    return reduce(family.merge, parts)


def _share_agreeing(
    family: Exact[Any, Any],
    prior: Belief,
    by_size: list[Statistics],
    criteria: Criteria,
    rng: np.random.Generator,
) -> list[float]:
    data = concatenate(by_size)
    posterior = family.posterior(prior, data)
    posterior = blank(posterior, ~posterior.proper())
    plug_in = family.distribution(family.max_likelihood(data, 0.95).values)
    verdict = judge_agreement(
        family, posterior, plug_in, family.predictive(posterior), criteria, rng, rounds=(8, 48)
    )
    return list(verdict.agree.reshape(len(by_size), -1).mean(axis=1))
