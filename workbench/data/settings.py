"""Validated settings, whose errors are one plain sentence."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from workbench.core.errors import InputError, unknown

_PLAINER = {
    "valid tuple": "list",
    "valid dictionary": "table",
    "valid integer": "whole number",
    "valid ": "",
}


def _label(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, int | float) else value


def _as_list(value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    return [value] if isinstance(value, str | int | float) else value


def _comma_separated(value: Any) -> Any:
    return [name.strip() for name in value.split(",")] if isinstance(value, str) else value


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("it should be a number, not true or false")
    return value


def _rising_pair(value: tuple[float, ...]) -> tuple[float, ...]:
    if len(value) != 2 or not value[0] < value[1]:
        raise ValueError("it should be two numbers, the smaller first")
    return value


def _two_ends(value: Any) -> Any:
    ends = value.split(",") if isinstance(value, str) else _as_list(value)
    if len(ends) != 2:
        raise ValueError("give two numbers, the lowest and the highest, as in 9.5,10.5")
    return ends


def _in_order(ends: tuple[float, float]) -> tuple[float, float]:
    if ends[0] > ends[1]:
        raise ValueError(f"give the lowest first, as in {ends[1]:.12g},{ends[0]:.12g}")
    return ends


Label = Annotated[str, BeforeValidator(_label)]
LabelList = Annotated[tuple[Label, ...], BeforeValidator(_as_list)]
Names = Annotated[tuple[str, ...], BeforeValidator(_comma_separated), Field(min_length=1)]
NumberList = Annotated[tuple[float, ...], BeforeValidator(_as_list)]
Limits = Annotated[tuple[float, float], BeforeValidator(_two_ends), AfterValidator(_in_order)]
Positive = Annotated[float, BeforeValidator(_not_boolean), Field(gt=0, le=1e100)]
Whole = Annotated[int, BeforeValidator(_not_boolean)]
Span = Annotated[NumberList, AfterValidator(_rising_pair)]
Steps = Annotated[tuple[Annotated[Whole, Field(ge=0)], ...], BeforeValidator(_as_list)]


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _only_known_keys(cls, given: Any) -> Any:
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in given if isinstance(given, Mapping) else ():
            if key not in known:
                raise unknown("key", str(key), known)
        return given

    @classmethod
    def read(cls, given: Mapping[str, Any]) -> Self:
        try:
            return cls.model_validate(given)
        except ValidationError as failure:
            error = failure.errors()[0]
        place = ".".join(map(str, error["loc"]))
        if error["type"] == "missing":
            raise InputError(f"{place} is missing.")
        if error["type"] == "value_error":
            message = str(error["ctx"]["error"]).rstrip(".")
            raise InputError(f"{place}: {message}." if place else f"{message}.")
        demand = re.split(" or instance of |, unable|, got", error["msg"].removeprefix("Input "))[0]
        for theirs, plainer in _PLAINER.items():
            demand = demand.replace(theirs, plainer)
        demand = demand[0].lower() + demand[1:]
        if error["loc"] and isinstance(error["loc"][-1], int):
            place = place.rpartition(".")[0]
            raise InputError(f"{place} holds {error['input']!r}, which {demand}.")
        raise InputError(f"{place} is {error['input']!r}, but {demand}.")
