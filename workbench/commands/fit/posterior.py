"""An exact posterior, with the methods that SciPy's users expect."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from workbench.commands.outputs.facts import keys_of
from workbench.core import Array, Belief, InputError, Univariate
from workbench.core.arrays.records import take
from workbench.core.distributions.distribution import Seed
from workbench.core.errors import listed, unknown
from workbench.core.parameters import column_names, sorted_by


class Posterior:
    """`posterior["mean"]` is one parameter's marginal. With a single free parameter, the
    posterior's own `pdf`, `cdf`, `ppf` and `rvs` are that marginal's."""

    def __init__(self, family: Any, belief: Belief) -> None:
        self._family, self._belief = family, belief
        self._free = column_names(family.free_parameters)

    def __repr__(self) -> str:
        return self._belief.describe()

    @property
    def hyperparameters(self) -> dict[str, Any]:
        """Under the prior's keys, so that they can be given as the next prior."""
        return keys_of(self._belief)

    def _asdict(self) -> dict[str, Any]:
        return self.hyperparameters

    def __getitem__(self, column: str) -> Univariate:
        for parameter in self._family.parameters:
            if column.startswith(parameter.name) and column in parameter.columns:
                law = self._belief.marginals()[parameter.name].flat()
                return take(law, parameter.columns.index(column))
        others = self._family.other_marginals(self._belief)
        if column in others:
            return take(others[column], 0)
        raise unknown("parameter", column, [*column_names(self._family.parameters), *others])

    def batches(self, columns: list[str]) -> list[Univariate]:
        """The marginals of these columns, a batch for each parameter."""
        laws = self._belief.marginals()
        return [laws[p.name].flat() for p in self._family.parameters if p.columns[0] in columns]

    def _only(self) -> Univariate:
        if len(self._free) > 1:
            raise InputError(
                f"This posterior is over {listed(self._free)}. Choose one, as in "
                f'posterior["{self._free[0]}"].'
            )
        return self[self._free[0]]

    def logpdf(self, x: Any) -> Array:
        """Given a dict of several parameters' values, their joint log density."""
        if not isinstance(x, Mapping):
            return self._only().logpdf(x)
        free = {parameter.name: parameter for parameter in self._family.free_parameters}
        given = {name: value for name, value in x.items() if name in free}
        values = {
            name: np.expand_dims(np.asarray(value, float), -2 if free[name].labels else -1)
            for name, value in sorted_by(list(free), given, "parameter")
        }
        return self._belief.log_density(values)[..., 0][()]

    def pdf(self, x: Any) -> Array:
        return np.exp(self.logpdf(x))

    def cdf(self, x: Any) -> Array:
        return self._only().cdf(x)

    def sf(self, x: Any) -> Array:
        return self._only().sf(x)

    def ppf(self, q: Any) -> Array:
        return self._only().ppf(q)

    def isf(self, q: Any) -> Array:
        return self._only().isf(q)

    def interval(self, confidence: float) -> tuple[Array, Array]:
        return self._only().interval(confidence)

    def mean(self) -> Array:
        return self._only().mean()

    def std(self) -> Array:
        return self._only().std()

    def rvs(self, size: int | None = None, random_state: Seed = None) -> Any:
        """An array for one parameter; for several, a dict of joint draws."""
        if len(self._free) == 1:
            return self._only().rvs(size, random_state)
        draws = self._belief.sample(
            np.random.default_rng(random_state), 1 if size is None else size
        )
        return take(draws, np.s_[0 if size is None else slice(None), 0])
