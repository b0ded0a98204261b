"""What a model predicts for the observations that it was fitted to.

A function may work anything out of its columns, such as their means, so its parameters have a
meaning only on the rows that it was given. Each fit is therefore judged over its own design.
"""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from workbench.core import Array, Categorical, Distribution, Mixture, Normal, Univariate, quietly
from workbench.core.arrays.records import take
from workbench.core.distributions.conditional import OwnDesign, centres

from .count_tables import tabulated
from .sample import Sample
from .structure.observed import observations_of

MOST_CONTEXTS = 48


def prediction_lack(reference: Sample) -> str | None:
    if not (recipes := reference.compiled.recipes):
        return "its likelihood is a Potential, which is no distribution of an observation"
    lacking = next(filter(None, (recipe.lacking() for recipe in recipes)), None)
    return lacking and f"predictive distributions are not worked out for {lacking}"


def averaged_over(
    reference: Sample, samples: Array, values: Array, weights: Array | None
) -> Distribution:
    """From `values` of shape (fits, points, free entries). With no `weights`, the points are not
    averaged over, and stay as a last axis of the batch."""
    if prediction_lack(reference):
        samples = np.full(len(samples), None)
    elif reference.compiled.is_one_law:
        law = take(laws_at(samples, values, 0, np.zeros((len(samples), 1), int)), 0)
        return law if weights is None else mixed(law, weights)
    if weights is not None:
        return OverDesign(samples, values, weights)
    each = np.broadcast_to(samples[:, None], values.shape[:2])
    return OverDesign(each, values[:, :, None], np.ones((*values.shape[:2], 1)))


def plugged_in(reference: Sample, samples: Array, values: Array) -> Distribution:
    """At one point for each fit, or at each of several."""
    if values.ndim == 3:
        return averaged_over(reference, samples, values, None)
    values = np.broadcast_to(values, (len(samples), values.shape[-1]))
    return averaged_over(reference, samples, values[:, None], np.ones((len(samples), 1)))


@quietly
def spread_rows(design: Array) -> tuple[Array, Array]:
    """Rows that stand for a design, and their shares of it: every distinct one, or else one from
    each band of leverage, which is what makes a prediction uncertain."""
    _, first, counts = np.unique(design, axis=0, return_index=True, return_counts=True)
    if len(first) <= MOST_CONTEXTS:
        return first, counts / len(design)
    centred = np.nan_to_num((design - design.mean(axis=0)) / design.std(axis=0))
    axes, sizes, _ = np.linalg.svd(centred, full_matrices=False)
    order = np.square(axes[:, sizes > 1e-10 * sizes[0]]).sum(axis=1).argsort(kind="stable")
    middles = (np.arange(MOST_CONTEXTS) + 0.5) * len(design) / MOST_CONTEXTS
    return order[middles.astype(int)], np.full(MOST_CONTEXTS, 1 / MOST_CONTEXTS)


def pictured_columns(sample: Sample) -> int:
    """How many columns of the design can place the first outcome's entries in a figure."""
    rows, columns = sample.design.shape
    return int(columns) if np.prod(sample.compiled.observed_shapes[0]) == rows else 0


def _chosen(sample: Sample, shape: tuple[int, ...]) -> tuple[Array, Array]:
    """Entries of one observed variable, filled out with some of no weight."""
    by_row = shape == (len(sample.design),) and sample.design.shape[1]
    size = int(np.prod(shape))
    entries, shares = spread_rows(sample.design if by_row else np.arange(size)[:, None])
    missing = (0, MOST_CONTEXTS - len(entries))
    return np.pad(entries, missing), np.pad(shares * size, missing)


def _arguments(sample: Sample, values: Array, variable: int, entries: Array) -> list[Array]:
    """Those of one observed variable's distribution, of shape (entries, *values' leading axes)."""
    compiled = sample.compiled
    shape, extras = compiled.observed_shapes[variable], compiled.recipes[variable].extra_axes()
    function = compiled.law_arguments(variable)
    places = np.unravel_index(entries, shape) if shape and 0 not in shape else ()
    found = sample.in_blocks(function, values, compiled.terms, places or (0 * entries,))
    return [np.moveaxis(each, -1 - extra, 0) for each, extra in zip(found, extras, strict=True)]


def laws_at(samples: Array, values: Array, variable: int, entries: Array) -> Univariate:
    """A batch of shape (entries, fits, points), from `values` of shape (fits, points, free entries)
    and `entries` of shape (fits, entries). A fit with no sample, or no values, has NaN."""
    sharing = defaultdict(list)
    for fit, sample in enumerate(samples):
        if sample is not None:
            sharing[sample].append(fit)
    if not sharing:
        return Normal(*np.full((2, entries.shape[1], *values.shape[:2]), np.nan))
    arguments: list[Array] = []
    for sample, fits in sharing.items():
        found = _arguments(sample, values[fits], variable, entries[fits[0]])
        shapes = [(len(each), len(samples), *each.shape[2:]) for each in found]
        arguments = arguments or [np.full(shape, np.nan) for shape in shapes]
        for whole, part in zip(arguments, found, strict=True):
            whole[:, fits] = part
    for whole in arguments:
        whole[:, np.isnan(values).any(axis=-1)] = np.nan
    return sample.compiled.recipes[variable].law(iter(arguments))


def mixed(law: Univariate, weights: Array) -> Univariate:
    """Over the last axis of its batch."""
    if weights.shape[-1] == 1:
        return take(law, (*[slice(None)] * (len(law.batch_shape) - 1), 0))
    if isinstance(law, Categorical):
        return replace(law, probabilities=np.vecmat(weights, law.probabilities))
    if isinstance(law, Mixture):
        return replace(law, weights=law.weights * weights[..., None] * weights.shape[-1]).averaged()
    return Mixture(law, np.broadcast_to(weights, law.batch_shape))


@dataclass(frozen=True)
class OverDesign(OwnDesign):
    """An outcome's distribution at rows of each fit's own design, which are its contexts. Nothing
    is worked out until it is asked for, and a calibration never asks."""

    samples: Any
    """An object array, with None for a fit that has no prediction."""
    values: Array
    """The points that a prediction is averaged over, of shape (fits, points, free entries)."""
    weights: Array

    @cached_property
    def batch_shape(self) -> tuple[int, ...]:
        return self.weights.shape[:-1]

    @cached_property
    def _batch(self) -> tuple[Array, Array, Array]:
        samples = np.array(self.samples, object).reshape(-1)
        points = self.values.shape[-2:]
        return samples, self.values.reshape(-1, *points), self.weights.reshape(-1, points[0])

    @cached_property
    def by_variable(self) -> list[tuple[Univariate, Array]]:
        """For each observed variable, its laws and their weights, both of shape (entries, fits)."""
        samples, values, weights = self._batch
        present = [sample for sample in dict.fromkeys(samples) if sample is not None]
        found = []
        for variable in range(len(present[0].compiled.recipes) if present else 1):
            chosen = {s: _chosen(s, s.compiled.observed_shapes[variable]) for s in present}
            nothing = np.zeros(MOST_CONTEXTS, int), np.eye(MOST_CONTEXTS)[0]
            entries, counts = map(
                np.array, zip(*(chosen.get(s, nothing) for s in samples), strict=True)
            )
            used = np.flatnonzero(counts.any(axis=0))
            laws = mixed(take(laws_at(samples, values, variable, entries), used), weights)
            if isinstance(laws, Mixture) and laws.discrete:
                laws = tabulated(laws)
            found.append((laws, counts.T[used]))
        total = sum(counts.sum(axis=0) for _, counts in found)
        return [(laws, counts / total) for laws, counts in found]

    def contexts(self) -> tuple[Array, Array]:
        weights = np.concatenate([shares for _, shares in self.by_variable]).T
        return np.arange(weights.shape[1]), weights.reshape(*self.batch_shape, -1)

    def at(self, context: Any) -> Univariate:
        for laws, shares in self.by_variable:
            if context < len(shares):
                return take(laws, context if self.batch_shape else (context, 0))
            context -= len(shares)
        raise IndexError(context)

    def averaged(self) -> "OverDesign":
        values = self.values.reshape(*self.batch_shape[:-1], -1, self.values.shape[-1])
        weights = self.weights.reshape(values.shape[:-1]) / self.batch_shape[-1]
        return OverDesign(self.samples[..., 0], values, weights)

    def over_rows(self) -> Univariate:
        return take(self.by_variable[0][0], np.s_[:, 0])

    def pictured(self) -> tuple[Array, Array | None]:
        """Along the design's one column. With several, along what the estimate predicts, and with
        none in order."""
        sample = self.samples
        if sample is None:
            return np.empty(0), None
        shape = sample.compiled.observed_shapes[0]
        entries, shares = _chosen(sample, shape)
        seen = next(iter(observations_of(sample.model).values())).ravel()
        if (columns := pictured_columns(sample)) > 1:
            estimate, every = self.weights @ self.values, np.arange(len(seen))
            laws = laws_at(np.array([sample]), estimate[None, None], 0, every[None])
            x = centres(laws).ravel()
        elif columns:
            x = sample.design[:, 0]
        else:
            x = np.arange(1.0, len(seen) + 1)
        return x[entries[shares > 0]], np.column_stack([x, seen])
