"""Comparisons of library calls, which are timed inside one process once everything is imported."""

from collections.abc import Iterator
from functools import partial
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from scipy import stats
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis

import workbench

from .timing import seconds

type Timings = Iterator[tuple[str, float, str, float]]

RNG = np.random.default_rng(0)


def classifiers(sizes: tuple[int, ...] = (10**3, 10**6)) -> Timings:
    for rows in sizes:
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
    sizes = [10, 20, 30, 50, 100, 200, 300, 500, 1000, 2000]
    laws = [stats.multivariate_normal([m, m]) for m in (0, 1)]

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
