"""The examples and the classifier that a classification config describes."""

from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import numpy as np

from workbench.classifier.sources import (
    TEST_ROWS,
    ClassSource,
    RealClasses,
    SimulatedClasses,
    class_counts,
)
from workbench.classifier.training import (
    Recipe,
    class_method,
    class_model,
    projected_size,
)
from workbench.core import Array, InputError, Parameter, counted
from workbench.core.errors import listed, unknown
from workbench.data.labelled import Encoder, Labelled, read_class_priors, read_labelled, read_loss
from workbench.data.selection import Selection
from workbench.measures.trial import Case
from workbench.studies.cases.builder import CaseBuilder, file_hash, require_drawable
from workbench.studies.cases.truths import read_law
from workbench.studies.config import ModelTable, in_table

from .config import ClassificationConfig, Contrast, ExamplesTable


class ClassCases(CaseBuilder[ClassificationConfig]):
    def case(self, config: ClassificationConfig, table: ModelTable, place: str) -> Case:
        family, settings = self.finder.model(table.family), config.classifier
        if data := config.data:
            with in_table("data"):
                source, origin = self._from_file(config, data, family)
            self.data_hashes |= {file: file_hash(file) for file in (data.file, data.test) if file}
        else:
            source, origin = self._from_truth(config, config.classes or {}, family)
        if class_counts(source.shares, config.sizes[0]).min() < 1:
            raise InputError(
                f"At n = {config.sizes[0]} a class would have no example. Raise the smallest size."
            )
        with in_table("classifier"):
            names, features = source.names, len(source.features)
            size = projected_size(settings.projection, settings.components, features, len(names))
            shares = read_class_priors(settings.class_priors, names)
            source = replace(source, loss=read_loss(settings.loss, names))
        with in_table(place):
            if table.categories:
                raise InputError("A classifier finds each feature's categories, and takes none.")
            classes = class_model(family, source.categories[:size], table.fix, table.options)
            methods = [class_method(m, classes) for m in config.methods or family.class_methods]
        recipe = Recipe(classes, "ml", None, shares, settings.projection, size)
        unit = "" if source.loss is None else "loss"
        return Case(config, recipe, source, origin, config.sizes, unit=unit, methods=tuple(methods))

    def _from_truth(
        self, config: ClassificationConfig, classes: dict[str, dict[str, Any]], family: Any
    ) -> tuple[ClassSource, str]:
        require_drawable(config)
        labels, laws = tuple(map(str, range(1, (config.dimensions or 0) + 1))), []
        for name, given in classes.items():
            keys = {key: value for key, value in given.items() if key != "weight"}
            with in_table(f"classes.{name}"):
                laws.append(read_law(keys, self.finder.family, family, labels)[0])
        sizes = {np.size(law.rvs(1, 0)) for law in laws}
        if len(sizes) > 1:
            raise InputError("The classes have different numbers of features.")
        weights = [given.get("weight", 1 / len(classes)) for given in classes.values()]
        weight = Parameter("the classes' weight", lower=0, labels=tuple(classes), simplex=1)
        shares = weight.read(weights)[0]
        features = _first_features(config, [f"feature {index + 1}" for index in range(sizes.pop())])
        count = len(features)
        categories = [getattr(laws[0], "labels", ())] * count
        source = SimulatedClasses(tuple(classes), shares, features, categories, config.seed, laws)
        return source, (f"simulated classes {listed(classes)}, with {counted(count, 'feature')}")

    def _from_file(
        self, config: ClassificationConfig, data: ExamplesTable, family: Any
    ) -> tuple[ClassSource, str]:
        selection = Selection.read(
            data.model_dump(include=set(Selection.model_fields), exclude_defaults=True)
        )
        train = read_labelled(data.file, data.label, family.layout, selection).with_classes()
        tables = [train.only(~train.incomplete)]
        if data.test:
            same = selection.of_columns(train.names)
            tables.append(read_labelled(data.test, data.label, family.layout, same).with_classes())
        seen = list(tables[0].counts)
        for name in set(data.classes) - set(seen):
            raise unknown("class", name, seen)
        if len(names := data.classes or tuple(seen)) < 2:
            raise InputError("A classifier needs two classes or more.")
        if not data.classes:
            tables[-1].positions(names)  # refuses a class that the training rows lack
        features = _first_features(config, list(data.features or train.names))
        count = len(features)
        categories: list[Any] = [()] * count
        if encoder := Encoder.of([train.features], family.layout):
            categories = encoder.categories[:count]
            numbers = [encoder.codes(table.features) for table in tables]
        else:
            numbers = [_derived(table, data.features) for table in tables]
        examples, *test = (
            list(table.by_class(rows[:, :count], names).values())
            for table, rows in zip(tables, numbers, strict=True)
        )

        sizes = np.array([len(rows) for rows in examples])
        shares = sizes / sizes.sum()
        held_out = class_counts(
            shares, 0 if test else max(min(round(sizes.sum() * data.holdout), TEST_ROWS), 1)
        )
        if (class_counts(shares, config.sizes[-1]) > sizes - held_out).any():
            raise InputError(
                f"sizes go up to {config.sizes[-1]:,}, but only about "
                f"{(sizes - held_out).sum():,} rows are left to train on. Lower them."
            )
        test_rows = test[0] if test else None
        source = RealClasses(
            names, shares, features, categories, config.seed, examples, held_out, test_rows
        )
        scored = (
            f"scored on {Path(data.test).name}" if data.test else f"{held_out.sum():,} held out"
        )
        incomplete = train.incomplete.sum()
        dropped = f", {incomplete:,} incomplete ones dropped" if incomplete else ""
        return source, (
            f"stratified subsets of {Path(data.file).name}, classes {listed(names)} "
            f"({sizes.sum():,} rows{dropped}, {scored})"
        )


def _first_features(config: ClassificationConfig, names: list[str]) -> list[str]:
    if (wanted := config.classifier.features or len(names)) > len(names):
        raise InputError(f"classifier.features is {wanted}, and there are only {len(names)}.")
    return names[:wanted]


def _derived(table: Labelled, contrasts: dict[str, Contrast]) -> Array:
    def total(pattern: str | None) -> Array:
        matches = [pattern is not None and fnmatchcase(name, pattern) for name in table.names]
        if pattern is not None and not any(matches):
            raise InputError(f'No column matches "{pattern}". They are {listed(table.names)}.')
        return table.features[:, matches].sum(axis=1)

    return (
        np.column_stack([total(each.plus) - total(each.minus) for each in contrasts.values()])
        if contrasts
        else table.features
    )
