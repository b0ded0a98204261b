"""Studies reproduce what theory says, within their own Monte Carlo errors."""

import numpy as np
import pytest
from scipy import special, stats
from support import ERRORS, config, rows, study

import workbench

SIZES = [3, 5, 10, 100, 1000, 10_000, 10**9]
pytestmark = pytest.mark.xdist_group("theory")


@pytest.fixture(scope="module")
def studies(tmp_path_factory):
    setups = {
        "gaussian": ({"family": "gaussian"}, {"mean": 3, "variance": 4}),
        "known variance": (
            {"family": "gaussian", "fix": {"variance": 4}, "prior": "flat"},
            {"mean": 3},
        ),
        "coin": ({"family": "beta-bernoulli"}, {"p": 0.3}),
        "die": ({"family": "dirichlet-multinomial"}, {"p": [0.4, 0.3, 0.2, 0.1]}),
    }
    return {
        name: study(
            tmp_path_factory.mktemp("run"), sizes=SIZES, replicates=3000, model=model, truth=truth
        )
        for name, (model, truth) in setups.items()
    }


def assert_theory(table, formula, smallest=0):
    table = table[table.index >= smallest]
    expected = formula(table.index.to_numpy(float))
    assert (np.abs(table["mean"] - expected) <= ERRORS * table["mcse"]).all(), table


def test_ml_variance_is_biased(studies):
    assert_theory(
        rows(studies["gaussian"], "ml", "estimate", "variance"), lambda n: 4 * (n - 1) / n
    )
    assert_theory(rows(studies["gaussian"], "ml", "bias", "variance"), lambda n: -4 / n)
    assert_theory(rows(studies["gaussian"], "ml", "unbiased", "variance"), lambda n: 4)


def test_variance_of_ml_estimates(studies):
    assert_theory(rows(studies["gaussian"], "ml", "variance", "mean"), lambda n: 4 / n)
    assert_theory(rows(studies["gaussian"], "ml", "variance", "sd"), lambda n: 2 / n, 100)


@pytest.mark.parametrize("method", ["ml", "bayes"])
@pytest.mark.parametrize("parameter", ["mean", "variance"])
def test_gaussian_intervals_cover_exactly(studies, method, parameter):
    assert_theory(rows(studies["gaussian"], method, "covered", parameter), lambda n: 0.95)


@pytest.mark.parametrize(("name", "d"), [("gaussian", 2), ("coin", 1), ("die", 3)])
def test_bayes_risk_is_d_over_2n(studies, name, d):
    assert_theory(rows(studies[name], "bayes", "kl"), lambda n: d / (2 * n), 1000 if d > 2 else 100)


def test_bayes_risk_of_a_die_matches_enumeration(studies):
    @np.vectorize
    def risk(n):
        k, p = np.arange(n + 1)[:, None], np.array([0.4, 0.3, 0.2, 0.1])
        return (stats.binom(n, p).pmf(k) * p * np.log(p * (n + 4) / (k + 1))).sum()

    assert_theory(rows(studies["die"], "bayes", "kl")[:-1], risk)


def test_gaussian_plug_in_risk(studies):
    table = rows(studies["gaussian"], "ml", "kl")
    assert_theory(
        table[:-1],
        lambda n: (special.digamma((n - 1) / 2) + np.log(2 / n) + (n + 1) / (n - 3) - 1) / 2,
        10,
    )
    assert table["mcse"].loc[[3, 5]].isna().all()


def test_known_variance_risks(studies):
    assert_theory(rows(studies["known variance"], "ml", "kl"), lambda n: 1 / (2 * n))
    assert_theory(rows(studies["known variance"], "bayes", "kl"), lambda n: np.log1p(1 / n) / 2)


def test_a_zero_count_makes_the_plug_ins_risk_infinite(studies):
    table = rows(studies["coin"], "ml", "kl")
    for n in (3, 5, 10):
        assert table["mean"][n] == np.inf
        assert np.isfinite(table["finite_mean"][n])
        assert stats.binomtest(int(table["infinite"][n]), 3000, 0.3**n + 0.7**n).pvalue > 1e-5
    assert_theory(table, lambda n: 1 / (2 * n), 100)


@pytest.mark.parametrize(
    ("name", "method", "measure", "parameter", "slope"),
    [
        ("gaussian", "ml", "tv_to_bayes", "", -1),
        ("coin", "ml", "tv_to_bayes", "", -1),
        ("die", "ml", "tv_to_bayes", "", -1),
        ("gaussian", "ml", "gap_to_bayes", "variance", -1),
        ("coin", "ml", "gap_to_bayes", "p", -1),
        ("gaussian", "bayes", "tv_to_normal", "", -0.5),
        ("coin", "bayes", "tv_to_normal", "", -0.5),
        ("die", "bayes", "tv_to_normal", "", -0.5),
    ],
)
def test_rates_of_convergence(studies, name, method, measure, parameter, slope):
    means = rows(studies[name], method, measure, parameter)["mean"]
    assert np.log(means[10**9] / means[1000]) / np.log(10**6) == pytest.approx(slope, abs=0.005)


def test_undefined_fits_are_counted():
    results = study(sizes=[0, 1, 2], model={"family": "gaussian"})
    assert list(rows(results, "bayes", "kl")["undefined"]) == [10, 10, 0]
    assert list(rows(results, "ml", "kl")["infinite"]) == [0, 10, 0]
    assert any("Bayes is undefined in 20 fits" in sentence for sentence in results.verdict)


def test_a_wrongly_fixed_variance_leaves_a_floor():
    model = {"family": "gaussian", "fix": {"variance": 1}}
    results = study(sizes=[2000], replicates=300, model=model)
    assert_theory(rows(results, "ml", "kl"), lambda n: (3 - np.log(4)) / 2 + 2 / n)
    assert_theory(
        rows(results, "ml", "covered", "mean"), lambda n: 2 * stats.norm.cdf(1.96 / 2) - 1
    )


def test_the_standard_study_converges_and_passes():
    sizes = [5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000]
    results = workbench.run(
        config(sizes=sizes, replicates=100, methods=None), "out", jobs=1, report=False
    )
    fits = results.fits().query("method == 'mcmc'")
    assert len(fits) == 1000
    assert ((fits.status == "ok") & (fits.check_passed == 1)).mean() >= 0.99
    assert (rows(results, "mcmc", "tv_to_bayes")["mean"] < 0.005).all()
    assert results.verdict[1] == "ML and Bayes agree from n = 100."
