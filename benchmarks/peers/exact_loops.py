"""ML and exact Bayes for the Gaussian study, one fit at a time, with the workbench's measures."""

import math
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import integrate, special, stats

SIZES = [5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000]
RNG = np.random.default_rng(0)
U, V = (axis.ravel() for axis in np.meshgrid(*[np.linspace(-4, 4, 16)] * 2))
WEIGHTS = special.softmax(-(U**2 + V**2) / 2)
TAILS = np.array([0.025, 0.975])


def joint_measures(
    n: int, average: float, ml: float, centre: float, kappa: float, alpha: float, beta: float
) -> Any:
    """The distance to the normal on a grid, and the posterior's spread from 64 draws."""
    errors = math.sqrt(ml / n), ml * math.sqrt(2 / n)
    mean, variance = average + errors[0] * U, np.maximum(ml + errors[1] * V, 1e-9)
    log_ratio = (
        (U**2 + V**2) / 2
        - (alpha + 1.5) * np.log(variance)
        - (beta + kappa * (mean - centre) ** 2 / 2) / variance
    )
    log_ratio += (
        alpha * math.log(beta)
        - math.lgamma(alpha)
        + math.log(math.sqrt(2 * math.pi * kappa) * errors[0] * errors[1])
    )
    ratio = np.sqrt(beta / RNG.standard_gamma(alpha, 64) / ml)
    shift = (centre - average) / math.sqrt(ml) + ratio * RNG.standard_normal(64) / math.sqrt(kappa)
    root = ratio * np.sqrt(shift**2 + 2 * (ratio**2 - 1) * np.log(ratio))
    crossings = np.array([shift + root, shift - root]) / (1 - ratio**2)
    gaps = special.ndtr(crossings) - special.ndtr((crossings - shift) / ratio)
    return 1 - WEIGHTS @ np.exp(np.minimum(log_ratio, 0)), np.abs(gaps[0] - gaps[1]).mean()


def with_libraries(n: int, average: float, scatter: float) -> Any:
    from conjugate.distributions import NormalInverseGamma
    from conjugate.models import normal

    prior = NormalInverseGamma(mu=0, nu=1, alpha=2, beta=2)
    post = normal(x_total=n * average, x2_total=scatter + n * average**2, n=n, prior=prior)
    truth, plug_in = stats.norm(3, 2), stats.norm(average, math.sqrt(scatter / n))
    scale = math.sqrt(post.beta / post.alpha / post.nu)
    bayes = stats.t(2 * post.alpha, post.mu, scale * math.sqrt(post.nu + 1))
    return (
        stats.t(n - 1, average, math.sqrt(scatter / n / (n - 1))).ppf(TAILS),
        scatter / stats.chi2(n - 1).ppf(TAILS),
        stats.t(2 * post.alpha, post.mu, scale).ppf(TAILS),
        stats.invgamma(post.alpha, scale=post.beta).ppf(TAILS),
        math.log(plug_in.std() / 2) + (4 + (3 - average) ** 2) / (2 * plug_in.var()) - 0.5,
        integrate.quad(
            lambda x: truth.pdf(x) * (truth.logpdf(x) - bayes.logpdf(x)),
            -11,
            17,
            epsabs=0,
            epsrel=1e-3,
        ),
        integrate.quad(
            lambda x: abs(plug_in.pdf(x) - bayes.pdf(x)) / 2, -17, 23, epsabs=0, epsrel=1e-3
        ),
        bayes.cdf(plug_in.interval(0.99)),
        joint_measures(n, average, scatter / n, post.mu, post.nu, post.alpha, post.beta),
    )


def hand_tuned(n: int, average: float, scatter: float) -> Any:
    kappa, alpha, ml = 1 + n, 2 + n / 2, scatter / n
    centre, beta = n * average / kappa, 2 + (scatter + n / kappa * average**2) / 2
    width = 2 * beta * (1 + 1 / kappa)
    constant = math.lgamma(alpha + 0.5) - math.lgamma(alpha) - math.log(math.pi * width) / 2
    height = 1 / math.sqrt(2 * math.pi * ml)

    def loss(x: float) -> float:
        log_truth = -((x - 3) ** 2) / 8 - 1.612085713764618
        return math.exp(log_truth) * (
            log_truth - constant + (alpha + 0.5) * math.log1p((x - centre) ** 2 / width)
        )

    def gap(x: float) -> float:
        bayes = math.exp(constant - (alpha + 0.5) * math.log1p((x - centre) ** 2 / width))
        return abs(height * math.exp(-((x - average) ** 2) / (2 * ml)) - bayes) / 2

    region = average + 2.5758 * math.sqrt(ml) * np.array([-1, 1])
    return (
        special.stdtrit([n - 1, 2 * alpha], 0.975),
        special.gammaincinv([[(n - 1) / 2], [alpha]], TAILS),
        (math.log(ml / 4) + (4 + (3 - average) ** 2) / ml - 1) / 2,
        integrate.quad(loss, -11, 17, epsabs=0, epsrel=1e-3),
        integrate.quad(gap, -17, 23, epsabs=0, epsrel=1e-3),
        special.stdtr(2 * alpha, (region - centre) / math.sqrt(width / (2 * alpha))),
        joint_measures(n, average, ml, centre, kappa, alpha, beta),
    )


def main(fit: Callable[[int, float, float], Any], replicates: int) -> None:
    fit(10, 3.0, 40.0)
    start = time.perf_counter()
    for n in SIZES * replicates:
        fit(n, RNG.normal(3, 2 / math.sqrt(n)), 4 * RNG.chisquare(n - 1))
    print("seconds for each further fit:", (time.perf_counter() - start) / replicates / len(SIZES))


if __name__ == "__main__":
    main({"libraries": with_libraries, "tuned": hand_tuned}[sys.argv[1]], int(sys.argv[2]))
