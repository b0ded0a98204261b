"""Classes whose features are independent, each from one family: naive Bayes, by any method."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from workbench.core import (
    Array,
    Belief,
    Distribution,
    Exact,
    Statistics,
    Vectors,
    quietly,
)
from workbench.core.family import Family, offered_methods, read_prior
from workbench.core.grouped import ClassDensities, Examples, Grouped, Independent
from workbench.core.records import blank, concatenate, select, take

from .mcmc import fit_mcmc
from .stack import Tuning

TUNING = Tuning(4, 1000, 400)
REASONS = {
    "ml": "ML gives {} no density: its rows are too few or too alike. Use Bayes, or MCMC.",
    "bayes": (
        "The posterior of {} is improper: it has too few rows, or a feature that never varies. "
        "Give a proper prior."
    ),
    "mcmc": "The posterior of {} is improper, or its chains did not converge.",
}


@dataclass(frozen=True)
class IndependentFeatures(Grouped):
    families: tuple[Family[Any], ...]
    """One a feature, differing only in their categories; or one for the whole vector."""

    @property
    def methods(self) -> tuple[str, ...]:
        return offered_methods(self.families[0])

    def describe(self) -> str:
        return f"{self.families[0].name} classes" + (
            ", with independent features" if len(self.families) > 1 else ""
        )

    def read_prior(self, given: str | Mapping[str, Any] | None) -> Belief | None:
        beliefs = [belief for family in self.families if (belief := read_prior(family, given))]
        return _EachFeature(beliefs) if beliefs else None

    @quietly
    def densities(
        self,
        classes: Sequence[Examples],
        method: str,
        prior: Belief | None,
        tuned: Mapping[str, Array],
        rng: np.random.Generator,
    ) -> ClassDensities:
        fits, laws = len(classes[0].rows), []
        unusable = np.zeros(len(classes) * fits, bool)
        for index, family in enumerate(self.families):
            each = [
                family.statistics(
                    rows if isinstance(family.layout, Vectors) else rows[..., index], weights
                )
                for rows, weights in classes
            ]
            belief = None
            if isinstance(prior, _EachFeature) and method != "ml":
                belief = _class_priors(family, prior.beliefs[index], each)
            law, lacking = _predictive(family, belief, concatenate(each), method, rng)
            laws.append([take(law, slice(k * fits, (k + 1) * fits)) for k in range(len(classes))])
            unusable |= lacking
        return ClassDensities(Independent(laws), unusable.reshape(-1, fits).T, REASONS[method])


@dataclass(frozen=True)
class _EachFeature(Belief):
    beliefs: list[Belief]

    def marginals(self) -> dict[str, Any]:
        return self.beliefs[0].marginals()

    def describe(self) -> str:
        return self.beliefs[0].describe()


def _class_priors(family: Family[Any], prior: Belief, classes: list[Statistics]) -> Belief:
    """Each class's own. One whose rows give a scaled prior no scale takes that of all the rows."""
    own = prior.for_data(data := concatenate(classes))
    if own is prior:
        return own
    usable = (family.posterior(own, data) if isinstance(family, Exact) else own).proper()
    if usable.all():
        return own
    pooled = concatenate([reduce(family.merge, classes)] * len(classes))
    return select(usable, own, prior.for_data(pooled))


def _predictive(
    family: Any, prior: Belief | None, data: Statistics, method: str, rng: np.random.Generator
) -> tuple[Distribution, Array]:
    if prior is None:
        estimate = family.max_likelihood(data, 0.95)
        law = family.distribution(estimate.values)
        # A probability of zero is still a distribution; a variance of zero is not a density.
        no_density = estimate.status.equals("boundary") & (not getattr(law, "discrete", False))
        return law, estimate.status.equals("undefined") | no_density
    if method == "mcmc":
        fit = fit_mcmc(family, prior, data, 0.95, TUNING, rng)
        return fit.predictive, ~fit.status.equals("ok")
    posterior = family.posterior(prior, data)
    return family.predictive(blank(posterior, ~posterior.proper())), ~posterior.proper()
