"""Verdicts on draws whose faults, or lack of them, are known."""

import numpy as np
import pytest
from scipy import stats

import workbench
from workbench.core import Beta
from workbench.verdicts.sampler.rounding import saved_cells, unround

EXACT = stats.beta(4, 8)


def coin(draws, yes=3, no=7, **options):
    counts = {"yes": yes, "no": no}
    return workbench.check(draws, model="beta-bernoulli", counts=counts, **options)


@pytest.fixture
def u():
    return np.random.default_rng(0).random((4, 1000))


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda u: np.where(u < 0.5, 0.203, 0.464), "same values"),
        (lambda u: np.where(u < 0.5, 0.2, 0.5), "same values"),
        (lambda u: EXACT.ppf((np.floor(30 * u) + 0.5) / 30), "same values"),
        (lambda u: EXACT.mean() + (u - 0.5) * 12**0.5 * EXACT.std(), "wrong shape"),
        (lambda u: EXACT.ppf(0.994 * u), "stop short of its tails"),
        (lambda u: np.where(u == u.max(), 0.9999, EXACT.ppf(u)), "too far out"),
        (lambda u: np.full_like(u, 0.3), "never move"),
        (lambda u: EXACT.ppf(u ** np.c_[[1, 1, 1, 0.5]]), "one chain"),
        (lambda u: 0.999 + u / 1000, "far above"),
    ],
)
def test_wrong_shapes_fail_and_are_named(u, make, reason):
    result = coin(make(u))
    assert (result.check, reason in result.reason) == ("fail", True), result.reason


@pytest.mark.parametrize("form", ["%.6g", "%.6f", "%.5e", "single", "single as text"])
@pytest.mark.parametrize(("yes", "no"), [(200, 0), (0, 200)])
def test_rounding_is_not_held_against_exact_draws(u, yes, no, form):
    draws = stats.beta(yes + 0.5, no + 0.5).ppf(u)
    if form.startswith("single"):
        draws = draws.astype(np.float32).astype(str if "text" in form else float)
    else:
        draws = np.char.mod(form, draws)
    result = coin(draws.astype(float), yes, no, prior="jeffreys", alpha=1e-5)
    assert result.check == "pass"
    assert result.parameters["p"].spread_ratio == pytest.approx(1, abs=0.05)


def test_coarse_rounding_is_inconclusive_but_hides_no_gross_error(u):
    right = coin(stats.beta(3001, 7001).ppf(u).round(2), 3000, 7000, alpha=1e-5)
    assert (right.check, "rounded" in right.reason) == ("inconclusive", True)
    assert coin(stats.beta(3101, 6901).ppf(u).round(2), 3000, 7000).check == "fail"


def test_a_lone_draw_rounded_to_zero_is_placed_where_the_posterior_has_its_mass(u):
    draws, law = EXACT.ppf(u).round(2).ravel(), Beta(np.array([4.0]), np.array([8.0]))
    draws = np.append(draws[draws > 0], 0)
    cells, rng = saved_cells(draws, (0, 1)), np.random.default_rng(0)
    places = [unround(law, draws[-40:], [end[-40:] for end in cells], rng)[-1] for _ in range(100)]
    assert stats.kstest(EXACT.cdf(places) / EXACT.cdf(0.005), "uniform").pvalue > 1e-5


def test_one_value_is_a_stuck_sampler_unless_it_is_a_rare_event_rounded_away():
    assert "never move" in coin(np.full((4, 1000), 0.5), 500, 500).reason
    assert coin(np.zeros((4, 1000)), 0, 10**6).check == "inconclusive"


def test_rounded_coefficients_do_not_look_wrongly_dependent():
    """Far from x = 0, six digits of a cubic's coefficients do not pin the curve down."""
    rng = np.random.default_rng(0)
    x = np.linspace(100, 101, 30)
    model = {"data": {"x": x, "y": x + rng.normal(size=30)}, "model": "polynomial", "x": "x"}
    model |= {"y": "y", "options": {"degree": 3}}
    drawn = workbench.fit(methods="bayes", **model).bayes.posterior.rvs(4000, 0)
    exact = {name: drawn[name] for name in ("coefficient", "sd")}
    saved = {name: np.char.mod("%.6g", v).astype(float) for name, v in exact.items()}
    verdicts = [workbench.check(each, alpha=1e-5, **model).check for each in (exact, saved)]
    assert verdicts == ["pass", "inconclusive"]


def test_mass_that_underflows_in_saved_draws_is_no_failure():
    draws = np.random.default_rng(0).dirichlet([20.001, 0.001, 0.001, 3.001], (4, 1000))
    counts = {"a": 20, "b": 0, "c": 0, "d": 3}
    for form in ("%.17g", "%.6g", "%.2f"):
        saved = np.char.mod(form, draws).astype(float)
        result = workbench.check(
            saved, model="dirichlet-multinomial", counts=counts, prior={"alpha": 0.001}, alpha=1e-5
        )
        assert result.check == "inconclusive", result.reason


def test_resampled_draws_count_for_what_they_are_worth():
    rng = np.random.default_rng(0)
    result = coin(rng.choice(rng.beta(4, 8, 500), (4, 1000)), alpha=1e-5)
    assert (result.check, "repeat values" in result.reason) == ("inconclusive", True)
    assert result.parameters["p"].ess == pytest.approx(1 / (1 / 500 + 1 / 4000), rel=0.1)


def test_a_wrong_link_between_distant_entries_fails():
    rng = np.random.default_rng(0)
    rows, wrong = rng.normal(size=(10, 4)), np.eye(4)
    wrong[0, 3] = wrong[3, 0] = 0.3
    model = {"model": "multivariate-gaussian", "fix": {"covariance": np.eye(4).tolist()}}
    draws = rng.multivariate_normal(rows.mean(axis=0), wrong / 10, (4, 1000))
    assert "depend" in workbench.check({"mean": draws}, rows, **model).reason


def test_a_mistake_that_only_widens_the_posterior_is_no_blind_spot(u):
    """With one win in two, a lost Jacobian moves nothing, but turns Beta(2, 2) into Beta(1, 1)."""
    assert "a lost Jacobian" not in coin(stats.beta(2, 2).ppf(u), 1, 1, alpha=1e-5).blind_spots
    assert coin(u, 1, 1).check == "fail"
    many = coin(stats.beta(501, 501).ppf(u), 500, 500, alpha=1e-5)
    assert set(many.blind_spots) == {"a wrong prior", "a lost Jacobian"}
