"""Each job as a user of SciPy, scikit-learn or ArviZ would write it, importing only what it needs.

A family's function gives the ML estimate and its interval, and the posterior's where that takes a
line or two. None gives a verdict, a projection or a test of misfit.
"""

import logging
import sys
import warnings
from typing import Any

import numpy as np
import pandas as pd

STARTS = 10

logging.getLogger("hmmlearn").setLevel(logging.ERROR)
warnings.filterwarnings("ignore", category=FutureWarning)


def beta_bernoulli(table: pd.DataFrame) -> Any:
    from scipy import stats

    k, n = int(table.x.sum()), len(table)
    posterior = stats.beta(1 + k, 1 + n - k)
    wilson = stats.binomtest(k, n).proportion_ci(method="wilson")
    return wilson, posterior.mean(), posterior.interval(0.95)


def _shares(counts: Any) -> Any:
    from scipy import stats

    totals = counts.sum(axis=-1, keepdims=True)
    posterior = stats.beta(1 + counts, totals + counts.shape[-1] - 1 - counts)
    exact = (
        stats.beta.ppf(0.025, counts, totals - counts + 1),
        stats.beta.isf(0.025, counts + 1, totals - counts),
    )
    return counts / totals, exact, posterior.mean(), posterior.interval(0.95)


def dirichlet_multinomial(table: pd.DataFrame) -> Any:
    return _shares(table.x.value_counts().to_numpy())


def markov_chain(table: pd.DataFrame) -> Any:
    return _shares(pd.crosstab(table.x.shift(), table.x).to_numpy())


def gaussian(table: pd.DataFrame) -> Any:
    from scipy import stats

    return stats.norm.fit(table.x), stats.bayes_mvs(table.x, 0.95)


def _rate(events: float, exposure: float, prior_shape: float) -> Any:
    from scipy import stats

    posterior = stats.gamma(events + prior_shape, scale=1 / exposure)
    exact = stats.gamma.interval(0.95, events, scale=1 / exposure)
    return events / exposure, exact, posterior.mean(), posterior.interval(0.95)


def gamma_poisson(table: pd.DataFrame) -> Any:
    return _rate(table.x.sum(), len(table), 0.5)


def gamma_exponential(table: pd.DataFrame) -> Any:
    return _rate(len(table), table.x.sum(), 0)


def gamma(table: pd.DataFrame) -> Any:
    """The ML estimate alone: SciPy has no posterior to offer."""
    from scipy import stats

    return stats.gamma.fit(table.x, floc=0)


def multivariate_gaussian(table: pd.DataFrame) -> Any:
    """The covariance's intervals come from 4,000 posterior draws."""
    from scipy import stats

    (n, size), covariance = table.shape, table.cov(ddof=0).to_numpy()
    draws = stats.invwishart(n + size + 2, n * covariance + np.diag(np.diag(covariance))).rvs(4000)
    means = stats.t.interval(0.95, n - 1, table.mean(), np.sqrt(np.diag(covariance) / (n - 1)))
    return means, covariance, np.quantile(draws, [0.025, 0.975], axis=0)


def polynomial(table: pd.DataFrame) -> Any:
    """Least squares alone."""
    from scipy import stats

    line = stats.linregress(table.x, table.y)
    errors = [line.intercept_stderr, line.stderr]
    return stats.t.interval(0.95, len(table) - 2, [line.intercept, line.slope], errors)


def gaussian_mixture(table: pd.DataFrame) -> Any:
    from sklearn.mixture import GaussianMixture

    return GaussianMixture(2, n_init=STARTS, tol=1e-8, max_iter=5000).fit(table).means_


def hidden_markov(table: pd.DataFrame) -> Any:
    from hmmlearn.hmm import GaussianHMM

    chains = (
        GaussianHMM(2, n_iter=5000, tol=1e-8 * len(table), random_state=seed)
        for seed in range(STARTS)
    )
    return [chain.fit(table).means_ for chain in chains]


def parzen(table: pd.DataFrame, points: Any = (0,)) -> Any:
    from scipy import stats

    return stats.gaussian_kde(table.x)(points)


def nearest_neighbors(table: pd.DataFrame, points: Any = (0,)) -> Any:
    from scipy.spatial import KDTree

    return KDTree(table).query(np.reshape(points, (-1, 1)), [round(len(table) ** 0.5)])


def histogram(table: pd.DataFrame, points: Any = (0,)) -> Any:
    from scipy import stats

    return stats.rv_histogram(np.histogram(table.x, "scott"), density=False).pdf(points)


def gof(table: pd.DataFrame) -> Any:
    from scipy import stats

    return [
        stats.goodness_of_fit(
            law, table.x, known_params=known, statistic="ks", n_mc_samples=1999
        ).pvalue
        for law, known in [(stats.norm, {}), (stats.gamma, {"loc": 0})]
    ]


def classify(table: pd.DataFrame) -> Any:
    """The plug-in classifier alone."""
    from sklearn import metrics
    from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
    from sklearn.model_selection import cross_val_predict

    x, y = table.drop(columns="kind"), table.kind.astype("category").cat.codes
    chances = cross_val_predict(
        QuadraticDiscriminantAnalysis(), x, y, cv=10, method="predict_proba"
    )
    return metrics.confusion_matrix(y, chances.argmax(axis=1)), metrics.log_loss(y, chances)


def check(table: pd.DataFrame) -> Any:
    """ArviZ's ESS, and a Kolmogorov–Smirnov test on draws thinned to it."""
    from arviz_stats.base import array_stats
    from scipy import stats

    draws = table.p.to_numpy().reshape(table.chain.nunique(), -1)
    step = int(np.ceil(draws.size / array_stats.ess(draws)))
    return stats.kstest(draws[:, ::step].ravel(), stats.beta(4, 8).cdf).pvalue


def diagnose(path: str) -> Any:
    import io

    import arviz as az

    trace = az.from_netcdf(path)
    for plot in (az.plot_trace, az.plot_rank, az.plot_ess_evolution, az.plot_energy):
        plot(trace, backend="matplotlib").viz["figure"].item().savefig(io.BytesIO(), dpi=130)
    return az.summary(trace)


if __name__ == "__main__":
    job, file = sys.argv[1:]
    print(globals()[job.replace("-", "_")](pd.read_csv(file) if file.endswith(".csv") else file))
