"""Several measurements per row: x ~ N(mean, covariance).

The prior is normal-inverse-Wishart: covariance ~ InvWishart(nu, scale), and
mean | covariance ~ N(prior mean, covariance / kappa).
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from scipy import special

from workbench.core import (
    LOG_2PI,
    Array,
    Belief,
    Estimate,
    Exact,
    Gamma,
    InputError,
    MultivariateNormal,
    MultivariateT,
    Parameter,
    Parametric,
    ReferenceOrWeak,
    Sampleable,
    Scaled,
    Setup,
    Status,
    StudentT,
    Theory,
    Values,
    Vectors,
    limits,
    quietly,
)
from workbench.core.arrays.matrices import (
    cholesky,
    diagonal,
    invert_triangle,
    log_determinant,
    outer,
    packed,
    read_positive_definite,
    unpacked,
)
from workbench.core.family import standard_log_density
from workbench.core.parameters import sorted_by

from .classes import GaussianClasses
from .incomplete import IncompleteGaussian
from .known_covariance import KnownCovariance
from .normal_inverse_wishart import NormalInverseWishart
from .precision import MOST_FUSED, precision_root, product
from .vector_sample import Spread, VectorSample
from .weak_scale import weak_scale

MOST_INCOMPLETE_COLUMNS = 30


@dataclass(frozen=True)
class MultivariateGaussian(
    VectorSample, Exact[Spread, NormalInverseWishart], Sampleable[Spread, NormalInverseWishart]
):
    """The means and covariances of several columns; the covariance may be fixed."""

    prior_law = "NormalInverseWishart"
    example_truth: ClassVar = {"mean": [1, -2], "covariance": [[4, 1.2], [1.2, 1]]}

    @classmethod
    def build(cls, setup: Setup) -> Parametric[Any]:
        setup.allow(fixed=("covariance",), options=("missing",))
        size = len(setup.categories)
        if size < 2:
            raise InputError(f"{cls.name} needs two columns or more. For one, use gaussian.")
        limits.require_at_most(size, limits.DIMENSIONS, "The number of columns", "Choose fewer.")
        if "covariance" in setup.fixed:
            known = read_positive_definite("covariance", setup.fixed["covariance"], size)
            return KnownCovariance(setup.categories, tuple(packed(known)[0]))
        if setup.gaps:
            advice = "Choose fewer, or give the option missing=drop."
            limits.require_at_most(
                size, MOST_INCOMPLETE_COLUMNS, "With empty cells, the number of columns", advice
            )
        return IncompleteGaussian(cls(setup.categories)) if setup.gaps else cls(setup.categories)

    @classmethod
    def layout_for(cls, setup: Setup) -> Vectors:
        return Vectors(
            gaps=setup.choice_option("missing", ("use", "drop")) == "use"
            and set(setup.fixed) != {"covariance"}
        )

    @classmethod
    def for_classes(cls, setup: Setup) -> GaussianClasses:
        return GaussianClasses.build(setup, cls(setup.categories))

    # The model

    @cached_property
    def parameters(self) -> tuple[Parameter, ...]:
        pairs = tuple(f"{a},{b}" for at, a in enumerate(self.labels) for b in self.labels[at:])
        return self.mean_parameter, Parameter(
            "covariance", labels=pairs, words="covariance of {} and {}"
        )

    def read_values(self, given: Mapping[str, Any]) -> Values:
        (_, mean), (_, covariance) = sorted_by(["mean", "covariance"], given, "parameter")
        matrix = read_positive_definite("covariance", covariance, len(self.labels))
        return {"mean": self.mean_parameter.read(mean), "covariance": packed(matrix)}

    def distribution(self, values: Values) -> MultivariateNormal:
        return MultivariateNormal(values["mean"], unpacked(values["covariance"]))

    def pymc_priors(self, prior: NormalInverseWishart) -> tuple[Any, Any]:
        """The mean and the covariance, added to an open model with "column" and "other" axes."""
        import pymc as pm

        from .._shared.pymc_laws import InverseWishart

        # A flat mean leaves its normal's |covariance|^−½ behind, as one more degree of freedom.
        nu = prior.nu + (prior.kappa == 0)
        covariance = InverseWishart("covariance", nu, prior.scale, dims=("column", "other"))
        if not prior.kappa:
            return pm.Flat("mean", dims="column"), covariance
        return pm.MvNormal("mean", prior.mean, covariance / prior.kappa, dims="column"), covariance

    def textbook_model(self, prior: NormalInverseWishart, rows: Array) -> Any:
        import pymc as pm

        with pm.Model(coords={"column": self.labels, "other": self.labels}) as model:
            mean, covariance = self.pymc_priors(prior)
            pm.MvNormal("y", mean, covariance, observed=rows)
        return model

    # Maximum likelihood

    @quietly
    def max_likelihood(self, data: Spread, level: float) -> Estimate:
        n, (first, second) = data.n[:, None], np.triu_indices(len(self.labels))
        mean = np.where(n > 0, data.mean, np.nan)
        squares = diagonal(data.scatter)
        cross = packed(data.scatter)
        squares = np.where(squares > 0, squares, np.nan)
        low_mean, high_mean = StudentT(n - 1, mean, np.sqrt(squares / n / (n - 1))).interval(level)

        # A covariance is a quarter of the difference between the variances of a standardised sum
        # and difference. Their χ² intervals combine by variance recovery.
        small, large = Gamma((n - 1) / 2, (n - 1) / 2).interval(level)
        down = 1 - 1 / large
        up = 1 / small - 1
        product = np.sqrt(squares[:, first]) * np.sqrt(squares[:, second])
        plus, minus = (product + cross) / 2, (product - cross) / 2
        lower = (cross - np.hypot(plus * down, minus * up)) / (n - 1)
        upper = (cross + np.hypot(plus * up, minus * down)) / (n - 1)
        singular = np.isnan(cholesky(data.scatter)[:, 0, 0])
        return Estimate(
            {"mean": mean, "covariance": cross / n},
            {"mean": low_mean, "covariance": lower},
            {"mean": high_mean, "covariance": upper},
            "Student t and chi-square",
            Status.unless(
                (data.n == 0, "undefined", "There are no observations."),
                (
                    singular,
                    "boundary",
                    "The ML covariance is singular: there are too few rows, or one column is fixed "
                    "by the others.",
                ),
            ),
            unbiased={"covariance": cross / np.where(n > 1, n - 1, np.nan)},
        )

    def unit_errors(self, values: Values) -> Values:
        sds = np.sqrt(diagonal(unpacked(values["covariance"])))
        return {"mean": sds, "covariance": np.hypot(packed(outer(sds)), values["covariance"])}

    def normal_approximation(
        self, values: Values, data: Spread, scores: Array
    ) -> tuple[Values, Array]:
        law, size = self.distribution(values), len(self.labels)
        steps = scores / np.sqrt(data.n)[:, None]
        change = unpacked(steps[..., size:]) * np.sqrt(1 + np.eye(size))
        points = {
            "mean": law.transport(steps[..., :size]),
            "covariance": values["covariance"] + packed(law.factor @ change @ law.factor.mT),
        }
        volume = (size + 2) * log_determinant(law.factor) + (
            size * np.log(2) - self.dimension * np.log(data.n)
        ) / 2
        return points, standard_log_density(scores) - volume

    def profile(self, data: Spread, column: int, grid: Array) -> Values | None:
        """For a mean: the others move along their regressions on it."""
        if column >= len(self.labels):
            return None
        moves = np.outer(
            grid - data.mean[0, column], data.scatter[0, column] / data.scatter[0, column, column]
        )
        return {
            "mean": data.mean + moves,
            "covariance": packed(data.scatter / data.n + outer(moves)),
        }

    @quietly
    def theory(self, truth: Values, n: Array) -> list[Theory]:
        size = len(self.labels)
        logs = special.digamma((n[:, None] - 1 - np.arange(size)) / 2).sum(axis=-1) + size * np.log(
            2 / n
        )
        kl = (logs + size * (size + 3) / (n - size - 2)) / 2
        return [Theory("ml", "kl", "", "exact", np.where(n > size + 2, kl, np.inf))]

    def plug_in_risk_has_variance(self, n: int) -> bool:
        return n > len(self.labels) + 4

    # Exact Bayes

    def presets(self) -> dict[str, Belief]:
        reference = ReferenceOrWeak(
            self._weak_prior,
            reference=NormalInverseWishart.reference(len(self.labels)),
            suffices=self._spans_the_columns,
        )
        return {"reference": reference, "weak": Scaled(self._weak_prior)}

    def _spans_the_columns(self, data: Spread) -> Array:
        return (data.n > len(self.labels)) & np.isfinite(cholesky(data.scatter)[:, 0, 0])

    def _weak_prior(self, data: Spread) -> NormalInverseWishart:
        return NormalInverseWishart.weak(data.mean, weak_scale(data.scatter, data.n - 1))

    @property
    def prior_keys(self) -> tuple[Parameter, ...]:
        return NormalInverseWishart.keys(self.labels)

    def prior_from(self, keys: Mapping[str, Any]) -> NormalInverseWishart:
        return NormalInverseWishart.read(keys, self.labels)

    @quietly
    def posterior(self, prior: NormalInverseWishart, data: Spread) -> NormalInverseWishart:
        kappa, gap = prior.kappa + data.n, prior.mean - data.mean
        prior_share = prior.kappa / kappa
        scale = prior.scale + data.scatter + (data.n * prior_share)[:, None, None] * outer(gap)
        return NormalInverseWishart(
            data.mean + prior_share[:, None] * gap, kappa, prior.nu + data.n, scale
        )

    def predictive(self, belief: NormalInverseWishart) -> MultivariateT:
        return belief.student(1 + 1 / belief.kappa)

    def log_evidence(self, prior: NormalInverseWishart, data: Spread) -> Array:
        gain = self.posterior(prior, data).log_normaliser() - prior.log_normaliser()
        return gain - data.n * len(self.labels) * LOG_2PI / 2

    # MCMC

    def sampler_inputs(self, prior: NormalInverseWishart, data: Spread) -> dict[str, Array]:
        """Work in units that whiten the sample; the prior's scale fills in where it is flat."""
        centre = np.where((data.n >= prior.kappa)[:, None], data.mean, prior.mean)
        squares = data.scatter + prior.scale
        unit = cholesky(squares / np.maximum(data.n, prior.nu)[:, None, None])
        whiten = invert_triangle(unit)
        return {
            "centre": centre,
            "unit": unit,
            "step": 1 / np.sqrt(np.maximum(data.n, prior.kappa)),
            "prior_mean": np.matvec(whiten, prior.mean - centre),
            "kappa": prior.kappa,
            "nu": prior.nu,
            "scale": whiten @ prior.scale @ whiten.mT,
            "n": data.n,
            "sample_mean": np.matvec(whiten, data.mean - centre),
            "scatter": whiten @ data.scatter @ whiten.mT,
        }

    def is_nearly_normal(self, data: Spread) -> Array:
        return data.n >= len(self.labels) + 30

    def pymc_model(self, given: Any) -> None:
        import pymc as pm
        import pytensor.tensor as pt

        size, fits = len(self.labels), given.n.shape[0]
        times = product if size <= MOST_FUSED else pt.matmul
        root, log_diagonal = precision_root((fits,), size)
        mean_in_sds = pm.Flat("mean_steps", shape=(fits, size)) * given.step[:, None]

        def squares(scatter: Any, weight: Any, centre: Any) -> Any:
            offset = mean_in_sds - (root * centre[:, :, None]).sum(axis=1)
            return (times(scatter, root) * root).sum(axis=(1, 2)) + weight * (offset**2).sum(axis=1)

        # Wishart × normal, times the Jacobian of both changes of variable
        powers = ((given.nu[:, None] - np.arange(size)) * log_diagonal).sum(axis=1)
        pm.Potential("prior", powers - squares(given.scale, given.kappa, given.prior_mean) / 2)
        pm.Potential(
            "likelihood",
            given.n * log_diagonal.sum(axis=1)
            - squares(given.scatter, given.n, given.sample_mean) / 2,
        )
        factor = times(given.unit, pt.linalg.inv(root).mT)
        pm.Deterministic("mean", given.centre + (factor * mean_in_sds[:, None]).sum(axis=2))
        pm.Deterministic("covariance", times(factor, factor.mT)[:, *np.triu_indices(size)])
