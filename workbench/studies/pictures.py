"""The curves and grids that figures draw, worked out while the family is at hand."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from workbench.core import (
    Array,
    Belief,
    Exact,
    Family,
    Parameter,
    Statistics,
    Univariate,
    quietly,
)
from workbench.core.parameters import column_names, from_columns, to_columns
from workbench.core.records import take
from workbench.store.curves import Curves

from .config import Config
from .truths import Truth
from .ways import Ways

MOST_COLUMNS = 12
MOST_SIZES = 40
POINTS = 121
PLANE_POINTS = 61
QUANTILES = np.array([0.0003, 0.25, 0.5, 0.75, 0.9997])


def pictured_positions(config: Config) -> set[int]:
    even = np.linspace(0, len(config.sizes) - 1, MOST_SIZES).round().astype(int).tolist()
    asked = {n for figure in config.figures for n in figure.sizes}
    return {*even, *(position for position, n in enumerate(config.sizes) if n in asked)}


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


def column_laws(
    family: Family[Any], belief: Belief, fit: int
) -> dict[str, tuple[Parameter, Univariate]]:
    """The first few columns' marginals, for one fit."""
    marginals = take(belief, slice(fit, fit + 1)).marginals()
    return {
        column: (parameter, take(marginals[parameter.name].flat(), entry))
        for parameter in family.parameters
        for entry, column in enumerate(parameter.columns[:MOST_COLUMNS])
    }


class Pictures(Curves):
    def __init__(self, family: Family[Any], truth: Truth | None = None) -> None:
        super().__init__()
        self.family, self.truth = family, truth
        self.position = {name: at for at, name in enumerate(column_names(family.parameters))}
        self.shown = {column: p for p in family.parameters for column in p.columns[:MOST_COLUMNS]}

    @quietly
    def add_posteriors(self, n: int, ways: Ways, fit: int, sampler: str = "mcmc") -> None:
        exact = {}
        if ways.bayes and ways.bayes.status[fit].name == "ok":
            exact = column_laws(self.family, ways.bayes.posterior, fit)
        target = to_columns(self.family.parameters, self.truth.target)[0] if self.truth else None
        for column, parameter in self.shown.items():
            at = self.position[column]
            if column in exact:
                law = exact[column][1]
                x = np.linspace(*window(law.ppf(QUANTILES), parameter), POINTS)
                self.add(n, "posterior", column, "bayes", x, law.pdf(x))
            if ways.mcmc and ways.mcmc.status[fit].name != "undefined":
                draws = ways.mcmc.chains.pooled[fit, at]
                self.add_histogram(
                    n,
                    "posterior",
                    column,
                    sampler,
                    draws,
                    window(np.quantile(draws, QUANTILES), parameter),
                )
            if ways.ml:
                self.add(n, "posterior", column, "ml", ways.ml.by_parameter["estimate"][fit, at])
            if target is not None:
                self.add(n, "posterior", column, "truth", target[at])

    @quietly
    def add_priors(self, priors: Mapping[str, Belief], data: Statistics) -> None:
        """One fit's posterior under each prior, and each proper prior over the same range."""
        assert isinstance(self.family, Exact)

        def proper_laws(beliefs: Mapping[str, Belief]) -> dict[str, Any]:
            return {k: column_laws(self.family, v, 0) for k, v in beliefs.items() if v.proper()[0]}

        n, before = int(data.n[0]), proper_laws(priors)
        after = proper_laws({k: self.family.posterior(prior, data) for k, prior in priors.items()})
        for column, parameter in self.shown.items() if after else ():
            spans = [window(laws[column][1].ppf(QUANTILES), parameter) for laws in after.values()]
            whole = float(np.min(spans)), float(np.max(spans))
            x = np.unique([np.linspace(*span, POINTS) for span in [whole, *spans]])
            for view, each in [("priors", after), ("before", before)]:
                for name, laws in each.items():
                    self.add(n, view, column, name, x, laws[column][1].pdf(x))

    @quietly
    def add_step(self, n: int, prior: Belief, before: Statistics, after: Statistics) -> None:
        """For one parameter: the last posterior, the new data's likelihood, and their product."""
        assert isinstance(self.family, Exact)
        beliefs = [self.family.posterior(prior, data) for data in (before, after)]
        if not all(belief.proper()[0] for belief in beliefs):
            return
        parameter = self.family.free_parameters[0]
        column = parameter.columns[0]
        old, new = (column_laws(self.family, belief, 0)[column][1] for belief in beliefs)
        laws = [
            old,
            new,
            *([column_laws(self.family, prior, 0)[column][1]] if prior.proper()[0] else []),
        ]
        x = np.unique([np.linspace(*window(law.ppf(QUANTILES), parameter), POINTS) for law in laws])
        ratio = new.logpdf(x) - old.logpdf(x)
        self.add(n, "steps", column, "before", x, old.pdf(x))
        self.add(
            n, "steps", column, "likelihood", x, np.exp(ratio - ratio[np.isfinite(ratio)].max())
        )
        self.add(n, "steps", column, "after", x, new.pdf(x))

    @quietly
    def add_plane(self, n: int, ways: Ways, fit: int) -> None:
        """The joint posterior of two parameters, or of three that sum to one."""
        if not ways.bayes or ways.bayes.status[fit].name != "ok":
            return
        free = self.family.free_parameters
        laws = column_laws(self.family, ways.bayes.posterior, fit)
        names = column_names(free)[:2]
        spans = [window(laws[name][1].ppf(QUANTILES), laws[name][0]) for name in names]
        x, y = np.meshgrid(*(np.linspace(*span, PLANE_POINTS) for span in spans))
        posterior = take(ways.bayes.posterior, slice(fit, fit + 1))
        if self.family.dimension == 2:
            points = np.stack([x, y, 1 - x - y][: 2 + free[0].simplex], axis=-1)[..., None, :]
            logs: Array | None = posterior.log_density(from_columns(free, points))
        else:
            logs = posterior.log_plane(np.stack([x, y], axis=-1)[..., None, :])
        if logs is None:
            return
        density, first_two = np.exp(logs[..., 0]), [self.position[name] for name in names]
        self.add(n, "plane", "", "bayes", x, y, density)
        if ways.ml:
            self.add(n, "plane", "", "ml", *ways.ml.by_parameter["estimate"][fit, first_two])
        if ways.mcmc:
            self.add(
                n, "plane", "", "mcmc", *ways.mcmc.chains.pooled[fit, first_two, ::20][:, :200]
            )
        if self.truth:
            self.add(n, "plane", "", "truth", *to_columns(free, self.truth.target)[0, :2])

    @quietly
    def add_profiles(self, data: Statistics, ways: Ways, fit: int) -> None:
        """Each parameter's log-likelihood below its peak, with the others at their best."""
        if not ways.ml or not np.isfinite(peak := ways.ml.overall["log_likelihood"][fit]):
            return
        n = int(data.n[0])
        for column, parameter in self.shown.items():
            at = self.position[column]
            estimate, lower, upper = (
                ways.ml.by_parameter[key][fit, at] for key in ("estimate", "lower", "upper")
            )
            start = max(estimate - 1.6 * (estimate - lower), (parameter.lower + lower) / 2)
            end = min(estimate + 1.6 * (upper - estimate), (parameter.upper + upper) / 2)
            x = np.unique([*np.linspace(start, end, POINTS), estimate])
            if (values := self.family.profile(data, at, x)) is not None:
                self.add(
                    n, "profile", column, "ml", x, self.family.log_likelihood(values, data) - peak
                )
