"""The default priors of the families with hidden variables let the data speak."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from support import estimates

import workbench
from workbench.core import Setup
from workbench.core.model import numbered
from workbench.methods.mcmc.model import sampler_inputs
from workbench.methods.mcmc.stack import sample_stack
from workbench.methods.method import Tuning
from workbench.models.gaussian_mixture import GaussianMixture
from workbench.models.hidden_markov import HiddenMarkov

THIN = np.array([[1, 0.999], [0.999, 1]])


def prior_of(data, model, **more):
    return workbench.fit(data, model, methods="ml", **more).prior


def correlation(entries):
    return entries[..., 1] / np.sqrt(entries[..., 0] * entries[..., 2])


def crossing(n=30):
    rows = np.random.default_rng(0).multivariate_normal([0, 0], THIN, (2, n))
    return rows[0], rows[1] * [50, -50] + [4000, 0]


def test_each_component_keeps_its_own_correlation_and_size():
    groups = crossing()
    found = workbench.fit(np.concatenate(groups), "gaussian-mixture", methods="mcmc").mcmc
    assert found.status == "ok"
    for entries, rows in zip(np.reshape(estimates(found, "cov"), (2, 3)), groups, strict=True):
        assert 1 - correlation(entries) ** 2 == pytest.approx(
            1 - np.corrcoef(rows.T)[0, 1] ** 2, rel=0.15
        )
        assert_allclose(entries[[0, 2]], rows.var(axis=0, ddof=1), rtol=0.1)


def test_the_samplers_coordinates_leave_the_mixtures_prior_as_it_is():
    """The rows set the coordinates, and then count for nothing."""
    family, scale = GaussianMixture(numbered(2), 2, shared=False), [[8, 3], [3, 4]]
    keys = {"alpha": 3, "mean": [1, -1], "sd": [2, 3], "nu": 9, "scale": scale}
    prior = family.read_prior(keys | {"correlation": [[1, -0.7], [-0.7, 1]]})
    x = np.random.default_rng(0).multivariate_normal([0, 0], [[1, 0.8], [0.8, 1]], (1, 40))
    inputs = sampler_inputs(family, prior, family.statistics(x, np.ones((1, 40))))
    inputs["weights"] = 0 * inputs["weights"]
    drawn = sample_stack(family, inputs, family.no_data(1), Tuning(2, 2000, 300), 0)[
        0
    ].values_by_draw()
    for values in (drawn, prior.sample(np.random.default_rng(0), 4000)):
        offsets = values["mean"].reshape(20, -1, 2) - [1, -1]
        squares = offsets[..., [0, 0, 1]] * offsets[..., [0, 1, 1]]
        entries = values["covariance"].reshape(20, -1, 3)
        for found, right in [(squares, [4, -4.2, 9]), (entries, np.array([8, 3, 4]) / 6)]:
            batches = found.mean(axis=1)
            assert (np.abs(batches.mean(axis=0) - right) < 5 * stats.sem(batches)).all()


def test_the_mixtures_prior_turns_and_stretches_with_the_data():
    x, change = np.concatenate(crossing()), np.array([[3, 1e-3], [-2, 4e-3]])
    plain, moved = (prior_of(rows, "gaussian-mixture") for rows in (x, x @ change + 7))

    def of_means(prior):
        return np.outer(prior["sd"], prior["sd"]) * prior["correlation"]

    assert_allclose(moved["scale"], change.T @ plain["scale"] @ change, rtol=1e-4)
    assert_allclose(of_means(moved), change.T @ of_means(plain) @ change, rtol=1e-4)


@pytest.mark.parametrize(
    ("model", "option", "per_variance"),
    [("gaussian-mixture", "components", 1), ("hidden-markov", "states", 2)],
)
@pytest.mark.parametrize("extra", [[9e3], [9e3, 9e3 + 1e-4], [9e3] * 30], ids=len)
def test_an_exact_fit_does_not_set_the_priors_scale(model, option, per_variance, extra):
    x = np.append(np.random.default_rng(0).normal(size=(2, 50)) + np.array([[0], [4e3]]), extra)
    scale = np.ravel(prior_of(x, model, options={option: 3})["scale"])[0] * per_variance
    assert 0.5 < scale < 2


def emission_draws(x, prior=None):
    """Of shape (draws, 2 states, 42 labels), from one short run."""
    family = HiddenMarkov.build(Setup(numbered(42), options={"emission": "categorical"}))
    rows = np.column_stack([x, np.arange(len(x)) == 0])
    data = family.statistics(rows[None], np.ones((1, len(x))))
    inputs = sampler_inputs(family, family.read_prior(prior), data)
    chains, _ = sample_stack(family, inputs, data, Tuning(2, 400, 200), 0)
    return chains.values_by_draw()["emission"].reshape(-1, 2, 42)


def test_many_labels_do_not_outweigh_those_that_were_seen():
    """One state always emits label 0. The other emits label 1 half of the time."""
    busy = np.random.default_rng(0).permutation(np.append(np.ones(40), np.arange(2, 42)))
    draws = emission_draws(np.append(np.zeros(100), busy))
    assert draws[:, 0, 0].mean() > 0.97
    low, high = np.quantile(draws[:, 1, 1], [0.025, 0.975])
    assert 0.35 < low < 0.5 < high < 0.65


def test_with_nothing_seen_many_labels_keep_their_dirichlet_prior():
    draws = emission_draws(np.full(3, np.nan), {"alpha": 1, "emission": 0.05})
    places = stats.beta.cdf(draws, 0.05, 41 * 0.05).reshape(20, -1)
    for level in (0.1, 0.5, 0.9):
        shares = (places < level).mean(axis=1)
        assert abs(shares.mean() - level) < 5 * stats.sem(shares)


def with_gaps(n, size, correlation, share):
    rng = np.random.default_rng(0)
    x = rng.multivariate_normal(np.zeros(size), np.where(np.eye(size), 1, correlation), n)
    return np.where(rng.random(x.shape) < share, np.nan, x)


def test_missing_cells_keep_a_high_correlation():
    x = with_gaps(30, 2, 0.999, 0.2)
    found = workbench.fit(x, "multivariate-gaussian", methods="mcmc").mcmc
    assert found.status == "ok"
    assert 0.998 < correlation(np.array(estimates(found, "cov"))) < 0.9995


def test_a_plane_through_the_few_complete_rows_does_not_set_the_priors_scale():
    x = with_gaps(40, 4, 0.99, 0)
    x[np.arange(3, 40), np.arange(3, 40) % 4] = np.nan
    spreads = np.linalg.eigvalsh(prior_of(x, "multivariate-gaussian")["scale"])
    assert 0.001 < spreads[0] < spreads[2] < 0.1


def test_a_group_with_no_gaps_gets_the_interval_that_it_gets_alone():
    x = np.concatenate([whole := with_gaps(8, 2, 0.9, 0), 1e3 * with_gaps(30, 2, 0, 0.2)])
    table = {"a": x[:, 0], "b": x[:, 1], "g": ["whole"] * 8 + ["gappy"] * 30}
    result = workbench.fit(table, "multivariate-gaussian", by="g", methods="mcmc")
    found = result.groups["whole"].mcmc.parameters["mean[a]"]
    alone = stats.t(7, whole[:, 0].mean(), stats.sem(whole[:, 0]))
    assert_allclose(alone.cdf([found.lower, found.upper]), [0.025, 0.975], atol=0.015)
