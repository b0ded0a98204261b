"""The variants and priors that the common checks do not reach by themselves."""

from dataclasses import dataclass, replace

import numpy as np
import pytest

from workbench.core import Setup
from workbench.models.gaussian_mixture import GaussianMixture
from workbench.models.multivariate_gaussian import MultivariateGaussian
from workbench.testing import Example, check_family
from workbench.testing.textbook import assert_same_density

PLANE = {"weight": [0.5, 0.5], "mean": [[0, 0], [5, 3]], "covariance": [1, [[2, 1], [1, 2]]]}
ELEVEN = {"emission": [[1 / 11] * 11] * 2, "transition": [[0.8, 0.2], [0.3, 0.7]]}
CURVE = {"coefficient": [1, 2, -1], "variance": 1}


@pytest.mark.parametrize(
    ("name", "truth", "options", "keys"),
    [
        ("gaussian-mixture", None, {"covariance": "shared"}, None),
        ("gaussian-mixture", PLANE, {"covariance": "shared"}, None),
        ("gaussian-mixture", None, {"components": 1}, None),
        ("gaussian-mixture", PLANE, {"components": 1}, None),
        ("hidden-markov", ELEVEN, {"emission": "categorical"}, {"alpha": 2, "emission": 0.4}),
        ("gamma", None, {}, {"shape": 2, "spread": 0.3, "mean": 5, "weight": 3}),
        (
            "polynomial",
            CURVE,
            {"degree": 2, "range": [10, 11]},
            {"mean": [1, 2, 3], "kappa": [1, 5, 9], "alpha": 2, "beta": 3},
        ),
    ],
)
def test_the_fast_density_is_the_textbooks_under_options(name, truth, options, keys):
    shared = {k: v for k, v in options.items() if k not in ("covariance", "components")}
    example = Example(name, truth, options=shared)
    family = example.family.build(Setup(example.family.truth_categories(truth or {}), {}, options))
    rows = example.rows[0, :20]
    prior = family.read_prior(keys).for_data(family.statistics(rows[None], np.ones((1, 20))))
    assert_same_density(family, prior, rows, example.rng)


def test_rows_with_empty_cells_have_the_density_of_the_cells_they_have():
    rng = np.random.default_rng(1)
    rows = rng.normal(size=(30, 3)).cumsum(axis=1)
    rows[:5, 0] = rows[3:9, 2] = np.nan
    family = MultivariateGaussian.build(Setup(("a", "b", "c"), gaps=True))
    prior = family.read_prior(None).for_data(family.statistics(rows[None], np.ones((1, 30))))
    assert_same_density(family, prior, rows, rng)


@pytest.mark.parametrize(
    ("name", "beside"), [("gamma-poisson", "exposure"), ("gamma-exponential", "event")]
)
def test_a_second_column_enters_both_densities_alike(name, beside):
    rows = np.column_stack([[3.0, 0, 5, 2], [1, 1, 0, 1] if beside == "event" else [1, 4, 0.5, 2]])
    example = Example(name)
    family = example.family.build(Setup(observations=rows, weights=np.ones(4), beside=beside))
    assert_same_density(family, example.proper_prior(), rows, example.rng)


def test_a_hidden_chain_keeps_its_gaps_and_its_starts():
    example = Example("hidden-markov")
    rows = example.rows[0, :15].copy()
    rows[[3, 4, 14], 0], rows[9, 1] = np.nan, 1
    assert_same_density(example.family, example.proper_prior(), rows, example.rng)


@pytest.mark.parametrize(("key", "factor"), [("alpha", 20), ("sd", 0.5), ("scale", 1.5)])
def test_a_mixture_that_samples_under_the_wrong_prior_fails(key, factor):
    @dataclass(frozen=True)
    class Wrong(GaussianMixture):
        def sampler_inputs(self, prior, data):
            wrong = replace(prior, **{key: factor * getattr(prior, key)})
            return super().sampler_inputs(wrong, data)

    with pytest.raises(AssertionError, match="fast_density_matches_textbook_model"):
        check_family(Wrong)
