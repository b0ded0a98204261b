"""A user's function: which of its arguments are columns and which are prior keys, and its calls."""

import inspect
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from threading import RLock
from typing import Any

import numpy as np

from workbench.core import InputError
from workbench.core.errors import listed, unknown

PYTENSOR = RLock()
"""PyTensor is not thread-safe, and a Dask worker may have several threads."""


@dataclass(frozen=True)
class Function:
    call: Callable[..., Any]
    name: str
    arguments: tuple[str, ...]
    """Those without a default, each a column."""
    defaults: Mapping[str, Any]
    """The prior keys."""

    @classmethod
    def of(cls, call: Callable[..., Any], name: str | None = None) -> "Function":
        name = name or str(getattr(getattr(call, "func", call), "__name__", "model"))
        declared = inspect.signature(call).parameters.values()
        for each in declared:
            if each.kind in (each.POSITIONAL_ONLY, each.VAR_POSITIONAL):
                raise InputError(
                    f'{name} takes "{each}" by position alone, but its arguments are matched to '
                    "columns by name. Give each column an ordinary argument."
                )
        named = [each for each in declared if each.kind != each.VAR_KEYWORD]
        return cls(
            call,
            name,
            tuple(each.name for each in named if each.default is each.empty),
            {each.name: each.default for each in named if each.default is not each.empty},
        )

    def read_keys(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Every prior key. One whose default is a number takes only a number."""
        for key, value in given.items():
            if key not in self.defaults:
                raise unknown("prior key", key, self.defaults)
            if _is_number(self.defaults[key]) and not (_is_number(value) and value == value):
                raise InputError(f'{key} must be a number, not "{value}".')
        return {**self.defaults} | {
            key: _like(self.defaults[key], value) for key, value in given.items()
        }

    def build(self, columns: Mapping[str, Any], keys: Mapping[str, Any]) -> Any:
        import pymc as pm

        try:
            with PYTENSOR:
                model = self.call(**columns, **keys)
        except Exception as error:
            texts = [name for name, values in columns.items() if values.dtype.kind == "U"]
            hint = f" ({listed(texts)} came as text.)" if texts else ""
            if isinstance(error, AttributeError) and isinstance(error.obj, np.ndarray):
                hint = ". Columns come as NumPy arrays, not as pandas Series."
            cause = f"{type(error).__name__}: {error}{hint}"
            raise InputError(f"{self._place(error)}: {cause}") from error
        if not isinstance(model, pm.Model):
            raise InputError(
                f"{self.name} must return a pm.Model, and it returned {type(model).__name__}. End "
                'it with "return model".'
            )
        return model

    def _place(self, error: Exception) -> str:
        frames = traceback.extract_tb(error.__traceback__)[1:]
        own = [frame for frame in frames if "-packages" not in frame.filename]
        return f"{own[-1].filename}, line {own[-1].lineno}" if own else self.name


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float | np.number) and not isinstance(value, bool)


def _like(default: Any, value: Any) -> Any:
    """The command line reads every number as a float, and a whole default may be a count."""
    if isinstance(default, int) and isinstance(value, float) and value.is_integer():
        return int(value)
    return np.asarray(value) if isinstance(default, np.ndarray) else value
