"""What one observation looks like. A family names its layout, and the reader does the rest."""

from dataclasses import dataclass
from typing import Literal

import numpy as np


@dataclass(frozen=True)
class Numbers:
    """One number per row."""

    lower: float = -np.inf
    whole: bool = False
    open: bool = False
    """Whether `lower` itself is left out."""
    beside: Literal["", "exposure", "event"] = ""
    """A data option that may name a second column. Given that, a row is (value, that column)."""


@dataclass(frozen=True)
class Labels:
    """One label per row, handed to the family as its position among the categories."""


@dataclass(frozen=True)
class Binary:
    """One of two labels per row: 1 for the success and 0 for the other."""


@dataclass(frozen=True)
class Vectors:
    """Several numbers per row. The columns' names are the family's categories.

    A single column comes as plain numbers. With `gaps`, a missing cell is NaN and its row is kept.
    """

    gaps: bool = False


@dataclass(frozen=True)
class Pairs:
    """A row (x, y) of two numbers."""


@dataclass(frozen=True)
class Sequences:
    """Labels in order, handed to the family as rows (last, next) of positions."""


@dataclass(frozen=True)
class Series:
    """Values in order, as rows (value, whether a sequence starts here). A missing value is NaN."""

    of: Numbers | Labels


@dataclass(frozen=True)
class Arguments:
    """A row with a cell for each argument of a user's function: a number, or a label's code."""

    names: tuple[str, ...]


type Layout = Numbers | Labels | Binary | Vectors | Pairs | Sequences | Series | Arguments

OF_LABELS = Binary | Labels | Sequences | Series
"""Those that may take a list of categories."""
