"""The three ways, applied to one batch of data."""

from dataclasses import dataclass
from typing import Any

from workbench.core import Family, InputError
from workbench.core.family import offered_methods
from workbench.core.fit import Fit
from workbench.methods.bayes import BayesFit
from workbench.methods.mcmc import McmcFit
from workbench.methods.ml import MlFit


@dataclass(frozen=True)
class Ways:
    ml: MlFit | None
    bayes: BayesFit | None
    mcmc: McmcFit | None

    def fits(self) -> dict[str, Fit]:
        each = {"ml": self.ml, "bayes": self.bayes, "mcmc": self.mcmc}
        return {method: fit for method, fit in each.items() if fit is not None}


def choose_methods(family: Family[Any], asked: tuple[str, ...] | None) -> tuple[str, ...]:
    """By default, every method that the family has."""
    offered = offered_methods(family)
    for method in asked or ():
        if method not in offered:
            lack = f"{family.name} has no {method} method. It has: {', '.join(offered)}."
            raise InputError(f"{lack} {family.method_advice}".strip())
    return asked or offered
