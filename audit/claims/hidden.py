"""Mixtures, hidden Markov models and missing cells: whether EM reaches the highest peak, and what
the default priors' intervals and predictions are worth.

MCMC is costly, so most cells use clusters so far apart that every row's label is certain. The
default prior's posterior is then conjugate, and is drawn from directly. The full audit adds short
runs of the sampler, on clusters that overlap and on missing cells.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special, stats

from audit.cells import Cell, share
from workbench.core import Array, Setup, Values, quietly
from workbench.core.arrays.matrices import diagonal, outer, unpacked
from workbench.core.arrays.records import blocks, concatenate, take
from workbench.core.model import numbered
from workbench.core.samples import Rows
from workbench.methods.mcmc.stack import sample_stack
from workbench.methods.method import Tuning
from workbench.models.gaussian_mixture import GaussianMixture
from workbench.models.hidden_markov import HiddenMarkov
from workbench.models.multivariate_gaussian import MultivariateGaussian
from workbench.studies.tasks import KEPT_COORDINATES

DRAWS, NEW_ROWS = 400, 200
SHORT = Tuning(chains=2, draws=400, tune=200)


def equicorrelated(size: int, correlation: float) -> Array:
    return np.where(np.eye(size), 1.0, correlation)


def correlations(covariances: Array) -> Array:
    pairs = np.triu_indices(covariances.shape[-1], 1)
    return (covariances / outer(np.sqrt(diagonal(covariances))))[..., *pairs]


def mixture(components: int, size: int) -> GaussianMixture:
    return GaussianMixture(numbered(size), components, shared=False)


def chain(states: int, emission: str, labels: int = 0) -> HiddenMarkov:
    options = {"states": states, "emission": emission}
    return HiddenMarkov.build(Setup(numbered(labels), options=options))


def sticky(states: int, stay: float) -> Array:
    return np.where(np.eye(states), stay, (1 - stay) / (states - 1))


def reduced(family: Any, rows: Array) -> Any:
    return family.statistics(rows, np.ones(rows.shape[:2]))


def simulated(family: Any, truth: Values, fits: int, n: int, rng: np.random.Generator) -> Array:
    return np.asarray(take(family.distribution(truth), 0).rvs((fits, n), rng), float)


# EM's search


@quietly
def reaches(family: Any, truth: Values, rows: Array) -> bool:
    """Whether the search ends as high as EM does from the truth, or that is no sound peak."""
    sample = Rows(rows, np.ones(len(rows)))
    step, values, height = family.stepper(sample), truth, -np.inf
    for _ in range(500):
        last, (values, (height,)) = height, step(values)
        if height - last < 1e-6:
            break
    found = family.climb(sample)
    reached = not found.degenerate and found.log_likelihoods[-1] > height - 0.01
    return bool(reached or family.degenerate(values, sample)[0])


def strips(count: int, size: int, rng: np.random.Generator) -> Values:
    """Side by side, 8 sd apart, far longer than they are wide together, and turned at random."""
    turn = stats.ortho_group.rvs(size, random_state=rng)
    covariance = turn.T * np.append(1, np.full(size - 1, (20.0 * count) ** 2)) @ turn
    return mixture(count, size).as_values(
        rng.dirichlet(np.full(count, 20), 1),
        8 * np.arange(count)[:, None] * turn[0],
        np.tile(covariance, (count, 1, 1)),
    )


def blobs(count: int, size: int, rng: np.random.Generator) -> Values:
    return mixture(count, size).as_values(
        rng.dirichlet(np.full(count, 10), 1),
        rng.normal(0, 4, (count, size)),
        stats.wishart(size + 3, np.eye(size) / size).rvs(count, rng).reshape(count, size, size),
    )


def regimes(family: HiddenMarkov, emitted: dict[str, Any]) -> Values:
    matrix = sticky(family.emissions.states, 0.9)
    return family.read_values(emitted | {"transition": matrix.tolist()})


def label_rows(states: int, labels: int, rng: np.random.Generator) -> dict[str, Any]:
    return {"emission": rng.dirichlet(np.full(labels, 0.4), states).tolist()}


def search_cells(quick: bool) -> Iterator[Cell]:
    claim, rng = "EM reaches the peak that it finds from the truth", np.random.default_rng(0)
    shapes = [(strips, 4, 2, 50), (strips, 3, 5, 60), (blobs, 3, 2, 50)]
    if not quick:
        shapes += [(strips, 2, 2, 20), (strips, 10, 2, 50), (strips, 6, 3, 60)]
        shapes += [(strips, 3, 10, 100), (strips, 2, 20, 200), (blobs, 6, 3, 50)]
    for shape, count, size, each in shapes:
        family = mixture(count, size)
        truths = [shape(count, size, rng) for _ in range(8 if quick else 25)]
        found = [reaches(family, t, simulated(family, t, 1, count * each, rng)[0]) for t in truths]
        yield share(claim, f"{count} {shape.__name__} in {size} columns", found, at_least=0.9)
    chains = {
        "3 states that differ only in variance": (
            chain(3, "gaussian"),
            {"mean": [0, 0, 0], "variance": [1, 16, 256]},
        ),
        "5 Gaussian states": (chain(5, "gaussian"), {"mean": [0, 3, 6, 9, 90], "variance": 1}),
        "4 Poisson states": (chain(4, "poisson"), {"rate": [0.2, 4, 12, 300]}),
        "4 states of 12 labels": (chain(4, "categorical", 12), label_rows(4, 12, rng)),
    }
    for where, (family, emitted) in {} if quick else chains.items():
        truth = regimes(family, emitted)
        found = [reaches(family, truth, rows) for rows in simulated(family, truth, 25, 400, rng)]
        yield share(claim, where, found, at_least=0.9)


# Intervals and predictions


def covering(where: str, draws: dict[str, Array], truth: dict[str, Array]) -> Iterator[Cell]:
    """`draws` are of shape (draws, fits, ...)."""
    for name, value in truth.items():
        if np.size(value):
            low, high = np.quantile(draws[name], [0.025, 0.975], axis=0, method="weibull")
            held = ((low <= value) & (value <= high)).reshape(len(low), -1).mean(axis=1)
            claim = f"With hidden variables, a 95% interval holds the {name}"
            yield share(claim, where, held, at_least=0.91)


def predicting(where: str, gains: Any) -> Cell:
    claim = "With hidden variables, Bayes' log score less ML's, per new row"
    error = np.std(gains) / np.sqrt(len(gains))
    return Cell(claim, where, np.mean(gains), error, at_least=0, is_share=False)


def gaussian_facts(means: Array, covariances: Array) -> dict[str, Array]:
    return {
        "mean": means,
        "variance": diagonal(covariances),
        "correlation": correlations(covariances),
    }


@dataclass(frozen=True)
class Apart:
    """Clusters that never overlap, in the order of their first mean."""

    counts: list[int]
    means: Any
    covariances: Any

    def draws_given(self, rows: Array, prior: Any, rng: np.random.Generator) -> tuple[Array, Array]:
        """One cluster's means and covariances. They are exact under a flat prior for the mean,
        and are then resampled by the prior that it has."""
        offsets = rows - rows.mean(axis=0)
        law = stats.invwishart(prior.nu + len(rows) - 1, prior.scale + offsets.T @ offsets)
        covariances = law.rvs(2 * DRAWS, rng).reshape(2 * DRAWS, *prior.scale.shape)
        scores = rng.normal(size=covariances.shape[:2]) / np.sqrt(len(rows))
        means = rows.mean(axis=0) + np.matvec(np.linalg.cholesky(covariances), scores)
        logs = -np.square(np.linalg.solve(prior.mean_root, (means - prior.mean).T)).sum(axis=0) / 2
        kept = rng.choice(2 * DRAWS, DRAWS, p=special.softmax(logs))
        return means[kept], covariances[kept]

    def cells(self, where: str, fits: int, rng: np.random.Generator) -> Iterator[Cell]:
        means, covariances = np.array(self.means, float), np.array(self.covariances, float)
        family, weights = mixture(*means.shape), np.divide(self.counts, sum(self.counts))
        law = take(family.distribution(family.as_values(weights[None], means, covariances)), 0)
        draws, gains = [], []
        for counts in rng.multinomial(sum(self.counts), weights, fits):
            # Weights are judged on counts that vary, and the rest on no fewer rows than stated.
            groups = [
                rng.multivariate_normal(*each)
                for each in zip(means, covariances, np.maximum(counts, 20), strict=True)
            ]
            data = reduced(family, np.concatenate(groups)[None])
            prior = take(family.read_prior(None).for_data(data), 0)
            own = zip(*(self.draws_given(rows, prior, rng) for rows in groups), strict=True)
            parts = [np.stack(each, axis=1) for each in own]
            shares = rng.dirichlet(prior.alpha + counts, DRAWS)
            draws.append(gaussian_facts(*parts) | {"weight": shares})
            shares = rng.dirichlet(prior.alpha + [len(rows) for rows in groups], DRAWS)
            some = take(family.as_values(shares, *parts), np.s_[None, :100])
            new = np.asarray(law.rvs(NEW_ROWS, rng))[:, None]
            ml = family.distribution(family.max_likelihood(data, 0.95).values)
            gains.append((family.distribution(some).averaged().logpdf(new) - ml.logpdf(new)).mean())
        stacked = {name: np.stack([each[name] for each in draws], axis=1) for name in draws[0]}
        yield from covering(
            where, stacked, gaussian_facts(means, covariances) | {"weight": weights}
        )
        yield predicting(where, gains)


APART = {
    "correlations 0.999 and -0.99, 20 rows each": Apart(
        [20, 20], [[0, 0], [30, 10]], [equicorrelated(2, 0.999), equicorrelated(2, -0.99)]
    ),
    "sds 1 and 1,000, a million apart": Apart([20, 20], [[0], [1e6]], [[[1]], [[1e6]]]),
    "20 wide rows beside 500 narrow": Apart([500, 20], [[0], [600]], [[[1]], [[1e4]]]),
    "5 columns, correlation 0.99, 20 rows each": Apart(
        [20, 20], [np.zeros(5), 30 * np.eye(5)[0]], [equicorrelated(5, 0.99)] * 2
    ),
    "200 rows beside 5 clusters of 20": Apart(
        [200, *[20] * 5], 40 * np.arange(6)[:, None], np.ones((6, 1, 1))
    ),
}


def many_states_cells(fits: int, rng: np.random.Generator) -> Iterator[Cell]:
    """States so far apart that the path is certain, which makes each row's posterior Dirichlet."""
    family, stay = chain(12, "gaussian"), 0.8
    states = stats.rv_discrete(values=(range(12), sticky(12, stay)[0]))
    paths = states.rvs(size=(fits, 480), random_state=rng).cumsum(axis=1) % 12
    x = 50.0 * paths + rng.normal(size=paths.shape)
    rows = np.stack([x, np.broadcast_to(np.arange(480) == 0, x.shape)], axis=-1)
    alpha = family.read_prior(None).for_data(reduced(family, rows)).keys["alpha"][:, None]
    left = paths[:, :-1, None] == np.arange(12)
    stays = (left & (np.diff(paths) == 0)[..., None]).sum(axis=1)
    draws = rng.beta(alpha + stays, 11 * alpha + left.sum(axis=1) - stays, (DRAWS, *stays.shape))
    name = "transition"
    yield from covering("staying in one of 12 states", {name: draws}, {name: np.array(stay)})


def sampled_cells(
    where: str, family: Any, truth: Values, rows: Array, rng: np.random.Generator
) -> Iterator[Cell]:
    """Short chains are judged as they come, converged or not."""
    data, draws = reduced(family, rows), []
    prior = family.read_prior(None).for_data(data)
    width = max(2 * KEPT_COORDINATES // family.dimension, 1)
    for stack in blocks(len(rows), width):
        inputs = family.sampler_inputs(take(prior, stack), take(data, stack))
        seed = int(rng.integers(2**63))
        draws.append(sample_stack(family, inputs, take(data, stack), SHORT, seed)[0])
    chains = concatenate(draws)

    def facts(values: Values) -> dict[str, Array]:
        if "covariance" not in values:
            return {name: value for name, value in values.items() if name != "initial"}
        size, batch = len(family.labels), values["mean"].shape[:-1]
        matrices = unpacked(values["covariance"].reshape(*batch, -1, size * (size + 1) // 2))
        return gaussian_facts(values["mean"], matrices) | {"weight": values.get("weight", [])}

    yield from covering(where, facts(chains.values_by_draw()), facts(family.labelled(truth, data)))
    ml = family.max_likelihood(data, 0.95)
    gains = []
    for fit in range(len(rows)):
        if ml.status[fit].name == "ok":
            some = take(chains.values_by_fit(), np.s_[[fit], ::8])
            laws = family.distribution(some).averaged(), family.distribution(take(ml.values, [fit]))
            new = simulated(family, truth, 1, NEW_ROWS, rng)[0][:, None]
            # An ML probability of zero loses infinitely, which would leave no error to state.
            gains.append((laws[0].logpdf(new) - laws[1].logpdf(new)).clip(max=20).mean())
    yield predicting(where, gains)


def sampled_cases(rng: np.random.Generator) -> Iterator[tuple[str, Any, Values, Array]]:
    def case(where: str, family: Any, truth: Values, fits: int, n: int) -> Any:
        return where, family, truth, simulated(family, truth, fits, n, rng)

    family: Any = mixture(2, 1)
    truth = family.read_values({"weight": [0.4, 0.6], "mean": [0, 3], "variance": [1, 1]})
    yield case("2 components 3 sd apart, 50 rows", family, truth, 100, 50)
    family, thin = mixture(2, 2), equicorrelated(2, 0.999).tolist()
    given = {"weight": [0.5, 0.5], "mean": [[0, 0], [3, 3.1]], "covariance": [thin, thin]}
    yield case("2 overlapping, correlation 0.999", family, family.read_values(given), 60, 50)
    family = chain(2, "gaussian")
    truth = regimes(family, {"mean": [0, 3], "variance": [1, 2]})
    yield case("2 Gaussian states, 80 steps", family, truth, 60, 80)
    family = chain(2, "poisson")
    yield case("2 Poisson states, 120 steps", family, regimes(family, {"rate": [0.3, 5]}), 60, 120)
    for size, n, correlation in [(2, 20, 0.5), (2, 20, 0.999), (4, 20, 0.99), (4, 20, 0.3)]:
        family = MultivariateGaussian.build(Setup(numbered(size), gaps=True))
        given = {"mean": 0, "covariance": equicorrelated(size, correlation).tolist()}
        where = f"{n} rows of {size} columns, correlation {correlation}, a quarter of cells empty"
        *named, rows = case(where, family, family.read_values(given), 100 if size == 2 else 50, n)
        empty = rng.permuted(np.broadcast_to(np.arange(n)[:, None] < n / 4, rows.shape), axis=1)
        yield *named, np.where(empty, np.nan, rows)


def cells(quick: bool) -> Iterator[Cell]:
    rng = np.random.default_rng(1)
    yield from search_cells(quick)
    for where, clusters in list(APART.items())[: 2 if quick else None]:
        yield from clusters.cells(where, 40 if quick else 150, rng)
    yield from many_states_cells(2 if quick else 20, rng)
    for case in () if quick else sampled_cases(rng):
        yield from sampled_cells(*case, rng)
