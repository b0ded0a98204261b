import numpy as np
import pytest
from scipy import stats
from support import ERRORS, rows

import workbench
from workbench.classifier.sources import REFERENCE_ROWS, class_counts

COVARIANCE = [[2, 0.6], [0.6, 1]]
CLASSES = {
    "A": {"mean": [0, 0], "covariance": COVARIANCE},
    "B": {"mean": [1, -1], "covariance": COVARIANCE},
}
DISTANCE = np.sqrt([1, -1] @ np.linalg.solve(COVARIANCE, [1, -1]))
REFERENCE_ERROR = ERRORS * 0.15 / np.sqrt(REFERENCE_ROWS)


def learn(covariance="shared", **changes):
    model = {"family": "multivariate-gaussian", "options": {"covariance": covariance}}
    table = {
        "kind": "classification",
        "sizes": [10, 20_000],
        "replicates": 20,
        "model": model,
        "classes": CLASSES,
    }
    return workbench.run(
        {k: v for k, v in (table | changes).items() if v is not None}, "out", jobs=1, report=False
    )


def floors(results):
    return [curve.values[0] for curve in results.manifest.cases[0].theory]


def test_two_gaussians_reach_the_bayes_error():
    results = learn()
    assert floors(results) == pytest.approx([stats.norm.cdf(-DISTANCE / 2)], abs=REFERENCE_ERROR)
    for method in ("ml", "bayes"):
        assert rows(results, method, "error")["mean"][20_000] == pytest.approx(
            stats.norm.cdf(-DISTANCE / 2), abs=REFERENCE_ERROR
        )


def test_model_error_of_ignoring_the_correlation():
    direction = np.array([1, -1]) / np.diag(COVARIANCE)
    naive = stats.norm.cdf(-(direction @ [1, -1]) / 2 / np.sqrt(direction @ COVARIANCE @ direction))
    results = learn("diagonal")
    bayes_error, with_model_error = floors(results)
    assert with_model_error - bayes_error == pytest.approx(
        naive - stats.norm.cdf(-DISTANCE / 2), abs=2e-4
    )
    assert abs(rows(results, "ml", "estimation_error")["mean"][20_000]) < 5e-4


def test_a_learning_curve_matches_the_exact_error_of_each_rule():
    """With a shared variance, the plug-in's boundary is the midpoint of the two means."""
    classes = {"A": {"mean": 0, "sd": 1}, "B": {"mean": 2, "sd": 1}}
    results = learn(
        model={"family": "gaussian", "options": {"covariance": "shared"}},
        classes=classes,
        sizes=[6],
        replicates=2000,
    )
    a, b = np.random.default_rng(0).normal([[0], [2]], 3**-0.5, (2, 10**6))
    errors = (stats.norm.sf((a + b) / 2) + stats.norm.cdf((a + b) / 2 - 2)) / 2
    table = rows(results, "ml", "error")
    assert table["mean"][6] == pytest.approx(
        np.where(b > a, errors, 1 - errors).mean(), abs=ERRORS * table["mcse"][6] + REFERENCE_ERROR
    )


def test_singular_plug_ins_are_counted():
    results = learn("separate", sizes=[4, 6])
    assert list(rows(results, "ml", "error")["undefined"]) == [20, 0]
    assert list(rows(results, "bayes", "error")["undefined"]) == [0, 0]


def test_a_file_with_its_test_rows(published):
    data = {
        "file": published / "rpz_trn_200.csv",
        "test": published / "rpz_tst.csv",
        "label": "letter",
        "column": "x",
    }
    results = learn(
        model={"family": "gaussian"}, classes=None, data=data, sizes=[200], replicates=2
    )
    assert rows(results, "ml", "error")["mean"][200] == pytest.approx(0.070)


def test_class_counts_are_nested():
    counts = np.array([class_counts(np.array([0.55, 0.3, 0.1, 0.05]), n) for n in range(300)])
    assert (counts.sum(axis=1) == np.arange(300)).all()
    assert (np.diff(counts, axis=0) >= 0).all()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"classes": None}, "either"),
        ({"sizes": [1]}, "no example"),
        ({"classifier": {"features": 3}}, "only 2"),
        ({"classes": CLASSES | {"C": {"mean": [0, 0, 0], "covariance": 1}}}, "different numbers"),
        ({"classes": None, "data": {"file": "sklearn:iris", "label": "target"}}, "Lower them"),
    ],
)
def test_bad_configs(changes, message):
    with pytest.raises(workbench.InputError, match=message):
        learn(**changes)
