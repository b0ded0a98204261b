"""The shape of a trained classifier's rule. Each function is of the first fit of a batch."""

from typing import Any, NamedTuple

import numpy as np

from workbench.core import Array, Categorical, Distribution, MultivariateNormal, Normal, quietly
from workbench.core.arrays.matrices import log_determinant
from workbench.core.grouped import Independent

from .training import Classifier, decide

GRID = 2001
FARTHEST = 1000
"""Thresholds are sought this many times the training rows' range beyond them."""


class Discriminants(NamedTuple):
    """Each class's xᵀ W x + wᵀ x + w₀."""

    quadratic: Array
    linear: Array
    constant: Array

    @property
    def is_linear(self) -> bool:
        """Whether the quadratic terms cancel between classes."""
        return bool((self.quadratic == self.quadratic[0]).all())


def _each_feature(law: Distribution, kind: type) -> list[Any]:
    """By class and then by feature, if every feature is independent and of this kind."""
    if isinstance(law, Independent) and all(isinstance(each[0], kind) for each in law.laws):
        return list(zip(*law.laws, strict=True))
    return []


def joint_law(classifier: Classifier) -> Distribution:
    """The classes' densities, with independent Gaussians joined into one."""
    if not (normals := _each_feature(law := classifier.densities.law, Normal)):
        return law
    means, sds = np.transpose([[(f.mean()[0], f.std()[0]) for f in c] for c in normals], (2, 0, 1))
    return MultivariateNormal(means[None], sds[None, ..., None] ** 2 * np.eye(means.shape[1]))


@quietly
def discriminants(classifier: Classifier) -> Discriminants | None:
    """For Gaussian densities, and for features that are 0 or 1 with neither ruled out."""
    law, priors = joint_law(classifier), classifier.log_priors[0]
    if isinstance(law, MultivariateNormal):
        precision = np.broadcast_to(
            (law.whitener.mT @ law.whitener)[0], (*law.loc.shape[1:], law.dimension)
        )
        linear = np.matvec(precision, law.loc[0])
        constant = priors - log_determinant(law.factor[0]) - np.vecdot(linear, law.loc[0]) / 2
        axes = np.eye(law.dimension) if classifier.axes is None else classifier.axes[0]
        return Discriminants(-axes @ precision @ axes.T / 2, linear @ axes.T, constant)
    if (labels := _each_feature(law, Categorical)) and all(len(f.labels) == 2 for f in labels[0]):
        off, on = np.moveaxis(np.log([[f.probabilities[0] for f in c] for c in labels]), -1, 0)
        if np.isfinite(on - off).all():
            none = np.broadcast_to(0.0, (*on.shape, on.shape[1]))
            return Discriminants(none, on - off, priors + off.sum(axis=1))
    return None


@quietly
def thresholds(
    classifier: Classifier, rows: Array, loss: Array | None, tails: bool = True
) -> tuple[Array, Array]:
    """Where the decision changes along the first feature, the others integrated out; and the
    decision before, between and after them. Without `tails`, only within the range of `rows`."""
    law = classifier.densities.law
    whole = isinstance(law, Independent) and getattr(law.laws[0][0], "discrete", False)

    def points(x: Array) -> Array:
        first = (np.floor(x) if whole else x)[:, None, None]
        return np.pad(first, [(0, 0), (0, 0), (0, rows.shape[1] - 1)], constant_values=np.nan)

    def decisions(x: Array) -> Array:
        return decide(classifier.log_probabilities(points(x))[:, 0], loss)

    seen = rows[np.isfinite(rows[:, 0]), 0]
    # Quantiles keep the grid fine among the rows, however far off an outlier is.
    x = np.union1d(
        np.linspace(seen.min(), seen.max(), GRID), np.quantile(seen, np.linspace(0, 1, GRID))
    )
    if tails:
        beyond = np.ptp(seen) * np.geomspace(1 / GRID, FARTHEST, GRID)
        x = np.union1d(x, np.append(seen.min() - beyond, seen.max() + beyond))
        x = x[np.isfinite(classifier.log_joint(points(x))[:, 0].max(axis=-1))]
    called = decisions(x)
    changes = np.flatnonzero(np.diff(called))
    low, high = x[changes], x[changes + 1]
    for _ in range(50 * bool(len(changes))):
        stays = decisions(middle := (low + high) / 2) == called[changes]
        low, high = np.where(stays, middle, low), np.where(stays, high, middle)
    return np.floor(high) - 0.5 if whole else high, np.append(called[changes], called[-1:])


def log_ratio_needed(classifier: Classifier, loss: Array) -> float:
    """Of two classes, the first is chosen where ln p(x | first) / p(x | second) is above this."""
    first, second = classifier.log_priors[0] + np.log((loss - np.diag(loss)[:, None]).sum(axis=1))
    return float(second - first)


def directions(classifier: Classifier) -> Array:
    """A projection's, as rows of unit length."""
    assert classifier.axes is not None
    return (classifier.axes[0] / np.linalg.norm(classifier.axes[0], axis=0)).T
