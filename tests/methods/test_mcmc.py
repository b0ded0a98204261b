import numpy as np
import pytest
from arviz_stats.base import array_stats
from numpy.testing import assert_allclose
from scipy import signal, stats
from support import NIG

import workbench
from workbench.core import Parameter
from workbench.core.arrays.chains import Chains
from workbench.core.arrays.records import repeat
from workbench.methods.mcmc import sampling, stack
from workbench.methods.mcmc.diagnostics import converged, diagnose_chains
from workbench.methods.mcmc.sampling import MCMC
from workbench.methods.method import Problem
from workbench.models.dirichlet_multinomial import Counts, DirichletMultinomial
from workbench.models.gaussian import Gaussian


def diagnose_draws(draws):
    """Of draws of shape (fits, chains, draws), beside a derived parameter in the same order."""
    values = {"x": draws.transpose(1, 2, 0)}
    chains = Chains.from_values(
        (Parameter("y"), Parameter("x")), values | {"y": np.cbrt(values["x"])}
    )
    return {key: table[:, 1] for key, table in diagnose_chains(chains).items()}


@pytest.mark.parametrize("draws", [200, 1001])
@pytest.mark.parametrize("memory", [-0.5, 0.0, 0.9, 0.999])
@pytest.mark.parametrize("tied", [False, True])
def test_diagnostics_are_arvizs(draws, memory, tied):
    chains = np.exp(
        signal.lfilter([0.2], [1, -memory], np.random.default_rng(0).normal(size=(5, 4, draws)))
    )
    chains = chains.round(1) if tied else chains
    ours = diagnose_draws(chains)
    assert_allclose(ours["r_hat"], array_stats.rhat(chains), rtol=1e-9)
    assert_allclose(ours["ess_bulk"], array_stats.ess(chains), rtol=1e-9)
    assert_allclose(ours["ess_tail"], array_stats.ess(chains, method="tail", prob=0.05), rtol=1e-9)
    assert_allclose(ours["mcse"], array_stats.mcse(chains), rtol=1e-9)


def test_tiny_units_do_not_pass_for_constant():
    chains = signal.lfilter([1], [1, -0.9], np.random.default_rng(0).normal(size=(1, 4, 500)))
    assert_allclose(diagnose_draws(chains * 1e-30)["mcse"], diagnose_draws(chains)["mcse"] * 1e-30)


def test_draws_that_never_move_have_not_converged():
    assert not converged(diagnose_draws(np.ones((1, 4, 1000))))


def sample(fits, n, tuning, prior=NIG):
    family, rng = Gaussian(), np.random.default_rng(0)
    data = family.draw_statistics(repeat(family.read_values(family.example_truth), fits), n, rng)
    return Problem(family, data, family.read_prior(prior), 0.95, tuning, rng).solved(MCMC)


def test_one_compilation_serves_every_width(monkeypatch):
    sample(2, 10, stack.Tuning(4, 1000, 400))
    monkeypatch.setattr(stack, "_compile", pytest.fail)
    assert sample(9, 10, stack.Tuning(4, 1000, 400)).status.equals("ok").all()


def test_two_observations_converge_under_the_reference_prior():
    assert sample(40, 2, stack.Tuning(4, 1000, 400), "reference").status.equals("ok").all()


def test_retries_are_bounded_counted_and_reported():
    fit = sample(3, 10, stack.Tuning(2, 20, 50))
    assert fit.status.equals("unconverged").all()
    assert list(fit.numbers["retries"]) == [2, 2, 2]
    assert fit.chains.draws.shape == (3, 3, 2, 20)


def test_fit_draws_more_until_there_can_be_a_verdict():
    answer = workbench.fit([0, 1, 1], "beta-bernoulli", draws=300, alpha=1e-5).mcmc
    assert answer.check == "pass"
    assert answer.draws in (1200, 4800)


@pytest.mark.parametrize(
    ("counts", "alpha"),
    [([0, 0, 1, 9], 1), ([0, 0, 0, 0], 0.05), ([0, 0, 3, 40], 0.01), ([0, 3, 1e6, 1e12], 0.5)],
)
def test_wide_stacks_of_skewed_chances_need_no_retry_and_have_their_moments(counts, alpha):
    family, counts = DirichletMultinomial(tuple("abcd")), np.tile(counts, (30, 1)).astype(float)
    prior = family.read_prior({"alpha": alpha})
    fit = Problem(family, Counts(counts.sum(axis=1), counts), prior).solved(MCMC)
    assert fit.status.equals("ok").all()
    assert np.median(fit.numbers["retries"]) == 0
    assert np.median(fit.numbers["ess_tail"]) > 2000
    # The fits are alike and independent, so their spread is the Monte Carlo error.
    exact = stats.dirichlet(counts[0] + alpha)
    squares = np.square(fit.chains.pooled - exact.mean()[:, None]).mean(axis=-1)
    for found, due in [(fit.numbers["estimate"], exact.mean()), (squares, exact.var())]:
        assert (np.abs(found.mean(axis=0) - due) < 5 * stats.sem(found)).all()


@pytest.mark.parametrize(("miss", "is_mild"), [({"r_hat": 1.011}, True), ({"ess_tail": 9}, False)])
def test_one_high_r_hat_among_many_is_met_by_longer_chains_alone(monkeypatch, miss, is_mild):
    tunings = []

    def noted(family, inputs, data, tuning, *rest):
        tunings.append(tuning)
        return stack.sample_stack(family, inputs, data, tuning, *rest)

    def missing_at_first(chains):
        found = diagnose_chains(chains)
        for key, value in miss.items() if len(tunings) == 1 else ():
            found[key][0, 2] = value
        return found

    monkeypatch.setattr(sampling, "MANY_COLUMNS", 3)
    monkeypatch.setattr(sampling, "sample_stack", noted)
    monkeypatch.setattr(sampling, "diagnose_chains", missing_at_first)
    assert sample(1, 10, stack.Tuning()).status.equals("ok").all()
    assert (tunings[1] == stack.Tuning(thin=3)) == is_mild


def test_a_nearly_normal_stack_takes_few_steps_and_loses_no_ess(monkeypatch):
    quick = sample(100, 50, stack.Tuning())
    monkeypatch.setattr(stack, "ALONG_A_NORMAL", {})
    plain = sample(100, 50, stack.Tuning())
    steps = [fit.sampler_statistics[0]["n_steps"].mean() for fit in (quick, plain)]
    assert steps[0] < steps[1] / 2
    for key in ("ess_bulk", "ess_tail"):
        assert np.median(quick.numbers[key]) > 0.9 * np.median(plain.numbers[key])
    # Each fit has the same data in both, so they differ only by Monte Carlo error.
    for key in ("estimate", "sd", "lower", "upper"):
        gaps = quick.numbers[key] - plain.numbers[key]
        assert (np.abs(gaps.mean(axis=0)) < 4.5 * stats.sem(gaps)).all()
