"""The files that a command reads, known under any name."""

import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from workbench.core.errors import InputError

STANDARD_INPUT = "-"


class Inputs:
    """Files are compared as the system knows them, which sees through links, `~` and case."""

    def __init__(self, names: Iterable[object] = ()) -> None:
        self._names = [
            name if name == STANDARD_INPUT else Path(os.path.expanduser(name)).absolute()  # noqa: PTH111
            for name in names
            if isinstance(name, str | os.PathLike)
        ]

    @property
    def folders(self) -> list[str]:
        return sorted({str(name.parent) for name in self._names if isinstance(name, Path)})

    def __contains__(self, path: Path) -> bool:
        for name in self._names:
            with suppress(OSError, ValueError):  # no such file, or no file behind standard input
                known = name.stat() if isinstance(name, Path) else os.fstat(sys.stdin.fileno())
                if os.path.samestat(known, path.stat()):
                    return True
        return False

    def protect(self, paths: Iterable[Path]) -> None:
        for path in paths:
            if path in self:
                raise InputError(
                    f"{path} is one of the inputs, which are never replaced. Write elsewhere."
                )
