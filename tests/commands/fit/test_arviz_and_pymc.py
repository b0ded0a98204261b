"""What ArviZ and PyMC make of a fit."""

import arviz as az
import numpy as np
import pandas as pd
import pymc as pm
import pytest
import xarray
from numpy.testing import assert_allclose
from pytest import approx
from scipy import stats

import workbench
from workbench.core.arrays.records import repeat
from workbench.testing import Example

IN_PYTHON = {"progressbar": False, "compile_kwargs": {"mode": "FAST_COMPILE"}}
PROPER = {"mean": 20, "kappa": 2, "alpha": 3, "beta": 4}
rng = np.random.default_rng(0)
ROWS = pd.DataFrame(
    {
        "x": (x := rng.uniform(10, 11, 24)),
        "y": 1 + 2 * x + rng.normal(size=24),
        "g": rng.choice(["A", "B/c"], 24),
        "label": rng.choice(list("abc"), 24),
        "count": rng.poisson(3, 24),
        "time": rng.uniform(1, 3, 24),
        "event": rng.integers(0, 2, 24),
    }
)


def exact(model, data=ROWS, **asked):
    return workbench.fit(data, model, methods="bayes", **asked)


def left_out_of_a_gaussian(y):
    others = np.array([np.delete(y, at) for at in range(len(y))])
    scale = others.std(axis=1, ddof=1) * np.sqrt(1 + 1 / (len(y) - 1))
    return stats.t(len(y) - 2, others.mean(axis=1), scale).logpdf(y)


@pytest.mark.parametrize("method", ["bayes", "mcmc"])
def test_loo_is_the_gaussians_exact_leave_one_out(method):
    result = workbench.fit(ROWS, "gaussian", column="y")
    found = az.loo(result.to_arviz(method=method), pointwise=True)
    assert found.elpd == approx(left_out_of_a_gaussian(ROWS["y"].to_numpy()).sum(), abs=0.2)


def test_every_group_holds_what_scipy_gives():
    tree = exact("gaussian", column="y", prior=PROPER).to_arviz()
    mean, sd = (tree["posterior"][name].values for name in ("mean", "sd"))
    law = stats.norm(mean[..., None], sd[..., None])
    assert_allclose(tree["observed_data"]["y"], ROWS["y"])
    assert_allclose(tree["log_likelihood"]["y"], law.logpdf(ROWS["y"]))
    assert_allclose(tree["log_prior"]["variance"], stats.invgamma(3, scale=4).logpdf(sd**2))
    assert_allclose(tree["log_prior"]["mean"], stats.norm(20, sd / np.sqrt(2)).logpdf(mean))
    assert stats.kstest(law.cdf(tree["posterior_predictive"]["y"]).ravel(), "uniform")[1] > 1e-4
    before = stats.t(6, 20, np.sqrt(4 / 3 * 1.5))
    assert stats.kstest(tree["prior_predictive"]["y"].values[0, :, 0], before.cdf)[1] > 1e-4
    assert az.psense_summary(tree).loc["mean", "prior"] > 0.05  # it is 2 sd from the data


@pytest.mark.parametrize(
    ("model", "asked"),
    [
        ("gaussian", {"column": "y", "fix": {"sd": 1}}),
        ("beta-bernoulli", {"column": "event", "weights": "count"}),
        ("markov-chain", {"column": "label"}),
        ("gamma-poisson", {"column": "count", "exposure": "time"}),
        ("gamma-exponential", {"column": "time", "event": "event"}),
        ("polynomial", {"x": "x", "y": "y", "prior": "weak"}),
        ("multivariate-gaussian", {"column": ["x", "y"]}),
    ],
)
def test_pymc_finds_the_same_log_likelihood_in_its_model(model, asked):
    result = exact(model, **asked)
    tree = result.to_arviz(draws=5)
    found = pm.compute_log_likelihood(
        tree, model=result.pymc_model(), extend_inferencedata=False, **IN_PYTHON
    )
    assert_allclose(found["y"], tree["log_likelihood"]["y"], rtol=1e-7)


def test_an_improper_prior_has_no_draws_and_a_flat_one_no_sensitivity():
    assert "prior_predictive" not in exact("gaussian", column="y").to_arviz().children
    coin = exact("beta-bernoulli", None, counts={"yes": 3, "no": 7}).to_arviz()
    assert coin["observed_data"]["y"].sum() == 3
    assert az.psense_summary(coin).loc["p", "prior"] == 0


def test_groups_keep_the_order_of_the_rows_and_their_own_parameters():
    apart, pooled = exact("gaussian", column="y", by="g"), exact("gaussian", column="y")
    tree = apart.to_arviz()
    assert_allclose(tree["observed_data"]["y"], ROWS["y"])
    assert tree["constant_data"]["group"].values.tolist() == ROWS["g"].tolist()
    assert_allclose(apart.groups["A"].to_arviz()["posterior"]["mean"], tree["posterior"]["A::mean"])
    table = az.compare({"apart": tree, "pooled": pooled.to_arviz()}, round_to="none")
    each = [left_out_of_a_gaussian(rows["y"].to_numpy()).sum() for _, rows in ROWS.groupby("g")]
    assert table.loc["apart", "elpd"] == approx(sum(each), abs=0.6)

    few = apart.to_arviz(draws=25)
    new = pm.sample_posterior_predictive(few, apart.pymc_model(), random_seed=1, **IN_PYTHON)
    mean, sd = (few["posterior"][f"B∕c::{name}"] for name in ("mean", "sd"))
    scores = (new["posterior_predictive"]["B∕c::y"] - mean) / sd
    assert stats.kstest(scores.values.ravel(), "norm")[1] > 1e-4


def test_a_plain_model_keeps_its_own_names_and_coords():
    def logistic(x, event):
        with pm.Model(coords={"car": [f"car {at}" for at in range(len(x))]}) as model:
            slope = pm.Normal("slope", 0, 2)
            centred = pm.Data("centred", x - x.mean(), dims="car")
            pm.Bernoulli("event", logit_p=slope * centred, observed=event, dims="car")
        return model

    tree = exact(logistic).to_arviz(draws=50)
    chance = stats.logistic.cdf(tree["posterior"]["slope"].values[..., None] * (x - x.mean()))
    assert_allclose(tree["log_likelihood"]["event"], stats.bernoulli(chance).logpmf(ROWS["event"]))
    assert tree["posterior_predictive"]["event"]["car"].values[3] == "car 3"
    assert stats.kstest(tree["prior"]["slope"].values[0], stats.norm(0, 2).cdf)[1] > 1e-4


def test_a_hidden_chains_replicates_keep_its_regimes_and_its_starts():
    truth = {"mean": [0, 50], "variance": [1, 1], "transition": [[0.9, 0.1], [0.3, 0.7]]}
    example = Example("hidden-markov", truth | {"initial": [1, 0]})
    rows = np.array([[0, 1], [np.nan, 0], [0, 0], [0, 1]])
    new = example.family.replicates(repeat(example.truth, 4000), rows, example.rng)["y"]
    assert (new > 25).mean(axis=0) == approx([0, 0.9 * 0.1 + 0.1 * 0.7, 0], abs=0.03)


def test_too_many_observations_are_refused_but_their_parameters_are_not():
    result = exact("beta-bernoulli", None, counts={"yes": 10**9, "no": 10**10})
    with pytest.raises(workbench.InputError, match="pointwise=False"):
        result.to_arviz()
    assert result.to_arviz(pointwise=False)["posterior"]["p"].mean() == approx(1 / 11, abs=1e-6)
    with pytest.raises(workbench.InputError, match="no MCMC draws"):
        result.to_arviz("mcmc")
    with pytest.raises(workbench.InputError, match="improper"):
        exact("gaussian", [1.0]).to_arviz()


def test_out_ranks_the_models_and_writes_their_traces(cli):
    ROWS.to_csv("rows.csv", index=False)
    models = ["--model", "gaussian", "--model", "polynomial,degree=1"]
    columns = ["--column", "y", "--x", "x", "--y", "y"]
    ran = cli("fit", "rows.csv", *models, *columns, "--methods", "bayes", "--out", "out", "--json")
    scores = ran.json["loo"]["contests"][0]["scores"]
    assert list(ran.json["models"]) == [score["model"] for score in scores]
    for file, score in zip(["trace.nc", "traces/model2.nc"], scores, strict=True):
        tree = xarray.load_datatree(f"out/{file}", engine="h5netcdf")
        assert az.loo(tree).elpd == approx(score["elpd"], abs=0.01)
    stored = workbench.load("out")
    assert "elpd" in stored.verdict[0]
    assert stored.plot("ppc").axes[0].get_xlabel() == "y"
