"""A result that is one JSON document with a few figures, and can be saved as a report."""

import inspect
import os
from abc import abstractmethod
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

from workbench.commands.inputs.catalogue import files_of
from workbench.store.inputs import Inputs
from workbench.text.paths import without_paths

from .display import Displayed
from .plain import plain, restored

if TYPE_CHECKING:
    from workbench.views.canvas import Figure

    from .report import Report


class Call(str):
    """Python that would give a result again. It knows the files that it reads."""

    inputs: Inputs


class Document(Displayed):
    kind: ClassVar[str]
    _call: str
    """Python that would give this result again."""

    @property
    @abstractmethod
    def title(self) -> str: ...

    @abstractmethod
    def _report(self) -> "Report[Any]":
        """Imported when it is asked for, which spares a plain run the views and the store."""

    @classmethod
    def from_dict(cls, document: dict[str, Any]) -> Self:
        """Enough of a stored result to describe and draw it."""
        return restored(cls, document)

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return plain(self)

    def plot(
        self,
        view: str | None = None,
        *,
        ax: Any = None,
        figure: Any = None,
        style: str | None = None,
        width: float | None = None,
    ) -> "Figure":
        """The first of the report's figures, or the one of this name.

        It is drawn in `ax` or `figure` if one is given. `style` is "slide" or "print", and `width`
        is in inches."""
        return self._report().plot(view, style, width, ax, figure)

    def save(self, out: str | os.PathLike[str], *, overwrite: bool = False) -> Path:
        """Write the numbers, traces, figures and report to a folder. Returns the report's path."""
        return self._report().save(out, overwrite)


@cache
def _defaults(function: Callable[..., Any]) -> dict[str, Any]:
    return {name: p.default for name, p in inspect.signature(function).parameters.items()}


def as_call(function: Callable[..., Any], arguments: dict[str, Any]) -> Call:
    """Data held in Python appear by name, not by value."""
    defaults, shown = _defaults(function), []
    given = defaults | arguments | arguments["reading"]
    for name in defaults | arguments["reading"]:
        if name in ("out", "overwrite", "reading") or given[name] is defaults.get(name):
            continue
        value = os.fspath(given[name]) if isinstance(given[name], os.PathLike) else given[name]
        value = without_paths(value) if isinstance(value, str) else value
        in_memory = name in ("data", "test") and not isinstance(value, str)
        text = name if in_memory else getattr(value, "__name__", repr(value))
        if text not in (repr(defaults.get(name)), "[]", "{}"):
            shown.append(text if name == "data" else f"{name}={text}")
    call = Call(f"import workbench\n\nworkbench.{function.__name__}({', '.join(shown)})")
    call.inputs = Inputs([*map(given.get, ("data", "test", "loss")), *files_of(given.get("model"))])
    return call
