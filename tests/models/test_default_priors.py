"""What each family says when it is given no prior."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats
from scipy.special import gammainc, gammaln, softmax
from sklearn.datasets import load_iris
from support import ROOT, exact, three_ways

import workbench
from workbench import BayesClassifier
from workbench.core.arrays.records import concatenate
from workbench.methods.bayes import BAYES
from workbench.methods.method import Problem
from workbench.models.multivariate_gaussian.vector_sample import spread_of
from workbench.models.multivariate_gaussian.weak_scale import weak_scale
from workbench.models.polynomial import Polynomial
from workbench.testing.families import Example

FILES = ROOT / "tests/models/files"


def table(answer):
    return np.array([[s.estimate, s.lower, s.upper] for s in answer.parameters.values()])


def far_apart(rng):
    """Two groups whose levels and scales have nothing in common."""
    x = np.linspace(-1, 1, 20)
    groups = {
        name: pd.DataFrame(
            {
                "g": name,
                "x": scale * x,
                "y": level + scale * (2 * x + rng.normal(size=20)),
                "size": scale * rng.gamma(4, size=20),
            }
        )
        for name, level, scale in [("A", 0, 1), ("B", 20_000, 1000)]
    }
    return pd.concat(groups.values())


@pytest.mark.parametrize("prior", [None, "weak"])
@pytest.mark.parametrize(
    ("model", "columns"),
    [
        ("polynomial", {"x": "x", "y": "y"}),
        ("gamma", {"column": "size"}),
        ("multivariate-gaussian", {"column": ["y", "size"]}),
    ],
)
def test_a_group_gets_the_answer_that_it_gets_alone(model, columns, prior):
    rows = far_apart(np.random.default_rng(0))
    together = exact(rows, model, by="g", prior=prior, **columns)
    for name, group in together.groups.items():
        alone = exact(rows[rows.g == name], model, prior=prior, **columns)
        assert table(group.bayes) == approx(table(alone.bayes), rel=1e-9)
        assert group.prior == alone.prior
        assert group.prior["description"] in " ".join(repr(together).split())


def test_an_update_is_the_fit_of_all_the_rows():
    x = np.random.default_rng(1).gamma(4, size=30) * np.repeat([1, 50], 15)
    updated = exact(x[:15], "gamma", prior="weak").update(x[15:])
    assert table(updated.bayes) == approx(table(exact(x, "gamma", prior="weak").bayes))


def test_a_groups_curve_keeps_its_digits_beside_a_wide_one():
    rng, x = np.random.default_rng(2), np.linspace(0, 1, 30)
    rows = pd.DataFrame(
        {"g": np.repeat(["A", "B"], 30), "x": [*x, *(1e4 * x)], "y": rng.normal(size=60)}
    )
    asked = {"x": "x", "y": "y", "options": {"degree": 6}}
    together = workbench.fit(rows, "polynomial", by="g", methods="ml", **asked)
    alone = workbench.fit(rows[:30], "polynomial", methods="ml", **asked)
    assert table(together.groups["A"].ml) == approx(table(alone.ml))
    assert not any(each.parameter.startswith("legendre") for each in together.comparisons)
    assert len(together.pymc_model(fast=True)["given_n"].get_value()) == 2
    assert together.update(rows).groups["B"].n == 60


def test_setosas_petals_have_their_own_variance():
    iris = load_iris()
    rows = {"species": iris.target, "length": iris.data[:, 2], "width": iris.data[:, 3]}
    setosa = exact(pd.DataFrame(rows)[:100], "multivariate-gaussian", by="species").groups["0"]
    found = setosa.bayes.parameters["covariance[length,length]"]
    squares = 50 * iris.data[:50, 2].var()
    assert found.estimate == approx(squares / 47)
    assert (found.lower, found.upper) == approx(squares / stats.chi2(49).ppf([0.975, 0.025]))


@pytest.mark.parametrize("n", [5, 10])
def test_each_column_gets_its_t_and_chi_square_interval(n):
    x = np.random.default_rng(n).normal(size=(n, 3)) @ [[1, 1, 1], [0, 0.01, 0], [0, 0, 1e3]]
    result = exact(x, "multivariate-gaussian")
    assert (result.prior["name"], result.prior["proper"]) == ("reference", False)
    means = table(result.bayes)[:3, 1:]
    assert approx(np.array(stats.t(n - 1, x.mean(0), stats.sem(x)).interval(0.95))) == means.T
    variances = table(result.bayes)[[3, 6, 8], 1:]
    assert variances == approx(np.outer(n * x.var(0), 1 / stats.chi2(n - 1).ppf([0.975, 0.025])))


def test_too_few_rows_take_the_weak_prior_and_say_so():
    x = np.random.default_rng(4).normal(size=(9, 3))
    rows = pd.DataFrame(x, columns=list("abc")).assign(g=["few"] * 2 + ["many"] * 7)
    result = workbench.fit(rows, "multivariate-gaussian", by="g", methods="ml")
    named = {name: (g.prior["name"], g.prior["empirical"]) for name, g in result.groups.items()}
    assert named == {"few": ("weak", True), "many": ("reference", False)}
    few = exact(x[:2], "multivariate-gaussian")
    assert few.bayes.status == "ok"
    assert "Prior (weak, scaled to the data)" in repr(few)


@pytest.mark.parametrize(("n", "columns"), [(4, 8), (20, 2), (100, 8)])
def test_the_weak_scale_follows_correlations_and_never_collapses(n, columns):
    rng = np.random.default_rng(n)

    def thinnest(correlation):
        root = np.linalg.cholesky(correlation + (1 - correlation) * np.eye(columns))
        data = spread_of(rng.normal(size=(400, n, columns)) @ root.T, np.ones((400, n)))
        return np.linalg.eigvalsh(weak_scale(data.scatter, data.n - 1))[:, 0] / (1 - correlation)

    assert np.median(thinnest(0.9999)) < 100
    assert thinnest(0).min() > 1e-4


def test_a_column_that_another_fixes_does_not_collapse_the_prior():
    x = np.random.default_rng(5).normal(size=50)
    result = exact(np.c_[x, 2 * x], "multivariate-gaussian")
    assert result.prior["name"] == "weak"
    assert np.linalg.eigvalsh(result.prior["scale"])[0] > 0.1


@pytest.mark.parametrize("options", [{}, {"covariance": "diagonal"}])
def test_a_tight_class_is_not_widened_by_a_loose_one(options):
    rng, y = np.random.default_rng(6), np.arange(4200) % 2
    x = rng.normal(size=(4200, 2)) * np.c_[np.ones(4200), np.where(y, 0.1, 0.02)]
    x[:, 1] += 0 if options else x[:, 0]
    errors = [
        1 - BayesClassifier(method=method, **options).fit(x[:200], y[:200]).score(x[200:], y[200:])
        for method in ("bayes", "ml")
    ]
    assert errors == approx([0.177, 0.177], abs=0.03)


@pytest.mark.parametrize("n", [5, 10, 20])
def test_a_line_with_little_noise_gets_least_squares_intervals(n):
    x = np.linspace(0, 1, n)
    y = 1 + 2 * x + np.random.default_rng(n).normal(0, 1e-5, n)
    found, line = exact({"x": x, "y": y}, "polynomial", x="x", y="y").bayes, stats.linregress(x, y)
    squares = np.square(y - line.intercept - line.slope * x).sum()
    sd = found.parameters["sd"]
    assert (sd.lower, sd.upper) == approx(np.sqrt(squares / stats.chi2(n - 2).ppf([0.975, 0.025])))


@pytest.mark.parametrize(("degree", "n"), [(10, 11), (10, 6), (1, 2)])
def test_a_curve_through_every_point_gives_no_vanishing_noise(degree, n):
    family = Polynomial(degree, (-1, 1))
    x, rng = np.tile(np.linspace(-1, 1, n), (40, 1)), np.random.default_rng(n)
    data = family.statistics(np.stack([x, x + rng.normal(0, 0.3, x.shape)], -1), np.ones(x.shape))
    assert (
        Problem(family, data, family.read_prior(None), 0.95)
        .solved(BAYES)
        .status.equals("undefined")
        .all()
    )
    weak = Problem(family, data, family.read_prior("weak"), 0.95).solved(BAYES)
    assert weak.posterior.marginals()["sd"].ppf(0.975).min() > 0.03


def test_points_exactly_on_a_line_give_no_variance_made_of_rounding():
    x = np.arange(7) / 10
    assert exact({"x": x, "y": 3 * x + 0.1}, "polynomial", x="x", y="y").bayes.status == "undefined"


def labelled(counts):
    return {f"c{at:04}": count for at, count in enumerate(counts)}


def test_many_categories_do_not_outweigh_the_counts():
    result = exact(None, "dirichlet-multinomial", counts=labelled([50] + [1] * 50 + [0] * 949))
    common = result.bayes.parameters["p[c0000]"]
    assert result.prior["name"] == "capped"
    assert common.lower < 0.5 < common.upper
    assert common.estimate == approx(0.5, abs=0.05 / 5 + 1e-9)


@pytest.mark.parametrize(("size", "name"), [(10, "uniform"), (11, "capped")])
def test_uniform_is_the_default_up_to_ten(size, name):
    result = exact(None, "dirichlet-multinomial", counts=labelled([20] * size))
    assert (result.prior["name"], result.prior["alpha"]) == (name, [1] * size)


def test_many_states_do_not_outweigh_the_counts():
    states = [state for other in range(1, 60) for state in ("s0", "s0", f"s{other}")]
    stay = exact(states, "markov-chain").bayes.parameters["transition[s0,s0]"]
    assert stay.lower < 0.5 < stay.upper


def test_mcmc_follows_the_long_tails_of_unseen_categories():
    three_ways(None, "dirichlet-multinomial", counts=labelled([0] * 10 + [30, 5] + [0] * 8))


@pytest.mark.parametrize(("shape", "n"), [(0.05, 4), (4, 3), (1000, 10)])
def test_the_gammas_rate_under_the_reference_prior(shape, n):
    """Given the shape a, rate × Σx is Gamma(n a); ln a has a density in closed form."""
    x = np.random.default_rng(n).gamma(shape, size=n)
    a = np.exp(np.linspace(-25, 12, 400_001))
    logs = gammaln(n * a) - n * gammaln(a) + a * (np.log(x).sum() - n * np.log(x.sum()))
    result = three_ways(x, "gamma")
    rate = result.bayes.parameters["rate"]
    below = [softmax(logs) @ gammainc(n * a, end * x.sum()) for end in (rate.lower, rate.upper)]
    assert below == approx([0.025, 0.975], abs=2e-4)
    assert rate.estimate == approx(softmax(logs) @ a / x.mean(), rel=1e-3)


def test_the_gammas_reference_posterior_serves_as_the_next_prior():
    x = np.random.default_rng(7).gamma(4, size=20)
    first = exact(x[:8], "gamma").bayes.posterior.hyperparameters
    assert table(exact(x[8:], "gamma", prior=first).bayes) == approx(table(exact(x, "gamma").bayes))


@pytest.mark.parametrize("prior", [None, "weak"])
@pytest.mark.parametrize("model", ["multivariate-gaussian", "polynomial", "gamma"])
def test_a_fit_does_not_depend_on_its_batch(model, prior):
    example = Example(model)
    each = [example.reduce(example.simulate(1, n)) for n in (2, 6, 200)]
    family, belief = example.family, example.family.read_prior(prior)
    together = Problem(family, concatenate(each), belief, 0.95).solved(BAYES).numbers
    for at, data in enumerate(each):
        for key, alone in Problem(family, data, belief, 0.95).solved(BAYES).numbers.items():
            assert together[key][at] == approx(alone[0], rel=1e-11, nan_ok=True)


@pytest.mark.parametrize(
    ("model", "categories"),
    [("gamma", 0), ("polynomial", 0), ("multivariate-gaussian", 2)],
)
@pytest.mark.parametrize("prior", ["reference", "weak"])
def test_calibration_refuses_a_prior_that_needs_data(model, categories, prior):
    table = {"family": model, "prior": prior}
    if categories:
        table["categories"] = list(labelled(range(categories)))
    with pytest.raises(workbench.InputError, match="fixed, proper"):
        workbench.run({"kind": "calibration", "sizes": [5], "model": table}, "out", jobs=1)


def test_calibration_takes_the_default_of_many_categories():
    table = {"family": "dirichlet-multinomial", "categories": list(labelled(range(20)))}
    config = {"kind": "calibration", "sizes": [5], "replicates": 2, "model": table}
    summary = workbench.run(config, "out", jobs=1, report=False).summary
    assert summary[summary.measure == "converged"]["mean"].tolist() == [1]


def test_two_lines_far_apart_keep_their_own_noise():
    result = exact(FILES / "poly_by.csv", "polynomial", x="x", y="y", by="g")
    sd = result.groups["A"].bayes.parameters["sd"]
    assert (sd.lower, sd.mode, sd.upper) == approx((0.821, 1.058, 1.607), abs=1e-3)


def test_two_samples_of_shape_four_are_not_told_apart():
    shape = exact(FILES / "gamma_by.csv", "gamma", column="x", by="g").comparisons[0]
    assert 0.3 < shape.methods["bayes"].probability_greater < 0.7


def test_a_flat_curve_leads_with_its_level_and_not_its_basis():
    rows = {"x": [1, 2, 3, 4], "y": [3.0, 5, 4, 8]}
    result = workbench.fit(rows, "polynomial", x="x", y="y", options={"degree": 0}, methods="ml")
    assert str(result).startswith("By ML, coefficient[0] is 5.0")
