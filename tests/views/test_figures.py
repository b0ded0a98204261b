"""A figure shows what its title and legend say."""

import re

import numpy as np
import pytest
from matplotlib.colors import to_hex
from scipy import stats
from support import study

import workbench
from workbench.commands.inputs.catalogue import Catalogue
from workbench.core import Setup
from workbench.core.arrays.records import arrays_of
from workbench.data.sources import SimulatedStatistics
from workbench.store.tables.curves import Curves
from workbench.views.classes.picture import ClassPicture
from workbench.views.classes.regions import add_regions
from workbench.views.looks import COLOURS

COIN = {"family": "beta-bernoulli", "categories": ["tails", "heads"]}


def labelled(ax):
    return {line.get_label(): line for line in ax.lines}


def title(figure):
    return " ".join(figure.get_suptitle().split())


@pytest.fixture
def coin():
    model = COIN | {"prior": {"alpha": 3, "beta": 2}}
    return study(sizes=[5, 20], replicates=25, model=model, truth={"p": 0.3}, observation="toss")


def test_the_posterior_figure_holds_the_pictured_samples_own_curves(coin):
    ax = coin.plot("posterior").axes[0]
    heads = int(re.fullmatch(r"n = 5: (\d) heads, \d tails", ax.get_title("left"))[1])
    prior, posterior = stats.beta(3, 2), stats.beta(3 + heads, 7 - heads)
    lines = labelled(ax)
    for name, law in [("prior", prior), ("posterior", posterior)]:
        assert lines[name].get_ydata() == pytest.approx(law.pdf(lines[name].get_xdata()))
    x, y = lines["likelihood"].get_data()
    assert y / y.max() == pytest.approx(
        stats.binom.pmf(heads, 5, x) / stats.binom.pmf(heads, 5, heads / 5)
    )
    shaded = ax.collections[0].get_paths()[0].vertices[:, 0]
    assert (shaded.min(), shaded.max()) == pytest.approx(posterior.interval(0.95))
    assert ax.get_xlabel() == "chance of heads"
    assert coin.verdict[0].startswith(
        "In a typical sample of 5, the chance that the next toss is heads is "
        f"{heads / 5:.3g} by ML and {posterior.mean():.3g} by Bayes."
    )


def test_the_pictured_replicates_errors_rank_nearest_the_middle(coin):
    fits = coin.fits().query("method == 'ml'")
    errors = (fits.pivot(index="replicate", columns="n", values="estimate:p") - 0.3).abs()
    distance = ((errors.rank() - 13) ** 2).sum(axis=1)
    assert coin.manifest.cases[0].pictured == distance.idxmin()


@pytest.mark.parametrize(
    ("name", "labels", "truth"),
    [
        ("beta-bernoulli", (), {"p": 0.3}),
        ("dirichlet-multinomial", ("a", "b", "c"), {"p": [0.5, 0.3, 0.2]}),
        ("gaussian", (), {"mean": 3, "variance": 4}),
        ("gamma-exponential", (), {"rate": 2}),
        ("multivariate-gaussian", ("a", "b"), {"mean": [1, 2], "covariance": [[2, 1], [1, 1]]}),
    ],
)
def test_the_data_drawn_are_those_behind_the_fit(name, labels, truth):
    model, sizes = Catalogue().model(name).build(Setup(labels)), (0, 1, 3, 10)
    source = SimulatedStatistics(None, 1, model.read_values(truth))
    sample = source.sample_of(model, sizes, 7, 10)
    fitted = source.statistics(model, sizes, range(3, 4), range(7, 8))
    for one, other in zip(arrays_of(sample.statistics(model)), arrays_of(fitted), strict=True):
        assert one == pytest.approx(other)
    assert np.array_equal(
        source.sample_of(model, sizes, 7, 3).observations, sample.observations[:3]
    )


def test_the_predictives_title_measures_the_bars_under_it():
    figure = study(sizes=[5], model={"family": "gaussian", "prior": "reference"}).plot("predictive")
    ratio = stats.t.ppf(0.975, 4) * np.sqrt(6 / 4) / stats.norm.ppf(0.975)
    assert f"{ratio - 1:.0%} wider than ML's" in title(figure)


def test_an_infinite_loss_is_off_the_scale(coin):
    ax = coin.plot("kl").axes[0]
    (arrows,) = (line for line in ax.lines if "infinite" in line.get_label())
    assert 5 in arrows.get_xdata()
    assert np.isnan(labelled(ax)["ML"].get_ydata()[0])
    heights = arrows.get_transform().transform(arrows.get_xydata())[:, 1]
    assert (heights > ax.get_window_extent().y1).all()


def test_ml_is_drawn_once_and_priors_take_no_methods_colour():
    model = COIN | {"priors": {"a": "uniform", "b": "jeffreys"}}
    figure = study(model=model, truth={"p": 0.3}).plot(
        {"view": "curve", "measure": "squared_error", "compare": "prior", "theory": False}
    )
    colours = {
        name: to_hex(line.get_color()).upper() for name, line in labelled(figure.axes[0]).items()
    }
    assert colours.pop("ML, any prior") == COLOURS[1]
    assert list(colours) == ["Bayes, a prior", "Bayes, b prior"]
    assert not {*colours.values()} & {*COLOURS}
    assert "±2 Monte Carlo errors" in [text.get_text() for text in figure.legends[0].texts]


def test_models_with_their_own_sizes_get_their_own_panels():
    models = {"few": {"family": "gaussian", "sizes": [4, 8]}, "many": {"family": "gaussian"}}
    results = study(sizes=[50], replicates=2, model=None, models=models)
    figure = results.plot({"view": "predictive", "compare": "model"})
    assert [ax.get_title("left") for ax in figure.axes] == ["few, n = 4", "n = 8", "many, n = 50"]
    assert all("ML plug-in" in labelled(ax) for ax in figure.axes)


@pytest.mark.parametrize("alpha", [0.5, 1])
def test_a_dirichlet_fills_its_simplex(alpha):
    model = {"family": "dirichlet-multinomial", "prior": {"alpha": alpha}}
    results = study(
        sizes=[0], model=model, truth={"p": [0.5, 0.3, 0.2]}, figures=[{"view": "plane"}]
    )
    paths = results.plot().axes[0].collections[0].get_paths()
    rings = [ring for path in paths for ring in path.to_polygons()]
    area = sum(x[:-1] @ y[1:] - x[1:] @ y[:-1] for x, y in (ring.T for ring in rings)) / 2
    assert abs(area) == pytest.approx(np.sqrt(3) / 4, rel=0.05)


@pytest.mark.parametrize(
    ("jumps", "loss", "cells"), [(False, np.array([[0, 9.0], [1, 0]]), 1e-6), (True, None, 0.15)]
)
def test_a_straight_boundary_is_drawn_straight(jumps, loss, cells):
    from contourpy import contour_generator

    def log_joint(points):
        lead = 40 * (points[:, 1] - 0.37 * points[:, 0] - 0.3)
        return np.outer(np.where(lead > 0, 1.0, -1.0) if jumps else lead, [1, -1])

    frame, curves = np.array([[0.0, 0], [1, 1]]), Curves()
    add_regions(curves, ClassPicture(2, {"A": frame, "B": frame}, {"ml": log_joint}, loss, frame))
    x, y, z = curves.where(series="ml")[0].grid()
    (line,) = contour_generator(x, y, z).lines(0)
    assert np.ptp((line[:, 1] - 0.37 * line[:, 0])[2:-2]) < cells * (x[0, 1] - x[0, 0])


def test_a_feature_that_is_left_out_is_not_plotted():
    import pandas as pd

    rng, classes = np.random.default_rng(0), np.arange(20) % 2
    table = pd.DataFrame(
        {"same": 1.0, "u": rng.normal(classes), "v": rng.normal(classes), "class": classes}
    )
    result = workbench.classify(table, "class", "multivariate-gaussian", methods="ml", folds=2)
    ax = result.plot("regions").axes[0]
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("u", "v")


def test_a_rejected_family_does_not_flatten_the_quantiles():
    values = np.random.default_rng(0).normal(100, 1, 60)
    ax = workbench.gof(values, ["gaussian", "gamma-exponential"], resamples=99).plot().axes[2]
    assert np.ptp(ax.get_xlim()) < 2 * np.ptp(values)


def test_a_window_that_narrows_too_fast_is_said_not_to_converge():
    truth = {"family": "multivariate-gaussian", "mean": [0, 0], "covariance": 1}
    model, sweep = {"family": "parzen"}, {"model.options.h1": [0.3, 3]}
    results = study(sizes=[30], replicates=4, methods=None, model=model, truth=truth, sweep=sweep)
    assert "is least with h1 = 3" in results.verdict[0]
    assert any("does not converge: in 2 dimensions" in each for each in results.verdict)


def test_the_overview_marks_the_size_that_the_verdict_names():
    results = study(sizes=[5, 2000], replicates=10)
    figure = results.plot({"view": "overview"})
    assert "ML and Bayes agree from n = 2,000." in results.verdict
    assert title(figure).endswith("differ at n = 5 and agree from n = 2,000")
    assert list(labelled(figure.axes[2])["agree from 2,000"].get_xdata()) == [2000, 2000]
