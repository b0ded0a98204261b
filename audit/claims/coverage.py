"""How often each default 95% interval holds the truth."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np

from audit.cells import Cell, share
from audit.simulating import LEVEL, Samples, category_truths, correlated, seeded, sticky_chain
from workbench.commands.inputs.request import read_request
from workbench.core import Array, Regression
from workbench.core.arrays.matrices import unpacked
from workbench.core.arrays.records import concatenate, take
from workbench.core.parameters import column_names, from_columns
from workbench.methods.bayes import BAYES
from workbench.methods.mcmc.sampling import MCMC
from workbench.methods.method import Fit, Problem, Tuning
from workbench.methods.ml import ML

CONTINUOUS, CORRELATION, RATES = 0.92, 0.91, 0.93
NO_BOUND = 0.0
"""For what is reported and not promised."""


def cells(quick: bool) -> Iterator[Cell]:
    for samples in _continuous(quick):
        fits = _both_ways(samples)
        for method, fit in fits.items():
            yield from _parameters(f"{method} interval, continuous", samples, fit, CONTINUOUS)
        yield _next_value("Bayes", samples, fits["Bayes"].predictive)
    for part in (_several_columns, _rates, _categories, _groups):
        yield from part(quick)
    if not quick:
        yield from _sampled()


def _both_ways(samples: Samples) -> dict[str, Fit]:
    return {
        "ML": Problem(samples.family, samples.data, level=LEVEL).solved(ML),
        "Bayes": Problem(samples.family, samples.data, samples.prior, LEVEL).solved(BAYES),
    }


def _covered(samples: Samples, fit: Fit) -> dict[str, Array]:
    """A fit with no interval counts as a miss."""
    lower, upper = (
        from_columns(samples.family.parameters, fit.numbers[end]) for end in ("lower", "upper")
    )
    return {name: (lower[name] <= x) & (x <= upper[name]) for name, x in samples.truth.items()}


def _central(below: Array) -> Array:
    return np.abs(below - 0.5) <= LEVEL / 2


def _each_sample(covered: Array) -> Array:
    return covered.reshape(len(covered), -1).mean(axis=1)


def _parameters(claim: str, samples: Samples, fit: Fit, bound: float) -> Iterator[Cell]:
    for name, covered in _covered(samples, fit).items():
        yield share(claim, f"{samples.where}: {name}", _each_sample(covered), at_least=bound)


def _next_value(method: str, samples: Samples, predictive: Any) -> Cell:
    law = samples.law
    if isinstance(law, Regression):
        x = samples.rng.uniform(*law.span, samples.count)
        law, predictive = law.at(x), predictive.at(x)
    covered = _central(predictive.cdf(law.rvs(random_state=samples.rng)))
    return share(f"{method} predictive interval", samples.where, covered, at_least=CONTINUOUS)


def _continuous(quick: bool) -> Iterator[Samples]:
    """Each from three rows more than it has columns or coefficients."""
    count = 1000 if quick else 4000
    for extra in (3,) if quick else (3, 8, 18, 100):
        tiny = {"mean": 1e6, "sd": 1e-4}
        yield Samples("tiny noise", "gaussian", tiny, 1 + extra, count)
        yield Samples("sd fixed", "gaussian", {"mean": 0}, 1 + extra, count, fix={"sd": 3})
        yield Samples(
            "mean fixed", "gaussian", {"variance": 1e9}, 1 + extra, count, fix={"mean": 0}
        )
        yield Samples("rate 1e-6", "gamma-exponential", {"rate": 1e-6}, 1 + extra, count)
        for degree, sd, span in [(1, 1e-6, [10, 11]), (1, 50, [0, 1]), (10, 0.3, [-1, 1])]:
            yield Samples(
                f"degree {degree}, sd {sd:g}",
                "polynomial",
                {"coefficient": [*[0.5, -1, 2], *[0] * 8][: degree + 1], "sd": sd},
                degree + 1 + extra,
                count,
                options={"degree": degree, "range": span},
            )
        for shape in (0.1, 4) if quick else (0.05, 0.5, 4, 1000):
            truth = {"shape": shape, "rate": 1e3}
            yield Samples(f"shape {shape:g}", "gamma", truth, 1 + extra, 100 if quick else 400)


def _several_columns(quick: bool) -> Iterator[Cell]:
    grid = [(2, 5, 0.5), (2, 20, 0.999), (5, 8, 0.99)]
    if not quick:
        grid = [
            (columns, n, correlation)
            for columns, correlation in product((2, 5, 10), (0, 0.6, 0.99, 0.999))
            for n in (columns + 3, 20, 100)
        ]
    for columns, n, correlation in grid:
        where, truth = (
            f"{columns} columns, correlation {correlation}",
            correlated(columns, correlation),
        )
        count = (2000 if quick else 6000) // max(columns, 3)
        samples = Samples(where, "multivariate-gaussian", truth, n, count)
        posterior = samples.posterior()
        laws = posterior.marginals().items()
        ways = {
            "ML": _covered(samples, Problem(samples.family, samples.data, level=LEVEL).solved(ML)),
            "Bayes": {name: _central(law.cdf(samples.truth[name])) for name, law in laws},
        }
        on_diagonal = np.equal(*np.triu_indices(columns))
        for method, covered in ways.items():
            for name, outcomes in [
                ("mean", covered["mean"]),
                ("variance", covered["covariance"][:, on_diagonal]),
                ("covariance", covered["covariance"][:, ~on_diagonal]),
            ]:
                claim, place = f"{method} interval, several columns", f"{samples.where}: {name}"
                bound = CONTINUOUS
                if name == "covariance":
                    # It is as hard as a correlation, and shares that bound.
                    claim = f"{method} interval, covariance{', under 20 rows' * (n < 20)}"
                    bound = CORRELATION if n >= 20 else NO_BOUND
                yield share(claim, place, _each_sample(outcomes), at_least=bound)
        next_row = samples.law.rvs(random_state=samples.rng)
        covered = _central(samples.family.predictive(posterior).coordinate(0).cdf(next_row[:, 0]))
        yield share("Bayes predictive interval", samples.where, covered, at_least=CONTINUOUS)
        if n >= 20 and columns <= 5:
            drawn = unpacked(take(posterior, slice(600)).sample(samples.rng, 300)["covariance"])
            below = drawn[..., 0, 1] / np.sqrt(drawn[..., 0, 0] * drawn[..., 1, 1]) < correlation
            covered = _central(below.mean(axis=0))
            yield share("Bayes interval, correlation", samples.where, covered, at_least=CORRELATION)
    truth = correlated(3, 0.999)
    fix = {"covariance": truth.pop("covariance")}
    samples = Samples("covariance fixed", "multivariate-gaussian", truth, 6, 2000, fix=fix)
    for method, fit in _both_ways(samples).items():
        yield from _parameters(f"{method} interval, several columns", samples, fit, CONTINUOUS)


def _rates(quick: bool) -> Iterator[Cell]:
    """Coverage of a count's interval swings with the truth, so each cell spreads its truths evenly
    over those within two events, or a standard error, of the one named."""
    count = 2000 if quick else 20_000
    for n, events in product((10, 10_000) if quick else (5, 10, 100, 10_000), (0.5, 2, 5, 50)):
        reach, where = max(2, events**0.5), f"near {events:g} events"
        rates = seeded(where).uniform(max(events - reach, 0), events + reach, count) / n
        each = []
        if rates.max() < 1:
            each += [Samples(where, "beta-bernoulli", {"p": 0.5}, n, count, truths={"p": rates})]
        if n <= 100:
            each += [Samples(where, "gamma-poisson", {"rate": 1}, n, count, truths={"rate": rates})]
        for samples in each:
            fits = _both_ways(samples)
            for method, fit in fits.items():
                yield from _parameters(
                    f"{method} interval, rate or proportion", samples, fit, RATES
                )
            if samples.family.name == "gamma-poisson":
                low, high = fits["Bayes"].predictive.interval(LEVEL)
                inside = samples.law.cdf(high) - samples.law.cdf(low - 1)
                yield share("Bayes predictive interval", samples.where, inside, at_least=CONTINUOUS)


def _categories(quick: bool) -> Iterator[Cell]:
    """Whether a category was seen depends on the sample, so no method promises 95% among the seen
    or among the unseen. The bound is on those that are expected at least four times."""
    for samples, n in _category_samples(quick):
        (name, truth), counts = *samples.truth.items(), samples.data.counts
        size = len(samples.family.labels)
        visits = n if name == "p" else n / size
        for method, fit in _both_ways(samples).items():
            covered = _covered(samples, fit)[name]
            common = truth * visits >= 4
            claim = f"{method} interval, categories"
            if method == "Bayes" and size <= 10:
                claim += " (10 or fewer)"
            lopsided = truth.max() > 2 / size
            # The uniform prior outweighs few rows, and so pulls a dominant category down.
            outweighed = lopsided and "fewer" in claim
            dominant = lopsided & (truth >= 0.9 * truth.max(axis=1, keepdims=True))
            parts = [
                ("that dominate", dominant, NO_BOUND if outweighed else RATES),
                ("expected four times or more", common & ~dominant, RATES),
                ("that were seen", counts > 0, NO_BOUND),
                ("that were not seen", counts == 0, NO_BOUND),
            ]
            for words, chosen, bound in parts:
                if (some := chosen.any(axis=1)).sum() >= 30:
                    outcomes = (covered & chosen)[some].sum(axis=1) / chosen[some].sum(axis=1)
                    yield share(f"{claim} {words}", samples.where, outcomes, at_least=bound)


def _category_samples(quick: bool) -> Iterator[tuple[Samples, int]]:
    grid = [(3, 30), (30, 100), (300, 100)]
    if not quick:
        grid = list(product((3, 10, 11, 30, 100, 1000), (30, 100, 1000)))
    for size, n in grid:
        count = min(1000, (9000 if quick else 60_000) // size)
        for name, p in category_truths(size).items():
            where = f"{size:,} categories, {name}"
            near = p * np.exp(seeded(where).uniform(-0.2, 0.2, (count, size)))
            truths = {"p": near / near.sum(axis=1, keepdims=True)}
            yield (
                Samples(where, "dirichlet-multinomial", {"p": p.tolist()}, n, count, truths=truths),
                n,
            )
    for states, n in [(20, 600)] if quick else [(3, 100), (20, 600), (50, 2000)]:
        count = 30 if quick else 3000 // states
        yield Samples(f"{states} states", "markov-chain", sticky_chain(states), n, count), n


def _groups(quick: bool) -> Iterator[Cell]:
    """Each group is in units of its own."""
    rng, rows, groups = seeded("groups"), 8, 50
    for model, column, columns in [
        ("gaussian", "sd", {"column": "y"}),
        ("polynomial", "sd", {"x": "x", "y": "y"}),
        ("gamma", "shape", {"column": "size"}),
        ("multivariate-gaussian", "covariance[y,y]", {"column": ["y", "x"]}),
    ]:
        covered, scales = [], np.geomspace(1e-4, 1e4, groups)
        truths = {"sd": scales, "shape": np.full(groups, 4), "covariance[y,y]": scales**2}[column]
        for _ in range(2 if quick else 10):
            table = {
                "g": np.arange(groups).repeat(rows),
                "x": rng.normal(size=groups * rows),
                "y": scales.repeat(rows) * rng.normal(100, 1, groups * rows),
                "size": scales.repeat(rows) * rng.gamma(4, size=groups * rows),
            }
            covered += _group_outcomes(table, model, columns, column, truths)
        where = f"{model}, groups of {rows} on scales from 1e-4 to 1e4: {column}"
        yield share("Bayes interval, a group among others", where, covered, at_least=CONTINUOUS)


def _group_outcomes(
    table: dict[str, Array], model: str, columns: dict[str, Any], column: str, truths: Array
) -> list[bool]:
    """As `fit` does, short of comparing the groups."""
    request = read_request(table, model, None, None, None, None, {"by": "g", **columns})
    covered = []
    for part in request.in_parts():
        family: Any = part.family
        assert part.prior is not None
        data = concatenate([sample.statistics(family) for sample in part.dataset.samples.values()])
        ends, at = (
            Problem(family, data, part.prior, LEVEL).solved(BAYES).numbers,
            column_names(family.parameters).index(column),
        )
        truth = truths[[int(name) for name in part.dataset.samples]]
        covered += [*(ends["lower"][:, at] <= truth) & (truth <= ends["upper"][:, at])]
    return covered


def _sampled() -> Iterator[Cell]:
    line = {"coefficient": [1, 2], "sd": 1e-4}
    for samples in [
        Samples("tiny noise", "gaussian", {"mean": 1e6, "sd": 1e-4}, 4, 300),
        Samples("shape 0.5", "gamma", {"shape": 0.5, "rate": 1e3}, 4, 200),
        Samples("tiny noise", "polynomial", line, 5, 200),
        Samples("correlation 0.999", "multivariate-gaussian", correlated(2, 0.999), 5, 120),
    ]:
        family, tuning = samples.family, Tuning(4, 1000, 400)
        fit = Problem(family, samples.data, samples.prior, LEVEL, tuning, samples.rng).solved(MCMC)
        yield from _parameters("MCMC interval, continuous", samples, fit, CONTINUOUS)
        converged = fit.status.equals("ok")
        yield share("MCMC converges under the default", samples.where, converged, at_least=0.97)
        if family.name in ("gaussian", "gamma"):
            yield _next_value("MCMC", samples, fit.predictive)
