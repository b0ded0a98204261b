"""The command line that is being carried out, for a report to say how it was made."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

from workbench.text.paths import without_paths

_ARGUMENTS: ContextVar[Sequence[str]] = ContextVar("arguments", default=())


@contextmanager
def typed_as(arguments: Sequence[str]) -> Iterator[None]:
    token = _ARGUMENTS.set(arguments)
    try:
        yield
    finally:
        _ARGUMENTS.reset(token)


def typed_command() -> str:
    """Empty for a call from Python."""
    arguments = _ARGUMENTS.get()
    return shlex.join(["workbench", *map(without_paths, arguments)]) if arguments else ""
