"""Plain models against published answers, and against the families with closed forms."""

import numpy as np
import pymc as pm
import pytest
from scipy import special
from support import ERRORS, exact, three_ways
from written import coin, die, gaussian, in_a_model, logistic, schools

import workbench

LEVELS = np.array([0.005, 0.025, 0.25, 0.5, 0.75, 0.975, 0.995])
REFERENCE_DRAWS = 10_000


def assert_reference(answer, **reference):
    """posteriordb's means and sds have a Monte Carlo error of their own."""
    for name, (mean, sd) in reference.items():
        found = answer.parameters[name]
        error = np.hypot(sd / np.sqrt(REFERENCE_DRAWS), getattr(found, "mcse", 0))
        assert abs(found.estimate - mean) < ERRORS * error
        assert abs(found.sd - sd) < 2 * ERRORS * error


def test_kidiq_has_its_reference_posterior_and_least_squares(published):
    @in_a_model
    def kidiq(kid_score, mom_iq):
        line = pm.Flat("a") + pm.Flat("b") * mom_iq
        pm.Normal("score", line, pm.HalfCauchy("sigma", 2.5), observed=kid_score)

    result = three_ways(published / "kidiq.csv", kidiq)
    for answer in (result.bayes, result.mcmc):
        assert_reference(answer, a=(25.92, 5.97), b=(0.6086, 0.0590), sigma=(18.276, 0.624))
    y, x = np.loadtxt(published / "kidiq.csv", delimiter=",", skiprows=1).T
    slope, intercept = np.polyfit(x, y, 1)
    found = [each.estimate for each in result.ml.parameters.values()]
    assert found == pytest.approx([intercept, slope, np.std(y - intercept - slope * x)], 1e-7)
    assert np.isnan(result.bayes.log_evidence)


def test_the_eight_schools_are_sampled_though_ml_is_undefined(published):
    result = workbench.fit(published / "eight_schools.csv", schools)
    assert (result.ml.status, result.bayes, result.mcmc.status) == ("undefined", None, "ok")
    assert "does not identify mu, tau, z[0]" in result.ml.reason
    assert list(result.mcmc.parameters) == ["mu", "tau", *(f"z[{at}]" for at in range(8))]
    assert_reference(result.mcmc, mu=(4.41, 3.31), tau=(3.60, 3.20))


def test_mtcars_has_glms_estimates_and_standard_errors(published):
    result = three_ways(published / "mtcars_am.csv", logistic)
    a, b = result.ml.parameters.values()
    assert (a.estimate, b.estimate) == pytest.approx((12.04037, -4.02397), abs=1e-5)
    errors = [(each.upper - each.lower) / 2 / special.ndtri(0.975) for each in (a, b)]
    assert errors == pytest.approx([4.510, 1.437], abs=1e-3)
    assert result.ml.log_likelihood == pytest.approx(-9.588042, abs=1e-6)


def test_the_censored_weibull_has_gehans_estimates(published):
    result = three_ways(
        published / "gehan.csv", "censored-weibull", bind={"event": "cens"}, where={"treat": "6-MP"}
    )
    assert result.ml.parameters["shape"].estimate == pytest.approx(1.35373, abs=1e-5)
    assert result.ml.parameters["scale"].estimate == pytest.approx(33.765, abs=1e-3)
    assert result.ml.predictive.sf(33.765) == pytest.approx(np.exp(-1), abs=1e-4)


@pytest.mark.parametrize(
    ("function", "family", "prior", "data"),
    [
        (gaussian, "gaussian", {"mean": 1, "kappa": 0.5, "alpha": 2, "beta": 3}, [4.1, 0.3, 2.2]),
        (coin, "beta-bernoulli", {"alpha": 0.5, "beta": 0.5}, [1, 0, 0, 1, 0, 0, 0, 0, 0, 0]),
        (die, "dirichlet-multinomial", {"alpha": 1}, list("aaaaaabbbcd")),
    ],
)
def test_a_conjugate_model_gives_its_closed_forms(function, family, prior, data):
    plain, closed = exact(data, function), exact(data, family, prior=prior)
    assert plain.ml.parameters.keys() == closed.ml.parameters.keys()
    for name, wanted in closed.ml.parameters.items():
        assert plain.ml.parameters[name].estimate == pytest.approx(wanted.estimate, rel=1e-6)
        found, law = plain.bayes.posterior[name], closed.bayes.posterior[name]
        assert np.abs(found.ppf(LEVELS) - law.ppf(LEVELS)).max() < 1e-3 * law.std()
        assert found.mean() == pytest.approx(law.mean(), abs=1e-4 * law.std())
    assert plain.bayes.log_evidence == pytest.approx(closed.bayes.log_evidence, abs=1e-5)
    points = np.array([0.0, 1.0])
    assert plain.bayes.predictive.pdf(points) == pytest.approx(
        closed.bayes.predictive.pdf(points), rel=1e-3
    )
    for measure in ("total_variation", "outside_99"):
        found, wanted = (getattr(each.agreement, measure) for each in (plain, closed))
        assert found == pytest.approx(wanted, abs=1e-3)


def test_ml_ranks_groups_by_their_wald_errors():
    counts = {"A": {"1": 30, "0": 70}, "B": {"1": 45, "0": 75}}
    decision = workbench.fit(model=coin, counts=counts, methods="ml").decision
    gap, error = 0.375 - 0.3, np.hypot(np.sqrt(0.3 * 0.7 / 100), np.sqrt(0.375 * 0.625 / 120))
    best = decision.methods["ml"]["B"].probability_best
    assert best == pytest.approx(special.ndtr(gap / error), abs=1e-4)
