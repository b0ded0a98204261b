"""The tables that every kind of experiment shares."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from typing import Annotated, Any, Self

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from workbench.core import InputError, limits
from workbench.data.selection import Selection
from workbench.data.settings import LabelList, Names, Settings, Whole
from workbench.measures.trial import Procedure
from workbench.views.view import FigureTable


def _prior(value: Any) -> Any:
    if not isinstance(value, str | Mapping):
        raise InputError("A prior is the name of a preset or a table of keys")
    return value


Prior = Annotated[str | dict[str, Any], BeforeValidator(_prior)]
Replicates = Annotated[Whole, Field(ge=1, le=limits.REPLICATES)]


class SizeRange(Settings):
    first: Whole = Field(alias="from", ge=1, le=limits.OBSERVATIONS)
    last: Whole = Field(alias="to", ge=1, le=limits.OBSERVATIONS)
    count: Whole = Field(ge=1, le=limits.SIZES)


def _expand_sizes(given: Any) -> Any:
    if isinstance(given, str):
        raise InputError("Give whole numbers, as in [10, 100], or a table of from, to and count")
    if not isinstance(given, Mapping):
        return [given] if isinstance(given, int | float) else given
    span = SizeRange.read(given)
    if span.first > span.last:
        raise InputError("from is larger than to")
    return np.unique(np.geomspace(span.first, span.last, span.count).round()).astype(int).tolist()


Sizes = Annotated[
    tuple[Annotated[Whole, Field(ge=0, le=limits.OBSERVATIONS)], ...],
    Field(min_length=1, max_length=limits.SIZES),
    BeforeValidator(_expand_sizes),
    AfterValidator(lambda sizes: tuple(sorted(set(sizes)))),
]


class DataTable(Selection):
    file: str | None = None
    values: list[Any] | None = None
    holdout: float = Field(0.2, ge=0, lt=1)
    shuffle: bool = True

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.file is None) == (self.values is None):
            raise InputError("Give either file or values")
        if self.by is not None:
            raise InputError("A study takes one group. Pick it with where, in place of by")
        if self.file == "-":
            raise InputError("A study has to be able to read its data again, so name a file")
        return self


class ModelTable(Settings):
    family: str
    prior: Prior | None = None
    priors: dict[str, Prior] | None = Field(None, min_length=1)
    fix: dict[str, Any] = {}
    options: dict[str, Any] = {}
    categories: LabelList = ()
    truth: dict[str, Any] | None = None
    data: DataTable | None = None
    sizes: Sizes | None = None
    replicates: Replicates | None = None
    methods: Names | None = None

    @model_validator(mode="after")
    def _no_rivals(self) -> Self:
        refuse_both(self, "prior", "priors")
        refuse_both(self, "truth", "data")
        if len(set(self.categories)) < len(self.categories):
            raise InputError("categories names a label twice")
        return self


class Config(Procedure):
    kind: str = "convergence"
    title: str | None = None
    description: str | None = None
    observation: str | None = None
    """What findings and figures call one, such as "toss"."""
    sizes: Sizes
    replicates: Replicates = 100
    model: ModelTable | None = None
    models: dict[str, ModelTable] | None = Field(None, min_length=1)
    truth: dict[str, Any] | None = None
    truths: dict[str, dict[str, Any]] | None = Field(None, min_length=1)
    data: DataTable | None = None
    design: dict[str, Any] | None = None
    sweep: dict[str, Annotated[list[Any], Field(min_length=1)]] = {}
    figures: tuple[FigureTable, ...] = ()

    @field_validator("sweep", mode="before")
    @classmethod
    def _dotted(cls, sweep: Any) -> Any:
        """TOML reads an unquoted `truth.p = [...]` as nested tables."""
        while isinstance(sweep, dict) and any(isinstance(v, dict) for v in sweep.values()):
            nested = [(k, v if isinstance(v, dict) else {None: v}) for k, v in sweep.items()]
            sweep = {
                f"{k}.{inner}" if inner else k: v
                for k, table in nested
                for inner, v in table.items()
            }
        return sweep

    @model_validator(mode="after")
    def _one_of_each(self) -> Self:
        if self.model is None and self.models is None:
            raise InputError('The config has no [model]. Add one, with a line such as family = "…"')
        for pair in [
            ("model", "models"),
            ("truth", "truths"),
            ("truth", "data"),
            ("truths", "data"),
            ("design", "data"),
        ]:
            refuse_both(self, *pair)
        for key in self.sweep:
            if key in ("kind", "sizes", "sweep", "figures", "models", "truths"):
                raise InputError(f"sweep cannot vary {key}")
        return self

    @property
    def model_tables(self) -> dict[str | None, ModelTable]:
        if self.model is not None:
            return {None: self.model}
        return dict((self.models or {}).items())

    def as_table(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_none=True)


@contextmanager
def in_table(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"[{name}]: {error}") from None


def refuse_both(table: Settings, first: str, second: str) -> None:
    if getattr(table, first) is not None and getattr(table, second) is not None:
        raise InputError(f"Give {first} or {second}, not both")


def with_keys(table: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """A copy of a config with dotted keys, such as `mcmc.draws`, set."""
    changed = deepcopy(dict(table))
    for key, value in changes.items():
        *path, last = key.split(".")
        place = changed
        for step in path:
            place = place.setdefault(step, {})
            if not isinstance(place, dict):
                raise InputError(f"{key} cannot be set, because {step} is not a table.")
        place[last] = value
    return changed
