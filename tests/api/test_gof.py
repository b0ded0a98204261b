import numpy as np
import pytest
from scipy import stats
from support import write

import workbench


def test_groundbeef(published, cli):
    models = cli("gof", published / "groundbeef.csv", "--column", "serving", "--json").json[
        "models"
    ]
    assert (models[0]["model"], round(models[0]["ks"], 5)) == ("gamma", 0.12805)
    assert models[0]["aic"] == pytest.approx(4 + 2 * 1253.625, abs=1e-3)


@pytest.mark.parametrize(
    ("model", "law", "known"), [("gaussian", stats.norm, {}), ("gamma", stats.gamma, {"loc": 0})]
)
def test_matches_scipy(model, law, known):
    x = stats.gamma(9).rvs(60, 0)
    ours = workbench.gof(x, model, resamples=3999).models[0]
    fitted = dict(
        zip(
            ["a", "loc", "scale"][
                -len(fit := law.fit(x, **{f"f{k}": v for k, v in known.items()})) :
            ],
            fit,
            strict=True,
        )
    )
    assert ours.ks == pytest.approx(stats.kstest(x, law(**fitted).cdf).statistic)
    theirs = stats.goodness_of_fit(
        law, x, known_params=known, statistic="ks", n_mc_samples=1999, rng=0
    ).pvalue
    # SciPy's normal takes the unbiased variance, which moves its statistic a little.
    assert ours.p_value == pytest.approx(
        theirs, abs=4.5 * 0.5 * np.sqrt(1 / 3999 + 1 / 1999) + 0.03 * (not known)
    )


@pytest.mark.parametrize(
    ("model", "draw"),
    [
        ("gaussian", lambda rng: rng.normal(size=40)),
        ("gaussian", lambda rng: rng.normal(0, 2, 200).round()),
        ("gamma-poisson", lambda rng: rng.poisson(2, 100)),
    ],
)
def test_p_values_are_uniform_under_the_model(model, draw):
    rng = np.random.default_rng(0)
    p_values = np.array(
        [
            workbench.gof(draw(rng), model, resamples=99, seed=seed).models[0].p_value
            for seed in range(200)
        ]
    )
    for level in (0.1, 0.5):
        assert stats.binomtest(int((p_values <= level).sum()), 200, level).pvalue > 1e-5


def test_a_candidate_whose_support_excludes_the_data_is_listed(cli):
    ran = cli("gof", write("x.csv", "-1.5\n2\n3\n0.5\n"), "--out", "out")
    assert "gamma was not fitted. It needs values above 0, and the data hold -1.5." in ran.out
    assert "gaussian comes closest" in repr(workbench.load("out"))
    assert "whole numbers" in workbench.gof([1.5, 2, 3], "gamma-poisson").models[0].reason
