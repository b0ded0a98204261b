"""Censored and truncated models need a CDF's slopes in its shape, which JAX does not have."""

import jax
import mpmath
import numpy as np
import pymc as pm
import pytest
from pytensor.scalar import BetaInc, GammaInc, GammaIncC
from scipy import stats
from support import estimates
from written import in_a_model

import workbench
from workbench.programs.incomplete import FUNCTIONS


@pytest.mark.parametrize(
    ("operation", "exactly", "point"),
    [
        (GammaInc, lambda a, x: mpmath.gammainc(a, 0, x, regularized=True), [0.3, 1.2]),
        (GammaIncC, lambda a, x: mpmath.gammainc(a, x, regularized=True), [40, 55]),
        (BetaInc, lambda a, b, x: mpmath.betainc(a, b, 0, x, regularized=True), [2.5, 7, 0.4]),
    ],
)
def test_slopes_and_curvatures_are_those_of_exact_arithmetic(operation, exactly, point):
    def function(given):
        return FUNCTIONS[operation](*given)

    axes, at = np.eye(len(point), dtype=int), np.array(point, float)
    slopes = [float(mpmath.diff(exactly, point, each.tolist())) for each in axes]
    bends = [[float(mpmath.diff(exactly, point, (a + b).tolist())) for a in axes] for b in axes]
    assert np.array(jax.jit(jax.grad(function))(at)) == pytest.approx(slopes, rel=1e-6)
    assert np.array(jax.jit(jax.hessian(function))(at)) == pytest.approx(np.array(bends), rel=1e-4)


def test_a_censored_gamma_has_scipys_estimate():
    @in_a_model
    def censored(time):
        law = pm.Gamma.dist(pm.HalfNormal("shape", 5), pm.HalfNormal("rate", 5))
        pm.Censored("time", law, None, 2, observed=time)

    times = np.random.default_rng(0).gamma(3, 0.5, 50).clip(max=2)
    shape, _, scale = stats.gamma.fit(stats.CensoredData.right_censored(times, times == 2), floc=0)
    found = workbench.fit({"time": times}, censored, methods="ml").ml
    assert (found.status, estimates(found, "")) == ("ok", pytest.approx([shape, 1 / scale], 1e-3))
