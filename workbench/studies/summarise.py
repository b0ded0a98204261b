"""From every fit's numbers to the summary, a few columns at a time so that memory stays small."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

import numpy as np
import polars as pl

from workbench.core.records import blocks
from workbench.measures.summary import summarise_replicates, variance_terms
from workbench.store.folder import Folder
from workbench.store.stored import fits_file
from workbench.store.summary_file import COLUMNS

from .study import Study, Task

CELLS_AT_ONCE = 2**22
KEYS = ("n", "replicate", "method", "status", "reason")


def summarise(folder: Folder, study: Study[Any], tasks: list[Task]) -> pl.DataFrame:
    ordered = sorted(tasks, key=lambda task: task.name)
    groups = groupby(ordered, key=lambda task: (task.positions.start, task.variant))
    parts = [part for _, group in groups for part in _summarise_group(folder, study, list(group))]
    labels = study.labels
    return (
        pl.concat(parts)
        .with_columns(**{key: pl.lit(value) for key, value in labels.items()})
        .sort("n", pl.col("method").cast(pl.Enum(study.methods)), maintain_order=True)
        .select(*(pl.selectors.by_name(key) for key in labels if key != "prior"), *COLUMNS)
    )


def _summarise_group(
    folder: Folder, study: Study[Any], tasks: list[Task]
) -> Iterator[pl.DataFrame]:
    """Tasks that share their sizes, and between them hold every replicate."""
    files = pl.scan_parquet([folder.path / fits_file(task.name) for task in tasks], glob=False)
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
                    yield _summarise_cell(study, n, method, own, values)


def _summarise_cell(
    study: Study[Any], n: int, method: str, names: list[str], values: Any
) -> pl.DataFrame:
    keys = [name.partition(":")[::2] for name in names]
    estimates = [row for row, (measure, _) in enumerate(keys) if measure == "estimate"]
    keys += [("variance", keys[row][1]) for row in estimates]
    statistics = summarise_replicates(np.vstack([values, variance_terms(values[estimates])]))
    statistics["mcse"][[not study.has_variance(method, measure, n) for measure, _ in keys]] = np.nan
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
