import subprocess
import sys

import arviz
import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats
from support import ERRORS, NIG, exact, three_ways, write

import workbench

X = np.array([1.0, 2, 4, 3, 7, 5, 2, 9])
AB = {"A": {"yes": 120, "no": 2280}, "B": {"yes": 156, "no": 2244}}


def test_is_b_better_than_a():
    result = workbench.fit(model="beta-bernoulli", counts=AB)
    methods = result.comparisons[0].methods
    a, b = (stats.beta(1 + k, 2401 - k).rvs(10**6, k) for k in (120, 156))
    assert methods["bayes"].probability_greater == approx(0.987, abs=5e-4)
    assert methods["mcmc"].probability_greater == approx(
        0.987, abs=ERRORS * np.sqrt(0.987 * 0.013 / 1500)
    )
    assert methods["bayes"].difference[1:] == approx(np.quantile(b - a, [0.025, 0.975]), abs=1e-4)
    assert methods["bayes"].ratio == approx(np.quantile(b / a, [0.5, 0.025, 0.975]), rel=2e-3)
    assert result.groups["A"].mcmc.source[0] is result.groups["B"].mcmc.source[0]
    reversed_ = exact(None, "beta-bernoulli", counts=AB, baseline="B").comparisons[0]
    assert (reversed_.group, reversed_.methods["bayes"].probability_greater) == (
        "A",
        approx(0.013, abs=5e-4),
    )


def test_the_ml_difference_is_newcombes():
    """Newcombe (1998), Statistics in Medicine 17, example (a), method 10."""
    counts = {"control": {1: 48, 0: 32}, "treated": {1: 56, 0: 14}}
    difference = (
        exact(None, "beta-bernoulli", counts=counts).comparisons[0].methods["ml"].difference
    )
    assert difference == approx((0.2, 0.0524, 0.3339), abs=5e-5)


def test_groups_of_very_different_size_and_sign():
    frame = pd.DataFrame({"g": ["a"] * 3 + ["b"] * 800, "x": [-1, 0.5, 2, *np.tile(X, 100)]})
    result = exact(frame, by="g")
    a, b = (result.groups[name].bayes.posterior["mean"].rvs(10**6, ord(name)) for name in "ab")
    contrast = result.comparisons[0].methods["bayes"]
    assert contrast.probability_greater == approx((b > a).mean(), abs=1e-3)
    assert np.isnan(contrast.ratio.estimate)


def test_is_it_in_spec(published):
    tail = exact(published / "nist_michelso.csv", above=300.17).tails[0].probability
    assert (round(tail["ml"] * 1e6), round(tail["bayes"] * 1e6)) == (27, 61)


def test_tails_by_every_method():
    tail = workbench.fit(X, "gaussian", below=0).tails[0].probability
    assert tail["ml"] == approx(stats.norm(X.mean(), X.std()).cdf(0))
    assert tail["bayes"] == approx(stats.t(7, X.mean(), X.std(ddof=1) * np.sqrt(9 / 8)).cdf(0))
    assert tail["mcmc"] == approx(tail["bayes"], abs=ERRORS * 0.08 / np.sqrt(1500))


def test_the_prior_can_flip_the_answer():
    result = exact(None, "beta-bernoulli", counts={1: 0, 0: 200}, threshold={"p": 0.01})
    (threshold,), (bound,) = result.thresholds, result.bounds
    assert threshold.priors == approx(
        {"uniform": 1 - 0.99**201, "jeffreys": stats.beta(0.5, 200.5).cdf(0.01)}
    )
    assert threshold.prior_flips_answer
    assert bound.priors == approx(
        {"uniform": 1 - 0.05 ** (1 / 201), "jeffreys": stats.beta(0.5, 200.5).ppf(0.95)}
    )
    assert (
        not exact(None, "beta-bernoulli", counts={1: 0, 0: 2000}, threshold={"p": 0.01})
        .thresholds[0]
        .prior_flips_answer
    )


def test_several_priors_show_how_far_the_answer_moves():
    effects = exact(X, prior=["reference", NIG]).priors
    assert effects[1].shifts["mean"].estimate == approx(X.sum() / 9 - X.mean())


def test_level_sets_every_interval():
    result = workbench.fit(X, "gaussian", level=0.5)
    expected = stats.t(7, X.mean(), stats.sem(X)).interval(0.5)
    for answer in (result.ml, result.bayes, result.mcmc):
        mean = answer.parameters["mean"]
        assert (mean.lower, mean.upper) == approx(
            expected, abs=0.15 if answer is result.mcmc else 1e-9
        )


def test_posteriors_and_predictives_act_like_scipys():
    posterior, theirs = exact([1, 0, 1], "beta-bernoulli").bayes.posterior, stats.beta(3, 2)
    for method in ("pdf", "cdf", "ppf"):
        assert getattr(posterior, method)([0.2, 0.7]) == approx(getattr(theirs, method)([0.2, 0.7]))
    assert posterior.rvs(5, random_state=0).shape == (5,)
    joint = exact(X, prior=NIG).bayes.posterior
    keys = joint.hyperparameters
    density = stats.invgamma(keys["alpha"], scale=keys["beta"]).pdf(6) * stats.norm(
        keys["mean"], np.sqrt(6 / 9)
    ).pdf(4)
    assert joint.pdf({"mean": 4, "variance": 6}) == approx(density)
    assert joint.rvs(7)["variance"].shape == (7,)
    with pytest.raises(workbench.InputError, match="Choose one"):
        joint.cdf(1)
    assert exact(["a", "b", "a"], "dirichlet-multinomial").bayes.predictive.pmf("a") == approx(0.6)


def test_the_trace_and_the_model_are_arvizs_and_pymcs():
    result = workbench.fit(["a", "b", "a", "c"], "dirichlet-multinomial")
    summary = arviz.summary(result.mcmc.trace, round_to="none")
    assert list(summary.index) == ["p[a]", "p[b]", "p[c]"]
    assert summary["ess_bulk"]["p[a]"] == approx(result.mcmc.parameters["p[a]"].ess_bulk)
    assert result.pymc_model(fast=True)["p"].eval({"amount_steps": np.zeros((1, 3))}) == approx(
        np.array([[0.5, 0.25, 0.25]])
    )


def test_update_keeps_the_success_and_refuses_a_new_category():
    assert exact(["ok", "ok"], "beta-bernoulli", success="bad").update(["bad"]).ml.parameters[
        "p"
    ].estimate == approx(1 / 3)
    assert (
        exact(["bad"], "beta-bernoulli", success="bad").update(["ok"]).ml.parameters["p"].estimate
        == 0.5
    )
    with pytest.raises(workbench.InputError, match="not among the categories"):
        exact(["a", "b"], "dirichlet-multinomial").update(["c"])
    frame = pd.DataFrame({"g": list("aabb"), "x": [1.0, 2, 3, 5]})
    assert [group.n for group in exact(frame, by="g").update(frame[:3]).groups.values()] == [4, 3]


def test_the_same_seed_gives_the_same_result():
    first, second, other = (
        workbench.fit(X, "gaussian", seed=seed).to_dict()["mcmc"] for seed in (3, 3, 4)
    )
    assert first == second != other


def test_a_script_needs_no_main_guard_and_keeps_its_global_state():
    script = """
import logging, os, sys, warnings
import numpy as np
import matplotlib, scipy.special, polars, pydantic

def state():
    style = {key: matplotlib.rcParams[key] for key in ("font.size", "axes.spines.top")}
    random = np.random.get_state()[1].tolist()
    return dict(os.environ), np.geterr(), list(logging.root.handlers), random, style

before, filters = state(), list(warnings.filters)
import workbench
assert list(warnings.filters) == filters
workbench.fit([1, 2, 4, 8], "gaussian", methods="ml,bayes").plot()
assert "pymc" not in sys.modules and "scipy.stats" not in sys.modules
assert state() == before
print("once")
workbench.run("priors", jobs=2, report=False)
"""
    ran = subprocess.run(
        [sys.executable, write("script.py", script)], capture_output=True, text=True
    )
    assert (ran.stdout, ran.returncode) == ("once\n", 0), ran.stderr


def test_a_gamma_posterior_serves_as_the_next_prior():
    x = np.random.default_rng(0).gamma(3, size=30)
    prior = dict.fromkeys(["shape", "spread", "mean", "weight"], 1)
    first = exact(x[:20], "gamma", prior=prior).bayes
    then = three_ways(x[20:], "gamma", prior=first.posterior.hyperparameters).bayes
    whole = exact(x, "gamma", prior=prior).bayes
    assert then.parameters["shape"].estimate == pytest.approx(whole.parameters["shape"].estimate)
    assert first.log_evidence + then.log_evidence == pytest.approx(whole.log_evidence)


def test_a_result_keeps_its_own_copy_of_the_data():
    x = np.array([1.0, 2, 4, 5])
    result = exact(x)
    x[:] = 1e6
    assert result.misfit is None
    assert result.update([3]).ml.parameters["mean"].estimate == 3


def test_counts_past_numpys_poisson_limit():
    result = exact([1e20, 3e20], "gamma-poisson")
    assert result.ml.parameters["rate"].estimate == 2e20
    assert result.ml.predictive.rvs(100, 0).std() == pytest.approx(2e20**0.5, rel=0.35)
    assert result.agreement is not None
