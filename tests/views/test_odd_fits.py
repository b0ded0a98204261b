"""On variants of a family and on degenerate data, a figure is true or is refused with a reason."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import stats
from support import exact, study

import workbench
from workbench import InputError
from workbench.store.tables.curves import Curves

RNG = np.random.default_rng(0)
COUNTS = RNG.poisson(np.repeat([2, 9, 2], 14))
POISSON = {"options": {"emission": "poisson"}, "methods": "ml"}


def lines(ax):
    return {line.get_label(): line for line in ax.lines}


def legend(figure):
    return [text.get_text() for text in figure.legends[0].texts]


def test_em_draws_each_states_counts_under_the_estimates_own_number():
    result = workbench.fit(COUNTS, "hidden-markov", **POISSON)
    last = lines(result.plot("em").axes[-2])
    for state in (1, 2):
        x, y = last[f"state {state}"].get_data()
        rate = result.ml.parameters[f"rate[{state}]"].estimate
        share = result.hidden()[f"P({state})"].mean()
        assert y == pytest.approx(share * stats.poisson.pmf(x, rate), abs=1e-4)


@pytest.mark.parametrize("sign", [1, -1])
def test_em_numbers_a_mixtures_components_as_the_estimate_does(sign):
    rows = sign * (stats.norm.ppf(np.linspace(0.02, 0.98, 30)) + np.array([[0], [9]])).ravel()
    last = lines(workbench.fit(rows, "gaussian-mixture", methods="ml").plot("em").axes[-2])
    low, high = (np.average(x, weights=y) for x, y in (line.get_data() for line in last.values()))
    assert list(last) == ["component 1", "component 2"]
    assert high - low == pytest.approx(9, abs=0.2)


def test_em_on_labels_draws_only_its_climb():
    options = {"emission": "categorical"}
    result = workbench.fit(
        list("aaababbbccbcccaab"), "hidden-markov", options=options, methods="ml"
    )
    assert [ax.get_ylabel() for ax in result.plot("em").axes] == ["log-likelihood"]


@pytest.mark.parametrize(
    ("data", "model", "methods", "views"),
    [
        ([5.0] * 6, "gaussian", "ml,bayes", "likelihood,cdf,overlay,share,plane,posterior,ppc"),
        ([1.0] * 9 + [2.0] * 8, "gaussian-mixture", "ml", "likelihood,cdf,overlay,share,peaks"),
        (list("abbaab"), "markov-chain", "ml,bayes", "plane"),
    ],
)
def test_a_figure_that_would_be_untrue_is_left_out_with_a_reason(
    data, model, methods, views, caplog
):
    result = workbench.fit(data, model, methods=methods, figures=views.split(","))
    for view in views.split(","):
        with pytest.raises(InputError, match=f"The {view} figure needs"):
            result.plot(view)
        assert f"The {view} figure needs" in caplog.text


def test_a_figure_on_request_says_how_to_ask():
    with pytest.raises(InputError, match='figures="cdf"'):
        exact([1.0, 2, 4]).plot("cdf")


def test_a_classifiers_study_refuses_a_predictive_before_it_runs():
    classes = {"A": {"mean": 0, "sd": 1}, "B": {"mean": 2, "sd": 1}}
    with pytest.raises(InputError, match="predictive view needs"):
        study(kind="classification", truth=None, classes=classes, figures=[{"view": "predictive"}])


def test_a_predictive_names_only_what_it_draws():
    stuck = {"mean": [0, 9], "variance": [1, 1], "transition": [[1, 0], [0, 1]]}
    figure = workbench.fit([0.0, 1, 2], "hidden-markov", fix=stuck).plot("predictive")
    assert (figure.get_suptitle(), legend(figure)) == ("The data alone", ["data", "each value"])
    figure = workbench.fit(list("abba"), "markov-chain", methods="ml").plot("predictive")
    assert figure.get_suptitle() == "What each method predicts for the next observation"


def test_a_predictive_checks_bars_are_the_beta_binomials_in_the_users_axes():
    ax = Figure().subplots()
    exact(model="beta-bernoulli", counts={"yes": 0, "no": 400}).plot("ppc", ax=ax)
    assert list(lines(ax)["the data"].get_ydata()) == [400, 0]
    bar, law = ax.patches[1], stats.betabinom(400, 1, 401)
    assert bar.get_y() == 0
    assert law.ppf(0.9) <= bar.get_height() <= law.ppf(0.999)


def test_three_classes_draw_each_boundary_once():
    table = {
        "x": np.repeat([0, 4, 8], 4) + np.tile([-1.0, 1, -1, 1], 3),
        "y": np.tile([-1.0, -1, 1, 1], 3),
        "class": np.repeat(list("abc"), 4),
    }
    result = workbench.classify(table, "class", "gaussian", methods="ml", folds=4)
    contours = [each for each in result.plot("regions").axes[0].collections if not each.filled]
    places = [np.unique(each.get_paths()[0].vertices[:, 0].round(3)) for each in contours]
    assert np.concatenate(places) == pytest.approx([2, 6], abs=0.05)


@pytest.mark.parametrize("step", [0.1, 0.25, 1, 5])
def test_rounding_leaves_no_comb_in_a_histogram(step):
    """Every possible value is seen equally often, so every full bar has the same height."""
    curves = Curves()
    curves.add_data_histogram(1, "", step * np.arange(100, 147), np.full(47, 80), whole=False)
    assert curves[0].y[1:-3] == pytest.approx(1 / (47 * step))


def test_a_posterior_from_mcmc_alone_is_drawn_with_its_prior():
    counts, prior = {"heads": 7, "tails": 3}, {"alpha": 4, "beta": 6}
    result = workbench.fit(counts=counts, model="beta-bernoulli", prior=prior, methods="mcmc")
    x, y = lines(result.plot("posterior").axes[0])["prior"].get_data()
    assert y == pytest.approx(stats.beta(4, 6).pdf(x))
