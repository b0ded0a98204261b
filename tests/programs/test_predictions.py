"""The predictive of a plain model."""

import numpy as np
import pymc as pm
import pytest
from scipy import stats
from support import exact
from written import centred

from workbench.programs.laws import LAWS, recipe_of

WRITTEN = [
    pm.Normal.dist(1, 2),
    pm.StudentT.dist(nu=5, mu=1, sigma=2),
    pm.Beta.dist(2, 3),
    pm.Poisson.dist(3),
    pm.InverseGamma.dist(5, 3),
    pm.Gamma.dist(2, 3),
    pm.Exponential.dist(3),
    pm.Bernoulli.dist(0.3),
    pm.Categorical.dist([0.2, 0.3, 0.5]),
    pm.Binomial.dist(5, 0.3),
    pm.BetaBinomial.dist(n=5, alpha=2, beta=3),
    pm.NegativeBinomial.dist(2, 3),
    pm.Geometric.dist(0.3),
    pm.DiracDelta.dist(2),
    pm.Weibull.dist(2, 3),
    pm.Pareto.dist(5, 3),
    pm.Cauchy.dist(2, 3),
    pm.Laplace.dist(2, 3),
    pm.Logistic.dist(2, 3),
    pm.Gumbel.dist(2, 3),
    pm.Moyal.dist(2, 3),
    pm.HalfNormal.dist(3),
    pm.HalfCauchy.dist(3),
    pm.SkewNormal.dist(alpha=4, mu=2, sigma=3),
    pm.Rice.dist(nu=2, sigma=3),
    pm.HalfStudentT.dist(nu=5, sigma=3),
    pm.TruncatedNormal.dist(mu=2, sigma=3, lower=1),
    pm.LogNormal.dist(1, 0.5),
    pm.Uniform.dist(2, 5),
    pm.Wald.dist(2, 3),
    pm.ExGaussian.dist(mu=2, sigma=3, nu=5),
    pm.AsymmetricLaplace.dist(kappa=2, mu=3, b=5),
    pm.Truncated.dist(pm.Gamma.dist(2, 3), lower=0.2, upper=1),
    pm.ZeroInflatedPoisson.dist(0.7, 3),
    pm.HurdlePoisson.dist(0.7, 3),
    pm.NormalMixture.dist([0.3, 0.7], mu=[0, 4], sigma=[1, 2]),
]


def test_every_listed_distribution_is_tested():
    assert LAWS.keys() <= {rv.owner.op.name for rv in WRITTEN}


@pytest.mark.parametrize("rv", WRITTEN, ids=lambda rv: type(rv.owner.op).__name__)
def test_a_distribution_is_the_one_that_pymc_means(rv):
    recipe = recipe_of(rv)
    law = recipe.law(np.asarray(x.eval(mode="FAST_COMPILE"), float) for x in recipe.arguments())
    levels = np.array([0.1, 0.5, 0.9])
    x = law.ppf(levels)
    assert law.logpdf(x) == pytest.approx(pm.logp(rv, x).eval(mode="FAST_COMPILE"), abs=1e-5)
    assert (law.cdf(x) >= levels - 1e-9).all()
    assert (law.cdf(x - law.discrete) <= levels + 1e-9).all()


@pytest.mark.parametrize(("n", "tolerance"), [(6, 1e-3), (400, 0.02)])
def test_a_regression_is_compared_over_its_design(n, tolerance):
    """With flat priors and a known sd, Bayes's variance at a row grows by that row's leverage."""
    rng = np.random.default_rng(n)
    x = rng.normal(size=n)
    found = exact({"x": x, "y": rng.normal(x)}, centred).agreement.total_variation
    wider = 1 + 1 / n + (x - x.mean()) ** 2 / np.sum((x - x.mean()) ** 2)
    crossing = np.sqrt(wider * np.log(wider) / (wider - 1))
    distances = 2 * (stats.norm.cdf(crossing) - stats.norm.cdf(crossing / np.sqrt(wider)))
    assert found == pytest.approx(distances.mean(), rel=tolerance)
