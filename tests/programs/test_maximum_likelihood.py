"""What the search says of likelihoods that have no ordinary peak."""

import numpy as np
import pymc as pm
import pytest
from support import estimates, exact
from written import coin, gaussian, in_a_model, logistic

import workbench

RNG = np.random.default_rng(0)


def ml(data, model):
    return workbench.fit(data, model, methods="ml").ml


def test_separation_is_a_boundary_and_bayes_goes_on():
    result = exact({"wt": np.arange(10.0), "am": np.arange(10) > 4}, logistic)
    assert (result.ml.status, result.bayes.status) == ("boundary", "ok")
    assert estimates(result.ml, "") == [-np.inf, np.inf]
    assert "separated" in result.ml.reason
    assert result.ml.log_likelihood == pytest.approx(0, abs=1e-9)
    assert not result.agreement.agree


def test_partial_separation_keeps_the_estimate_that_exists():
    found = ml({"wt": [0] * 5 + [1] * 5, "am": [0, 0, 1, 1, 1] + [1] * 5}, logistic)
    assert found.status == "boundary"
    assert estimates(found, "") == pytest.approx([np.log(3 / 2), np.inf])


@pytest.mark.parametrize(
    ("model", "data", "limits"),
    [(coin, [0] * 10, [0]), (coin, [1] * 10, [1]), (gaussian, [2.5] * 3, [0, 2.5, 0])],
)
def test_an_estimate_at_the_edge_is_given_as_its_limit(model, data, limits):
    found = ml(data, model)
    assert (found.status, estimates(found, "")) == ("boundary", pytest.approx(limits, abs=0))
    assert found.log_likelihood == (0 if model is coin else np.inf)


def test_the_prior_has_no_part_in_the_estimate():
    found = workbench.fit([1] * 3 + [0] * 7, coin, methods="ml", prior={"alpha": 500}).ml
    assert estimates(found, "p") == pytest.approx([0.3], abs=1e-8)


def test_units_and_offsets_change_nothing():
    x, y = RNG.normal(size=10), np.array([0, 1, 0, 0, 1, 1, 0, 1, 1, 0])
    slopes = [ml({"wt": wt, "am": y}, logistic).parameters["b"] for wt in (x, 1e6 * x + 1e9)]
    assert 1e6 * slopes[1].estimate == pytest.approx(slopes[0].estimate, rel=1e-6)
    assert 1e6 * slopes[1].upper == pytest.approx(slopes[0].upper, rel=1e-6)


def test_a_constant_column_leaves_its_coefficients_unidentified():
    result = exact({"wt": [2.5] * 10, "am": [0, 1] * 5}, logistic)
    assert (result.ml.status, result.bayes.status) == ("undefined", "ok")
    assert "does not identify a, b" in result.ml.reason


def test_a_hierarchys_top_level_is_named():
    @in_a_model
    def centred(y):
        pm.Normal("y", pm.Normal("theta", pm.Normal("mu"), shape=3), observed=y)

    assert "does not involve mu" in ml([1.0, 2, 4], centred).reason


def test_the_higher_of_two_far_peaks_is_found_and_twins_are_undefined():
    @in_a_model
    def location(x):
        pm.StudentT("x", nu=3, mu=pm.Normal("mu", 0, 1000), observed=x)

    result = exact([0, 1.5, 100, 101], location)
    grid = np.linspace(-100, 200, 30_001)
    terms = (3 + (grid[:, None] - [0, 1.5, 100, 101]) ** 2) ** -2
    best = grid[terms.prod(axis=1).argmax()]
    assert estimates(result.ml, "mu") == pytest.approx([best], abs=0.01)
    density = terms.prod(axis=1) * np.exp(-((grid / 1000) ** 2) / 2)
    share = density[grid < 50].sum() / density.sum()
    assert result.bayes.posterior.cdf(50) == pytest.approx(share, abs=1e-4)
    assert "equally high peaks" in ml([0.5, 1.5, 100.5, 101.5], location).reason


def test_a_peak_with_a_kink_has_its_estimate_and_no_interval():
    @in_a_model
    def laplace(x):
        pm.Laplace("x", pm.Normal("m", 0, 10), 1, observed=x)

    x = RNG.normal(size=11)
    found = ml(x, laplace).parameters["m"]
    assert found.estimate == pytest.approx(np.median(x), abs=1e-6)
    assert np.isnan(found.lower)
