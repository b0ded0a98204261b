"""From every fit's numbers to the summary, a few columns at a time so that memory stays small."""

from collections.abc import Callable, Iterator
from itertools import groupby
from typing import Any

import numpy as np
import polars as pl

from workbench.core.arrays.records import blocks
from workbench.store.folder import SUMMARY, Folder
from workbench.store.stored import fits_file

from .replicates import summarise_replicates, variance_terms
from .summary_file import COLUMNS, summary_to_csv

CELLS_AT_ONCE = 2**22
KEYS = ("n", "replicate", "method", "status", "reason")


type HasError = Callable[[str, str, int], bool]
"""Of a method, a measure and a size: whether the mean has a Monte Carlo error."""


def summarise(
    folder: Folder,
    tasks: list[str],
    labels: dict[str, str],
    methods: list[str],
    has_error: HasError,
) -> pl.DataFrame:
    """Of one case."""
    groups = groupby(sorted(tasks), key=lambda task: task.rpartition("-")[0])
    parts = [
        part for _, group in groups for part in _summarise_group(folder, has_error, list(group))
    ]
    return (
        pl.concat(parts)
        .with_columns(**{key: pl.lit(value) for key, value in labels.items()})
        .sort("n", pl.col("method").cast(pl.Enum(methods)), maintain_order=True)
        .select(*(pl.selectors.by_name(key) for key in labels if key != "prior"), *COLUMNS)
    )


def _summarise_group(
    folder: Folder, has_error: HasError, tasks: list[str]
) -> Iterator[pl.DataFrame]:
    """Tasks that share their sizes, and between them hold every replicate."""
    files = pl.scan_parquet([folder.path / fits_file(task) for task in tasks], glob=False)
    with folder.reading("a file in fits/"):
        keys = files.select("n", "method").with_row_index().collect()
        rows_of = keys.partition_by("n", "method", as_dict=True)
        names = files.collect_schema().names()
        for part in blocks(len(names) - len(KEYS), CELLS_AT_ONCE // len(keys)):
            table = files.select(pl.nth(range(len(KEYS), len(names))[part])).collect()
            for (n, method), rows in rows_of.items():
                index = rows["index"].to_numpy()
                # A null is a measure that this method does not have; NaN is one that is undefined.
                own = [
                    name
                    for name, cell in table.row(index[0], named=True).items()
                    if cell is not None
                ]
                if own:
                    values = table[own][index].to_numpy(order="fortran").T
                    yield _summarise_cell(has_error, n, method, own, values)


def _summarise_cell(
    has_error: HasError, n: int, method: str, names: list[str], values: Any
) -> pl.DataFrame:
    keys = [name.partition(":")[::2] for name in names]
    estimates = [row for row, (measure, _) in enumerate(keys) if measure == "estimate"]
    keys += [("variance", keys[row][1]) for row in estimates]
    statistics = summarise_replicates(np.vstack([values, variance_terms(values[estimates])]))
    statistics["mcse"][[not has_error(method, measure, n) for measure, _ in keys]] = np.nan
    measures, parameters = zip(*keys, strict=True)
    return pl.DataFrame(
        {
            "n": [n] * len(keys),
            "method": [method] * len(keys),
            "measure": measures,
            "parameter": parameters,
        }
        | statistics
    )


def write_summary(folder: Folder, cases: list[pl.DataFrame]) -> int:
    """Returns its number of rows."""
    folder.write(SUMMARY, summary_to_csv(pl.concat(cases)))
    return sum(map(len, cases))
