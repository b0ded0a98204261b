"""EM finds the peak that a search from the truth would, however the clusters lie."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from support import estimates

import workbench

MODELS = [("gaussian-mixture", "components"), ("hidden-markov", "states")]


def clusters(means, labels):
    x = np.take(means, labels) + np.random.default_rng(0).normal(size=len(labels))
    return x, [x[labels == label] for label in range(len(means))]


@pytest.mark.parametrize(("model", "option"), MODELS)
@pytest.mark.parametrize("means", [(0, 12, 80), (0, 12, 1e6)])
@pytest.mark.parametrize(
    "labels",
    [np.arange(300) % 3, np.arange(12_000) % 3, np.repeat([0, 1, 2], [6000, 3000, 3000])],
    ids=["small", "periodic", "late regimes"],
)
def test_separate_clusters_get_their_own_moments(model, option, means, labels):
    x, groups = clusters(means, labels)
    found = workbench.fit(x, model, methods="ml", options={option: 3}).ml
    assert found.status == "ok"
    assert_allclose(estimates(found, "mean"), [each.mean() for each in groups], atol=1e-5)
    assert_allclose(estimates(found, "variance"), [each.var() for each in groups], rtol=1e-5)


@pytest.mark.parametrize(("model", "option"), MODELS)
def test_a_far_cluster_does_not_inflate_the_default_priors_variances(model, option):
    x, groups = clusters((0, 4000), np.random.default_rng(1).integers(2, size=200))
    found = workbench.fit(x, model, methods="mcmc").mcmc
    assert found.status == "ok"
    assert_allclose(estimates(found, "variance"), [each.var() for each in groups], rtol=0.06)


def test_a_rare_busy_state_keeps_its_rate():
    rng = np.random.default_rng(0)
    x = np.concatenate([rng.poisson(0.02, 300), busy := rng.poisson(30, 4), rng.poisson(0.02, 96)])
    found = workbench.fit(x, "hidden-markov", methods="mcmc", options={"emission": "poisson"}).mcmc
    assert estimates(found, "rate")[1] == pytest.approx(busy.mean(), rel=0.03)


def test_a_label_that_appears_once_in_a_long_sequence():
    x = np.random.default_rng(0).choice(["a", "b"], 20_000, p=[0.9, 0.1])
    x[10_000:] = np.where(x[10_000:] == "a", "b", "a")
    x[7_077] = "c"
    found = workbench.fit(x, "hidden-markov", methods="ml", options={"emission": "categorical"}).ml
    assert_allclose(estimates(found, "emission"), [0.9, 0.1, 0, 0.1, 0.9, 0], atol=0.01)
    assert np.isfinite(found.log_likelihood)


def test_a_spike_is_not_the_answer():
    """Three values lie within 0.002 by chance, and a component on them has a higher likelihood."""
    x = np.concatenate([stats.norm.ppf(np.linspace(0.03, 0.97, 15)) + shift for shift in (0, 3.5)])
    x = np.append(x, [0.5, 0.501, 0.502])
    found = workbench.fit(x, "gaussian-mixture", methods="ml").ml
    spike = 3 / 33 * stats.norm.pdf(x, 0.501, 0.0008) + 30 / 33 * stats.norm.pdf(x, 1.75, 2)
    assert np.log(spike).sum() > found.log_likelihood
    assert found.status == "ok"
    assert_allclose(estimates(found, "mean"), [0, 3.5], atol=0.3)


def test_a_small_tight_cluster_far_away_is_no_spike():
    x = np.append(np.random.default_rng(0).normal(size=50), [20, 20.01, 20.02])
    found = workbench.fit(x, "gaussian-mixture", methods="ml").ml
    assert (found.status, estimates(found, "mean")[1]) == ("ok", pytest.approx(20.01))


def test_hidden_states_name_their_rows(tmp_path):
    (tmp_path / "x.csv").write_text("name,x\na,1\nb,\nc,1.2\nd,9\ne,9.4\nf,0.7\ng,8.8\n")
    result = workbench.fit("x.csv", "gaussian-mixture", column="x", methods="ml")
    assert result.hidden().query("component == 2").row.tolist() == [5, 6, 8]


def test_one_event_in_a_long_quiet_sequence():
    x = np.arange(12_000) == 9001
    found = workbench.fit(x * 1, "hidden-markov", methods="ml", options={"emission": "poisson"}).ml
    assert found.status != "undefined"
    assert found.log_likelihood >= stats.poisson.logpmf(x, x.mean()).sum() - 1e-3


def test_chains_on_one_of_two_equal_peaks_have_not_converged():
    """Two components can share three evenly spaced clusters in two mirrored ways."""
    x = np.add.outer([-15, 0, 15], stats.norm.ppf(np.linspace(0.01, 0.99, 80))).ravel()
    found = workbench.fit(x, "gaussian-mixture", methods="mcmc").mcmc
    assert (found.status, "second peak" in found.reason) == ("unconverged", True)


def test_a_strong_prior_far_from_the_only_peak_is_no_second_peak():
    x, _ = clusters((0, 12), np.arange(60) % 2)
    prior = {"alpha": 5000, "mean": 6, "sd": 10, "nu": 5000, "scale": 10_000}
    assert workbench.fit(x, "gaussian-mixture", prior=prior, methods="mcmc").mcmc.status == "ok"


def by_bic(data, **more):
    options = {"components": "bic"}
    return workbench.fit(data, "gaussian-mixture", methods="ml", options=options, **more)


def test_four_diagonal_strips():
    found = by_bic(Path(__file__).parents[1] / "fixtures" / "four_strips.csv").ml
    assert (len(estimates(found, "weight")), round(found.log_likelihood, 2)) == (4, -1760.02)


@pytest.mark.parametrize("covariance", ["separate", "shared"])
@pytest.mark.parametrize(("count", "size", "length"), [(2, 2, 1e4), (7, 2, 100), (4, 6, 100)])
def test_parallel_strips_in_any_orientation(count, size, length, covariance):
    rng, labels = np.random.default_rng(0), np.arange(80 * count) % count
    x = rng.normal(size=(len(labels), size)) * np.append(1, np.full(size - 1, length))
    x[:, 0] += 12 * labels
    x = x @ stats.ortho_group.rvs(size, random_state=rng) * np.geomspace(1e-3, 1e3, size)
    options = {"components": count, "covariance": covariance}
    result = workbench.fit(x, "gaussian-mixture", methods="ml", options=options)
    assert result.ml.status == "ok"
    assert len(set(zip(result.hidden().component, labels, strict=True))) == count


def test_bic_looks_past_six_components():
    result = by_bic(clusters(30 * np.arange(8), np.arange(320) % 8)[0])
    assert (len(estimates(result.ml, "weight")), len(result.alternatives)) == (8, 10)


def test_a_spike_has_no_bic():
    result = by_bic(np.repeat([1.0, 2, 3], 20))
    assert len(estimates(result.ml, "weight")) == 1
    assert "By BIC, 1 component is best" in " ".join(str(result).split())


def test_groups_choose_their_components_alone(monkeypatch):
    monkeypatch.setattr("workbench.models._shared.component_count.ALWAYS_TRIED", 2)
    monkeypatch.setattr("workbench.models._shared.component_count.PATIENCE", 0)
    x, _ = clusters((0, 20, 40), np.arange(90) % 3)
    apart = by_bic({"x": x, "g": np.arange(90) % 3}, column="x", by="g")
    assert [len(estimates(each.ml, "weight")) for each in apart.groups.values()] == [1, 1, 1]
    with pytest.raises(workbench.InputError, match="1 for a, 2 for b"):
        by_bic({"x": x, "g": ["a", "b", "b"] * 30}, column="x", by="g")
