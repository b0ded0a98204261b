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
    ReferenceOrWeak,
    Sampleable,
    Scaled,
    Values,
    Vectors,
    counted,
    quietly,
)
from workbench.core.arrays.matrices import (
    cholesky,
    diagonal,
    invert_triangle,
    log_determinant,
    outer,
    packed,
    unpacked,
)
from workbench.core.arrays.records import concatenate, padded
from workbench.core.arrays.special import LOG_2PI
from workbench.core.errors import listed
from workbench.core.iterative import Iterative, Step
from workbench.core.samples import Observed, Rows
from workbench.core.status import IMPROPER, Status

from .clusters import collapsed
from .component_prior import SPARE_ROWS
from .normal_inverse_wishart import NormalInverseWishart
from .precision import product
from .vector_sample import Spread, spread_of
from .whitened import precision_factor, root_about

AMPLE_ROWS = 10
"""For each column. Where every pair of columns has this many, few rows need be complete."""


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


def patterns_of(rows: Array) -> list[tuple[Array, Array]]:
    """Each set of columns that some rows have, and which rows those are."""
    patterns, which = np.unique(~np.isnan(rows), axis=0, return_inverse=True)
    return [(np.flatnonzero(has), which.ravel() == at) for at, has in enumerate(patterns)]


def complete_rows(sample: Rows) -> Spread:
    whole = ~np.isnan(sample.rows).any(axis=1)
    return spread_of(sample.rows[None, whole], sample.weights[None, whole])


@quietly
def pairwise_covariance(sample: Rows) -> Array:
    """From each pair's correlation in the rows that have both. No direction is left thinner than
    the closest pair shows, and an exact fit shows nothing."""
    mean, variances = sample.moments
    seen = ~np.isnan(sample.rows) * sample.weights[:, None]
    scores = np.nan_to_num((sample.rows - mean) / np.sqrt(variances))
    n, sums = seen.T @ (seen > 0), scores.T @ seen
    squares = np.square(scores).T @ seen - sums**2 / n
    pairs = (scores.T @ (scores * seen) - sums * sums.T / n) / np.sqrt(squares * squares.T)
    pairs = np.where(np.abs(pairs) < 1 - 1e-9, pairs, 0)
    spreads, axes = np.linalg.eigh(pairs + np.eye(len(mean)))
    root = axes * np.sqrt(np.abs(spreads).clip(1 - np.abs(pairs).max()))
    return np.asarray(root @ root.T * outer(np.sqrt(variances)))


@dataclass(frozen=True)
class IncompleteGaussian(Iterative, Sampleable[Observed, NormalInverseWishart]):
    name = "multivariate-gaussian"
    layout = Vectors(gaps=True)
    starts_wanted = 1
    tolerance = 1e-14  # a step's cost does not grow with n
    method_advice = "The option missing=drop leaves out rows with empty cells, and allows it."
    degenerate_reason = (
        "The ML covariance is singular: too few rows have some set of columns, or some columns "
        "determine another."
    )
    undefined_reason = "A column does not vary, or two columns are never seen in the same row."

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

    def textbook_model(self, prior: NormalInverseWishart, rows: Array) -> Any:
        """With a variable for each set of cells: `y_1_3` is the rows that have those columns."""
        import pymc as pm

        with pm.Model(coords={"column": self.labels, "other": self.labels}) as model:
            mean, covariance = self.complete.pymc_priors(prior)
            for has, which in patterns_of(rows):
                name = "y_" + "_".join(map(str, has + 1))
                pm.MvNormal(name, mean[has], covariance[has][:, has], observed=rows[which][:, has])
        return model

    def pointwise(self, values: Values, rows: Array) -> Values:
        law = self.distribution(values)
        logs = np.empty((*law.batch_shape, len(rows)))
        for has, which in patterns_of(rows):
            logs[:, which] = law.marginal(has.tolist()).log_terms(rows[which][:, has])
        return {"y": logs}

    def replicates(self, values: Values, rows: Array, rng: np.random.Generator) -> Values:
        return {"y": np.where(np.isnan(rows), np.nan, super().replicates(values, rows, rng)["y"])}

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

    def degenerate(self, values: Values, sample: Rows) -> Array:
        return collapsed(unpacked(values["covariance"]), sample.moments[1])

    # MCMC

    def presets(self) -> dict[str, Belief]:
        weak = "weak, and scaled to each sample"
        reference = ReferenceOrWeak(
            self._weak_prior,
            weak,
            reference=NormalInverseWishart.reference(len(self.labels)),
            suffices=self._complete_and_spanning,
        )
        return {"reference": reference, "weak": Scaled(self._weak_prior, weak)}

    def _complete_and_spanning(self, data: Observed) -> Array:
        """A group with no gaps gets the prior that it would get by itself."""
        whole = concatenate([complete_rows(sample) for sample in data.samples])
        spanning = (whole.n > len(self.labels)) & np.isfinite(cholesky(whole.scatter)[:, 0, 0])
        return spanning & (whole.n == data.n)

    def posterior_status(self, prior: NormalInverseWishart, data: Observed) -> Status:
        """`nu` is too low for a proper prior only where the rows make up for it."""
        exists = np.isfinite(cholesky(prior.scale)[:, 0, 0]) | self._complete_and_spanning(data)
        return Status.unless((~exists, "undefined", IMPROPER))

    def _centre(self, sample: Rows) -> tuple[Array, Array]:
        """A mean and a covariance: the ML ones, unless they may be thin only by chance."""
        size, seen = len(self.labels), ~np.isnan(sample.rows)
        ample = (seen.T * sample.weights @ seen).min() >= AMPLE_ROWS * size
        enough = ample or complete_rows(sample).n[0] >= size + SPARE_ROWS
        if enough and (ml := self.peak(sample)):
            return ml["mean"][0], unpacked(ml["covariance"])[0]
        return sample.moments[0], pairwise_covariance(sample)

    @quietly
    def _weak_prior(self, data: Observed) -> NormalInverseWishart:
        """Near the reference prior, whose nu is d − 2. With gaps that one trusts the regressions
        that fill them too far, and may collapse onto a plane through the complete rows."""
        mean, covariance = map(np.array, zip(*map(self._centre, data.samples), strict=True))
        size = len(self.labels)
        fewest = np.array([(s.weights @ ~np.isnan(s.rows)).min() for s in data.samples])
        # Each variance keeps four degrees of freedom, or else the prior is proper.
        nu = (size + 3 - fewest).clip(size - 2 - min(size / 2, 1.5), size - 0.5)
        # Two rows' worth where the data are thin, and under a third of one in each variance.
        whitener = invert_triangle(cholesky(covariance))
        precision = whitener.mT @ whitener / 2 + 3 * np.eye(size) / diagonal(covariance)[:, None]
        root = np.nan_to_num(invert_triangle(cholesky(precision)))
        return NormalInverseWishart(mean, np.full(len(mean), 0.01), nu, root.mT @ root)

    @property
    def prior_keys(self) -> tuple[Parameter, ...]:
        return self.complete.prior_keys

    def prior_from(self, keys: Mapping[str, Any]) -> Belief:
        return self.complete.prior_from(keys)

    @quietly
    def sampler_inputs(self, prior: NormalInverseWishart, data: Observed) -> dict[str, Array]:
        """In units of each column's own spread, with every fit's patterns padded to one number.
        Chains step along the axes of the covariance."""
        centre, covariance = map(np.array, zip(*map(self._centre, data.samples), strict=True))
        centre, n = np.where(np.isfinite(centre), centre, prior.mean), data.n[:, None, None]
        covariance = (n * np.nan_to_num(covariance) + prior.scale) / (n + 1)
        unit = np.sqrt(diagonal(covariance))
        base = precision_factor(covariance / outer(unit))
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
            "base": base,
            "step": invert_triangle(base),
            "prior_mean": (prior.mean - centre) / unit,
            "kappa": prior.kappa,
            "nu": prior.nu,
            "scale": prior.scale / outer(unit),
        }

    def pymc_model(self, given: Any) -> None:
        import pymc as pm
        import pytensor.tensor as pt

        size, fits = len(self.labels), given.nu.shape[0]
        root, log_diagonal = root_about(given.base, (fits,), size)
        mean = (pm.Flat("mean_steps", shape=(fits, size))[..., None] * given.step).sum(axis=1)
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
