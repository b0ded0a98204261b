"""A task's fits as a table, with a row for each fit and method."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from workbench.core import Array, Status


class Measured(NamedTuple):
    """One method's fits, by size and then by replicate."""

    method: str
    sizes: Sequence[int]
    replicates: range
    status: Status
    columns: dict[str, Array]

    def table(self) -> pl.DataFrame:
        names, reasons = zip(*self.status.outcomes, strict=True)
        keys = {
            "n": np.repeat(self.sizes, len(self.replicates)),
            "replicate": np.tile(np.array(self.replicates), len(self.sizes)),
            "method": pl.repeat(self.method, len(self.status.codes), eager=True),
            "status": pl.Series(names).gather(self.status.codes),
            "reason": pl.Series(reasons, dtype=pl.String).gather(self.status.codes),
        }
        numbers = np.array(list(self.columns.values()), float)
        return pl.DataFrame(keys).hstack(pl.from_numpy(numbers.T, list(self.columns), orient="row"))


def fits_table(parts: Iterable[Measured]) -> pl.DataFrame:
    return pl.concat([part.table() for part in parts], how="diagonal")
