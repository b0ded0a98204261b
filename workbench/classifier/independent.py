"""Classes whose features are independent, each from one family: naive Bayes, by any method."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from workbench.core import Array, Belief, Distribution, Model, Statistics, Vectors, quietly
from workbench.core.arrays.records import concatenate, select, take
from workbench.core.grouped import ClassDensities, Examples, Grouped, Independent
from workbench.methods.bayes import has_posterior
from workbench.methods.method import METHODS, Problem, choose_methods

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
    families: tuple[Model, ...]
    """One a feature, differing only in their categories; or one for the whole vector."""

    @property
    def methods(self) -> tuple[str, ...]:
        return tuple(method.name for method in choose_methods(self.families[0]))

    def describe(self) -> str:
        return f"{self.families[0].name} classes" + (
            ", with independent features" if len(self.families) > 1 else ""
        )

    def read_prior(self, given: str | Mapping[str, Any] | None) -> Belief | None:
        beliefs = [belief for family in self.families if (belief := family.read_prior(given))]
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
            law, lacking = _predictive(Problem(family, concatenate(each), belief, rng=rng), method)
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


def _class_priors(family: Model, prior: Belief, classes: list[Statistics]) -> Belief:
    """Each class's own. One whose rows give a scaled prior no scale takes that of all the rows."""
    own = prior.for_data(data := concatenate(classes))
    if own is prior:
        return own
    usable = has_posterior(Problem(family, data, own))
    if usable.all():
        return own
    pooled = concatenate([reduce(family.merge, classes)] * len(classes))
    return select(usable, own, prior.for_data(pooled))


def _predictive(problem: Problem, method: str) -> tuple[Distribution, Array]:
    fit = problem.solved(METHODS[method])
    # A probability of zero is still a distribution; a variance of zero is not a density.
    harmless = fit.status.equals("boundary") & getattr(fit.predictive, "discrete", False)
    return fit.predictive, ~(fit.status.equals("ok") | harmless)
