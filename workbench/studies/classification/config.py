"""The config of a classification study."""

from typing import Any, Self

from pydantic import Field, model_validator

from workbench.core import InputError, limits
from workbench.data.selection import Selection
from workbench.data.settings import Label, LabelList, Names, Settings, Whole
from workbench.studies.config import Config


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
