"""Densities, tails and quantiles against mpmath, over shapes from 10⁻³ to 10¹².

Every tail here is an incomplete beta function, or its limit as one shape grows without bound.
"""

import math
from collections.abc import Callable, Iterator
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from mpmath import MPContext
from scipy import special, stats

from audit.cells import Cell
from workbench.core import (
    Beta,
    BetaPrime,
    FromSciPy,
    Gamma,
    InverseGamma,
    Mixture,
    NegativeBinomial,
    Normal,
    Poisson,
    StudentT,
    Univariate,
)
from workbench.core.quadrature.line import LogTabulated
from workbench.models.multivariate_gaussian.wishart_entry import WishartEntry

mp: Any = MPContext()
mp.dps = 90
ENDLESS = mp.mpf(10) ** 40
SHAPES = (1e-3, 0.03, 0.5, 1, 2.5, 30, 999.5, 1000, 9090, 3e5 + 0.5, 1e7, 2e8, 1e10 + 0.25, 1e12)
QUICK_SHAPES = (1e-3, 1, 1000, 2e8, 1e12)
TAILS = (1e-100, 1e-12, 1e-6, 0.025, 0.2)
QUICK_TAILS = (1e-12, 0.025)
TOLERANCE = 1e-6
SMALLEST, LARGEST = 1e-290, 1e290


class Exact(NamedTuple):
    below: Any
    above: Any
    density: Any


type Reference = Callable[[Any], Exact]


def beta(a: Any, b: Any, x: Any, y: Any) -> Exact:
    """By the continued fraction, as mpmath's own series gives up at large shapes. y = 1 − x, and
    the density is that of the logit."""
    a, b = mp.mpf(a), mp.mpf(b)
    if x * (b + 1) > y * (a + 1):
        above, below, density = beta(b, a, y, x)
        return Exact(below, above, density)
    logs = mp.loggamma(a + b) - mp.loggamma(a) - mp.loggamma(b)
    density = mp.exp(a * mp.log(x) + b * mp.log(y) + logs)
    fraction, c, d, m = mp.one, mp.one, mp.zero, 0
    while True:
        before = fraction
        for term in (
            -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1)),
            (m + 1) * (b - m - 1) * x / ((a + 2 * m + 1) * (a + 2 * m + 2)),
        ):
            c, d = 1 + term / c, 1 / (1 + term * d)
            fraction *= c * d
        if abs(fraction / before - 1) < 1e-20:
            return Exact(density / a / fraction, 1 - density / a / fraction, density)
        m += 1


def odds(a: Any, b: Any, ratio: Any, slope: Any) -> Exact:
    """Where `ratio` is the odds of a Beta(a, b), and its logarithm has this slope in x."""
    below, above, density = beta(a, b, ratio / (1 + ratio), 1 / (1 + ratio))
    return Exact(below, above, density * slope)


def gamma(a: Any, y: Any, slope: Any) -> Exact:
    return odds(a, ENDLESS, y / ENDLESS, slope)


def mirrored(exact: Exact) -> Exact:
    return Exact(exact.above, exact.below, exact.density)


def student(df: float, t: Any) -> Exact:
    inside, outside, density = odds(0.5, mp.mpf(df) / 2, t * t / df, 1 / abs(t))
    right = Exact((1 + inside) / 2, outside / 2, density)
    return right if t > 0 else mirrored(right)


def poisson(rate: float, k: Any) -> Exact:
    return mirrored(gamma(k + 1, mp.mpf(rate), 1 / mp.mpf(rate)))


def negative_binomial(shape: float, rate: float, k: Any) -> Exact:
    return odds(shape, k + 1, mp.mpf(rate), (1 + mp.mpf(rate)) / (shape + k))


def normal(z: Any) -> Exact:
    return Exact(mp.ncdf(z), mp.ncdf(-z), mp.npdf(z))


def laws(shapes: tuple[float, ...]) -> Iterator[tuple[Univariate, Reference]]:
    yield Normal(0.0, 1.0), normal
    for a in shapes:
        yield Gamma(a, 2.0), lambda x, a=a: gamma(a, 2 * x, 1 / x)
        yield InverseGamma(a, 2.0), lambda x, a=a: mirrored(gamma(a, 2 / x, 1 / x))
        yield InverseGamma(a, 2.0, 0.5), lambda x, a=a: mirrored(gamma(a, 2 / x**2, 2 / x))
        yield StudentT(a, 0.0, 1.0), lambda x, a=a: student(a, x)
        yield Poisson(a), lambda k, a=a: poisson(a, k)
        yield (
            Mixture(Gamma(a, np.array([1.0, 3.0])), np.array([0.5, 0.5])),
            lambda x, a=a: Exact(
                *(
                    sum(both) / 2
                    for both in zip(*(gamma(a, r * x, 1 / x) for r in (1, 3)), strict=True)
                )
            ),
        )
        yield (
            FromSciPy("beta", {"a": 1000.0, "b": a}),
            lambda x, a=a: odds(1000, a, x / (1 - x), 1 / x / (1 - x)),
        )
    for a, b in product(shapes, shapes):
        yield Beta(a, b), lambda x, a=a, b=b: odds(a, b, x / (1 - x), 1 / x / (1 - x))
        yield BetaPrime(a, b, 2.0), lambda x, a=a, b=b: odds(a, b, x / 2, 1 / x)
        if a / b <= 1e12:
            yield NegativeBinomial(a, b), lambda k, a=a, b=b: negative_binomial(a, b, k)


def relative(found: Any, exact: Any) -> float:
    error = float(abs(float(found) - exact) / max(exact, SMALLEST))
    return math.inf if math.isnan(error) else error


def errors(law: Univariate, exact: Reference, tail: float, upper: bool) -> dict[str, float]:
    """At the law's own quantile. That is right if the tail is passed within its last digits, or,
    for one that no float can hold, beyond the last float that is tried."""
    x = float(law.isf(tail) if upper else law.ppf(tail))
    if math.isnan(x):
        return {"quantile": math.inf}
    top = 1 - 2.0**-50 if isinstance(law, Beta | FromSciPy) else LARGEST
    if isinstance(law, InverseGamma):
        top **= law.power
    bottom = -top if isinstance(law, Normal | StudentT) else 0 if law.discrete else SMALLEST
    at = min(max(x, bottom), top)
    here = exact(mp.mpf(at))

    def excess(found: Exact) -> float:
        return float(1 - found.above / tail if upper else found.below / tail - 1)

    if law.discrete:
        missed = max(-excess(here), excess(exact(mp.mpf(at - 1))) if at else 0)
    elif at != x:
        missed = excess(here) * (1 if x > at else -1)
    else:
        missed = abs(excess(here)) - float(4 * np.spacing(abs(x)) * here.density / tail)
    log_density = mp.log(here.density)
    return {
        "quantile": max(missed, 0),
        "tail": max(relative(law.cdf(at), here.below), relative(law.sf(at), here.above)),
        "density": relative(abs(law.logpdf(at) - log_density) / max(1, abs(log_density)) + 1, 1),
    }


def tabulated(shapes: tuple[float, ...]) -> Iterator[tuple[Univariate, Reference, str]]:
    for a in (a for a in shapes if a >= 1):
        ends = np.log(special.gammaincinv(a, 1e-15)), np.log(special.gammainccinv(a, 1e-15))
        grid = np.linspace(*ends, 129)
        law = LogTabulated(grid, Gamma(a, 1.0).logpdf(np.exp(grid)) + grid)
        yield law, lambda x, a=a: gamma(a, x, 1 / x), f"a tabulated Gamma({a:g})"


def covariance_entries(shapes: tuple[float, ...]) -> Iterator[Cell]:
    """An inverse-Wishart entry is an inverse gamma times a Student t. That integral is too slow
    for mpmath, so the reference is a fine trapezoid rule over SciPy's distributions."""
    for df, correlation in product([1 + 2 * a for a in shapes if a >= 0.5], (0, 0.5, 0.999)):
        law = WishartEntry(*np.array([[df], [df], [correlation * df], [df]]))
        variance = stats.invgamma((df - 1) / 2, scale=df / 2)
        scores = np.linspace(-4.4 if df > 1e5 else -7, 4.4 if df > 1e5 else 7, 8001)
        nodes, weights = variance.ppf(special.ndtr(scores)), special.softmax(-(scores**2) / 2)
        slope = stats.t(df, correlation, np.sqrt((1 - correlation**2) / df))
        for q in (0.025, 0.975):
            error = abs(slope.cdf(law.ppf(q) / nodes) @ weights - q) / 0.025
            where = f"df = {df:g}, correlation {correlation}, quantile {q}"
            claim = "A covariance's quantile: its tail's relative error against integration"
            yield Cell(claim, where, error, 0, at_most=2e-3, is_share=False)


def cells(quick: bool) -> Iterator[Cell]:
    shapes, tails = (QUICK_SHAPES, QUICK_TAILS) if quick else (SHAPES, TAILS)
    yield from covariance_entries(shapes)
    for kind, bound, some, cases in [
        ("", TOLERANCE, tails, ((law, exact, repr(law)) for law, exact in laws(shapes))),
        ("tabulated ", 2e-3, (1e-6, 0.025), tabulated(shapes)),
    ]:
        for (law, exact, name), tail, upper in product(cases, some, (False, True)):
            where = f"{name}, {'upper' if upper else 'lower'} tail of {tail:g}"
            for what, error in errors(law, exact, tail, upper).items():
                claim = f"A {kind}{what}'s relative error against mpmath"
                yield Cell(claim, where, error, 0, at_most=bound, is_share=False)
