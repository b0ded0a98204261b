"""Does the family plainly misfit the data? ML and Bayes can agree and both be wrong.

A misfit is plain when it is both beyond chance and large enough to matter.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy import special

from workbench.core import (
    Array,
    Categorical,
    Distribution,
    Multivariate,
    MultivariateNormal,
    Normal,
    Poisson,
    Regression,
    Univariate,
    quietly,
)

from . import dispersion
from .curvature import find_bend
from .hazard import worst_bunching
from .row_order import is_grouped, is_sorted, neighbours, stretches

type Cause = Literal["curvature", "overdispersion", "outlier", "shape", "dependence", "sorted"]

FALSE_ALARMS = {
    "outlier": 0.001,
    "shape": 0.002,
    "alike": 0.004,
    "alternating": 0.001,
    "overdispersion": 0.007,
    "curvature": 0.007,
}
"""Each test's level. No model takes both of the last two, so any model's add up to 1.5% at most."""
PLAIN_FACTOR = 1.1
"""An interval that is off by less than this factor is not plainly wrong."""
PLAIN_BEND = 0.01
"""As a share of the residuals' variance."""
CDF_GAP = 0.05
MOST_POINTS = 2000
MOST_SORTED = 100_000
"""So many random rows give the CDF to within a tenth of a plain gap."""


@dataclass(frozen=True)
class Misfit:
    cause: Cause
    text: str
    """What was seen, and what that does to the intervals."""


@dataclass(frozen=True)
class Scrutiny:
    level: float = 0.95
    """Of the intervals."""
    looks: int = 1
    """The number of groups and columns that share the false alarms."""

    def alpha(self, test: str) -> float:
        return FALSE_ALARMS[test] / self.looks

    def effect(self, target: str, inflation: float) -> str:
        """On an interval, of a real variance that is `inflation` times the model's."""
        factor = np.sqrt(inflation)
        if factor < 1:
            return f"the interval for {target} is about {1 / factor:.1f} times too wide"
        covers = 2 * special.ndtr(special.ndtri((1 + self.level) / 2) / factor) - 1
        return (
            f"the interval for {target} is about {factor:,.1f} times too narrow, and covers "
            f"about {covers:.0%} of the time instead of {100 * self.level:g}%"
        )


def can_misfit(fitted: Distribution, status: str) -> bool:
    """A fit on the boundary has no spread to test, but labels still have an order."""
    return status == "ok" or (status == "boundary" and isinstance(fitted, Categorical))


@quietly
def find_misfits(
    fitted: Distribution,
    observations: Array,
    weights: Array,
    scrutiny: Scrutiny,
    *,
    columns: Sequence[str] = (),
    batches: Array | None = None,
    beside: str = "",
) -> list[Misfit]:
    """`batches` has rows (successes, trials), for yes/no data that came so. With `beside`, the
    observations are rows (count, exposure) or (time, event)."""
    if beside == "event" and observations[:, 1].all():
        observations, beside = observations[:, 0], ""
    found: list[Misfit | None] = []
    match fitted:
        case _ if batches is not None:
            found = [_in_batches(batches, scrutiny)]
        case _ if beside == "exposure":
            found = [*_in_exposed(observations, weights, scrutiny)]
        case _ if beside == "event":
            found = [_in_censored(observations, weights, scrutiny)]
        case Regression():
            found = [*_in_residuals(fitted, observations, weights, scrutiny)]
        case Multivariate():
            found = [*_in_columns(fitted, observations, weights, scrutiny, columns)]
        case Categorical():
            found = [_in_order(observations, weights, scrutiny, labels=True)]
        case Univariate():
            spread = isinstance(fitted, Poisson) and _in_counts(observations, weights, scrutiny)
            found = [
                spread or None,
                _in_order(observations, weights, scrutiny),
                _outlier(fitted, observations, weights, scrutiny)
                or (None if spread else _shape(fitted, observations, weights, scrutiny)),
            ]
    return sorted(filter(None, found), key=lambda misfit: misfit.cause == "sorted")


def _placed(misfit: Misfit | None, place: str) -> Misfit | None:
    return misfit and replace(misfit, text=f"{place}: {misfit.text}")


def _in_columns(
    fitted: Multivariate, rows: Array, weights: Array, scrutiny: Scrutiny, names: Sequence[str]
) -> Iterator[Misfit | None]:
    """The first misfit of order and of distribution. Sorting by one column orders others too."""
    scrutiny = replace(scrutiny, looks=scrutiny.looks * fitted.dimension)
    orders, odd = [], None
    for index, column in enumerate(rows.T):
        seen, place = ~np.isnan(column), f"In column {names[index] if names else index + 1}"
        values, repeats = (column, weights) if seen.all() else (column[seen], weights[seen])
        orders.append(_placed(_in_order(values, repeats, scrutiny), place))
        if isinstance(fitted, MultivariateNormal) and not odd:
            given = fitted.coordinate(index), values, repeats, scrutiny
            odd = _placed(_outlier(*given) or _shape(*given), place)
    yield min(filter(None, orders), key=lambda misfit: misfit.cause != "sorted", default=None)
    yield odd


def _in_residuals(
    fitted: Regression, rows: Array, weights: Array, scrutiny: Scrutiny
) -> Iterator[Misfit | None]:
    x, y = rows.T
    law = fitted.at(x)
    if law.discrete:
        return
    residuals = (y - law.mean()) / law.std() if isinstance(law, Normal) else law.normal_scores(y)
    some = stretches(len(rows))
    bend = find_bend(x[some], residuals[some], weights[some], getattr(fitted, "degree", 1))
    rest = residuals[some]
    if bend and bend.p_value < scrutiny.alpha("curvature") and bend.share > PLAIN_BEND:
        rest = bend.rest
        yield Misfit(
            "curvature",
            f"The residuals show curvature: a curve of degree {bend.degree} explains "
            f"{np.floor(100 * bend.share):.0f}% of their variance. So the intervals are centred "
            "on the wrong curve, and the sd counts the bend as noise. Try a higher degree.",
        )
    else:
        given = Normal(0, 1), residuals, weights, scrutiny
        yield _placed(_outlier(*given) or _shape(*given), "Among the standardised residuals")
    # Fitting a curve to rows in the order of x makes its residuals alternate a little.
    if order := _in_order(rest, weights[some], scrutiny, may_alternate=False):
        by_y = is_sorted(y) and not is_sorted(x)
        yield _placed(_SORTED, "In y") if by_y else _placed(order, "Among the residuals")


_SORTED = Misfit(
    "sorted",
    "The rows are sorted, so their order cannot show whether they are independent. If they were "
    "sorted afterwards, or written out from counts, that changes no estimate or interval. If "
    "they arose in this order, they are not independent and the intervals do not hold.",
)


def _in_order(
    values: Array,
    weights: Array,
    scrutiny: Scrutiny,
    *,
    labels: bool = False,
    may_alternate: bool = True,
) -> Misfit | None:
    found = neighbours(values, labels=labels)
    if not found or (weights != 1).any():  # a table of counts has no order
        return None
    r = found.correlation
    inflation = (1 + r) / (1 - r)
    if (
        found.p_value >= scrutiny.alpha("alike" if r > 0 else "alternating")
        or PLAIN_FACTOR**-2 < inflation < PLAIN_FACTOR**2
        or not (r > 0 or may_alternate)
    ):
        return None
    if is_grouped(values) if labels else is_sorted(values):
        return _SORTED
    target = "a probability" if labels else "the mean"
    # Past this, the correlation is too near ±1 for the size of its effect to be known.
    effect = (
        scrutiny.effect(target, inflation)
        if abs(r) < 0.95
        else f"the interval for {target} is far too {'narrow' if r > 0 else 'wide'}"
    )
    return Misfit(
        "dependence",
        f"Neighbouring rows {'are alike' if r > 0 else 'alternate'}, with an autocorrelation of "
        f"{np.trunc(100 * r) / 100:.2f}, but the model takes them as independent. If each depends "
        f"on the one before, {effect}. If the file was only put in order afterwards, that does "
        "no harm.",
    )


def _is_plain(found: dispersion.Dispersion, scrutiny: Scrutiny) -> bool:
    return found.p_value < scrutiny.alpha("overdispersion") and found.inflation > PLAIN_FACTOR**2


def _in_counts(counts: Array, weights: Array, scrutiny: Scrutiny) -> Misfit | None:
    if not _is_plain(found := dispersion.of_counts(counts, weights), scrutiny):
        return None
    return Misfit(
        "overdispersion",
        f"The counts are overdispersed: their variance is {found.inflation:,.1f} times their "
        "mean, where Poisson counts have the two equal. So "
        f"{scrutiny.effect('the rate', found.inflation)}.",
    )


def _in_exposed(rows: Array, weights: Array, scrutiny: Scrutiny) -> Iterator[Misfit | None]:
    counts, exposures = rows.T
    means = exposures * (weights @ counts) / (weights @ exposures)
    if _is_plain(found := dispersion.of_exposed(counts, means, weights), scrutiny):
        yield Misfit(
            "overdispersion",
            "The counts are overdispersed: for their exposures, the rows' rates differ by more "
            "than chance allows, but the model gives them all one rate. If they stand for other "
            f"rows like them, {scrutiny.effect('the rate', found.inflation)}.",
        )
        return
    # A random point in each count's step of its CDF is uniform, whatever the exposure.
    some = stretches(len(rows))
    law, counts = Poisson(means[some]), counts[some]
    places = law.cdf(counts) - np.random.default_rng(0).random(len(some)) * law.pdf(counts)
    yield _placed(_in_order(places, weights[some], scrutiny), "Allowing for exposure")


def _in_censored(rows: Array, weights: Array, scrutiny: Scrutiny) -> Misfit | None:
    """Rows that enter a study in turn are censored in turn, so their order is not tested."""
    found, events = worst_bunching(rows[:, 0], rows[:, 1], weights), weights @ rows[:, 1]
    if not found.gap > max(CDF_GAP, np.sqrt(np.log(2 / scrutiny.alpha("shape")) / 2 / events)):
        return None
    early = found.events > found.at_risk
    return Misfit(
        "shape",
        f"The rate {'falls' if early else 'rises'} with time: {found.events:.0%} of the events "
        f"came {'by' if early else 'before'} {found.time:.10g}, where a constant rate would give "
        f"{found.at_risk:.0%}. So the rate is only an average over the times that were followed, "
        "and predictions beyond them are off.",
    )


def _in_batches(batches: Array, scrutiny: Scrutiny) -> Misfit | None:
    if not _is_plain(found := dispersion.of_batches(*batches.T), scrutiny):
        return None
    return Misfit(
        "overdispersion",
        "The batches are overdispersed: their rates differ by more than chance allows, but the "
        "model gives them all one rate. If they stand for other batches like them, "
        f"{scrutiny.effect('the average rate', found.inflation)}.",
    )


def _is_end(fitted: Univariate, value: float, spread: float) -> bool:
    """Of the fitted range. A wait of zero is a rounded one, and ML ends a uniform distribution at
    the largest value, so neither is as surprising as its tail says."""
    sides = fitted.logpdf(value + 1e-8 * spread * np.array([-1, 1]))
    return bool(np.isfinite(sides).sum() == 1)


def _outlier(
    fitted: Univariate, values: Array, weights: Array, scrutiny: Scrutiny
) -> Misfit | None:
    n, low, high = weights.sum(), values.min(), values.max()
    for extreme, tail in [(low, fitted.cdf(low)), (high, fitted.sf(high - fitted.discrete))]:
        if 2 * n * tail < scrutiny.alpha("outlier") and not _is_end(fitted, extreme, high - low):
            odds = f"about {2 * n * tail:.0e}" if tail > 1e-300 else "essentially zero"
            return Misfit(
                "outlier",
                f"{extreme:.10g} is an outlier: the fitted model's chance of a value so extreme "
                f"among {n:,.0f} is {odds}. If it is a mistake, it pulls the estimates and "
                "intervals with it; if not, the model's predictions of the tails are too light.",
            )
    return None


def _shape(fitted: Univariate, values: Array, weights: Array, scrutiny: Scrutiny) -> Misfit | None:
    n = weights.sum()
    points, below, up_to = _empirical_cdf(values, weights)
    # A rounded value stands for an interval, so the fitted CDF may pass anywhere through its step.
    fitted_cdf = fitted.cdf(points)
    gaps = np.maximum(fitted_cdf - up_to, (up_to if fitted.discrete else below) - fitted_cdf)
    if not fitted.discrete:
        gaps = np.maximum(gaps, np.abs(fitted_cdf - (below + up_to) / 2) - (up_to - below) / 4)
    worst = int(np.argmax(gaps))
    # A gap g has a chance of about 2 exp(−k n g²). For a law fixed in advance k is 2; a fitted
    # mean makes it 3.1 for the exponential, and more for the normal.
    fits_mean = abs(fitted.mean() - weights @ values / n) < 1e-6 * fitted.std()
    by_chance = np.sqrt(np.log(2 / scrutiny.alpha("shape")) / (3.1 if fits_mean else 2) / n)
    if not gaps[worst] > max(CDF_GAP, by_chance):
        return None
    # Show the side of the step that is further from the model.
    at_or_below = fitted.discrete or fitted_cdf[worst] < (below[worst] + up_to[worst]) / 2
    share, side = (up_to[worst], "at or below") if at_or_below else (below[worst], "below")
    return Misfit(
        "shape",
        f"The data have another shape: {share:.0%} of them are {side} {points[worst]:.10g}, where "
        f"the fitted model puts {fitted_cdf[worst]:.0%}. So its predictions are off, and its "
        "intervals may not cover as often as they claim.",
    )


def _empirical_cdf(observations: Array, weights: Array) -> tuple[Array, Array, Array]:
    """Some of the distinct values, with the share of the data below each and up to each."""
    if (weights == 1).all():
        if len(observations) > MOST_SORTED:
            observations = np.random.default_rng(0).choice(observations, MOST_SORTED)
        ordered, running = np.sort(observations), np.arange(len(observations) + 1)
    else:
        order = np.argsort(observations)
        ordered, running = observations[order], np.concatenate([[0], np.cumsum(weights[order])])
    points = np.unique(ordered[:: max(len(ordered) // MOST_POINTS, 1)])
    ends = np.array([ordered.searchsorted(points, side) for side in ("left", "right")])
    below, up_to = running[ends] / running[-1]
    return points, below, up_to
