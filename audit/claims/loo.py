"""How often LOO names a winner that is none, and how near it comes to refitting."""

from collections.abc import Iterator

import numpy as np
from scipy import stats

import workbench
from audit.cells import Cell, share
from workbench.commands.criticism.ranking import Contest, ranked
from workbench.core import Array

TIE = "LOO names a winner between two models that predict equally well"
WRONG = "LOO names a wrong model as the winner over the true one"
EXACT = "LOO is within 0.5 of the Gaussian's exact leave-one-out"


def mirrored(y: Array) -> Contest:
    """Two Gaussians whose fixed means are equally far from the truth, on opposite sides."""
    fits = {
        str(mean): workbench.fit(y, "gaussian", fix={"mean": mean}, methods="bayes")._groups
        for mean in (-1, 1)
    }
    return ranked(fits, []).contests[0]


def contest(y: Array, *models: str) -> Contest:
    ranking = workbench.fit(y, list(models), methods="bayes").loo
    assert ranking
    return ranking.contests[0]


def refitted(y: Array) -> float:
    others = np.array([np.delete(y, at) for at in range(len(y))])
    scale = others.std(axis=1, ddof=1) * np.sqrt(1 + 1 / (len(y) - 1))
    return stats.t(len(y) - 2, others.mean(axis=1), scale).logpdf(y).sum()


def cells(quick: bool) -> Iterator[Cell]:
    rng, samples = np.random.default_rng(0), 8 if quick else 100
    for n in (10,) if quick else (10, 40):
        winners = [mirrored(y).winner for y in rng.normal(size=(samples, n))]
        yield share(TIE, f"n = {n}", [each is not None for each in winners], at_most=0.05)

        waits = rng.exponential(size=(samples, n))
        found = [contest(y, "gaussian", "gamma-exponential") for y in waits]
        where = f"{n} exponential values"
        yield share(WRONG, where, [each.winner == "gaussian" for each in found], at_most=0.05)
        elpds = [s.elpd for each in found for s in each.scores if s.model == "gaussian"]
        gaps = np.subtract(elpds, [refitted(y) for y in waits])
        yield share(EXACT, where, np.abs(gaps) < 0.5, at_least=0.95)
