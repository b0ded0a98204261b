"""From every fit's numbers to the summary, a few columns at a time so that memory stays small."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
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
    variants: Iterable[Mapping[str, Sequence[int]]],
    labels: dict[str, str],
    methods: list[str],
    has_error: HasError,
    extras: Mapping[str, bool],
) -> pl.DataFrame:
    """Of one case. A variant is the sizes of each of some tasks, which share their methods.

    `extras` says of each `method:measure` that a file may or may not hold whether it is wanted."""
    parts = [
        part
        for tasks in variants
        for files in _by_sizes(folder, tasks)
        for part in _summarise_group(folder, has_error, files, extras)
    ]
    return (
        pl.concat(parts)
        .with_columns(**{key: pl.lit(value) for key, value in labels.items()})
        .sort("n", pl.col("method").cast(pl.Enum(methods)), maintain_order=True)
        .select(*(pl.selectors.by_name(key) for key in labels if key != "prior"), *COLUMNS)
    )


def _by_sizes(folder: Folder, tasks: Mapping[str, Sequence[int]]) -> Iterator[list[pl.LazyFrame]]:
    """Every replicate of the sizes that are never parted. Only a few tasks hold other sizes too,
    and those are read once."""
    tasks_of = defaultdict(list)
    for task, sizes in tasks.items():
        for n in sizes:
            tasks_of[n].append(task)
    held: dict[str, pl.DataFrame] = {}
    for names, group in groupby(sorted(tasks_of), tasks_of.__getitem__):
        sizes = list(group)
        wider = [name for name in names if len(tasks[name]) > len(sizes)]
        held = {n: held[n] if n in held else folder.table(fits_file(n)) for n in wider}
        files = [table.filter(pl.col("n").is_in(sizes)).lazy() for table in held.values()]
        if paths := [folder.path / fits_file(name) for name in names if name not in held]:
            uneven: Any = {"extra_columns": "ignore", "missing_columns": "insert"}
            files.append(pl.scan_parquet(paths, glob=False, **uneven))
        yield files


def _summarise_group(
    folder: Folder, has_error: HasError, files: list[pl.LazyFrame], extras: Mapping[str, bool]
) -> Iterator[pl.DataFrame]:
    def read(names: list[str]) -> pl.DataFrame:
        return pl.concat(file.select(pl.selectors.by_name(names)) for file in files).collect()

    with folder.reading("a file in fits/"):
        keys = read(["n", "method"]).with_row_index()
        rows_of = keys.partition_by("n", "method", as_dict=True)
        names = _in_fresh_order(files[0].collect_schema().names()[len(KEYS) :], extras)
        for part in blocks(len(names), CELLS_AT_ONCE // len(keys)):
            table = read(names[part])
            for (n, method), rows in rows_of.items():
                index = rows["index"].to_numpy()
                # A null is a measure that this method does not have; NaN is one that is undefined.
                own = [
                    name
                    for name, cell in table.row(index[0], named=True).items()
                    if cell is not None and extras.get(f"{method}:{name.partition(':')[0]}", True)
                ]
                if own:
                    values = table[own][index].to_numpy(order="fortran").T
                    yield _summarise_cell(has_error, n, method, own, values)


def _in_fresh_order(columns: list[str], extras: Mapping[str, bool]) -> list[str]:
    """The wanted extras come last and by name, whenever each was added to the files."""
    every = {name.rpartition(":")[2] for name in extras}
    wanted = {name.rpartition(":")[2] for name, is_wanted in extras.items() if is_wanted}
    measure_of = {column: column.partition(":")[0] for column in columns}
    last = sorted((c for c in columns if measure_of[c] in wanted), key=measure_of.__getitem__)
    return [column for column in columns if measure_of[column] not in every] + last


def _summarise_cell(
    has_error: HasError, n: int, method: str, names: list[str], values: Any
) -> pl.DataFrame:
    keys = [name.partition(":")[::2] for name in names]
    estimates = [row for row, (measure, _) in enumerate(keys) if measure == "estimate"]
    keys += [("variance", keys[row][1]) for row in estimates]
    statistics = summarise_replicates(np.vstack([values, variance_terms(values[estimates])]))
    measures, parameters = zip(*keys, strict=True)
    lacks_error = {measure: not has_error(method, measure, n) for measure in set(measures)}
    statistics["mcse"][[lacks_error[measure] for measure in measures]] = np.nan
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
