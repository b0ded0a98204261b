"""The curves and grids that figures draw, worked out while the family is at hand."""

from typing import Any

import numpy as np
import polars as pl
from scipy.special import ndtri

from workbench.core import (
    Array,
    Belief,
    Categorical,
    Exact,
    Family,
    Parameter,
    Statistics,
    Univariate,
    quietly,
)
from workbench.core.parameters import column_names, from_columns, to_columns
from workbench.core.records import take
from workbench.data.dataset import Sample

from .config import Config
from .truths import Truth
from .ways import Ways

MOST_COLUMNS = 12
MOST_SIZES = 40
POINTS = 121
PLANE_POINTS = 61
QUANTILES = np.array([0.0003, 0.25, 0.5, 0.75, 0.9997])
SCORES = ndtri(QUANTILES)
SCHEMA = {
    "n": pl.Int64, "view": pl.String, "parameter": pl.String, "series": pl.String,
    "x": pl.Float64, "y": pl.Float64, "z": pl.Float64,
}  # fmt: skip


def pictured_positions(config: Config) -> set[int]:
    even = np.linspace(0, len(config.sizes) - 1, MOST_SIZES).round().astype(int).tolist()
    asked = {n for figure in config.figures for n in figure.sizes}
    return {*even, *(position for position, n in enumerate(config.sizes) if n in asked)}


def window(quantiles: Array, parameter: Parameter | None = None) -> tuple[float, float]:
    """A range that shows a distribution's body, however heavy its tails. Takes `QUANTILES`."""
    lowest, low, middle, high, highest = quantiles
    start, end = (
        max(lowest, middle - 7 * (middle - low)),
        min(highest, middle + 7 * (high - middle)),
    )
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


class Pictures:
    """Rows of a curves table. A row with no `y` marks a point on the x axis."""

    def __init__(self, family: Family[Any], truth: Truth | None = None) -> None:
        self.family, self.truth = family, truth
        self.position = {name: at for at, name in enumerate(column_names(family.parameters))}
        self.shown = {column: p for p in family.parameters for column in p.columns[:MOST_COLUMNS]}
        self._parts: list[tuple[tuple[Any, ...], Array]] = []

    def add(self, n: int, view: str, parameter: str, series: str, *xyz: Any) -> None:
        padded = np.broadcast_arrays(*xyz, *[np.nan] * (3 - len(xyz)))
        self._parts.append(((n, view, parameter, series), np.reshape(padded, (3, -1))))

    def table(self) -> pl.DataFrame:
        keys = pl.DataFrame([key for key, _ in self._parts], list(SCHEMA.items())[:4], orient="row")
        lengths = [points.shape[1] for _, points in self._parts]
        x, y, z = np.hstack([np.empty((3, 0)), *(points for _, points in self._parts)])
        rows = np.repeat(np.arange(len(lengths)), np.array(lengths, int))
        return keys[rows].with_columns(x=pl.Series(x), y=pl.Series(y), z=pl.Series(z))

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
                self._add_histogram(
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

    def _add_histogram(
        self,
        n: int,
        view: str,
        column: str,
        series: str,
        values: Array,
        span: tuple[float, float],
        weights: Array | None = None,
        bins: int = 36,
    ) -> None:
        """Stored as the outline of its bars. Mass outside `span` still counts in the total."""
        edges = np.unique(np.linspace(*span, bins + 1))
        if len(edges) > 1 and np.isfinite(edges).all():
            total = len(values) if weights is None else weights.sum()
            heights = np.histogram(values, edges, weights=weights)[0] / total / np.diff(edges)
            self.add(n, view, column, series, edges.repeat(2), np.pad(heights.repeat(2), 1))

    @quietly
    def add_predictives(self, n: int, ways: Ways, fit: int, sample: Sample | None) -> None:
        laws: dict[str, Any] = {
            method: take(result.predictive, fit)
            for method, result in ways.fits().items()
            if result.status[fit].name != "undefined"
        }
        laws |= {"truth": self.truth.law} if self.truth else {}
        if not laws:
            return
        if isinstance(first := next(iter(laws.values())), Categorical):
            x = np.arange(len(first.labels))
            for series, law in laws.items():
                self.add(n, "predictive", "", series, x, law.probabilities)
            if sample is not None:
                counts = np.bincount(sample.observations.astype(int), sample.weights, len(x))
                self.add(n, "predictive", "", "data", x, counts / counts.sum())
            return
        # Any one of the three gives the scale, and a closed form gives it fastest.
        spans = [window(laws[s].landmarks(SCORES)) for s in laws if s != "mcmc" or len(laws) == 1]
        if sample is not None and len(sample.observations):
            spans.append((sample.observations.min(), sample.observations.max()))
        whole = np.nanmin(spans), np.nanmax(spans)
        x = np.unique([np.linspace(*span, POINTS // 2) for span in [whole, *spans]])
        x = np.unique(x.round()) if first.discrete else x
        for series, law in laws.items():
            if series == "ml" and not law.discrete and law.std() == 0:
                self.add(n, "predictive", "", series, law.mean())
            else:
                self.add(n, "predictive", "", series, x, law.pdf(x))
        if sample is not None and len(sample.observations):
            low, high = spans[-1]
            bins = int(np.clip(2 * sample.weights.sum() ** (1 / 3), 5, 60))
            if first.discrete:
                step = np.ceil((high - low + 1) / 60)
                bins = int(np.ceil((high - low + 1) / step))
                low, high = low - 0.5, low - 0.5 + bins * step
            self._add_histogram(
                n, "predictive", "", "data", sample.observations, (low, high), sample.weights, bins
            )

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
        points = np.stack([x, y, 1 - x - y][: 2 + free[0].simplex], axis=-1)[..., None, :]
        posterior = take(ways.bayes.posterior, slice(fit, fit + 1))
        density = np.exp(posterior.log_density(from_columns(free, points)))[..., 0]
        self.add(n, "plane", "", "bayes", x, y, density)
        if ways.ml:
            self.add(n, "plane", "", "ml", *ways.ml.by_parameter["estimate"][fit, :2])
        if ways.mcmc:
            self.add(n, "plane", "", "mcmc", *ways.mcmc.chains.pooled[fit, :2, ::20][:, :200])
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
