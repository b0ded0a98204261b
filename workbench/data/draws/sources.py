"""Files and Python objects that hold draws, each opened as named variables."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from workbench.core import Array, InputError, Parameter
from workbench.core.errors import listed
from workbench.data.files.numbers import parse_numbers
from workbench.data.files.reader import read_table
from workbench.data.files.table import matching_columns
from workbench.data.selection import EveryColumn

from . import sampler_files
from .entries import Entries, Key, array_entries, indexed
from .sampler_files import CODA_CHAIN, CODA_INDEX, STAN, text_of

NETCDF = (".nc", ".netcdf", ".nc4", ".h5")
CHAIN_COLUMNS = ("chain", ".chain", "chain__", "chain_id")
COUNTERS = ("draw", ".iteration", "iteration", "iter", "iter__", ".draw", "draw__")
OPENING = 20_000
"""Characters that are enough to tell a format."""


@dataclass(frozen=True)
class Source:
    """One chain or more. Only the variables that are asked for are read."""

    name: str
    variables: list[str]
    read: Callable[[str, Parameter], Entries]
    note: str = ""


def open_sources(
    given: Sequence[Any], reading: Mapping[str, Any], chain: Sequence[str], files: ExitStack
) -> Iterator[Source]:
    """`chain` holds the names that the user gave for the column of chains."""
    paths = [Path(each).expanduser() for each in given if isinstance(each, str | os.PathLike)]
    encodings = {path: _encoding(path, reading) for path in paths if path.is_file()}
    openings = {path: text_of(path, e, OPENING) for path, e in encodings.items()}
    coda = _coda_indexes(openings)
    for path, index in coda.items():
        yield _written(path, sampler_files.coda_chain(index, path, _encoding(path, reading)))
    for each in given:
        if not isinstance(each, str | os.PathLike):
            yield _from_object(each, chain)
        elif (path := Path(each).expanduser()) in (*coda, *coda.values()):
            continue
        elif path.suffix.lower() in NETCDF:
            yield _from_xarray(str(path), files.enter_context(_open_netcdf(path)))
        elif STAN.match(openings.get(path, "")):
            chains, note = sampler_files.stan_chains(path, text_of(path, encodings[path]))
            yield from (_written(path, columns, note) for columns in chains)
        else:
            own = {"encoding": encodings[path]} if path in encodings else {}
            yield _from_table(each, EveryColumn.read({**reading, **own}), chain)


def _encoding(path: Path, reading: Mapping[str, Any]) -> str:
    """`--encoding` may be meant for the data alone, so draws that are UTF-8 are read as such."""
    if "encoding" not in reading:
        return "utf-8"
    text = text_of(path, "utf-8")
    return "utf-8" if text and "\0" not in text else str(reading["encoding"])


def _coda_indexes(openings: dict[Path, str]) -> dict[Path, Path]:
    """Each CODA chain's file, with its index. Whichever of the two is not named is looked for."""
    indexes = [path for path, text in openings.items() if CODA_INDEX.match(text)]
    chains = [path for path, text in openings.items() if CODA_CHAIN.match(text)]
    found = {}
    for path in chains:
        if not (index := indexes if len(indexes) == 1 else sampler_files.coda_partners(path)):
            raise InputError(
                f"{path} has no names for its columns. If it is a CODA chain, give its index too."
            )
        found[path] = path.with_suffix(".ind") if path.with_suffix(".ind") in index else index[0]
    for path in indexes:
        if path not in found.values():
            if not (partners := sampler_files.coda_partners(path)):
                raise InputError(f"{path} is a CODA index. Give its chains' files too.")
            found |= dict.fromkeys(partners, path)
    return found


def _written(path: Path, columns: dict[str, Array], note: str = "") -> Source:
    return Source(str(path), list(columns), lambda name, _: {(): columns[name][None]}, note)


def _from_object(draws: Any, chain: Sequence[str]) -> Source:
    if hasattr(draws, "data_vars"):
        return _from_xarray("the draws", draws)
    if hasattr(draws, "dims"):
        return _from_xarray("the draws", draws.to_dataset(name=draws.name or "draws"))
    if isinstance(draws, Mapping) and not draws.keys() & {*chain, *CHAIN_COLUMNS}:
        arrays = {str(name): values for name, values in draws.items()}
        return Source("the draws", list(arrays), lambda name, p: array_entries(arrays[name], p))
    if "chain" in getattr(getattr(draws, "index", None), "names", ()):
        draws = draws.reset_index()
    return _from_table(draws, EveryColumn(), chain)


def _open_netcdf(path: Path) -> Any:
    """The posterior group alone, as the others can be far larger; or the root, without one."""
    import h5netcdf
    import xarray as xr

    try:
        with h5netcdf.File(path, "r") as file:
            groups = list(file.groups)
        group = "posterior" if "posterior" in groups else None
        dataset = xr.open_dataset(path, group=group, engine="h5netcdf", decode_times=False)
    except (OSError, ValueError):
        problem = "is not a NetCDF file that ArviZ wrote" if path.exists() else "does not exist"
        raise InputError(f"{path} {problem}.") from None
    if groups and not group and not dataset.data_vars:
        dataset.close()
        raise InputError(f"{path} has no posterior group; it has {listed(groups)}.")
    return dataset


def _from_xarray(source: str, tree: Any) -> Source:
    posterior = tree["posterior"] if "posterior" in getattr(tree, "children", ()) else tree

    def read(name: str, _: Parameter) -> Entries:
        variable = posterior[name]
        if "draw" not in variable.dims:
            raise InputError(
                f"{name} needs the dimensions chain and draw; it has {listed(variable.dims)}."
            )
        if "chain" not in variable.dims:
            variable = variable.expand_dims("chain")
        variable = variable.transpose("chain", "draw", ...)
        axes = [_axis_keys(variable, dimension) for dimension in variable.dims[2:]]
        return indexed(np.asarray(variable, float), axes)

    return Source(source, list(map(str, posterior.data_vars)), read)


def _axis_keys(variable: Any, dimension: str) -> list[Key]:
    """ArviZ numbers an axis that has no labels, whether or not the axis has a name."""
    points = variable[dimension].values
    if points.dtype.kind not in "iuf":
        return [Key(text, "label") for text in points.astype(str).tolist()]
    texts = [f"{point:.15g}" for point in points]
    counts_up = any(np.array_equal(points, start + np.arange(len(points))) for start in (0, 1))
    if dimension not in variable.coords or (counts_up and re.search(r"dim_\d+$", dimension)):
        return [Key(text, "number") for text in texts]
    return [Key(text, "either") for text in texts]


def _from_table(source: Any, selection: EveryColumn, chain_names: Sequence[str]) -> Source:
    table = read_table(source, selection)

    def first_of(names: Sequence[str]) -> str | None:
        return next((n for wanted in names for n in matching_columns(table.names, wanted)), None)

    def numbers(name: str) -> Array:
        return parse_numbers(table, name, selection).to_numpy()

    if table.frame.is_empty():
        raise InputError(f"{table.name} has no draws.")
    if len(table.names) == 1 and isinstance(source, str | os.PathLike):
        cells = table.parsed(table.names[0])
        table.refuse_any(cells.is_null(), cells.name, "is empty. Remove the row if it is no draw.")
    chains = np.zeros(len(table.frame), int)
    if chain := first_of([*chain_names, *CHAIN_COLUMNS]):
        cells = table.column(chain)
        table.refuse_any(cells.is_null(), chain, "is empty.")
        chains = cells.rank("dense").to_numpy() - 1
    if len(lengths := set(np.bincount(chains).tolist())) != 1:
        raise InputError(
            f"{table.name}: the chains must be equally long, but have "
            f"{listed(sorted(lengths))} draws."
        )
    # Autocorrelation is read from the order of the rows, so a draw number, if any, sets it.
    counter = first_of(COUNTERS)
    order = numbers(counter) if counter else np.arange(len(chains))
    rows = np.lexsort((order, chains)).reshape(-1, *lengths)
    if (np.diff(order[rows]) == 0).any():
        raise InputError(
            f"{table.name}: a number in column {counter} comes twice in one chain. Give each draw "
            "one row, and name the column of chains with --map COLUMN=chain."
        )
    variables = [name for name in table.names if name not in (chain, counter)]
    return Source(table.name, variables, lambda name, _: {(): numbers(name)[rows]})
