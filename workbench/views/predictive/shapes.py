"""The curves that stand for a predictive, by the kind of distribution that it is."""

from typing import Any

import numpy as np
from scipy.special import ndtri

from workbench.core import Array, Categorical, Family, Regression, Transitions, Univariate
from workbench.core.arrays.records import take
from workbench.core.distributions.conditional import OwnDesign, centres
from workbench.data.dataset import Sample
from workbench.verdicts.agreement.density_error import error_range
from workbench.views.parameters.marginals import POINTS, QUANTILES, window
from workbench.views.view import Scene

CONTOUR_POINTS = 48
ESTIMATE_POINTS = 400
MOST_DOTS = 500
MOST_TICKS = 200
BAND = 0.95

type Laws = dict[str, Any]


def outcomes(law: Categorical | Transitions) -> tuple[list[str], Array]:
    if isinstance(law, Categorical):
        return list(law.labels), law.probabilities
    return [
        f"{last}→{following}" for last in law.labels for following in law.labels
    ], law.matrix.ravel()


def store(scene: Scene) -> None:
    laws = scene.laws()
    truth: Laws = {"truth": scene.truth.law} if scene.truth else {}
    sample = scene.sample() if scene.n and scene.sample().weights.size else None
    if scene.model.beside:
        sample = None  # its values are not draws of the next observation
    if sample and not scene.model.parameters:
        return _add_estimates(scene, truth | laws, sample.one_by_one().reshape(scene.n, -1))
    if not laws:
        return
    if isinstance(first := next(iter(laws.values())), OwnDesign):
        return _add_over_design(scene, laws, *first.pictured())
    if sample is not None:
        outcomes = scene.model.predicted_part(sample.observations)
        sample = None if outcomes is None else Sample(outcomes, sample.weights)
    kind, shown = first.shown(sample and sample.observations)
    if sample is not None:
        seen = np.isfinite(shown) if shown.ndim == 1 else slice(None)
        sample = Sample(shown[seen], sample.weights[seen])
    laws = {series: law.shown(None)[0] for series, law in (laws | truth).items()}
    match kind:
        case Categorical() | Transitions():
            return _add_bars(scene, laws, sample if isinstance(kind, Categorical) else None)
        case Univariate():
            return _add_densities(scene, laws, sample, kind.discrete)
        case Regression():
            _add_bands(scene, laws, np.linspace(*kind.span, POINTS))
        case _:
            _add_contours(scene, laws)
    if sample is not None:
        _add_dots(scene, sample.observations)


def _add(scene: Scene, series: str, *xyz: Any, part: str = "") -> None:
    if np.isnan(xyz[-1]).all():
        return  # such as the long run of a chain that has none
    scene.curves.add(scene.n, "predictive", part, series, *xyz)


def _add_dots(scene: Scene, rows: Array) -> None:
    _add(scene, "data", *rows[:: len(rows) // MOST_DOTS + 1, :2].T)


def _add_bars(scene: Scene, laws: Laws, sample: Sample | None) -> None:
    for series, law in laws.items():
        labels, probabilities = outcomes(law)
        _add(scene, series, np.arange(len(labels)), probabilities)
    if sample is not None:
        counts = np.bincount(sample.observations.astype(int), sample.weights, len(labels))
        scene.curves.add(scene.n, "sample", "", "data", np.arange(len(counts)), counts)
        if not scene.truth:
            _add(scene, "data", np.arange(len(counts)), counts / counts.sum())


def _add_band(scene: Scene, laws: Laws, series: str, x: Array, law: Univariate) -> None:
    """MCMC's would only repeat exact Bayes's."""
    if series != "truth" and (series != "mcmc" or "bayes" not in laws):
        for part, y in zip(("lower", "upper"), law.interval(BAND), strict=True):
            _add(scene, series, x, y, part=part)


def _add_bands(scene: Scene, laws: Laws, x: Array) -> None:
    for series, law in laws.items():
        _add(scene, series, x, law.at(x).mean() if series == "mcmc" else law.at(x).ppf(0.5))
        _add_band(scene, laws, series, x, law.at(x))


def _add_over_design(scene: Scene, laws: Laws, x: Array, rows: Array | None) -> None:
    """A category has no band."""
    if rows is None:
        return
    order = x.argsort()
    if scene.truth and (target := scene.trial.target):
        own = take(target, [scene.index]) if len(next(iter(target.values()))) > 1 else target
        laws = laws | {"truth": take(scene.model.fitted(own, scene.data), 0)}
    for series, law in laws.items():
        each = take(law.over_rows(), order)
        _add(scene, series, x[order], centres(each))
        if not isinstance(each, Categorical):
            _add_band(scene, laws, series, x[order], each)
    _add_dots(scene, rows)


def _add_densities(scene: Scene, laws: Laws, sample: Sample | None, discrete: bool) -> None:
    spans = [window(law.landmarks(ndtri(QUANTILES))) for law in laws.values()]
    if sample is not None:
        spans.append((sample.observations.min(), sample.observations.max()))
    whole = np.nanmin(spans), np.nanmax(spans)
    x = np.unique([np.linspace(*span, POINTS // 2) for span in [whole, *spans]])
    x = np.unique(x.round()) if discrete else x
    for series, law in laws.items():
        is_point = series == "ml" and not discrete and law.std() == 0
        _add(scene, series, *([law.mean()] if is_point else [x, law.pdf(x)]))
        if series != "mcmc" and {"ml", "bayes"} <= laws.keys():
            ends = [law.mean()] * 2 if is_point else law.interval(BAND)
            scene.curves.add(scene.n, "range", "", series, np.ravel(ends))
    if sample is None:
        return
    if is_few := scene.n <= MOST_TICKS and not discrete:
        scene.curves.add(scene.n, "sample", "", "data", sample.one_by_one())
    if not (is_few and scene.truth and isinstance(scene.model, Family)):
        values, weights = sample.observations, sample.weights
        scene.curves.add_data_histogram(scene.n, "predictive", values, weights, discrete)


def _add_contours(scene: Scene, laws: Laws) -> None:
    """Of the first two columns."""
    rng = np.random.default_rng(0)
    for series, law in laws.items():
        parts = law.parts() if series == "truth" else [(1.0, law)]
        planes = [(weight, part.marginal([0, 1])) for weight, part in parts]
        draws = np.concatenate([plane.rvs(round(2000 * weight), rng) for weight, plane in planes])
        if np.isfinite(draws).all():
            low, high = np.quantile(draws, [0.004, 0.996], axis=0)
            ends = 1.15 * low - 0.15 * high, 1.15 * high - 0.15 * low
            _add_contour(scene, series, planes, *ends)


def _add_contour(
    scene: Scene, series: str, parts: list[tuple[float, Any]], low: Array, high: Array
) -> None:
    """`z` is the probability of a higher density than the point's."""
    x, y = np.meshgrid(*np.linspace(low, high, CONTOUR_POINTS).T)
    density = np.sum([w * part.pdf(np.stack([x, y], axis=-1)) for w, part in parts], axis=0)
    order, higher = np.argsort(-density, axis=None), np.empty(density.size)
    cell = (x[0, 1] - x[0, 0]) * (y[1, 0] - y[0, 0])
    higher[order] = np.nan_to_num(density, posinf=0).ravel()[order].cumsum() * cell
    # An estimate need not integrate to one.
    total = higher.max() if series == "density" else 1
    _add(scene, series, x, y, higher.reshape(x.shape) / total)


def _add_estimates(scene: Scene, laws: Laws, rows: Array) -> None:
    """Densities that can only be evaluated, over the truth's range or the data's."""
    low, high = error_range(scene.truth.law) if scene.truth else (rows.min(0), rows.max(0))
    low, high = low - (high - low) / 8, high + (high - low) / 8
    if rows.shape[1] == 2:
        for series, law in laws.items():
            _add_contour(scene, series, [(1.0, law)], low, high)
        _add_dots(scene, rows)
    elif rows.shape[1] == 1:
        x = np.linspace(low[0], high[0], ESTIMATE_POINTS)
        if not scene.truth:  # an outlier would leave the body between two points
            x = np.union1d(x, np.quantile(rows, np.linspace(0, 1, ESTIMATE_POINTS // 4)))
        for series, law in laws.items():
            _add(scene, series, x, law.pdf(x))
        if scene.n <= MOST_TICKS:
            scene.curves.add(scene.n, "sample", "", "data", rows[:, 0])
        if not scene.truth:
            scene.curves.add_data_histogram(
                scene.n, "predictive", rows[:, 0], np.ones(scene.n), False
            )
