"""What each method predicts, as stored curves: densities, bars, contours or bands."""

from typing import Any

import numpy as np
from scipy.special import ndtri

from workbench.core import Array, Categorical, Regression, Transitions, Univariate, quietly
from workbench.core.records import take
from workbench.data.dataset import Sample
from workbench.store.curves import Curves

from .pictures import POINTS, QUANTILES, Pictures, window
from .ways import Ways

CONTOUR_POINTS = 48
MOST_DOTS = 500
BAND = 0.95

type Laws = dict[str, Any]


def outcomes(law: Categorical | Transitions) -> tuple[list[str], Array]:
    if isinstance(law, Categorical):
        return list(law.labels), law.probabilities
    return [
        f"{last}→{following}" for last in law.labels for following in law.labels
    ], law.matrix.ravel()


@quietly
def add_predictives(
    pictures: Pictures, n: int, ways: Ways, fit: int, sample: Sample | None
) -> None:
    laws: Laws = {
        method: take(result.predictive, fit)
        for method, result in ways.fits().items()
        if result.status[fit].name != "undefined"
    }
    if not laws:
        return
    kind, shown = next(iter(laws.values())).shown(sample and sample.observations)
    if sample is not None:
        seen = np.isfinite(shown) if shown.ndim == 1 else slice(None)
        sample = Sample(shown[seen], sample.weights[seen])
    laws |= {"truth": pictures.truth.law} if pictures.truth else {}
    laws = {series: law.shown(None)[0] for series, law in laws.items()}

    def add(series: str, *xyz: Any, part: str = "") -> None:
        pictures.add(n, "predictive", part, series, *xyz)

    match kind:
        case Categorical() | Transitions():
            for series, law in laws.items():
                add(series, np.arange(len(outcomes(law)[0])), outcomes(law)[1])
            if sample is not None and isinstance(kind, Categorical) and not pictures.truth:
                counts = np.bincount(
                    sample.observations.astype(int), sample.weights, len(kind.labels)
                )
                add("data", np.arange(len(counts)), counts / counts.sum())
            return
        case Univariate():
            return _add_densities(pictures, n, laws, sample, kind.discrete)
        case Regression():
            x = np.linspace(*kind.span, POINTS)
            for series, law in laws.items():
                add(series, x, law.at(x).mean() if series == "mcmc" else law.at(x).ppf(0.5))
                for part, y in zip(
                    ("lower", "upper"),
                    law.at(x).interval(BAND) if series in ("ml", "bayes") else (),
                    strict=False,
                ):
                    add(series, x, y, part=part)
        case _:
            _add_contours(pictures, n, laws, sample)
    if sample is not None:
        add("data", *sample.observations[:: len(sample.observations) // MOST_DOTS + 1, :2].T)


def _add_densities(
    pictures: Pictures, n: int, laws: Laws, sample: Sample | None, discrete: bool
) -> None:
    spans = [window(law.landmarks(ndtri(QUANTILES))) for law in laws.values()]
    if sample is not None:
        spans.append((sample.observations.min(), sample.observations.max()))
    whole = np.nanmin(spans), np.nanmax(spans)
    x = np.unique([np.linspace(*span, POINTS // 2) for span in [whole, *spans]])
    x = np.unique(x.round()) if discrete else x
    for series, law in laws.items():
        is_point = series == "ml" and not discrete and law.std() == 0
        pictures.add(n, "predictive", "", series, *([law.mean()] if is_point else [x, law.pdf(x)]))
    if sample is not None:
        pictures.add_data_histogram(n, "predictive", sample.observations, sample.weights, discrete)


def _add_contours(pictures: Pictures, n: int, laws: Laws, sample: Sample | None) -> None:
    """Of the first two columns."""
    rng = np.random.default_rng(0)
    for series, law in laws.items():
        parts = law.parts() if series == "truth" else [(1.0, law)]
        planes = [(weight, part.marginal([0, 1])) for weight, part in parts]
        draws = np.concatenate([plane.rvs(round(2000 * weight), rng) for weight, plane in planes])
        if not np.isfinite(draws).all():
            continue
        low, high = np.quantile(draws, [0.004, 0.996], axis=0)
        x, y = np.meshgrid(
            *np.linspace(1.15 * low - 0.15 * high, 1.15 * high - 0.15 * low, CONTOUR_POINTS).T
        )
        density = np.sum(
            [weight * plane.pdf(np.stack([x, y], axis=-1)) for weight, plane in planes], axis=0
        )
        add_contour(pictures, n, series, x, y, density)


def add_contour(curves: Curves, n: int, series: str, x: Array, y: Array, density: Array) -> None:
    """`z` is the probability of a higher density than the point's."""
    order, higher = np.argsort(-density, axis=None), np.empty(density.size)
    cell = (x[0, 1] - x[0, 0]) * (y[1, 0] - y[0, 0])
    higher[order] = np.nan_to_num(density, posinf=0).ravel()[order].cumsum() * cell
    curves.add(n, "predictive", "", series, x, y, higher.reshape(x.shape))
