"""Arithmetic on chains of draws that the diagnostics and the sampler check share."""

import numpy as np

from .records import Array


def mean_autocovariance(chains: Array) -> Array:
    """At every lag, averaged over the chains, for an array of shape (..., chains, draws)."""
    from scipy import fft

    count, draws = chains.shape[-2:]
    length = fft.next_fast_len(2 * draws, real=True)
    spectrum = fft.rfft(chains - chains.sum(axis=-1, keepdims=True) / draws, length)
    power = (spectrum.real**2 + spectrum.imag**2).sum(axis=-2)
    return np.asarray(fft.irfft(power, length)[..., :draws], float) / (count * draws)
