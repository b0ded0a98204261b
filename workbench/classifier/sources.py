"""Where a classification study's examples come from, and how its classifiers are scored."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import reduce
from itertools import starmap
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import special

from workbench.core import Array, Distribution, Multivariate, quietly
from workbench.core.arrays.randomness import stream
from workbench.core.distributions.nodes import population
from workbench.core.grouped import Examples
from workbench.data.sources import Given, draw_in_order
from workbench.data.truth import POPULATION

from .training import Classifier, Recipe, decide, train

TEST_ROWS = 1000
REFERENCE_ROWS = 100_000


def class_counts(shares: Array, n: int) -> Array:
    """n split among the classes in proportion. No count ever falls as n grows (Sainte-Laguë)."""
    counts = np.floor(shares * max(n - len(shares), 0)).astype(int)
    while counts.sum() < n:
        counts[np.argmax(shares / (counts + 0.5))] += 1
    return counts


class Scores(NamedTuple):
    excess: Array
    """The mean loss, less the Bayes error where that is known."""
    log_loss: Array


@dataclass(frozen=True)
class ClassSource(Given):
    names: tuple[str, ...]
    shares: Array
    features: list[str]
    categories: list[tuple[str, ...]]
    """Each feature's labels, which are empty for a number."""
    seed: int
    _: KW_ONLY
    loss: Array | None = None
    bayes_error: float = np.nan
    model_error: float = np.nan
    """What the model adds to the Bayes error, given endless data."""

    @property
    def has_test_rows(self) -> bool:
        return True

    def true_log_joint(self) -> dict[str, Callable[[Array], Array]]:
        return {}

    def with_floors(self, recipe: Recipe) -> Self:
        return self

    @abstractmethod
    def rows(self, replicate: int, counts: Array) -> list[Array]:
        """Each class's first rows, of shape (count, features)."""

    @abstractmethod
    def test_set(self, replicates: range) -> Any: ...

    @abstractmethod
    def test_classes(self, test_set: Any) -> Array:
        """The position of the class that each test row came from."""

    @abstractmethod
    def score(self, classifier: Classifier, test_set: Any) -> Scores: ...


def zero_one(classes: int, loss: Array | None = None) -> Array:
    return 1 - np.eye(classes) if loss is None else loss


class KnownRows(NamedTuple):
    """Test rows, and what the truth says of them, in arrays of shape (fits, classes, rows)."""

    x: Array
    chances: Array
    regrets: Array
    """Each decision's expected loss, less the best one's."""
    least_loss: float


@dataclass(frozen=True)
class SimulatedClasses(ClassSource):
    laws: Sequence[Distribution]

    def true_log_joint(self) -> dict[str, Callable[[Array], Array]]:
        return {"truth": self.log_joint}

    def with_floors(self, recipe: Recipe) -> Self:
        reference = self._known([self._drawn(stream(self.seed, "reference"), REFERENCE_ROWS)])
        if not recipe.classes.takes_weights:
            return replace(self, bayes_error=reference.least_loss, model_error=0)
        endless = self.population()
        if recipe.projection or len(recipe.classes.choices("ml")) > 1:  # these cannot use weights
            counts = class_counts(self.shares, 50_000)
            endless = [Examples.of(rows[None]) for rows in self.rows(0, counts)]
        classifier = train(recipe, endless, stream(self.seed, "classifier"))
        (excess,) = self.score(classifier, reference).excess
        return replace(self, bayes_error=reference.least_loss, model_error=float(excess))

    def _first(self, rows: Array) -> Array:
        """The features that are used."""
        return (rows[:, None] if rows.ndim == 1 else rows)[:, : len(self.features)]

    def rows(self, replicate: int, counts: Array) -> list[Array]:
        streams = range(replicate * len(counts), (replicate + 1) * len(counts))
        return [
            self._first(draw_in_order(law, n, self.seed, own))
            for law, n, own in zip(self.laws, counts, streams, strict=True)
        ]

    def _seen(self, columns: Sequence[int]) -> Iterator[list[tuple[float, Distribution]]]:
        """Each class's components with their weights, as laws of these columns."""

        def cut(part: Distribution) -> Distribution:
            if isinstance(part, Multivariate) and part.dimension > len(columns):
                return part.marginal(list(columns))
            return part

        return ([(weight, cut(part)) for weight, part in law.parts()] for law in self.laws)

    @quietly
    def log_joint(self, x: Array) -> Array:
        """Trailing features that are NaN are integrated out."""
        columns = np.flatnonzero(~np.isnan(x.reshape(-1, x.shape[-1])[0])).tolist()

        def term(weight: float, part: Distribution) -> Array:
            points = x[..., columns if isinstance(part, Multivariate) else 0]
            return np.log(weight) + part.logpdf(points)

        each = [reduce(np.logaddexp, starmap(term, parts)) for parts in self._seen(columns)]
        return np.moveaxis(np.array(each), 0, -1) + np.log(self.shares)

    def _drawn(self, rng: np.random.Generator, rows: int) -> Array:
        drawn, classes = [], self._seen(range(len(self.features)))
        for parts, count in zip(classes, class_counts(self.shares, rows), strict=True):
            counts = rng.multinomial(count, [weight for weight, _ in parts])
            for (_, part), n in zip(parts, counts, strict=True):
                drawn.append(self._first(np.asarray(part.rvs(int(n), rng), float)))
        return np.concatenate(drawn)

    def test_set(self, replicates: range) -> KnownRows:
        return self._known(
            [self._drawn(stream(self.seed, "test", r), TEST_ROWS) for r in replicates]
        )

    def test_classes(self, test_set: KnownRows) -> Array:
        return np.repeat(np.arange(len(self.names)), class_counts(self.shares, len(test_set.x)))

    def _known(self, samples: list[Array]) -> KnownRows:
        x = np.stack(samples, axis=1)
        chances = np.ascontiguousarray(
            special.softmax(self.log_joint(x), axis=-1).transpose(1, 2, 0)
        )
        expected = zero_one(len(self.names), self.loss).T @ chances
        least = expected.min(axis=1, keepdims=True)
        return KnownRows(x, chances, expected - least, float(least.mean()))

    def population(self) -> list[Examples]:
        """Weighted rows that stand for endless data."""
        found = []
        for share, parts in zip(self.shares, self._seen(range(len(self.features))), strict=True):
            nodes = [(weight, *population(part)) for weight, part in parts]
            rows = np.concatenate([self._first(x) for _, x, _ in nodes])
            weights = np.concatenate([weight * inner for weight, _, inner in nodes])
            found.append(Examples(rows[None], POPULATION * share * weights[None]))
        return found

    @quietly
    def score(self, classifier: Classifier, test_set: KnownRows) -> Scores:
        """The truth gives each decision's expected loss. Its excess over the best decision's is
        far less noisy than a count of errors."""
        logs = classifier.log_probabilities(test_set.x)
        decisions, logs = decide(logs, self.loss).T.copy(), logs.transpose(1, 2, 0)
        excess = sum(
            np.vecdot(test_set.regrets[:, k], decisions == k) for k in range(len(self.names))
        )
        if np.isinf(logs.min()):
            logs = np.where(test_set.chances > 0, logs, 0)
        return Scores(
            np.asarray(excess / len(test_set.x)),
            -np.vecdot(test_set.chances, logs).sum(axis=1) / len(test_set.x),
        )


@dataclass(frozen=True)
class RealClasses(ClassSource):
    """Stratified subsets of a file. The test rows are given, or held out anew by each replicate."""

    examples: Sequence[Array]
    held_out: Array
    test: Sequence[Array] | None

    def _split(self, replicate: int) -> list[list[Array]]:
        """Each class's rows, shuffled: those that are held out, and the rest."""
        rng = stream(self.seed, "subsets", replicate)
        each = zip(self.examples, self.held_out, strict=True)
        return [np.split(rows[rng.permutation(len(rows))], [out]) for rows, out in each]

    def rows(self, replicate: int, counts: Array) -> list[Array]:
        return [rest[:n] for (_, rest), n in zip(self._split(replicate), counts, strict=True)]

    def test_set(self, replicates: range) -> tuple[Array, Array]:
        held_out = ([held for held, _ in self._split(replicate)] for replicate in replicates)
        each = [self.test] if self.test else list(held_out)
        truth = np.repeat(np.arange(len(self.names)), [len(rows) for rows in each[0]])
        return np.stack([np.concatenate(parts) for parts in each], axis=1), truth

    def test_classes(self, test_set: tuple[Array, Array]) -> Array:
        return test_set[1]

    def score(self, classifier: Classifier, test_set: tuple[Array, Array]) -> Scores:
        x, truth = test_set
        logs = classifier.log_probabilities(x)
        errors = zero_one(len(self.names), self.loss)[truth[:, None], decide(logs, self.loss)]
        return Scores(errors.mean(axis=0), -logs[np.arange(len(x)), :, truth].mean(axis=0))
