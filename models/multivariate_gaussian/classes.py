"""Gaussian classes, whose covariances may be separate, shared, diagonal or spherical."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from workbench.core import (
    Array,
    Belief,
    InputError,
    Multivariate,
    MultivariateNormal,
    MultivariateT,
    Parameter,
    ReferenceOrWeak,
    Scaled,
    Setup,
    StudentT,
    quietly,
)
from workbench.core.arrays.matrices import cholesky, diagonal
from workbench.core.arrays.records import map_arrays, select, take
from workbench.core.errors import unknown
from workbench.core.grouped import ClassDensities, Examples, Grouped, Independent

from .normal_inverse_wishart import NormalInverseWishart
from .vector_sample import Spread, spread_of
from .weak_scale import narrowed

COVARIANCES = {
    "separate": "a covariance for each class",
    "shared": "one covariance for all classes",
    "diagonal": "independent features, with variances for each class",
    "spherical": "one variance for all features and classes",
}
SHARES = (0, 0.01, 0.03, 0.1, 0.3, 0.6, 1)
"""Those that cross-validation tries."""
AMPLE_ROWS = 20
"""With this many rows a feature in every class, the reference prior is taken without a trial."""


@dataclass(frozen=True)
class Tried(Scaled):
    """The default, which stands for all of `prior_choices`."""

    description: str = "the reference prior, or a weak one where that cross-validates better"


def by_class[R](records: Sequence[R]) -> R:
    return map_arrays(lambda *arrays: np.stack(arrays, axis=1), *records)


def spherical(matrices: Array) -> Array:
    return diagonal(matrices).mean(axis=-1)[..., None, None] * np.eye(matrices.shape[-1])


@dataclass(frozen=True)
class GaussianClasses(Grouped):
    family: Any
    """The multivariate Gaussian of one class."""
    covariance: str
    shrinkage: tuple[float, ...]
    """How far ML moves each class's covariance toward the shared one…"""
    ridge: tuple[float, ...]
    """…and then toward a multiple of the identity."""

    @classmethod
    def build(cls, setup: Setup, family: Any) -> "GaussianClasses":
        setup.allow(options=("covariance", "shrinkage", "ridge"))
        covariance = str(setup.options.get("covariance", "separate"))
        if covariance not in COVARIANCES:
            raise unknown("covariance", covariance, COVARIANCES)

        def shares(name: str) -> tuple[float, ...]:
            given = setup.options.get(name, 0)
            if isinstance(given, str) and given != "cv":
                raise InputError(f'{name} must be a number from 0 to 1, or "cv"; it is "{given}".')
            return SHARES if given == "cv" else (float(Parameter(name, 0, 1).read(given)[0]),)

        return cls(family, covariance, shares("shrinkage"), shares("ridge"))

    @property
    def methods(self) -> tuple[str, ...]:
        return "ml", "bayes"

    def describe(self) -> str:
        shrunk = [
            f"{name} {'by cross-validation' if len(shares) > 1 else shares[0]}"
            for name, shares in [("shrinkage", self.shrinkage), ("ridge", self.ridge)]
            if any(shares)
        ]
        return f"Gaussian classes with {COVARIANCES[self.covariance]}" + (
            f"; for ML, {' and '.join(shrunk)}" if shrunk else ""
        )

    def read_prior(self, given: str | Mapping[str, Any] | None) -> Belief:
        return (
            self.family.read_prior(given) if given else Tried(self.family.read_prior("weak").rule)
        )

    def choices(self, method: str) -> list[dict[str, float]]:
        pairs = product(self.shrinkage, self.ridge) if method == "ml" else [(0, 0)]
        return [{"shrinkage": shrinkage, "ridge": ridge} for shrinkage, ridge in pairs]

    def prior_choices(
        self, prior: Belief | None, classes: Sequence[Examples]
    ) -> list[dict[str, float]]:
        """`prior_rows` is the weak prior's weight, and 0 for the reference prior. That one is right
        for Gaussian classes, but with few rows, or heavy tails, a broader one often errs less."""
        size = classes[0].rows.shape[-1]
        reference, weak = {"prior_rows": 0, "narrowed": 1}, {"prior_rows": 1, "narrowed": 1}
        if not isinstance(prior, Scaled):
            return [{}]
        if self.covariance == "spherical" or type(prior) is Scaled:
            return [{**weak}]
        if isinstance(prior, ReferenceOrWeak) or all(
            rows.shape[1] >= AMPLE_ROWS * size for rows, _ in classes
        ):
            return [{**reference}]
        others = [(2 * size, 1), (2 * size, 0), (1, 0)]
        return [{**reference}, *({"prior_rows": rows, "narrowed": cut} for rows, cut in others)]

    @quietly
    def densities(
        self,
        classes: Sequence[Examples],
        method: str,
        prior: Belief | None,
        tuned: Mapping[str, Array],
        rng: np.random.Generator,
    ) -> ClassDensities:
        each = [spread_of(*examples) for examples in classes]
        data = by_class(each)
        if method == "ml":
            law = MultivariateNormal(data.mean, self._ml_covariance(data, tuned))
            unusable = np.isnan(law.factor[..., 0, 0]) | (data.n == 0)
            return ClassDensities(
                law,
                unusable,
                "The ML covariance of {} is singular. Use Bayes, fewer features, or the option "
                "ridge.",
            )
        before: Any = by_class([prior] * len(each))
        usable = np.ones((1, 1), bool)
        if isinstance(prior, Scaled):
            before = self._weak_priors(data, tuned["narrowed"] > 0, tuned["prior_rows"].clip(1))
            usable = before.proper()
            reference, suffices = self._reference_priors(data)
            before = select(suffices & (tuned["prior_rows"] == 0), reference, before)
        priors = [take(before, np.s_[:, index]) for index in range(len(each))]
        predictive = self._predictive(before, by_class([*map(self.family.posterior, priors, each)]))
        unusable = np.broadcast_to(~usable, data.n.shape)
        return ClassDensities(
            predictive,
            unusable,
            "A feature never varies, so the prior has no scale for {}. Give a prior's keys.",
        )

    def _ml_covariance(self, data: Spread, tuned: Mapping[str, Array]) -> Array:
        """Friedman's regularised discriminant analysis, at its two ends too."""
        toward_shared, toward_identity = (
            tuned[name][:, None, None, None] for name in ("shrinkage", "ridge")
        )
        scatter, n = data.scatter, data.n[..., None, None]
        pooled, total = scatter.sum(axis=1, keepdims=True), n.sum(axis=1, keepdims=True)
        if self.covariance in ("shared", "spherical"):
            covariance = pooled / total
        else:
            covariance = (scatter + toward_shared * (pooled - scatter)) / (
                n + toward_shared * (total - n)
            )
        if self.covariance == "spherical":
            return spherical(covariance)
        covariance = (
            covariance * np.eye(scatter.shape[-1]) if self.covariance == "diagonal" else covariance
        )
        return covariance + toward_identity * (spherical(covariance) - covariance)

    def _reference_priors(self, data: Spread) -> tuple[NormalInverseWishart, Array]:
        """Those under which the predictive's ellipsoids hold what they claim to, and the fits in
        which they give every class a posterior."""
        size, scatter, nu = data.mean.shape[-1], data.scatter, -1
        if self.covariance == "shared":
            scatter, nu = scatter.sum(axis=1, keepdims=True), -data.n.shape[1]
        if self.covariance == "diagonal":
            scatter, nu = scatter * np.eye(size), size - 2
        zeros = np.zeros(data.n.shape)
        suffices = np.isfinite(cholesky(scatter)[..., 0, 0]).all(axis=1) & (data.n > 0).all(axis=1)
        return NormalInverseWishart(data.mean, zeros, zeros + nu, 0 * data.scatter), suffices

    def _weak_priors(self, data: Spread, narrow: Array, rows: Array) -> NormalInverseWishart:
        """Each is centred on its class, and expects the spread within all classes, which `narrow`
        cuts down to their correlations and then to the class's own spread. It weighs `rows`."""
        shares, df = (data.n / data.n.sum(axis=1, keepdims=True))[..., None], (data.n - 1).clip(0)
        centre = (shares * data.mean).sum(axis=1, keepdims=True)
        scatter, total = data.scatter.sum(axis=1, keepdims=True), df.sum(axis=1, keepdims=True)
        within = diagonal(scatter) / total[..., None]
        between = (shares * (data.mean - centre) ** 2).sum(axis=1, keepdims=True)
        variances, identity = np.where(within > 0, within, between), np.eye(centre.shape[-1])
        scale = broad = variances[..., None] * identity
        if self.covariance in ("separate", "shared") and narrow.any():
            scale = narrowed(scale, scatter, total)
        if self.covariance == "separate" and narrow.any():
            scale = narrowed(scale, data.scatter, df)
        if self.covariance == "diagonal":
            squares = diagonal(data.scatter)[..., None, None]
            scale = narrowed(variances[..., None, None], squares, df[..., None])[..., 0] * identity
        scale = np.broadcast_to(select(narrow, scale, broad), data.scatter.shape)
        priors = NormalInverseWishart.weak(np.where(shares > 0, data.mean, centre), scale)
        return replace(
            priors, nu=priors.nu + rows[:, None] - 1, scale=scale * rows[:, None, None, None]
        )

    def _predictive(self, prior: NormalInverseWishart, after: NormalInverseWishart) -> Multivariate:
        """From each class's own posterior. Classes that share a covariance pool their gains."""
        size, stretch = prior.size, (1 + 1 / after.kappa)[..., None, None]
        first_df, first_scale = prior.nu - size + 1, prior.scale
        rows, gain = after.nu - prior.nu, after.scale - first_scale
        if self.covariance in ("shared", "spherical"):
            rows, gain = rows.sum(axis=1, keepdims=True), gain.sum(axis=1, keepdims=True)
        df, scale = first_df + rows, first_scale + gain
        if self.covariance == "spherical":
            df, scale = first_df + rows * size, spherical(first_scale + gain * size)
        shape = scale * stretch / df[..., None, None]
        if self.covariance != "diagonal":
            return MultivariateT(after.mean, shape, df)
        return Independent(
            [
                [
                    StudentT(df[:, k], after.mean[:, k, j], np.sqrt(shape[:, k, j, j]))
                    for k in range(df.shape[1])
                ]
                for j in range(size)
            ]
        )
