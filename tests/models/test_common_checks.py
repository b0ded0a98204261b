from dataclasses import dataclass, replace

import pytest

from workbench.commands.inputs.catalogue import family_names, installed_family
from workbench.core import Family
from workbench.models.beta_bernoulli import BetaBernoulli
from workbench.models.gaussian import Gaussian
from workbench.testing import FAMILY_CHECKS, Example, check_family
from workbench.testing.families import mcmc_matches_exact_posterior

CLASSES = [name for name in family_names() if isinstance(installed_family(name), type)]
VARIANTS = [(name, {}) for name in CLASSES if issubclass(installed_family(name), Family)] + [
    (
        "gaussian-mixture",
        {
            "truth": {
                "weight": [0.5, 0.5],
                "mean": [[0, 0], [5, 3]],
                "covariance": [1, [[2, 1], [1, 2]]],
            }
        },
    ),
    (
        "hidden-markov",
        {
            "options": {"emission": "poisson"},
            "truth": {"rate": [1, 9], "transition": [[0.8, 0.2], [0.3, 0.7]]},
        },
    ),
    (
        "hidden-markov",
        {
            "options": {"emission": "categorical"},
            "truth": {
                "emission": [[0.8, 0.1, 0.1], [0.1, 0.2, 0.7]],
                "transition": [[0.8, 0.2], [0.3, 0.7]],
            },
        },
    ),
    ("gaussian", {"fix": {"mean": 3}}),
    ("gaussian", {"fix": {"variance": 4}}),
    ("multivariate-gaussian", {"fix": {"covariance": [[4, 1.2], [1.2, 1]]}}),
    (
        "multivariate-gaussian",
        {"truth": {"mean": [0, 5, 9], "covariance": [[1, -0.9, 0], [-0.9, 1, 0.1], [0, 0.1, 9]]}},
    ),
    ("gamma", {"truth": {"shape": 0.4, "scale": 1e-3}}),
    ("dirichlet-multinomial", {"truth": {"p": [0.6, 0.4]}}),
    ("dirichlet-multinomial", {"truth": {"p": [0.3, 0.15, 0.2, 0.15, 0.2]}}),
]
CASES = [
    pytest.param(name, options, check, id=f"{name}-{options}-{check.__name__}")
    for name, options in VARIANTS
    for family in [Example(name, **options).family]
    for check, applies in FAMILY_CHECKS.items()
    if applies(family)
]


@pytest.mark.parametrize(("name", "options", "check"), CASES)
def test_family(name, options, check):
    check(Example(name, **options))


@dataclass(frozen=True)
class ForgetsTheConflict(Gaussian):
    def posterior(self, prior, data):
        return replace(super().posterior(prior, data), beta=prior.beta + data.scatter / 2.5)


@dataclass(frozen=True)
class MiscountsSuccesses(BetaBernoulli):
    def statistics(self, observations, weights):
        return super().statistics(1 - observations, weights)


@dataclass(frozen=True)
class LosesTheJacobian(BetaBernoulli):
    def sampler_inputs(self, prior, data):
        return super().sampler_inputs(replace(prior, alpha=prior.alpha + 1), data)


@pytest.mark.parametrize(
    ("broken", "caught_by"),
    [
        (ForgetsTheConflict, "posterior_matches_integration"),
        (MiscountsSuccesses, "likelihood_matches_raw_data"),
        (LosesTheJacobian, "fast_density_matches_textbook_model"),
    ],
)
def test_the_checks_catch_broken_families(broken, caught_by):
    with pytest.raises(AssertionError, match=caught_by):
        check_family(broken)


def test_sampling_alone_exposes_a_lost_jacobian():
    with pytest.raises(AssertionError):
        mcmc_matches_exact_posterior(Example(LosesTheJacobian))
