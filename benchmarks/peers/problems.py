"""The studies' data and measures, which the MCMC peers share.

Peers get ArviZ's diagnostics, the marginal check and the predictive distances. They are spared the
workbench's dependence tests, agreement verdict, distance to the normal, traces and summary.
"""

import numpy as np
from arviz_stats.base import array_stats
from numpy.typing import NDArray
from scipy import special

type Array = NDArray[np.float64]

SIZES = np.array([5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000])
CHAINS, DRAWS, TUNE = 4, 1000, 400
TRUTHS = {
    "bernoulli": [0.7, 0.3],
    "six": [0.3, 0.25, 0.2, 0.12, 0.08, 0.05],
    "hundred": [0.01] * 100,
}


def simulate(study: str, replicates: int, seed: int) -> Array:
    """One row of statistics a fit: n, mean and scatter, or the counts."""
    rng = np.random.default_rng(seed)
    if study == "gaussian":
        x = rng.normal(3, 2, (replicates, SIZES[-1]))
        rows = [[np.full(replicates, n), x[:, :n].mean(1), n * x[:, :n].var(1)] for n in SIZES]
        return np.concatenate(rows, axis=1).T
    steps = rng.multinomial(np.diff(SIZES, prepend=0)[:, None], TRUTHS[study], (10, replicates))
    return steps.cumsum(axis=0).reshape(-1, len(TRUTHS[study])).astype(float)


def diagnose(draws: Array) -> list[Array]:
    """Of shape (parameters, chains, draws)."""
    return [
        array_stats.rhat(draws),
        array_stats.ess(draws),
        array_stats.ess(draws, method="tail", prob=0.05),
        array_stats.mcse(draws),
    ]


def summarise(draws: Array) -> list[Array]:
    ends = np.quantile(draws, [0.025, 0.975], axis=(1, 2))
    return [draws.mean(axis=(1, 2)), ends, *diagnose(draws)]


def passes_check(places: Array) -> bool:
    """From each draw's place in its exact marginal."""
    z, count = special.ndtri(places), CHAINS * DRAWS
    np.abs(np.sort(places.reshape(-1, count)) - np.arange(count) / count).max()
    shift = z.mean(axis=(1, 2)) * np.sqrt(array_stats.ess(z, method="mean"))
    spread = ((z**2).mean(axis=(1, 2)) - 1) * np.sqrt(array_stats.ess(z**2, method="mean") / 2)
    return bool(np.abs([shift, spread]).max() < -special.ndtri(0.002 / 4 / len(z)))


def score_gaussian(statistics: Array, mean: Array, variance: Array) -> bool:
    n, average, scatter = statistics
    kappa, alpha = 1 + n, 2 + n / 2
    centre, beta = n * average / kappa, 2 + (scatter + n / kappa * average**2) / 2
    summarise(np.array([mean, variance, np.sqrt(variance)]))

    x, step = np.linspace(-11, 17, 57, retstep=True)
    sd, scale = np.sqrt(variance.ravel()), np.sqrt(beta / alpha * (1 + 1 / kappa))
    drawn = np.exp(-0.5 * ((x[:, None] - mean.ravel()) / sd) ** 2) @ (1 / sd) / sd.size / 2.5066283
    kernel = (1 + ((x - centre) / scale) ** 2 / (2 * alpha)) ** -(alpha + 0.5)
    exact = kernel / (scale * np.sqrt(2 * alpha) * special.beta(0.5, alpha))
    truth = np.exp(-((x - 3) ** 2) / 8) / 5.0132565
    (
        special.rel_entr(truth, [drawn, exact]).sum(axis=1) * step,
        np.abs(drawn - exact).sum() * step / 2,
    )

    t = (mean - centre) / np.sqrt(beta / alpha / kappa)
    return passes_check(
        np.array([special.stdtr(2 * alpha, t), special.gammaincc(alpha, beta / variance)])
    )


def score_counts(study: str, counts: Array, p: Array) -> bool:
    """`p` has the shape (categories, chains, draws)."""
    alpha = counts + 1
    drawn, exact = p.mean(axis=(1, 2)), alpha / alpha.sum()
    special.rel_entr(TRUTHS[study], [drawn, exact]).sum(axis=1), np.abs(drawn - exact).sum() / 2
    shown = slice(1, None) if study == "bernoulli" else slice(None)
    summarise(p[shown])
    a = alpha[shown, None, None]
    return passes_check(special.betainc(a, alpha.sum() - a, p[shown]))
