"""The config of a classification study, and the examples that it describes."""

from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import Field, model_validator

from workbench.core import Array, Binary, Family, InputError, Labels, Parameter, limits
from workbench.core.errors import listed, unknown
from workbench.data.labelled import Encoder, Labelled, read_labelled
from workbench.data.selection import Selection
from workbench.data.settings import Label, LabelList, Settings, Whole

from .cases import Finder, in_table, require_drawable
from .class_sources import TEST_ROWS, ClassSource, RealClasses, SimulatedClasses, class_counts
from .config import Config, Names
from .truths import read_law


class Contrast(Settings):
    """A feature that sums the columns matching `plus`, less those matching `minus`."""

    plus: str
    minus: str | None = None


class ExamplesTable(Selection):
    file: str
    label: Label
    test: str | None = None
    classes: LabelList = ()
    features: dict[str, Contrast] = {}
    holdout: float = Field(0.3, gt=0, lt=1)


class ClassifierTable(Settings):
    class_priors: Any = None
    loss: list[list[float]] | dict[str, Any] | None = None
    projection: str | None = None
    components: Whole | None = None
    features: Whole | None = Field(None, ge=1)
    """Use only the first so many."""


class ClassificationConfig(Config):
    methods: Names | None = None
    classes: dict[str, dict[str, Any]] | None = Field(None, min_length=2)
    dimensions: Whole | None = Field(None, ge=1, le=limits.DIMENSIONS)
    data: ExamplesTable | None = None  # type: ignore[assignment]
    classifier: ClassifierTable = Field(default_factory=ClassifierTable)

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        own = any(table.truth or table.data or table.priors for table in self.model_tables.values())
        if (self.classes is None) == (self.data is None) or self.truth or self.truths or own:
            raise InputError(
                "A classification study takes either [classes.NAME] tables or [data], and one "
                "prior a model"
            )
        return self


class Described:
    """A source of examples, with what a study has to know about it."""

    source: ClassSource
    features: list[str]
    categories: list[tuple[str, ...]]
    origin: str

    def __init__(
        self, config: ClassificationConfig, family: type[Family[Any]], finder: Finder
    ) -> None:
        self.config = config
        if config.data is not None:
            with in_table("data"):
                self._from_file(config.data, family)
        else:
            self._from_truth(config.classes or {}, family, finder)
        if class_counts(self.source.shares, config.sizes[0]).min() < 1:
            raise InputError(
                f"At n = {config.sizes[0]} a class would have no example. Raise the smallest size."
            )

    def _keep_first(self, names: list[str]) -> int:
        wanted = self.config.classifier.features or len(names)
        if wanted > len(names):
            raise InputError(f"classifier.features is {wanted}, and there are only {len(names)}.")
        self.features = names[:wanted]
        return wanted

    def _from_truth(
        self, classes: dict[str, dict[str, Any]], family: type[Family[Any]], finder: Finder
    ) -> None:
        require_drawable(self.config)
        labels, laws = tuple(map(str, range(1, (self.config.dimensions or 0) + 1))), []
        for name, given in classes.items():
            with in_table(f"classes.{name}"):
                laws.append(
                    read_law(
                        {k: v for k, v in given.items() if k != "weight"},
                        labels,
                        finder.family,
                        family,
                    )
                )
        sizes = {np.size(law.rvs(1, 0)) for law in laws}
        if len(sizes) > 1:
            raise InputError("The classes have different numbers of features.")
        weights = [given.get("weight", 1 / len(classes)) for given in classes.values()]
        shares = Parameter("the classes' weight", lower=0, labels=tuple(classes), simplex=1).read(
            weights
        )[0]
        count = self._keep_first([f"feature {index + 1}" for index in range(sizes.pop())])
        self.source = SimulatedClasses(tuple(classes), shares, laws, count, self.config.seed)
        self.categories = [getattr(laws[0], "labels", ())] * count
        self.origin = (
            f"simulated classes {listed(classes)}, with {count} feature{'s' * (count > 1)}"
        )

    def _from_file(self, data: ExamplesTable, family: type[Family[Any]]) -> None:
        selection = Selection.read(
            data.model_dump(include=set(Selection.model_fields), exclude_defaults=True)
        )
        train = read_labelled(data.file, data.label, family.layout, selection).with_classes()
        tables = [train.only(~train.incomplete)]
        if data.test:
            tables.append(
                read_labelled(
                    data.test,
                    data.label,
                    family.layout,
                    selection.of_columns(train.names),
                ).with_classes()
            )
        seen = sorted(set(np.asarray(tables[0].classes)))
        for name in set(data.classes) - set(seen):
            raise unknown("class", name, seen)
        if len(names := data.classes or tuple(seen)) < 2:
            raise InputError("A classifier needs two classes or more.")
        if (
            data.test
            and not data.classes
            and (strangers := set(np.asarray(tables[1].classes)) - set(seen))
        ):
            raise InputError(
                f"{data.test} has the class {listed(sorted(strangers))}, which the training rows "
                "lack."
            )
        count = self._keep_first(list(data.features or train.names))
        encoder = (
            Encoder(train.features, isinstance(family.layout, Binary))
            if isinstance(family.layout, Labels | Binary)
            else None
        )
        self.categories = encoder.categories[:count] if encoder else [()] * count
        numbers = [
            (encoder.codes(table.features) if encoder else _derived(table, data.features))[
                :, :count
            ]
            for table in tables
        ]
        examples, *test = (
            [rows[table.classes == name] for name in names]
            for table, rows in zip(tables, numbers, strict=True)
        )

        sizes = np.array([len(rows) for rows in examples])
        shares = sizes / sizes.sum()
        held_out = class_counts(
            shares, 0 if test else max(min(round(sizes.sum() * data.holdout), TEST_ROWS), 1)
        )
        if (class_counts(shares, self.config.sizes[-1]) > sizes - held_out).any():
            raise InputError(
                f"sizes go up to {self.config.sizes[-1]:,}, but only about "
                f"{(sizes - held_out).sum():,} rows are left to train on. Lower them."
            )
        self.source = RealClasses(
            names, shares, examples, held_out, test[0] if test else None, self.config.seed
        )
        scored = (
            f"scored on {Path(data.test).name}" if data.test else f"{held_out.sum():,} held out"
        )
        dropped = (
            f", {train.incomplete.sum():,} incomplete ones dropped"
            if train.incomplete.any()
            else ""
        )
        self.origin = (
            f"stratified subsets of {Path(data.file).name}, classes {listed(names)} "
            f"({sizes.sum():,} rows{dropped}, {scored})"
        )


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
