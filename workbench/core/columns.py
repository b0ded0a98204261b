"""Named columns of any type, held as rows of floats."""

from dataclasses import dataclass, field, replace

import numpy as np

from .arrays.records import Array
from .errors import InputError


@dataclass(frozen=True)
class Column:
    name: str
    dtype: type = float
    labels: tuple[str, ...] = ()
    """For text, which rows hold as positions among these."""
    heading: str = field(default="", compare=False)
    """Its name in the user's file."""

    @classmethod
    def of(cls, name: str, values: Array) -> tuple["Column", Array]:
        """The column, and its values as floats. Whole numbers are integers, so that they index."""
        if values.dtype.kind in "UOT":
            labels, codes = np.unique(values.astype(str), return_inverse=True)
            return cls(name, str, tuple(labels.tolist())), codes.astype(float)
        numbers = values.astype(float)
        # The square of a larger integer would overflow, silently.
        whole = (numbers == numbers.round()).all() and (np.abs(numbers) < 2**31).all()
        return cls(name, bool if values.dtype == bool else int if whole else float), numbers

    def joined(self, other: "Column") -> "Column":
        """The column that holds the values of both."""
        if bool(self.labels) != bool(other.labels):
            raise InputError(f"{self.name} is text in one set of rows and numbers in the other.")
        dtype = self.dtype if self.dtype is other.dtype else float
        return replace(self, dtype=dtype, labels=tuple(dict.fromkeys(self.labels + other.labels)))

    def encoded(self, values: Array) -> Array:
        return np.array([*map(self.labels.index, values)] if self.labels else values, float)

    def decoded(self, values: Array) -> Array:
        """Always a copy, since a user's function may work in place."""
        if self.labels:
            return np.array(self.labels)[values.astype(int)]
        return values.astype(self.dtype)
