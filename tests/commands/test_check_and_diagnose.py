import arviz
import numpy as np
import pandas as pd
import pytest
from support import config, study, write

import workbench
from workbench.testing import assert_posterior

COIN = ["--model", "beta-bernoulli", "--counts", "yes=3,no=7", "--alpha", "1e-5"]


def draws_file(draws, name="p"):
    chain = np.repeat(np.arange(len(draws)), draws.shape[1])
    pd.DataFrame({"chain": chain, name: draws.ravel(), "lp__": 0.0}).to_csv(
        "draws.csv", index=False
    )
    return "draws.csv"


@pytest.mark.parametrize(
    ("alpha", "length", "verdict", "status"),
    [(4, 1000, "pass", 0), (3, 1000, "fail", 1), (4, 50, "inconclusive", 3)],
)
def test_exit_status_follows_the_verdict(cli, alpha, length, verdict, status):
    ran = cli(
        "check", draws_file(np.random.default_rng(0).beta(alpha, 8, (4, length))), *COIN, "--json"
    )
    assert (ran.json["check"], ran.status) == (verdict, status)


def test_columns_can_be_renamed(cli):
    file = draws_file(np.random.default_rng(0).beta(4, 8, (4, 1000)), "theta")
    assert "--map COLUMN=p" in cli("check", file, *COIN).err
    assert cli("check", file, *COIN, "--map", "theta=p").status == 0


def test_netcdf_with_sd_in_place_of_variance(cli):
    rng, x = np.random.default_rng(0), np.array([1.0, 2, 4, 3, 7])
    sigma = np.sqrt(x.var() * 5 / rng.chisquare(4, (4, 1000)))
    arviz.from_dict(
        {"posterior": {"mu": rng.normal(x.mean(), sigma / np.sqrt(5)), "sigma": sigma}}
    ).to_netcdf("draws.nc")
    data = write("x.csv", "\n".join(map(str, x)))
    found = cli(
        "check",
        "draws.nc",
        data,
        "--model",
        "gaussian",
        "--map",
        "mu=mean,sigma=sd",
        "--alpha",
        "1e-5",
        "--json",
    ).json
    assert found["check"] == "pass"
    assert found["parameters"]["variance"]["spread_ratio"] == pytest.approx(1, abs=0.05)
    assert not found["blind_spots"]


def test_categories_are_matched_by_label():
    draws = np.random.default_rng(0).dirichlet([9, 2, 4], (4, 1000))
    tree = arviz.from_dict(
        {"posterior": {"p": draws}}, dims={"p": ["k"]}, coords={"k": ["c", "a", "b"]}
    )
    assert (
        assert_posterior(
            tree, model="dirichlet-multinomial", counts={"a": 1, "b": 3, "c": 8}, alpha=1e-5
        ).check
        == "pass"
    )


def test_it_says_when_the_data_hide_a_wrong_prior():
    draws = {"p": np.random.default_rng(0).beta(3000, 7000, (4, 1000))}
    result = assert_posterior(draws, model="beta-bernoulli", counts={1: 3000, 0: 7000}, alpha=1e-5)
    assert set(result.blind_spots) == {"a wrong prior", "a lost Jacobian"}
    assert result.blind_spots["a lost Jacobian"] == pytest.approx(
        0.4 / 10_000 / np.sqrt(0.21 / 10_000), rel=0.15
    )


def test_assert_posterior_raises_with_the_reason():
    draws = np.random.default_rng(0).beta(5, 8, (4, 1000))
    with pytest.raises(AssertionError, match="p is shifted by"):
        assert_posterior(draws, model="beta-bernoulli", counts={1: 3, 0: 7})


def test_diagnose_gives_the_very_draws_that_were_scored(cli):
    results = study(methods=["mcmc"], replicates=3)
    scored = results.fits().set_index(["n", "replicate"])["estimate:mean"]
    for replicate in (0, 2):
        diagnosis = workbench.diagnose("out", 20, replicate)
        assert diagnosis.summary["mean"]["mean"] == pytest.approx(scored[20, replicate], rel=1e-12)
        assert [plot.stem.rpartition("-")[2] for plot in diagnosis.plots] == [
            "trace",
            "rank",
            "ess",
            "energy",
        ]
    tail = results.fits().set_index(["n", "replicate"])["ess_tail:mean"][20, 2]
    assert diagnosis.summary["ess_tail"]["mean"] == pytest.approx(tail)
    alone = workbench.diagnose("out", 20, 2, alone=True)
    assert "a new fit" in repr(alone)
    assert 0 < abs(alone.summary["mean"]["mean"] - scored[20, 2]) < 0.1
    assert workbench.diagnose("out").fits.r_hat.is_monotonic_decreasing
    assert "sizes: 5, 20" in cli("diagnose", "out", "--n", "7").err
    assert "0 to 2" in cli("diagnose", "out", "--n", "5", "--replicate", "3").err


def test_a_results_folder_never_runs_the_code_that_it_names(tmp_path):
    source = (
        "from workbench.models.gaussian import Gaussian\nopen('ran', 'w').close()\nclass "
        "Mine(Gaussian): pass\n"
    )
    write("mine.py", source)
    workbench.run(
        config(model={"family": "mine.py:Mine"}, methods=["mcmc"], replicates=2, sizes=[9]),
        "out",
        report=False,
    )
    (tmp_path / "ran").unlink()
    workbench.report("out")
    workbench.diagnose("out")
    for trace in tmp_path.glob("out/traces/*-r1.nc"):
        trace.unlink()
    with pytest.raises(workbench.InputError, match="--model"):
        workbench.diagnose("out", 9, 1)
    assert not (tmp_path / "ran").exists()
    assert "very draws" in repr(workbench.diagnose("out", 9, 1, model="mine.py:Mine"))
