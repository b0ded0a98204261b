"""How often the interval that `classify` gives holds the classifier's error on new rows."""

from collections.abc import Iterator

import numpy as np
from scipy import stats

import workbench
from audit.cells import Cell, share
from workbench.classifier.error_rate import error_interval
from workbench.core import Array

BY_FOLDS = "The cross-validated error's 95% interval covers"
ON_TEST = "The test error's 95% interval covers"
NEW_ROWS = 4000

CASES = [
    # rows, features, the distance between the classes' means, covariance, method
    (40, 2, 0, "shared", "ml"),
    (40, 2, 1, "separate", "bayes"),
    (40, 15, 3, "separate", "ml"),
    (200, 2, 0, "shared", "ml"),
    (40, 2, 4, "shared", "bayes"),
]


def two_classes(
    rng: np.random.Generator, rows: int, features: int, distance: float
) -> tuple[Array, Array]:
    x, classes = rng.normal(size=(rows, features)), np.arange(rows) % 2
    x[:, 0] += distance * classes
    return x, classes.astype(str)


def covers(
    rng: np.random.Generator, rows: int, features: int, distance: float, shape: str, method: str
) -> bool:
    """Of the classifier trained on every row, which asks more than the interval claims."""
    x, classes = two_classes(rng, rows, features, distance)
    table = {f"x{at}": column for at, column in enumerate(x.T)} | {"class": classes}
    found = workbench.classify(
        table, "class", "multivariate-gaussian", methods=method, options={"covariance": shape}
    )[method]
    new, truth = two_classes(rng, NEW_ROWS, features, distance)
    return found.lower <= np.mean(found.classifier.predict(new) != truth) <= found.upper


def cells(quick: bool) -> Iterator[Cell]:
    rng = np.random.default_rng(13)
    for case in CASES[:3] if quick else CASES:
        where = "n = {}, {} features, classes {} sd apart, {} covariance, {}".format(*case)
        covered = [covers(rng, *case) for _ in range(30 if quick else 300)]
        yield share(BY_FOLDS, where, covered, at_least=0.95)
    rates = np.geomspace(1e-4, 0.5, 500)[:, None]
    for rows in (10, 40) if quick else (10, 40, 300):
        errors = np.arange(rows + 1)
        lower, upper = np.transpose(
            [error_interval(each, rows, 0.95, cross_validated=False) for each in errors]
        )
        chances = stats.binom.pmf(errors, rows, rates) * ((lower <= rates) & (rates <= upper))
        where = f"{rows} test rows, at the worst error rate, by enumeration"
        yield Cell(ON_TEST, where, chances.sum(axis=1).min(), 0, at_least=0.95)
