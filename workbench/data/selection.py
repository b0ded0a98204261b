"""Which data to take from a table, and how to read it."""

from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import field_validator, model_validator

from workbench.core import InputError

from .settings import Label, LabelList, Settings


class Selection(Settings):
    column: LabelList = ()
    exclude: LabelList | None = None
    x: Label | None = None
    y: Label | None = None
    bind: dict[str, Label] = {}
    sequence: Label | None = None
    by: Label | None = None
    where: dict[str, Label] = {}
    weights: Label | None = None
    successes: Label | None = None
    trials: Label | None = None
    exposure: Label | None = None
    event: Label | None = None

    success: Label | None = None
    categories: LabelList = ()
    missing: LabelList | None = None
    case: Literal["fold", "keep"] | None = None
    summaries: Literal["drop", "keep"] | None = None

    delimiter: str | None = None
    decimal: Literal[".", ","] | None = None
    encoding: str = "utf-8"
    header: bool | None = None
    sheet: Label | None = None

    @model_validator(mode="before")
    @classmethod
    def _none_is_unset(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        return {k: v for k, v in given.items() if v is not None or k not in Selection.model_fields}

    @field_validator("delimiter")
    @classmethod
    def _one_character(cls, given: str | None) -> str | None:
        given = {"tab": "\t", "\\t": "\t", "space": " "}.get(given or "", given)
        if given is not None and (len(given) != 1 or not given.isascii() or given in '\r\n"'):
            raise InputError('Give one character, such as ";", or the word tab or space')
        return given

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.successes is None) != (self.trials is None):
            raise InputError("Give --successes and --trials together")
        if self.successes and (self.column or self.weights):
            raise InputError("--successes and --trials take the place of --column and --weights")
        if len(set(self.categories)) < len(self.categories):
            raise InputError("--categories names a label twice")
        return self

    def of_columns(self, names: tuple[str, ...]) -> Self:
        """For a second file, which need not have the columns left out of the first."""
        return self.model_copy(update={"column": names, "exclude": None})

    @property
    def value_columns(self) -> list[str]:
        return [name for name in (*self.column, self.x, self.y) if name is not None]

    @property
    def helper_columns(self) -> list[str]:
        """The columns named for any purpose but holding the observations."""
        named = [self.by, self.sequence, self.weights, self.successes, self.trials, *self.where]
        return [name for name in (*named, self.exposure, self.event) if name is not None]

    @property
    def named_columns(self) -> list[str]:
        return [*self.value_columns, *self.helper_columns]


class EveryColumn(Selection):
    """Takes every column that has no other purpose, unless some are named."""
