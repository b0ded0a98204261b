"""Many samples from one truth, reduced by the family that is right for it."""

import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from workbench.commands.inputs.catalogue import Catalogue
from workbench.core import Array, DrawsStatistics, Setup, Values
from workbench.core.arrays.records import repeat, take

LEVEL = 0.95


class Samples:
    """`truths` may replace the one truth with one for each sample."""

    def __init__(
        self,
        where: str,
        model: str,
        truth: Mapping[str, Any],
        n: int,
        count: int,
        fix: Mapping[str, Any] | None = None,
        options: Mapping[str, Any] | None = None,
        truths: Values | None = None,
    ) -> None:
        self.where, self.count = f"{model}, {where}, n = {n:,}", count
        self.rng = seeded(self.where)
        kind = Catalogue().family(model)
        self.family: Any = kind.build(Setup(kind.truth_categories(truth), fix or {}, options or {}))
        self.prior = self.family.read_prior(None)
        given = self.family.read_values(truth)
        self.truth: Values = truths or repeat(given, count)
        self.law = self.family.distribution(self.truth)
        if isinstance(self.family, DrawsStatistics):
            self.data = self.family.draw_statistics(self.truth, n, self.rng)
            return
        if truths:
            rows = np.moveaxis(self.law.rvs(n, self.rng), 0, 1)
        else:
            rows = take(self.family.distribution(given), 0).rvs((count, n), self.rng)
        self.data = self.family.statistics(np.asarray(rows, float), np.ones((count, n)))

    def posterior(self) -> Any:
        return self.family.posterior(self.prior.for_data(self.data), self.data)


def seeded(name: str) -> np.random.Generator:
    """A cell's numbers depend on its name alone, not on which cells ran before it."""
    return np.random.default_rng(zlib.crc32(name.encode()))


def correlated(columns: int, correlation: float) -> dict[str, Any]:
    """Equally correlated columns, whose units are a thousandfold apart from first to last."""
    sds = np.geomspace(1, 1000, columns)
    matrix = (correlation + (1 - correlation) * np.eye(columns)) * np.outer(sds, sds)
    return {"mean": (10 * sds).tolist(), "covariance": matrix.tolist()}


def category_truths(size: int) -> dict[str, Array]:
    ranks = np.arange(1, size + 1)
    shapes = {"even": ranks**0, "Zipf": 1 / ranks, "one at half": np.where(ranks > 1, 1, size - 1)}
    return {name: shares / shares.sum() for name, shares in shapes.items()}


def sticky_chain(states: int) -> dict[str, Any]:
    """It stays put half the time, and otherwise moves anywhere."""
    return {"transition": (0.5 * np.eye(states) + 0.5 / states).tolist()}
