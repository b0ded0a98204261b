"""Refusing work that cannot fit in memory, before it starts."""

import psutil

from workbench.core import InputError
from workbench.measures.trial import McmcTable

BYTES_PER_DRAW = 100
"""One draw of one column, with the sampler's and the check's working copies."""


def memory_for_draws(columns: int, mcmc: McmcTable) -> int:
    return columns * mcmc.chains * (mcmc.draws + mcmc.tune) * BYTES_PER_DRAW


def require_memory(needed: float, what: str, lower: str) -> None:
    if needed > (total := psutil.virtual_memory().total):
        raise InputError(
            f"{what} would take about {needed / 1e9:,.0f} GB, and this machine has "
            f"{total / 1e9:,.0f} GB. Lower {lower}."
        )
