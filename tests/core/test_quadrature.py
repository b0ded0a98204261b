"""Adaptive quadrature, against distributions that SciPy knows."""

import numpy as np
import pytest
from scipy import special, stats

from workbench.core.arrays.records import take
from workbench.core.quadrature.grid import Frame, Grid
from workbench.core.quadrature.integral import TOLERANCE, integrate

LEVELS = np.array([0.005, 0.025, 0.2, 0.5, 0.8, 0.975, 0.995])


def peak(*centre, scale=1.0):
    return Frame(np.array(centre, float), np.eye(len(centre)) * scale)


def assert_marginals(integral, laws):
    assert integral.error < TOLERANCE
    for at, law in enumerate(laws):
        found = take(integral.marginals, at)
        assert np.abs(law.cdf(found.ppf(LEVELS)) - LEVELS).max() < 0.4 * TOLERANCE
        assert found.pdf(law.median()) == pytest.approx(law.pdf(law.median()), rel=5e-3)


def funnel(n):
    """The mean and log variance of n normal values with mean 0 and a sum of squares of 2."""

    def log_density(x):
        return -n / 2 * x[..., 1] - (2 + n * x[..., 0] ** 2) / 2 * np.exp(-x[..., 1])

    def quantities(x):
        return np.stack([x[..., 0], np.exp(x[..., 1])], axis=-1)

    return integrate(log_density, quantities, [peak(0, np.log(2 / n), scale=0.5)])


@pytest.mark.parametrize("n", [2, 3, 4, 6, 40])
def test_a_funnel_has_its_marginals_and_only_the_moments_that_exist(n):
    integral = funnel(n)
    laws = stats.t(n - 1, 0, np.sqrt(2 / n / (n - 1))), stats.invgamma((n - 1) / 2)
    assert_marginals(integral, laws)
    exact = np.log(2 * np.pi / n) / 2 + special.gammaln((n - 1) / 2)
    assert integral.log_mass == pytest.approx(exact, abs=1e-5)
    for found, law in zip(integral.marginals.summary, laws, strict=True):
        moments = np.array([law.mean(), law.std()])
        assert (np.isfinite(found[:2]) == np.isfinite(moments)).all()
        exists = np.isfinite(moments)
        assert found[:2][exists] == pytest.approx(moments[exists], rel=0.01, abs=1e-6)


def test_quantities_that_cut_across_the_grid_have_their_marginals():
    alpha = np.array([0.7, 2, 5, 30])

    def shares(x):
        return special.softmax(np.insert(x, 3, 0, axis=-1), axis=-1)

    integral = integrate(
        lambda x: np.log(shares(x)) @ alpha, shares, [peak(*np.log(alpha[:3] / 30), scale=0.7)]
    )
    assert_marginals(integral, [stats.beta(a, alpha.sum() - a) for a in alpha])
    exact = special.gammaln(alpha).sum() - special.gammaln(alpha.sum())
    assert integral.log_mass == pytest.approx(exact, abs=1e-5)


def test_two_narrow_peaks_far_apart_keep_their_shares():
    def log_density(x):
        return np.logaddexp(stats.norm.logpdf(x[..., 0]), stats.norm.logpdf(x[..., 0], 300) - 1)

    integral = integrate(log_density, lambda x: x, [peak(0), peak(300)])
    assert integral.marginals.cdf(150)[0] == pytest.approx(special.expit(1), abs=1e-4)


def test_a_density_with_no_integral_gets_none():
    def log_density(x):
        return -np.log1p(np.abs(x[..., 0]))

    assert integrate(log_density, lambda x: x, [peak(0)]) is None


def test_the_stated_error_covers_the_true_one_where_the_tolerance_is_out_of_reach():
    def log_density(x):
        return np.where(x[..., 0] > 0.123, -x[..., 0], -np.inf) - x[..., 1] ** 2 / 2

    integral = integrate(log_density, lambda x: x, [peak(0.2, 0)], most_points=20_000)
    error = np.abs(take(integral.marginals, 0).ppf(LEVELS) - stats.expon(0.123).ppf(LEVELS)).max()
    assert integral.error > TOLERANCE
    assert error < integral.error


def test_draws_are_exact_and_their_conditional_scores_are_independent_normals():
    integral, count = funnel(5), 40_000
    draws = integral.grid.draw(np.random.default_rng(0), count)
    assert stats.kstest(np.exp(draws[:, 1]), stats.invgamma(2).cdf).pvalue > 1e-3
    assert stats.kstest(draws[:, 0] * np.sqrt(5 / np.exp(draws[:, 1])), "norm").pvalue > 1e-3
    first, second = integral.grid.independent_scores(draws)
    assert min(stats.kstest(each, "norm").pvalue for each in (first, second)) > 1e-3
    assert abs(np.corrcoef(np.abs(first), second)[0, 1]) < 4 / np.sqrt(count)


def test_lines_of_a_grid_with_no_mass_spoil_no_score():
    """They made the check call every draw impossible."""
    spans = np.array([[-12, 12], [-5, 5]])
    grid = Grid.of(lambda x: -np.square(x).sum(axis=-1) / 2, peak(0, 0), spans, 0.25)
    assert not grid.weights[0].any()
    points = np.array([[0.3, -1.2], [-2, 0.7]])
    assert np.transpose(grid.independent_scores(points)) == pytest.approx(points, abs=0.01)
