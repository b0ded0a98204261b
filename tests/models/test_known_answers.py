"""Published answers, and small inputs that other tools get wrong."""

import math

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from support import exact, three_ways

import workbench


@pytest.mark.parametrize(
    ("file", "mean", "sd"),
    [
        ("michelso", 299.8524, 0.0790105478190518),
        ("numacc1", 10000002, 1),
        ("numacc3", 1000000.2, 0.1),
    ],
)
def test_nist(published, file, mean, sd):
    ml = three_ways(published / f"nist_{file}.csv").ml.parameters
    assert ml["mean"].estimate == approx(mean, rel=1e-15)
    assert math.sqrt(ml["variance"].unbiased) == approx(sd, rel=1e-9)


def test_newcomb(published):
    result = three_ways(published / "newcomb.csv")
    mean = result.bayes.parameters["mean"]
    assert (mean.lower, mean.upper) == approx((23.571, 28.854), abs=5e-4)
    assert "-44 is an outlier" in result.misfit
    assert math.isnan(result.bayes.log_evidence)


def test_midge(published):
    result = three_ways(
        published / "midge.csv", prior={"mean": 1.9, "kappa": 1, "alpha": 0.5, "beta": 0.005}
    )
    assert result.bayes.posterior.hyperparameters == approx(
        {"mean": 1.814, "kappa": 10, "alpha": 5, "beta": 0.07662}
    )


def test_placenta_previa(published):
    result = three_ways(published / "placenta_previa.csv", "beta-bernoulli")
    p = result.bayes.parameters["p"]
    assert (p.estimate, p.sd, p.lower, p.upper) == approx((0.446, 0.016, 0.415, 0.477), abs=5e-4)
    assert "437 successes in 980 trials" in repr(result)


def test_poll(published):
    result = three_ways(published / "poll_1988.csv", "dirichlet-multinomial")
    assert result.bayes.posterior.hyperparameters == {"alpha": [728, 584, 138]}


def test_penguins(published):
    result = exact(published / "penguins_raw.csv", column="Body Mass (g)", by="Species")
    assert [group.n for group in result.groups.values()] == [151, 68, 123]
    assert result.dropped == 2
    assert [round(g.ml.parameters["mean"].estimate) for g in result.groups.values()] == [
        3701,
        3733,
        5076,
    ]


def test_letters_with_a_fixed_mean(published):
    ml = exact(published / "rpz_trn_2000.csv", column="x", fix={"mean": -2000}).ml
    assert ml.parameters["sd"].estimate == approx(2124.7, abs=0.05)
    assert ml.log_likelihood == approx(-16345, abs=0.5)


def test_gaussian_ml_and_its_intervals():
    x = np.arange(11.0)
    ml = exact(x).ml.parameters
    assert (ml["mean"].estimate, ml["sd"].estimate, ml["variance"].unbiased) == approx(
        (5, 10**0.5, 11)
    )
    assert (ml["mean"].lower, ml["mean"].upper) == approx(
        stats.ttest_1samp(x, 0).confidence_interval()
    )
    assert (ml["variance"].upper, ml["variance"].lower) == approx(
        110 / stats.chi2(10).ppf([0.025, 0.975])
    )


def test_three_of_three():
    result = exact([1, 1, 1], "beta-bernoulli")
    p = result.ml.parameters["p"]
    assert (result.ml.status, p.estimate, p.upper) == ("boundary", 1, 1)
    assert p.lower < 0.5
    assert result.bayes.predictive.pmf(1) == approx(0.8)
    assert not result.agreement.agree


def test_a_flat_prior_makes_the_mode_the_ml_estimate():
    p = exact([1, 1, 1, 0, 0], "beta-bernoulli").bayes.parameters["p"]
    assert (p.mode, p.estimate) == approx((0.6, 4 / 7))


def test_none_of_five_has_its_mode_at_zero():
    assert exact([0] * 5, "beta-bernoulli", prior="jeffreys").bayes.parameters["p"].mode == 0


@pytest.mark.parametrize(("value", "mean"), [(1, 0.954545), (0, 0.045455)])
def test_ten_of_ten(value, mean):
    p = three_ways([value] * 10, "beta-bernoulli", prior="jeffreys").bayes.parameters["p"]
    assert (p.estimate, p.sd) == approx((mean, 0.060131), abs=1e-6)


def test_a_million_of_a_million():
    assert (
        three_ways(
            None, "beta-bernoulli", counts={1: 10**6}, prior="jeffreys"
        ).mcmc.stack_divergences
        == 0
    )


def test_counts_a_millionfold_apart():
    result = three_ways(None, "dirichlet-multinomial", counts={"a": 1, "b": 10**6, "c": 0})
    assert result.mcmc.trace["sample_stats"]["n_steps"].mean() < 30


def test_tiny_concentration_with_empty_categories():
    counts = dict(zip("abcdef", [4, 3, 3, 0, 0, 0], strict=True))
    result = workbench.fit(
        model="dirichlet-multinomial", counts=counts, prior={"alpha": 0.005}, alpha=1e-5
    )
    assert result.bayes.parameters["p[e]"].estimate == approx(4.98504e-4, rel=1e-5)
    assert result.mcmc.status == "unconverged" or result.mcmc.check == "pass"


def test_large_offset():
    prior = {"mean": 1e9 + 2, "kappa": 1, "alpha": 2, "beta": 1}
    result = three_ways([1e9 + 1, 1e9 + 2, 1e9 + 3], prior=prior)
    assert result.ml.parameters["variance"].estimate == approx(2 / 3, rel=1e-14)
    assert result.bayes.posterior.hyperparameters == {
        "mean": 1e9 + 2,
        "kappa": 4,
        "alpha": 3.5,
        "beta": 2,
    }


def test_constant_data_under_a_proper_prior():
    result = three_ways([5, 5, 5], prior={"mean": 5, "kappa": 1, "alpha": 2, "beta": 1})
    assert result.ml.status == "boundary"
    assert result.bayes.posterior.hyperparameters == {
        "mean": 5,
        "kappa": 4,
        "alpha": 3.5,
        "beta": 1,
    }


@pytest.mark.parametrize("data", [[0.1, 0.1, 0.1], [7.0]])
def test_constant_data_under_the_reference_prior(data):
    result = workbench.fit(data, "gaussian")
    assert (result.ml.status, result.bayes.status, result.mcmc.status) == (
        "boundary",
        "undefined",
        "undefined",
    )
    assert "proper prior" in result.bayes.reason
    assert result.to_dict()["bayes"]["parameters"]["mean"]["estimate"] is None


def test_a_moment_that_does_not_exist_is_infinite_for_mcmc_too():
    document = three_ways([1, 2, 4]).to_dict()
    for method in ("bayes", "mcmc"):
        variance = document[method]["parameters"]["variance"]
        assert variance["estimate"] == "inf"
        assert 0 < variance["lower"] < variance["upper"] < 1000


@pytest.mark.parametrize(
    "options",
    [
        {"prior": {"mean": 500, "kappa": 1e4, "alpha": 1e4, "beta": 1}},
        {"prior": {"mean": -1e6, "kappa": 1e-6, "alpha": 1e-3, "beta": 1e-3}},
        {"prior": {"mean": 0, "kappa": 1, "alpha": 2, "beta": 1e30}},
        {"fix": {"sd": 2}, "prior": {"mean": 1e4, "sd": 0.01}},
        {"fix": {"mean": 100}},
    ],
)
def test_priors_far_from_the_data(options):
    assert three_ways([1.0, 2.5, 4.0, 3.0], **options).n == 4


@pytest.mark.parametrize("scale", [1e-60, 1e60])
def test_extreme_units(scale):
    result = three_ways(np.array([1, 2, 4, 3, 7, 5, 2, 9]) * scale)
    assert result.mcmc.parameters["mean"].ess_bulk != 4000


def test_evidence_is_the_product_of_one_step_predictions():
    data, prior, total = [1.0, 4.0, 2.0], {"mean": 0, "kappa": 1, "alpha": 2, "beta": 2}, 0
    expected = exact(data, prior=prior).bayes.log_evidence
    for x in data:
        scale = math.sqrt(prior["beta"] / prior["alpha"] * (1 + 1 / prior["kappa"]))
        total += stats.t(2 * prior["alpha"], prior["mean"], scale).logpdf(x)
        prior = exact([x], prior=prior).bayes.posterior.hyperparameters
    assert expected == approx(total)
