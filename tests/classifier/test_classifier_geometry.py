"""Thresholds, weights, directions and cells, against algebra and scikit-learn."""

import numpy as np
import pytest
from scipy import linalg, stats
from sklearn.datasets import load_iris
from sklearn.naive_bayes import BernoulliNB
from sklearn.neighbors import KNeighborsClassifier

import workbench

rng = np.random.default_rng(0)
KIND = np.repeat(["a", "b"], [60, 40])
X, Y = rng.normal(2 * (KIND == "b"), 1 + (KIND == "b")), rng.normal(KIND == "b")


def classified(model="gaussian", **keys):
    columns = keys.pop("columns", {"x": X})
    return workbench.classify(columns | {"kind": KIND}, "kind", model, folds=2, **keys)


def curves_of(result, view):
    return result._report().pictured()[0][1].where(view=view)


def test_one_features_thresholds_are_where_the_expected_losses_cross():
    result = classified(methods="ml", loss=[[0, 1], [3, 0]])
    first, second = (stats.norm(*stats.norm.fit(X[name == KIND])) for name in "ab")
    rule = result["ml"].rule
    assert rule["classes"] == ["b", "a", "b"]
    ratios = first.pdf(rule["thresholds"]) / second.pdf(rule["thresholds"])
    assert ratios == pytest.approx([3 * 0.4 / 0.6] * 2)
    (needed,) = curves_of(result, "ratio").where(parameter="thresholds")
    assert np.exp(needed.y[0]) == pytest.approx(2)
    assert f"b above {rule['thresholds'][1]:.6g}" in str(result)
    assert result.plot("ratio").axes[0].get_ylabel() == "ln p(x | a) / p(x | b)"


def test_one_features_discriminant_is_its_log_density():
    found = classified(methods="ml")["ml"].discriminants["b"]
    height = found["quadratic"][0, 0] * 1.5**2 + found["linear"][0] * 1.5 + found["constant"]
    law = stats.norm(*stats.norm.fit(X[KIND == "b"]))
    assert height - np.log(2 * np.pi) / 2 == pytest.approx(np.log(0.4) + law.logpdf(1.5))


def test_a_threshold_between_counts_lies_between_two_of_them():
    counts = np.random.default_rng(0).poisson(2 + 5 * (KIND == "b"))
    rule = classified("gamma-poisson", columns={"x": counts}, methods="ml")["ml"].rule
    low, high = (counts[name == KIND].mean() for name in "ab")
    crossing = (high - low + np.log(0.6 / 0.4)) / np.log(high / low)
    assert rule == {"thresholds": [np.floor(crossing) + 0.5], "classes": ["a", "b"]}


def test_binary_features_have_naive_bayes_weights():
    bits = np.column_stack([X > 1, Y > 0.5]).astype(int)
    columns = {"p": bits[:, 0], "q": np.array(["no", "yes"])[bits[:, 1]]}
    result = classified("beta-bernoulli", columns=columns, methods="bayes", prior="uniform")
    found = result["bayes"].discriminants.values()
    sums = np.transpose([bits @ each["linear"] + each["constant"] for each in found])
    assert sums == pytest.approx(BernoulliNB().fit(bits, KIND).predict_joint_log_proba(bits))
    assert "q = yes" in str(result)
    first, second = (each["linear"] for each in found)
    bars = result.plot("weights").axes[0].patches
    assert [bar.get_width() for bar in bars] == pytest.approx(first - second)


@pytest.mark.parametrize("projection", ["pca", "mda"])
def test_a_projections_directions_solve_its_eigenproblem(projection):
    rows, kind = load_iris(return_X_y=True)
    within = sum(np.cov(rows[kind == k].T, bias=True) for k in range(3)) / 3
    total = np.cov(rows.T, bias=True)
    sizes, axes = linalg.eigh(total) if projection == "pca" else linalg.eigh(total - within, within)
    result = workbench.classify(
        "sklearn:iris", "target", "gaussian", projection=projection, methods="ml", folds=2
    )
    found = result["ml"].projection
    assert found["explained"] == pytest.approx(sizes[:-3:-1] / sizes.sum())
    cosines = np.array(found["directions"]) @ (axes / np.linalg.norm(axes, axis=0))[:, :-3:-1]
    assert np.abs(np.diag(cosines)) == pytest.approx([1, 1])
    assert f"{projection.upper()}'s directions" in str(result)
    assert result.plot("projection").get_suptitle().startswith(f"{projection.upper()} keeps")


def test_ellipses_hold_their_share_and_ring_every_error():
    result = classified(columns={"x": X, "y": Y}, methods="ml")
    curves, rows = curves_of(result, "ellipses"), np.column_stack([X, Y])
    (outline,), own = curves.where(series="ml", parameter="b"), rows[KIND == "b"]
    offsets = np.transpose(outline.xy) - own.mean(axis=0)
    squares = np.vecdot(offsets @ np.linalg.inv(np.cov(own.T, bias=True)), offsets)
    assert squares == pytest.approx([0] + [stats.chi2(2).ppf(0.95)] * 97, abs=1e-3)
    (rings,) = (
        line for line in result.plot("ellipses").axes[0].lines if line.get_label() == "error"
    )
    assert rings.get_xydata() == pytest.approx(rows[result.to_dataframe()["ml"] != KIND])


def test_a_cell_has_the_class_that_the_nearest_neighbour_gives():
    result = classified("nearest-neighbors", columns={"x": X, "y": Y}, options={"k": 1})
    (cells,) = result.plot("cells").axes[0].collections
    points = np.random.default_rng(1).uniform(-2, 3, (300, 2))
    inside = np.array([path.contains_points(points) for path in cells.get_paths()])
    assert (inside.sum(axis=0) == 1).all()
    colours = np.unique(cells.get_facecolor(), axis=0, return_inverse=True)[1][
        inside.argmax(axis=0)
    ]
    called = KNeighborsClassifier(1).fit(np.column_stack([X, Y]), KIND).predict(points)
    assert len(set(zip(colours, called, strict=True))) == 2
