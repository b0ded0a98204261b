"""Distributions of vectors. A point's coordinates go on a last axis, after the batch's."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import special

from workbench.core.arrays.matrices import (
    cholesky,
    diagonal,
    invert_triangle,
    log_determinant,
    outer,
    packed,
)
from workbench.core.arrays.records import Array, blocks, take
from workbench.core.arrays.special import LOG_2PI, log_gamma_ratio, quietly

from .continuous import Normal, StudentT
from .distribution import Distribution, Univariate
from .mixtures import Weighted


class Multivariate(Distribution):
    @property
    @abstractmethod
    def dimension(self) -> int: ...

    @abstractmethod
    def marginal(self, coordinates: list[int]) -> "Multivariate": ...

    def averaged(self) -> Distribution:
        raise NotImplementedError


@dataclass(frozen=True)
class Elliptical(Multivariate):
    loc: Array
    shape: Array
    """A singular one leaves the distribution no volume: almost every point is impossible."""

    @cached_property
    def batch_shape(self) -> tuple[int, ...]:
        return self.loc.shape[:-1]

    @property
    def dimension(self) -> int:
        return self.loc.shape[-1]

    @cached_property
    def factor(self) -> Array:
        return cholesky(self.shape)

    @cached_property
    def whitener(self) -> Array:
        return invert_triangle(self.factor)

    @cached_property
    def singular(self) -> Array:
        return np.isnan(self.factor[..., 0, 0]) & np.isfinite(self.shape).all(axis=(-1, -2))

    def whitened(self, x: Any) -> Array:
        return transformed(self.whitener, np.subtract(x, self.loc))

    def transport(self, scores: Array) -> Array:
        return self.loc + transformed(self.factor, scores)

    @abstractmethod
    def _log_kernel(self, squared_distances: Array) -> Array: ...

    @abstractmethod
    def beyond(self, squared_distances: Array) -> Array:
        """The probability of a greater squared Mahalanobis distance."""

    @abstractmethod
    def coordinate(self, index: int) -> Univariate: ...

    def _squared_distances(self, x: Array) -> Array:
        extra = x.ndim - self.loc.ndim
        if extra <= 0 or x.size < 256:
            return np.square(self.whitened(x)).sum(axis=-1)
        # With the points on the last axis, every step runs along contiguous memory.
        points = np.ascontiguousarray(np.moveaxis(x.reshape(-1, *x.shape[extra:]), 0, -1))
        scores = self.whitener @ (points - self.loc[..., None])
        squares = np.moveaxis(np.square(scores, out=scores).sum(axis=-2), -1, 0)
        return squares.reshape(*x.shape[:extra], *squares.shape[1:])

    @quietly
    def logpdf(self, x: Any) -> Array:
        finite = self._log_kernel(self._squared_distances(np.asarray(x, float))) - log_determinant(
            self.factor
        )
        return np.where(self.singular, -np.inf, finite)[()] if self.singular.any() else finite

    def marginal(self, coordinates: list[int]) -> Self:
        return replace(
            self,
            loc=self.loc[..., coordinates],
            shape=self.shape[..., coordinates, :][..., coordinates],
        )


def transformed(matrices: Array, vectors: Array) -> Array:
    """Each matrix times its vectors, as one product a matrix where there are many."""
    extra = vectors.ndim - matrices.ndim + 1
    if extra <= 0:
        return np.matvec(matrices, vectors)
    if vectors.ndim == matrices.ndim == 2:
        return vectors @ matrices.T
    rows = np.moveaxis(vectors.reshape(-1, *vectors.shape[extra:]), 0, -2)
    products = np.moveaxis(rows @ matrices.mT, -2, 0)
    return products.reshape(*vectors.shape[:extra], *products.shape[1:])


@dataclass(frozen=True)
class MultivariateNormal(Elliptical):
    def _log_kernel(self, squared_distances: Array) -> Array:
        return -(squared_distances + self.dimension * LOG_2PI) / 2

    def beyond(self, squared_distances: Array) -> Array:
        return special.chdtrc(self.dimension, squared_distances)

    def coordinate(self, index: int) -> Normal:
        return Normal(self.loc[..., index], np.sqrt(diagonal(self.shape)[..., index]))

    def draw(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
        return self.transport(rng.standard_normal((*shape, self.dimension)))

    def averaged(self) -> "NormalBlend":
        return NormalBlend(self, np.full(self.batch_shape, 1 / self.batch_shape[-1]))


@dataclass(frozen=True)
class MultivariateT(Elliptical):
    df: Array

    def _log_kernel(self, squared_distances: Array) -> Array:
        half = self.dimension / 2
        constant = log_gamma_ratio(self.df / 2, half) - half * LOG_2PI
        return constant - (self.df / 2 + half) * np.log1p(squared_distances / self.df)

    def beyond(self, squared_distances: Array) -> Array:
        return special.fdtrc(self.dimension, self.df, squared_distances / self.dimension)

    def coordinate(self, index: int) -> StudentT:
        return StudentT(self.df, self.loc[..., index], np.sqrt(diagonal(self.shape)[..., index]))

    def draw(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
        stretch = np.sqrt(self.df / 2 / rng.standard_gamma(self.df / 2, shape))
        return self.transport(rng.standard_normal((*shape, self.dimension)) * stretch[..., None])


@dataclass(frozen=True)
class NormalBlend(Weighted[MultivariateNormal], Multivariate):
    @property
    def dimension(self) -> int:
        return self.components.dimension

    def marginal(self, coordinates: list[int]) -> "NormalBlend":
        return NormalBlend(self.components.marginal(coordinates), self.weights)

    def logpdf(self, x: Any) -> Array:
        x = np.asarray(x, float)
        result = np.empty(np.broadcast_shapes(x.shape[:-1], self.batch_shape))
        x = np.broadcast_to(x, (*result.shape, self.dimension))
        for fit in np.ndindex(self.batch_shape):
            points = x[..., *fit, :]
            result[..., *fit] = (
                take(self, fit)
                ._of_one(points.reshape(-1, self.dimension))
                .reshape(points.shape[:-1])
            )
        return result[()]

    @quietly
    def _of_one(self, points: Array) -> Array:
        """Every exponent is a quadratic in x, so one matrix product gives them all."""
        laws, first = self.components, take(self.components, 0)
        if laws.singular.any():
            return np.full(len(points), -np.inf)
        roots = laws.whitener @ first.factor
        centres = first.whitened(laws.loc)
        x = first.whitened(points)
        precisions = roots.mT @ roots
        pulls = np.matvec(precisions, centres)
        heights = (
            np.log(self.weights)
            - log_determinant(laws.factor)
            - (np.vecdot(pulls, centres) + self.dimension * LOG_2PI) / 2
        )
        coefficients = np.vstack(
            [packed(precisions * (np.eye(self.dimension) / 2 - 1)).T, pulls.T, heights]
        )
        result = np.empty(len(points))
        for part in blocks(len(points), 2**17 // len(heights)):
            exponents = (
                np.column_stack([packed(outer(x[part])), x[part], np.ones(len(x[part]))])
                @ coefficients
            )
            result[part] = top = exponents.max(axis=1)
            exponents -= top[:, None]
            result[part] += np.log(np.exp(exponents, out=exponents).sum(axis=1))
        return result
