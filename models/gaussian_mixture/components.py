"""A mixture's components as named parameters, and as arrays."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from workbench.core import Array, InputError, MultivariateNormal, Parameter, Values
from workbench.core.arrays.matrices import packed, read_positive_definite, unpacked
from workbench.core.model import numbered
from workbench.core.parameters import sorted_by
from workbench.core.samples import Rows

from .._shared.exchangeable import Exchangeable


@dataclass(frozen=True)
class Components(Exchangeable):
    labels: tuple[str, ...]
    components: int
    shared: bool

    @property
    def row_shape(self) -> tuple[int, ...]:
        return (len(self.labels),)

    @property
    def covariances(self) -> int:
        return 1 if self.shared else self.components

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        each = numbered(self.components)
        weight = Parameter("weight", 0, 1, each, simplex=1, words="weight of component {}")
        if len(self.labels) == 1:
            return (
                weight,
                Parameter("mean", labels=each, words="mean of component {}"),
                Parameter("variance", lower=0)
                if self.shared
                else Parameter("variance", lower=0, labels=each, words="variance of component {}"),
            )
        pairs = [f"{a},{b}" for at, a in enumerate(self.labels) for b in self.labels[at:]]
        means = tuple(f"{k},{label}" for k in each for label in self.labels)
        return (
            weight,
            Parameter("mean", labels=means, words="mean of component {} in column {}"),
            Parameter(
                "covariance",
                labels=tuple(
                    pairs if self.shared else (f"{k},{pair}" for k in each for pair in pairs)
                ),
            ),
        )

    @property
    def swapped_columns(self) -> tuple[str, ...]:
        return ("mean[1]", "mean[2]") if len(self.labels) == 1 and self.components > 1 else ()

    def as_values(self, weights: Any, means: Any, covariances: Any) -> dict[str, Any]:
        """From shapes (..., K), (..., K, columns) and (..., K or 1, columns, columns)."""
        spread, batch = self.parameters[2], tuple(weights.shape)[:-1]
        entries = covariances[..., *np.triu_indices(len(self.labels))].reshape((*batch, -1))
        return {
            "weight": weights,
            "mean": means.reshape((*batch, -1)),
            spread.name: entries if spread.labels else entries[..., 0],
        }

    def _parts(self, values: Values) -> tuple[Array, Array, Array]:
        weights = values["weight"]
        entries = values[self.parameters[2].name].reshape(*weights.shape[:-1], self.covariances, -1)
        return weights, values["mean"].reshape(*weights.shape, -1), unpacked(entries)

    def means(self, values: Values) -> Array:
        return values["mean"][..., :: len(self.labels)]

    def permuted(self, values: Values, order: Array) -> Values:
        weights, means, covariances = self._parts(values)
        covariances = (
            covariances
            if self.shared
            else np.take_along_axis(covariances, order[..., None, None], -3)
        )
        return self.as_values(
            np.take_along_axis(weights, order, -1),
            np.take_along_axis(means, order[..., None], -2),
            covariances,
        )

    def mismatch(self, estimate: Values, values: Values, sample: Rows) -> Array:
        shares, centres, spreads = (each[0] for each in self._parts(estimate))
        weights, means, covariances = self._parts(values)
        law = MultivariateNormal(means, covariances)
        traces = np.einsum("...jab,kab->...kj", law.whitener.mT @ law.whitener, spreads)
        at_centres = law.logpdf(centres[:, None, None]).swapaxes(0, 1)
        return shares[:, None] * (traces / 2 - at_centres - np.log(weights)[:, None])

    def as_numbered(self, given: Mapping[str, Any]) -> Values:
        weight, mean, spread = self.parameters
        (_, weights), (_, means), (_, spreads) = sorted_by(
            [p.name for p in self.parameters], given, "parameter"
        )
        if len(self.labels) == 1:
            return self.read_free(given)
        spreads = [spreads] if self.shared else spreads
        if (
            not isinstance(spreads, list)
            or len(spreads) != self.covariances
            or not isinstance(means, list)
        ):
            raise InputError(
                "mean and covariance must each be a list, with an entry for each component."
            )
        matrices = [
            packed(read_positive_definite("covariance", each, len(self.labels))) for each in spreads
        ]
        return {
            "weight": weight.read(weights),
            "mean": mean.read(np.hstack(means).tolist()),
            spread.name: np.hstack(matrices),
        }
