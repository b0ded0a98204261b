"""Learning curves: what each method's estimate costs in errors, as the training set grows."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
import polars as pl

from workbench.core import Array, Status, quietly
from workbench.core.errors import unknown
from workbench.core.grouped import Examples
from workbench.core.randomness import stream
from workbench.core.records import blocks, concatenate
from workbench.data.labelled import read_class_priors, read_loss
from workbench.methods.classifier import (
    Classifier,
    Recipe,
    class_model,
    default_methods,
    projected_size,
    train,
)
from workbench.store.curves import Curves
from workbench.store.manifest import CaseRecord, TheoryCurve

from .cases import Finder, file_hash, in_table, sweep_points
from .class_config import ClassificationConfig, Described
from .class_pictures import add_class_pictures
from .class_sources import TEST_ROWS, SimulatedClasses, class_counts
from .config import ModelTable
from .study import Output, Study, Task

CELLS = 2**22


class Classification(Study[ClassificationConfig]):
    config_type = ClassificationConfig
    views: ClassVar[tuple[str, ...]] = ("curve", "classes", "regions")

    def __init__(
        self,
        index: int,
        labels: dict[str, str],
        config: ClassificationConfig,
        table: ModelTable,
        finder: Finder,
    ) -> None:
        prior_label = (
            table.prior if isinstance(table.prior, str) else "custom" if table.prior else "default"
        )
        super().__init__(index, labels | {"prior": prior_label}, config)
        family, settings = finder.model(table.family), config.classifier
        self.described = Described(config, family, finder)
        self.source = self.described.source
        with in_table("classifier"):
            names, features = self.source.names, self.described.categories
            size = projected_size(
                settings.projection, settings.components, len(features), len(names)
            )
            class_priors = read_class_priors(settings.class_priors, names)
            self.loss = read_loss(settings.loss, names)
        with in_table("model"):
            model = class_model(family, features[:size], table.fix, table.options)
            self.recipe = Recipe(
                model, "ml", model.read_prior(table.prior), class_priors, settings.projection, size
            )
            self._methods = table.methods or config.methods or default_methods(family)
            for method in set(self._methods) - set(model.methods):
                raise unknown("method for these classes", method, model.methods)
        self.bayes_error, self.model_error = self._floors()

    @classmethod
    def plan(
        cls, config: ClassificationConfig, finder: Finder
    ) -> tuple[list[Self], dict[str, str]]:
        studies: list[Self] = []
        for swept, labels in sweep_points(config):
            for name, table in swept.model_tables.items():
                own = swept.model_copy(
                    update=table.model_dump(include={"sizes", "replicates"}, exclude_none=True)
                )
                studies.append(
                    cls(
                        len(studies),
                        ({} if name is None else {"model": name}) | labels,
                        own,
                        table,
                        finder,
                    )
                )
        files = {
            file
            for study in studies
            if (data := study.config.data)
            for file in (data.file, data.test)
            if file
        }
        return studies, {file: file_hash(file) for file in sorted(files)}

    def _floors(self) -> tuple[float, float]:
        """The least loss of any classifier, and what this model adds to it given endless data."""
        if not isinstance(self.source, SimulatedClasses):
            return np.nan, np.nan
        source, reference = self.source, self.source.reference_set(self.loss)
        rng = stream(self.config.seed, "classifier")
        if not self.recipe.model.takes_weights:
            return reference.least_loss, 0
        endless = source.population()
        if (
            self.recipe.projection or len(self.recipe.model.choices("ml")) > 1
        ):  # these cannot use weights
            endless = [
                Examples.of(rows[None])
                for rows in source.rows(0, class_counts(source.shares, 50_000))
            ]
        excess = source.score(train(self.recipe, endless, rng), reference, self.loss)["excess"]
        return reference.least_loss, float(excess[0])

    @property
    def methods(self) -> tuple[str, ...]:
        return self._methods

    @property
    def samplers(self) -> tuple[str, ...]:
        return ()

    def measures(self) -> list[str]:
        return [
            "error",
            "log_loss",
            "error_gap",
            *(["estimation_error"] if np.isfinite(self.bayes_error) else []),
        ]

    def record(self) -> CaseRecord:
        floors = {"Bayes error": self.bayes_error}
        if self.model_error > 1e-4:
            floors["Bayes error + model error"] = self.bayes_error + self.model_error
        floors |= dict(filter(None, [self.recipe.model.error_bound(self.bayes_error)]))
        return CaseRecord(
            labels=self.labels,
            family=self.recipe.model.describe(),
            prior=self.recipe.prior.describe() if self.recipe.prior else "none",
            source=self.described.origin,
            sizes=list(self.config.sizes),
            columns=[],
            free_columns=[],
            categories=list(self.source.names),
            coordinates=self.described.features,
            unit="" if self.loss is None else "loss",
            theory=[
                TheoryCurve(
                    method="",
                    measure="error",
                    parameter="",
                    label=label,
                    values=[floor] * len(self.config.sizes),
                )
                for label, floor in floors.items()
                if np.isfinite(floor)
            ],
        )

    def tasks(self) -> Iterator[Task]:
        """Each has every size, so that a replicate's test set is drawn once."""
        features, classes = len(self.described.features), len(self.source.names)
        cells = (self.config.sizes[-1] + TEST_ROWS * classes + features * classes) * features
        replicates = min(max(CELLS // cells, 1), 10 if "mcmc" in self.methods else 50)
        return self.tasks_of(replicates)

    def tasks_of(self, replicates: int) -> Iterator[Task]:
        sizes, every = range(len(self.config.sizes)), range(self.config.replicates)
        return (Task(self.index, sizes, every[part]) for part in blocks(len(every), replicates))

    def examples(self, task: Task) -> Iterator[tuple[int, list[Examples]]]:
        counts = {n: class_counts(self.source.shares, n) for n in self.config.sizes}
        most = np.max(list(counts.values()), axis=0)
        by_class = [
            np.array(each)
            for each in zip(*(self.source.rows(r, most) for r in task.replicates), strict=True)
        ]
        for n, sizes in counts.items():
            yield (
                n,
                [Examples.of(rows[:, :size]) for rows, size in zip(by_class, sizes, strict=True)],
            )

    @quietly
    def run(self, task: Task) -> Output:
        test_set, curves = self.source.test_set(task.replicates, self.loss), Curves()
        rng = stream(self.config.seed, "classifier", *task.place)
        scores: dict[str, list[dict[str, Array]]] = {method: [] for method in self.methods}
        reasons = {}
        for n, classes in self.examples(task):
            trained = {
                method: train(replace(self.recipe, method=method), classes, rng)
                for method in self.methods
            }
            for method, classifier in trained.items():
                undefined = classifier.densities.unusable.any(axis=-1)
                found = self.source.score(classifier, test_set, self.loss)
                scores[method].append(
                    {name: np.where(undefined, np.nan, value) for name, value in found.items()}
                )
                reasons[method] = classifier.densities.reason.format("a class")
            if task.first_replicates() and n in self._pictured_sizes():
                self._picture(curves, n, classes, trained, test_set[0][:, 0])

        measures = {method: concatenate(each) for method, each in scores.items()}
        for found in measures.values():
            if "excess" in found:
                excess = found.pop("excess")
                found |= {
                    "error": self.bayes_error + excess,
                    "estimation_error": excess - self.model_error,
                }
        if {"ml", "bayes"} <= measures.keys():
            measures["ml"]["error_gap"] = measures["ml"]["error"] - measures["bayes"]["error"]
        tables = [
            self.table(
                task,
                method,
                Status.unless((np.isnan(found["error"]), "undefined", reasons[method])),
                found,
            )
            for method, found in measures.items()
        ]
        return Output(pl.concat(tables, how="diagonal"), curves.table())

    def _pictured_sizes(self) -> set[int]:
        figures = [figure for figure in self.config.figures if figure.view != "curve"]
        if self.config.figures and not figures:
            return set()
        sizes = self.config.sizes
        return {
            sizes[0],
            sizes[len(sizes) // 2],
            sizes[-1],
            *(n for figure in figures for n in figure.sizes),
        }

    def _picture(
        self,
        curves: Curves,
        n: int,
        classes: list[Examples],
        trained: dict[str, Classifier],
        frame: Array,
    ) -> None:
        log_joints: dict[str, Any] = (
            {"truth": self.source.log_joint} if isinstance(self.source, SimulatedClasses) else {}
        )
        for method, classifier in trained.items():
            if not classifier.densities.unusable[0].any():
                log_joints[method] = lambda x, classifier=classifier: classifier.log_joint(
                    x[:, None]
                )[:, 0]
        examples = {
            name: rows[0] for name, (rows, _) in zip(self.source.names, classes, strict=True)
        }
        if not self.described.categories[0]:
            add_class_pictures(curves, n, examples, log_joints, self.loss, frame)
