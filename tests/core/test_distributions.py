import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, stats

from audit.claims import distributions as reference
from workbench.core import (
    Beta,
    BetaPrime,
    Categorical,
    FromSciPy,
    Gamma,
    InverseGamma,
    Mixture,
    NegativeBinomial,
    Normal,
    Poisson,
    StudentT,
    wilson,
)
from workbench.core.distributions.mixtures import averaged

PAIRS = [
    (Normal(2.0, 3.0), stats.norm(2, 3)),
    (StudentT(5.0, 1.0, 2.0), stats.t(5, 1, 2)),
    (StudentT(300.0, 1.0, 2.0), stats.t(300, 1, 2)),
    (StudentT(2.0, 0.0, 1.0), stats.t(2)),
    (Beta(0.5, 7.0), stats.beta(0.5, 7)),
    (Beta(400.0, 900.0), stats.beta(400, 900)),
    (Gamma(0.7, 2.0), stats.gamma(0.7, scale=0.5)),
    (Gamma(250.0, 2.0), stats.gamma(250, scale=0.5)),
    (InverseGamma(3.5, 2.0), stats.invgamma(3.5, scale=2)),
    (InverseGamma(1.0, 2.0), stats.invgamma(1, scale=2)),
    (InverseGamma(2e4, 2.0), stats.invgamma(2e4, scale=2)),
    (InverseGamma(3.5, 4.0, 0.5), stats.gengamma(3.5, -2, scale=2)),
    (BetaPrime(3.0, 7.0, 2.0), stats.betaprime(3, 7, scale=2)),
    (FromSciPy("lognorm", {"s": 0.5}), stats.lognorm(0.5)),
]


@pytest.mark.parametrize(("ours", "theirs"), PAIRS, ids=lambda law: type(law).__name__)
def test_matches_scipy(ours, theirs):
    q = np.array([1e-6, 0.025, 0.3, 0.9, 1 - 1e-6])
    x = theirs.ppf(q)
    assert_allclose(ours.ppf(q), x, rtol=1e-8)
    for method in ("logpdf", "cdf", "sf"):
        assert_allclose(getattr(ours, method)(x), getattr(theirs, method)(x), rtol=1e-8, atol=1e-12)
    assert_allclose([ours.mean(), ours.std()], [theirs.mean(), theirs.std()], rtol=1e-7)
    assert stats.kstest(ours.rvs(4000, 0), theirs.cdf).pvalue > 1e-5
    if np.isfinite(mode := ours.mode()):
        assert theirs.pdf(mode + 1e-300) >= theirs.pdf(
            theirs.ppf(np.linspace(0.01, 0.99, 99))
        ).max() * (1 - 1e-9)


@pytest.mark.parametrize(
    "law",
    [
        Beta(3e11, 7e11),
        Gamma(1e12, 3.0),
        InverseGamma(5e11, 2e12),
        InverseGamma(5e11, 2e12, 0.5),
        StudentT(1e12, 1.0, 2.0),
    ],
    ids=repr,
)
def test_huge_samples_keep_their_digits(law):
    z = np.linspace(-9, 9, 2001)
    density = law.pdf(law.mean() + law.std() * z) * law.std()
    assert integrate.trapezoid(density, z) == pytest.approx(1, abs=2e-4)
    assert integrate.trapezoid(density * z**2, z) == pytest.approx(1, abs=2e-4)


@pytest.mark.parametrize(
    ("alpha", "beta", "mode"),
    [(0.5, 5.5, 0), (5.5, 0.5, 1), (1, 4, 0), (4, 3, 0.6), (1, 1, np.nan), (0.5, 0.5, np.nan)],
)
def test_beta_mode_stays_in_range(alpha, beta, mode):
    assert Beta(alpha, beta).mode() == pytest.approx(mode, nan_ok=True)


def test_average_is_the_mixture():
    average = averaged(Normal(np.array([0.0, 3.0]), np.array([1.0, 2.0])))
    mixture = stats.Mixture([stats.Normal(mu=0, sigma=1), stats.Normal(mu=3, sigma=2)])
    x = np.array([-200.0, -1, 2, 5])
    assert_allclose(average.logpdf(x), mixture.logpdf(x))
    assert_allclose(average.cdf(x), mixture.cdf(x))
    assert_allclose(average.ppf([0.1, 0.8]), mixture.icdf([0.1, 0.8]))
    assert_allclose([average.mean(), average.std()], [mixture.mean(), mixture.standard_deviation()])
    assert stats.kstest(average.rvs(3000, 0), mixture.cdf).pvalue > 1e-5


def test_categorical_takes_labels_or_positions():
    law = Categorical(np.array([0.2, 0.0, 0.8]), ("a", "b", "c"))
    assert list(law.pmf(["c", "a"])) == [0.8, 0.2]
    assert list(law.pmf([-1, 0.5, 2, 3])) == [0, 0, 0.8, 0]
    assert list(law.cdf([-1, 1.5, 7])) == [0, 0.2, 1]
    assert law.sf("a") == 0.8
    assert set(law.rvs(200, 0)) == {0, 2}


@pytest.mark.parametrize(("successes", "trials"), [(0, 5), (3, 3), (3, 5), (1, 10**9), (437, 980)])
def test_wilson_matches_scipy(successes, trials):
    theirs = stats.binomtest(successes, trials).proportion_ci(0.9, "wilson")
    assert_allclose(wilson(np.float64(successes), np.float64(trials), 0.9), theirs, rtol=1e-9)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (Poisson(0.01), stats.poisson(0.01)),
        (Poisson(3e4), stats.poisson(3e4)),
        (NegativeBinomial(2.5, 0.2), stats.nbinom(2.5, 0.2 / 1.2)),
        (NegativeBinomial(3e12, 1e12), stats.poisson(3)),
    ],
)
def test_counts_match_scipy(ours, theirs):
    q = np.array([1e-4, 0.3, 0.9999])
    k = np.append(theirs.ppf(q), -1)
    assert_allclose(ours.ppf(q), k[:-1])
    for method in ("pmf", "cdf", "sf"):
        assert_allclose(getattr(ours, method)(k), getattr(theirs, method)(k), rtol=1e-7)
    low, high = ours.landmarks(np.array([-7.0, 7.0]))
    assert theirs.cdf(low - 1) + theirs.sf(high) < 1e-6


def test_a_shape_of_exactly_a_thousand_has_its_right_quantiles():
    assert Beta(1000.0, 9090.0).interval(0.95) == pytest.approx((0.09335, 0.10501), abs=5e-6)
    others = np.geomspace(10, 1e10, 300).round()
    for law in (
        Beta(1000.0, others),
        Beta(others, np.full(300, 1000.0)),
        BetaPrime(1000.0, others, 1.0),
        FromSciPy("beta", {"a": 1000.0, "b": others}),
    ):
        for q in (0.025, 0.5, 0.975):
            assert_allclose(law.cdf(law.ppf(q)), q, rtol=1e-6)
            assert_allclose(law.sf(law.isf(q)), q, rtol=1e-6)


def test_the_lower_tail_of_a_huge_gamma_is_nearly_normal():
    assert Gamma(1e12, 1.0).cdf(1e12 - 6e6) == pytest.approx(stats.norm.cdf(-6), rel=1e-3)
    assert Poisson(1e12).sf(1e12 + 6e6) == pytest.approx(stats.norm.sf(6), rel=1e-3)


def test_quantiles_at_the_ends_and_of_undefined_laws():
    assert list(Beta(2.0, 3.0).ppf([0, 1])) == [0, 1]
    assert list(StudentT(3.0, 0.0, 1.0).ppf([0, 0.5, 1])) == [-np.inf, 0, np.inf]
    assert list(Gamma(2.0, 1.0).isf([0, 1])) == [np.inf, 0]
    assert np.isnan(Beta(2.0, 3.0).ppf([-0.1, 1.1, np.nan])).all()
    for law in (Beta(np.array([np.nan, 2]), 3.0), Poisson(np.array([np.nan, 2]))):
        assert list(np.isnan(law.ppf(0.3))) == [True, False]


def test_a_mixtures_quantile_keeps_its_digits_at_any_magnitude():
    law = Mixture(Gamma(np.array([0.02, 50]), np.ones(2)), np.array([0.5, 0.5]))
    assert law.ppf(0.025) == pytest.approx(stats.gamma(0.02).ppf(0.05), rel=1e-9, abs=0)


@pytest.mark.parametrize(("a", "b", "x"), [(0.001, 30, 1e-9), (1000, 9090, 0.09), (2.5, 0.5, 0.99)])
def test_the_audits_reference_is_mpmaths_own(a, b, x):
    exact = reference.mp.mpf(x)
    assert float(reference.beta(a, b, exact, 1 - exact).below) == pytest.approx(
        float(mpmath.betainc(a, b, 0, x, regularized=True)), rel=1e-12
    )
