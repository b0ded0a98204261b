"""Definitions that are found by name, so that a new one is one new file."""

import pkgutil
from collections.abc import Iterator
from functools import cached_property
from importlib import import_module
from typing import Protocol, cast

from .errors import unknown


class Named(Protocol):
    @property
    def name(self) -> str: ...


class Registry[T: Named]:
    """Those that a package's modules add, and then any that a user's code does."""

    def __init__(self, what: str, package: str) -> None:
        self._what, self._package = what, package
        self._added: list[T] = []

    def add[U: Named](self, definition: U) -> U:
        self._added.append(cast(T, definition))
        return definition

    @cached_property
    def _all(self) -> list[T]:
        package = import_module(self._package)
        for module in pkgutil.walk_packages(package.__path__, f"{self._package}."):
            if "._" not in module.name:  # a private module may load a slow library
                import_module(module.name)
        return self._added

    def __iter__(self) -> Iterator[T]:
        return iter(self._all)

    def __getitem__(self, name: str) -> T:
        for definition in self:
            if definition.name == name:
                return definition
        raise unknown(self._what, name, sorted(definition.name for definition in self))
