"""The multivariate Gaussian where some cells are missing at random. A row's likelihood is that of
the cells that it has, so no posterior is conjugate."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from workbench.core import (
    Array,
    Belief,
    MultivariateNormal,
    Parameter,
    Sampleable,
    Scaled,
    Values,
    Vectors,
    counted,
    quietly,
)
from workbench.core.errors import listed
from workbench.core.iterative import Iterative, Observed, Rows, Step
from workbench.core.matrices import (
    cholesky,
    diagonal,
    invert_triangle,
    log_determinant,
    outer,
    packed,
    unpacked,
)
from workbench.core.records import concatenate, padded
from workbench.core.special import LOG_2PI

from ._normal_inverse_wishart import NormalInverseWishart
from ._precision import precision_root, product
from ._vector_sample import Spread, spread_of

SINGULAR = 1e-9
"""The least share of a column's variance that the columns before it may leave unexplained."""


def by_pattern(sample: Rows) -> tuple[Array, Spread]:
    """Each set of cells that some rows have, and those rows' statistics, with zeros elsewhere."""
    patterns, which = np.unique(~np.isnan(sample.rows), axis=0, return_inverse=True)
    groups = [which.ravel() == index for index in range(len(patterns))]
    if not groups:
        return np.ones((1, sample.rows.shape[1]), bool), spread_of(
            sample.rows[None], sample.weights[None]
        )
    return patterns, concatenate(
        [
            spread_of(np.nan_to_num(sample.rows[rows])[None], sample.weights[rows][None])
            for rows in groups
        ]
    )


@dataclass(frozen=True)
class IncompleteGaussian(Iterative, Sampleable[Observed, NormalInverseWishart]):
    name = "multivariate-gaussian"
    layout = Vectors(gaps=True)
    starts_wanted = 1
    tolerance = 1e-14  # a step's cost does not grow with n
    fits_at_once = 300
    method_advice = "The option missing=drop leaves out rows with empty cells, and allows it."
    degenerate_reason = "The ML covariance is singular: too few rows have some set of columns."

    complete: Any
    """The family for rows with no gaps."""

    @property
    def labels(self) -> tuple[str, ...]:
        return self.complete.labels

    @property
    def row_shape(self) -> tuple[int, ...]:
        return (len(self.labels),)

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return self.complete.parameters

    def read_values(self, given: Mapping[str, Any]) -> Values:
        return self.complete.read_values(given)

    def distribution(self, values: Values) -> MultivariateNormal:
        return self.complete.distribution(values)

    def describe(self, data: Observed) -> str:
        sample = data.samples[0]
        gaps = counted(sample.weights @ np.isnan(sample.rows).sum(axis=1), "empty cell")
        return f"{counted(data.n[0], 'row')} of {listed(self.labels)}, used despite {gaps}"

    # Maximum likelihood

    def starts(self, sample: Rows, count: int, rng: np.random.Generator) -> Values | None:
        (mean, variances), seen = sample.moments, ~np.isnan(sample.rows)
        # Two columns that are never seen together have a covariance that nothing determines.
        usable = (variances > 0).all() and (seen.T @ seen).all()
        return (
            {"mean": mean[None], "covariance": packed(np.diag(variances))[None]} if usable else None
        )

    def stepper(self, sample: Rows) -> Step:
        patterns, groups = by_pattern(sample)
        both, identity, n = outer(patterns), np.eye(len(self.labels)), groups.n[:, None, None]

        def step(values: Values) -> tuple[Values, Array]:
            mean, covariance = values["mean"][:, None], unpacked(values["covariance"])[:, None]
            factor = cholesky(np.where(both, covariance, identity))
            whitener = invert_triangle(factor)
            precision, offsets = whitener.mT @ whitener * both, (groups.mean - mean) * patterns
            squares = groups.scatter + n * outer(offsets)
            logs = (
                -groups.n * (log_determinant(factor) + patterns.sum(axis=1) * LOG_2PI / 2)
                - (precision * squares).sum(axis=(-1, -2)) / 2
            )
            # Each missing cell is filled in by its regression on those that are there.
            fill = covariance @ precision
            shift = np.matvec(fill, offsets * groups.n[:, None]).sum(axis=1) / n.sum()
            expected = (fill @ squares @ fill.mT + n * (covariance - fill @ covariance)).sum(
                axis=1
            ) / n.sum()
            return {
                "mean": values["mean"] + shift,
                "covariance": packed(expected - outer(shift)),
            }, logs.sum(axis=1)

        return step

    @quietly
    def degenerate(self, values: Values, sample: Rows) -> Array:
        covariance = unpacked(values["covariance"])
        unexplained = diagonal(cholesky(covariance)) ** 2 / diagonal(covariance)
        return ~(unexplained > SINGULAR).all(axis=-1)

    # MCMC

    def presets(self) -> dict[str, Belief]:
        return {"weak": Scaled(self._weak_prior)}

    def _weak_prior(self, data: Observed) -> NormalInverseWishart:
        return NormalInverseWishart.weak(*data.moments())

    @property
    def prior_keys(self) -> tuple[Parameter, ...]:
        return self.complete.prior_keys

    def prior_from(self, keys: Mapping[str, Any]) -> Belief:
        return self.complete.prior_from(keys)

    @quietly
    def sampler_inputs(self, prior: NormalInverseWishart, data: Observed) -> dict[str, Array]:
        """In units of each column's own spread, with every fit's patterns padded to one number."""
        centre, variances = data.moments()
        centre = np.where(np.isfinite(centre), centre, prior.mean)
        unit = np.sqrt(np.where(variances > 0, variances, diagonal(prior.scale)))
        each = [
            by_pattern(Rows((s.rows - c) / u, s.weights))
            for s, c, u in zip(data.samples, centre, unit, strict=True)
        ]
        fields = [
            {"patterns": patterns, "counts": g.n, "means": g.mean, "scatters": g.scatter}
            for patterns, g in each
        ]
        return padded(fields) | {
            "centre": centre,
            "unit": unit,
            "prior_mean": (prior.mean - centre) / unit,
            "kappa": prior.kappa,
            "nu": prior.nu,
            "scale": prior.scale / outer(unit),
        }

    def pymc_model(self, given: Any) -> None:
        import pymc as pm
        import pytensor.tensor as pt

        size, fits = len(self.labels), given.nu.shape[0]
        root, log_diagonal = precision_root((fits,), size)
        mean = pm.Flat("standard_mean", shape=(fits, size))
        precision, offset = product(root, root.mT), mean - given.prior_mean
        spread = given.scale + given.kappa[:, None, None] * offset[..., None] * offset[:, None]
        powers = ((given.nu[:, None] + 1 - np.arange(size)) * log_diagonal).sum(axis=1)
        pm.Potential("prior", powers - (precision * spread).sum(axis=(1, 2)) / 2)

        # Integrating a cell out of a Gaussian is one step of elimination on its precision.
        reduced, log_determinants = precision[:, None], 2 * log_diagonal.sum(axis=1)[:, None]
        for column in range(size):
            absent = 1 - given.patterns[..., column]
            pivot = reduced[..., column, column]
            row = reduced[..., column]
            reduced = (
                reduced - (absent / pivot)[..., None, None] * row[..., None] * row[..., None, :]
            )
            log_determinants -= absent * pt.log(pivot)
        offsets = (given.means - mean[:, None]) * given.patterns
        squares = (
            given.scatters
            + given.counts[..., None, None] * offsets[..., None] * offsets[..., None, :]
        )
        pm.Potential(
            "likelihood",
            (given.counts * log_determinants - (reduced * squares).sum(axis=(2, 3))) / 2,
        )

        factor = given.unit[..., None] * pt.linalg.inv(root).mT
        pm.Deterministic("mean", given.centre + given.unit * mean)
        pm.Deterministic("covariance", product(factor, factor.mT)[:, *np.triu_indices(size)])
