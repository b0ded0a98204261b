import inspect
import subprocess
import sys
from pathlib import Path

import pytest
from support import write
from typer.main import get_command

import workbench
from workbench.cli.main import app
from workbench.commands.inputs.catalogue import family_names

COIN = ["fit", "--model", "beta-bernoulli", "--methods", "ml,bayes"]


def test_fit_json_has_the_documented_shape(cli):
    found = cli("fit", write("x.csv", "x\n1\n2\n\n4\n"), "--model", "gaussian", "--json").json
    assert (found["model"], found["n"], found["dropped"]) == ("gaussian", 3, 1)
    assert set(found["ml"]["parameters"]["mean"]) == {"estimate", "lower", "upper"}
    assert set(found["bayes"]["parameters"]["sd"]) == {"estimate", "sd", "mode", "lower", "upper"}
    assert set(found["mcmc"]["parameters"]["sd"]) == {
        "estimate",
        "sd",
        "lower",
        "upper",
        "mcse",
        "r_hat",
        "ess_bulk",
        "ess_tail",
    }
    assert set(found["bayes"]["posterior"]) == {"mean", "kappa", "alpha", "beta"}
    assert {"agree", "total_variation", "tolerance", "n"} <= set(found["agreement"])
    assert (found["bayes"]["log_evidence"], found["mcmc"]["sampler"]) == (None, "nutpie")
    assert "reason" not in found["ml"]


@pytest.mark.parametrize("prior", ["alpha=1,2,3", "alpha=[1,2,3]", "alpha={a=1,c=3,b=2}"])
def test_a_vector_prior(cli, prior):
    ran = cli(
        "fit",
        "--model",
        "dirichlet-multinomial",
        "--counts",
        "a=1,b=0,c=5",
        "--prior",
        prior,
        "--methods",
        "bayes",
        "--json",
    )
    assert ran.json["bayes"]["posterior"] == {"alpha": [2, 2, 8]}


def test_fit_opens_with_the_answer_and_echoes_its_input(cli):
    out = cli(
        *COIN, "--counts", "female=437,male=543", "--prior", "alpha=2,beta=2", "--prior", "jeffreys"
    ).out
    assert out.startswith('The chance that the next observation is "female" is 0.446 by ML')
    assert "ML and Bayes agree at n = 980." in out
    for expected in [
        '437 successes in 980 trials, where a success is "female"',
        "Beta(alpha = 2, beta = 2)",
        "Does the prior matter?",
    ]:
        assert expected in out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--model", "gaussian"], "Give the data"),
        (["none.csv"], "cannot be read"),
        (["--counts", "yes"], "NAME=VALUE"),
        (["--counts", "yes=1,yes=2"], "twice"),
        (["--counts", "yes=-1,no=2"], "below 0"),
        (["--counts", "yes=1.5,no=2"], "whole"),
        (["--counts", "yes=0,no=0"], "no observations"),
        (["--counts", "yes=1e15,no=0"], "limit"),
        (["--counts", "yes=1", "--counts", "no=1"], "own group"),
        (["--counts", "yes=1", "--prior", "jefreys"], 'Did you mean "jeffreys"'),
        (["--counts", "yes=1", "--prior", "alpha=0,beta=1"], "above 0"),
        (["--counts", "yes=1", "--prior", "alpha=nan,beta=1"], "finite"),
        (["--counts", "yes=1", "--fix", "q=0.5"], 'Unknown parameter "q"'),
        (["--counts", "yes=1", "--level", "95"], "less than 1"),
        (["--counts", "yes=1", "--above", "1"], "--threshold"),
        (["--counts", "yes=1", "--threshold", "q=0.1"], "Unknown parameter"),
        (["--counts", "yes=1", "--threshold", "p=5"], "range"),
        (["--counts", "A:yes=1", "--counts", "B:no=1", "--baseline", "C"], "Unknown group"),
        (["--counts", "yes=1", "--model", "mine.py:Mine"], "mine.py cannot be read"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(cli, arguments, message):
    ran = cli(*(["fit"] if "--model" in arguments else COIN), *arguments)
    assert (ran.status, ran.out, ran.err.count("\n")) == (2, "", 1), ran.err
    assert message in ran.err


def test_run_sets_keys_and_keeps_results_apart_from_progress(cli):
    ran = cli(
        "run",
        "gaussian",
        "--set",
        "methods=ml,bayes",
        "--set",
        "sizes=[5,500]",
        "--set",
        "truth.mean=-7",
        "--no-report",
    )
    assert ran.out.startswith("In a typical sample of 5")
    assert "ML and Bayes agree from n = 500." in ran.out
    assert "200/200" in ran.err
    assert "mean = -7" in Path("results/gaussian/config.toml").read_text()
    assert not Path("results/gaussian/report.html").exists()


@pytest.mark.parametrize("family", family_names())
def test_new_writes_a_config_that_runs(cli, family):
    assert family in cli("list").out
    assert cli("new", "mine", "--model", family).status == 0
    small = ["--set", "replicates=2", "--set", "sizes=[30]", "--no-report", "--jobs", "1"]
    assert cli("run", "mine.toml", *small).status == 0
    assert cli("new", "mine", "--model", family).status == 2


def test_help_loads_no_numerical_library():
    ran = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "workbench", "--help"],
        capture_output=True,
        text=True,
    )
    assert "diagnose" in ran.stdout
    assert "numpy" not in ran.stderr


@pytest.mark.parametrize("command", get_command(app).commands.values(), ids=lambda c: c.name)
def test_the_help_gives_the_python_functions_own_defaults(command):
    function = inspect.signature(getattr(workbench, command.name)).parameters
    for option in command.params:
        if option.name not in ("as_json", "no_report"):
            default = function[option.name].default
            assert option.default == default or option.default is None, option.name


def test_a_plain_fit_loads_nothing_that_draws_stores_or_samples():
    command = [
        "fit",
        write("x.csv", "x\n1\n2\n4\n"),
        "--model",
        "gaussian",
        "--methods",
        "ml,bayes",
    ]
    ran = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "workbench", *command],
        capture_output=True,
        text=True,
    )
    assert "ML and Bayes do not agree" in ran.stdout
    ours = [f"workbench.{name}" for name in ("studies", "views", "reporting", "store.folder")]
    others = ["scipy.stats", "scipy.optimize", "matplotlib", "pymc", "jinja2", "pandas"]
    assert not {line.split()[-1] for line in ran.stderr.splitlines()} & {*ours, *others}
