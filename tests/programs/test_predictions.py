"""The predictive of a plain model."""

import numpy as np
import pymc as pm
import pytest
from scipy import stats
from support import exact
from written import centred, in_a_model

import workbench
from workbench.core import Mixture
from workbench.core.arrays.records import take
from workbench.programs.count_tables import tabulated
from workbench.programs.laws import LAWS, recipe_of
from workbench.verdicts.agreement.distances import total_variation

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


@pytest.mark.parametrize(
    "make",
    [
        lambda mu: pm.Poisson.dist(mu),
        lambda mu: pm.NegativeBinomial.dist(mu, 0.7),
        lambda mu: pm.Binomial.dist(12, mu / (5 + mu)),
        lambda mu: pm.ZeroInflatedNegativeBinomial.dist(0.7, mu, 3),
        lambda mu: pm.HurdlePoisson.dist(0.7, mu),
    ],
)
def test_a_table_of_counts_is_the_mixture_that_pymc_gives(make):
    """The larger means lie past the table's end."""
    means, weights = np.outer([0.5, 8, 900], [0.8, 1, 1.3]), np.tile([0.2, 0.5, 0.3], (3, 1))
    recipe = recipe_of(rv := make(means))
    given = zip(recipe.arguments(), recipe.extra_axes(), strict=True)
    values = [(x.eval(mode="FAST_COMPILE"), extra) for x, extra in given]
    parts = recipe.law(1.0 * np.broadcast_to(x, (3, 3, 2)[: 2 + extra]) for x, extra in values)
    whole, k = (
        Mixture(parts, weights),
        np.array([-1.0, 0, 1, 5, 12, 13, 60, 511, 512, 900])[:, None],
    )
    masses = np.vecdot(np.exp(pm.logp(rv, k[..., None]).eval(mode="FAST_COMPILE")), weights)
    law = tabulated(whole)
    assert law.pdf(k) == pytest.approx(masses, rel=1e-6, abs=1e-100)
    assert law.cdf(k) == pytest.approx(whole.cdf(k), rel=1e-9, abs=0)
    assert law.sf(k) == pytest.approx(whole.sf(k), rel=1e-8, abs=0)
    assert take(law, slice(2)).isf(0.1).tolist() == whole.isf(0.1)[:2].tolist()


@pytest.mark.parametrize("rate", [0.5, 4, 60])
def test_zero_inflated_counts_are_as_far_apart_as_their_masses(rate):
    recipes = [recipe_of(pm.ZeroInflatedPoisson.dist(*x)) for x in [(0.7, rate), (0.8, 1.2 * rate)]]
    one, other = (
        recipe.law(1.0 * x.eval(mode="FAST_COMPILE")[None] for x in recipe.arguments())
        for recipe in recipes
    )
    k = np.arange(200)[:, None]
    wanted = np.abs(one.pdf(k) - other.pdf(k)).sum() / 2
    assert total_variation(one, other) == pytest.approx(wanted, rel=1e-3)


def test_several_predictors_are_drawn_along_the_prediction_under_the_files_names():
    @in_a_model
    def plane(y, u, v):
        pm.Normal("seen", pm.Flat("a") * u + pm.Flat("b") * v, 1, observed=y)

    u, v, noise = np.random.default_rng(0).normal(size=(3, 60))
    table = {"yield": u - v + noise, "u": u, "v": v}
    result = workbench.fit(table, plane, bind={"y": "yield"}, methods="ml")
    (ax,) = result.plot("predictive").axes
    design = np.column_stack([u, v])
    fitted = design @ np.linalg.lstsq(design, table["yield"])[0]
    (dots,) = (line for line in ax.lines if line.get_label() == "data")
    np.testing.assert_allclose(dots.get_xydata().T, [fitted, table["yield"]], atol=1e-5)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("predicted yield", "yield")


def test_a_mixtures_components_may_share_an_argument():
    @in_a_model
    def shared(y):
        pm.NormalMixture("y", [0.5, 0.5], [-2, 2], sigma=pm.HalfNormal("sd", 3), observed=y)

    result = exact({"y": [-3.1, -2.2, -0.9, 1.2, 2.4, 2.9]}, shared)
    sds = result.bayes.posterior["sd"].ppf((np.arange(2000) + 0.5) / 2000)
    wanted = stats.norm([[-2], [2]], sds).pdf(1).mean()
    assert result.bayes.predictive.pdf(1) == pytest.approx(wanted, rel=1e-3)


def test_the_end_of_a_fitted_range_is_no_outlier():
    @in_a_model
    def bounded(y):
        pm.Uniform("y", 0, pm.Pareto("top", 1, 1), observed=y)

    y = np.random.default_rng(0).uniform(0, 30, 40)
    assert workbench.fit({"y": y}, bounded, methods="ml").misfit is None


def test_a_total_is_not_promised_agreement_and_its_figure_is_by_position():
    @in_a_model
    def totals(y):
        seen = [y[:5].sum(), y[5:].sum()]
        pm.Poisson("total", pm.Gamma("rate", 2, 1) * np.array([5, len(y) - 5]), observed=seen)

    result = exact({"y": np.arange(20) % 4}, totals)
    assert (result.agreement.agree, result.agreement.n) == (False, None)
    assert result.plot("predictive").axes[0].get_xlabel() == "position"


@pytest.mark.parametrize(
    ("name", "arguments", "reference"),
    [
        ("skewnormal", [2, 3, 4], stats.skewnorm(4, 2, 3)),
        ("skewnormal", [2, 3, -9], stats.skewnorm(-9, 2, 3)),
        ("exgaussian", [2, 3, 15], stats.exponnorm(5, 2, 3)),
    ],
)
def test_skewed_laws_have_scipys_quantiles_and_distances(name, arguments, reference):
    law, levels = LAWS[name](*np.array(arguments, float)[:, None]), np.array([[1e-4], [0.3], [0.9]])
    assert law.ppf(levels) == pytest.approx(reference.ppf(levels), rel=1e-6)
    assert law.isf(levels) == pytest.approx(reference.isf(levels), rel=1e-6)
    moved = LAWS[name](*np.array(arguments)[:, None] * [[1.2], [1.1], [1]])
    x, step = np.linspace(-50, 400, 100_001, retstep=True)
    wanted = np.abs(law.pdf(x[:, None]) - moved.pdf(x[:, None])).sum() * step / 2
    assert total_variation(law, moved) == pytest.approx(wanted, rel=0.01)
