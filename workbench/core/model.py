"""What every model has, whether or not it has parameters."""

from abc import ABC
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from .errors import InputError, unknown
from .grouped import Grouped
from .layouts import Layout
from .records import Array


@dataclass(frozen=True)
class Setup:
    """What the user and the data decide about a family."""

    categories: tuple[str, ...] = ()
    fixed: Mapping[str, Any] = field(default_factory=dict)
    options: Mapping[str, Any] = field(default_factory=dict)
    observations: Array | None = None
    """Given real data, all of them, for a family that adapts its basis to their range."""
    weights: Array | None = None
    gaps: bool = False
    """Whether some cells are, or will be, missing."""
    group_rows: Mapping[str, int] = field(default_factory=dict)
    """How many of the observations, in order, belong to each group."""

    def choice_option(self, name: str, choices: tuple[str, ...]) -> str:
        """The first choice is the default."""
        if (value := str(self.options.get(name, choices[0]))) not in choices:
            raise unknown(name, value, choices)
        return value

    def whole_option(self, name: str, default: int, least: int, most: int) -> int:
        value = self.options.get(name, default)
        if (
            isinstance(value, bool)
            or not isinstance(value, int | np.integer)
            or not least <= value <= most
        ):
            raise InputError(
                f"{name} must be a whole number from {least} to {most:,}; it is {value}."
            )
        return int(value)

    def allow(self, fixed: tuple[str, ...] = (), options: tuple[str, ...] = ()) -> None:
        for what, given, known in [
            ("parameter to fix", self.fixed, fixed),
            ("option", self.options, options),
        ]:
            for name in given:
                if name not in known:
                    raise unknown(what, name, known)


class Model(ABC):
    name: ClassVar[str]
    layout: ClassVar[Layout]

    @classmethod
    def layout_for(cls, setup: Setup) -> Layout:
        """Where fixed parameters or options change what an observation is."""
        return cls.layout

    @classmethod
    def truth_categories(cls, given: Mapping[str, Any]) -> tuple[str, ...]:
        """The labels that a truth implies: its first vector's keys, or else 1, 2, 3 and so on."""
        for key, value in given.items():
            if isinstance(value, Mapping) and key != "options":
                return tuple(value)
            if isinstance(value, list):
                return numbered(len(value))
        return ()

    @classmethod
    def for_classes(cls, setup: Setup) -> Grouped | None:
        """A joint fit of the columns that `setup.categories` names. With none, a classifier gives
        each column this family and takes them as independent."""
        return None


def numbered(count: int) -> tuple[str, ...]:
    return tuple(str(position + 1) for position in range(count))
