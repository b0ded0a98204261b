"""Comparisons of library calls, which are timed inside one process once everything is imported."""

from collections.abc import Callable, Iterator
from functools import partial
from tempfile import TemporaryDirectory
from timeit import Timer
from typing import Any

import numpy as np
from hmmlearn.hmm import GaussianHMM
from scipy import stats
from scipy.spatial import KDTree
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.mixture import GaussianMixture

import workbench

type Timings = Iterator[tuple[str, float, str, float]]

RNG = np.random.default_rng(0)


def seconds(work: Callable[[], object]) -> float:
    timer = Timer(work)
    calls, _ = timer.autorange()
    return min(timer.repeat(3, calls)) / calls


def goodness_of_fit() -> Timings:
    for rows in (50, 1000):
        x = RNG.gamma(9, size=rows)
        for model, law, known in [("gaussian", stats.norm, {}), ("gamma", stats.gamma, {"loc": 0})]:
            theirs = partial(
                stats.goodness_of_fit, law, x, known_params=known, statistic="ks", n_mc_samples=9999
            )
            ours = partial(workbench.gof, x, model, resamples=9999)
            yield (
                f"`gof`, {model}, {rows:,} rows, 9,999 resamples",
                seconds(ours),
                "SciPy",
                seconds(theirs),
            )


def classifiers() -> Timings:
    for rows in (10**3, 10**6):
        y = RNG.integers(3, size=rows)
        x = RNG.normal(size=(rows, 10)) + y[:, None]
        for covariance, name, theirs in [
            ("shared", "LDA", LinearDiscriminantAnalysis()),
            ("separate", "QDA", QuadraticDiscriminantAnalysis()),
        ]:
            pair = workbench.BayesClassifier(method="ml", covariance=covariance), theirs
            for step, arguments in [("fit", (x, y)), ("predict", (x,))]:
                ours, other = (seconds(partial(getattr(each, step), *arguments)) for each in pair)
                yield f"`{step}`, {covariance} covariance, {rows:,} × 10", ours, name, other


def learning_curve() -> Timings:
    sizes, laws = (
        [10, 20, 30, 50, 100, 200, 300, 500, 1000, 2000],
        [stats.multivariate_normal([m, m]) for m in (0, 1)],
    )

    def with_scikit_learn() -> None:
        for _ in range(100):
            train, test = (
                np.stack([law.rvs(n, RNG) for law in laws], axis=1).reshape(-1, 2)
                for n in (1000, 500)
            )
            for n in sizes:
                fitted = QuadraticDiscriminantAnalysis().fit(train[:n], np.arange(n) % 2)
                logs, truth = fitted.predict_log_proba(test), np.arange(1000) % 2
                (logs.argmax(axis=1) != truth).mean(), logs[np.arange(1000), truth].mean()

    config: dict[str, Any] = {
        "kind": "classification",
        "sizes": sizes,
        "methods": ["ml"],
        "model": {"family": "multivariate-gaussian"},
        "classes": {name: {"mean": [m, m], "covariance": 1} for m, name in enumerate("AB")},
    }
    with TemporaryDirectory() as out:
        ours = seconds(partial(workbench.run, config, out, overwrite=True, report=False))
    yield "a learning curve of 1,000 fits", ours, "a loop over QDA", seconds(with_scikit_learn)


def hidden_variables() -> Timings:
    """The libraries get 10 starts, where the workbench tries 24, and a looser tolerance."""
    for rows in (300, 30_000):
        x = RNG.normal(size=(rows, 2)) + 3 * RNG.integers(3, size=(rows, 1))
        ours = partial(
            workbench.fit, x, "gaussian-mixture", options={"components": 3}, methods="ml"
        )
        theirs = partial(GaussianMixture(3, n_init=10, tol=1e-8, max_iter=5000).fit, x)
        yield f"mixture by EM, {rows:,} × 2", seconds(ours), "scikit-learn", seconds(theirs)

        x = RNG.normal(size=rows) + 3 * (np.cumsum(RNG.random(rows) < 0.1) % 2)

        def with_hmmlearn(x: Any = x) -> None:
            for seed in range(10):
                GaussianHMM(2, n_iter=5000, tol=1e-8 * len(x), random_state=seed).fit(x[:, None])

        ours = partial(workbench.fit, x, "hidden-markov", methods="ml")
        yield f"Baum–Welch, {rows:,} steps", seconds(ours), "hmmlearn", seconds(with_hmmlearn)


def densities() -> Timings:
    grid = np.linspace(-4, 4, 1000)
    for rows in (300, 100_000):
        x = RNG.normal(size=rows)
        for model, options, name, theirs in [
            ("parzen", {"width": "scott"}, "`gaussian_kde`", lambda x: stats.gaussian_kde(x)(grid)),
            (
                "nearest-neighbors",
                {},
                "`KDTree`",
                lambda x: KDTree(x[:, None]).query(grid[:, None], [round(len(x) ** 0.5)]),
            ),
            (
                "histogram",
                {},
                "`rv_histogram`",
                lambda x: stats.rv_histogram(np.histogram(x, "scott"), density=False).pdf(grid),
            ),
        ]:

            def ours(x: Any = x, model: str = model, options: Any = options) -> None:
                answer: Any = workbench.fit(x, model, options=options).density
                answer.predictive.pdf(grid)

            work = f"`{model}`, {rows:,} rows, at 1,000 points"
            yield work, seconds(ours), name, seconds(partial(theirs, x))
