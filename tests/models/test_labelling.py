"""Each component, or hidden state, stays one cluster from draw to draw."""

from itertools import permutations

import numpy as np
import pytest
from support import ROOT

import workbench
from workbench.commands.inputs.catalogue import Catalogue
from workbench.core import Setup
from workbench.core.arrays.chains import Chains
from workbench.core.arrays.records import take
from workbench.core.parameters import to_columns
from workbench.methods.mcmc.diagnostics import converged, diagnose_chains

TIED = {
    "strips": (
        "gaussian-mixture",
        Setup(("u", "v")),
        {"weight": [0.3, 0.3, 0.4], "mean": [[0, -6], [0, 0], [0, 6]], "covariance": [1, 1, 1]},
    ),
    "calm and wild": (
        "hidden-markov",
        Setup(),
        {"mean": [0, 0], "variance": [1, 36], "transition": [[0.95, 0.05], [0.05, 0.95]]},
    ),
    "labels": (
        "hidden-markov",
        Setup(("a", "b", "c"), options={"emission": "categorical"}),
        {
            "emission": [[0.48, 0.04, 0.48], [0.05, 0.9, 0.05]],
            "transition": [[0.9, 0.1], [0.1, 0.9]],
        },
    ),
    "counts": (
        "hidden-markov",
        Setup(options={"emission": "poisson"}),
        {"rate": [2, 12], "transition": [[0.9, 0.1], [0.1, 0.9]]},
    ),
}


def simulated(name):
    model, setup, given = TIED[name]
    family = Catalogue().model(model).build_truth(setup, given)
    truth = family.read_values(given)
    rows = take(family.distribution(truth), 0).continued(None, 300, np.random.default_rng(0))
    return family, truth, family.statistics(rows[None].astype(float), np.ones((1, 300)))


@pytest.mark.parametrize("name", TIED)
def test_values_get_the_estimates_labels_however_they_are_numbered(name):
    family, truth, data = simulated(name)
    estimate = family.max_likelihood(data, 0.95).values
    size = family.means(truth).shape[-1]
    each = [family.permuted(truth, np.array([order])) for order in permutations(range(size))]
    first = family.parameters[1 if name in ("strips", "calm and wild") else 0].name
    nearest = min(each, key=lambda values: np.abs(values[first] - estimate[first]).sum())
    for values in each:
        assert to_columns(family.parameters, family.labelled(values, data)) == pytest.approx(
            to_columns(family.parameters, nearest)
        )


def test_draws_about_four_strips_stay_with_their_own_strips():
    rows = np.loadtxt(ROOT / "tests/fixtures/four_strips.csv", delimiter=",", skiprows=1)
    family = (
        Catalogue().model("gaussian-mixture").build(Setup(("u", "v"), options={"components": 4}))
    )
    data, rng = family.statistics(rows[None], np.ones((1, len(rows)))), np.random.default_rng(0)
    strip = family.hidden(family.max_likelihood(data, 0.95).values, rows)["component"] - 1
    # Each draw is of one bootstrap sample of every strip.
    again = [rng.choice(own, (300, len(own))) for own in (rows[strip == k] for k in range(4))]
    means = np.stack([each.mean(axis=1) for each in again], axis=1)
    spreads = np.stack([[np.cov(x.T) for x in each] for each in again], axis=1)
    draws = take(family.as_values(np.full((300, 4), 0.25), means, spreads), np.s_[:, None])
    assert (family.derive(draws)["mean"] != draws["mean"]).any()  # the first means do cross
    assert (family.labelled(draws, data)["mean"] == draws["mean"]).all()


def test_mcmc_keeps_apart_clusters_whose_first_means_tie():
    rows = np.random.default_rng(0).normal(size=(2, 30, 2))
    rows += [[[0, -5]], [[0, 5]]] - rows.mean(axis=1, keepdims=True)
    result = workbench.fit(rows.reshape(-1, 2), "gaussian-mixture", chains=2)
    for name in ("mean[1,2]", "mean[2,2]"):
        drawn = result.mcmc.parameters[name]
        assert drawn.estimate == pytest.approx(result.ml.parameters[name].estimate, abs=0.05)
        assert drawn.sd < 2 / np.sqrt(30)  # blended, it would be 5


def test_a_study_scores_tied_components_against_their_own_truths():
    model, _, truth = TIED["strips"]
    config = {"sizes": [300], "replicates": 6, "methods": ["ml"], "truth": truth}
    config["model"] = {"family": model, "options": {"components": 3}}
    summary = workbench.run(config, "tied", report=False, jobs=1).to_dataframe()
    errors = summary[(summary.measure == "squared_error") & summary.parameter.str.match("mean")]
    assert len(errors) == 6
    assert errors["mean"].max() < 0.05  # about 1 / 90, where one swap would give 6


def test_bic_counts_hidden_states():
    rng = np.random.default_rng(1)
    regimes = np.repeat(rng.integers(3, size=30), 8)
    for values, states in [(rng.normal(6 * regimes), 3), (rng.normal(size=120), 1)]:
        result = workbench.fit(values, "hidden-markov", options={"states": "bic"}, methods="ml")
        assert f"{states} hidden state" in result.data["description"]
        table = result.alternatives
        assert min(table, key=lambda name: np.nan_to_num(table[name].bic, nan=np.inf))[0] == str(
            states
        )
        one = -len(values) / 2 * (np.log(2 * np.pi * values.var()) + 1)
        assert table["1 state"].bic == pytest.approx(2 * np.log(len(values)) - 2 * one)


def test_bic_sets_the_published_earthquake_models_side_by_side(published):
    options = {"states": "bic", "emission": "poisson"}
    table = workbench.fit(
        published / "earthquakes.csv",
        "hidden-markov",
        column="count",
        options=options,
        methods="ml",
    ).alternatives
    assert table["3 states"].log_likelihood == pytest.approx(-328.5275, abs=1e-4)
    assert table["3 states"].bic == pytest.approx(11 * np.log(107) + 2 * 328.5275, abs=1e-3)


def test_a_lone_components_weight_is_no_sign_of_a_stuck_chain():
    family = Catalogue().model("gaussian-mixture").build(Setup(options={"components": 1}))
    mean, variance = np.random.default_rng(0).random((2, 4, 1000, 1, 1))
    values = {"weight": np.ones_like(mean), "mean": mean, "variance": variance}
    assert converged(diagnose_chains(Chains.from_values(family.parameters, values)))[0]
    values["mean"] = np.ones_like(mean)
    assert not converged(diagnose_chains(Chains.from_values(family.parameters, values)))[0]
