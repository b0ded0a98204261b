"""Plain models in every kind of study, and as the judge of a sampler."""

import json
import threading
import time

import numpy as np
import pandas as pd
import pymc as pm
import pytest
from scipy import stats
from support import ERRORS, exact, rows, write
from written import centred, coin, gaussian, in_a_model, logistic, schools

import workbench
from workbench.core import InputError
from workbench.runner.pool import LocalPool

WEIGHTS = {"wt": {"scipy": "norm", "loc": 3, "scale": 1}}
SDS = {"sigma": [15, 10, 16, 11, 9, 11, 10, 18]}
SAMPLERS = """
import numpy as np

def right(x, prior, chains, draws, rng):
    shape = chains, draws
    return {"p": rng.beta(prior["alpha"] + x.sum(), prior["beta"] + len(x) - x.sum(), shape)}

def twice(x, prior, chains, draws, rng):
    return right(np.tile(x, 2), prior, chains, draws, rng)
"""


def run(family, out="out", **table):
    table["model"] = {"family": family} | table.get("model", {})
    return workbench.run(table, out, jobs=1, report=False)


def test_a_regression_on_a_truth_has_its_theory():
    """Flat priors and a known sd make ML unbiased, its intervals exact and its KL d / 2n."""
    results = run(
        centred,
        sizes=[6],
        replicates=150,
        methods=["ml"],
        truth={"a": 1, "b": 2},
        design={"x": {"scipy": "expon", "loc": 5}},
    )
    for measure, name, wanted in [
        ("kl", "", 2 / 12),
        ("covered", "b", 0.95),
        ("bias", "intercept", 0),
        ("covered", "intercept", 0.95),
    ]:
        found = rows(results, "ml", measure, name).loc[6]
        assert abs(found["mean"] - wanted) < ERRORS * max(found["mcse"], 0.005)


def test_three_ways_on_a_design_from_a_file_and_a_replay():
    pd.DataFrame({"weight": np.linspace(1, 5, 40)}).to_csv("cars.csv", index=False)
    design = {"wt": {"file": "cars.csv", "column": "weight"}}
    results = run(logistic, sizes=[10], replicates=6, truth={"a": 3, "b": -1}, design=design)
    assert rows(results, "mcmc", "check_failed").loc[10, "mean"] == 0
    assert 0 < rows(results, "ml", "tv_to_bayes").loc[10, "mean"] < 0.2
    kept = "".join(path.name for path in results.path.glob("traces/*"))
    replayed = workbench.diagnose("out", 10, 4 if "5" in kept else 5, model=logistic)
    assert "the very draws that were scored" in str(replayed)


def test_held_out_rows_are_scored_as_the_closed_form_scores_them():
    write("x.csv", "x\n" + "\n".join(map(str, np.random.default_rng(0).normal(size=30))))
    table = {"sizes": [3], "replicates": 4, "methods": ["ml", "bayes"], "data": {"file": "x.csv"}}
    prior = {"prior": {"mean": 1, "kappa": 0.5, "alpha": 2, "beta": 3}}
    plain, closed = run(gaussian, "a", **table), run("gaussian", "b", model=prior, **table)
    for method in ("ml", "bayes"):
        found, wanted = (rows(each, method, "log_loss").loc[3, "mean"] for each in (plain, closed))
        assert found == pytest.approx(wanted, rel=1e-3)


def test_calibration_passes_the_sampler_of_a_hierarchy():
    results = run(schools, kind="calibration", sizes=[8], replicates=40, design=SDS)
    assert rows(results, "hmc", "converged").loc[8, "mean"] > 0.9
    for name in ("mu", "tau", "z[3]"):
        rank = rows(results, "hmc", "rank", name).loc[8, "mean"]
        assert abs(rank - 0.5) < ERRORS / np.sqrt(12 * 40)


def test_calibration_catches_a_wrong_sampler():
    write("mine.py", SAMPLERS)
    results = run(
        coin,
        kind="calibration",
        sizes=[10],
        replicates=500,
        mcmc={"chains": 2, "draws": 100},
        samplers=["mine.py:right", "mine.py:twice"],
    )
    text = " ".join(str(results).split())
    assert "mine.right shows no sign of miscalibration" in text
    assert "mine.twice is not calibrated" in text


def test_quadrature_judges_draws_and_sees_a_lost_dependence():
    data, rng = [4.1, 0.3, 2.2], np.random.default_rng(0)
    prior = {"mean": 1, "kappa": 0.5, "alpha": 2, "beta": 3}
    draws = exact(data, "gaussian", prior=prior).bayes.posterior.rvs(8000, rng)
    right = {name: draws[name].reshape(4, -1) for name in ("mean", "variance")}
    assert workbench.check(right, data, gaussian).check == "pass"
    shuffled = right | {"mean": rng.permuted(right["mean"], axis=1)}
    assert "depend on one another" in workbench.check(shuffled, data, gaussian).reason


def test_a_wrong_truth_gives_the_nearest_model():
    truth = {"scipy": "laplace", "loc": 2}
    results = run(gaussian, sizes=[3], replicates=2, methods=["ml"], truth=truth)
    floor = stats.norm(0, np.sqrt(2)).entropy() - stats.laplace.entropy()
    assert results.manifest.cases[0].model_error == pytest.approx(floor, rel=0.01)


@in_a_model
def scaled(y):
    pm.Normal("y", pm.Normal("mu", y.mean()), observed=y)


@in_a_model
def squared(y):
    pm.Normal("y", pm.Normal("mu"), observed=y**2)


@pytest.mark.parametrize(
    ("family", "changes", "words"),
    [
        (logistic, {}, "does not observe wt"),
        (logistic, {"design": WEIGHTS | {"am": [0, 1]}}, "generates am"),
        (logistic, {"design": {"w": [1]}}, 'Unknown argument "w"'),
        (centred, {"design": {"x": [1, 2]}}, "the prior of a, b is flat"),
        (scaled, {}, "uses the values of y"),
        (squared, {}, "not one of its arguments"),
        (schools, {"design": SDS, "sizes": [4, 8]}, "z has more entries on more rows"),
        ("gaussian", {"design": WEIGHTS}, "for a plain PyMC model"),
    ],
)
def test_what_cannot_be_simulated_is_refused(family, changes, words):
    with pytest.raises(InputError, match=words):
        run(family, **{"kind": "calibration", "sizes": [8]} | changes)


def test_other_processes_and_an_extension_change_no_number():
    from distributed import LocalCluster

    table = {"sizes": [10], "model": {"family": logistic}, "truth": {"a": 3, "b": -1}}
    table |= {"design": WEIGHTS, "replicates": 4}
    here = workbench.run(table, "here", jobs=1, report=False)
    with LocalCluster(n_workers=1, threads_per_worker=2, dashboard_address=None) as cluster:
        options = {"scheduler": cluster.scheduler_address, "report": False}
        workbench.run(table | {"replicates": 2}, "there", **options)
        there = workbench.run(table, "there", **options)
    pd.testing.assert_frame_equal(here.fits(), there.fits(), check_exact=True)


def test_figures_show_the_replicate_whose_error_is_the_median():
    @in_a_model
    def level(y):
        pm.Normal("y", pm.Flat("mean"), 1, observed=y)

    results = run(level, sizes=[10], replicates=7, methods=["ml"], truth={"mean": 0})
    errors = results.fits().set_index("replicate")["estimate:mean"].abs()
    (case,) = json.loads((results.path / "manifest.json").read_text())["cases"]
    assert errors[case["pictured"]] == errors.median()


def test_a_model_that_works_on_its_columns_reaches_another_process(monkeypatch):
    """Its truth holds a built `pm.Model`. This process takes no task, so a worker must."""
    work = LocalPool._work

    def helpers_only(pool, *more):
        if threading.current_thread() is not threading.main_thread():
            return work(pool, *more)
        while pool._queue and not pool._error:
            time.sleep(0.05)

    table = {"sizes": [6], "replicates": 60, "methods": ["ml"], "truth": {"a": 1, "b": 2}}
    table |= {"design": {"x": [1, 2, 4]}}
    here = run(centred, "here", **table)
    monkeypatch.setattr(LocalPool, "_work", helpers_only)
    there = workbench.run(table | {"model": {"family": centred}}, "there", jobs=2, report=False)
    pd.testing.assert_frame_equal(there.summary, here.summary)
