"""Which parameters are pictured, and over what range."""

from functools import partial
from typing import NamedTuple

import numpy as np

from workbench.core import Array, Belief, Model, Parameter, Univariate
from workbench.core.arrays.records import single, take
from workbench.core.parameters import column_names
from workbench.methods.bayes import BAYES
from workbench.methods.mcmc.sampling import MCMC
from workbench.methods.method import INTERVAL
from workbench.methods.ml import ML
from workbench.views.view import Scene

MOST_COLUMNS = 12
POINTS = 121
PLANE_POINTS = 61
QUANTILES = np.array([0.0003, 0.25, 0.5, 0.75, 0.9997])


def window(quantiles: Array, parameter: Parameter | None = None) -> tuple[float, float]:
    """A range that shows a distribution's body, however heavy its tails. Takes `QUANTILES`."""
    lowest, low, middle, high, highest = quantiles
    start = max(lowest, middle - 7 * (middle - low))
    end = min(highest, middle + 7 * (high - middle))
    if parameter is not None:
        margin = (end - start) / 5
        start = parameter.lower if start - margin <= parameter.lower else start
        end = parameter.upper if end + margin >= parameter.upper else end
    return float(start), float(end)


class Column(NamedTuple):
    name: str
    parameter: Parameter
    position: int
    """Among all the model's columns."""

    def law(self, belief: Belief) -> Univariate:
        """Its marginal, under a batch of one."""
        entry = self.parameter.columns.index(self.name)
        return take(belief.marginals()[self.parameter.name].flat(), entry)

    def span(self, belief: Belief) -> tuple[float, float]:
        return window(self.law(belief).ppf(QUANTILES), self.parameter)


def shown_columns(model: Model) -> list[Column]:
    names = column_names(model.parameters)
    return [
        Column(name, parameter, names.index(name))
        for parameter in model.parameters
        for name in parameter.columns[:MOST_COLUMNS]
    ]


def exact_posterior(scene: Scene) -> Belief | None:
    bayes = scene.answer(BAYES)
    return None if bayes is None else single(bayes.posterior, scene.index)


def add_points(scene: Scene, view: str, parameter: str, positions: list[int]) -> None:
    """The ML estimate and some draws, in the plane of two columns."""
    add = partial(scene.curves.add, scene.n, view, parameter)
    if ml := scene.answer(ML):
        add("ml", *ml.numbers["estimate"][scene.index, positions])
    if mcmc := scene.answer(MCMC):
        add("mcmc", *mcmc.chains.pooled[scene.index, positions, ::20][:, :200])


def log_profile(
    scene: Scene, column: Column, reach: float, also: Array | tuple[()] = ()
) -> tuple[Array, Array] | None:
    """The log-likelihood below its peak, with the other parameters at their best. It runs `reach`
    times as far from the estimate as the interval does, and through the points `also`."""
    ml, model, parameter = scene.answer(ML), scene.model, column.parameter
    if not ml or not np.isfinite(peak := ml.numbers["log_likelihood"][scene.index]):
        return None
    estimate, lower, upper = (ml.numbers[key][scene.index, column.position] for key in INTERVAL)
    start = max(estimate - reach * (estimate - lower), (parameter.lower + lower) / 2)
    end = min(estimate + reach * (upper - estimate), (parameter.upper + upper) / 2)
    x = np.unique([*np.linspace(start, end, POINTS), estimate, *also])
    values = model.profile(scene.data, column.position, x)
    return None if values is None else (x, model.log_likelihood(values, scene.data) - peak)
