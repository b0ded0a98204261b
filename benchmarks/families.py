"""Each family's `fit` by ML and exact Bayes, beside the library call that gives ML alone."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.covariance import EmpiricalCovariance

import workbench

from .in_process import RNG, Timings, seconds

type Maker = Callable[[int], Any]

PAIRS: dict[str, tuple[Maker, str, Callable[[Any], object]]] = {
    "beta-bernoulli": (
        partial(RNG.integers, 0, 2),
        "`binomtest`",
        lambda x: stats.binomtest(x.sum(), len(x)).proportion_ci(method="wilson"),
    ),
    "dirichlet-multinomial": (
        lambda n: pd.Series(RNG.choice(list("abcdef"), n)),
        "`value_counts`",
        lambda x: x.value_counts(normalize=True),
    ),
    "gaussian": (partial(RNG.normal, 0, 1), "`bayes_mvs`", stats.bayes_mvs),
    "gamma-poisson": (partial(RNG.poisson, 4), "`mean`", np.mean),
    "gamma-exponential": (
        partial(RNG.exponential, 4),
        "`expon.fit`",
        partial(stats.expon.fit, floc=0),
    ),
    "gamma": (partial(RNG.gamma, 4, 1), "`gamma.fit`", partial(stats.gamma.fit, floc=0)),
    "multivariate-gaussian": (
        lambda n: RNG.normal(size=(n, 5)),
        "`EmpiricalCovariance`",
        EmpiricalCovariance().fit,
    ),
    "markov-chain": (
        lambda n: pd.Series(RNG.choice(list("abc"), n)),
        "`crosstab`",
        lambda x: pd.crosstab(x.shift(), x, normalize="index"),
    ),
    "polynomial": (
        lambda n: pd.DataFrame(RNG.normal(size=(n, 2)), columns=["x", "y"]),
        "`linregress`",
        lambda table: stats.linregress(table.x, table.y),
    ),
}


def each_family() -> Timings:
    for model, (make, name, theirs) in PAIRS.items():
        columns = {"x": "x", "y": "y"} if model == "polynomial" else {}
        for rows in (100, 10**6):
            data = make(rows)
            ours = partial(workbench.fit, data, model, methods="ml,bayes", **columns)
            yield f"`{model}`, {rows:,} rows", seconds(ours), name, seconds(partial(theirs, data))
