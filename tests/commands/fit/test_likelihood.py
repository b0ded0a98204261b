"""The likelihood at given parameters, and over a range."""

from itertools import pairwise, product

import numpy as np
import pytest
from scipy import stats
from support import write

import workbench
from workbench import InputError

X = np.array([0.4, 2.5, 1.1, 0.2, 3.0, 1.9])
COUNTS = [0, 3, 1, 1, 4]
ROWS = np.column_stack([X, [1, 0.5, -2, 0.3, 0, 1]])
COVARIANCE = [[2, 0.5], [0.5, 1]]
MOVES = [[0.7, 0.3], [0.4, 0.6]]
plane = stats.multivariate_normal

EVERY_FAMILY = [
    ("beta-bernoulli", [1, 0, 0, 1, 1], {"p": 0.3}, np.log(0.3**3 * 0.7**2)),
    ("dirichlet-multinomial", list("abca"), {"p": [0.5, 0.3, 0.2]}, np.log(0.25 * 0.06)),
    ("gamma-poisson", COUNTS, {"rate": 2}, stats.poisson(2).logpmf(COUNTS).sum()),
    ("gamma-exponential", X, {"rate": 2}, stats.expon(scale=0.5).logpdf(X).sum()),
    ("gamma", X, {"shape": 2, "scale": 3}, stats.gamma(2, scale=3).logpdf(X).sum()),
    ("gaussian", X, {"mean": 1, "sd": 2}, stats.norm(1, 2).logpdf(X).sum()),
    (
        "multivariate-gaussian",
        ROWS,
        {"mean": [1, 0], "covariance": COVARIANCE},
        plane([1, 0], COVARIANCE).logpdf(ROWS).sum(),
    ),
    (
        "multivariate-gaussian",
        np.vstack([ROWS, [np.nan, 2]]),
        {"mean": [1, 0], "covariance": COVARIANCE},
        plane([1, 0], COVARIANCE).logpdf(ROWS).sum() + stats.norm.logpdf(2),
    ),
    (
        "gaussian-mixture",
        X,
        {"weight": [0.3, 0.7], "mean": [2, 0], "variance": [1, 4]},
        np.log(0.3 * stats.norm(2, 1).pdf(X) + 0.7 * stats.norm(0, 2).pdf(X)).sum(),
    ),
    (
        "gaussian-mixture",
        ROWS,
        {"weight": [0.3, 0.7], "mean": [[2, 0], [0, 1]], "covariance": [1, COVARIANCE]},
        np.log(0.3 * plane([2, 0]).pdf(ROWS) + 0.7 * plane([0, 1], COVARIANCE).pdf(ROWS)).sum(),
    ),
    (
        "markov-chain",
        list("baab"),
        {"transition": MOVES, "initial": [0.1, 0.9]},
        np.log(0.9 * 0.4 * 0.7 * 0.3),
    ),
    ("markov-chain", list("baab"), {"transition": MOVES}, np.log(3 / 7 * 0.4 * 0.7 * 0.3)),
    ("markov-chain", ["a", None, "b"], {"transition": MOVES}, np.log(4 / 7 * (0.21 + 0.18))),
]


@pytest.mark.parametrize(("model", "data", "fix", "expected"), EVERY_FAMILY)
def test_with_every_parameter_fixed_fit_evaluates_the_model(model, data, fix, expected):
    result = workbench.fit(data, model, fix=fix)
    assert result.given.log_likelihood == pytest.approx(expected, rel=1e-10)
    assert result.likelihoods[0].likelihood == pytest.approx(np.exp(expected), rel=1e-9)
    assert list(result.answers) == ["given"]
    assert f"{expected:.7g}" in str(result)
    ((_, curves),) = result._report().pictured()
    for curve in curves.where(view="likelihood", series="slice"):
        (mark,) = curves.where(view="likelihood", series="given", parameter=curve.parameter)
        assert curve.y[curve.x == mark.x[0]] == pytest.approx([expected], rel=1e-9)


def test_a_given_curve_is_evaluated():
    data, fix = {"x": ROWS[:, 0], "y": ROWS[:, 1]}, {"coefficient": [1, -0.5, 0.1], "sd": 2}
    expected = stats.norm(1 - 0.5 * X + 0.1 * X**2, 2).logpdf(ROWS[:, 1]).sum()
    result = workbench.fit(data, "polynomial", x="x", y="y", fix=fix)
    assert result.given.log_likelihood == pytest.approx(expected)


def test_a_plain_pymc_model_is_evaluated():
    result = workbench.fit(X, "student-t", fix={"location": 1, "scale": 2})
    assert result.given.log_likelihood == pytest.approx(stats.t(4, 1, 2).logpdf(X).sum())


def test_an_impossible_sequence_has_no_likeliest_path():
    fix = {"transition": MOVES, "emission": [[1, 0], [1, 0]]}
    result = workbench.fit(
        list("aba"), "hidden-markov", fix=fix, options={"emission": "categorical"}
    )
    assert result.given.log_likelihood == -np.inf
    with pytest.raises(InputError, match="no hidden variables"):
        result.hidden()


def test_a_given_hidden_chain_sums_over_every_path_and_keeps_its_numbering():
    seen, initial, emission = [2, 0, 2, 1], [0.8, 0.2], [[0.2, 0.4, 0.4], [0.5, 0.4, 0.1]]
    chances = {
        path: initial[path[0]]
        * np.prod([MOVES[a][b] for a, b in pairwise(path)])
        * np.prod([emission[state][x] for state, x in zip(path, seen, strict=True)])
        for path in product(range(2), repeat=4)
    }
    fix = {"initial": initial, "transition": MOVES, "emission": emission}
    result = workbench.fit(seen, "hidden-markov", fix=fix, options={"emission": "categorical"})
    assert result.likelihoods[0].likelihood == pytest.approx(sum(chances.values()))
    assert tuple(result.hidden()["state"] - 1) == max(chances, key=chances.get)


def test_five_births_at_even_odds(cli):
    write("births.csv", "sex\nB\nG\nG\nB\nB\n")
    command = "fit", "births.csv", "--model", "beta-bernoulli", "--success", "B"
    assert "the data have probability 0.03125." in cli(*command, "--fix", "p=0.5").out
    assert "have probability 0." in cli(*command, "--fix", "p=1").out
    asked = "--methods", "ml", "--at", "p=0.5", "--at", "p=0.2", "--over", "p=0.1,0.9"
    found = cli(*command, *asked, "--json", "--out", "births").json["likelihoods"]
    assert [each["likelihood"] for each in found] == pytest.approx([0.03456, 0.03125, 0.00512])
    assert cli("report", "births").status == 0


def test_each_group_is_evaluated():
    counts = {"A": {"yes": 1, "no": 1}, "B": {"yes": 3, "no": 0}}
    result = workbench.fit(counts=counts, model="beta-bernoulli", fix={"p": 0.5})
    assert [g.likelihoods[0].likelihood for g in result.groups.values()] == pytest.approx(
        [1 / 4, 1 / 8]
    )
    assert f"{5 * np.log(0.5):.7g} in all" in str(result)


def test_the_likelihood_is_drawn_in_its_own_values_over_the_range_that_is_asked():
    x = np.random.default_rng(0).normal(0, 2000, 900)
    result = workbench.fit(
        x, "gaussian", fix={"mean": 5}, methods="ml", over={"sd": (1500, 3500)}, at={"sd": 2200}
    )
    above, below = result.plot("likelihood").axes
    sd, logs = below.lines[0].get_data()
    assert (sd[0], sd[-1]) == (1500, 3500)
    assert logs == pytest.approx(stats.norm(5, sd).logpdf(x[:, None]).sum(axis=0))
    power = int(above.get_ylabel().partition("1e")[2])
    assert np.log10(above.lines[0].get_ydata().max()) + power == pytest.approx(
        logs.max() / np.log(10)
    )
    assert result.likelihoods[1].log_likelihood == pytest.approx(
        stats.norm(5, 2200).logpdf(x).sum()
    )


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ({"fix": {"shape": 2}}, "Missing parameter: rate"),
        ({"fix": {"shape": 2, "rate": -1}}, "rate must be above 0"),
        ({"fix": {"shape": 2, "rate": 1}, "prior": "reference"}, "a prior has no part"),
        ({"fix": {"shape": 2, "rate": 1}, "methods": "ml"}, "nothing is estimated"),
        ({"over": {"shape": (-1, 2)}}, "must lie between 0 and inf"),
        ({"over": {"shape": (2, 1)}}, "the smaller first"),
        ({"over": {"shap": (1, 2)}}, 'Did you mean "shape"'),
        ({"at": {"shape": 1}}, "Missing parameter: rate"),
        ({"steps": [1]}, "fitted by EM"),
        ({"figures": "nope"}, "Unknown figure"),
    ],
)
def test_what_cannot_be_evaluated_is_refused(keys, complaint):
    with pytest.raises(InputError, match=complaint):
        workbench.fit(X, "gamma", **keys)


def test_the_gammas_scale_stands_beside_its_rate():
    result = workbench.fit(X, "gamma", methods="ml,bayes")
    scale, rate = result.reciprocals["scale"], result.bayes.parameters["rate"]
    assert scale["ml"].estimate == pytest.approx(stats.gamma.fit(X, floc=0)[2])
    assert (scale["bayes"].lower, scale["bayes"].upper) == (1 / rate.upper, 1 / rate.lower)
    assert f"The scale is {scale['ml'].estimate:.4g}" in str(result)
