import json

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import integrate, stats
from support import ERRORS, exact

import workbench
from workbench.core import Beta, Gamma, InverseGamma, Normal, StudentT
from workbench.text.wording import beside, chance, share_of_draws
from workbench.verdicts.groups.contrast import contrast_posteriors
from workbench.verdicts.groups.decision import standings


def arms(*counts, **options):
    table = {chr(65 + at): {"yes": k, "no": n - k} for at, (k, n) in enumerate(counts)}
    return exact(None, "beta-bernoulli", counts=table, **options)


def two_groups(first, second, model, **options):
    frame = pd.DataFrame({"g": ["a"] * len(first) + ["b"] * len(second), "x": [*first, *second]})
    return exact(frame, model, by="g", **options)


def words(result):
    return " ".join(str(result).split())


def greater(result):
    return result.comparisons[0].methods["bayes"].probability_greater


def test_equal_arms_that_crowd_the_boundary_are_equally_likely():
    for k in (0, 50):
        assert greater(arms((k, 50), (k, 50), prior={"alpha": 0.01, "beta": 0.01})) == approx(0.5)


@pytest.mark.parametrize(("a", "b"), [(0.001, 0.003), (0.01, 2.0), (1e-3, 1e12)])
def test_mass_that_no_float_can_hold_still_counts(a, b):
    """For Beta(a, 1), −ln p is exponential with rate a."""
    for first, second in [(Beta(a, 1.0), Beta(b, 1.0)), (Beta(1.0, b), Beta(1.0, a))]:
        found = contrast_posteriors(first, second, 0.95).probability_greater
        assert found == approx(a / (a + b), rel=1e-3, abs=0)


def test_the_ratio_of_two_tiny_gammas_is_beta_prime():
    contrast = contrast_posteriors(Gamma(0.01, 1.0), Gamma(0.02, 1.0), 0.95)
    assert stats.beta(0.01, 0.02).cdf(contrast.ratio.lower) == approx(0.025, rel=1e-3)
    assert contrast.probability_greater == approx(stats.beta(0.01, 0.02).sf(0.5), rel=1e-4)


def test_a_far_tail_keeps_its_digits_and_is_put_in_words():
    result = arms((390, 1000), (100, 1000))
    assert greater(result) == approx(3.38e-54, rel=2e-3, abs=0)
    assert "under 1 in a billion" in words(result)
    assert "best is over 0.999999999" in result.decision.reason
    far = contrast_posteriors(Normal(0.0, 1.0), Normal(20.0, 1.0), 0.95).probability_greater
    assert far == approx(stats.norm.sf(20 / 2**0.5), rel=1e-3, abs=0)


def test_no_probability_is_printed_as_certain():
    assert [chance(p) for p in (0, 2e-16, 0.9996, 1 - 3e-7, 1)] == [
        "under 1 in a billion",
        "under 1 in a billion",
        "0.99960",
        "0.99999970",
        "over 0.999999999",
    ]
    assert [share_of_draws(p, 4000) for p in (0, 1)] == ["none of 4,000 draws", "all 4,000 draws"]
    assert beside(0.97496, 0.975) == "0.97496"
    asked = exact([1.0, 2, 3, 4] * 50, threshold={"mean": 9}, above=-40)
    assert words(asked).count("over 0.999999999") >= 3


def test_each_arms_chance_of_being_best_and_expected_loss(cli):
    counts = [
        f"--counts={name}:yes={k},no={200 - k}" for name, k in [("A", 12), ("B", 20), ("C", 22)]
    ]
    command = ["fit", "--model", "beta-bernoulli", *counts, "--methods", "ml", "--json"]
    decision = json.loads(cli(*command).out)["decision"]
    groups = decision["groups"].values()
    assert [each["probability_best"] for each in groups] == approx([0.014, 0.368, 0.618], abs=5e-4)
    assert [each["expected_loss"] for each in groups] == approx([0.0576, 0.018, 0.0081], abs=5e-5)
    assert decision["winner"] is None
    assert decision["reason"].startswith("The data do not decide")
    lowest = json.loads(cli(*command, "--lower-is-better").out)["decision"]["groups"]["A"]
    draws = stats.beta([13, 21, 23], [189, 181, 179]).rvs((10**5, 3), 0)
    assert lowest["probability_best"] == approx((draws.argmin(1) == 0).mean(), abs=ERRORS * 1e-3)
    losses = draws[:, 0] - draws.min(1)
    assert lowest["expected_loss"] == approx(losses.mean(), abs=ERRORS * stats.sem(losses))


def test_a_crowd_of_unequal_arms_matches_direct_integration():
    rng = np.random.default_rng(0)
    n = rng.integers(10, 5000, 40)
    a = rng.binomial(n, 0.1) + 1.0
    found = standings({str(at): Beta(a[at], n[at] + 2 - a[at]) for at in range(40)}, False)
    x, law = np.linspace(1e-4, 0.95, 5001)[:, None], stats.beta(a, n + 2 - a)
    logs = np.log(law.cdf(x) + 1e-300)
    density = law.pdf(x) * np.exp(logs.sum(1, keepdims=True) - logs)
    best = integrate.trapezoid(density, x, axis=0)
    highest = integrate.trapezoid(x * density, x, axis=0).sum()
    assert [each.probability_best for each in found.values()] == approx(best, abs=1e-5)
    assert [each.expected_loss for each in found.values()] == approx(highest - law.mean(), rel=1e-3)


def test_expected_loss_under_heavy_tails():
    found = standings({"a": StudentT(50.0, 1.0, 1.0), "b": StudentT(1.2, 0.0, 1.0)}, False)
    x = np.sinh(np.linspace(-5, 150, 40_001))
    expected = integrate.trapezoid(stats.t.sf(x, 1.2) * stats.t.cdf(x - 1, 50), x)
    assert found["a"].expected_loss == approx(expected, rel=1e-3)
    endless = standings({"a": InverseGamma(0.5, 1.0), "b": InverseGamma(30.0, 20.0)}, False)
    assert [np.isinf(each.expected_loss) for each in endless.values()] == [False, True]


def test_the_headline_names_the_winner_and_its_lead():
    decision = arms((120, 2400), (156, 2400)).decision
    assert decision.winner == "B"
    assert decision.reason.startswith(
        'B has the higher rate of "yes": 6.5% against 5.0% for A, by 1.5 points (95% interval 0.18'
    )
    lower = arms((120, 2400), (156, 2400), lower_is_better=True).decision
    assert lower.winner == "A"
    assert "5.0% against 6.5% for B, by 1.5 points (95% interval 0.18 to 2.8)" in lower.reason
    assert arms((120, 2400), (156, 2400), level=0.99).decision.winner is None


@pytest.mark.parametrize("counts", [[(10, 100_000), (0, 200)], [(0, 1000), (0, 10)]])
def test_an_arm_with_no_events_does_not_win_by_its_prior(counts):
    result = arms(*counts)
    assert greater(result) > 0.975
    assert (result.decision.winner, result.decision.outcome) == (None, "prior")
    assert words(result).startswith("No winner: the prior, not the data, decides")


def test_the_data_alone_are_judged_by_the_exact_tests():
    p = 2 * stats.fisher_exact([[15, 5], [8, 12]], "greater").pvalue
    assert f"p = {p:.2g}," in arms((8, 20), (15, 20)).decision.reason
    p = 2 * stats.binomtest(4, 4, 5 / 11, "greater").pvalue
    assert f"p = {p:.2g}," in two_groups([0] * 6, [1, 1, 1, 1, 0], "gamma-poisson").decision.reason


def test_each_prior_has_its_contrast_and_a_flip_is_said():
    result = arms((12, 200), (22, 200), prior=["uniform", {"alpha": 30, "beta": 470}])
    (comparison,) = result.comparisons
    chances = [each.probability_greater for each in comparison.priors.values()]
    assert chances == approx([0.962, 0.858], abs=5e-4)
    assert comparison.prior_flips_answer
    assert "0.962 under uniform and 0.858 under alpha=30, beta=470" in words(result)
    tied = arms((5, 50), (5, 50), prior=["uniform", "jeffreys"])
    assert not tied.comparisons[0].prior_flips_answer


def test_a_winner_must_win_under_every_prior_given():
    sceptic = {"alpha": 500, "beta": 9500}
    for prior in (sceptic, ["uniform", sceptic]):
        decision = arms((120, 2400), (156, 2400), prior=prior).decision
        assert (decision.winner, decision.outcome) == (None, "prior")
    assert arms((120, 2400), (156, 2400), prior=["uniform", "jeffreys"]).decision.winner == "B"


def test_the_last_of_a_long_list_can_win():
    counts = {f"arm{at}": {"yes": 50 + 70 * (at == 19), "no": 950} for at in range(20)}
    result = exact(None, "beta-bernoulli", counts=counts)
    assert result.decision.winner == "arm19"
    assert sum(each.probability_best for each in result.decision.groups.values()) == approx(1)


@pytest.mark.parametrize("model", ["gaussian", "gamma", "gamma-exponential"])
def test_measurements_are_ranked_by_their_mean(model):
    x = np.random.default_rng(0).gamma(2, size=40)
    decision = two_groups(x, 3 * x, model).decision
    assert decision.reason.startswith("b has the higher mean x")
    assert decision.lead.estimate == approx(3 * x.mean(), rel=0.05)


def test_a_gammas_mean_has_the_law_of_shape_over_rate():
    posterior = exact([1.0, 2, 4, 3, 9], "gamma").bayes.posterior
    draws = posterior.rvs(20_000, 0)
    assert stats.kstest(draws["shape"] / draws["rate"], posterior["mean"].cdf).pvalue > 1e-5


def test_an_entry_of_a_vector_is_compared_only_when_asked():
    groups = list("xyz") * 20, list("xxxxxxyz") * 20
    unasked = two_groups(*groups, "dirichlet-multinomial").decision
    assert unasked.winner is None
    assert "--compare" in unasked.reason
    assert two_groups(*groups, "dirichlet-multinomial", compare="p[y]").decision.winner == "a"
    with pytest.raises(workbench.InputError, match="Unknown parameter"):
        two_groups(*groups, "dirichlet-multinomial", compare="mean")
    with pytest.raises(workbench.InputError, match="are about groups"):
        exact([1.0, 2, 3], lower_is_better=True)


def test_a_group_with_no_posterior_leaves_no_winner():
    frame = pd.DataFrame({"g": list("aaabbbc"), "x": [1, 1.1, 1.2, 9, 9.1, 9.2, 30]})
    result = exact(frame, by="g")
    assert result.decision.winner is None
    assert np.isnan(result.decision.groups["c"].probability_best)
    assert "too few" in words(result)


def test_a_distance_shows_which_side_of_the_tolerance_it_is_on():
    distance = exact([1, 0, 0] * 10, "beta-bernoulli").agreement.total_variation
    assert distance == approx(11 / 32 - 1 / 3)
    assert "0.0104 apart in total variation, over the tolerance of 0.01." in words(
        exact([1, 0, 0] * 10, "beta-bernoulli")
    )
    assert "under 1e-9 apart" in words(exact([1, 0] * 10, "beta-bernoulli"))


def test_a_huge_difference_keeps_its_narrow_interval():
    gap = contrast_posteriors(Normal(1e10, 3.0), Normal(0.0, 4.0), 0.95).difference
    assert np.subtract(gap[1:], 1e10) == approx(stats.norm(0, 5).interval(0.95), rel=1e-4)


def test_a_gamma_of_very_few_rows_needs_a_wider_margin():
    many = stats.gamma(2).ppf(np.linspace(0.005, 0.995, 100))
    decision = two_groups(many, [2.5, 3.1, 4.0], "gamma").decision
    assert 0.975 < decision.groups["b"].probability_best < 0.9875
    assert decision.winner is None
