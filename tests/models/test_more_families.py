import math

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pytest import approx
from scipy import integrate, special, stats
from support import exact, three_ways

import workbench

RNG = np.random.default_rng(0)
MIXED = RNG.multivariate_normal([1, 2, 3], [[1, 0.8, 0], [0.8, 1, -0.3], [0, -0.3, 1]], 40)


def test_groundbeef(published):
    result = three_ways(published / "groundbeef.csv", "gamma")
    assert result.ml.parameters["shape"].estimate == approx(4.00834, abs=5e-6)
    assert result.ml.log_likelihood == approx(-1253.625, abs=5e-4)
    weak = exact(published / "groundbeef.csv", "gamma", prior="weak")
    assert weak.prior["empirical"]
    assert "empirical log evidence" in repr(weak)


def test_alofi(published):
    ml = three_ways(published / "alofi_rain.csv", "markov-chain", column="rain").ml
    first_row = [ml.parameters[f"transition[0,{to}]"].estimate for to in ("0", "1-5", "6+")]
    assert first_row == approx([0.6605839, 0.2299270, 0.1094891], abs=5e-8)


@pytest.mark.parametrize("name", ["shape", "rate"])
def test_draws_from_a_gamma_marginal_follow_it_on_three_rows(name):
    marginal = exact([2.0, 3.5, 9.0], "gamma").bayes.posterior[name]
    places = marginal.cdf(marginal.rvs(2 * 10**6, random_state=0))
    assert stats.kstest(places, "uniform").pvalue > 1e-4


@pytest.mark.parametrize("x", [[2.0, 3.5, 9.0], stats.gamma(0.3).rvs(25, 1)])
def test_gamma_posterior_matches_a_fine_grid(x):
    result = three_ways(x, "gamma", prior={"shape": 1, "spread": 1, "mean": 2, "weight": 2})
    u, v = np.linspace(-7, 7, 1401), np.linspace(-16, 8, 2401)
    shape, rate = np.exp(u)[:, None], np.exp(v)
    logs = (
        len(x) * (shape * v - special.gammaln(shape))
        + (shape - 1) * np.log(x).sum()
        - rate * np.sum(x)
    )
    joint = (
        np.exp(logs + stats.norm.logpdf(u)[:, None])
        * stats.gamma(2, scale=1 / 4).pdf(rate / shape)
        * rate
        / shape
    )
    assert result.bayes.log_evidence == approx(np.log(joint.sum() * 1e-4), abs=1e-6)
    joint /= joint.sum()
    for name, grid, mass in [("shape", u, joint.sum(1)), ("rate", v, joint.sum(0))]:
        found = result.bayes.parameters[name]
        assert found.estimate == approx(mass @ np.exp(grid), rel=1e-5)
        assert np.interp(
            np.log([found.lower, found.upper]), grid, mass.cumsum() - mass / 2
        ) == approx([0.025, 0.975], abs=1e-4)
        assert found.mode == approx(np.exp(grid[np.argmax(mass / np.exp(grid))]), rel=0.011)
    assert result.bayes.predictive.pdf(1.5) == approx(
        (joint * stats.gamma(shape, scale=1 / rate).pdf(1.5)).sum(), rel=1e-3
    )


@pytest.mark.parametrize("shape", [0.05, 3, 1e8])
def test_gamma_ml_at_any_shape(shape):
    x = stats.gamma(shape).rvs(500, 0)
    result = three_ways(x, "gamma")
    expected = stats.gamma.fit(x, floc=0)[0] if shape < 1e4 else x.mean() ** 2 / x.var()
    assert result.ml.parameters["shape"].estimate == approx(expected, rel=1e-4)


def test_gamma_of_constant_data_is_undefined():
    result = workbench.fit([0.1, 0.1, 0.1], "gamma")
    assert {result.ml.status, result.bayes.status, result.mcmc.status} == {"undefined"}


def test_poisson_and_exponential():
    counts = three_ways([0, 0, 0, 0], "gamma-poisson", above=0)
    assert (counts.ml.status, counts.ml.parameters["rate"].upper) == (
        "boundary",
        approx(-math.log(0.025) / 4),
    )
    assert counts.tails[0].probability["bayes"] == approx(1 - math.sqrt(4 / 5))
    waits = three_ways([1.0, 0.0, 5.0], "gamma-exponential", above=10)
    assert waits.ml.parameters["rate"].estimate == 0.5
    expected = integrate.quad(
        lambda r: math.exp(-10 * r) * stats.gamma(3, scale=1 / 6).pdf(r), 0, np.inf
    )[0]
    assert waits.tails[0].probability["bayes"] == approx(expected)
    assert exact(RNG.poisson(1e7, 500), "gamma-poisson").agreement.agree


def test_a_state_that_was_never_left():
    result = three_ways(list("AAB"), "markov-chain")
    assert result.ml.status == "undefined"
    assert math.isnan(result.ml.parameters["transition[B,A]"].estimate)
    assert result.ml.parameters["transition[A,B]"].estimate == 0.5
    assert [result.bayes.parameters[f"transition[B,{to}]"].estimate for to in "AB"] == [0.5, 0.5]


def test_sequences_and_gaps_are_not_joined():
    frame = pd.DataFrame(
        {"who": list("xyxyxyxx"), "state": ["A", "B", "A", "B", "B", "A", None, "A"]}
    )
    result = exact(frame, "markov-chain", sequence="who", options={"sequence": "A,A,A"})
    assert result.bayes.posterior.hyperparameters == {"alpha": [[2, 2], [2, 2]]}
    asked = result.quantities["P(A, A after A)"]
    assert (asked["ml"].estimate, asked["bayes"].estimate) == approx((0.25, 2 / 4 * 3 / 5))
    assert exact(list("AABABBBBA"), "markov-chain").quantities["stationary[A]"][
        "ml"
    ].estimate == approx(0.375)


def test_covariance_marginals_match_scipys_draws():
    result = three_ways(MIXED[:6], "multivariate-gaussian")
    keys = result.bayes.posterior.hyperparameters
    draws = stats.invwishart(keys["nu"], keys["scale"]).rvs(200_000, 0)
    for i, j in [(0, 0), (0, 1), (0, 2), (1, 2)]:
        found, entry = result.bayes.parameters[f"covariance[{i + 1},{j + 1}]"], draws[:, i, j]
        assert [(entry < found.lower).mean(), (entry > found.upper).mean()] == approx(
            [0.025] * 2, abs=4.5 * 3.5e-4
        )
        assert found.estimate == approx(entry.mean(), abs=4.5 * stats.sem(entry))
        law = result.bayes.posterior[f"covariance[{i + 1},{j + 1}]"]
        assert law.pdf(found.mode) >= law.pdf(np.linspace(found.lower, found.upper, 200)).max() * (
            1 - 1e-6
        )
    df = keys["nu"] - 2
    theirs = stats.multivariate_t(
        keys["mean"], np.array(keys["scale"]) * (1 + 1 / keys["kappa"]) / df, df
    )
    assert_allclose(result.bayes.predictive.logpdf(MIXED), theirs.logpdf(MIXED))
    assert_allclose(result.mcmc.predictive.pdf(MIXED[:6]), theirs.pdf(MIXED[:6]), rtol=0.15)


def test_mixed_units_change_nothing():
    units = np.array([1e-3, 1, 1e3])
    plain = exact(MIXED, "multivariate-gaussian")
    mixed = three_ways(MIXED * units, "multivariate-gaussian")
    scales = np.concatenate([units, np.outer(units, units)[np.triu_indices(3)]])
    columns = ["estimate", "lower", "upper"]
    expected = plain.to_dataframe()[columns].to_numpy() * np.tile(scales, 2)[:, None]
    assert_allclose(mixed.to_dataframe()[columns].to_numpy()[:18], expected, rtol=1e-6)
    assert mixed.to_dict()["agreement"] == approx(plain.to_dict()["agreement"], rel=1e-6)


@pytest.mark.parametrize("model", ["gamma", "gamma-exponential"])
def test_rescaling_rescales_the_rate(model):
    x = np.array([1.0, 2.5, 4, 3, 9])
    plain, tiny = (exact(x * unit, model).bayes.parameters["rate"] for unit in (1, 1e-6))
    assert np.array([*vars(tiny).values()]) * 1e-6 == approx([*vars(plain).values()], rel=1e-5)


@pytest.mark.parametrize("units", [1, [1e-6, 1, 1e6]])
def test_a_singular_covariance_is_a_status_in_any_units(units):
    collinear = np.column_stack([MIXED[:, :2], MIXED[:, 0] - 2 * MIXED[:, 1]]) * units
    for rows in (collinear, (MIXED * units)[:3]):
        result = exact(rows, "multivariate-gaussian")
        assert (result.ml.status, result.bayes.status) == ("boundary", "ok")
        assert "singular" in result.ml.reason
        assert result.agreement.total_variation == 1


def test_multivariate_distances_match_simulation():
    for columns in (2, 3):
        result = exact(MIXED[:15, :columns], "multivariate-gaussian")
        draws = result.bayes.predictive.rvs(400_000, 0)
        plug_in = stats.multivariate_normal(
            MIXED[:15, :columns].mean(0), np.cov(MIXED[:15, :columns].T, bias=True)
        )
        excess = np.maximum(1 - plug_in.pdf(draws) / result.bayes.predictive.pdf(draws), 0)
        assert result.agreement.total_variation == approx(excess.mean(), rel=0.03)
        radii = 2 * (plug_in.logpdf(plug_in.mean) - plug_in.logpdf(draws))
        assert result.agreement.outside_99 == approx(
            (radii > stats.chi2(columns).ppf(0.99)).mean(), rel=0.06
        )


def test_mcmc_in_ten_dimensions():
    x = RNG.normal(size=(80, 10)) @ RNG.normal(size=(10, 10))
    assert len(three_ways(x, "multivariate-gaussian").mcmc.parameters) == 65


def test_exact_ways_in_two_hundred_dimensions():
    x = RNG.normal(size=(400, 200))
    result = workbench.fit(x, "multivariate-gaussian", methods="bayes")
    entry = result.bayes.parameters["covariance[3,150]"]
    assert entry.estimate == approx(np.cov(x.T, bias=True)[2, 149] * 400 / 397)
    assert entry.upper - entry.lower == approx(2 * 1.96 * entry.sd, rel=0.01)


def curve(x, y, degree, run=exact, **more):
    return run({"x": x, "y": y}, "polynomial", x="x", y="y", options={"degree": degree}, **more)


def test_a_line_matches_scipy():
    x, y = MIXED[:, :2].T
    result, theirs = curve(x, y, 1, three_ways), stats.linregress(x, y)
    slope = result.ml.parameters["coefficient[1]"]
    assert (slope.estimate, slope.upper) == approx(
        (theirs.slope, theirs.slope + stats.t(38).ppf(0.975) * theirs.stderr)
    )
    assert result.ml.parameters["coefficient[0]"].estimate == approx(theirs.intercept)


def test_high_degrees_and_large_offsets_stay_accurate():
    x = np.linspace(2000, 2020, 60)
    y = 1e9 + np.sin(x / 3) + RNG.normal(0, 0.01, 60)
    result = curve(x, y, 10, three_ways)
    assert_allclose(
        result.ml.predictive.at(x).mean() - 1e9,
        np.polynomial.Chebyshev.fit(x, y - 1e9, 10)(x),
        atol=1e-5,
    )
    assert result.bayes.parameters["sd"].estimate == approx(0.01, rel=0.35)


def test_evidence_finds_the_degree_in_any_units():
    x = np.linspace(-1, 3, 50)
    y = 1 + x - 2 * x**2 + RNG.normal(0, 0.3, 50)
    plain, mixed = curve(x, y, 1), curve(x * 1e-3 + 7, y * 1e3 - 50, 1)
    evidence = [
        np.array([each.log_evidence for each in result.alternatives.values()])
        for result in (plain, mixed)
    ]
    assert evidence[0].argmax() == 2
    assert_allclose(evidence[1], evidence[0] - 50 * np.log(1e3), rtol=1e-7)


def test_too_few_points_for_the_degree():
    assert [curve([0, 1, 2, 2], [1, 3, 2, 2], degree).ml.status for degree in (1, 2, 3)] == [
        "ok",
        "boundary",
        "undefined",
    ]
    assert curve([0, 1, 2], [1, 3, 2], 6, three_ways, prior="weak").bayes.status == "ok"


@pytest.mark.parametrize(
    ("data", "model", "options", "message"),
    [
        ([1, 0], "gamma", {}, "row 2.*not above 0"),
        ([1, 0.5], "gamma-poisson", {}, "whole"),
        ([1, 2], "polynomial", {}, "--x and --y"),
        ([1, 2], "multivariate-gaussian", {}, "two columns"),
        (
            MIXED,
            "multivariate-gaussian",
            {"fix": {"covariance": [[1, 2, 0], [2, 1, 0], [0, 0, 1]]}},
            "positive definite",
        ),
        (
            MIXED,
            "multivariate-gaussian",
            {"prior": {"mean": 0, "kappa": 1, "nu": 2, "scale": 1}},
            "nu must be above 2",
        ),
        (np.zeros((2, 301)), "multivariate-gaussian", {}, "limit is 300"),
        (list("AAB"), "markov-chain", {"options": {"sequence": "A,C"}}, 'Unknown state "C"'),
        (list("AAB"), "gaussian", {"sequence": "1"}, "--sequence is for"),
    ],
)
def test_bad_input(data, model, options, message):
    with pytest.raises(workbench.InputError, match=message):
        exact(data, model, **options)
