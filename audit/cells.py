"""One claim counted on one kind of data, and the audit's sections."""

import importlib
import math
import pkgutil
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

ALLOWED_ERRORS = 3
"""A cell misses only if it is this many Monte Carlo errors past its bound."""


@dataclass(frozen=True)
class Cell:
    claim: str
    """Cells that share a claim make one row of the table, which shows the worst of them."""
    where: str
    value: float
    error: float
    at_least: float = -math.inf
    at_most: float = math.inf
    is_share: bool = True

    @property
    def margin(self) -> float:
        return min(self.value - self.at_least, self.at_most - self.value)

    @property
    def holds(self) -> bool:
        return self.margin >= -ALLOWED_ERRORS * self.error


def share(
    claim: str,
    where: str,
    outcomes: ArrayLike,
    *,
    at_least: float = -math.inf,
    at_most: float = math.inf,
) -> Cell:
    """From one outcome in [0, 1] for each independent sample."""
    each = np.ravel(outcomes).astype(float)
    # Two more outcomes, one at each end, keep the error above zero when all the others agree.
    spread = np.append(each, [0, 1]).std()
    return Cell(claim, where, each.mean(), spread / math.sqrt(len(each)), at_least, at_most)


def sections() -> list[str]:
    claims = importlib.import_module("audit.claims")
    return [module.name for module in pkgutil.iter_modules(claims.__path__)]


def cells_of(section: str, quick: bool) -> Iterator[Cell]:
    yield from importlib.import_module(f"audit.claims.{section}").cells(quick)
