import numpy as np
import pytest
from scipy import stats
from support import ROOT, write

import workbench


def test_groundbeef(published, cli):
    models = cli("gof", published / "groundbeef.csv", "--column", "serving", "--json").json[
        "models"
    ]
    assert (models[0]["model"], round(models[0]["ks"], 5)) == ("gamma", 0.12805)
    assert models[0]["aic"] == pytest.approx(4 + 2 * 1253.625, abs=1e-3)


@pytest.mark.parametrize(
    ("model", "law", "known"), [("gaussian", stats.norm, {}), ("gamma", stats.gamma, {"loc": 0})]
)
def test_matches_scipy(model, law, known):
    x = stats.gamma(9).rvs(60, 0)
    ours = workbench.gof(x, model, resamples=3999).models[0]
    fitted = dict(
        zip(
            ["a", "loc", "scale"][
                -len(fit := law.fit(x, **{f"f{k}": v for k, v in known.items()})) :
            ],
            fit,
            strict=True,
        )
    )
    assert ours.ks == pytest.approx(stats.kstest(x, law(**fitted).cdf).statistic)
    theirs = stats.goodness_of_fit(
        law, x, known_params=known, statistic="ks", n_mc_samples=1999, rng=0
    ).pvalue
    # SciPy's normal takes the unbiased variance, which moves its statistic a little.
    assert ours.p_value == pytest.approx(
        theirs, abs=4.5 * 0.5 * np.sqrt(1 / 3999 + 1 / 1999) + 0.03 * (not known)
    )


@pytest.mark.parametrize(
    ("model", "draw"),
    [
        ("gaussian", lambda rng: rng.normal(size=40)),
        ("gaussian", lambda rng: rng.normal(0, 2, 200).round()),
        ("gamma-poisson", lambda rng: rng.poisson(2, 100)),
        ("gamma-exponential", lambda rng: rng.exponential(3, 1000).round()),
    ],
)
def test_p_values_are_uniform_under_the_model(model, draw):
    rng = np.random.default_rng(0)
    p_values = np.array(
        [
            workbench.gof(draw(rng), model, resamples=99, seed=seed).models[0].p_value
            for seed in range(200)
        ]
    )
    for level in (0.1, 0.5):
        assert stats.binomtest(int((p_values <= level).sum()), 200, level).pvalue > 1e-5


def test_a_candidate_whose_support_excludes_the_data_is_listed(cli):
    ran = cli("gof", write("x.csv", "-1.5\n2\n3\n0.5\n"), "--out", "out")
    assert "gamma was not fitted. It needs values above 0, and the data hold -1.5." in ran.out
    assert "gaussian comes closest" in repr(workbench.load("out"))
    assert "whole numbers" in workbench.gof([1.5, 2, 3], "gamma-poisson").models[0].reason


def test_rounded_gaussian_values_are_not_taken_for_counts():
    result = workbench.gof(ROOT / "tests/data/files/rounded.csv")
    found = {each.model: each for each in result.models}
    assert (result.models[0].model, result.step) == ("gaussian", 1)
    assert found["gamma-poisson"].bic - found["gaussian"].bic == pytest.approx(26, abs=0.5)
    assert found["gamma-poisson"].p_value < 0.05 < found["gaussian"].p_value


@pytest.mark.parametrize("step", [1, 0.5, 10])
def test_rounded_values_are_fitted_as_scipy_fits_intervals(step):
    x = stats.gamma(1.5, scale=2).rvs(300, 0).round() * step
    low, high = (x - step / 2).clip(0), x + step / 2
    shape, _, scale = stats.gamma.fit(stats.CensoredData.interval_censored(low, high), floc=0)
    law, ours = stats.gamma(shape, scale=scale), workbench.gof(x, "gamma").models[0]
    assert x.min() == 0
    assert ours.parameters == pytest.approx({"shape": shape, "rate": 1 / scale}, rel=1e-3)
    assert ours.log_likelihood == pytest.approx(np.log((law.cdf(high) - law.cdf(low)) / step).sum())
    edges = (np.arange(50) + 0.5) * step
    assert ours.ks == pytest.approx(
        abs(stats.ecdf(x).cdf.evaluate(edges) - law.cdf(edges)).max(), abs=1e-4
    )


def test_a_spare_parameter_does_not_win():
    x = stats.expon(scale=3).rvs(200, 0)
    first, second = workbench.gof(x, resamples=19).models[:2]
    assert (first.model, second.model) == ("gamma-exponential", "gamma")
    assert first.bic < second.bic


def test_two_values_cannot_test_two_parameters():
    found = {each.model: each for each in workbench.gof([0, 1, 1, 0, 0] * 4).models}
    assert "2 distinct values, too few" in found["gaussian"].reason
    assert found["gamma-poisson"].parameters == pytest.approx({"rate": 0.4}, rel=1e-4)


def test_a_far_outlier_keeps_the_likelihood_finite():
    x = np.append(np.random.default_rng(0).poisson(3, 5000), 10**4)
    assert all(np.isfinite(each.bic) and each.p_value < 0.05 for each in workbench.gof(x).models)
