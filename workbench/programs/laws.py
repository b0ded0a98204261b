"""An observed variable's distribution, as one of the workbench's own."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from pymc.distributions.censored import CensoredRV
from pymc.distributions.distribution import DiracDeltaRV
from pymc.distributions.mixture import _BaseMixtureRV
from pymc.distributions.truncated import TruncatedRV
from pytensor.tensor.random.op import RNGConsumerOp
from pytensor.tensor.type import TensorType
from scipy import special

from workbench import core
from workbench.core import Array, FromSciPy, Univariate
from workbench.core.arrays.records import map_arrays
from workbench.core.distributions.composed import Either, Truncated
from workbench.core.distributions.counts import BetaBinomial
from workbench.core.distributions.quantiles import quantile_by_search

from .structure.outline import is_custom


def _scipy(name: str, *keys: str) -> Callable[..., Univariate]:
    return lambda *given: FromSciPy(name, dict(zip(keys, given, strict=True)))


class _Searched(FromSciPy):
    """One whose quantiles SciPy finds one at a time, where a predictive has thousands."""

    def ppf(self, q: Any) -> Array:
        return quantile_by_search(self, q, -np.inf, np.inf)

    def isf(self, q: Any) -> Array:
        return quantile_by_search(self, q, -np.inf, np.inf, upper=True)

    def landmarks(self, scores: Array) -> Array:
        """A normal's, stretched toward an exponential's in the longer tail."""
        lean = self._call("stats", moments="s") / 6
        return self.mean() + self.std() * (scores + lean * (scores * lean > 0) * scores**2)


class _SkewNormal(_Searched):
    """SciPy integrates the shorter tail point by point, for digits that nothing here shows."""

    def _tail(self, x: Any, side: int) -> Array:
        z = (x - self.parameters["loc"]) / self.parameters["scale"]
        skewed = 2 * special.owens_t(z, self.parameters["a"])
        return np.clip(special.ndtr(side * z) - side * skewed, 0, 1)

    def cdf(self, x: Any) -> Array:
        return self._tail(x, 1)

    def sf(self, x: Any) -> Array:
        return self._tail(x, -1)


def _categorical(p: Array) -> Univariate:
    return core.Categorical(p, tuple(map(str, range(p.shape[-1]))))


LAWS: dict[str, Callable[..., Univariate]] = {
    "normal": core.Normal,
    "t": core.StudentT,
    "beta": core.Beta,
    "poisson": core.Poisson,
    "invgamma": core.InverseGamma,
    "gamma": lambda shape, scale: core.Gamma(shape, 1 / scale),
    "exponential": lambda scale: core.Gamma(np.ones_like(scale), 1 / scale),
    "bernoulli": lambda p: _categorical(np.stack([1 - p, p], axis=-1)),
    "categorical": _categorical,
    "binomial": _scipy("binom", "n", "p"),
    "beta_binomial": BetaBinomial,
    "negative_binomial": lambda n, p: core.NegativeBinomial(n, p / np.maximum(1 - p, 1e-100)),
    "geometric": _scipy("geom", "p"),
    "diracdelta": lambda at: FromSciPy("randint", {"low": at, "high": at + 1}),
    "weibull": _scipy("weibull_min", "c", "scale"),
    "pareto": _scipy("pareto", "b", "scale"),
    "cauchy": _scipy("cauchy", "loc", "scale"),
    "laplace": _scipy("laplace", "loc", "scale"),
    "logistic": _scipy("logistic", "loc", "scale"),
    "gumbel": _scipy("gumbel_r", "loc", "scale"),
    "moyal": _scipy("moyal", "loc", "scale"),
    "halfnormal": _scipy("halfnorm", "loc", "scale"),
    "halfcauchy": _scipy("halfcauchy", "scale"),
    "skewnormal": lambda mu, sd, a: _SkewNormal("skewnorm", {"loc": mu, "scale": sd, "a": a}),
    "rice": _scipy("rice", "b", "scale"),
    "halfstudentt": lambda nu, sd: Truncated(core.StudentT(nu, 0 * sd, sd), 0 * sd, np.inf * sd),
    "truncated_normal": lambda mu, sd, low, high: Truncated(core.Normal(mu, sd), low, high),
    "lognormal": lambda mu, sd: FromSciPy("lognorm", {"s": sd, "scale": np.exp(mu)}),
    "uniform": lambda low, high: FromSciPy("uniform", {"loc": low, "scale": high - low}),
    "wald": lambda mu, lam, at: FromSciPy("invgauss", {"mu": mu / lam, "loc": at, "scale": lam}),
    "exgaussian": lambda mu, sd, nu: _Searched("exponnorm", {"K": nu / sd, "loc": mu, "scale": sd}),
    "asymmetriclaplace": lambda b, kappa, mu: FromSciPy(
        "laplace_asymmetric", {"kappa": kappa, "loc": mu, "scale": 1 / b}
    ),
}
"""By the name of PyMC's random variable, from its arguments in order."""


@dataclass(frozen=True)
class Recipe:
    """How to make a distribution from some graphs' values and from other distributions."""

    name: str
    make: Callable[..., Univariate] | None
    own: list[Any]
    parts: list["Recipe"]
    listed: int = 0
    """How many of its own arguments, from the first, have a last axis of categories."""

    def arguments(self) -> list[Any]:
        return self.own + [each for part in self.parts for each in part.arguments()]

    def lacking(self) -> str | None:
        """The name of a distribution in it that has no counterpart here."""
        names = [self.name] if self.make is None else [part.lacking() for part in self.parts]
        return next(filter(None, names), None)

    def extra_axes(self, extra: int = 0) -> list[int]:
        """For each argument, how many last axes belong to a single observation."""
        inner = extra + (self.make is _mixture)
        own = [extra + (at < self.listed) for at in range(len(self.own))]
        return own + [each for part in self.parts for each in part.extra_axes(inner)]

    def law(self, values: Iterator[Array]) -> Univariate:
        assert self.make is not None
        own = [next(values) for _ in self.own]
        return self.make(*own, *(part.law(values) for part in self.parts))


def _mixture(weights: Array, components: Univariate) -> Univariate:
    """The components may share an argument, as one sd for all."""

    def for_each(array: Array) -> Array:
        return np.broadcast_to(array, weights.shape + np.shape(array)[weights.ndim :])

    return core.Mixture(map_arrays(for_each, components), weights)


class _ZeroInflated(Either):
    def landmarks(self, scores: Array) -> Array:
        """Zero and the count's own, which take no search."""
        return np.where(scores <= min(scores.min(), 0), 0, self.second.landmarks(scores))


def _either(weights: Array, first: Univariate, *rest: Univariate) -> Univariate:
    if not rest:
        return first
    others = weights[..., 1:] / weights[..., 1:].sum(axis=-1, keepdims=True).clip(1e-300)
    at = first.parameters.get("low", 1) if isinstance(first, FromSciPy) else 1
    kind = _ZeroInflated if rest[0].discrete and not np.nan_to_num(at).any() else Either
    return kind(weights[..., 0], first, _either(others, *rest))


def recipe_of(rv: Any) -> Recipe:
    """Censoring limits what is seen of a quantity, and it is the quantity that is predicted."""
    op, inputs = rv.owner.op, rv.owner.inputs
    if isinstance(op, CensoredRV):
        return recipe_of(inputs[0])
    if isinstance(op, TruncatedRV):
        *inner, low, high = inputs
        base = _simple(op.base_rv_op, op.base_rv_op.make_node(*inner))
        return Recipe(
            "Truncated", lambda low, high, law: Truncated(law, low, high), [low, high], [base]
        )
    if isinstance(op, _BaseMixtureRV):
        _, weights, *components = inputs
        make = _mixture if len(components) == 1 else _either
        return Recipe("Mixture", make, [weights], [*map(recipe_of, components)], 1)
    return _simple(op, rv.owner)


def _simple(op: Any, node: Any) -> Recipe:
    make = None if is_custom(op) else LAWS.get(op.name)
    if make and not (isinstance(op, DiracDeltaRV) and node.outputs[-1].dtype.startswith("float")):
        return Recipe(op.name, make, list(op.dist_params(node)), [], op.name == "categorical")
    given = [each for each in node.inputs if isinstance(each.type, TensorType)]
    unnamed = [v for v in given if v.owner and isinstance(v.owner.op, RNGConsumerOp) and not v.name]
    own = [each for each in given if each not in unnamed]
    name = type(op).__name__.strip("_").removesuffix("RV")
    if isinstance(op, DiracDeltaRV):
        name = "a continuous outcome with a point mass, as in a hurdle model"
    return Recipe(name, None, own, [*map(recipe_of, unnamed)])
