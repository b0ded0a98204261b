"""At a huge shape, PyMC's log densities lose every digit and can seem higher than any peak."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest
from scipy import integrate, optimize, stats
from support import estimates, exact
from written import in_a_model

import workbench
from workbench.core.columns import Column
from workbench.programs.builder import Builder
from workbench.programs.structure.function import Function


@in_a_model
def student(y):
    pm.StudentT("y", nu=pm.HalfCauchy("shape", 10), observed=y)


@in_a_model
def beta_binomial(y):
    shape = pm.HalfCauchy("shape", 10)
    pm.BetaBinomial("y", n=20, alpha=shape, beta=2 * shape, observed=y)


@in_a_model
def negative_binomial(y):
    pm.NegativeBinomial("y", mu=4, alpha=pm.HalfCauchy("shape", 10), observed=y)


MODELS = [
    (student, stats.t, stats.norm()),
    (beta_binomial, lambda shape: stats.betabinom(20, shape, 2 * shape), stats.binom(20, 1 / 3)),
    (negative_binomial, lambda shape: stats.nbinom(shape, shape / (shape + 4)), stats.poisson(4)),
]


@pytest.mark.parametrize(("model", "law", "limit"), MODELS)
@pytest.mark.parametrize("shape", [3, 1e6])
def test_ml_finds_the_true_peak_or_the_limit(model, law, limit, shape):
    for seed in range(6):
        y = law(shape).rvs(60, random_state=seed)

        def height(of, y=y):
            return (of.logpdf if model is student else of.logpmf)(y).sum()

        best = optimize.minimize_scalar(lambda x: -height(law(np.exp(x))), bounds=(-3, 12))
        found = workbench.fit({"y": y}, model, methods="ml").ml
        assert found.log_likelihood == pytest.approx(max(-best.fun, height(limit)), abs=1e-3)
        wanted = np.inf if height(limit) > -best.fun else np.exp(best.x)
        assert estimates(found, "shape") == [pytest.approx(wanted, rel=0.02)]


def test_a_long_tailed_posterior_has_its_evidence_and_a_true_verdict():
    y = stats.binom(20, 1 / 3).ppf(np.linspace(0.05, 0.95, 60))
    result = exact({"y": y}, beta_binomial)
    shapes = np.geomspace(0.1, 1e8, 4001)
    likelihood = stats.betabinom(20, shapes, 2 * shapes).pmf(y[:, None]).prod(axis=0)
    evidence = integrate.simpson(likelihood * stats.halfcauchy(0, 10).pdf(shapes), x=shapes)
    assert result.bayes.log_evidence == pytest.approx(np.log(evidence), abs=1e-3)
    assert result.ml.status == "boundary"
    assert 1e-3 < result.agreement.total_variation < 0.05
    assert result.agreement.outside_99 < 0.02


def test_a_flat_prior_on_the_shape_is_improper():
    @in_a_model
    def flat(y):
        pm.StudentT("y", nu=pm.HalfFlat("shape"), observed=y)

    result = exact({"y": np.random.default_rng(0).normal(size=60)}, flat)
    assert (result.bayes.status, "is improper" in result.bayes.reason) == ("undefined", True)


def test_an_infinite_log_gamma_that_is_never_used_costs_nothing():
    @in_a_model
    def masked(y):
        term = pm.math.switch(y > 0, pt.gammaln(pm.HalfNormal("shape") * y), 0)
        pm.Potential("fit", -((term - 2) ** 2))

    function, rows = Function.of(masked), np.array([[0.0], [1.0]])
    sample = Builder(function, (Column("y"),), rows, {}).reference
    assert sample.heights(np.zeros((1, 1)), with_prior=False) == pytest.approx([-8])
