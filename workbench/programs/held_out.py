"""A plain model's predictions of rows that it was not fitted to."""

import numpy as np
from scipy import special

from workbench.core import Array, Model
from workbench.core.parameters import to_columns
from workbench.methods.bayes import BayesFit
from workbench.methods.mcmc.sampling import McmcFit
from workbench.methods.method import Fit
from workbench.methods.ml import MlFit

from .builder import Builder
from .fitting.posterior import Integrated
from .sample import Sample


def points_of(model: Model, fit: Fit) -> tuple[Array, Array]:
    """The free entries that a fit averages over, and their weights, for each of its batch."""
    if isinstance(fit, BayesFit) and isinstance(fit.posterior, Integrated):
        return fit.posterior.nodes()[1:]
    if isinstance(fit, MlFit):
        values = to_columns(model.free_parameters, fit.estimate.reached)[:, None]
    else:
        assert isinstance(fit, McmcFit)
        values = to_columns(model.free_parameters, fit.chains.values_by_fit())
    return values, np.full(values.shape[:2], 1 / values.shape[1])


def _by_row(sample: Sample | None, values: Array, rows: int) -> Array | None:
    """None unless each of the likelihood's variables has an entry for every row."""
    terms = list(sample.pointwise(values).values()) if sample else []
    if not terms or any(each.shape[1:2] != (rows,) for each in terms):
        return None
    return np.sum([each.reshape(len(values), rows, -1).sum(axis=2) for each in terms], axis=0)


def new_terms(builder: Builder, old: Array, new: Array, values: Array) -> Array | None:
    """The log-likelihood of each new row at each point. The model is built on the old and the new
    rows together, so this is None if that changes the old ones' terms, as centring would."""
    together = _by_row(builder.sample_on(np.vstack([old, new])), values, len(old) + len(new))
    alone = _by_row(builder.sample_on(old), values[:1], len(old))
    if together is None or alone is None:
        return None
    unchanged = np.allclose(together[:1, : len(old)], alone, 1e-10, 1e-12)
    return together[:, len(old) :] if unchanged else None


def mean_loss(builder: Builder, old: Array, new: Array, values: Array, weights: Array) -> float:
    values, weights = values[weights > 0], weights[weights > 0]
    if np.isnan(values).any() or (terms := new_terms(builder, old, new, values)) is None:
        return np.nan
    return -float(special.logsumexp(terms, axis=0, b=weights[:, None]).mean())
