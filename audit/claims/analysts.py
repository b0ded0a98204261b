"""Exposure, censoring, the counts ahead, and the probabilities that rank arms."""

from collections.abc import Iterator
from typing import Any

import numpy as np

import workbench
from audit.cells import Cell, share
from audit.claims.decisions import winner
from audit.simulating import LEVEL, seeded
from workbench.commands.inputs.catalogue import Catalogue
from workbench.core import Array, Setup
from workbench.core.arrays.records import take
from workbench.data.dataset import Sample
from workbench.methods.bayes import BAYES
from workbench.methods.mcmc.sampling import MCMC
from workbench.methods.method import Problem
from workbench.methods.ml import ML
from workbench.verdicts.adequacy.misfit import Scrutiny, can_misfit, find_misfits
from workbench.verdicts.agreement.ahead import counts_ahead
from workbench.verdicts.sampler.check import ALPHA, check_chains

POISSON, WAITS, COIN = "gamma-poisson", "gamma-exponential", "beta-bernoulli"
FEWEST_COVERED = 0.91


def exposed(rng: Any, samples: int, n: int, events: float, spread: float = 0) -> Array:
    """At a rate of 1, with exposures a thousandfold apart and in order. `spread` is the variance
    of the rows' own rates."""
    exposures = np.geomspace(1, 1000, n)
    exposures = np.broadcast_to(events * exposures / exposures.sum(), (samples, n))
    rates = rng.gamma(1 / spread, spread, exposures.shape) if spread else 1
    return np.stack([rng.poisson(rates * exposures), exposures], axis=-1)


def censored(rng: Any, samples: int, ends: Array, shape: float = 1, step: float = 0) -> Array:
    """At a rate of 1 if the Weibull's `shape` is 1. A `step` rounds the times up."""
    waits = rng.weibull(shape, (samples, len(ends)))
    times = np.minimum(waits, ends)
    return np.stack([np.ceil(times / step) * step if step else times, waits <= ends], axis=-1)


def problem_of(model: str, rows: Array) -> Problem:
    beside, weights = "exposure" if model == POISSON else "event", np.ones(rows.shape[:2])
    setup = Setup(observations=rows[0], weights=weights[0], beside=beside)
    family = Catalogue().family(model).build(setup)
    return Problem(family, family.statistics(rows, weights), family.read_prior(None))


def causes(model: str, rows: Array) -> list[set[str]]:
    problem = problem_of(model, rows)
    fit, given = problem.solved(ML), (np.ones(rows.shape[1]), Scrutiny())
    return [
        {m.cause for m in find_misfits(fit.law(at), own, *given, beside=problem.model.beside)}
        for at, own in enumerate(rows)
        if can_misfit(fit.predictive, fit.status[at].name)
    ]


def right_models(rng: Any, samples: int) -> Iterator[tuple[str, str, Array]]:
    for n, events in [(3, 6), (40, 10), (40, 400), (300, 50)]:
        yield POISSON, f"{n} exposures, {events} events expected", exposed(rng, samples, n, events)
    for where, ends in {
        "5 rows followed to 2": np.full(5, 2.0),
        "20 rows followed to 0.5": np.full(20, 0.5),
        "500 rows followed to 0.02": np.full(500, 0.02),
        "40 rows that enter in turn": np.linspace(2, 0.01, 40),
        "200 rows followed to 3": np.full(200, 3.0),
    }.items():
        yield WAITS, where, censored(rng, samples, ends)


def coverage(samples: int) -> Iterator[Cell]:
    for model, where, rows in right_models(seeded("coverage beside"), samples):
        problem = problem_of(model, rows)
        for method, fewest in [(ML, 0.945), (BAYES, FEWEST_COVERED)]:
            ends = problem.solved(method).numbers
            covered = (ends["lower"] <= 1) & (ends["upper"] >= 1)
            claim = f"With exposure or censoring, the {method.name} interval covers the rate"
            yield share(claim, where, covered, at_least=fewest)


def few_events(samples: int) -> Iterator[Cell]:
    """Where a few events are expected, one more or fewer moves an interval past the rate."""
    rng = seeded("few events")
    for events in (1, 2.6, 3.75, 5.7):
        problem = problem_of(WAITS, censored(rng, samples, np.full(100, events / 100)))
        for method, fewest in [(ML, 0.945), (BAYES, 0.85)]:
            ends = problem.solved(method).numbers
            covered = (ends["lower"] <= 1) & (ends["upper"] >= 1)
            claim = f"With under six events among censored times, the {method.name} interval covers"
            yield share(claim, f"{events} expected in 100 rows", covered, at_least=fewest)


def misfits(samples: int) -> Iterator[Cell]:
    rng = seeded("misfit beside")
    rounded = censored(rng, samples, np.full(400, 2.0), step=0.25)
    for model, where, rows in [*right_models(rng, samples), (WAITS, "rounded up", rounded)]:
        claim = "With exposure or censoring, a right model draws a misfit warning"
        yield share(claim, where, [bool(each) for each in causes(model, rows)], at_most=0.02)
    some, ends = samples // 5, np.linspace(2, 0.01, 150)
    for model, where, cause, rows in [
        (POISSON, "rates that vary by half", "overdispersion", exposed(rng, some, 40, 800, 0.25)),
        (WAITS, "Weibull of shape 2", "shape", censored(rng, some, ends, 2)),
        (WAITS, "Weibull of shape 0.5", "shape", censored(rng, some, ends, 0.5)),
    ]:
        claim = "With exposure or censoring, a misfit is warned of"
        yield share(claim, where, [cause in each for each in causes(model, rows)], at_least=0.8)


def false_winners(samples: int) -> Iterator[Cell]:
    rng = seeded("winners beside")
    for model, where, arms in [
        (POISSON, "exposures of 1 and 200", [exposed(rng, samples, 5, e) for e in (1, 200)]),
        (
            WAITS,
            "followed to 0.05 and 3",
            [censored(rng, samples, np.full(30, t)) for t in (0.05, 3)],
        ),
        (WAITS, "both followed to 0.5", [censored(rng, samples, np.full(20, 0.5)) for _ in "ab"]),
    ]:
        family = problem_of(model, arms[0]).model
        each = ([Sample(rows, np.ones(len(rows))) for rows in arm] for arm in arms)
        named = [winner(family, list(pair)) for pair in zip(*each, strict=True)]
        claim = "With exposure or censoring, a winner is named between equal groups"
        yield share(claim, where, [name is not None for name in named], at_most=0.06)


def ahead(samples: int) -> Iterator[Cell]:
    """At a fixed truth, against counts that are then drawn from it."""
    for model, truth, n, more in [
        (COIN, {"p": 0.3}, 10, 10),
        (COIN, {"p": 0.3}, 30, 3000),
        (COIN, {"p": 0.02}, 400, 400),
        (POISSON, {"rate": 2}, 5, 100),
    ]:
        rng = seeded(where := f"{model} at {truth}, the next {more} after {n}")
        family: Any = Catalogue().family(model).build(Setup())
        rows = take(family.distribution(family.read_values(truth)), 0).rvs((samples, n), rng)
        data = family.statistics(rows.astype(float), np.ones(rows.shape))
        fit = Problem(family, data, family.read_prior(None)).solved(BAYES)
        (law,) = counts_ahead(family, fit, more).values()
        (value,) = truth.values()
        later = (
            rng.binomial(more, value, samples)
            if model == COIN
            else rng.poisson(more * value, samples)
        )
        low, high = law.interval(LEVEL)
        claim = "Bayes's interval holds the count in the next n"
        yield share(claim, where, (low <= later) & (later <= high), at_least=FEWEST_COVERED)


def arms(samples: int) -> Iterator[Cell]:
    """With truths drawn from the prior, what is stated should be what happens on average. Each is
    held for the arm that looks best, where an overstatement would show."""
    rng, gaps = seeded("arms"), dict[str, list[float]]()
    for _ in range(samples):
        p = rng.beta(2, 8, 3)
        wins, later = rng.binomial(30, p), rng.binomial(20, p)
        counts = {str(at): {"yes": k, "no": 30 - k} for at, k in enumerate(wins)}
        asked: dict[str, Any] = {"threshold": {"difference": 0.05, "ratio": 1.5}, "next": 20}
        result = workbench.fit(
            model=COIN, counts=counts, prior="Beta(2,8)", methods="bayes", within=(3, 8), **asked
        )
        assert result.decision is not None
        top, ahead_of_top = int(wins.argmax()), result.groups[str(wins.argmax())].next
        assert ahead_of_top is not None
        standing, other = result.decision.groups[str(top)], 1 + int(wins[1:].argmax())
        lifts = {
            x.contrast: x.probability_above["bayes"] for x in result.lifts if x.group == str(other)
        }
        inside = ahead_of_top.tails["yes"][0].probability["bayes"]
        for what, stated, real in [
            ("P(best)", standing.probability_best, p.argmax() == top),
            ("expected loss", standing.expected_loss, p.max() - p[top]),
            ("difference above 0.05", lifts["difference"], p[other] - p[0] > 0.05),
            ("ratio above 1.5", lifts["ratio"], p[other] / p[0] > 1.5),
            ("3 to 8 in the next 20", inside, 3 <= later[top] <= 8),
        ]:
            gaps.setdefault(what, []).append(stated - real)
    for what, each in gaps.items():
        claim = "Under the prior, what is stated of an arm less what happens"
        error = float(np.std(each) / np.sqrt(samples))
        yield Cell(claim, what, float(np.mean(each)), error, 0, 0, is_share=False)


def sampler() -> Iterator[Cell]:
    for model, where, rows in right_models(seeded("mcmc beside"), 20):
        problem = problem_of(model, rows)
        chains, exact = problem.solved(MCMC).chains, problem.solved(BAYES).posterior
        check = check_chains(chains, exact, ALPHA)
        failed = [check.verdict(at) == "fail" for at in range(len(rows))]
        yield share(
            "With exposure or censoring, MCMC fails its check", where, failed, at_most=ALPHA
        )


def cells(quick: bool) -> Iterator[Cell]:
    yield from coverage(500 if quick else 10_000)
    yield from few_events(500 if quick else 10_000)
    yield from misfits(60 if quick else 1500)
    yield from false_winners(30 if quick else 500)
    yield from ahead(100 if quick else 2000)
    yield from arms(100 if quick else 400)
    if not quick:
        yield from sampler()
