import numpy as np
import pytest
from pytest import approx
from scipy import stats
from support import exact

from workbench.store.tables.replicates import summarise_replicates
from workbench.verdicts.agreement.criteria import agreement_size


def coin(successes, trials, **options):
    return exact(None, "beta-bernoulli", counts={1: successes, 0: trials - successes}, **options)


@pytest.mark.parametrize(("successes", "trials"), [(0, 200), (1, 1000), (1, 2)])
def test_a_small_distance_is_not_enough(successes, trials):
    agreement = coin(successes, trials).agreement
    assert agreement.total_variation == approx(
        abs((successes + 1) / (trials + 2) - successes / trials)
    )
    assert agreement.total_variation < 0.01
    assert not agreement.agree
    assert agreement.n > trials


def test_agreement_and_tolerance():
    assert coin(300, 1000).agreement.agree
    assert not coin(300, 1000, tolerance=1e-4).agreement.agree


def test_expected_distance_from_the_plug_in():
    expected = stats.beta(4, 8).expect(lambda p: abs(p - 0.3))
    assert coin(3, 10).agreement.expected_total_variation == approx(expected, abs=4.5 * 0.08 / 128)


def test_mass_outside_the_plug_ins_region():
    x = np.array([1.0, 2, 4, 3, 7])
    predictive = stats.t(4, x.mean(), x.std(ddof=1) * np.sqrt(1.2))
    assert exact(x).agreement.outside_99 == approx(
        2 * predictive.cdf(stats.norm(x.mean(), x.std()).ppf(0.005))
    )
    assert coin(3, 3).agreement.outside_99 == approx(0.2)


def test_a_tail_that_was_asked_about_must_match():
    x = stats.norm.ppf((np.arange(200) + 0.5) / 200)
    assert exact(x).agreement.agree
    assert not exact(x, above=4).agreement.agree


def test_the_projection_matches_what_more_data_show():
    x = np.random.default_rng(0).normal(size=1000)
    size = exact(x[:10]).agreement.n
    assert not exact(x[: size // 2]).agreement.agree
    assert exact(x[: size * 3 // 2]).agreement.agree


def test_agreement_has_to_last():
    sizes = np.array([5, 10, 20, 50])
    assert agreement_size(sizes, np.array([0.95, 0.5, 0.9, 1])) == 20
    assert agreement_size(sizes, np.array([1, 1, 1, 0.89])) is None


def test_misfit_is_flagged_only_when_plain():
    rng = np.random.default_rng(0)
    assert "shape" in exact(np.concatenate([rng.normal(0, 1, 100), rng.normal(8, 1, 100)])).misfit
    assert exact(rng.lognormal(size=300)).misfit
    assert exact(rng.normal(170, 3, 5000).round()).misfit is None
    assert sum(bool(exact(rng.normal(size=60)).misfit) for _ in range(40)) <= 1


def test_infinite_and_undefined_values_are_counted():
    found = summarise_replicates(
        np.array([[1, 3, np.inf, np.nan], [1, 2, 6, np.nan], [np.nan] * 4])
    )
    np.testing.assert_allclose(found["mean"], [np.inf, 3, np.nan])
    np.testing.assert_allclose(found["finite_mean"], [2, 3, np.nan])
    np.testing.assert_allclose(found["median"], [3, 2, np.nan])
    np.testing.assert_allclose(found["mcse"], [np.nan, stats.sem([1, 2, 6]), np.nan])
    assert (list(found["infinite"]), list(found["undefined"])) == ([1, 0, 0], [1, 1, 4])
