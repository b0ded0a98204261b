"""Plain PyMC models: calibration beside hand-written BlackJAX, and one fit beside `pm.sample`."""

from collections.abc import Iterator

import numpy as np
import polars as pl
import tomli_w

import workbench

from .peers.blackjax_calibration import ROWS, SCHOOL_SDS
from .timing import ROOT, SCRATCH, command, peer, ratio, shown, timed

SIMULATIONS = 1000
WORKLOADS = {
    "logistic": {
        "sizes": [ROWS],
        "design": {
            "x": {"scipy": "norm", "loc": 3, "scale": 1},
            "w": {"scipy": "norm", "loc": 2, "scale": 0.8},
        },
    },
    "schools": {"sizes": [8], "design": {"sigma": SCHOOL_SDS}},
}


def _model(name: str) -> str:
    return f"{ROOT}/benchmarks/plain_models.py:{name}"


def _calibration(name: str) -> tuple[str, ...]:
    config, out = SCRATCH / f"{name}.toml", SCRATCH / name
    table = {"kind": "calibration", "model": {"family": _model(name)}, **WORKLOADS[name]}
    config.write_text(tomli_w.dumps(table))
    words = "run", str(config), "--no-report", "--overwrite", "--out", str(out), "--set"
    command(*words, "replicates=2", runs=1)  # fills the compiler's disk cache
    ours = command(*words, f"replicates={SIMULATIONS}").seconds
    ess = workbench.load(out).fits().filter(like="ess_tail").min(axis=1).median()
    theirs = peer("blackjax_calibration", name, SIMULATIONS)
    return (
        f"Calibration, {name}: {SIMULATIONS:,} fits, tail ESS {ess:,.0f}",
        shown(ours),
        f"BlackJAX, tail ESS {float(theirs.output):,.0f}",
        shown(theirs.seconds),
        ratio(ours, theirs.seconds),
    )


def plain() -> Iterator[tuple[str, ...]]:
    yield from map(_calibration, WORKLOADS)
    rng = np.random.default_rng(0)
    x, w = rng.normal(3, 1, ROWS), rng.normal(2, 0.8, ROWS)
    for name, columns in [
        ("logistic", {"x": x, "w": w, "y": 1 * (rng.logistic(0.3 * x - 0.4 * w) > 0)}),
        ("schools", {"y": rng.normal(5, SCHOOL_SDS), "sigma": SCHOOL_SDS}),
    ]:
        pl.DataFrame(columns).write_csv(file := str(SCRATCH / f"{name}.csv"))
        runs = [
            ("-m", "workbench", "fit", file, "--model", _model(name)),
            ("-m", "benchmarks.plain_models", name, file),
        ]
        for each in runs:
            timed(*each, runs=1)  # fills its compiler's disk cache
        ours, theirs = (timed(*each).seconds for each in runs)
        yield f"`fit`, {name}", shown(ours), "`pm.sample`", shown(theirs), ratio(ours, theirs)
