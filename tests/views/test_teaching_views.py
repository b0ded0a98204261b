"""The teaching views show true numbers, from a fit and from a study's config."""

import numpy as np
import pytest
from scipy import stats
from support import ROOT

import workbench
from workbench import InputError
from workbench.store.folder import Folder
from workbench.store.stored import Stored

X = np.random.default_rng(0).gamma(3, 2, 120)
CHAIN = {"mean": [40, 0], "variance": [1, 1], "transition": [[0.9, 0.1], [0.3, 0.7]]}


def curves_of(result, view):
    return result._report().pictured()[0][1].where(view=view)


def studied(figures, **config):
    config = {"replicates": 2, "methods": ["ml"], "figures": figures} | config
    study = workbench.run(config, "study", report=False, jobs=1, overwrite=True)
    return study, Stored(Folder("study")).curves(0)


def test_responsibilities_are_bayes_rule_at_the_steps_that_are_asked():
    rows = np.append(X, X + 25)
    result = workbench.fit(rows, "gaussian-mixture", methods="ml", steps=[1, 10**4])
    curves = curves_of(result, "responsibilities")
    assert curves.parameters()[0] == "step 1"
    first, _ = curves.where(parameter=curves.parameters()[1])
    at = {name: each.estimate for name, each in result.ml.parameters.items()}
    joint = [
        at[f"weight[{k}]"] * stats.norm.pdf(first.x, at[f"mean[{k}]"], at[f"variance[{k}]"] ** 0.5)
        for k in (1, 2)
    ]
    assert first.z == pytest.approx(joint[0] / sum(joint), abs=1e-4)
    assert len(result.plot("responsibilities").axes) == 2


def test_a_study_knows_its_true_states_and_its_true_chain():
    figures = [{"view": "hidden"}, {"view": "states"}]
    study, curves = studied(figures, sizes=[200], model={"family": "hidden-markov"}, truth=CHAIN)
    (truth,) = curves.where(view="hidden", series="truth")
    assert (truth.z == 1 + (truth.y > 20)).all()
    assert "true state at 100% of these 200" in study.plot(figures[0]).get_suptitle()
    rows = [curve.y for curve in curves.where(view="states", series="truth")]
    assert np.array(rows) == pytest.approx(np.array([[0.7, 0.3], [0.1, 0.9]]))


def test_a_column_can_give_the_true_states():
    data = {"x": [40.0, 41, 0, 1, 39], "regime": ["up", "up", "down", "up", None]}
    result = workbench.fit(data, "hidden-markov", column="x", fix=CHAIN, true_states="regime")
    assert "true state at 75% of these 4" in result.plot("hidden").get_suptitle()


def test_a_state_diagram_labels_each_move_that_was_seen():
    figure = workbench.fit(list("aaabbaca"), "markov-chain", methods="ml").plot("states")
    labels = sorted(filter(None, (text.get_text() for text in figure.axes[0].texts)))
    assert labels == ["0.25", "0.25", "0.50", "0.50", "0.50", "1.000", "a", "b", "c"]


def test_the_marked_gap_is_the_ks_statistic():
    result = workbench.fit(X, "gaussian", methods="ml", figures="cdf")
    (gap,) = curves_of(result, "cdf").where(parameter="gap")
    test = stats.kstest(X, stats.norm(X.mean(), X.std()).cdf)
    assert (gap.x[0], np.ptp(gap.y)) == pytest.approx((test.statistic_location, test.statistic))
    assert f"{test.statistic:.3g}" in result.plot("cdf").get_suptitle()


@pytest.mark.parametrize("data", [X, ROOT / "tests/data/files/rounded.csv"])
def test_gof_marks_the_gap_that_it_reports(data):
    result = workbench.gof(data, resamples=19)
    gaps = {curve.series: np.ptp(curve.y) for curve in curves_of(result, "gap")}
    assert gaps == pytest.approx({each.model: each.ks for each in result.models if not each.reason})


def test_k_over_n_and_the_overlay_follow_the_rows_in_order():
    figures = [
        {"view": "share", "within": [2, 6]},
        {"view": "overlay", "sizes": [10, 120]},
        {"view": "likelihood", "over": {"mean": [4, 8]}, "at": [{"mean": 5, "sd": 3}]},
    ]
    data = {"values": X.tolist(), "shuffle": False, "holdout": 0}
    model = {"family": "gaussian"}
    study, curves = studied(figures, sizes=[10, 120], replicates=1, model=model, data=data)
    seen, chance = curves.where(view="share")
    assert seen.y == pytest.approx([np.mean(np.abs(X[: int(n)] - 4) <= 2) for n in seen.x])
    assert chance.y == pytest.approx(np.diff(stats.norm(X.mean(), X.std()).cdf([2, 6])))
    (few,) = curves.where(view="overlay", series="ml", n=10)
    assert few.y == pytest.approx(stats.norm(X[:10].mean(), X[:10].std()).pdf(few.x))
    (mark,) = curves.where(view="likelihood", series="at", n=10)
    assert mark.y == pytest.approx([stats.norm(5, 3).logpdf(X[:10]).sum()])
    assert [len(study.plot(each).axes) for each in figures] == [2, 1, 2]


def test_a_bad_range_is_refused_before_a_study_starts():
    with pytest.raises(InputError, match="between 0 and 1"):
        studied(
            [{"view": "likelihood", "over": {"p": [0, 2]}}],
            sizes=[5],
            model={"family": "beta-bernoulli"},
            truth={"p": 0.5},
        )


def test_a_classifiers_training_error_shares_a_panel_with_its_test_error():
    figures = [{"view": "curve", "measure": "error", "beside": "train_error"}, {"view": "ellipses"}]
    study, curves = studied(
        figures,
        kind="classification",
        sizes=[10, 40],
        methods=["density"],
        model={"family": "nearest-neighbors", "options": {"k": 1}},
        classes={
            name: {"family": "multivariate-gaussian", "mean": [mean, 0], "covariance": 1}
            for name, mean in [("A", 0), ("B", 2)]
        },
    )
    (ax,) = study.plot(figures[0]).axes
    lines = {line.get_label().partition(": ")[2]: line.get_ydata() for line in ax.lines}
    assert (lines["training error"] == 0).all()  # every row is its own nearest neighbour
    assert (lines["error"] > stats.norm.cdf(-1)).all()
    (dots,) = curves.where(view="ellipses", series="data", parameter="B", n=40)
    assert dots.x.mean() == pytest.approx(2, abs=4 / np.sqrt(len(dots.x)))
