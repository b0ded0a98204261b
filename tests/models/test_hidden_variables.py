from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats
from sklearn.mixture import GaussianMixture
from support import estimates

import workbench
from workbench.core import Normal
from workbench.models.hidden_markov.hidden_chain import HiddenChain
from workbench.testing import Example

SMALL = np.array([[0, 0], [1, 2], [2, 1], [3, np.nan]])


def by_ml(data, model, **more):
    return workbench.fit(data, model, methods="ml", **more).ml


def two_clusters(n=300, columns=2):
    rng = np.random.default_rng(0)
    return rng.normal(size=(n, columns)) + 4 * (rng.random((n, 1)) < 0.4)


@pytest.mark.parametrize(
    ("file", "model", "reading", "options", "expected", "digits"),
    [
        (
            "faithful",
            "gaussian-mixture",
            {"column": "waiting"},
            {"covariance": "shared"},
            -1034.002,
            3,
        ),
        ("faithful", "gaussian-mixture", {}, {}, -1130.264, 3),
        ("speed_rt", "hidden-markov", {"column": "rt"}, {}, -88.73, 2),
        (
            "earthquakes",
            "hidden-markov",
            {"column": "count"},
            {"states": 3, "emission": "poisson"},
            -328.5275,
            4,
        ),
    ],
)
def test_published_likelihoods(published, file, model, reading, options, expected, digits):
    found = by_ml(published / f"{file}.csv", model, options=options, **reading)
    assert (found.status, round(found.log_likelihood, digits)) == ("ok", expected)


def test_published_estimates(published):
    speed = by_ml(published / "speed_rt.csv", "hidden-markov", column="rt")
    assert_allclose(estimates(speed, "mean"), [5.510, 6.385], atol=5e-4)
    options = {"states": 3, "emission": "poisson"}
    quakes = by_ml(published / "earthquakes.csv", "hidden-markov", column="count", options=options)
    assert_allclose(estimates(quakes, "rate"), [13.134, 19.713, 29.710], atol=5e-4)
    air = by_ml(published / "airquality.csv", "multivariate-gaussian")
    assert_allclose(estimates(air, "mean")[:2], [42.52216, 185.53449], atol=5e-6)


@pytest.mark.parametrize(("ours", "theirs"), [("separate", "full"), ("shared", "tied")])
def test_mixture_matches_scikit_learn(ours, theirs):
    x = two_clusters()
    found = by_ml(x, "gaussian-mixture", options={"covariance": ours})
    other = GaussianMixture(2, covariance_type=theirs, tol=1e-12, reg_covar=0, random_state=0).fit(
        x
    )
    assert_allclose(found.log_likelihood, other.score(x) * len(x), rtol=1e-9)
    assert_allclose(estimates(found, "mean"), np.sort(other.means_, axis=0).ravel(), atol=1e-4)


@pytest.mark.parametrize("model", ["gaussian-mixture", "hidden-markov"])
@pytest.mark.parametrize(("shift", "unit"), [(1e9, 1), (0, 1e-9), (0, 1e12)])
def test_em_ignores_units(model, shift, unit):
    x = two_clusters(columns=1)[:, 0]
    plain, moved = by_ml(x, model), by_ml(shift + unit * x, model)
    assert moved.status == "ok"
    assert_allclose(
        estimates(moved, "variance"), np.multiply(estimates(plain, "variance"), unit**2), rtol=1e-4
    )


@pytest.mark.parametrize("model", ["gaussian-mixture", "hidden-markov"])
@pytest.mark.parametrize(
    ("values", "status"),
    [([1.0] * 9 + [2.0] * 9, "boundary"), ([3.0] * 5, "undefined"), ([1], "undefined")],
)
def test_a_collapse_is_a_status(model, values, status):
    found = by_ml(values, model)
    assert found.status == status
    assert found.reason


@pytest.mark.parametrize("criterion", ["bic", "held-out"])
def test_components_are_chosen(criterion):
    found = by_ml(two_clusters(), "gaussian-mixture", options={"components": criterion})
    assert len(estimates(found, "weight")) == 2


def test_a_missing_cell_by_hand():
    found = by_ml(SMALL, "multivariate-gaussian")
    assert_allclose(estimates(found, "mean"), [1.5, 1.25], atol=1e-6)
    assert_allclose(estimates(found, "covariance"), [1.25, 0.625, 0.8125], atol=1e-6)
    dropped = workbench.fit(
        SMALL, "multivariate-gaussian", methods="ml", options={"missing": "drop"}
    )
    assert (dropped.n, dropped.dropped) == (3, 1)


def with_gaps(n=40):
    rng = np.random.default_rng(1)
    x = rng.multivariate_normal([0, 5], [[1, 0.8], [0.8, 2]], n)
    x[: n // 4, 0], x[-n // 4 :, 1] = np.nan, np.nan
    return x


def gap_log_likelihood(x, mean, covariance):
    """For a batch of means and covariances: each row's first cell, then its second given that."""
    (a, b), (aa, ab, bb) = mean, covariance
    first, second = x.T[..., None]
    alone = np.isnan(first)
    centre = np.where(alone, b, b + ab / aa * (first - a))
    variance = np.where(alone, bb, bb - ab**2 / aa)
    return np.nansum(stats.norm.logpdf(first, a, aa**0.5), axis=0) + np.nansum(
        stats.norm.logpdf(second, centre, variance**0.5), axis=0
    )


def test_missing_cells_match_direct_maximisation():
    x = with_gaps()
    best = optimize.minimize(
        lambda p: -gap_log_likelihood(x, p[:2], [p[2] ** 2, p[2] * p[3], p[3] ** 2 + p[4] ** 2])[0],
        [0, 5, 1, 0, 1],
    )
    found = by_ml(x, "multivariate-gaussian")
    assert_allclose(found.log_likelihood, -best.fun, rtol=1e-8)
    assert_allclose(estimates(found, "mean"), best.x[:2], atol=1e-4)


def test_missing_cells_by_mcmc_match_importance_sampling():
    x, rng, draws = with_gaps(12), np.random.default_rng(0), 200_000
    prior = {"mean": [0, 5], "kappa": 2, "nu": 8, "scale": [5, 10]}
    found = workbench.fit(x, "multivariate-gaussian", prior=prior, methods="mcmc").mcmc
    matrices = stats.invwishart(8, np.diag([5, 10])).rvs(draws, rng)
    means = np.array([0, 5]) + np.matvec(
        np.linalg.cholesky(matrices / 2), rng.normal(size=(draws, 2))
    )
    values = np.column_stack([means, matrices[:, *np.triu_indices(2)]])
    logs = gap_log_likelihood(x, values.T[:2], values.T[2:])
    weights = np.exp(logs - np.logaddexp.reduce(logs))
    for summary, value in zip(found.parameters.values(), values.T, strict=True):
        expected = weights @ value
        error = np.hypot(summary.mcse, np.linalg.norm(weights * (value - expected)))
        assert abs(summary.estimate - expected) < 5 * error


def test_a_chain_matches_every_path():
    rng = np.random.default_rng(0)
    initial, matrix = rng.dirichlet(np.ones(3)), rng.dirichlet(np.ones(3), 3)
    means, x = np.array([0.0, 1, 3]), np.array([0.2, 2.5, np.nan, 1, 3, -1, 0.7])
    starts = np.array([1.0, 0, 0, 0, 1, 0, 0])
    paths = np.array(list(product(range(3), repeat=len(x))))
    moves = np.where(starts, initial[paths], matrix[np.roll(paths, 1, axis=1), paths])
    joint = (moves * np.nan_to_num(stats.norm.pdf(x, means[paths]), nan=1)).prod(axis=1)

    chain = HiddenChain(initial, matrix, Normal(means, np.ones(3)))
    rows = np.column_stack([x, starts])
    path, shares = chain.decoded(rows)
    assert_allclose(chain.logpdf(rows).sum(), np.log(joint.sum()))
    assert path.tolist() == paths[joint.argmax()].tolist()
    assert_allclose(shares, np.tensordot(joint, np.eye(3)[paths], 1) / joint.sum())


def test_a_million_steps_do_not_underflow():
    """With equal rows the chain forgets its state, and is a plain mixture."""
    x = np.random.default_rng(0).normal(0, 30, 10**6)
    weights = np.array([0.3, 0.7])
    means = np.array([0.0, 2])
    chain = HiddenChain(weights, np.array([weights, weights]), Normal(means, np.ones(2)))
    logs = stats.norm.logpdf(x[:, None], means) + np.log(weights)
    assert_allclose(chain.logpdf(x).sum(), np.logaddexp.reduce(logs, axis=1).sum())
    assert (chain.decoded(x)[0] == logs.argmax(axis=1)).all()


def test_sequences_and_hidden_states_from_a_file(cli, tmp_path):
    rows = [(name, label) for name in "abc" for label in ["sun"] * 8 + ["rain"] * 8]
    (tmp_path / "sky.csv").write_text("town,sky\n" + "".join(f"{a},{b}\n" for a, b in rows))
    command = "fit sky.csv --column sky --sequence town --model hidden-markov --methods ml"
    ran = cli(*command.split(), "--option", "emission=categorical", "--hidden", "h.csv", "--json")
    # Each town starts in sun, stays 7 times in 8, and never leaves rain.
    assert_allclose(ran.json["ml"]["log_likelihood"], 3 * np.log((7 / 8) ** 7 / 8), atol=1e-6)
    written = [line.split(",")[:2] for line in (tmp_path / "h.csv").read_text().split()[1:]]
    assert [value for value, _ in written] == [label for _, label in rows]
    assert len(set(map(tuple, written))) == 2


@pytest.mark.parametrize("model", ["gaussian-mixture", "hidden-markov"])
def test_em_never_descends(model):
    example = Example(model)
    assert (np.diff(example.family.climb(example.data.samples[0]).log_likelihoods) > -1e-8).all()


@pytest.mark.parametrize("name", ["mixture", "hidden-markov"])
def test_mcmc_is_calibrated(name):
    results = workbench.run(f"calibration-{name}", set={"replicates": 40}, jobs=1, report=False)
    assert "no sign of miscalibration" in results.verdict[0]


def test_a_collapse_in_the_leading_starts_is_not_the_answer(cli):
    """In one fold, the starts that lead early on all collapse onto tied values later."""
    columns = "--column", "petal length (cm)", "--column", "sepal width (cm)", "--folds", "3"
    ran = cli(
        "classify",
        "sklearn:iris",
        "--label",
        "target",
        "--model",
        "gaussian-mixture",
        *columns,
        "--json",
    )
    assert ran.json["ml"]["status"] == "ok"
