"""A saved draw stands for every number that rounds to it."""

import numpy as np

from workbench.core import Array, Univariate, quietly

MOST_DIGITS = 15
TAIL_CELLS = 10
type Cells = tuple[Array, Array]
"""For each draw, the least and the greatest number that it may stand for."""


@quietly
def float_cells(draws: Array) -> Cells:
    gap = np.maximum(np.abs(np.spacing(draws)), np.finfo(float).tiny)
    return draws - gap, draws + gap


@quietly
def saved_cells(draws: Array, bounds: tuple[float, float]) -> Cells | None:
    """Where all draws have few significant digits or decimals, or fit single precision."""
    size = np.abs(draws)
    inward, outward = _decimal_steps(size)
    if np.ptp(draws) == 0:
        # One value shows no precision. At a bound it is what any rounding makes of a rare event;
        # elsewhere it is a sampler that is stuck, unless six digits cannot show it moving.
        inward = outward = (
            np.ones(size.shape) if draws[0] in bounds else np.minimum(outward, size / 1e5)
        )
    single = size.astype(np.float32)
    # Single precision is written in full, or with the 8 or 9 digits that tell its values apart.
    if (np.abs(single - size) <= outward / 2).all() or (
        outward.any() and (single.astype(str).astype(float) == size).all()
    ):
        inward = np.maximum(inward, single - np.nextafter(single, np.float32(0)))
        outward = np.maximum(outward, np.spacing(single))
    if not outward.any():
        return None
    down, up = np.where(draws > 0, inward, outward), np.where(draws < 0, inward, outward)
    least, greatest = float_cells(draws)
    low, high = np.minimum(draws - down / 2, least), np.maximum(draws + up / 2, greatest)
    return low.clip(*bounds), high.clip(*bounds)


def _decimal_steps(size: Array) -> tuple[Array, Array]:
    """To the next number that could have been written, toward zero and away from it."""
    plain = (size > 1e-290) & np.isfinite(size)
    first = np.floor(np.log10(size[plain]))
    digits = np.zeros(len(first))
    for count in range(MOST_DIGITS, 0, -1):
        whole = size[plain] * 10 ** (count - 1 - first)
        digits[np.abs(whole - np.rint(whole)) <= 4e-16 * whole] = count
        if not (len(digits) and digits.all()):
            return np.zeros(size.shape), np.zeros(size.shape)
    last_decimal = 10 ** (first - digits + 1).min()
    last_decimal *= last_decimal > 1e-100  # no format has so many; such zeros are underflow
    last_digit = np.zeros(size.shape)
    last_digit[plain] = 10 ** (first - digits.max() + 1)
    # Just under a power of ten, the same number of digits reaches a place further.
    finer = np.ones(size.shape)
    finer[plain] = np.where(np.isclose(size[plain], 10**first, rtol=4e-16, atol=0), 10, 1)
    return np.maximum(last_digit / finer, last_decimal), np.maximum(last_digit, last_decimal)


@quietly
def unround(law: Univariate, draws: Array, cells: Cells, rng: np.random.Generator) -> Array:
    """Each draw at a random place in its cell, so that rounded draws from `law` follow it again.
    The law is taken to be flat across a cell that holds one draw, except in the far tails, where
    even a wide cell holds few."""
    (low, high), place = cells, rng.random(draws.shape)
    spread = low + (high - low) * place
    _, first, cell, counts = np.unique(draws, True, True, True)
    uneven = counts > 1
    uneven[:TAIL_CELLS] = uneven[-TAIL_CELLS:] = True
    ends, picked = np.zeros((2, len(counts))), uneven[cell]
    ends[:, uneven] = [law.cdf(end[first[uneven], None])[:, 0] for end in cells]
    below, above = ends[:, cell[picked]]
    exact = law.ppf((below + (above - below) * place[picked])[:, None])[:, 0]
    inside = (exact >= low[picked]) & (exact <= high[picked])
    spread[picked] = np.where(inside, exact, spread[picked])
    return np.asarray(spread)


@quietly
def repeats(law: Univariate, draws: Array, cells: Cells) -> float:
    """How many copies a draw has on average, as after resampling. Those in its own run, where a
    chain stood still, are left to the ESS, and twice what rounding explains is let go."""
    _, first, counts = np.unique(draws, return_index=True, return_counts=True)
    runs = np.diff(np.flatnonzero(np.diff(draws, prepend=np.nan, append=np.nan) != 0))
    if len(runs) == len(counts):
        return 0.0
    below, above = (law.cdf(end[first[counts > 1], None])[:, 0] for end in cells)
    copies = (counts @ counts - runs @ runs) / len(draws)
    by_rounding = len(draws) * np.average(above - below, weights=counts[counts > 1])
    return float(np.fmax(copies - 2 * by_rounding, 0))
