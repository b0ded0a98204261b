"""The shortcuts that keep a fit of thousands of parameters quick."""

import numpy as np
import pytest
from scipy import special, stats
from support import exact

from workbench.core import Gamma, MultivariateNormal, Poisson
from workbench.models.multivariate_gaussian.wishart_entry import WishartEntry
from workbench.verdicts.agreement.distances import total_variation


def test_a_large_matrix_has_the_summaries_of_its_entries_taken_alone():
    cross = np.linspace(-6, 6, 301)
    ones, some = np.ones_like(cross), np.s_[::50]
    many = WishartEntry(80 * ones, 4 * ones, cross, 9 * ones)
    few = WishartEntry(80 * ones[some], 4 * ones[some], cross[some], 9 * ones[some])
    sd = few.std()
    np.testing.assert_allclose(many.ppf(0.025)[some] / sd, few.ppf(0.025) / sd, atol=1e-4)
    np.testing.assert_allclose(many.mode()[some] / sd, few.mode() / sd, atol=1e-4)
    variance = stats.invgamma(79 / 2, scale=6 / 2)
    assert many.ppf(0.975)[-1] == pytest.approx(variance.ppf(0.975), rel=1e-7)


@pytest.mark.parametrize("shift", [0.1, 2.0])
def test_rough_distances_average_to_the_exact_one(shift):
    # Covariances that are all the same to the last digit would have a closed form.
    identity = np.eye(30) * np.linspace(1, 1 + 1e-9, 400)[:, None, None]
    laws = (MultivariateNormal(np.full((400, 30), at / 30**0.5), identity) for at in (0, shift))
    found = total_variation(*laws, rough=True)
    assert found.mean() == pytest.approx(2 * special.ndtr(shift / 2) - 1, abs=4 * stats.sem(found))


def test_poissons_are_as_far_apart_as_their_probabilities():
    rates, counts = np.array([[0, 0, 0.3, 4, 4, 900], [0, 2, 0.1, 4, 4.001, 1000]]), np.c_[:2000]
    gaps = stats.poisson.pmf(counts, rates[0]) - stats.poisson.pmf(counts, rates[1])
    found = total_variation(*map(Poisson, rates))
    np.testing.assert_allclose(found, np.abs(gaps).sum(axis=0) / 2, atol=1e-11)


def test_gammas_of_one_shape_are_as_far_apart_as_their_densities():
    x, step = np.linspace(0, 100, 200_001, retstep=True)
    gaps = stats.gamma.pdf(x, 3, scale=2) - stats.gamma.pdf(x, 3, scale=[[2], [1.5], [0.1]])
    found = total_variation(Gamma(3.0, np.full(3, 0.5)), Gamma(3.0, 1 / np.array([2, 1.5, 0.1])))
    np.testing.assert_allclose(found, np.abs(gaps).sum(axis=1) * step / 2, atol=1e-6)


def test_few_futures_project_the_size_that_theory_gives():
    """With k parameters the log density ratio has variance k / n, so the distance is near
    √(k / 2πn). The sizes that are tried are up to a third apart."""
    x = np.random.default_rng(0).normal(size=(200, 40))
    due = (40 * 43 / 2) / (2 * np.pi * 0.05**2)
    assert due < exact(x, "multivariate-gaussian").agreement.n < 1.5 * due


def test_normals_of_one_covariance_are_as_far_apart_as_along_the_line_between_them():
    shape = np.array([[[4.0, 1], [1, 2]]] * 2)
    first = MultivariateNormal(np.zeros((2, 2)), shape)
    second = MultivariateNormal(np.array([[1.0, -1], [0, 0]]), shape)
    x = np.moveaxis(np.mgrid[-12:12:0.05, -12:12:0.05], 0, -1)
    p, q = (stats.multivariate_normal(mean, shape[0]).pdf(x) for mean in second.loc)
    expected = np.abs(p - q).sum() * 0.05**2 / 2
    assert total_variation(first, second) == pytest.approx([expected, 0], abs=1e-4)
