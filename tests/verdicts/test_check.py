"""The check's level and power, measured with samplers whose faults are known."""

import numpy as np
import pytest
from arviz_stats.base import array_stats
from numpy.testing import assert_allclose
from scipy import stats
from support import NIG

from benchmarks.check_rates import FAMILY, autocorrelated, checked
from workbench.core import Beta, InverseGamma, StudentT
from workbench.core.arrays.chains import Chains, Sorted
from workbench.models.dirichlet_multinomial import Dirichlet, DirichletMultinomial
from workbench.verdicts.sampler.autocorrelation import effective_size
from workbench.verdicts.sampler.check import check_chains
from workbench.verdicts.sampler.scores import kolmogorov_distance, normal_scores


def assert_rate_at_most(events, rate):
    assert (
        stats.binomtest(int(events.sum()), len(events), rate, alternative="greater").pvalue > 1e-5
    )


@pytest.mark.parametrize(("ess", "n"), [(1600, 30), (200, 30), (6000, 1)])
def test_a_right_sampler_fails_no_more_often_than_the_level(ess, n):
    check = checked(1000, ess, n)
    assert_rate_at_most(check.failed, 0.002)
    assert_rate_at_most(check.p_value < 0.05, 0.05)


@pytest.mark.parametrize(
    "fault", [{"shift": 0.15}, {"shift": -0.15}, {"spread": 1.15}, {"spread": 0.85}], ids=str
)
def test_power_at_an_ess_of_1600(fault):
    check = checked(300, **fault)
    assert_rate_at_most(~check.failed, 0.05)
    reasons = [check.reason(fit, ["mean", "variance"]) for fit in np.flatnonzero(check.failed)]
    assert (
        np.mean(
            [
                ("mean is shifted" if "shift" in fault else "mean has") in reason
                for reason in reasons
            ]
        )
        > 0.9
    )


def test_a_pass_needs_enough_draws():
    assert {checked(50, ess=400, alpha=1e-6).verdict(fit) for fit in range(50)} == {"inconclusive"}
    assert checked(200).passed.mean() > 0.8


def test_the_stated_shift_is_one_that_it_sees():
    smallest = float(np.median(checked(50, ess=3000).smallest_shift))
    assert_rate_at_most(~checked(300, ess=3000, shift=smallest).failed, 0.07)


def test_right_marginals_with_the_wrong_dependence_fail():
    check = checked(50, n=10, independent=True)
    assert check.failed.all()
    assert sum("depend" in check.reason(fit, ["mean", "variance"]) for fit in range(50)) >= 48


def test_independent_beta_marginals_are_not_a_dirichlet():
    alpha = np.array([[20.0, 30, 50]])
    draws = np.random.default_rng(0).beta(alpha, 100 - alpha, (4, 1000, 1, 3))
    chains = Chains.from_values(DirichletMultinomial(tuple("abc")).parameters, {"p": draws})
    assert "depend" in check_chains(chains, Dirichlet(alpha)).reason(0, list("abc"))


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda x: np.full_like(x, x[0, 0, 0]), "never move"),
        (lambda x: np.repeat(x[:1], 4, axis=0), "copies"),
        (lambda x: np.where(x == x.max(), np.nan, x), "not finite"),
    ],
)
def test_faults_that_need_no_test(spoil, reason):
    posterior = FAMILY.read_prior(NIG)
    draws = {
        k: spoil(v.reshape(4, 1000, 1))
        for k, v in posterior.sample(np.random.default_rng(0), 4000).items()
    }
    check = check_chains(Chains.from_values(FAMILY.parameters, draws), posterior)
    assert check.verdict(0) == "fail"
    assert reason in check.reason(0, ["mean", "variance"])


def test_mass_that_underflows_is_not_held_against_the_sampler():
    posterior = Dirichlet(np.tile([4.005, 3.005, 0.005, 0.005], (60, 1)))
    draws = posterior.sample(np.random.default_rng(0), 4000)["p"].reshape(4, 1000, 60, 4)
    assert (draws == 0).mean() > 0.01
    check = check_chains(
        Chains.from_values(DirichletMultinomial(tuple("abcd")).parameters, {"p": draws}), posterior
    )
    assert_rate_at_most(~check.passed, 0.002)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (StudentT(np.ones(1), 0.0, 1.0), stats.t(1)),
        (Beta(np.full(1, 0.1), 4.0), stats.beta(0.1, 4)),
        (Beta(np.full(1, 1.0), 99.0), stats.beta(1, 99)),
        (Beta(np.full(1, 4.0), 0.4), stats.beta(4, 0.4)),
        (Beta(np.full(1, 30.0), 70.0), stats.beta(30, 70)),
        (InverseGamma(np.full(1, 4.0), 2.0), stats.invgamma(4, scale=2)),
    ],
)
def test_scores_and_kolmogorov_distance(ours, theirs):
    draws = theirs.rvs((1, 4000), 0)
    scores, ascending, _ = normal_scores(ours, Sorted.of(draws))
    assert_allclose(scores, stats.norm.ppf(theirs.cdf(draws)), atol=0.02)
    assert np.abs(scores - stats.norm.ppf(theirs.cdf(draws))).mean() < 1e-3
    assert kolmogorov_distance(ascending)[0] == pytest.approx(
        stats.kstest(draws[0], theirs.cdf).statistic, abs=1e-3
    )


@pytest.mark.parametrize("ess", [100, 1600, 8000])
def test_effective_size_is_close_to_arvizs(ess):
    series = autocorrelated(np.random.default_rng(0), 30, ess).transpose(2, 0, 1)
    assert np.median(
        effective_size(series)[0] / array_stats.ess(series, method="mean")
    ) == pytest.approx(1, abs=0.02)
