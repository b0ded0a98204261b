"""How often `fit` names a winner between equal groups, and how often it finds a real one."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from audit.cells import Cell, share
from workbench.commands.fit.analysis import Analysis
from workbench.commands.fit.group import FittedGroup
from workbench.commands.fit.groups.comparing import Contest
from workbench.commands.fit.options import FitOptions
from workbench.commands.inputs.catalogue import Catalogue
from workbench.commands.inputs.request import Request
from workbench.core import Array, Exact, Setup
from workbench.core.arrays.records import take
from workbench.data.dataset import Dataset, Sample
from workbench.data.selection import Selection
from workbench.verdicts.groups.yardstick import compared_by

FALSE = "Between equal groups, a winner is named"
FOUND = "A group that is 4.5 standard errors better is named"
MOST_FALSE, FEWEST_FOUND = 0.06, 0.9
OPTIONS = FitOptions(methods=("bayes",))


class Trial(NamedTuple):
    model: str
    truth: Mapping[str, Any]
    sizes: Sequence[int]
    last: Mapping[str, Any] = {}
    """What differs in the last group."""
    column: str | None = None
    labels: tuple[str, ...] = ()
    cost: int = 1
    """A slow trial gets this many times fewer samples."""

    def __str__(self) -> str:
        sizes = self.sizes if len(self.sizes) < 6 else f"{len(self.sizes)} groups"
        return f"{self.model} {self.column or ''} at {self.truth}, n = {sizes}"


GAUSSIAN, GAMMA = {"mean": 0, "variance": 1}, {"shape": 2, "rate": 1}
THIRDS, ABC = {"p": [0.02, 0.28, 0.7]}, ("a", "b", "c")
PAIR, XY = {"mean": [0, 0], "covariance": [[1, 0.9], [0.9, 1]]}, ("x", "y")
EQUAL = [
    Trial("gaussian", GAUSSIAN, (3, 300)),
    Trial("beta-bernoulli", {"p": 0.002}, (100, 100, 5000)),
    Trial("gamma-exponential", {"rate": 1}, (1, 200)),
    *(Trial("gaussian", GAUSSIAN, n) for n in [(2, 2), (50, 50), (3, 30, 300)]),
    Trial("gaussian", GAUSSIAN, (10,) * 10, cost=3),
    Trial("gaussian", GAUSSIAN, (4, 40), {"variance": 0.01}),
    Trial("gaussian", GAUSSIAN, (4, 40), column="variance"),
    *(Trial("gamma-exponential", {"rate": 1}, n) for n in [(3, 3), (2, 20, 200)]),
    *(Trial("gamma", GAMMA, n, cost=12) for n in [(3, 100), (20, 20)]),
    Trial("gamma", GAMMA, (5, 100), column="shape", cost=2),
    Trial("beta-bernoulli", {"p": 0.1}, tuple(range(50, 1050, 50)), cost=4),
    Trial("gamma-poisson", {"rate": 0.05}, (5, 50, 500, 500)),
    Trial("dirichlet-multinomial", THIRDS, (12, 2000), column="p[a]", labels=ABC),
    Trial(
        "markov-chain",
        {"transition": [0.9, 0.1, 0.3, 0.7]},
        (20, 500),
        column="",
        labels=XY,
        cost=2,
    ),
    Trial("multivariate-gaussian", PAIR, (5, 100), column="mean[x]", labels=XY),
]
UNEQUAL = [
    Trial("beta-bernoulli", {"p": 0.05}, (4000, 4000), {"p": 0.0743}),
    Trial("gaussian", GAUSSIAN, (50, 50, 50), {"mean": 0.9}),
    Trial("gamma-poisson", {"rate": 1}, (40, 400), {"rate": 1.8}),
    Trial("gamma-exponential", {"rate": 1}, (50, 50), {"rate": 0.406}),
    Trial("gamma", GAMMA, (50, 50), {"rate": 0.529}, cost=6),
]


def build(model: str, labels: tuple[str, ...] = ()) -> Exact[Any, Any]:
    family = Catalogue().family(model).build(Setup(labels, {}, {}))
    assert isinstance(family, Exact)
    return family


def winner(family: Exact[Any, Any], samples: list[Sample], column: str | None = None) -> str | None:
    dataset = Dataset({str(at): each for at, each in enumerate(samples)}, (), "", "", 0, ())
    priors = {"default": family.read_prior(None)}
    request = Request(family, dataset, Selection(), family.layout, priors)
    analysis = Analysis(request, OPTIONS, len(samples))
    groups = {name: FittedGroup(analysis, int(name)) for name in dataset.samples}
    contest = Contest(request, OPTIONS, groups)
    if len(contest.ranked) < len(samples):
        return None
    chosen = compared_by(family, column or None) or family.parameters[0].columns[0]
    judgement = contest.judged(chosen)
    return judgement.leader if judgement.outcome == "winner" else None


def winners(trial: Trial, samples: int, rng: np.random.Generator) -> list[str | None]:
    family, groups, samples = build(trial.model, trial.labels), [], samples // trial.cost
    for at, n in enumerate(trial.sizes, 1):
        truth = {**trial.truth, **(trial.last if at == len(trial.sizes) else {})}
        law = take(family.distribution(family.read_values(truth)), 0)
        rows = np.array([law.continued(None, n, rng) for _ in range(samples)], float)
        groups.append([Sample(each, np.ones(len(each))) for each in rows])
    return [winner(family, list(each), trial.column) for each in zip(*groups, strict=True)]


def enumerated(model: str, sizes: tuple[int, int], rates: Array) -> Cell:
    """The exact chance of a winner between two equal rates, at the worst of `rates`. Outcomes too
    rare to try count as winners."""
    family, binary = build(model), model == "beta-bernoulli"
    laws = [stats.binom(n, rates) if binary else stats.poisson(n * rates) for n in sizes]
    no_winner = np.zeros(len(rates))
    for counts in product(*(range(int(law.ppf(0.999).max()) + 1) for law in laws)):
        chance = laws[0].pmf(counts[0]) * laws[1].pmf(counts[1])
        if chance.max() > 2e-5:
            weights = np.array([[n - k, k] for n, k in zip(sizes, counts, strict=True)], float)
            rows = np.array([[0.0, 1], [0, 1]])
            if not binary:
                weights, rows[:, 1] = np.array([[n - 1.0, 1] for n in sizes]), counts
            no_winner += chance * (winner(family, list(map(Sample, rows, weights))) is None)
    where = f"{model} at {rates[no_winner.argmin()]:.2g}, n = {sizes}, enumerated"
    return Cell(FALSE, where, 1 - no_winner.min(), 0, at_most=MOST_FALSE)


def cells(quick: bool) -> Iterator[Cell]:
    rng = np.random.default_rng(0)
    yield enumerated(
        "beta-bernoulli", (200, 20_000), np.geomspace(2e-5, 2e-4 if quick else 2e-3, 40)
    )
    if not quick:
        yield enumerated("beta-bernoulli", (20, 20), np.linspace(0.01, 0.99, 99))
        yield enumerated("beta-bernoulli", (5, 60), np.linspace(0.01, 0.99, 99))
        yield enumerated("gamma-poisson", (10, 100), np.geomspace(1e-3, 0.5, 60))
    for trial in EQUAL[:3] if quick else EQUAL:
        named = [name is not None for name in winners(trial, 150 if quick else 300, rng)]
        yield share(FALSE, str(trial), named, at_most=MOST_FALSE)
    for trial in UNEQUAL[:2] if quick else UNEQUAL:
        last = str(len(trial.sizes) - 1)
        found = [name == last for name in winners(trial, 60 if quick else 100, rng)]
        yield share(FOUND, str(trial), found, at_least=FEWEST_FOUND)
