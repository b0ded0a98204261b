"""The conjugate prior of a multivariate Gaussian's mean and covariance."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from workbench.core import (
    LOG_2PI,
    Array,
    Belief,
    Gamma,
    MultivariateNormal,
    MultivariateT,
    Normal,
    Parameter,
    StudentT,
    Univariate,
    Values,
    one,
    quietly,
)
from workbench.core.arrays.matrices import (
    cholesky,
    diagonal,
    invert_triangle,
    log_determinant,
    packed,
    read_positive_definite,
    unpacked,
)
from workbench.core.arrays.records import blocks, take
from workbench.core.errors import listed
from workbench.core.parameters import sorted_by

from .vector_sample import bartlett
from .wishart_entry import WishartEntry

ENTRIES_AT_ONCE = 2**18
"""Factoring every draw of a large matrix at once would take gigabytes."""


@dataclass(frozen=True)
class NormalInverseWishart(Belief):
    mean: Array
    kappa: Array
    nu: Array
    scale: Array

    @property
    def size(self) -> int:
        return self.mean.shape[-1]

    def proper(self) -> Array:
        has_volume = np.isfinite(cholesky(self.scale)[..., 0, 0])
        return has_volume & (self.kappa > 0) & (self.nu > self.size - 1)

    def describe(self) -> str:
        def row(values: Array) -> str:
            return f"({listed((f'{value:.6g}' for value in values), 6)})"

        if not self.kappa[0]:
            return f"p(mean, covariance) ∝ 1 / |covariance|^{self.size}, improper"
        scale = self.scale[0]
        is_diagonal = np.count_nonzero(scale) <= self.size
        shown = f"diag{row(diagonal(scale))}" if is_diagonal else f"({listed(map(row, scale), 4)})"
        return (
            f"covariance ~ InvWishart(nu = {self.nu[0]:.10g}, scale = {shown}), "
            f"mean ~ N({row(self.mean[0])}, covariance / kappa), kappa = {self.kappa[0]:.10g}"
        ) + ("; improper" if self.nu[0] <= self.size - 1 else "")

    @classmethod
    def keys(cls, labels: tuple[str, ...]) -> tuple[Parameter, ...]:
        return (
            Parameter("mean", labels=labels),
            Parameter("kappa", lower=0),
            Parameter("nu", lower=len(labels) - 1),
            Parameter("scale"),
        )

    @classmethod
    def read(cls, given: Mapping[str, Any], labels: tuple[str, ...]) -> "NormalInverseWishart":
        *keys, _ = cls.keys(labels)
        *values, (_, scale) = sorted_by([key.name for key in cls.keys(labels)], given, "prior key")
        mean, kappa, nu = (key.read(value) for key, (_, value) in zip(keys, values, strict=True))
        return cls(mean, kappa, nu, read_positive_definite("scale", scale, len(labels)))

    @classmethod
    def reference(cls, size: int) -> "NormalInverseWishart":
        """It gives each mean and each variance the posterior that its column gives alone."""
        return cls(np.zeros((1, size)), one(0), one(size - 2), np.zeros((1, size, size)))

    @classmethod
    def weak(cls, mean: Array, expected: Array) -> "NormalInverseWishart":
        """It expects this covariance, or these variances and no correlation, with the fewest
        degrees of freedom that give a mean."""
        size, ones = mean.shape[-1], np.ones(mean.shape[:-1])
        scale = expected if expected.ndim > mean.ndim else expected[..., None] * np.eye(size)
        return cls(mean, ones / 100, (size + 2) * ones, scale)

    def student(self, share: Array) -> MultivariateT:
        """The law of mean + √share × covariance^½ z."""
        df = self.nu - self.size + 1
        return MultivariateT(self.mean, self.scale * (share / df)[:, None, None], df)

    def marginals(self) -> dict[str, Univariate]:
        means, (first, second) = self.student(1 / self.kappa), np.triu_indices(self.size)
        cross, own = packed(self.scale), diagonal(self.scale)
        df = np.broadcast_to(means.df[:, None] + 1, cross.shape)
        return {
            "mean": StudentT(means.df[:, None], self.mean, np.sqrt(diagonal(means.shape))),
            "covariance": WishartEntry(df, own[:, first], cross, own[:, second]),
        }

    def log_plane(self, points: Array) -> Array:
        return self.student(1 / self.kappa).marginal([0, 1]).logpdf(points)

    @quietly
    def log_normaliser(self) -> Array:
        gammas = special.gammaln((self.nu[:, None] - np.arange(self.size)) / 2).sum(axis=-1)
        gammas += self.size * (self.size - 1) / 4 * np.log(np.pi)
        volume = self.size * np.log(2) / 2 - log_determinant(cholesky(self.scale))
        return gammas + self.nu * volume + self.size * (LOG_2PI - np.log(self.kappa)) / 2

    @quietly
    def log_density(self, values: Values) -> Array:
        law = MultivariateNormal(values["mean"], unpacked(values["covariance"]))
        squares = np.sum(law.whitener @ self.scale * law.whitener, axis=(-1, -2))
        squares += self.kappa * np.square(law.whitened(self.mean)).sum(axis=-1)
        kernel = -(self.nu + self.size + 2) * log_determinant(law.factor) - squares / 2
        return np.where(law.singular, -np.inf, kernel - self.log_normaliser())

    def sample(self, rng: np.random.Generator, draws: int) -> Values:
        shape = (draws, len(self.nu))
        root = cholesky(self.scale) @ invert_triangle(bartlett(self.nu, shape, self.size, rng)).mT
        steps = rng.standard_normal((*shape, self.size)) / np.sqrt(self.kappa)[:, None]
        return {"mean": self.mean + np.matvec(root, steps), "covariance": packed(root @ root.mT)}

    def pivots(self, values: Values) -> list[tuple[Univariate, Array]]:
        """The entries of the precision's Bartlett factor, and the whitened mean."""
        parts = blocks(len(values["mean"]), ENTRIES_AT_ONCE // self.scale.size)
        normals, squares = zip(*(self._pivots(take(values, part)) for part in parts), strict=True)
        chi_squares = Gamma((self.nu[:, None] - np.arange(self.size)) / 2, 0.5)
        return [(Normal(0, 1), np.concatenate(normals)), (chi_squares, np.concatenate(squares))]

    def _pivots(self, values: Values) -> tuple[Array, Array]:
        law = MultivariateNormal(values["mean"], unpacked(values["covariance"]))
        whitened = law.whitener @ cholesky(self.scale)
        triangle = cholesky(whitened.mT @ whitened)
        normals = [
            triangle[..., *np.tril_indices(self.size, -1)],
            law.whitened(self.mean) * np.sqrt(self.kappa)[:, None],
        ]
        return np.concatenate(normals, axis=-1), diagonal(triangle) ** 2
