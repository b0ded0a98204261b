import numpy as np
import pytest
from scipy import integrate, stats
from support import ERRORS, rows, study

import workbench

GAUSSIAN = {"family": "gaussian"}
TWO_BUMPS = [{"weight": 0.5, "mean": 10, "sd": 0.4}, {"weight": 0.5, "mean": 11, "sd": 0.5}]


def near(table, n, expected):
    return abs(table["mean"][n] - expected) <= ERRORS * table["mcse"][n]


@pytest.mark.parametrize(
    ("truth", "law"),
    [
        (
            {"family": "gamma", "shape": 4, "scale": 4},
            stats.make_distribution(stats.gamma)(a=4) * 4,
        ),
        ({"scipy": "t", "df": 9}, stats.make_distribution(stats.t)(df=9)),
        ({"scipy": "uniform", "scale": 3}, stats.Uniform(a=0, b=3)),
        (
            {"mixture": TWO_BUMPS},
            stats.Mixture([stats.Normal(mu=10, sigma=0.4), stats.Normal(mu=11, sigma=0.5)]),
        ),
    ],
)
def test_model_error_is_the_gap_in_entropy(truth, law):
    results = study(model=GAUSSIAN, truth=truth, sizes=[2000], replicates=300)
    floor = stats.norm(scale=law.standard_deviation()).entropy() - law.entropy()
    assert results.manifest.cases[0].model_error == pytest.approx(floor, rel=1e-4)
    assert near(rows(results, "ml", "estimate", "variance"), 2000, law.variance() * 1999 / 2000)
    kurtosis = law.moment(4, kind="standardized")
    assert near(rows(results, "ml", "estimation_error"), 2000, (1 + (kurtosis - 1) / 2) / 4000)
    assert near(
        rows(results, "ml", "covered", "variance"),
        2000,
        2 * stats.norm.cdf(1.96 / np.sqrt((kurtosis - 1) / 2)) - 1,
    )
    assert any("The model is wrong" in sentence for sentence in results.verdict)


def test_overdispersed_counts():
    results = study(model={"family": "gamma-poisson"}, truth={"scipy": "nbinom", "n": 3, "p": 0.4})
    k = np.arange(200)
    assert results.manifest.cases[0].model_error == pytest.approx(
        stats.entropy(stats.nbinom(3, 0.4).pmf(k), stats.poisson(4.5).pmf(k))
    )


def test_a_line_through_a_parabola():
    truth = {"coefficient": [0, 1, 3], "variance": 0.25}
    results = study(model={"family": "polynomial"}, truth=truth, sizes=[1000], replicates=200)
    misfit = integrate.quad(lambda x: (3 * x**2 - 1) ** 2 / 2, -1, 1)[0]
    assert results.manifest.cases[0].model_error == pytest.approx(np.log1p(misfit / 0.25) / 2)
    assert rows(results, "ml", "test_error")["mean"][1000] == pytest.approx(
        0.25 + misfit, rel=0.005
    )


def test_training_error_is_optimistic():
    model = {"family": "polynomial", "options": {"degree": 4}}
    results = study(
        model=model, truth={"coefficient": [0, 1, 3], "variance": 0.25}, sizes=[20], replicates=1000
    )
    assert results.manifest.cases[0].model_error == 0
    assert near(rows(results, "ml", "train_error"), 20, 0.25 * 15 / 20)
    assert rows(results, "ml", "test_error")["median"][20] > 0.25 * 1.2


@pytest.mark.parametrize(
    ("family", "truth", "d"),
    [
        ("multivariate-gaussian", {"mean": [1, -2], "covariance": [[4, 1.2], [1.2, 1]]}, 5),
        ("multivariate-gaussian", {"mean": [0, 0, 0], "covariance": [1, 2, 3]}, 9),
        ("gamma", {"shape": 4, "scale": 4}, 2),
        ("gamma-poisson", {"rate": 3}, 1),
        ("gamma-exponential", {"rate": 3}, 1),
        ("markov-chain", {"transition": [[0.8, 0.2], [0.4, 0.6]]}, 2),
        ("polynomial", {"coefficient": [1, 2], "sd": 3}, 3),
    ],
)
def test_a_right_models_risk_is_d_over_2n(family, truth, d):
    results = study(model={"family": family}, truth=truth, sizes=[1000], replicates=300)
    assert near(rows(results, "ml", "kl"), 1000, d / 2000)
    assert near(rows(results, "bayes", "kl"), 1000, d / 2000)


@pytest.mark.parametrize(
    ("family", "truth", "message"),
    [
        ("gaussian", {"scipy": "cauchy"}, "too heavy"),
        ("gaussian", {"scipy": "t"}, "Missing argument"),
        ("gaussian", {"scipy": "t", "df": -1}, "does not allow"),
        ("gaussian", {"scipy": "kstest"}, "Unknown SciPy"),
        ("gaussian", {"family": "gamma-poisson", "rate": 3}, "kind of observation"),
        ("gamma", {"scipy": "norm", "loc": 10}, "below 0"),
        ("gaussian", {"mixture": [{"weight": 0.4, "mean": 0, "sd": 1}]}, "sum to 1"),
    ],
)
def test_an_unsuitable_truth_is_refused(family, truth, message):
    with pytest.raises(workbench.InputError, match=message):
        study(model={"family": family}, truth=truth)
