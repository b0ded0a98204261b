"""A function's arguments, keys and parameters, and what is refused."""

import numpy as np
import pandas as pd
import pymc as pm
import pytest
from scipy import stats
from support import exact, write
from written import centred, coin, die, in_a_model, logistic

import workbench
from workbench.core import InputError
from workbench.programs import sample

CARS = {"wt": np.linspace(1, 5, 10), "am": np.array([1, 1, 1, 0, 1, 0, 1, 0, 0, 0])}
SOURCE = """
import pymc as pm

def logistic(wt, am, *, sd=10):
    with pm.Model() as model:
        a = pm.Normal("a", 0, sd)
        b = pm.Normal("b", 0, sd)
        pm.Bernoulli("am", logit_p=a + b * wt, observed=am)
    return model
"""


def test_the_command_binds_columns_and_sets_prior_keys(cli):
    write("mine.py", SOURCE)
    pd.DataFrame({"weight": CARS["wt"], "am": CARS["am"], "name": "x"}).to_csv("cars.csv")
    words = "fit", "cars.csv", "--model", "mine.py:logistic", "--methods", "ml,bayes"
    assert "--bind wt=COLUMN" in " ".join(cli(*words).err.split())
    found = cli(*words, "--bind", "wt=weight", "--prior", "sd=1", "--json").json
    assert found["prior"]["description"].startswith("a ~ Normal(mu = 0, sigma = 1);")
    wanted = exact(CARS, logistic, prior={"sd": 1}).bayes.parameters["b"].estimate
    assert found["bayes"]["parameters"]["b"]["estimate"] == pytest.approx(wanted)
    assert wanted > exact(CARS, logistic).bayes.parameters["b"].estimate + 0.3


def test_a_built_model_is_fitted_to_its_own_data():
    built, called = exact(model=logistic(**CARS)), exact(CARS, logistic)
    assert built.n == 10
    for method, answer in called.answers.items():
        found = built.answers[method].parameters["b"]
        assert found.upper == pytest.approx(answer.parameters["b"].upper, rel=1e-6)
    with pytest.raises(InputError, match="its own data"):
        exact(CARS, logistic(**CARS))


def test_a_key_in_the_likelihood_reaches_ml():
    @in_a_model
    def spread(x, sd=1):
        pm.Normal("x", pm.Flat("mu"), sd, observed=x)

    found = exact([1.0, 2, 6, 7], spread, prior={"sd": 4}).ml.parameters["mu"]
    assert found.upper - found.estimate == pytest.approx(stats.norm.ppf(0.975) * 2)


def test_coords_label_entries_and_only_small_deterministics_are_derived():
    assert list(exact(list("aaaaaabbbcd"), die).ml.parameters) == [f"p[{x}]" for x in "abcd"]
    data = {"x": np.arange(6.0), "y": np.arange(6.0) ** 2 / 3}
    assert list(exact(data, centred).ml.parameters) == ["a", "b", "intercept"]


def test_numpy_on_the_arguments_is_right_for_every_group_and_compiled_once_a_size():
    rng, sizes = np.random.default_rng(1), [6, 6, 6, 9, 9]
    group = np.repeat(np.arange(5), sizes)
    data = pd.DataFrame({"g": group, "x": rng.normal(10 * group), "y": rng.normal(group)})
    before = set(sample._kept)
    result = exact(data, centred, by="g")
    assert len(set(sample._kept) - before) <= 3  # the two sizes, and all the rows together
    for name, rows in data.groupby("g"):
        slope, intercept = np.polyfit(rows.x, rows.y, 1)
        found = result.groups[str(name)].bayes.parameters
        assert [each.estimate for each in found.values()] == pytest.approx(
            [rows.y.mean(), slope, intercept], abs=1e-6
        )
        assert found["a"].sd == pytest.approx(3 / len(rows), rel=1e-5)


def test_a_branch_on_the_data_and_a_closure_over_them_are_followed():
    @in_a_model
    def branching(x):
        factor = 2 if x.max() > 5 else 1
        mu = pm.Flat("mu")
        pm.CustomDist("x", mu, logp=lambda v, m: -((v - factor * m - x[0]) ** 2), observed=x)

    data = {"g": list("aabbcc"), "x": [1.0, 2, 3, 9, 2, 4.5]}
    groups = workbench.fit(data, branching, by="g", methods="ml").groups
    found = [each.ml.parameters["mu"].estimate for each in groups.values()]
    assert found == pytest.approx([0.5, 1.5, 1.25])


def test_a_potential_is_likelihood_if_it_holds_data_and_otherwise_prior():
    @in_a_model
    def survival(time, seen):
        rate = pm.HalfFlat("rate")
        pm.Potential("jeffreys", -pm.math.log(rate))
        pm.Exponential("events", rate, observed=time[seen])
        pm.Potential("censored", -rate * time[~seen])

    write("t.csv", "time,seen\n1.5,TRUE\n2,FALSE\n4,TRUE\n0.5,TRUE\n7,FALSE\n")
    result = exact("t.csv", survival)
    assert result.ml.parameters["rate"].estimate == pytest.approx(3 / 15)
    assert result.bayes.posterior.ppf(0.9) == pytest.approx(
        stats.gamma(3, 0, 1 / 15).ppf(0.9), 1e-4
    )


def test_flat_priors_with_separated_outcomes_have_no_posterior():
    @in_a_model
    def flat(wt, am):
        pm.Bernoulli("am", logit_p=pm.Flat("a") + pm.Flat("b") * wt, observed=am)

    result = workbench.fit(CARS | {"am": CARS["wt"] > 3}, flat)
    assert [each.status for each in result.answers.values()] == ["boundary"] + ["undefined"] * 2
    assert "the prior of a, b is flat" in result.mcmc.reason


def test_an_update_equals_one_fit_of_all_the_rows():
    whole = exact([1, 0, 0, 1, 0, 0, 0, 0, 0, 0], coin)
    updated = exact([1, 0, 0, 1, 0], coin).update([0] * 5)
    assert updated.bayes.parameters["p"].estimate == whole.bayes.parameters["p"].estimate


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (lambda y: pm.Normal("y", pm.Poisson("k", 3), observed=y), "discrete parameter, k"),
        (lambda y: pm.Normal("y", pm.VonMises("angle"), observed=y), "circular parameter, angle"),
        (lambda y: pm.Normal("mu"), "no likelihood"),
        (lambda y: pm.Normal("y", observed=y), "no parameters"),
        (lambda y: pm.Poisson("y", pm.HalfNormal("r"), observed=y), "holds 1.5, which PyMC would"),
        (lambda y: pm.Gamma("y", pm.HalfNormal("r"), 1, observed=y), "y = -2 is impossible"),
        (lambda y: y.values, r"test_reading.py, line \d+: AttributeError.*NumPy arrays"),
        (
            lambda y: pm.Normal("y", pm.Normal("m"), observed=pm.Minibatch(y, batch_size=2)),
            "pm.Minibatch",
        ),
    ],
)
def test_what_is_not_supported_is_refused_by_name(body, words):
    with pytest.raises(InputError, match=words):
        workbench.fit([1.5, -2, 3], in_a_model(body))


def test_a_function_must_return_its_model_and_take_its_own_keys():
    with pytest.raises(InputError, match="return model"):
        workbench.fit([1.0], lambda y: None)
    with pytest.raises(InputError, match='Did you mean "sd"'):
        workbench.fit(CARS, logistic, prior={"sds": 1})
