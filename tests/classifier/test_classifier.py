import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pytest import approx
from scipy import special, stats
from sklearn.datasets import load_iris, load_wine
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_predict
from sklearn.naive_bayes import BernoulliNB, CategoricalNB, GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks
from support import write

import workbench
from workbench import BayesClassifier

X, Y = load_wine(return_X_y=True)
X = X[:, :5]
SINGULAR = {"x": [0, 1, 2, 0, 1, 2], "y": [0, 0, 0, 2, 4, 3], "class": list("AAABBB")}
NIW = {"mean": 0, "kappa": 1, "nu": 4, "scale": 1}


@parametrize_with_checks([BayesClassifier()])
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_in_a_pipeline_and_a_grid_search():
    pipeline = make_pipeline(StandardScaler(), BayesClassifier(method="ml"))
    grid = {
        "bayesclassifier__covariance": ["spherical", "shared", "separate"],
        "bayesclassifier__ridge": [0, 0.1],
    }
    assert GridSearchCV(pipeline, grid).fit(*load_iris(return_X_y=True)).best_score_ > 0.96


@pytest.mark.parametrize("covariance", ["shared", "separate"])
def test_iris(published, cli, covariance):
    iris = published / "iris.csv"
    found = cli(
        "classify",
        iris,
        "--label",
        "Species",
        "--test",
        iris,
        "--model",
        "multivariate-gaussian",
        "--option",
        f"covariance={covariance}",
        "--json",
    ).json
    assert list(found) == ["ml", "bayes"]
    assert (found["ml"]["error"], np.trace(found["ml"]["confusion"])) == (approx(3 / 150), 147)


@pytest.mark.parametrize(("rows", "error"), [(20, 0.075), (200, 0.070)])
def test_letters(published, rows, error):
    result = workbench.classify(
        published / f"rpz_trn_{rows}.csv",
        "letter",
        "gaussian",
        test=published / "rpz_tst.csv",
        column="x",
        methods="ml,bayes,mcmc",
    )
    assert result["ml"].error == approx(error)
    assert result["mcmc"].log_loss == approx(result["bayes"].log_loss, abs=0.005)


def test_the_boundary_of_chapter_2(published):
    file = published / "dhs_ch2_ex1.csv"
    first, second = workbench.classify(file, "class", "multivariate-gaussian", test=file)[
        "ml"
    ].discriminants.values()
    quadratic, linear, constant = (np.subtract(first[key], second[key]) for key in first)
    assert np.array([constant, linear[0], quadratic[0, 0]]) / -linear[1] == approx(
        [3.514, -1.125, 0.1875], abs=5e-4
    )
    assert quadratic[1] == approx([0, 0])


def test_a_singular_class():
    result = workbench.classify(
        SINGULAR, "class", "multivariate-gaussian", test={"x": [1], "y": [0]}, prior=NIW
    )
    assert result["ml"].status == "undefined"
    assert "class A is singular" in result["ml"].reason
    assert result.to_dataframe()["bayes P(A)"][0] == approx(0.955796, abs=1e-6)


@pytest.mark.parametrize("covariance", ["spherical", "shared", "diagonal", "separate"])
def test_bayes_works_with_fewer_rows_than_features(covariance):
    rng, y = np.random.default_rng(0), np.arange(206) % 2
    x = rng.normal(size=(206, 20)) + 3 * y[:, None]
    assert BayesClassifier(covariance=covariance).fit(x[:6], y[:6]).score(x[6:], y[6:]) > 0.95


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (BayesClassifier(method="ml", covariance="shared"), LinearDiscriminantAnalysis("lsqr")),
        (
            BayesClassifier(method="ml", covariance="shared", ridge=0.2),
            LinearDiscriminantAnalysis("lsqr", 0.2),
        ),
        (BayesClassifier(method="ml", shrinkage=1), LinearDiscriminantAnalysis("lsqr")),
        (BayesClassifier(method="ml", covariance="diagonal"), GaussianNB(var_smoothing=0)),
        (
            BayesClassifier(method="ml", covariance="diagonal", class_priors=[0.1, 0.2, 0.7]),
            GaussianNB(priors=[0.1, 0.2, 0.7], var_smoothing=0),
        ),
        (
            BayesClassifier(method="ml", covariance="diagonal", projection="pca"),
            make_pipeline(PCA(2), GaussianNB(var_smoothing=0)),
        ),
        (
            BayesClassifier(method="ml", covariance="shared", projection="mda"),
            LinearDiscriminantAnalysis("lsqr"),
        ),
    ],
    ids=repr,
)
def test_plug_ins_match_scikit_learn(ours, theirs):
    ours, theirs = (each.fit(X[::2], Y[::2]) for each in (ours, theirs))
    assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-8)
    assert list(ours.predict(X)) == list(theirs.predict(X))


def test_separate_covariances_match_scipy():
    joint = [
        stats.multivariate_normal(X[k == Y].mean(0), np.cov(X[k == Y].T, bias=True)).logpdf(X)
        + np.log(np.mean(k == Y))
        for k in range(3)
    ]
    assert_allclose(BayesClassifier(method="ml").fit(X, Y).predict_joint_log_proba(X).T, joint)


@pytest.mark.parametrize(
    ("model", "theirs", "levels"),
    [("beta-bernoulli", BernoulliNB(), 2), ("dirichlet-multinomial", CategoricalNB(), 3)],
)
def test_uniform_priors_are_laplace_smoothing(model, theirs, levels):
    x = (stats.rankdata(X, axis=0) * levels / 179).astype(int)
    assert_allclose(
        BayesClassifier(model).fit(x, Y).predict_proba(x), theirs.fit(x, Y).predict_proba(x)
    )


@pytest.mark.parametrize("covariance", ["spherical", "shared", "diagonal", "separate"])
def test_predictives_match_averaging_over_the_prior(covariance):
    """Importance sampling, with the prior as the proposal."""
    rng, draws = np.random.default_rng(0), 400_000
    x, y, new = np.array([[0.3, -0.2], [-0.5, 0.4], [0.9, 0.6]]), [0, 0, 1], np.array([0.2, 0.8])

    def covariances():
        if covariance in ("shared", "separate"):
            return stats.invwishart(4, np.eye(2)).rvs(draws, rng)
        return stats.invgamma(1.5, scale=0.5).rvs(
            (draws, 2 if covariance == "diagonal" else 1, 1), rng
        ) * np.eye(2)

    matrices = (
        [covariances()] * 2
        if covariance in ("shared", "spherical")
        else [covariances(), covariances()]
    )
    factors = np.linalg.cholesky(matrices)
    means = np.matvec(factors, rng.normal(size=(2, draws, 2)))

    def log_density(point, k):
        z = np.linalg.solve(factors[k], (point - means[k])[..., None])[..., 0]
        return stats.norm.logpdf(z).sum(1) - np.log(np.diagonal(factors[k], 0, 1, 2)).sum(1)

    weights = special.softmax(sum(map(log_density, x, y)))
    classifier = BayesClassifier(covariance=covariance, prior=NIW, class_priors="equal").fit(x, y)
    for k, found in enumerate(2 * np.exp(classifier.predict_joint_log_proba([new])[0])):
        terms = np.exp(log_density(new, k))
        assert found == approx(
            weights @ terms, abs=4.5 * np.sqrt(weights**2 @ (terms - weights @ terms) ** 2)
        )


@pytest.mark.parametrize("method", ["ml", "bayes"])
@pytest.mark.parametrize("covariance", ["shared", "diagonal", "separate"])
def test_units_and_offsets_change_nothing(method, covariance):
    moved = X * [1e-3, 1, 1e3, 1e6, 1] + [0, 1e6, 0, 0, -7]
    plain, mixed = (
        BayesClassifier(method=method, covariance=covariance).fit(x, Y) for x in (X, moved)
    )
    assert_allclose(mixed.predict_proba(moved), plain.predict_proba(X), atol=1e-6)
    assert list(mixed.predict(moved)) == list(plain.predict(X))


@pytest.mark.parametrize("covariance", ["shared", "diagonal", "separate"])
def test_a_missing_feature_is_integrated_out(covariance):
    gappy = X.copy()
    gappy[::2, 1], gappy[1] = np.nan, np.nan
    whole, without = (
        BayesClassifier(method="ml", covariance=covariance).fit(x, Y)
        for x in (X, np.delete(X, 1, 1))
    )
    found = whole.predict_proba(gappy)
    assert_allclose(found[::2], without.predict_proba(np.delete(X, 1, 1)[::2]), atol=1e-10)
    assert_allclose(found[1], whole.class_priors_)


def test_far_points_do_not_underflow():
    logs = BayesClassifier(method="ml").fit(X, Y).predict_log_proba(X[:3] * 1e4)
    assert np.isfinite(logs).all()
    assert_allclose(special.logsumexp(logs, axis=1), 0, atol=1e-12)


def test_cross_validation_shrinks_when_rows_are_few():
    rng, y = np.random.default_rng(0), np.arange(30) % 2
    tuned = (
        BayesClassifier(method="ml", shrinkage="cv", ridge="cv")
        .fit(rng.normal(size=(30, 20)) + y[:, None], y)
        .tuned_
    )
    assert tuned["ridge"] >= 0.3


def test_a_loss_matrix_and_written_predictions(cli):
    pd.DataFrame({"x": X[:, 0], "class": np.where(Y == 0, "=ill", "well")}).to_csv(
        "train.csv", index=False
    )
    write("loss.csv", "truth,well,=ill\nwell,0,1\n=ill,20,0\n")
    command = [
        "classify",
        "train.csv",
        "--label",
        "class",
        "--model",
        "gaussian",
        "--loss",
        "loss.csv",
        "--predictions",
        "p.csv",
    ]
    found = cli(*command, "--json", "--out", "out").json["bayes"]
    written = pd.read_csv("p.csv")
    assert list(written["bayes"] == "'=ill") == list(written["bayes P(=ill)"] > 1 / 21)
    (_, missed), (alarms, _) = found["confusion"]
    assert found["mean_loss"] == approx((20 * missed + alarms) / 178)
    assert found["lower"] < found["error"] < found["upper"]
    assert "exists" in cli(*command).err
    assert "one of the inputs" in cli(*command[:-1], "train.csv", "--overwrite").err
    assert workbench.load("out").verdict[0].startswith("The error is")


def test_a_label_that_ml_never_saw_costs_an_infinite_loss():
    train = {"colour": list("rrgbbb"), "class": list("AAABBB")}
    result = workbench.classify(
        train, "class", "dirichlet-multinomial", test={"colour": ["b", "new"], "class": ["A", "B"]}
    )
    assert result.to_dict()["ml"]["log_loss"] == "inf"
    assert result["bayes"].log_loss == approx(-np.log([1 / 5, 1 / 2]).mean())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"options": {"covariance": "full"}}, "Unknown covariance"),
        ({"options": {"ridge": 2}}, "between 0 and 1"),
        ({"class_priors": {"A": 0.5, "B": 0.6}}, "sum to 1"),
        ({"class_priors": {"A": 1}}, "Missing"),
        ({"loss": [[0, 1]]}, "a row for each"),
        ({"projection": "mda", "components": 2}, "from 1 to 1"),
        ({"methods": "mcmc"}, "Unknown method"),
        ({"test": {"x": [1], "y": [1], "class": ["C"]}}, "class C"),
        ({"test": {"x": [1]}}, 'Unknown column "y"'),
        ({"model": "markov-chain"}, "cannot classify"),
        ({"model": "gamma"}, "not above 0"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(workbench.InputError, match=message):
        workbench.classify(**{"data": SINGULAR, "label": "class", "model": "gaussian"} | options)


def test_the_folds_are_scikit_learns():
    order = np.random.default_rng(0).permutation(len(Y))
    rows, labels = X[order, :3], Y[order].astype(str)
    table = pd.DataFrame(rows, columns=list("abc")).assign(kind=labels)
    found = workbench.classify(table, "kind", "gaussian", methods="ml", folds=7, seed=5)["ml"]
    folds = StratifiedKFold(7, shuffle=True, random_state=5)
    theirs = cross_val_predict(found.classifier, rows, labels, cv=folds, method="predict_proba")
    assert_allclose(np.exp(found.log_probabilities), theirs)
    fitted = BayesClassifier(method="ml").fit(rows, labels)
    assert (found.classifier.predict(rows) == fitted.predict(rows)).all()
