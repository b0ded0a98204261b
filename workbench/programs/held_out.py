"""A plain model's predictions of rows that it was not fitted to."""

from typing import TYPE_CHECKING

import numpy as np
from scipy import special

from workbench.core import Array
from workbench.methods.bayes import BayesFit
from workbench.methods.mcmc.sampling import McmcFit
from workbench.methods.method import Fit
from workbench.methods.ml import MlFit

from .fitting.posterior import Integrated
from .sample import Sample

if TYPE_CHECKING:
    from .program import Program


def points_of(program: "Program", fit: Fit) -> tuple[Array, Array]:
    """The free entries that a fit averages over, and their weights, for each of its batch."""
    if isinstance(fit, BayesFit) and isinstance(fit.posterior, Integrated):
        return fit.posterior.nodes()[1:]
    if isinstance(fit, MlFit):
        values = program.entries(fit.estimate.reached)[:, None]
    else:
        assert isinstance(fit, McmcFit)
        values = program.entries(fit.chains.values_by_fit())
    return values, np.full(values.shape[:2], 1 / values.shape[1])


def _by_row(sample: Sample | None, values: Array, rows: int) -> Array | None:
    """None unless each of the likelihood's variables has an entry for every row."""
    terms = list(sample.pointwise(values).values()) if sample else []
    if not terms or any(each.shape[1:2] != (rows,) for each in terms):
        return None
    return np.sum([each.reshape(len(values), rows, -1).sum(axis=2) for each in terms], axis=0)


def new_terms(program: "Program", old: Array, new: Array, values: Array) -> Array | None:
    """The log-likelihood of each new row at each point. The model is built on the old and the new
    rows together, so this is None if that changes the old ones' terms, as centring would."""
    together = _by_row(program.sample_on(np.vstack([old, new])), values, len(old) + len(new))
    alone = _by_row(program.sample_on(old), values[:1], len(old))
    if together is None or alone is None:
        return None
    unchanged = np.allclose(together[:1, : len(old)], alone, 1e-10, 1e-12)
    return together[:, len(old) :] if unchanged else None


def mean_loss(program: "Program", old: Array, new: Array, values: Array, weights: Array) -> float:
    values, weights = values[weights > 0], weights[weights > 0]
    if np.isnan(values).any() or (terms := new_terms(program, old, new, values)) is None:
        return np.nan
    return -float(special.logsumexp(terms, axis=0, b=weights[:, None]).mean())
