"""When a function's model on new rows can be had without calling it.

The function is tried on sealed columns, which have a length and can be handed whole to PyMC, and
allow nothing else. If that works, it cannot have looked at their values. Its model on any other
rows of that number is then the same one, with the columns swapped.
"""

import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
from pytensor.tensor import _as_tensor_variable, as_tensor_variable

from workbench.core import Array
from workbench.core.columns import Column

from .outline import outline_of

if TYPE_CHECKING:
    from workbench.programs.builder import Builder


class Sealed:
    __slots__ = ("__values", "dtype", "ndim", "shape", "size")
    __array_ufunc__ = None

    def __init__(self, values: Array) -> None:
        self.__values, self.dtype = values, values.dtype
        self.ndim, self.shape, self.size = values.ndim, values.shape, values.size

    def __len__(self) -> int:
        return self.size

    def __array__(self, *_: Any, **__: Any) -> Array:
        caller = sys._getframe(1)
        place = caller.f_globals["__name__"], caller.f_code.co_name
        return self.__values if place in OPENERS else self._refuse()

    def _refuse(self, *_: Any) -> NoReturn:
        raise TypeError("The column is sealed.")

    __eq__ = __ne__ = __bool__ = __str__ = __repr__ = _refuse


OPENERS = {("pymc.pytensorf", "convert_data"), (__name__, "_as_tensor")}


def _as_tensor(column: Sealed, *more: Any, **options: Any) -> Any:
    return as_tensor_variable(np.asarray(column), *more, **options)


_as_tensor_variable.register(Sealed, _as_tensor)


def marked_rows(columns: Sequence[Column], n: int, shift: int = 0) -> Array:
    """In which no two cells are alike."""
    halves = [0.5 * (column.dtype is float) for column in columns]
    return np.arange(n * len(halves)).reshape(n, -1) + 2 + shift + np.array(halves)


def swappable_columns(builder: "Builder", n: int) -> list[int]:
    """For each input of the model's outline on `marked_rows`, the column that it is. Empty
    unless the inputs are all that the columns have to do with the model."""
    if not builder.columns or any(column.dtype not in (int, float) for column in builder.columns):
        return []
    with suppress(Exception):  # whatever a sealed column makes of the user's code, it is a no
        rows, other = marked_rows(builder.columns, n), marked_rows(builder.columns, n, 1)
        sealed = {name: Sealed(values) for name, values in builder.arguments(other).items()}
        models = builder.function.build(sealed, builder.keys), builder.model_on(rows)
        first, second = (outline_of(model, builder.reading.settled) for model in models)
        found = [
            [
                next((at for at, cells in enumerate(table.T) if np.array_equal(cells, value)), -1)
                for value in outline.inputs.values()
            ]
            for outline, table in [(first, other), (second, rows)]
        ]
        if first.key == second.key and found[0] == found[1] and -1 not in found[0]:
            return found[0]
    return []
