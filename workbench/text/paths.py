"""Paths as a page shows them, with nothing of the machine that it was made on."""

import os
import re
from pathlib import Path
from typing import Any

_ABSOLUTE = re.compile(r"""(?:^|(?<=[=,"'\[]))(?:~?/|[A-Za-z]:\\)[^"'=,]+""")


def from_here(path: Path) -> str | None:
    """The way to it from the working folder, if it is inside that."""
    whole, here = path.expanduser().absolute(), Path.cwd()
    return whole.relative_to(here).as_posix() if whole.is_relative_to(here) else None


def _is_on_disk(path: str) -> bool:
    """A label such as /checkout/new looks like a path, but lies in no folder."""
    whole = Path(path.partition(".py:")[0]).expanduser()
    return len(whole.parts) > 2 and os.path.isdir(whole.parent)  # noqa: PTH112


def without_paths(argument: str) -> str:
    """One argument of a command, where a path outside the working folder is cut to its name."""

    def short(path: str) -> str:
        return (from_here(Path(path)) or Path(path).name) if _is_on_disk(path) else path

    if _ABSOLUTE.match(argument) and _is_on_disk(argument):
        return short(argument)
    return _ABSOLUTE.sub(lambda found: short(found[0]), argument)


def with_files_beside(config: Any, key: str = "") -> Any:
    """A config whose files are named as if they lay beside it."""
    if isinstance(config, dict):
        return {k: with_files_beside(v, k.rpartition(".")[2]) for k, v in config.items()}
    if isinstance(config, list):
        return [with_files_beside(value, key) for value in config]
    is_file = key in ("file", "test", "family", "samplers") and isinstance(config, str)
    return Path(config).name if is_file and Path(config).is_absolute() else config
