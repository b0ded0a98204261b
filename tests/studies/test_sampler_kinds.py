import pytest
from support import config, rows, study, write

import workbench

OWN_SAMPLERS = """
def right(observations, prior, chains, draws, rng):
    wins = observations.sum()
    losses = len(observations) - wins
    return {"p": rng.beta(prior["alpha"] + wins, prior["beta"] + losses, (chains, draws))}

def counts_twice(observations, prior, chains, draws, rng):
    return right(observations.repeat(2), prior, chains, draws, rng)

def ignores_data(observations, prior, chains, draws, rng):
    return right(observations[:0], prior, chains, draws, rng)

def loses_jacobian(observations, prior, chains, draws, rng):
    return right(observations, {key: value - 1 for key, value in prior.items()}, chains, draws, rng)

def misshapen(observations, prior, chains, draws, rng):
    return {"p": [0.5]}
"""
COIN = {"methods": None, "model": {"family": "beta-bernoulli"}, "truth": {"p": 0.3}, "sizes": [8]}


def run(**changes):
    write("mine.py", OWN_SAMPLERS)
    return workbench.run(config(**COIN | changes), "out", jobs=1)


@pytest.mark.parametrize(
    "sampler", ["nutpie", "nuts", "metropolis", "slice", "smc", "advi", "numpyro", "blackjax"]
)
def test_every_sampler_is_near_the_exact_posterior(sampler):
    results = run(kind="samplers", samplers=[sampler], replicates=1, mcmc={"alpha": 1e-6})
    assert rows(results, sampler, "ks_to_bayes")["mean"][8] < 0.12
    assert rows(results, sampler, "ess_per_second")["mean"][8] > 0
    assert sampler == "advi" or rows(results, sampler, "check_failed")["mean"][8] == 0


def test_samplers_are_compared_on_the_model_as_a_user_writes_it():
    line = {"family": "polynomial", "options": {"range": [10, 11]}}
    asked = {"kind": "samplers", "methods": None, "samplers": ["slice"], "model": line}
    asked |= {"truth": {"coefficient": [1, 2], "variance": 0.25}, "sizes": [50], "replicates": 1}
    asked |= {"mcmc": {"draws": 200, "tune": 50}}
    textbook = workbench.run(config(**asked), "textbook", jobs=1)
    fast = workbench.run(config(**asked, pymc_model="fast"), "fast", jobs=1)
    assert textbook.fits()["ess_bulk:coefficient[1]"][0] < 20
    assert fast.fits()["ess_bulk:coefficient[1]"][0] > 400
    assert "given the textbook model" in " ".join(textbook.verdict)
    assert "fast density" in " ".join(fast.verdict)


def test_users_samplers_are_judged():
    results = run(
        kind="samplers",
        samplers=["mine.py:right", "mine.py:counts_twice"],
        replicates=3,
        mcmc={"alpha": 1e-5},
    )
    assert results.verdict[:2] == [
        "mine.right matched the exact posterior in every fit.",
        "The check failed for mine.counts_twice in 3 of 3 fits.",
    ]


def test_calibration_tells_right_from_wrong():
    samplers = ["nutpie", "mine.py:right", "mine.py:counts_twice", "mine.py:ignores_data"]
    results = run(
        kind="calibration", truth=None, samplers=samplers, replicates=400, mcmc={"alpha": 1e-5}
    )
    verdicts = [sentence for sentence in results.verdict if "calibrat" in sentence]
    assert ["is not calibrated" in sentence for sentence in verdicts] == [False, False, True, True]
    assert "log-likelihood" in verdicts[3]


@pytest.mark.parametrize(
    ("replicates", "verdicts"), [(30, ["Inconclusive"] * 2), (1000, ["Pass", "Fail"])]
)
def test_calibration_passes_only_with_the_power_to_fail(replicates, verdicts):
    results = run(
        kind="calibration",
        truth=None,
        model={"family": "beta-bernoulli", "prior": {"alpha": 2, "beta": 2}},
        samplers=["mine.py:right", "mine.py:loses_jacobian"],
        replicates=replicates,
        mcmc={"draws": 100},
    )
    assert [sentence.split(".")[0] for sentence in results.verdict[:4:2]] == verdicts
    assert "95% chance of revealing" in results.verdict[0]


def test_a_sampler_that_returns_the_wrong_shape_is_told_so():
    with pytest.raises(workbench.UnfinishedRun, match=r"shape \(4, 1000\)"):
        run(kind="samplers", samplers=["mine.py:misshapen"], replicates=1)


def test_a_steps_first_call_compiles_and_is_not_timed(monkeypatch):
    import pymc as pm

    calls, step, sample = [], pm.Slice.step, pm.sample
    monkeypatch.setattr(pm.Slice, "step", lambda *a: calls.append("step") or step(*a))
    monkeypatch.setattr(pm, "sample", lambda **k: calls.append("timed") or sample(**k))
    study(**COIN, kind="samplers", samplers=["slice"], replicates=1, mcmc={"draws": 100})
    assert calls[:3] == ["step", "timed", "step"]
