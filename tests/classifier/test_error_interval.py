"""The interval that `classify` puts about an error."""

import numpy as np
import pytest
from scipy import stats

import workbench


def table(rows, seed):
    classes = np.arange(rows) % 2
    return {"x": np.random.default_rng(seed).normal(classes), "class": classes}


def test_a_test_error_has_the_exact_binomial_interval():
    result = workbench.classify(table(40, 0), "class", "gaussian", test=table(60, 1), level=0.9)
    found = result["ml"]
    exact = stats.binomtest(round(found.error * 60), 60).proportion_ci(0.9)
    assert (found.lower, found.upper) == pytest.approx(tuple(exact))
    assert "From 60 scored rows" in repr(result)


def test_cross_validated_rows_count_for_half():
    result = workbench.classify(table(40, 0), "class", "gaussian", folds=5)
    wrong = result["ml"].error * 20
    assert result["ml"].lower == pytest.approx(stats.beta(wrong, 21 - wrong).ppf(0.025))
    assert "trained on 80% of the rows" in " ".join(repr(result).split())


def test_no_errors_leave_room_for_some():
    apart = {"x": [0, 1, 2, 50, 51, 52], "class": list("AAABBB")}
    found = workbench.classify(apart, "class", "gaussian", test=apart)["ml"]
    assert (found.lower, found.upper) == pytest.approx((0, 1 - 0.025 ** (1 / 6)))
