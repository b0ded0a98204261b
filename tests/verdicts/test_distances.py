from itertools import pairwise

import numpy as np
import pytest
from scipy import integrate, stats
from support import NIG

from workbench.core import Categorical, FromSciPy, Gamma, Normal, StudentT
from workbench.core.arrays.records import take
from workbench.core.distributions.mixtures import averaged
from workbench.models.beta_bernoulli import BetaBernoulli, Trials
from workbench.models.dirichlet_multinomial import Counts, DirichletMultinomial
from workbench.models.gaussian import Gaussian
from workbench.verdicts.agreement.distances import kl_divergence, total_variation
from workbench.verdicts.agreement.normal_limit import distance_to_normal


def batch(kind, *parameters):
    return kind(*(np.array([value], float) for value in parameters))


def integral(function, *laws):
    cuts = np.unique([law.ppf(stats.norm.cdf(np.linspace(-7, 7, 57))) for law in laws])
    return sum(integrate.quad(function, a, b, epsabs=1e-12)[0] for a, b in pairwise(cuts))


MIXTURE = averaged(Normal(np.array([[0.0, 0.5, -0.2]]), np.array([[1.0, 2.0, 0.7]])))
MODELS = [
    batch(Normal, 0.3, 1),
    batch(Normal, 0, 3),
    batch(Normal, 40, 0.2),
    batch(StudentT, 1, 0.5, 0.02),
    batch(StudentT, 4, 0, 1.2),
    batch(StudentT, 5000, 0.001, 1.0001),
    batch(StudentT, 30, 50, 0.1),
    MIXTURE,
]


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_distances_match_adaptive_quadrature(model):
    truth, other = stats.norm(), take(model, 0)
    overlap = integral(lambda x: min(truth.pdf(x), other.pdf(x)), truth, other)
    kl = integral(lambda x: truth.pdf(x) * (truth.logpdf(x) - other.logpdf(x)), truth)
    assert total_variation(batch(Normal, 0, 1), model)[0] == pytest.approx(1 - overlap, rel=3e-3)
    assert kl_divergence(Normal(0.0, 1.0), model)[0] == pytest.approx(kl, rel=1e-3)


def test_skewed_distributions():
    first, second = stats.gamma(1), stats.lomax(3, scale=2)
    model = FromSciPy("lomax", {"c": np.array([3.0]), "scale": np.array([2.0])})
    overlap = integral(lambda x: min(first.pdf(x), second.pdf(x)), first, second)
    assert total_variation(batch(Gamma, 1, 1), model)[0] == pytest.approx(1 - overlap, rel=2e-3)


def test_counts_match_enumeration():
    k = np.arange(400)
    first, second = stats.poisson(4).pmf(k), stats.nbinom(3, 0.4).pmf(k)
    poisson = FromSciPy("poisson", {"mu": np.array([4.0])})
    model = FromSciPy("nbinom", {"n": np.array([3.0]), "p": np.array([0.4])})
    assert total_variation(poisson, model)[0] == pytest.approx(np.abs(first - second).sum() / 2)
    assert kl_divergence(take(poisson, 0), model)[0] == pytest.approx(stats.entropy(first, second))


def test_degenerate_and_undefined_plug_ins():
    plug_ins = Normal(np.array([1.0, np.nan]), np.array([0.0, np.nan]))
    for other in (StudentT(np.full(2, 3.0), 1.0, 1.0), Normal(np.ones(2), np.ones(2))):
        np.testing.assert_equal(total_variation(plug_ins, other), [1, np.nan])
    np.testing.assert_equal(kl_divergence(Normal(0.0, 1.0), plug_ins), [np.inf, np.nan])
    coin = Categorical(np.array([0.7, 0.3]), ("0", "1"))
    assert kl_divergence(coin, Categorical(np.array([[1.0, 0.0]]), coin.labels))[0] == np.inf


def normal_distance(family, prior, data):
    estimate = family.max_likelihood(data, 0.95).values
    posterior = family.posterior(family.read_prior(prior), data)
    return distance_to_normal(family, posterior, estimate, data, np.random.default_rng(0))


@pytest.mark.parametrize(("successes", "n"), [(2, 10), (30, 100), (3000, 10_000)])
def test_distance_to_the_normal_in_one_dimension(successes, n):
    p = successes / n
    exact = stats.beta(1 + successes, 1 + n - successes)
    normal = stats.norm(p, np.sqrt(p * (1 - p) / n))
    found = normal_distance(
        BetaBernoulli(), None, Trials(np.array([float(n)]), np.array([float(successes)]))
    )
    assert found[0] == pytest.approx(
        1 - integral(lambda x: min(exact.pdf(x), normal.pdf(x)), exact, normal), rel=0.01
    )


@pytest.mark.parametrize("n", [6, 50, 5000])
@pytest.mark.parametrize("prior", [NIG, "reference"])
def test_distance_to_the_normal_in_two_dimensions(n, prior):
    family, x = Gaussian(), np.random.default_rng(n).normal(3, 2, n)
    data = family.statistics(x[None], np.ones((1, n)))
    m, kappa, alpha, beta = (
        v[0] for v in family.posterior(family.read_prior(prior), data).hyperparameters().values()
    )
    z = np.linspace(-6, 6, 900)
    errors = x.std() / np.sqrt(n), x.var() * np.sqrt(2 / n)
    mean, variance = np.meshgrid(x.mean() + errors[0] * z, x.var() + errors[1] * z)
    normal = stats.norm(x.mean(), errors[0]).pdf(mean) * stats.norm(x.var(), errors[1]).pdf(
        variance
    )
    exact = stats.invgamma(alpha, scale=beta).pdf(variance) * stats.norm(
        m, np.sqrt(np.abs(variance) / kappa)
    ).pdf(mean)
    expected = 1 - np.minimum(normal, exact).sum() / normal.sum()
    assert normal_distance(family, prior, data)[0] == pytest.approx(expected, rel=0.02)


def test_distance_to_the_normal_in_more_dimensions():
    counts, copies = np.array([30.0, 10, 20, 25, 15]), 200
    p = counts[:-1] / 100
    normal = stats.multivariate_normal(p, (np.diag(p) - np.outer(p, p)) / 100)
    draws = stats.dirichlet(counts + 1).rvs(50_000, 0)
    terms = np.maximum(1 - normal.pdf(draws[:, :-1]) / stats.dirichlet(counts + 1).pdf(draws.T), 0)
    found = normal_distance(
        DirichletMultinomial(tuple("abcde")),
        None,
        Counts(np.full(copies, 100.0), np.tile(counts, (copies, 1))),
    )
    assert found.mean() == pytest.approx(
        terms.mean(), abs=4.5 * np.hypot(stats.sem(found), stats.sem(terms))
    )
