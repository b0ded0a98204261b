import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, stats
from sklearn.neighbors import KernelDensity, KNeighborsClassifier

import workbench

RNG = np.random.default_rng(0)
LINE, PLANE = RNG.gamma(3, size=200), RNG.normal(size=(200, 2))


def density(x, model, **options):
    return workbench.fit(x, model, options=options).density


def test_scotts_width():
    found = density([0, 0.01, 0.02, 0.03, 0.04], "parzen", width="scott")
    assert found.settings["width"] == pytest.approx(0.0114598, abs=5e-8)


@pytest.mark.parametrize(("n", "rtol"), [(200, 1e-10), (100_000, 2e-3)])
def test_parzen_matches_scipy(n, rtol):
    x, points = np.random.default_rng(1).gamma(3, size=n), np.linspace(0.5, 9, 30)
    found = density(x, "parzen", width="scott").predictive.pdf(points)
    assert_allclose(found, stats.gaussian_kde(x)(points), rtol=rtol)


def test_windows_in_the_plane():
    points = PLANE[:20] + 0.05
    found = density(PLANE, "parzen", h1=5).predictive.logpdf(points)
    assert_allclose(found, KernelDensity(bandwidth=5 / 200**0.5).fit(PLANE).score_samples(points))
    inside = (np.abs(points[:, None] - PLANE) <= 0.4).all(axis=-1).mean(axis=1)
    assert_allclose(
        density(PLANE, "parzen", window="box", width=0.8).predictive.pdf(points), inside / 0.64
    )


def test_ties_do_not_shrink_the_width():
    once, thrice = (
        density(np.repeat(LINE, copies), "parzen").settings["width"] for copies in (1, 3)
    )
    assert 0.5 < thrice / once < 2
    assert density(np.round(LINE), "parzen").settings["width"] > 0.3


def test_histogram_matches_numpy():
    heights, edges = np.histogram(LINE, 12, density=True)
    assert_allclose(density(LINE, "histogram", bins=12).predictive.pdf(edges[:-1] + 0.01), heights)


@pytest.mark.parametrize(
    ("model", "options"), [("histogram", {}), ("parzen", {}), ("parzen", {"window": "box"})]
)
def test_densities_integrate_to_one(model, options):
    x = np.linspace(-5, 20, 20_001)
    assert integrate.trapezoid(
        density(LINE, model, **options).predictive.pdf(x), x
    ) == pytest.approx(1, abs=1e-3)


def test_neighbours_by_hand():
    found = density([0, 1, 3, 7], "nearest-neighbors", k=2)
    assert_allclose(found.predictive.pdf([2, 6]), [2 / 4 / 2, 2 / 4 / 6])
    assert not found.integrates_to_one
    with pytest.raises(workbench.InputError, match="integrates to one"):
        workbench.fit(LINE, "nearest-neighbors", above=3)


@pytest.mark.parametrize("k", [1, 7])
def test_the_vote_matches_scikit_learn(k):
    y, points = PLANE.sum(axis=1) + LINE > 3.5, np.random.default_rng(2).normal(size=(300, 2))
    ours = workbench.BayesClassifier(model="nearest-neighbors", options={"k": k}).fit(PLANE, y)
    assert_allclose(
        ours.predict_proba(points), KNeighborsClassifier(k).fit(PLANE, y).predict_proba(points)
    )


@pytest.mark.parametrize("model", ["histogram", "parzen"])
def test_no_spread_is_a_status(model):
    assert density([2.0] * 5, model).status == "undefined"


@pytest.mark.parametrize("model", ["histogram", "parzen", "nearest-neighbors", "gaussian-mixture"])
def test_every_command_takes_them(cli, tmp_path, model):
    columns = "--column", "petal length (cm)", "--column", "sepal width (cm)"
    for chosen in (columns[:2], columns):
        methods = ["--methods", "ml"] if model == "gaussian-mixture" else []
        ran = cli(
            "fit",
            "sklearn:iris",
            "--model",
            model,
            *chosen,
            *methods,
            "--out",
            "fit",
            "--overwrite",
        )
        assert ran.status == 0, ran.err
        assert list(tmp_path.glob("fit/figures/*.png"))
    ran = cli(
        "classify",
        "sklearn:iris",
        "--label",
        "target",
        "--model",
        model,
        *columns,
        "--folds",
        "3",
        "--json",
    )
    assert (
        min(
            method["error"]
            for method in ran.json.values()
            if isinstance(method, dict) and "error" in method
        )
        < 0.25
    )


def test_squared_error_follows_theory():
    """The mean integrated squared error of Gaussian windows on N(0, 1), from Fryer (1976)."""
    n, h = 50, 0.4
    config = {
        "sizes": [n],
        "replicates": 200,
        "models": {
            "windows": {"family": "parzen", "options": {"width": h}},
            "neighbours": {"family": "nearest-neighbors"},
        },
        "truth": {"scipy": "norm"},
    }
    summary = workbench.run(config, "out", jobs=1, report=False).summary
    row = summary.query("model == 'windows' and measure == 'ise'").iloc[0]
    expected = (1 / (n * h) + (1 - 1 / n) / (1 + h**2) ** 0.5 - 2**1.5 / (2 + h**2) ** 0.5 + 1) / (
        2 * np.pi**0.5
    )
    assert abs(row["mean"] - expected) < 4 * row["mcse"]
    assert set(summary.query("model == 'neighbours'").measure) == {"ise"}


@pytest.mark.parametrize("model", ["parzen", "gaussian-mixture"])
def test_a_study_of_data(model):
    config = {"sizes": [50], "replicates": 3, "data": {"values": LINE.tolist()}}
    config |= {"model": {"family": model, "methods": ["density" if model == "parzen" else "ml"]}}
    loss = workbench.run(config, "out", jobs=1).summary.query("measure == 'log_loss'").iloc[0]
    assert loss["mean"] == pytest.approx(stats.gamma(3).entropy(), abs=0.5)


@pytest.mark.parametrize(
    ("model", "options"), [("parzen", {"width": 0.5}), ("nearest-neighbors", {})]
)
def test_a_missing_feature_is_as_if_never_measured(model, options):
    y, points = PLANE[:, 0] + LINE > 3, np.linspace(-2, 2, 9)[:, None]
    both, one = (
        workbench.BayesClassifier(model=model, options=options).fit(x, y)
        for x in (PLANE, PLANE[:, :1])
    )
    assert_allclose(
        both.predict_proba(np.hstack([points, points * np.nan])), one.predict_proba(points)
    )


def test_a_study_with_nothing_to_measure_is_refused(tmp_path):
    config = {
        "sizes": [50],
        "model": {"family": "nearest-neighbors"},
        "data": {"values": LINE.tolist()},
    }
    with pytest.raises(workbench.InputError, match="no log score"):
        workbench.run(config, "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("model", ["histogram", "parzen"])
def test_default_widths_ignore_outliers(model):
    x = np.random.default_rng(0).normal(size=2000)
    for data, law in [(np.append(x, 1e6), stats.norm), (x[:1000] / x[1000:], stats.cauchy)]:
        found = density(data, model).predictive
        assert_allclose(found.cdf([-1, 0, 1]), law.cdf([-1, 0, 1]), atol=0.06)


def test_the_width_follows_clusters_that_lie_far_apart():
    x = np.random.default_rng(0).normal(size=400) + 1000 * (np.arange(400) % 2)
    assert density(x, "parzen").predictive.pdf(0) == pytest.approx(0.2, abs=0.04)


def test_a_histogram_is_scipys_distribution():
    ours = density(LINE, "histogram", bins=9).predictive
    theirs = stats.rv_histogram(np.histogram(LINE, 9))
    x, q = np.linspace(-1, 15, 50), np.linspace(0.01, 0.9, 20)
    assert_allclose([ours.cdf(x), ours.sf(x)], [theirs.cdf(x), theirs.sf(x)], atol=1e-9)
    assert_allclose(ours.ppf(q), theirs.ppf(q))
    assert_allclose([ours.mean(), ours.std()], [theirs.mean(), theirs.std()])


@pytest.mark.parametrize("k", [1, 14, 200])
@pytest.mark.parametrize(("rows", "ball"), [(LINE[:, None], 2), (PLANE, np.pi)])
def test_neighbours_match_brute_force(rows, ball, k):
    points = np.random.default_rng(3).normal(1, 4, (50, rows.shape[1]))
    radii = np.sort(np.linalg.norm(points[:, None] - rows, axis=-1))[:, k - 1]
    found = density(rows, "nearest-neighbors", k=k).predictive.pdf(points.squeeze())
    assert_allclose(found, k / 200 / (ball * radii ** rows.shape[1]))
