"""Nearest neighbours: k / n over the volume of the smallest ball that holds k observations."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import gammaln

from workbench.core import Array, Setup
from workbench.core.density import Computed, Density, NonParametricClasses, Smoothed


def tree_of(rows: Array) -> Any:
    from scipy.spatial import KDTree

    return KDTree(rows, balanced_tree=False)  # midpoint splits are quicker to build


def kth_distance(rows: Array, k: int) -> Callable[[Array], Array]:
    if rows.shape[1] > 1:
        tree = tree_of(rows)
        return lambda x: tree.query(x, [k])[0][:, 0]
    # On a line the k nearest are a run, which moves on as x passes each of these midpoints.
    line = np.sort(rows[:, 0])
    midpoints = (line[:-k] + line[k:]) / 2

    def distance(x: Array) -> Array:
        first = midpoints.searchsorted(x[:, 0])
        return np.maximum(x[:, 0] - line[first], line[first + k - 1] - x[:, 0])

    return distance


@dataclass(frozen=True)
class NearestNeighbors(Density):
    """A density from the distance to the kth nearest observation; also the k-NN rule."""

    name = "nearest-neighbors"
    integrates_to_one = False
    has_width = False

    k: int
    """With 0, it is √n."""

    @classmethod
    def with_options(cls, setup: Setup) -> "NearestNeighbors":
        setup.allow(options=("k",))
        return cls(
            0 if setup.options.get("k", "sqrt") == "sqrt" else setup.whole_option("k", 1, 1, 10**6)
        )

    @classmethod
    def for_classes(cls, setup: Setup) -> "Vote":
        return Vote(cls.with_options(setup))

    def rule_in_words(self) -> str:
        return f"the {self.k or '√n'} nearest neighbour{'s' * (self.k != 1)}"

    def neighbours(self, n: int) -> int:
        return self.k or round(n**0.5)

    def estimate(self, rows: Array) -> Smoothed | str:
        n, columns = rows.shape
        if (k := self.neighbours(n)) > n:
            return f"k is {k}, and there are only {n} rows."
        distance = kth_distance(rows, k)
        unit_ball = columns / 2 * np.log(np.pi) - gammaln(columns / 2 + 1)

        def log_density(x: Array) -> Array:
            return np.log(k / n) - unit_ball - columns * np.log(distance(x))

        return Smoothed(Computed(columns, log_density), {"k": k})


@dataclass(frozen=True)
class Vote(NonParametricClasses):
    """One ball serves all classes, so a class's probability is its share of the neighbours."""

    by_distance = True

    estimator: NearestNeighbors

    def describe(self) -> str:
        return f"a vote of {self.estimator.rule_in_words()}"

    def error_bound(self, bayes_error: float) -> tuple[str, float] | None:
        return ("twice the Bayes error", 2 * bayes_error) if self.estimator.k == 1 else None

    def learn(self, classes: list[Array]) -> Callable[[Array], Array] | None:
        counts = np.array([len(rows) for rows in classes])
        if (k := self.estimator.neighbours(counts.sum())) > counts.sum():
            return None
        tree, labels = tree_of(np.concatenate(classes)), np.repeat(np.arange(len(classes)), counts)

        def log_densities(x: Array) -> Array:
            votes = labels[tree.query(x, k)[1].reshape(len(x), k)]
            return np.log(
                np.transpose([(votes == label).sum(axis=1) for label in range(len(classes))])
                / k
                / counts
                * counts.sum()
            )

        return log_densities
