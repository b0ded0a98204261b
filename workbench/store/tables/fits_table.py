"""A task's fits as a table, with a row for each fit and method."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from workbench.core import Array, Status


class FitsTable(list[pl.DataFrame]):
    def add(
        self,
        method: str,
        sizes: Sequence[int],
        replicates: range,
        status: Status,
        columns: dict[str, Array],
    ) -> None:
        """One method's fits, by size and then by replicate."""
        names, reasons = zip(*status.outcomes, strict=True)
        keys = {
            "n": np.repeat(sizes, len(replicates)),
            "replicate": np.tile(np.arange(replicates.start, replicates.stop), len(sizes)),
            "method": pl.Series([method]).new_from_index(0, len(status.codes)),
            "status": pl.Series(names)[status.codes],
            "reason": pl.Series(reasons, dtype=pl.String)[status.codes],
        }
        numbers = np.array(list(columns.values()), float)
        self.append(pl.DataFrame(keys).hstack(pl.from_numpy(numbers.T, [*columns], orient="row")))

    def table(self) -> pl.DataFrame:
        return pl.concat(self, how="diagonal")
