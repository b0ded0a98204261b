"""Whether counts, or batches of trials, vary more than one shared rate allows."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from workbench.core import Array


@dataclass(frozen=True)
class Dispersion:
    inflation: float
    """The real variance of the estimated rate, over the model's."""
    p_value: float


def of_counts(counts: Array, weights: Array) -> Dispersion:
    n = weights.sum()
    mean = weights @ counts / n
    gaps = counts - mean
    return Dispersion(weights @ gaps**2 / (n - 1) / mean, _p_value(gaps, mean, 0, 0, weights))


def of_exposed(counts: Array, means: Array, weights: Array) -> Dispersion:
    """For counts with fitted means of their own. Were the rows' rates to vary, each variance would
    be mean + excess × mean². Rows that expect few events weigh little in `excess`."""
    gaps, total, scale = counts - means, weights @ means, weights / (means + 1)
    own_share = 1 - means / total
    excess = scale @ (gaps**2 - counts * own_share) / (scale @ (means**2 * own_share))
    return Dispersion(
        1 + excess * (weights @ means**2) / total, _p_value(gaps, means, 0, 0, weights)
    )


def of_batches(successes: Array, trials: Array) -> Dispersion:
    successes, trials = successes[trials > 0], trials[trials > 0]
    total = trials.sum()
    rate = successes.sum() / total
    gaps, variances = successes - trials * rate, trials * rate * (1 - rate)
    # The moment estimate of the correlation between two trials of one batch.
    excess = (gaps**2 / variances).sum() - (len(trials) - 1)
    correlation = np.minimum(excess / ((trials - 1) @ (1 - trials / total)), 1)
    return Dispersion(
        1 + correlation * (trials @ trials / total - 1),
        _p_value(gaps, variances, rate, 1 / trials, np.ones(len(trials))),
    )


def _p_value(
    gaps: Array, variances: Array | float, rate: float, per_trial: Array | float, weights: Array
) -> float:
    """For binomial counts, of which Poisson ones are the limit as `rate` and `per_trial` go to 0.

    Each count's term is its second orthogonal polynomial, which an error in the rate hardly
    moves. Their sum is held to the gamma law with its first three moments, since the usual χ²
    fails where events are rare.
    """
    lean, scale = 1 - 2 * rate, 1 / (variances + 1)
    second = 2 * variances**2 * (1 - per_trial)
    third = second * (4 * variances * (1 - 2 * per_trial) + 2 * lean**2)
    terms = scale * (gaps**2 - lean * gaps - variances)
    total = weights @ terms - np.max(scale)  # less half of the largest step that it can take
    variance = (weights * scale**2 * second).sum()
    skew = np.maximum((weights * scale**3 * third).sum() / variance**1.5, 1e-3)
    shape = 4 / skew**2
    return float(special.gammaincc(shape, np.maximum(shape + total * np.sqrt(shape / variance), 0)))
