"""The sampler check and calibration: how often right samplers fail, and wrong ones do not."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import special

import workbench
from audit.cells import Cell, share
from benchmarks.check_rates import SHAPES, checked
from workbench.core import Array
from workbench.core.arrays.chains import Chains
from workbench.core.arrays.records import repeat
from workbench.models.beta_bernoulli import BetaBernoulli
from workbench.verdicts.sampler.check import ALPHA, POWER, check_chains
from workbench.verdicts.sampler.uniformity import (
    RANKED_DRAWS,
    Calibrated,
    Ranks,
    judge_ranks,
    rank_among,
)

RIGHT = "The check fails a right sampler"
WRONG = "The check fails a wrong sampler"
COIN = BetaBernoulli()


def cells(quick: bool) -> Iterator[Cell]:
    rng = np.random.default_rng(0)
    yield from _right_samplers(rng, 1 if quick else 15)
    yield from _rounded_draws(rng, 10 if quick else 150)
    yield from _wrong_samplers(40 if quick else 500)
    yield from _calibration(rng, 40 if quick else 800)


def _right_samplers(rng: np.random.Generator, rounds: int) -> Iterator[Cell]:
    for ess in (40, 400, 1600, 6000):
        failed = [checked(200, ess, seed=seed).failed for seed in range(rounds)]
        yield share(RIGHT, f"autoregressive chains, ESS {ess:,}", failed, at_most=ALPHA)
    samplers = {
        "Metropolis": lambda: _metropolis(rng, 0.3, (4, 1000, 200)),
        "Metropolis that seldom moves": lambda: _metropolis(rng, 3, (4, 1000, 200)),
        "one short Metropolis chain": lambda: _metropolis(rng, 0.3, (1, 100, 200)),
        "resampled particles": lambda: rng.choice(rng.beta(4, 8, (2000, 200)), (4, 1000)),
    }
    posterior = repeat(COIN.read_prior({"alpha": 4, "beta": 8}), 200)
    for name, draw in samplers.items():
        chains = (Chains.from_values(COIN.parameters, {"p": draw()}) for _ in range(rounds))
        yield share(RIGHT, name, [check_chains(c, posterior).failed for c in chains], at_most=ALPHA)


def _metropolis(rng: np.random.Generator, step: float, shape: tuple[int, int, int]) -> Array:
    """A random walk on Beta(4, 8), started from it."""
    draws = np.empty(shape)
    here = rng.beta(4, 8, shape[::2])
    for at in range(shape[1]):
        there = (here + step * rng.normal(size=here.shape)).clip(0, 1)
        odds = (there / here) ** 3 * ((1 - there) / (1 - here)) ** 7
        draws[:, at] = here = np.where(rng.random(here.shape) < odds, there, here)
    return draws


def _rounded_draws(rng: np.random.Generator, samples: int) -> Iterator[Cell]:
    for yes, no, decimals in [(200, 0, 6), (200, 0, 3), (3, 7, 2), (3000, 7000, 2)]:
        verdicts = [
            workbench.check(
                rng.beta(yes + 0.5, no + 0.5, (4, 1000)).round(decimals),
                model="beta-bernoulli",
                counts={"yes": yes, "no": no},
                prior="jeffreys",
            ).check
            for _ in range(samples)
        ]
        where = f"{yes:,} of {yes + no:,}, saved to {decimals} decimals"
        yield share(RIGHT, where, np.equal(verdicts, "fail"), at_most=ALPHA)


def _wrong_samplers(fits: int) -> Iterator[Cell]:
    faults: dict[str, dict[str, Any]] = {
        "shifted by 0.15 sd": {"shift": 0.15},
        "15% too wide": {"spread": 1.15},
        "15% too narrow": {"spread": 0.85},
        "right marginals, independent": {"independent": True},
    } | {shape: {"shape": shape} for shape in SHAPES}
    for name, fault in faults.items():
        yield share(WRONG, f"{name}, ESS 1,600", checked(fits, **fault).failed, at_least=0.9)
    for ess in (100, 400, 3000):
        right, where = checked(fits, ess), f"ESS {ess:,}"
        stated = {
            "shift": np.median(right.smallest_shift),
            "spread": 1 + np.median(right.smallest_spread),
        }
        for kind, size in stated.items():
            wrong = checked(fits, ess, seed=2, **{kind: size})
            # Each check states its own reach, and promises nothing of an error below that.
            reach = wrong.smallest_shift if kind == "shift" else 1 + wrong.smallest_spread
            seen = wrong.failed[reach <= size]
            claim = "The check sees the error that it says it would"
            yield share(claim, f"{kind}, {where}", seen, at_least=POWER)


def _calibration(rng: np.random.Generator, studies: int) -> Iterator[Cell]:
    for simulations, draws in [(1000, RANKED_DRAWS), (100, RANKED_DRAWS), (1000, 10)]:
        where = f"{simulations:,} simulations of {draws} draws"
        right = [calibrated(rng, simulations, draws) for _ in range(studies)]
        failed = [each.verdict == "fail" for each in right]
        yield share("Calibration fails a right sampler", where, failed, at_most=ALPHA)
        for kind, size in {"shift": right[0].shift, "spread": 1 + right[0].spread}.items():
            wrong = [
                calibrated(rng, simulations, draws, **{kind: size}) for _ in range(studies // 4)
            ]
            seen = [each.verdict == "fail" for each in wrong]
            claim = "Calibration sees the error that it says it would"
            yield share(claim, f"{kind}, {where}", seen, at_least=POWER)
    for simulations in (100, 1000):
        passed = [lost_jacobian(rng, simulations).verdict == "pass" for _ in range(studies // 10)]
        where = f"{simulations:,} simulations of 20 tosses"
        yield share("Calibration passes a lost Jacobian", where, passed, at_most=1 - POWER)


def calibrated(
    rng: np.random.Generator, simulations: int, draws: int, shift: float = 0, spread: float = 1
) -> Calibrated:
    """For a posterior that is normal, about a mean that differs from one simulation to the next."""
    below = rng.binomial(draws, special.ndtr((rng.normal(size=simulations) - shift) / spread))
    ranks = (below + rng.random(simulations)) / (draws + 1)
    summaries = np.broadcast_arrays(rng.normal(0, 3, simulations), 1.0, 0.02)
    return judge_ranks({"x": Ranks(ranks, np.array(summaries))}, draws, ALPHA)


def lost_jacobian(rng: np.random.Generator, simulations: int) -> Calibrated:
    """Under a Beta(2, 2) prior, losing the logit's Jacobian takes one from each count."""
    truth = rng.beta(2, 2, simulations)
    wins = rng.binomial(20, truth)
    draws = rng.beta(1 + wins, 21 - wins, (4 * RANKED_DRAWS, simulations))
    sd = draws.std(axis=0)
    summaries = np.array([draws.mean(axis=0), sd, sd / np.sqrt(len(draws))])
    return judge_ranks({"p": Ranks(rank_among(draws[::4], truth, rng), summaries)}, 400, ALPHA)
