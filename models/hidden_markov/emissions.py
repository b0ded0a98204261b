"""What a hidden state emits: a number, a count or a label."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import xlogy

from workbench.core import (
    Array,
    Categorical,
    Gamma,
    InverseGamma,
    Normal,
    Parameter,
    Poisson,
    Univariate,
    Values,
)
from workbench.core.model import numbered
from workbench.core.samples import Rows

from ..dirichlet_multinomial import Dirichlet
from ..multivariate_gaussian import clusters
from ..multivariate_gaussian.component_prior import Parts, weak_keys
from .hidden_shares import default_alpha, dirichlet_logs


@dataclass(frozen=True)
class Emissions(ABC):
    """Values have the states on their last axis, and `shares` the shape (fits, rows, states)."""

    states: int

    @property
    @abstractmethod
    def parameters(self) -> tuple[Parameter, ...]: ...

    @property
    @abstractmethod
    def prior_keys(self) -> tuple[Parameter, ...]: ...

    @abstractmethod
    def law(self, values: Values) -> Univariate: ...

    @abstractmethod
    def expected_logs(self, source: Values, values: Values) -> Array:
        """Of shape (batch, k, j): the mean log density, under state j of `values`, of what state k
        of `source` emits, but for terms in k alone. `source` is a batch of one."""

    @abstractmethod
    def pymc_priors(self, keys: Values) -> list[Any]:
        """The parameters, added to an open textbook model that has a "state" axis."""

    @abstractmethod
    def pymc_law(self, *own: Any) -> Any:
        """`law`, in PyMC, given what `pymc_priors` returned."""

    @abstractmethod
    def weighted_ml(self, x: Array, shares: Array) -> Values: ...

    @abstractmethod
    def weak_keys(self, x: Array, ml: Values | None) -> dict[str, float]:
        """`ml` is where EM ended, as a batch of one, with each state's expected `visits`."""

    @abstractmethod
    def describe(self, keys: dict[str, float]) -> str: ...

    @abstractmethod
    def sample(self, keys: Values, shape: tuple[int, ...], rng: np.random.Generator) -> Values: ...

    @abstractmethod
    def pymc_terms(self, given: Any) -> tuple[Any, Any]:
        """The log prior, and each row's log density in each state."""

    @abstractmethod
    def units(self, x: Array, ml: Values | None, keys: Values) -> Values:
        """For one fit: what `pymc_terms` measures each state's parameters from, and in."""

    def degenerate(self, values: Values, x: Array, visits: Callable[[int], Array]) -> Array:
        """`visits` gives the expected number of rows in each state, for one of the batch."""
        return np.zeros(len(values["initial"]), bool)


def state_means(x: Array, shares: Array) -> Array:
    return x @ shares / shares.sum(axis=1)


class GaussianEmissions(Emissions):
    @property
    def parameters(self) -> tuple[Parameter, ...]:
        states = numbered(self.states)
        return (
            Parameter("mean", labels=states, words="mean in state {}"),
            Parameter("variance", lower=0, labels=states, words="variance in state {}"),
        )

    @property
    def prior_keys(self) -> tuple[Parameter, ...]:
        return Parameter("mean"), *(Parameter(key, lower=0) for key in ("sd", "shape", "scale"))

    def law(self, values: Values) -> Normal:
        return Normal(values["mean"], np.sqrt(values["variance"]))

    def pymc_priors(self, keys: Values) -> list[Any]:
        import pymc as pm

        mean = pm.Normal("mean", keys["mean"], keys["sd"], dims="state")
        return [mean, pm.InverseGamma("variance", keys["shape"], keys["scale"], dims="state")]

    def pymc_law(self, *own: Any) -> Any:
        import pymc as pm

        mean, variance = own
        return pm.Normal.dist(mean, pm.math.sqrt(variance))

    def expected_logs(self, source: Values, values: Values) -> Array:
        mean, variance = values["mean"][:, None], values["variance"][:, None]
        squares = (source["mean"].T - mean) ** 2 + source["variance"].T
        return -(squares / variance + np.log(variance)) / 2

    def weighted_ml(self, x: Array, shares: Array) -> Values:
        offsets = x - x.mean()
        shift = state_means(offsets, shares)
        squares = np.square(offsets - shift[..., None])
        variances = np.vecdot(squares, shares.mT) / shares.sum(axis=1)
        floored = clusters.floored(variances[..., None, None], x.var(keepdims=True))
        return {"mean": x.mean() + shift, "variance": floored[..., 0, 0]}

    def degenerate(self, values: Values, x: Array, visits: Callable[[int], Array]) -> Array:
        means, variances = values["mean"][..., None], values["variance"][..., None, None]
        found = clusters.collapsed(variances, x.var(keepdims=True)).any(axis=1)
        # Counting visits takes a pass over the data, so only a narrow state is counted.
        narrow = clusters.spiked(np.zeros(means.shape[:2]), means, variances)
        for fit in np.flatnonzero(narrow & ~found).tolist():
            found[fit] = clusters.spiked(visits(fit)[None], means[[fit]], variances[[fit]])[0]
        return found

    def weak_keys(self, x: Array, ml: Values | None) -> dict[str, float]:
        parts = None
        if ml is not None:
            parts = Parts(ml["visits"][0], ml["mean"].T, ml["variance"].T[..., None])
        keys = weak_keys(Rows(x[:, None], np.ones(len(x))), parts, self.states)
        mean, sd, nu, scale = (keys[key].item() for key in ("mean", "sd", "nu", "scale"))
        return {"mean": mean, "sd": sd, "shape": nu / 2, "scale": scale / 2}

    def units(self, x: Array, ml: Values | None, keys: Values) -> Values:
        if ml is not None:
            squares = ml["visits"] * ml["variance"] + 2 * keys["scale"]
            return {"centre": ml["mean"], "unit": np.sqrt(squares / (ml["visits"] + 1))}
        ones = np.ones((1, self.states))
        return {"centre": x.mean() * ones, "unit": (x.std() or 1) * ones}

    def describe(self, keys: dict[str, float]) -> str:
        return (
            "each mean ~ N({mean:.8g}, sd = {sd:.6g}), each variance ~ InvGamma({shape:g}, scale = "
            "{scale:.6g})"
        ).format(**keys)

    def sample(self, keys: Values, shape: tuple[int, ...], rng: np.random.Generator) -> Values:
        return {
            "mean": Normal(keys["mean"], keys["sd"]).draw(rng, shape),
            "variance": InverseGamma(keys["shape"], keys["scale"]).draw(rng, shape),
        }

    def pymc_terms(self, given: Any) -> tuple[Any, Any]:
        import pymc as pm

        shape, unit = (given.x.shape[0], self.states), given.unit
        mean = pm.Deterministic("mean", given.centre + unit * pm.Flat("mean_steps", shape=shape))
        log_variance = pm.Flat("log_variance", shape=shape)
        variance = pm.Deterministic("variance", unit**2 * pm.math.exp(log_variance))
        prior = (
            -(((mean - given.mean[:, None]) / given.sd[:, None]) ** 2) / 2
            - given.shape[:, None] * log_variance
            - given.scale[:, None] / variance
        )
        return prior.sum(axis=1), -(
            (given.x[..., None] - mean[:, None]) ** 2 / variance[:, None]
            + (log_variance + 2 * pm.math.log(unit))[:, None]
        ) / 2


class PoissonEmissions(Emissions):
    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return (Parameter("rate", lower=0, labels=numbered(self.states), words="rate in state {}"),)

    @property
    def prior_keys(self) -> tuple[Parameter, ...]:
        return Parameter("shape", lower=0), Parameter("rate", lower=0)

    def law(self, values: Values) -> Poisson:
        return Poisson(values["rate"])

    def pymc_priors(self, keys: Values) -> list[Any]:
        import pymc as pm

        return [pm.Gamma("rate", keys["shape"], keys["rate"], dims="state")]

    def pymc_law(self, *own: Any) -> Any:
        import pymc as pm

        return pm.Poisson.dist(*own)

    def expected_logs(self, source: Values, values: Values) -> Array:
        return xlogy(source["rate"].T, values["rate"][:, None]) - values["rate"][:, None]

    def weighted_ml(self, x: Array, shares: Array) -> Values:
        return {"rate": state_means(x, shares)}

    def weak_keys(self, x: Array, ml: Values | None) -> dict[str, float]:
        """Centred on the count that a typical event is part of. The plain mean would drag down
        a rare, busy state."""
        return {"shape": 1, "rate": x.sum() / (x @ x)}

    def units(self, x: Array, ml: Values | None, keys: Values) -> Values:
        rates = np.full((1, self.states), x.mean()) if ml is None else ml["rate"]
        return {"centre": np.log(rates + 0.1), "unit": 1 / np.sqrt(rates + 1)}

    def describe(self, keys: dict[str, float]) -> str:
        return "each rate ~ Gamma(shape = {shape:g}, rate = {rate:.6g})".format(**keys)

    def sample(self, keys: Values, shape: tuple[int, ...], rng: np.random.Generator) -> Values:
        return {"rate": Gamma(keys["shape"], keys["rate"]).draw(rng, shape)}

    def pymc_terms(self, given: Any) -> tuple[Any, Any]:
        import pymc as pm

        steps = pm.Flat("log_rate_steps", shape=(given.x.shape[0], self.states))
        log_rate = given.centre + given.unit * steps
        rate = pm.Deterministic("rate", pm.math.exp(log_rate))
        prior = given.shape[:, None] * log_rate - given.rate[:, None] * rate
        return prior.sum(axis=1), given.x[..., None] * log_rate[:, None] - rate[:, None]


@dataclass(frozen=True)
class LabelEmissions(Emissions):
    labels: tuple[str, ...]

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        pairs = tuple(
            f"{state},{label}" for state in numbered(self.states) for label in self.labels
        )
        return (
            Parameter(
                "emission", 0, 1, pairs, simplex=self.states, words="chance that state {} gives {}"
            ),
        )

    @property
    def prior_keys(self) -> tuple[Parameter, ...]:
        return (Parameter("emission", lower=0),)

    def law(self, values: Values) -> Categorical:
        return Categorical(
            values["emission"].reshape(*values["emission"].shape[:-1], self.states, -1), self.labels
        )

    def pymc_priors(self, keys: Values) -> list[Any]:
        import pymc as pm

        pm.modelcontext(None).add_coord("label", self.labels)
        alpha = np.full(len(self.labels), keys["emission"])
        return [pm.Dirichlet("emission", alpha, dims=("state", "label"))]

    def pymc_law(self, *own: Any) -> Any:
        import pymc as pm

        return pm.Categorical.dist(*own)

    def expected_logs(self, source: Values, values: Values) -> Array:
        emitted, rows = self.law(source).probabilities[0], self.law(values).probabilities
        return emitted @ np.log(rows.clip(np.finfo(float).tiny)).mT

    def weighted_ml(self, x: Array, shares: Array) -> Values:
        rows = np.stack(
            [state_means(x == label, shares) for label in range(len(self.labels))], axis=-1
        )
        return {"emission": rows.reshape(len(shares), -1)}

    def weak_keys(self, x: Array, ml: Values | None) -> dict[str, float]:
        return {"emission": default_alpha(self.units(x, ml, {})["emitted"])}

    def units(self, x: Array, ml: Values | None, keys: Values) -> Values:
        if ml is None:
            return {"emitted": np.zeros((1, self.states, len(self.labels)))}
        return {"emitted": ml["visits"][..., None] * self.law(ml).probabilities}

    def describe(self, keys: dict[str, float]) -> str:
        return "each row of emission ~ Dirichlet({emission:g})".format(**keys)

    def sample(self, keys: Values, shape: tuple[int, ...], rng: np.random.Generator) -> Values:
        alpha = np.broadcast_to(keys["emission"][..., None], (*shape[1:], len(self.labels)))
        return {"emission": Dirichlet(alpha).sample(rng, shape[0])["p"].reshape(*shape[:2], -1)}

    def pymc_terms(self, given: Any) -> tuple[Any, Any]:
        import pymc as pm
        import pytensor.tensor as pt

        shape = self.states, len(self.labels)
        prior, logs = dirichlet_logs("emission", given.emission, given.emitted, shape)
        pm.Deterministic("emission", pt.exp(logs).reshape((-1, shape[0] * shape[1])))
        rows = pt.arange(given.x.shape[0])[:, None] * shape[1] + given.x.astype("int64")
        picked = logs.mT.reshape((-1, self.states))[rows.ravel()]
        return prior, picked.reshape((given.x.shape[0], given.x.shape[1], self.states))
