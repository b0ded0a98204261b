"""Checks that every family must pass, picked by its capabilities.

The closed forms and the PyMC model share `statistics`, so their agreeing cannot expose a fault
there. Each is therefore held against the density of raw observations.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.testing import assert_allclose

from workbench.commands.inputs.catalogue import Catalogue, ModelSpec
from workbench.core import (
    Array,
    Belief,
    DrawsStatistics,
    Exact,
    Family,
    Model,
    Parametric,
    Sampleable,
    Setup,
    StudentT,
    Values,
    quietly,
)
from workbench.core.arrays.chains import Chains
from workbench.core.arrays.records import arrays_of, concatenate, map_arrays, repeat, take
from workbench.core.family import standard_log_density
from workbench.core.iterative import Iterative
from workbench.core.parameters import to_columns
from workbench.methods.bayes import BAYES
from workbench.methods.mcmc.model import build_model, sampler_inputs
from workbench.methods.mcmc.sampling import MCMC
from workbench.methods.method import Problem, Tuning
from workbench.verdicts.sampler.check import check_chains

from .textbook import assert_same_density

ERRORS = 5
"""Tolerances are this many Monte Carlo errors."""
FALSE_ALARMS = 1e-6


class Example:
    """A family, a truth, a sample from it and a proper prior."""

    def __init__(
        self,
        model: ModelSpec,
        truth: Mapping[str, Any] | None = None,
        fix: Mapping[str, Any] | None = None,
        options: Mapping[str, Any] | None = None,
        seed: int = 0,
    ) -> None:
        family_type = Catalogue().family(model)
        given = family_type.example_truth if truth is None else truth
        family: Any = family_type.build(
            Setup(family_type.truth_categories(given), fix or {}, options or {})
        )
        self.family = family
        self.truth: Values = self.family.read_values(
            {k: v for k, v in given.items() if k not in (fix or {})}
        )
        self.rng = np.random.default_rng(seed)
        self.rows = self.simulate(1, 60)
        self.data = self.reduce(self.rows)
        self.estimate: Values = self.family.max_likelihood(self.data, 0.95).values

    def simulate(self, fits: int, n: int) -> Array:
        law = take(self.family.distribution(self.truth), 0)
        return np.asarray(law.rvs((fits, n), self.rng), float)

    def reduce(self, rows: Array) -> Any:
        return self.family.statistics(rows, np.ones(rows.shape[:2]))

    def proper_prior(self) -> Belief:
        prior: Belief = self.family.read_prior(None).for_data(self.reduce(self.simulate(1, 20)))
        if prior.proper()[0] or not BAYES.applies(self.family):
            return prior
        prior = self.family.posterior(prior, self.reduce(self.simulate(1, 10)))
        return prior

    def raw_log_likelihood(self, values: Values) -> Array:
        """For values with one axis, from the observations themselves."""
        return np.asarray(
            self.family.distribution(values).logpdf(self.rows[0][:, None]).sum(axis=0)
        )

    def near_estimate(self, scores: Array) -> tuple[Values, Array]:
        points, log_density = self.family.normal_approximation(
            self.estimate, self.data, scores[:, None]
        )
        return self.family.derive(take(points, np.s_[:, 0])), log_density[:, 0]


def _assert_within(found: Any, expected: Any, error: Any, what: str) -> None:
    if not np.all(np.abs(found - expected) <= ERRORS * error + 1e-9 * np.abs(expected)):
        raise AssertionError(f"{what} is {found}, where {expected} ± {error} is expected.")


def likelihood_matches_raw_data(example: Example) -> None:
    points = concatenate([example.truth, example.estimate])
    assert_allclose(
        example.family.log_likelihood(take(points, np.s_[:, None]), example.data)[:, 0],
        example.raw_log_likelihood(points),
        rtol=1e-9,
    )


def statistics_merge_and_weigh(example: Example) -> None:
    family, rows = example.family, example.rows
    merged = example.reduce(rows[:, :0])
    for part in (rows[:, :7], rows[:, 7:], rows[:, :7]):
        merged = family.merge(merged, example.reduce(part))
    weighted = family.statistics(rows, 1.0 + (np.arange(rows.shape[1]) < 7)[None])
    for found, expected in zip(arrays_of(merged), arrays_of(weighted), strict=True):
        assert_allclose(found, expected, rtol=1e-9, atol=1e-12)


def estimate_maximises_likelihood(example: Example) -> None:
    points, _ = example.near_estimate(example.rng.normal(0, 0.01, (200, example.family.dimension)))
    if example.raw_log_likelihood(points).max() > example.raw_log_likelihood(example.estimate)[0]:
        raise AssertionError("A nearby value is more likely than the ML estimate.")


def em_climbs_past_the_truth(example: Example) -> None:
    heights = example.family.climb(example.data.samples[0]).log_likelihoods
    if np.diff(heights).min() < -1e-6 or heights[-1] < example.raw_log_likelihood(example.truth)[0]:
        raise AssertionError("EM lost likelihood in a step, or stopped below the truth's.")


def errors_and_intervals_hold_in_large_samples(example: Example) -> None:
    family, fits, n = example.family, 1000, 1000
    estimate = family.max_likelihood(example.reduce(example.simulate(fits, n)), 0.9)
    truth, error, values, lower, upper = (
        to_columns(family.parameters, each)
        for each in (
            example.truth,
            family.unit_errors(example.truth),
            estimate.values,
            estimate.lower,
            estimate.upper,
        )
    )
    ratio = np.sqrt(np.mean((values - truth) ** 2, axis=0) * n) / error
    _assert_within(ratio, 1, np.sqrt(0.5 / fits), "The estimates' error over unit_errors / √n")
    coverage = np.mean((lower <= truth) & (truth <= upper), axis=0)
    _assert_within(coverage, 0.9, np.sqrt(0.09 / fits), "The coverage of 90% intervals")


def drawn_statistics_match_simulated_ones(example: Example) -> None:
    fits, n = 4000, 7
    drawn = example.family.draw_statistics(repeat(example.truth, fits), n, example.rng)
    for direct, raw in zip(
        arrays_of(drawn), arrays_of(example.reduce(example.simulate(fits, n))), strict=True
    ):
        for a, b in [(direct, raw), (direct**2, raw**2)]:
            error = np.sqrt((a.var(axis=0) + b.var(axis=0)) / fits)
            _assert_within(a.mean(axis=0), b.mean(axis=0), error, "A drawn statistic's moment")


@quietly
def posterior_matches_integration(example: Example) -> None:
    """Prior × likelihood, integrated by importance sampling, gives the evidence, the marginals
    and the predictive."""
    family, prior, proposal = example.family, example.proper_prior(), StudentT(6, 0, 1.2)
    scores = proposal.rvs((100_000, family.dimension), example.rng)
    points, log_normal = example.near_estimate(scores)
    log_proposal = log_normal - standard_log_density(scores) + proposal.logpdf(scores).sum(axis=1)
    log_prior = prior.log_density(map_arrays(lambda value: value[:, None], points))[:, 0]
    inside = log_prior > -np.inf
    points, weights = take(points, inside), np.zeros(len(scores))
    log_joint = log_prior[inside] + example.raw_log_likelihood(points)
    weights[inside] = np.exp(
        log_joint - log_proposal[inside] - family.log_evidence(prior, example.data)
    )
    _assert_within(
        weights.mean(), 1, weights.std() / np.sqrt(len(weights)), "The integral over the evidence"
    )
    shares = weights[inside] / weights.sum()

    def assert_mean(values: Array, expected: Array, what: str) -> None:
        error = np.sqrt(shares**2 @ (values - shares @ values) ** 2)
        _assert_within(expected, shares @ values, error, what)

    posterior = family.posterior(prior, example.data)
    for name, law in posterior.marginals().items():
        assert_mean(points[name], law.mean()[0], f"The posterior mean of {name}")
        assert_mean(
            (points[name] - law.mean()[0]) ** 2, law.std()[0] ** 2, f"The variance of {name}"
        )
        assert_mean(
            points[name] <= law.ppf(0.1)[0], np.array(0.1), f"The mass under {name}'s 10% point"
        )
    for x in example.rows[0, :3]:
        assert_mean(
            family.distribution(points).pdf(x),
            family.predictive(posterior).pdf(x)[0],
            "The predictive",
        )


def exact_draws_pass_the_check(example: Example) -> None:
    posterior = example.family.posterior(example.proper_prior(), example.data)
    draws = map_arrays(
        lambda v: v.reshape(4, -1, *v.shape[1:]), posterior.sample(example.rng, 20_000)
    )
    _assert_passes(Chains.from_values(example.family.parameters, draws), posterior, example)


def _assert_passes(chains: Chains, posterior: Belief, example: Example) -> None:
    result = check_chains(chains, posterior, FALSE_ALARMS)
    if not result.passed[0]:
        raise AssertionError(
            result.reason(0, [c for p in example.family.free_parameters for c in p.columns])
        )


def pymc_likelihood_matches_raw_data(example: Example) -> None:
    """Up to a constant, which no sampler needs."""
    family, fits = example.family, 6
    model = build_model(
        family, sampler_inputs(family, example.proper_prior(), repeat(example.data, fits))
    )
    observed = model["likelihood"] in model.observed_RVs
    likelihood = model.logp(model["likelihood"], sum=False)[0] if observed else model["likelihood"]
    names = [parameter.name for parameter in family.free_parameters]
    outputs = model.replace_rvs_by_values([likelihood, *(model[name] for name in names)])
    point = {
        name: example.rng.uniform(-1, 1, value.shape)
        for name, value in model.initial_point().items()
    }
    found, *values = model.compile_fn(outputs, inputs=model.value_vars, on_unused_input="ignore")(
        point
    )
    gaps = found.reshape(fits, -1).sum(axis=1) - example.raw_log_likelihood(
        dict(zip(names, values, strict=True))
    )
    assert_allclose(
        gaps - gaps[0], 0, atol=1e-7, err_msg="The PyMC likelihood is not the family's."
    )


def fast_density_matches_textbook_model(example: Example) -> None:
    """Under every preset, and under a proper prior."""
    family = example.family
    presets = [prior.for_data(example.data) for prior in family.presets().values()]
    for prior in (*presets, example.proper_prior()):
        assert_same_density(family, prior, example.rows[0], example.rng)


def mcmc_matches_exact_posterior(example: Example) -> None:
    """On a few observations, where a wrong prior or a lost Jacobian still shows."""
    data = example.reduce(example.rows[:, :6])
    for prior in (example.family.read_prior(None).for_data(data), example.proper_prior()):
        if (posterior := example.family.posterior(prior, data)).proper()[0]:
            fit = Problem(
                example.family, data, prior, 0.95, Tuning(4, 4000, 500), example.rng
            ).solved(MCMC)
            _assert_passes(fit.chains, posterior, example)


def _all_of(*capabilities: type) -> Callable[[Model], bool]:
    return lambda family: all(isinstance(family, capability) for capability in capabilities)


FAMILY_CHECKS: dict[Callable[[Example], None], Callable[[Any], bool]] = {
    likelihood_matches_raw_data: _all_of(Parametric),
    statistics_merge_and_weigh: _all_of(Family),
    estimate_maximises_likelihood: _all_of(Family),
    errors_and_intervals_hold_in_large_samples: _all_of(Family),
    em_climbs_past_the_truth: _all_of(Iterative),
    drawn_statistics_match_simulated_ones: _all_of(DrawsStatistics),
    posterior_matches_integration: _all_of(Exact),
    exact_draws_pass_the_check: _all_of(Exact),
    pymc_likelihood_matches_raw_data: _all_of(Sampleable),
    fast_density_matches_textbook_model: lambda f: _all_of(Sampleable)(f) and f.has_textbook_model,
    mcmc_matches_exact_posterior: _all_of(Exact, Sampleable),
}
"""Each check, and whether it applies to a family."""


def check_family(model: ModelSpec, **example: Any) -> list[str]:
    """Run every check that applies, and return their names. Takes `Example`'s arguments."""
    passed = []
    for check, applies in FAMILY_CHECKS.items():
        case = Example(model, **example)
        if applies(case.family):
            try:
                check(case)
            except AssertionError as error:
                raise AssertionError(f"{check.__name__}: {error}") from None
            passed.append(check.__name__)
    return passed
