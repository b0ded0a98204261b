"""A mixture's density in the coordinates that MCMC samples."""

from collections.abc import Iterable
from functools import reduce
from typing import Any

import numpy as np

from workbench.core import Array, quietly
from workbench.core.arrays.matrices import invert_triangle, outer
from workbench.core.samples import Observed

from .._shared.shares import log_shares
from ..multivariate_gaussian.component_prior import ComponentPrior, Parts
from ..multivariate_gaussian.precision import product
from ..multivariate_gaussian.whitened import precision_factor, root_about
from .components import Components


@quietly
def inputs(
    family: Components, prior: ComponentPrior, data: Observed, by_em: Iterable[Parts | None]
) -> dict[str, Array]:
    """In units of each column's own spread. Chains start about EM's components, since one
    that starts across two clusters may never leave them, and step along their axes."""
    centre, variances = data.moments()
    unit, padded = np.where(variances > 0, np.sqrt(variances), prior.sd), data.padded()
    size, scale = len(family.labels), prior.scale / outer(unit)
    start = np.zeros((len(data.n), family.components, size))
    spread = np.tile(np.eye(size), (len(data.n), family.covariances, 1, 1))
    for fit, parts in enumerate(by_em):
        if parts:
            counts = parts.counts[:, None, None]
            start[fit] = (parts.means - centre[fit]) / unit[fit]
            scatters = counts * parts.covariances / outer(unit[fit])
            spread[fit] = (scatters + scale[fit]) / (counts + 1)
    base = precision_factor(spread)
    return {
        "centre": centre,
        "unit": unit,
        "start": start,
        "step": np.broadcast_to(invert_triangle(base), (*start.shape, size)),
        "base": base,
        "alpha": prior.alpha,
        "prior_mean": (prior.mean - centre) / unit,
        "prior_whitener": invert_triangle(prior.mean_root / unit[..., None]),
        "nu": prior.nu,
        "scale": scale,
        "columns": (
            (padded.rows - centre[:, None]) / unit[:, None] * (padded.weights > 0)[..., None]
        ).mT,
        "weights": padded.weights,
    }


def add_model(family: Components, given: Any) -> None:
    import pymc as pm
    import pytensor.tensor as pt

    size, fits = len(family.labels), given.nu.shape[0]
    log_weights = log_shares("weight_logits", (fits,), family.components)
    start = pt.specify_shape(given.start, (None, family.components, size))
    steps = pm.Flat("mean_steps", shape=(fits, family.components, size))
    means = start + (steps[..., None] * given.step).sum(axis=2)
    root, log_diagonal = root_about(given.base, (fits, family.covariances), size)

    scores = product(means - given.prior_mean[:, None], given.prior_whitener.mT)
    of_means = (scores**2).sum(axis=(1, 2))
    of_roots = ((given.nu[:, None, None] - np.arange(size)) * log_diagonal).sum(axis=(1, 2))
    of_roots -= (product(given.scale[:, None], root) * root).sum(axis=(1, 2, 3)) / 2
    pm.Potential("prior", given.alpha * log_weights.sum(axis=1) - of_means / 2 + of_roots)

    # The labels are summed out, one component at a time so that every array is (fits, rows).
    def log_joint(k: int) -> Any:
        own = min(k, family.covariances - 1)
        offsets = given.columns - means[:, k, :, None]
        scores = (
            offsets[:, 0] * root[:, own, :1, 0] if size == 1 else product(root[:, own].mT, offsets)
        )
        squares = scores**2 if size == 1 else (scores**2).sum(axis=1)
        return (log_weights[:, k] + log_diagonal[:, own].sum(axis=1))[:, None] - squares / 2

    pm.Potential(
        "likelihood", given.weights * reduce(_log_add, map(log_joint, range(family.components)))
    )
    factor = given.unit[:, None, :, None] * (1 / root if size == 1 else pt.linalg.inv(root).mT)
    values = family.as_values(
        pt.exp(log_weights),
        given.centre[:, None] + given.unit[:, None] * means,
        product(factor, factor.mT),
    )
    for name, value in values.items():
        pm.Deterministic(name, value)


def _log_add(first: Any, second: Any) -> Any:
    import pytensor.tensor as pt

    return first + pt.softplus(second - first)
