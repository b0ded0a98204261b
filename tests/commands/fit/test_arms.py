"""Several arms: which is best by each method, and whether a lift is large enough."""

import numpy as np
import pytest
from pytest import approx
from scipy import integrate, stats
from support import ERRORS, exact, rows, study

import workbench
from workbench.core import Beta, Gamma, InverseGamma, StudentT
from workbench.core.arrays.records import take
from workbench.verdicts.groups import many_contrasts
from workbench.verdicts.groups.contrast import contrast_posteriors

COIN = "beta-bernoulli"
ARMS = {name: {"yes": k, "no": 200 - k} for name, k in zip("ABC", (12, 20, 22), strict=True)}
BEST, LOSS = [0.014, 0.368, 0.618], [0.0576, 0.0180, 0.0081]


def columns(standings):
    return np.array([[each.probability_best, each.expected_loss] for each in standings.values()]).T


def test_three_arms_by_all_three_ways():
    result = workbench.fit(model=COIN, counts=ARMS, threshold={"difference": 0.02, "ratio": 1.5})
    assert {group.mcmc.check for group in result.groups.values()} == {"pass"}
    ess = min(group.mcmc.parameters["p"].ess_bulk for group in result.groups.values())
    best, loss = columns(result.decision.groups)
    assert (best, loss) == (approx(BEST, abs=5e-4), approx(LOSS, abs=5e-5))
    best, loss = columns(result.decision.methods["mcmc"])
    assert best == approx(BEST, abs=ERRORS * 0.5 / np.sqrt(ess))
    assert loss == approx(LOSS, abs=ERRORS * 0.03 / np.sqrt(ess))

    p = np.array([12, 20, 22]) / 200
    repeats = np.random.default_rng(0).normal(p, np.sqrt(p * (1 - p) / 200), (200_000, 3))
    best, loss = columns(result.decision.methods["ml"])
    assert best == approx(np.bincount(repeats.argmax(axis=1)) / 2e5, abs=ERRORS * 0.5 / 447)
    assert loss == approx(repeats.max(axis=1).mean() - p, abs=ERRORS * 0.03 / 447)

    a, c = stats.beta(13, 189), stats.beta(23, 179)
    bars = {"difference": lambda x: x + 0.02, "ratio": lambda x: 1.5 * x}
    for lift in (each for each in result.lifts if each.group == "C"):
        bar = bars[lift.contrast]
        expected = integrate.quad(lambda x, bar=bar: a.pdf(x) * c.sf(bar(x)), 0, 0.5)[0]
        assert lift.probability_above["bayes"] == approx(expected, rel=1e-6)
        assert lift.probability_above["mcmc"] == approx(expected, abs=ERRORS * 0.5 / np.sqrt(ess))
        assert lift.ml_interval == "around"
    assert "p in C is more than 0.02 above p in A is 0.855 by Bayes" in str(result)
    assert workbench.FitResult.from_dict(result.to_dict()).blocks() == result.blocks()


def test_a_ratio_of_waits_is_given_for_the_rate_and_for_the_mean():
    data = {"t": [1, 2, 3, 10, 20, 30, 40], "g": [*"aaabbbb"]}
    result = exact(data, "gamma-exponential", by="g", threshold={"ratio": 2})
    rate, mean = result.lifts
    # Twice the rate times the total is chi-square, so the ratio of two is F.
    ratio = stats.f(8, 6, scale=(4 / 100) / (3 / 6))
    assert (rate.parameter, rate.probability_above["bayes"]) == ("rate", approx(ratio.sf(2), 1e-4))
    assert (mean.parameter, mean.probability_above["bayes"]) == ("mean", approx(ratio.cdf(0.5)))
    assert (rate.ml_interval, mean.ml_interval) == ("below", "above")


def test_a_ratio_of_means_near_zero_is_undefined():
    data = {"x": [-1, 0, 2, -2, 1, 3], "g": [*"aaabbb"]}
    result = exact(data, by="g", threshold={"ratio": 2})
    assert np.isnan(result.lifts[0].probability_above["bayes"])
    assert "a ratio needs both to be positive" in str(result)


@pytest.mark.parametrize(
    ("counts", "threshold", "message"),
    [
        (ARMS["A"], {"ratio": 2}, "compares groups"),
        (ARMS, {"ratio": 0}, "must be above 0"),
        (ARMS, {"difference": 2}, "2 points are 0.02"),
    ],
)
def test_bad_thresholds_are_refused(counts, threshold, message):
    with pytest.raises(workbench.InputError, match=message):
        exact(model=COIN, counts=counts, threshold=threshold)


def test_comparisons_wait_until_they_are_read():
    result = exact(model=COIN, counts=ARMS)
    assert "comparisons" not in vars(result)
    assert [each["group"] for each in result.to_dict()["comparisons"]] == ["B", "C"]


def test_many_contrasts_at_once_match_those_one_by_one():
    def laws(shapes):
        shapes = np.array(shapes, float)
        return [
            Beta(shapes, 300 - shapes / 2),
            Gamma(shapes, shapes**0.5),
            InverseGamma(shapes + 1, shapes),
            StudentT(shapes + 1, 1e6 + shapes / 9, shapes**-0.5),
        ]

    group, base = laws([0.02, 1, 3, 40, 500]), laws([0.5, 1, 30, 45, 2])
    (found,) = many_contrasts.contrast_many([group], base, 0.95)
    pairs = [
        (take(b, at), take(a, at)) for b, a in zip(group, base, strict=True) for at in range(5)
    ]
    for fast, pair in zip(found, pairs, strict=True):
        slow = contrast_posteriors(*pair, 0.95)
        width = slow.difference.upper - slow.difference.lower
        assert fast.difference == approx(slow.difference, abs=1e-4 * width)
        assert fast.ratio == approx(slow.ratio, rel=1e-3, nan_ok=True)
        assert fast.probability_greater == approx(slow.probability_greater, rel=1e-3)


def test_a_ratio_of_means_that_are_all_but_sure_to_be_positive_is_quick(monkeypatch):
    group = StudentT(np.full(3, 29.0), np.array([0.8, 1.3, 9]), np.full(3, 0.18))
    base = StudentT(np.full(3, 29.0), np.ones(3), np.full(3, 0.2))
    monkeypatch.delattr(many_contrasts, "contrast_posteriors")
    (found,) = many_contrasts.contrast_many([[group]], [base], 0.95)
    for mean, contrast in zip(group.loc, found, strict=True):
        b, a = stats.t(29, mean, 0.18), stats.t(29, 1, 0.2)
        x = np.linspace(0, 3, 3001)
        below = [np.trapezoid(b.cdf(ratio * x) * a.pdf(x), x) for ratio in contrast.ratio]
        assert below == approx([0.5, 0.025, 0.975], abs=5e-5)


def test_very_many_groups_read_as_they_would_with_every_contrast_known():
    counts = {f"g{at}": {"yes": 10 + at // 5, "no": 40} for at in range(125)}
    result = workbench.fit(counts=counts, model="beta-bernoulli", methods="ml")
    before = str(result)
    assert len(result.comparisons) == 124
    vars(result)["_leading_comparisons"] = result.comparisons
    assert str(result) == before
    assert "4 more rows are in --json" in before


def test_a_study_follows_one_arm_among_rivals():
    given = {"model": {"family": "gaussian", "fix": {"sd": 1}}, "truth": {"mean": 0.5}}
    arms = {"rivals": [{"mean": 0}], "difference": 0.2}
    found = study(**given, arms=arms, sizes=[4, 50], replicates=300)
    for method in ("ml", "bayes"):
        # The estimate's error and the posterior's each add a variance of 2 / n to the gap.
        for measure, gap in [("probability_best", 0.5), ("probability_above", 0.3)]:
            table = rows(found, method, measure)
            expected = stats.norm.cdf(gap / np.sqrt(4 / table.index))
            assert (np.abs(table["mean"] - expected) < ERRORS * table["mcse"]).all()
        loss = rows(found, method, "expected_loss").loc[4]
        expected = stats.norm(-0.5, 1).expect(lb=0)
        assert loss["mean"] == approx(expected, abs=ERRORS * loss["mcse"])
    with pytest.raises(workbench.InputError, match=r"\[arms\]: Unknown parameter"):
        study("bad", **given, arms={"rivals": [{"p": 0}]})


def test_mcmc_ranks_a_studys_arms_as_exact_bayes_does():
    given = {"model": {"family": COIN}, "truth": {"p": 0.5}, "sizes": [20], "replicates": 4}
    found = study(**given, methods=["bayes", "mcmc"], arms={"rivals": [{"p": 0.4}, {"p": 0.5}]})
    exactly, drawn = (rows(found, m, "probability_best")["mean"][20] for m in ("bayes", "mcmc"))
    assert drawn == approx(exactly, abs=ERRORS * np.sqrt(0.25 / 4 * (1 / 1000 + 1 / 2000)))


def test_groups_share_the_chance_that_a_right_sampler_fails():
    """At this alpha, about 8 of the 40 would fail if each had it all, and 0.2 should."""
    counts = {f"arm {at}": {"yes": 30 + at, "no": 70} for at in range(40)}
    result = workbench.fit(model="beta-bernoulli", counts=counts, methods="mcmc", alpha=0.2)
    assert sum(group.mcmc.check == "fail" for group in result.groups.values()) <= 2


def test_among_very_many_groups_the_size_of_agreement_is_near_a_groups_own():
    counts = {"large": {"yes": 3000, "no": 7000}, "none": {"yes": 0, "no": 30}}
    counts |= {f"small {at}": {"yes": 9, "no": 21} for at in range(120)}
    groups = workbench.fit(counts=counts, model=COIN, methods="ml,bayes").groups
    for name, is_simulated in [("large", False), ("none", True), ("small 0", False)]:
        alone = workbench.fit(counts=counts[name], model=COIN, methods="ml,bayes").agreement
        assert (groups[name].agreement.projection is None) == is_simulated
        assert alone.n / 2 <= groups[name].agreement.n <= 2 * alone.n
