from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tomli_w
from scipy import stats
from support import NIG, config, rows, study, write

import workbench


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"replicate": 5}, 'Did you mean "replicates"'),
        ({"mcmc": {"draw": 5}}, 'Did you mean "draws"'),
        ({"kind": "convergance"}, 'Did you mean "convergence"'),
        ({"model": {"family": "gausian"}}, 'Did you mean "gaussian"'),
        ({"model": {"family": "gaussian", "prior": "uniform"}}, "reference, flat"),
        ({"model": {"family": "gaussian", "prior": NIG | {"kappa": -1}}}, "kappa must be above 0"),
        ({"model": {"family": "gaussian", "prior": {"mean": 0}}}, "Missing prior key"),
        ({"model": {"family": "gaussian", "fix": {"mu": 0}}}, "parameter to fix"),
        ({"model": {"family": "gaussian", "categories": ["a", "b"]}}, "for a model of labels"),
        ({"model": None}, "no [model]"),
        ({"truth": None}, "needs a [truth]"),
        ({"truth": {"mean": 3, "variance": 0}}, "variance must be above 0"),
        ({"truth": {"mean": "x", "variance": 1}}, "must be a number"),
        ({"model": {"family": "dirichlet-multinomial"}, "truth": {"p": [0.5, 0.6]}}, "sum to 1"),
        ({"model": {"family": "beta-bernoulli"}, "truth": {"p": [0.5, 0.2, 0.3]}}, "one number"),
        ({"sizes": [5, -1]}, "sizes holds -1, which should be greater"),
        ({"sizes": [2.5]}, "should be a whole number."),
        ({"sizes": []}, "sizes"),
        ({"sizes": {"from": 9, "to": 2, "count": 3}}, "from is larger"),
        ({"replicates": 10**9}, "1000000"),
        ({"replicates": 10**6, "sizes": list(range(1, 500))}, "Lower replicates"),
        ({"methods": ["mle"]}, 'Did you mean "ml"'),
        ({"seed": -1}, "seed"),
        ({"truth": None, "data": {"values": [1, 2, 3]}}, "Lower sizes"),
        ({"truth": None, "data": {"file": "none.csv"}}, "cannot be read"),
        ({"sweep": {"truth.mode": [1, 2]}}, 'Unknown parameter "mode"'),
        ({"figures": [{"view": "curve", "measure": "kll"}]}, 'Did you mean "kl"'),
        ({"figures": [{"view": "steps"}]}, "one free parameter"),
        (
            {
                "kind": "calibration",
                "methods": None,
                "truth": None,
                "model": {"family": "gaussian"},
            },
            "proper",
        ),
        ({"kind": "samplers", "methods": None, "samplers": ["gibs"]}, "Unknown sampler"),
        (
            {
                "methods": None,
                "model": {"family": "dirichlet-multinomial"},
                "truth": {"p": [0.001] * 1000},
                "mcmc": {"draws": 10**6, "chains": 64},
            },
            "Lower mcmc.draws",
        ),
    ],
)
def test_a_bad_config_gets_one_message_and_writes_nothing(cli, changes, message):
    ran = cli("run", write("bad.toml", tomli_w.dumps(config(**changes))))
    assert (ran.status, ran.out, ran.err.count("\n")) == (2, "", 1), ran.err
    assert message in ran.err
    assert not Path("results").exists()


def test_broken_toml_names_its_line(cli):
    assert "line 2" in cli("run", write("bad.toml", "seed = 1\nsizes = = 3")).err


def test_the_stored_config_gives_the_same_numbers():
    Path("project").mkdir()
    write("project/x.csv", "x\n" + "\n".join(map(str, np.random.default_rng(0).normal(size=50))))
    table = config(
        truth=None,
        data={"file": "x.csv"},
        model={"family": "gaussian"},
        sizes={"from": 4, "to": 30, "count": 3},
    )
    first = workbench.run(write("project/a.toml", tomli_w.dumps(table)), report=False)
    again = workbench.run(first.path / "config.toml", "again", report=False)
    assert (again.path / "summary.csv").read_bytes() == (first.path / "summary.csv").read_bytes()
    assert again.manifest.fingerprint == first.manifest.fingerprint


def test_summary_has_the_documented_columns():
    header = (study().path / "summary.csv").read_text().partition("\n")[0]
    assert (
        header
        == "prior,n,method,measure,parameter,mean,mcse,median,finite_mean,count,infinite,undefined"
    )


def test_every_prior_and_method_sees_the_same_data():
    results = study(model={"family": "gaussian", "priors": {"weak": NIG, "flat": "flat"}})
    ml = results.fits().query("method == 'ml'").groupby("prior")["estimate:mean"].apply(list)
    alone = study("alone", methods=["ml"], replicates=4).fits()["estimate:mean"]
    assert ml["weak"] == ml["flat"]
    assert list(alone[:4]) == ml["weak"][:4]


def test_models_truths_and_sweeps_add_columns():
    results = study(
        model=None,
        truth=None,
        models={
            "free": {"family": "gaussian"},
            "known": {"family": "gaussian", "fix": {"variance": 4}},
        },
        truths={"near": {"mean": 0, "variance": 4}, "far": {"mean": 100, "variance": 4}},
        sweep={"level": [0.5, 0.9]},
    )
    assert list(results.summary.columns[:4]) == ["model", "truth", "level", "prior"]
    widths = rows(results, "ml", "width", "mean").query("model == 'known' and n == 20")
    expected = 2 * stats.norm.ppf([0.75, 0.75, 0.95, 0.95]) * 2 / np.sqrt(20)
    np.testing.assert_allclose(widths["mean"], expected)


def test_real_data_are_scored_on_held_out_rows():
    values = [1.0, 2, 4, 3, 7, 5, 2, 9, 20, -5]
    results = study(truth=None, data={"values": values, "shuffle": False}, sizes=[8], replicates=1)
    expected = -stats.norm(np.mean(values[:8]), np.std(values[:8])).logpdf(values[8:]).mean()
    assert rows(results, "ml", "log_loss")["mean"][8] == pytest.approx(expected)
    assert "kl" not in set(results.summary.measure)


def test_a_label_is_not_a_formula_in_the_summary():
    results = study(model={"family": "gaussian", "priors": {"=1+1": NIG, "'quoted": "reference"}})
    assert set(pd.read_csv(results.path / "summary.csv").prior) == {"'=1+1", "''quoted"}
    assert set(results.summary.prior) == {"=1+1", "'quoted"}
