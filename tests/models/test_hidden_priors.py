"""The default priors of the families with hidden variables let the data speak."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from support import estimates

import workbench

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


def test_many_labels_do_not_outweigh_the_one_that_was_seen():
    """The second state emits one label half of the time, and 40 others once each."""
    x = ["quiet"] * 200 + [label for k in range(40) for label in ("common", f"rare{k}")]
    options = {"emission": "categorical"}
    found = workbench.fit(x, "hidden-markov", options=options, methods="mcmc").mcmc
    quiet = max((found.parameters[f"emission[{k},quiet]"] for k in "12"), key=lambda p: p.lower)
    assert quiet.lower > 0.6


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
