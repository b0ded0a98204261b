"""The data options, as the public functions show them to editors and to `help`."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, TypedDict

type Name = str | int
"""A column's name or place, or a label."""


class DataOptions(TypedDict, total=False):
    column: Name | Sequence[Name] | None
    bind: Mapping[str, Name] | None
    by: Name | None
    where: Mapping[str, Any] | None
    exclude: Name | Sequence[Name] | None
    x: Name | None
    y: Name | None
    sequence: Name | None
    weights: Name | None
    successes: Name | None
    trials: Name | None
    exposure: Name | None
    event: Name | None
    success: Name | None
    categories: Sequence[Name] | None
    missing: Name | Sequence[Name] | None
    case: Literal["fold", "keep"] | None
    summaries: Literal["drop", "keep"] | None
    delimiter: str | None
    decimal: Literal[".", ","] | None
    encoding: str | None
    header: bool | None
    sheet: Name | None


def shows_data_options[F: Callable[..., Any]](function: F) -> F:
    """List them in the signature, in place of `**reading`."""
    signature = inspect.signature(function)
    own = [p for p in signature.parameters.values() if p.kind != p.VAR_KEYWORD]
    shared = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
        for name, kind in DataOptions.__annotations__.items()
    ]
    function.__signature__ = signature.replace(parameters=own + shared)  # type: ignore[attr-defined]
    return function
