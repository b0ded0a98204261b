"""Studies and start-up, as whole processes."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from . import in_process
from .timing import SCRATCH, Timing, command, peer, ratio, shown, timed

type Rows = Iterator[tuple[str, ...]]

PRIOR = "mean=0,kappa=1,alpha=2,beta=2"
STUDIES = {
    "gaussian": ("gaussian",),
    "bernoulli": ("beta-bernoulli",),
    "six": ("dirichlet-multinomial",),
    "hundred": ("dirichlet-multinomial", "--set", f"truth.p={[0.01] * 100}"),
}


def study(name: str, replicates: int, *changes: str) -> Timing:
    settings = [
        part for change in (f"replicates={replicates}", *changes) for part in ("--set", change)
    ]
    return command(
        "run",
        *STUDIES[name],
        *settings,
        "--no-report",
        "--overwrite",
        "--out",
        f"{SCRATCH}/out",
    )


def faster(work: str, ours: float, against: str, theirs: float) -> tuple[str, str, str, str, str]:
    return work, shown(ours), against, shown(theirs), ratio(ours, theirs)


def within(
    work: str, ours: float, against: str, theirs: float, unit: str = "s"
) -> tuple[str, str, str, str, str]:
    return (
        work,
        f"{ours:.3g} {unit}",
        against,
        f"{theirs:.3g} {unit}",
        f"{ours / theirs:.2f}× as much",
    )


def extrapolated(timing: Timing, done: int, fits: int) -> float:
    return timing.seconds + (fits - done) * timing.each_further_fit


def column_file(rows: int) -> str:
    path = SCRATCH / f"{rows}.csv"
    pl.DataFrame({"x": np.random.default_rng(0).normal(3, 2, rows)}).write_csv(path)
    return str(path)


def standard() -> Rows:
    study("gaussian", 1)  # fills the compilers' disk caches, as the peers' first fits do for them
    peer("pymc_loops", "nutpie", "gaussian", 1)
    for replicates in (100, 500):
        work, ours = f"Gaussian, {10 * replicates:,} fits", study("gaussian", replicates).seconds
        yield faster(work, ours, "BlackJAX", peer("blackjax_map", "gaussian", replicates).seconds)
        bare = peer("blackjax_map", "gaussian", replicates, "diagnostics").seconds
        yield faster(work, ours, "BlackJAX, diagnostics only", bare)
    work, ours = "Gaussian, 1,000 fits", study("gaussian", 100).seconds
    yield faster(work, ours, "nutpie loop", peer("pymc_loops", "nutpie", "gaussian", 100).seconds)
    yield faster(
        work,
        ours,
        "`pm.sample` loop, from 10 fits",
        extrapolated(peer("pymc_loops", "sample", "gaussian", 1), 10, 1000),
    )


def discrete() -> Rows:
    for name, title, replicates in [
        ("bernoulli", "Bernoulli", 100),
        ("six", "6 categories", 100),
        ("hundred", "100 categories", 10),
    ]:
        study(name, 1, "sizes=[5]")
        fits, few = 10 * replicates, max(replicates // 20, 1)
        work, ours = f"{title}, {fits:,} fits", study(name, replicates).seconds
        yield faster(work, ours, "BlackJAX", peer("blackjax_map", name, replicates).seconds)
        loop = extrapolated(peer("pymc_loops", "nutpie", name, few), 10 * few, fits)
        yield faster(work, ours, f"nutpie loop, from {10 * few} fits", loop)


def fit() -> Rows:
    file, imports = column_file(66), timed("-c", "import scipy.stats, pandas").seconds
    words = "fit", file, "--model", "gaussian", "--prior", PRIOR
    exact = "--methods", "ml,bayes"
    yield within(
        "`fit --methods ml,bayes`",
        command(*words, *exact).seconds,
        "importing scipy.stats, pandas",
        imports,
    )
    yield within("`--help`", command("--help").seconds, "importing scipy.stats, pandas", imports)
    large, small = (
        command("fit", column_file(rows), "--model", "gaussian", *exact) for rows in (10**7, 10**6)
    )
    yield within(
        f"`fit` on 10⁷ rows, in {large.gigabytes:.2f} GB", large.seconds, "10⁶ rows", small.seconds
    )


def exact() -> Rows:
    ours = study("gaussian", 100_000, "methods=ml,bayes")
    work = f"ML and Bayes, 10⁶ fits, in {ours.gigabytes:.2f} GB"
    for against, route, replicates in [
        ("conjugate-models and `quad`, from 100 fits", "libraries", 10),
        ("a hand-tuned loop, from 20,000 fits", "tuned", 2000),
    ]:
        yield faster(
            work,
            ours.seconds,
            against,
            10**6 * peer("exact_loops", route, replicates).each_further_fit,
        )


def scale() -> Rows:
    huge, small = (
        study("gaussian", 100, f"sizes={{from=5,to={top},count=10}}") for top in (10**9, 10**3)
    )
    yield within("sizes up to 10⁹", huge.seconds, "sizes up to 10³", small.seconds)
    many, few = study("gaussian", 5000), study("gaussian", 500)
    yield within("50,000 MCMC fits", many.seconds, "5,000 fits", few.seconds)
    yield within("their peak memory", many.gigabytes, "5,000 fits", few.gigabytes, "GB")


def calls() -> Rows:
    for timings in (in_process.classifiers, in_process.learning_curve):
        yield from (faster(*timing) for timing in timings())
