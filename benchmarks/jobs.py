"""Every family and command, from the shell and from Python, beside the usual tool for the job."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import polars as pl

import workbench

from .peers import libraries
from .timing import SCRATCH, command, peer, ratio, seconds, shown

type Rows = Iterator[tuple[str, ...]]

RNG = np.random.default_rng(2027)
WARM_UP, SMALL, LARGE = 151, 150, 10**6
POINTS = np.linspace(-4, 4, 1000)
HEADER = "Work", "Against", "Shell", "Its script", "Ratio", "Python", "Its call", "Ratio"


def column(draw: Callable[[int], Any]) -> Callable[[int], pd.DataFrame]:
    return lambda n: pd.DataFrame({"x": draw(n)})


def normals(*names: str) -> Callable[[int], pd.DataFrame]:
    return lambda n: pd.DataFrame(RNG.normal(size=(n, len(names))), columns=list(names))


def regimes(n: int) -> Any:
    return RNG.normal(size=n) + 3 * (np.cumsum(RNG.random(n) < 0.1) % 2)


def classes(n: int) -> pd.DataFrame:
    kinds = RNG.integers(3, size=n)
    return normals(*"abcdefgh")(n).add(kinds, axis=0).assign(kind=np.take(list("xyz"), kinds))


@dataclass(frozen=True)
class Job:
    table: Callable[[int], pd.DataFrame]
    against: str = "SciPy"
    methods: str = "ml,bayes"
    large: int = LARGE
    reading: dict[str, str] = field(default_factory=dict)
    options: dict[str, str] = field(default_factory=dict)

    def arguments(self) -> list[str]:
        flags = [f"--{key}={value}" for key, value in self.reading.items()]
        return flags + [f"--option={key}={value}" for key, value in self.options.items()]


LABELS = {"column": "x"}
FAMILIES = {
    "beta-bernoulli": Job(column(partial(RNG.integers, 0, 2))),
    "dirichlet-multinomial": Job(column(partial(RNG.choice, list("abcdefg"))), reading=LABELS),
    "gaussian": Job(normals("x")),
    "gamma-poisson": Job(column(partial(RNG.poisson, 4))),
    "gamma-exponential": Job(column(partial(RNG.exponential, 4))),
    "gamma": Job(column(partial(RNG.gamma, 4, 1)), methods="ml"),
    "multivariate-gaussian": Job(normals(*"xyzw")),
    "markov-chain": Job(column(partial(RNG.choice, list("abcd"))), reading=LABELS),
    "polynomial": Job(normals("x", "y"), methods="ml", reading={"x": "x", "y": "y"}),
    "gaussian-mixture": Job(column(regimes), "scikit-learn", "ml", 10**5),
    "hidden-markov": Job(column(regimes), "hmmlearn", "ml", 10**5),
    "parzen": Job(normals("x"), methods="density", large=10**5, options={"width": "scott"}),
    "nearest-neighbors": Job(normals("x"), methods="density"),
    "histogram": Job(normals("x"), methods="density"),
}


def saved(table: pd.DataFrame, name: str) -> str:
    path = SCRATCH / f"{name}-{len(table)}.csv"
    pl.from_pandas(table).write_csv(path)
    return str(path)


def compared(ours: float, theirs: float) -> tuple[str, str, str]:
    return shown(ours), shown(theirs), ratio(ours, theirs)


def both_ways(job: str, table: pd.DataFrame, words: list[str], call: Any, **more: Any) -> Any:
    """`words` is the command, whose file goes after its first."""
    file, theirs = saved(table, job), getattr(libraries, job.replace("-", "_"))
    shell = command(words[0], file, *words[1:]).seconds, peer("libraries", job, file).seconds
    python = seconds(partial(call, table)), seconds(partial(theirs, table, **more))
    return *compared(*shell), *compared(*python)


def _fit(model: str, job: Job, table: pd.DataFrame) -> None:
    result = workbench.fit(table, model, methods=job.methods, options=job.options, **job.reading)
    if result.density:
        result.density.predictive.pdf(POINTS)


def families() -> Rows:
    for model, job in FAMILIES.items():
        words = ["fit", "--model", model, "--methods", job.methods, *job.arguments()]
        more = {"points": POINTS} if job.methods == "density" else {}
        for rows in (SMALL, job.large):
            times = both_ways(model, job.table(rows), words, partial(_fit, model, job), **more)
            yield (
                f"`{model}`{', ML' if job.methods == 'ml' else ''}, {rows:,} rows",
                job.against,
                *times,
            )


def sampling() -> Rows:
    """All three ways, against MCMC alone. Each is run once first, to fill its compiler's cache."""
    for model, job in FAMILIES.items():
        if job.methods == "density":
            continue
        words = "--model", model, *job.arguments()
        for rows in (WARM_UP, SMALL, 3000):
            file = saved(table := job.table(rows), model)
            runs = 1 if rows > SMALL else 3
            ours = command("fit", file, *words, runs=runs).seconds
            shell = shown(ours), "", ""
            if model != "hidden-markov":  # PyMC has no way of its own to sum the states out
                shell = compared(ours, peer("pymc_scripts", model, file, runs=1).seconds)
            if rows != WARM_UP:
                python = seconds(partial(workbench.fit, table, model, **job.reading), repeats=1)
                work = f"`{model}`, {rows:,} rows"
                yield work, "PyMC" if shell[1] else "", *shell, shown(python), "", ""


def commands() -> Rows:
    for rows in (SMALL, 20_000):
        words = ["gof", "--model", "gaussian", "--model", "gamma"]
        call = partial(workbench.gof, model=["gaussian", "gamma"])
        table = FAMILIES["gamma"].table(rows)
        yield f"`gof`, {rows:,} rows", "SciPy", *both_ways("gof", table, words, call)

    for rows in (SMALL, LARGE):
        table = classes(rows)
        words = ["classify", "--label", "kind", "--model", "gaussian"]
        call = partial(workbench.classify, label="kind", model="gaussian")
        times = both_ways("classify", table, words, call)
        yield f"`classify`, {rows:,} × 8", "scikit-learn, ML only", *times

    for draws in (4000, 400_000):
        table = pd.DataFrame({"chain": np.arange(draws) * 4 // draws, "p": RNG.beta(4, 8, draws)})
        words = ["check", "--model", "beta-bernoulli", "--counts", "yes=3,no=7"]
        call = partial(workbench.check, model="beta-bernoulli", counts={"yes": 3, "no": 7})
        yield (
            f"`check`, {draws:,} draws",
            "ArviZ and SciPy",
            *both_ways("check", table, words, call),
        )

    def alone(work: str, words: list[str], call: Callable[[], object]) -> tuple[str, ...]:
        return work, "", shown(command(*words).seconds), "", "", shown(seconds(call)), "", ""

    for replicates in (5, 1000):
        folder = str(SCRATCH / f"run-{replicates}")
        workbench.run("gaussian", folder, set={"replicates": replicates}, report=False)
        for name in ("report", "diagnose"):
            call = partial(getattr(workbench, name), folder)
            yield alone(f"`{name}`, {10 * replicates:,} fits", [name, folder], call)
    trace = f"{folder}/traces/case0-mcmc-n20.nc"
    shell = (
        command("diagnose", folder, "--n", "20").seconds,
        peer("libraries", "diagnose", trace).seconds,
    )
    python = (
        seconds(partial(workbench.diagnose, folder, 20)),
        seconds(partial(libraries.diagnose, trace)),
    )
    yield "`diagnose`, one fit's plots", "ArviZ", *compared(*shell), *compared(*python)

    yield alone("`list`", ["list"], workbench.list_available)
    names = (SCRATCH / f"new-{number}" for number in range(10**6))
    shell_new = command("new", str(next(names)), "--model", "gaussian", runs=1).seconds
    python_new = seconds(lambda: workbench.new(next(names), "gaussian"))
    yield "`new`", "", shown(shell_new), "", "", shown(python_new), "", ""
