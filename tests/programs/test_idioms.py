"""Models as PyMC's users write them."""

import numpy as np
import pandas as pd
import pymc as pm
import pytest
from pymc.distributions import transforms
from scipy import stats
from support import ERRORS, exact
from written import in_a_model, schools

from workbench.core import InputError
from workbench.core.columns import Column
from workbench.programs.builder import Builder
from workbench.programs.simulation import simulator_for
from workbench.programs.structure.function import Function

NO_DESIGN = np.empty((2, 0))


@in_a_model
def two_means(y, centres=0):
    mu = pm.Normal("mu", centres, shape=2, transform=transforms.ordered, initval=[-1, 1])
    pm.Normal("y", mu, observed=y)


@pytest.mark.parametrize("centres", [0, np.array([1, 0])])
def test_an_ordered_prior_is_drawn_in_order(centres):
    """The gap between the two is a normal, cut off at 0."""
    keys = {"centres": centres}
    function = Function(two_means, "two_means", ("y",), keys)
    program = simulator_for(function, keys, (), NO_DESIGN, None).program
    prior, rng = program.read_prior(None), np.random.default_rng(0)
    gaps = np.diff(program.prior_draws(prior, program.rows, 400, rng)["mu"]).ravel()
    whole = stats.norm(np.diff(np.broadcast_to(centres, 2))[0], np.sqrt(2))
    levels = whole.sf(gaps) / whole.sf(0)
    assert levels.max() < 1
    assert abs(levels.mean() - 0.5) < ERRORS / np.sqrt(12 * len(gaps))


def test_an_ordered_prior_says_so_and_claims_no_evidence():
    text = " ".join(str(exact([0.5, 1.5], two_means)).split())
    assert "mu ~ Normal(mu = 0, sigma = 1), ordered" in text
    assert "no evidence" in text


def test_a_truth_that_is_out_of_order_is_refused():
    with pytest.raises(InputError, match=r"mu cannot be \[1, 0\]"):
        simulator_for(Function.of(two_means), {}, (), NO_DESIGN, {"mu": [1, 0]})


def test_an_ordered_prior_with_random_arguments_is_not_drawn():
    @in_a_model
    def nested(y):
        own = {"shape": 2, "transform": transforms.ordered, "initval": [-1, 1]}
        pm.Normal("y", pm.Normal("mu", pm.Normal("top", shape=2), **own), observed=y)

    with pytest.raises(InputError, match="a transform restricts the prior of mu"):
        simulator_for(Function.of(nested), {}, (), NO_DESIGN, None)


def test_a_drawn_design_keeps_every_group_under_its_own_label():
    @in_a_model
    def intercepts(county, y):
        index, labels = pd.factorize(county)
        pm.modelcontext(None).add_coord("county", labels)
        pm.Normal("y", pm.Normal("a", dims="county")[index], 1e-3, observed=y)

    county, truth = Column("county", str, ("x", "y", "z")), {"a": {"x": 0, "y": 1, "z": 2}}
    first = np.array([[2.0], [2], [0], [1], [0]])
    simulate = simulator_for(Function.of(intercepts), {}, [county], first, truth)
    for design in ([0, 1, 2, 1, 1], [1, 1, 1, 1, 0]):
        rows = simulate(np.array(design, float)[:, None], 0)[1]
        assert rows[:, 0].tolist() == [2, 0, 1, *design[3:]]
        assert rows[:, 1] == pytest.approx(rows[:, 0], abs=0.01)


def test_a_truth_without_its_effects_keeps_its_other_values():
    sigma, truth = Column("sigma", int), {"mu": 3, "tau": 2}
    program = simulator_for(Function.of(schools), {}, [sigma], np.full((8, 1), 10.0), truth).program
    data = program.statistics(program.rows[None], np.ones((1, 8)))
    found = program.labelled({name: np.array([x], float) for name, x in truth.items()}, data)
    assert (found["mu"], found["tau"]) == (3, 2)
    assert np.isnan(found["z"]).all()


def test_a_gaussian_process_has_the_gradient_of_its_density():
    @in_a_model
    def process(x, y):
        kernel = pm.gp.cov.Matern52(1, pm.Gamma("length", 2, 1))
        pm.gp.Marginal(cov_func=kernel).marginal_likelihood("y", x[:, None], y, sigma=1)

    rng = np.random.default_rng(0)
    rows = rng.normal(size=(20, 2))
    sample = Builder(Function.of(process), (Column("x"), Column("y")), rows, {}).reference
    for points in rng.normal(size=(5, 4, 1)):
        rise = sample.heights(points + 1e-5) - sample.heights(points - 1e-5)
        assert sample.slopes(points)[1][:, 0] == pytest.approx(rise / 2e-5, abs=1e-6)
