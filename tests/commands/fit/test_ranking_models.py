"""`fit` with several models."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

import workbench

SKEWED = np.random.default_rng(0).gamma(1.5, size=150)
COUNTS = np.random.default_rng(0).poisson(9, 30) + 1


def fit(data, models, **asked):
    return workbench.fit(data, models, methods="bayes", **asked)


def test_a_clear_lead_wins_and_a_small_one_does_not():
    result = fit(SKEWED, ["gaussian", "gamma"])
    assert (result.model, result.loo.contests[0].winner) == ("gamma", "gamma")
    assert repr(result).startswith("gamma predicts left-out observations best.")
    close = fit(SKEWED[:12], ["gamma-exponential", "gamma"])
    assert close.loo.contests[0].winner is None
    assert "no clear winner" in repr(close)


def test_an_outlier_is_scored_by_the_exact_posterior_of_the_rest():
    y = np.append(np.random.default_rng(1).normal(50, 1, 19), 80)
    scores = fit(y, ["gaussian", "gamma"]).loo.contests[0].scores
    (score,) = [each for each in scores if each.model == "gaussian"]
    others = np.array([np.delete(y, at) for at in range(20)])
    exact = stats.t(18, others.mean(axis=1), others.std(axis=1, ddof=1) * (20 / 19) ** 0.5).logpdf(
        y
    )
    assert score.largest_k > 0.7
    assert (score.refitted, score.doubtful) == (1, 0)
    assert (score.elpd, score.se) == approx((exact.sum(), exact.std(ddof=1) * 20**0.5), abs=0.2)


def test_counts_of_any_size_are_ranked_however_their_labels_are_numbered():
    counts = {"yes": 10**9, "no": 3 * 10**9}
    result = fit(None, ["beta-bernoulli", "dirichlet-multinomial"], counts=counts)
    (contest,) = result.loo.contests
    assert contest.winner is None
    assert contest.scores[1].elpd == approx(-4e9 * stats.bernoulli(0.25).entropy())


@pytest.mark.parametrize(
    ("models", "asked", "reason"),
    [
        (["gaussian", "gamma-poisson"], {}, "A density changes with the units"),
        (["dirichlet-multinomial", "markov-chain"], {}, "predicts 29 observations"),
        (["gamma-exponential", "gamma"], {"event": "event"}, "same rows as censored"),
        (["gaussian", "polynomial"], {"x": "count", "y": "event"}, "the same values"),
    ],
)
def test_likelihoods_that_cannot_be_compared_are_not_ranked(models, asked, reason):
    rows = pd.DataFrame({"count": COUNTS, "event": COUNTS % 2})
    result = fit(rows, models, column="count", **asked)
    assert not result.loo.contests
    assert reason in result.loo.unranked[models[1]]


def test_one_observation_leaves_no_posterior_to_predict_it():
    assert "no finite score" in fit([3], ["gamma-poisson", "gamma"]).loo.unranked["gamma-poisson"]


def test_each_option_goes_to_the_models_that_take_it():
    result = fit(SKEWED, ["gaussian", "gamma"], fix={"sd": 1})
    assert list(result.models["gaussian"].bayes.parameters) == ["mean"]
    assert result.loo.notes == ["gamma was fitted without --fix sd, which it does not take."]
    with pytest.raises(workbench.InputError, match="None of the models takes --option degre"):
        fit(SKEWED, ["gaussian", "gamma"], options={"degre": 2})
    with pytest.raises(workbench.InputError, match="given twice"):
        fit(SKEWED, ["gamma", "gamma"])
    with pytest.raises(workbench.InputError, match="^gamma: "):
        fit(-SKEWED, ["gaussian", "gamma"])
