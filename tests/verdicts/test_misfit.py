"""`fit` names a misfit's cause, and says what it does to the interval."""

import re
from itertools import combinations

import numpy as np
import pytest
from scipy import signal, stats
from support import ERRORS, exact

from workbench.verdicts.adequacy import dispersion
from workbench.verdicts.adequacy.curvature import find_bend
from workbench.verdicts.adequacy.row_order import neighbours


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def claimed_coverage(result):
    return int(re.search(r"covers about (\d+)%", result.misfit)[1]) / 100


def test_dependent_rows_and_the_coverage_that_they_leave(rng):
    series = signal.lfilter([1], [1, -0.8], rng.normal(size=(1000, 2000)))
    result = exact(series[0])
    assert result.misfit_causes == ["dependence"]
    assert "Warning: the rows may not be independent" in repr(result)
    covered = abs(series.mean(axis=1)) < 1.96 * stats.sem(series, axis=1)
    assert claimed_coverage(result) == pytest.approx(covered.mean(), abs=0.08)


def test_alternating_rows_make_the_interval_too_wide(rng):
    assert "too wide" in exact(signal.lfilter([1], [1, 0.7], rng.normal(size=300))).misfit


@pytest.mark.parametrize(
    ("values", "model"),
    [
        ([1] * 30 + [0] * 70, "beta-bernoulli"),
        (["b"] * 20 + ["c"] * 9 + ["a"] * 30, "dirichlet-multinomial"),
        (stats.norm.ppf(np.arange(1, 50) / 50), "gaussian"),
    ],
)
def test_a_sorted_file_gets_a_note_and_no_warning(values, model):
    result = exact(values, model)
    assert result.misfit_causes == ["sorted"]
    assert "The rows are sorted" in repr(result)
    assert "Warning" not in repr(result)


def test_counts_have_no_order():
    assert exact(model="beta-bernoulli", counts={"yes": 30, "no": 70}).misfit is None


def test_a_file_sorted_by_one_column_says_which(rng):
    rows = rng.normal(size=(200, 2)) + 2 * rng.normal(size=(200, 1))
    rows = rows[rows[:, 1].argsort()]
    result = exact({"a": rows[:, 0], "b": rows[:, 1]}, "multivariate-gaussian")
    assert result.misfit.startswith("In column b: The rows are sorted")


def test_the_runs_test_matches_enumeration():
    orders = [np.isin(np.arange(12), ones) * 1.0 for ones in combinations(range(12), 3)]
    runs = np.array([(np.diff(each, prepend=0) == 1).sum() for each in orders])
    together = np.isin(np.arange(12), [4, 5, 6]) * 1.0
    assert neighbours(together).p_value == pytest.approx((runs == 1).mean())


def test_overdispersed_counts_and_the_coverage_that_they_leave(rng):
    counts = rng.negative_binomial(4, 0.5, (1000, 2000))
    result = exact(counts[0], "gamma-poisson")
    assert result.misfit_causes[0] == "overdispersion"
    covered = abs(counts.mean(axis=1) - 4) < 1.96 * np.sqrt(4 / 2000)
    assert claimed_coverage(result) == pytest.approx(covered.mean(), abs=0.05)


def test_unequal_batches_and_the_coverage_that_they_leave(rng):
    trials = rng.integers(5, 200, 300)
    wins = rng.binomial(trials, rng.beta(5, 20, (1000, 300)))
    table = {"k": wins[0], "n": trials}
    result = exact(table, "beta-bernoulli", successes="k", trials="n")
    assert result.misfit_causes == ["overdispersion"]
    covered = abs(wins.sum(axis=1) / trials.sum() - 0.2) < 1.96 * np.sqrt(0.16 / trials.sum())
    assert claimed_coverage(result) == pytest.approx(covered.mean(), abs=0.08)
    assert result.update(table).misfit_causes == ["overdispersion"]


@pytest.mark.parametrize(("rate", "sigma"), [(0.3, 0), (0.3, 2), (0.002, 2)])
def test_batches_of_one_rate_keep_the_level(rng, rate, sigma):
    trials = np.ceil(rng.lognormal(3, sigma, 30))
    wins = rng.binomial(trials.astype(int), rate, (3000, 30))
    alarms = [dispersion.of_batches(each, trials).p_value < 0.007 for each in wins if each.any()]
    assert np.mean(alarms) < 0.007 + ERRORS * np.sqrt(0.007 / len(alarms))


@pytest.mark.parametrize("power", [2, 3])
def test_curvature_names_the_degree_that_is_missing(rng, power):
    x = np.linspace(-1, 1, 80)
    table = {"x": x, "y": rng.normal(x**power, 0.05)}
    result = exact(table, "polynomial", x="x", y="y", options={"degree": 1})
    assert result.misfit_causes == ["curvature"]
    assert f"degree {power}" in result.misfit


def test_a_bend_is_judged_by_the_f_test(rng):
    x, y = rng.normal(size=(2, 30))
    line, cubic = (np.polyfit(x, y, degree, full=True)[1][0] for degree in (1, 3))
    expected = stats.f(2, 26).sf((line - cubic) / 2 / (cubic / 26))
    assert find_bend(x, y, np.ones(30), 1).p_value == pytest.approx(expected)


def test_a_long_file_warns_only_of_what_matters(rng):
    noise = rng.normal(size=300_000)
    assert exact(signal.lfilter([1], [1, -0.04], noise)).misfit is None
    assert exact(signal.lfilter([1], [1, -0.3], noise)).misfit_causes == ["dependence"]
