"""Models that observe a function of a column, and not the column itself."""

import numpy as np
import pymc as pm
import pytest
from scipy import stats
from support import ERRORS, rows
from written import in_a_model

import workbench
from workbench.core import InputError
from workbench.programs.kind import kind_of
from workbench.programs.simulation import example_tables

Y = np.exp(stats.norm(3, 0.5).ppf(np.linspace(0.03, 0.97, 12)))


def observing(change):
    @in_a_model
    def level(y):
        pm.Normal("y", pm.Flat("mean"), 1, observed=change(y))

    return level


def run(family, **table):
    table = {"model": {"family": family}, "sizes": [12], "methods": ["ml"]} | table
    return workbench.run(table, "out", jobs=1, report=False)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (np.asarray, "y"),
        (np.log, "log(y)"),
        (lambda y: np.log(y) / np.log(10), "log10(y)"),
        (lambda y: np.log(y + 1), "log(1 + y)"),
        (lambda y: (y - 20) / 10, "0.1 × y − 2"),
        (lambda y: 3 - y**0.5, "−sqrt(y) + 3"),
        (lambda y: (y - y.mean()) / y.std(), "transformed y"),
        (np.tanh, "transformed y"),
    ],
)
def test_a_prediction_says_which_scale_it_is_on(change, words):
    result = workbench.fit({"y": Y}, observing(change), methods="ml", above=[2])
    chance = stats.norm(change(Y).mean()).sf(2)
    assert result.tails[0].probability["ml"] == pytest.approx(chance, rel=1e-6)
    assert result.prediction.of == words
    text = " ".join(str(result).split())
    assert f"The chance that the next value of {words} is above 2" in text
    assert "mean of" not in text, "the name of a user's parameter is no claim about a column"


def test_the_figure_draws_the_data_on_the_models_scale():
    (ax,) = workbench.fit({"y": Y}, observing(np.log), methods="ml").plot("predictive").axes
    assert ax.get_xlabel() == "log(y)"
    assert any(np.array_equal(line.get_xdata(), np.log(Y)) for line in ax.lines)


def test_a_study_of_logarithms_has_the_normals_theory():
    results = run(observing(np.log), truth={"mean": 3}, replicates=100)
    for measure, name, wanted in [
        ("estimate", "mean", 3),
        ("squared_error", "mean", 1 / 12),
        ("kl", "", 1 / 24),
    ]:
        found = rows(results, "ml", measure, name).loc[12]
        assert found["mean"] == pytest.approx(wanted, abs=ERRORS * found["mcse"])


def test_ratings_from_one_are_simulated_as_whole_numbers():
    given = []

    @in_a_model
    def ratings(stars):
        given.append(stars)
        pm.Binomial("rating", 4, pm.Beta("p", 1, 1), observed=stars - 1)

    run(ratings, truth={"p": 0.5}, sizes=[300], replicates=1)
    assert given[-1].dtype.kind == "i"
    assert set(given[-1]) == {1, 2, 3, 4, 5}


@pytest.mark.parametrize(
    ("change", "truth", "words"),
    [
        (np.sqrt, {"mean": 0}, "no y was found that gives those values"),
        (np.log, {"mean": 800}, "no y was found that gives those values"),
        (lambda y: y - y.mean(), {"mean": 0}, "not one of its arguments"),
        (np.log, {"scipy": "lognorm", "s": 1}, "observes that column as it stands"),
    ],
)
def test_values_that_cannot_be_turned_back_are_refused(change, truth, words):
    with pytest.raises(InputError, match=words):
        run(observing(change), truth=truth, replicates=2)


def test_an_outcome_is_told_from_a_design_with_the_same_values():
    @in_a_model
    def line(x, y):
        pm.Normal("seen", pm.Normal("slope") * x, observed=y)

    assert list(example_tables(kind_of(line).function)["design"]) == ["x"]


def test_a_single_total_is_fitted_and_reported():
    with pm.Model() as model:
        pm.Binomial("heads", 20, pm.Beta("p", 1, 1), observed=6)
    result = workbench.fit(model=model, methods="ml,bayes", out="out")
    assert result.bayes.posterior["p"].cdf(0.3) == pytest.approx(stats.beta(7, 15).cdf(0.3), 1e-3)
    (ax,) = result.plot("ppc").axes
    seen = next(line for line in ax.lines if line.get_label() == "the data")
    assert seen.get_xdata() @ seen.get_ydata() == 6
