"""How often the sampler check fails right and broken samplers. `python -m benchmarks.check_rates`

Draws are AR(1) chains of a chosen ESS, mapped to the exact posterior of a Gaussian at n = 30.
"""

from collections.abc import Callable

import numpy as np
from scipy import signal, special, stats

from workbench.core import Array
from workbench.core.arrays.chains import Chains
from workbench.core.arrays.records import repeat
from workbench.models.gaussian import Gaussian
from workbench.verdicts.sampler.check import check_chains
from workbench.verdicts.sampler.check_outcome import Check

FAMILY = Gaussian()
SCORES = np.linspace(-8, 8, 4001)
SHAPES: dict[str, Callable[[Array], Array]] = {
    "two values": np.sign,
    "uniform": lambda z: (special.ndtr(z) - 0.5) * 12**0.5,
    "Laplace": lambda z: -np.sign(z) * np.log(2 * special.ndtr(-np.abs(z))) / 2**0.5,
    "a skewness of 0.6": lambda z: (z + 0.1 * (z**2 - 1)) / 1.02**0.5,
    "1% cut from each tail": lambda z: special.ndtri(0.01 + 0.98 * special.ndtr(z)) / 0.9346,
}
"""Each turns standard normal draws into others with the same mean and variance."""


def autocorrelated(rng: np.random.Generator, fits: int, ess: float) -> Array:
    """Standard normal chains of shape (4, 1000, fits) with this ESS."""
    memory = (4000 - ess) / (4000 + ess)
    noise = rng.normal(size=(4, 1000, fits))
    noise[:, 1:] *= np.sqrt(1 - memory**2)
    return signal.lfilter([1], [1, -memory], noise, axis=1)


def checked(
    fits: int,
    ess: float = 1600,
    n: int = 30,
    shift: float = 0,
    spread: float = 1,
    independent: bool = False,
    shape: str | None = None,
    alpha: float = 0.002,
    seed: int = 1,
) -> Check:
    """`shift` and `spread` spoil the mean's draws, and `independent` cuts their tie to the
    variance. `shape` spoils the variance's normal scores."""
    rng, keys = np.random.default_rng(seed), {"mean": 3, "kappa": n, "alpha": n / 2, "beta": 2 * n}
    quantiles = stats.invgamma(n / 2, scale=2 * n).isf(stats.norm.sf(SCORES))
    scores = autocorrelated(rng, fits, ess)
    scores = SHAPES[shape](scores) if shape else scores
    variance = np.exp(np.interp(scores, SCORES, np.log(quantiles)))
    scale_from = rng.permuted(variance, axis=1) if independent else variance
    mean = 3 + autocorrelated(rng, fits, ess) * np.sqrt(scale_from / n) * spread
    if shift:
        mean += shift * stats.t(n, scale=2 / np.sqrt(n)).std()
    chains = Chains.from_values(
        FAMILY.parameters, FAMILY.derive({"mean": mean, "variance": variance})
    )
    return check_chains(chains, repeat(FAMILY.read_prior(keys), fits), alpha)


if __name__ == "__main__":
    print("| Sampler | ESS | Fits | Fail | Inconclusive |\n| --- | ---: | ---: | ---: | ---: |")
    for title, ess, rounds, fault in [
        ("right", 1600, 40, {}),
        ("right", 400, 10, {}),
        ("right", 40, 10, {}),
        ("shifted by 0.15 sd", 1600, 4, {"shift": 0.15}),
        ("shifted by 0.15 sd", 400, 4, {"shift": 0.15}),
        ("15% too wide", 1600, 4, {"spread": 1.15}),
        ("15% too narrow", 1600, 4, {"spread": 0.85}),
        ("right marginals, independent", 1600, 4, {"independent": True}),
        *((f"right mean and spread, {shape}", 1600, 2, {"shape": shape}) for shape in SHAPES),
    ]:
        checks = [checked(500, ess, seed=seed, **fault) for seed in range(rounds)]
        failed, passed = np.mean([[check.failed, check.passed] for check in checks], axis=(0, 2))
        print(
            f"| {title} | {ess:,} | {500 * rounds:,} | {failed:.2%} | "
            f"{abs(1 - failed - passed):.2%} |"
        )
