"""Under a right model and the default prior, Bayes predicts no worse than ML."""

from collections.abc import Callable, Iterator
from itertools import product
from typing import Any

import numpy as np
from scipy.special import rel_entr

from audit.cells import Cell
from audit.simulating import LEVEL, Samples, category_truths, correlated, seeded, sticky_chain
from workbench.classifier.training import Recipe, class_model, train
from workbench.commands.inputs.catalogue import Catalogue
from workbench.core import Array, Categorical, Regression, Transitions, quietly
from workbench.core.grouped import Examples

TEST_POINTS = 200
MOST_EXTRA_ERROR = 0.01
"""The two methods draw slightly different boundaries, and either may be the luckier."""

type ClassDraw = Callable[[np.random.Generator, tuple[int, int]], list[Array]]


def cells(quick: bool) -> Iterator[Cell]:
    for samples in _samples(quick):
        estimate = samples.family.max_likelihood(samples.data, LEVEL)
        laws = (
            samples.family.predictive(samples.posterior()),
            samples.family.distribution(estimate.values),
        )
        yield _ratio("Bayes's KL divergence over ML's", samples.where, *_divergences(samples, laws))
    yield from _classifiers(quick)


def _ratio(claim: str, where: str, bayes: Array, ml: Array) -> Cell:
    """Of the mean losses. ML's is infinite if it ever calls a possible outcome impossible."""
    if np.isfinite(bayes).all() and not np.isfinite(ml).all():
        return Cell(claim, where, 0, 0, at_most=1, is_share=False)
    ratio = bayes.mean() / ml.mean()
    error = (bayes - ratio * ml).std() / np.sqrt(len(ml)) / ml.mean()
    return Cell(claim, where, ratio, error, at_most=1, is_share=False)


@quietly
def _divergences(samples: Samples, laws: tuple[Any, ...]) -> list[Array]:
    """Exact over labels, and otherwise from the same test points for each law."""
    truth: Any = samples.law
    if isinstance(truth, Categorical):
        outcomes = np.arange(len(truth.labels))[:, None]
        return [rel_entr(truth.pdf(outcomes), law.pdf(outcomes)).sum(axis=0) for law in laws]
    if isinstance(truth, Transitions):
        rows = [rel_entr(truth.matrix, law.matrix).sum(axis=-1) for law in laws]
        return [np.vecdot(truth.stationary, each) for each in rows]
    if isinstance(truth, Regression):
        x = samples.rng.uniform(*truth.span, (TEST_POINTS, samples.count))
        truth, laws = truth.at(x), tuple(law.at(x) for law in laws)
        points = truth.rvs(random_state=samples.rng)
    else:
        points = truth.rvs(TEST_POINTS, samples.rng)
    return [(truth.logpdf(points) - law.logpdf(points)).mean(axis=0) for law in laws]


def _samples(quick: bool) -> Iterator[Samples]:
    count = 200 if quick else 1000
    for n in (8, 100) if quick else (5, 8, 20, 100, 500):
        yield Samples("tiny noise", "gaussian", {"mean": 1e6, "sd": 1e-4}, n, count)
        yield Samples("rate 1e-6", "gamma-exponential", {"rate": 1e-6}, n, count)
        for rate in (0.02, 30):
            yield Samples(f"rate {rate}", "gamma-poisson", {"rate": rate}, n, count)
        for p in (0.02, 0.5):
            yield Samples(f"p = {p}", "beta-bernoulli", {"p": p}, n, 10 * count)
        for shape in (0.1, 4):
            yield Samples(f"shape {shape}", "gamma", {"shape": shape, "rate": 1e3}, n, count // 5)
        for degree, sd in [(1, 1e-6), (1, 50), (5, 0.3)]:
            truth = {"coefficient": [0.5, -1, 2, 0, 0, 0][: degree + 1], "sd": sd}
            where, options = f"degree {degree}, sd {sd:g}", {"degree": degree}
            yield Samples(where, "polynomial", truth, n + degree, count, options=options)
        for columns, correlation in product((2, 10), (0.999,) if quick else (0, 0.99, 0.999)):
            where, truth = (
                f"{columns} columns, correlation {correlation}",
                correlated(columns, correlation),
            )
            yield Samples(where, "multivariate-gaussian", truth, n + columns, count // 2)
    for size, per_category in product((3, 10, 30) if quick else (3, 10, 11, 30, 100), (3, 100)):
        for name, p in category_truths(size).items():
            where, n = f"{size} categories, {name}", size * per_category
            yield Samples(where, "dirichlet-multinomial", {"p": p.tolist()}, n, count)
    for states, n in [(3, 300)] if quick else [(3, 300), (12, 300), (12, 5000)]:
        yield Samples(f"{states} states", "markov-chain", sticky_chain(states), n, count // 5)


def _near_duplicates(features: int, sds: tuple[float, float]) -> ClassDraw:
    """The classes differ only in how closely the last feature follows the first."""

    def draw(rng: np.random.Generator, shape: tuple[int, int]) -> list[Array]:
        classes = rng.normal(size=(2, *shape, features))
        classes[..., -1] = classes[..., 0] + classes[..., -1] * np.reshape(sds, (2, 1, 1))
        return list(classes)

    return draw


def _shifted(features: int, correlation: float, stretch: float = 1) -> ClassDraw:
    """Two standard deviations apart in the thinnest direction; the second may be wider."""
    root = np.linalg.cholesky(correlated(features, correlation)["covariance"])

    def draw(rng: np.random.Generator, shape: tuple[int, int]) -> list[Array]:
        first, second = rng.normal(size=(2, *shape, features))
        second[..., -1] += 2
        return [first @ root.T, stretch * second @ root.T]

    return draw


def _waits(rng: np.random.Generator, shape: tuple[int, int]) -> list[Array]:
    return [scale * rng.gamma(4, size=(*shape, 2)) for scale in (1, 2)]


def _classifiers(quick: bool) -> Iterator[Cell]:
    gaussian = "multivariate-gaussian"
    problems: list[tuple[str, str, dict[str, str], int, ClassDraw]] = [
        ("near-duplicate features", gaussian, {}, 2, _near_duplicates(2, (0.02, 0.1))),
        ("near-duplicates among 8", gaussian, {}, 8, _near_duplicates(8, (1e-4, 1e-3))),
        ("correlation 0.999, shared", gaussian, {"covariance": "shared"}, 5, _shifted(5, 0.999)),
    ]
    if not quick:
        problems += [
            ("no correlation", gaussian, {}, 5, _shifted(5, 0)),
            ("correlation 0.999", gaussian, {}, 5, _shifted(5, 0.999)),
            ("scales 1 and 1,000", gaussian, {}, 2, _shifted(2, 0.9, 1000)),
            (
                "scales 1 and 30, diagonal",
                gaussian,
                {"covariance": "diagonal"},
                3,
                _shifted(3, 0, 30),
            ),
            ("one feature", "gaussian", {}, 1, _shifted(1, 0, 1.5)),
            ("naive Bayes", "gamma", {}, 2, _waits),
        ]
    for (name, family, options, features, draw), extra in product(
        problems, (8, 98) if quick else (3, 8, 20, 98)
    ):
        model = class_model(Catalogue().family(family), [()] * features, {}, options)
        where = f"{family}, {name}, {features + extra} rows a class"
        rng, fits = seeded(where), 60 if quick or family == "gamma" else 300
        classes = [Examples.of(rows) for rows in draw(rng, (fits, features + extra))]
        x = np.concatenate(draw(rng, (TEST_POINTS, fits)))
        labels = np.arange(2).repeat(TEST_POINTS)
        bayes, ml = (
            train(Recipe(model, method, model.read_prior(None)), classes, rng).log_probabilities(x)[
                np.arange(len(x)), :, labels
            ]
            for method in ("bayes", "ml")
        )
        extra_error = (bayes < np.log(0.5)).mean(axis=0) - (ml < np.log(0.5)).mean(axis=0)
        error = extra_error.std() / np.sqrt(fits)
        claim, bound = "Bayes classifier's error less ML's", MOST_EXTRA_ERROR
        if extra < 8:
            claim, bound = f"{claim}, with 3 rows more than features", 1
        yield Cell(claim, where, extra_error.mean(), error, at_most=bound)
        extra_loss = (ml - bayes).mean(axis=0).clip(-1e6)
        claim, error = "Bayes classifier's log loss less ML's", extra_loss.std() / np.sqrt(fits)
        yield Cell(claim, where, extra_loss.mean(), error, at_most=0.01, is_share=False)
        # Of the decisions made with 95% confidence, at least about that share should be right.
        sure = np.abs(np.exp(bayes) - 0.5) >= LEVEL - 0.5
        if sure.any(axis=0).sum() >= 30:
            right, made = (sure & (bayes > np.log(0.5))).sum(axis=0), sure.sum(axis=0)
            pooled = right.sum() / made.sum()
            error = (right - pooled * made).std() / np.sqrt(fits) / made.mean()
            claim, bound = "Bayes classifier is right when 95% sure", 0.92
            if extra < 20:
                claim, bound = f"{claim}, with under 20 rows more than features", 0
            yield Cell(claim, where, pooled, error, at_least=bound)
