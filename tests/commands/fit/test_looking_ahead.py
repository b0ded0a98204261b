"""What a fit predicts: the next observation, a range for it, and the counts in the next n."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from support import ERRORS, exact, rows, study, three_ways

import workbench
from workbench.core import BetaBinomial, Binomial
from workbench.verdicts.agreement.distances import total_variation

COIN = "beta-bernoulli"
HEADS = {"heads": 3, "tails": 0}


def opening(result):
    return str(result).splitlines()[0]


def test_ten_heads_running_after_three():
    result = three_ways(model=COIN, counts=HEADS, next=10)
    counts, verdict = result.next.counts["heads"], result.next.agreement
    assert counts["ml"].probability_all == 1
    assert counts["bayes"].probability_all == approx(0.285714, abs=1e-6)
    assert counts["bayes"].probabilities == approx(stats.betabinom(10, 4, 1).pmf(range(11)))
    error = np.sqrt((4 / 24 - (4 / 14) ** 2) / result.mcmc.parameters["p"].ess_bulk)
    assert counts["mcmc"].probability_all == approx(4 / 14, abs=ERRORS * error)
    assert (verdict.agree, verdict.total_variation) == (False, approx(10 / 14))
    assert 'every one is "heads" is 1 by ML, 0.285714 by Bayes' in str(result)
    assert workbench.FitResult.from_dict(result.to_dict()).blocks() == result.blocks()


def test_a_batch_needs_more_data_to_agree_than_one_observation():
    result = exact(model=COIN, counts={"yes": 300, "no": 700}, next=1000, above=330)
    assert result.agreement.agree
    assert not result.next.agreement.agree
    assert result.next.agreement.n > 20_000
    assert result.next.tails["yes"][0].probability == approx(
        {"ml": stats.binom(1000, 0.3).sf(330), "bayes": stats.betabinom(1000, 301, 701).sf(330)}
    )


@pytest.mark.parametrize("trials", [1, 7, 300, 20_000])
def test_counts_of_successes_match_enumeration(trials):
    alpha, beta = np.array(
        [[0.01, 0.5, 1, 4, 30, 2e4, 0.5, 900], [0.01, 200, 1, 1, 70, 1e4, 0.5, 2]]
    )
    p, every = np.array([0, 0, 0.5, 1, 0.3, 2 / 3, 0.1, 0.999]), np.arange(trials + 1)[:, None]
    plug_in, bayes = Binomial(trials, p), BetaBinomial(trials, alpha, beta)
    masses = stats.binom(trials, p).pmf(every), stats.betabinom(trials, alpha, beta).pmf(every)
    some = np.unique(np.linspace(0, trials, 40).astype(int))
    for law, mass in zip((plug_in, bayes), masses, strict=True):
        assert law.pmf(every[some]) == approx(mass[some], rel=1e-7, abs=1e-200)
        assert law.cdf(every[some]) == approx(mass.cumsum(axis=0)[some], abs=1e-7)
        assert law.sf(every[some]) == approx(1 - mass.cumsum(axis=0)[some], abs=1e-7)
    expected = np.abs(masses[0] - masses[1]).sum(axis=0) / 2
    assert total_variation(plug_in, bayes) == approx(expected, rel=1e-3, abs=1e-7)


def test_events_and_categories_ahead():
    data = {"k": [3, 9], "t": [2, 6]}
    events = exact(data, "gamma-poisson", column="k", exposure="t", next=2.5).next.counts["events"]
    assert events["ml"].probability_none == approx(np.exp(-3.75))
    ends = stats.nbinom(12.5, 8 / 10.5).interval(0.95)
    assert (events["bayes"].lower, events["bayes"].upper) == ends
    die = exact(model="dirichlet-multinomial", counts={"a": 4, "b": 3, "c": 0}, next=5).next
    assert die.counts["c"]["bayes"].probabilities == approx(stats.betabinom(5, 1, 9).pmf(range(6)))


def test_within_includes_its_ends(cli):
    arguments = ["--counts", "1=4,5=2", "--within", "2,4", "--methods", "ml,bayes"]
    inside, outside = cli("fit", "--model", "gamma-poisson", *arguments, "--json").json["tails"]
    laws = {"ml": stats.poisson(14 / 6), "bayes": stats.nbinom(14.5, 6 / 7)}
    assert inside["probability"] == approx({m: law.pmf([2, 3, 4]).sum() for m, law in laws.items()})
    assert outside["probability"]["ml"] == approx(1 - inside["probability"]["ml"])
    far = exact([-1, 1], within=(10, 11))
    assert far.tails[0].probability["ml"] == approx(stats.norm.sf(10) - stats.norm.sf(11), abs=0)
    assert opening(far).startswith("The chance that the next observation is within 10 to 11 is")


def test_a_study_follows_the_counts_ahead():
    asked = {"next": 10, "within": [10, 10]}
    given = {"model": {"family": COIN}, "truth": {"p": 1}, "sizes": [3, 2000]}
    found = study(**given, agreement=asked)
    assert rows(found, "ml", "tv_next")["mean"].tolist() == approx([10 / 14, 10 / 2011])
    assert rows(found, "bayes", "chance_within")["mean"][3] == approx(4 / 14)
    # ML calls a count outside the range impossible, however near the two are in total variation.
    assert rows(found, "ml", "agree_next")["mean"].tolist() == [0, 0]
    found = study("plain", **given, agreement={"next": 10})
    assert "On the counts in the next batch, ML and Bayes agree from n = 2,000." in found.verdict


def test_the_answer_comes_first_in_the_users_units():
    assert opening(exact(model=COIN, counts=HEADS)) == (
        'The chance that the next observation is "heads" is 1 by ML and 0.8 by Bayes.'
    )
    assert opening(exact({"height": [170, 172, 177]})).startswith("The mean of height is 173")
    rng, dose = np.random.default_rng(0), np.arange(12.0)
    data = {"dose": dose, "gain": 2 * dose + rng.normal(size=12)}
    line = exact(data, "polynomial", x="dose", y="gain", options={"degree": 1})
    assert opening(line).startswith(f"The slope is {stats.linregress(*data.values()).slope:.3f} by")
    curve = exact(data, "polynomial", x="dose", y="gain", options={"degree": 2})
    ends = np.polyval(np.polyfit(*data.values(), 2), [0, 11])
    assert curve.prediction.slope["ml"] == approx((ends[1] - ends[0]) / 11)


def test_six_groups_repeat_no_sentence():
    counts = {name: {"yes": 0, "no": 20 + at} for at, name in enumerate("ABCDEF")}
    text = str(exact(model=COIN, counts=counts, threshold={"p": 0.1}))
    for words in [
        "No success was seen",
        "Is p below 0.1?",
        "ML and Bayes agree in",
        "a success is",
    ]:
        assert text.count(words) == 1


@pytest.mark.parametrize(
    ("model", "given", "keys"),
    [
        (COIN, "Beta(20,20)", {"alpha": 20, "beta": 20}),
        (COIN, "beta(beta=3, alpha=.5)", {"alpha": 0.5, "beta": 3}),
        ("gamma-poisson", "Gamma(2, 1e-1)", {"shape": 2, "rate": 0.1}),
        ("dirichlet-multinomial", "Dirichlet(1, 2, 3)", {"alpha": [1, 2, 3]}),
        ("gaussian", "NIG(-1, 2, 3, 4)", {"mean": -1, "kappa": 2, "alpha": 3, "beta": 4}),
    ],
)
def test_with_no_data_a_written_prior_is_shown(cli, model, given, keys):
    found = cli("fit", "--model", model, "--prior", given, "--methods", "bayes", "--json").json
    assert (found["n"], found["bayes"]["posterior"]) == (0, keys)


def test_a_prior_alone_is_sampled_drawn_and_updated():
    prior = three_ways(model=COIN, prior="Beta(20,20)")
    assert prior.ml is None
    assert opening(prior).startswith("There are no data")
    assert prior.bayes.parameters["p"].lower == approx(stats.beta(20, 20).ppf(0.025))
    assert prior.update(counts=HEADS).bayes.posterior.hyperparameters == {"alpha": 23, "beta": 20}
    assert prior.plot("posterior").axes


@pytest.mark.parametrize(
    ("model", "given", "message"),
    [
        ("normal", {}, 'called "gaussian" here'),
        ("gaussian", {}, "the reference prior is improper"),
        ("gaussian-mixture", {}, "cannot show its prior without data"),
        (COIN, {"column": "x"}, "Give the data, either"),
        (COIN, {"prior": "Normal(0,1)"}, r"written Beta\(alpha, beta\)"),
        (COIN, {"prior": "Beta(1,2,3)"}, "too many numbers"),
        (COIN, {"prior": "Beta(a,b)"}, "with numbers"),
        (COIN, {"prior": "Beta(0,1)"}, "alpha must be above 0"),
        (COIN, {"next": 2.5}, "whole number"),
        (COIN, {"within": "0,1"}, "add --next N"),
        ("gaussian", {"data": [1, 2], "next": 5}, "gaussian cannot do"),
        ("gaussian", {"data": [1, 2], "within": "2,1"}, "lowest first"),
        ("gaussian", {"data": [1, 2], "within": 2}, "two numbers"),
    ],
)
def test_bad_questions_are_refused(model, given, message):
    with pytest.raises(workbench.InputError, match=message):
        exact(model=model, **given)
