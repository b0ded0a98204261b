"""How long a classifier takes to learn and to decide, against n and the number of features."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from time import perf_counter

import numpy as np
import polars as pl

from workbench.core import Array, Status
from workbench.core.randomness import stream
from workbench.core.records import concatenate
from workbench.methods.classifier import train
from workbench.store.curves import Curves

from .classification import Classification
from .study import Output, Task

REPEATS = 3


def least_seconds(work: Callable[[], object]) -> float:
    """The quickest of a few goes is the one least disturbed."""

    def once() -> float:
        start = perf_counter()
        work()
        return perf_counter() - start

    return min(once() for _ in range(REPEATS))


class Timing(Classification):
    views = ("curve",)
    runs_alone = True

    def _floors(self) -> tuple[float, float]:
        return np.nan, np.nan

    def measures(self) -> list[str]:
        return ["learning_seconds", "deciding_seconds"]

    def tasks(self) -> Iterator[Task]:
        return self.tasks_of(1)

    def run(self, task: Task) -> Output:
        x = self.source.test_set(task.replicates, None)[0]
        rng = stream(self.config.seed, "classifier")
        times: dict[str, list[dict[str, Array]]] = {method: [] for method in self.methods}
        for _, classes in self.examples(task):
            for method, found in times.items():
                learn = partial(train, replace(self.recipe, method=method), classes, rng)
                classifier = learn()
                seconds = (
                    least_seconds(learn),
                    least_seconds(partial(classifier.log_probabilities, x)) / len(x),
                )
                undefined = classifier.densities.unusable.any(axis=-1)
                found.append(
                    {
                        name: np.where(undefined, np.nan, each)
                        for name, each in zip(self.measures(), seconds, strict=True)
                    }
                )
        tables = []
        for method, each in times.items():
            measures = concatenate(each)
            status = Status.unless(
                (np.isnan(measures["learning_seconds"]), "undefined", "A class has no density.")
            )
            tables.append(self.table(task, method, status, measures))
        return Output(pl.concat(tables), Curves().table())
