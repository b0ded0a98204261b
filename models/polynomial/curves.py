"""A polynomial's basis, its statistics, and its distributions over curves."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.polynomial import legendre
from scipy.special import gammaln

from workbench.core import (
    Array,
    Belief,
    InverseGamma,
    Normal,
    Regression,
    Statistics,
    StudentT,
    Univariate,
    Values,
    quietly,
)
from workbench.core.arrays.matrices import diagonal, invert_triangle, log_determinant
from workbench.core.errors import listed
from workbench.core.family import standard_log_density

from ..gaussian.normal_sample import with_sd


@dataclass(frozen=True)
class Basis:
    span: tuple[float, float]
    degree: int

    def at(self, x: Any) -> Array:
        low, high = self.span
        terms = legendre.legvander(
            np.ravel(x) / ((high - low) / 2) - (high + low) / (high - low), self.degree
        )
        return terms.reshape(*np.shape(x), self.degree + 1) * np.sqrt(
            2 * np.arange(self.degree + 1) + 1
        )

    @property
    @lru_cache  # noqa: B019  # every belief makes its own, equal, basis
    def to_powers(self) -> Array:
        """Takes coefficients in this basis to those of 1, x, x², …"""
        (low, high), size = self.span, self.degree + 1
        times_x = (2 * np.eye(size, k=-1) - (high + low) * np.eye(size)) / (high - low)
        columns = [np.zeros(size), np.eye(size)[0]]
        for k in range(self.degree):  # Bonnet's recursion
            columns.append(((2 * k + 1) * times_x @ columns[-1] - k * columns[-2]) / (k + 1))
        return np.transpose(columns[1:]) * np.sqrt(2 * np.arange(size) + 1)


@dataclass(frozen=True)
class Triangle(Statistics):
    factor: Array
    """R in the QR factorisation of [terms | y]. Unlike XᵀX, it loses no digits to squaring."""
    low: Array
    high: Array
    """The ends of x."""

    def squared_residuals(self, weights: Array) -> Array:
        return np.square(np.matvec(self.factor[..., :-1], weights) - self.factor[..., -1]).sum(
            axis=-1
        )

    def with_rows(self, terms: Array, weights: Array) -> Array:
        """The factor after more rows, which lie on the curve of these weights."""
        rows = np.concatenate([terms, np.matvec(terms, weights)[..., None]], axis=-1)
        return triangle_of(rows, self.factor)


def triangle_of(*parts: Array) -> Array:
    size = parts[0].shape[-1]
    fits = max(map(len, parts))
    rows = np.concatenate(
        [np.zeros((fits, size, size)), *(np.broadcast_to(p, (fits, *p.shape[1:])) for p in parts)],
        axis=1,
    )
    factor = np.linalg.qr(rows, mode="r")
    return factor * np.where(diagonal(factor) < 0, -1, 1)[..., None]


@dataclass(frozen=True)
class Curve(Regression):
    """With `doubt`, the root of the weights' covariance over the noise's, it is a Student t."""

    degree: int
    weights: Array
    sd: Array
    df: Array | None = None
    doubt: Array | None = None

    @cached_property
    def batch_shape(self) -> tuple[int, ...]:
        return self.sd.shape

    def at(self, context: Any) -> Univariate:
        terms = Basis(self.span, self.degree).at(context)
        centre = np.vecdot(terms, self.weights)
        if self.df is None or self.doubt is None:
            return Normal(centre, np.broadcast_to(self.sd, centre.shape))
        return StudentT(
            self.df,
            centre,
            self.sd * np.sqrt(1 + np.square(np.vecmat(terms, self.doubt)).sum(axis=-1)),
        )


@dataclass(frozen=True)
class CurveBelief(Belief):
    mean: Array
    root: Array
    """An upper triangle with rootᵀ root = kappa."""
    alpha: Array
    beta: Array
    span: tuple[float, float]

    @property
    def basis(self) -> Basis:
        return Basis(self.span, self.mean.shape[-1] - 1)

    @cached_property
    def doubt(self) -> Array:
        return invert_triangle(self.root)

    def hyperparameters(self) -> dict[str, Array]:
        return {
            "mean": self.mean,
            "kappa": self.root.mT @ self.root,
            "alpha": self.alpha,
            "beta": self.beta,
        }

    def proper(self) -> Array:
        return self.beta > 0

    def log_normaliser(self) -> Array:
        return gammaln(self.alpha) - self.alpha * np.log(self.beta) - log_determinant(self.root)

    def describe(self) -> str:
        if not (root := self.root[0]).any():
            return "p(coefficient, variance) ∝ 1 / variance, improper"
        kappa = (
            f"= {root[0, 0] ** 2:.6g}"
            if np.array_equal(root, root[0, 0] * np.eye(len(root)))
            else "a matrix (see --json)"
        )
        return (
            f"variance ~ InvGamma(alpha = {self.alpha[0]:.10g}, scale beta = {self.beta[0]:.8g}), "
            f"legendre ~ N(({listed((f'{m:.6g}' for m in self.mean[0]), 6)}), variance / kappa), "
            f"kappa {kappa}"
        )

    def marginals(self) -> dict[str, Univariate]:
        def linear(matrix: Array) -> StudentT:
            scale = (
                np.linalg.norm(matrix @ self.doubt, axis=-1)
                * np.sqrt(self.beta / self.alpha)[:, None]
            )
            return StudentT(2 * self.alpha[:, None], self.mean @ matrix.T, scale)

        return {
            "coefficient": linear(self.basis.to_powers),
            "variance": InverseGamma(self.alpha, self.beta),
            "sd": InverseGamma(self.alpha, self.beta, power=0.5),
            "legendre": linear(np.eye(self.mean.shape[-1])),
        }

    def _scores(self, values: Values) -> Array:
        return (
            np.matvec(self.root, values["legendre"] - self.mean)
            / np.sqrt(values["variance"])[..., None]
        )

    @quietly
    def log_density(self, values: Values) -> Array:
        variance = values["variance"]
        volume = log_determinant(self.root) - self.mean.shape[-1] * np.log(variance) / 2
        inside = (
            InverseGamma(self.alpha, self.beta).logpdf(variance)
            + standard_log_density(self._scores(values))
            + volume
        )
        return np.where(variance <= 0, -np.inf, inside)

    def sample(self, rng: np.random.Generator, draws: int) -> Values:
        variance = InverseGamma(self.alpha, self.beta).rvs(draws, rng)
        steps = rng.standard_normal((draws, *self.mean.shape)) * np.sqrt(variance)[..., None]
        weights = self.mean + np.matvec(self.doubt, steps)
        return with_sd(
            {
                "coefficient": weights @ self.basis.to_powers.T,
                "variance": variance,
                "legendre": weights,
            }
        )

    def pivots(self, values: Values) -> list[tuple[Univariate, Array]]:
        return [
            (InverseGamma(self.alpha, self.beta), values["variance"]),
            (Normal(0, 1), self._scores(values)),
        ]
