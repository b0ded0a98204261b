"""Rows from several Gaussians, with no record of which: x ~ Σ weight[k] N(mean[k], covariance[k]).

The prior is weight ~ Dirichlet(alpha), each mean ~ N(prior mean; sd, correlation), and each
covariance ~ InvWishart(nu, scale). Labels switch, so ML's components are reported in the order of
their first mean, and each draw's are matched to them.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np

from workbench.core import (
    Array,
    Belief,
    InputError,
    Mixture,
    MultivariateNormal,
    Normal,
    Parameter,
    Parametric,
    Sampleable,
    Scaled,
    Setup,
    Values,
    Vectors,
    counted,
    limits,
    quietly,
)
from workbench.core.arrays.matrices import diagonal, read_positive_definite
from workbench.core.arrays.records import concatenate
from workbench.core.distributions.multivariate import NormalBlend
from workbench.core.iterative import Step
from workbench.core.model import numbered
from workbench.core.samples import Observed, Rows

from .._shared.component_count import SCORES, read_count
from ..multivariate_gaussian import clusters
from ..multivariate_gaussian.component_prior import ComponentPrior, Parts, weak_keys
from . import sampler
from .components import Components
from .strips import strip_partitions

MOST_COLUMNS = 30
PRIOR_ROWS = 3
"""What the default prior of the weights is worth, however many they are."""


@dataclass(frozen=True)
class GaussianMixture(Components, Sampleable[Observed, ComponentPrior]):
    """Several Gaussian clusters, in one column or more."""

    name = "gaussian-mixture"
    layout = Vectors()
    example_truth: ClassVar = {"weight": [0.4, 0.6], "mean": [0, 6], "variance": [1, 2]}
    degenerate_reason = clusters.degenerate_reason("component")

    tried: int = field(default=0, compare=False)
    """If the number of components was chosen from the data, the most that were tried."""

    @classmethod
    def build(cls, setup: Setup) -> "GaussianMixture":
        setup.allow(options=("components", "covariance"))
        limits.require_at_most(
            len(setup.categories),
            MOST_COLUMNS,
            "The number of columns",
            "Choose some with --column.",
        )
        family = cls(
            setup.categories or ("1",),
            2,
            setup.choice_option("covariance", ("separate", "shared")) == "shared",
        )
        components, tried = read_count(
            setup, "components", lambda count: replace(family, components=count), tuple(SCORES)
        )
        return replace(family, components=components, tried=tried)

    def alternatives(self) -> dict[str, Parametric[Any]]:
        return {
            counted(count, "component"): replace(self, components=count)
            for count in range(1, self.tried + 1)
        }

    @classmethod
    def truth_categories(cls, given: Mapping[str, Any]) -> tuple[str, ...]:
        if "weight" not in given or not isinstance(given["weight"], list):
            return super().truth_categories(given)
        means = given.get("mean")
        return (
            numbered(len(means[0]))
            if isinstance(means, list) and means and isinstance(means[0], list)
            else ()
        )

    @classmethod
    def build_truth(cls, setup: Setup, given: Mapping[str, Any]) -> "GaussianMixture":
        return cls(setup.categories or ("1",), np.size(given.get("weight", 1)), shared=False)

    # The model

    def distribution(self, values: Values) -> Mixture | NormalBlend:
        weights, means, covariances = self._parts(values)
        covariances = np.broadcast_to(covariances, (*means.shape, len(self.labels)))
        if len(self.labels) == 1:
            return Mixture(Normal(means[..., 0], np.sqrt(covariances[..., 0, 0])), weights)
        return NormalBlend(MultivariateNormal(means, covariances), weights)

    def describe(self, data: Observed) -> str:
        noun = "covariance" if len(self.labels) > 1 else "variance"
        spread = f" with one {noun}" if self.shared else f" with their own {noun}s"
        components = counted(self.components, "component") + spread * (self.components > 1)
        return f"{counted(data.n[0], 'row')}, as {components}"

    def textbook_model(self, prior: ComponentPrior, rows: Array) -> Any:
        import pymc as pm

        from .._shared.pymc_laws import InverseWishart, SymmetricDirichlet

        # ArviZ's psense keeps the name "component" for an axis of its own.
        coords = {
            "cluster": numbered(self.components),
            "column": self.labels,
            "other": self.labels,
        }
        each = () if self.shared else ("cluster",)
        with pm.Model(coords=coords) as model:
            weight = SymmetricDirichlet("weight", prior.alpha, dims=("cluster",))
            if len(self.labels) == 1:
                mean = pm.Normal("mean", prior.mean[0], prior.sd[0], dims="cluster")
                variance = pm.InverseGamma(
                    "variance", prior.nu / 2, prior.scale[0, 0] / 2, dims=each or None
                )
                pm.NormalMixture("y", weight, mean, pm.math.sqrt(variance), observed=rows.ravel())
            else:
                mean = pm.MvNormal(
                    "mean", prior.mean, chol=prior.mean_root, dims=("cluster", "column")
                )
                covariance = InverseWishart(
                    "covariance",
                    prior.nu,
                    prior.scale,
                    self.components * len(each),
                    (*each, "column", "other"),
                )
                pm.Mixture("y", weight, pm.MvNormal.dist(mean, covariance), observed=rows)
        return model

    def _memberships(self, values: Values, rows: Array) -> tuple[Array, Array]:
        """Of shape (fits, K, rows); and each row's log density."""
        weights, means, covariances = self._parts(values)
        logs = (
            np.moveaxis(MultivariateNormal(means, covariances).logpdf(rows[:, None, None]), 0, -1)
            + np.log(weights)[..., None]
        )
        top = logs.max(axis=1, keepdims=True)
        shares = np.exp(logs - top)
        total = shares.sum(axis=1, keepdims=True)
        return shares / total, (top + np.log(total))[:, 0]

    @quietly
    def hidden(self, values: Values, observations: Array) -> dict[str, Array]:
        shares = self._memberships(values, observations.reshape(len(observations), -1))[0][0]
        return {"component": shares.argmax(axis=0) + 1} | {
            f"P({k + 1})": share for k, share in enumerate(shares)
        }

    # Maximum likelihood

    def _maximised(self, sample: Rows) -> Callable[[Array], Values]:
        """The M step: from memberships to each component's weighted ML."""
        centre, variances = sample.moments
        columns = np.ascontiguousarray((sample.rows - centre).T)

        def maximised(memberships: Array) -> Values:
            shares = memberships * sample.weights
            counts = shares.sum(axis=-1)
            means = shares @ columns.T / counts[..., None]
            offsets = columns - means[..., None]
            scatters, sizes = (offsets * shares[..., None, :]) @ offsets.mT, counts
            if self.shared:
                scatters = scatters.sum(axis=1, keepdims=True)
                sizes = counts.sum(axis=1, keepdims=True)
            covariances = clusters.floored(scatters / sizes[..., None, None], variances)
            return self.as_values(counts / sample.weights.sum(), centre + means, covariances)

        return maximised

    def starts(self, sample: Rows, count: int, rng: np.random.Generator) -> Values | None:
        """Half are tight partitions, which find separate clusters, round or long. The rest are
        wide components about random rows, which find those that overlap."""
        variances = sample.moments[1]
        distinct, which = np.unique(sample.rows, axis=0, return_inverse=True)
        if len(distinct) < self.components or not variances.all():
            return None
        half = count // 2
        strips = count // 6 if len(self.labels) > 1 and self.components > 1 else 0
        tight = [clusters.seeded_partitions(sample, self.components, half - strips, rng)]
        if strips:
            tight.append(strip_partitions(sample, self.components, strips, rng))

        keys = np.log(np.bincount(which.ravel(), sample.weights))
        keys = keys + rng.gumbel(size=(half, len(distinct)))
        means = distinct[np.argpartition(-keys, self.components - 1)[:, : self.components]]
        covariances = np.tile(np.diag(variances) / self.components, (half, self.covariances, 1, 1))
        weights = np.full((half, self.components), 1 / self.components)
        wide = self.as_values(weights, means, covariances)
        return concatenate([wide, self._maximised(sample)(np.concatenate(tight))])

    def stepper(self, sample: Rows) -> Step:
        maximised = self._maximised(sample)

        def step(values: Values) -> tuple[Values, Array]:
            memberships, logs = self._memberships(values, sample.rows)
            return maximised(memberships), logs @ sample.weights

        return step

    def degenerate(self, values: Values, sample: Rows) -> Array:
        weights, means, covariances = self._parts(values)
        collapsed = clusters.collapsed(covariances, sample.moments[1]).any(axis=1)
        if self.shared:
            return collapsed
        return collapsed | clusters.spiked(weights * sample.weights.sum(), means, covariances)

    # MCMC

    def presets(self) -> dict[str, Belief]:
        return {"weak": Scaled(self._weak_prior)}

    def _ml_parts(self, sample: Rows) -> Parts | None:
        """Even where one of them collapsed, the others show the clusters' places and sizes."""
        if (climb := self.climb(sample)) is None or not np.isfinite(climb.log_likelihoods[-1]):
            return None
        weights, means, covariances = (each[0] for each in self._parts(climb.path[-1]))
        counts = sample.weights.sum(keepdims=True) * (1 if self.shared else weights)
        return Parts(counts, means, covariances)

    def _weak_prior(self, data: Observed) -> ComponentPrior:
        each = [weak_keys(s, self._ml_parts(s), self.components) for s in data.samples]
        alpha = np.full(len(each), PRIOR_ROWS / self.components)
        keys = {key: np.stack([own[key] for own in each]) for key in each[0]}
        return ComponentPrior(alpha, **keys, family=self)

    @property
    def prior_keys(self) -> tuple[Parameter, ...]:
        by_column = (
            Parameter("mean", labels=self.labels),
            Parameter("sd", lower=0, labels=self.labels),
        )
        return (
            Parameter("alpha", lower=0),
            *by_column,
            Parameter("nu", lower=len(self.labels) - 1),
            Parameter("scale"),
        )

    def prior_from(self, keys: Mapping[str, Any]) -> ComponentPrior:
        size, rest = len(self.labels), dict(keys)
        correlation = read_positive_definite("correlation", rest.pop("correlation", 1), size)
        if not np.allclose(diagonal(correlation), 1):
            raise InputError(f"correlation must be {size} rows of {size}, with 1 on the diagonal.")
        numbers = self.read_keys(rest | {"scale": 0} if "scale" in rest else rest)
        numbers["scale"] = read_positive_definite("scale", keys["scale"], size)
        return ComponentPrior(**numbers, correlation=correlation, family=self)

    def sampler_inputs(self, prior: ComponentPrior, data: Observed) -> dict[str, Array]:
        return sampler.inputs(self, prior, data, map(self._ml_parts, data.samples))

    def pymc_model(self, given: Any) -> None:
        sampler.add_model(self, given)
