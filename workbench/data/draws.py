"""Draws from any tool: ArviZ's NetCDF, a table with a `chain` column, or arrays."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from workbench.core import Array, Family, InputError, Parameter
from workbench.core.errors import listed, unknown
from workbench.core.fit import Chains

from .numbers import parse_numbers
from .reader import read_table
from .selection import EveryColumn, Selection
from .table import matching_columns

NETCDF = (".nc", ".netcdf", ".nc4", ".h5")


class _Found:
    """Arrays of shape (chains, draws, ...), by name. Only those that are asked for are read."""

    def __init__(self, names: list[str], read: Any, renames: Mapping[str, str]) -> None:
        self._read, self._source = read, {name: name for name in names}
        for old, new in renames.items():
            old, new = (new, old) if old not in names and new in names else (old, new)
            entries = [name for name in names if name == old or name.startswith(f"{old}[")]
            if not entries:
                raise unknown("column to map", old, names)
            for name in entries:
                if self._source.get(name) == name:
                    del self._source[name]
                self._source[new + name.removeprefix(old)] = name

    @property
    def names(self) -> list[str]:
        return list(self._source)

    def get(self, parameter: Parameter) -> Array | None:
        name, size = parameter.name, len(parameter.labels)
        numbered = [[f"{name}[{at + start}]" for at in range(size)] for start in (0, 1)]
        for columns in [parameter.columns, *numbered, [name]] if size else [[name]]:
            if all(column in self._source for column in columns):
                arrays = [
                    np.atleast_2d(self._read(self._source[column], parameter)) for column in columns
                ]
                array = np.stack(arrays, axis=-1)
                if array[0, 0].size != max(size, 1) if array.size else True:
                    raise InputError(
                        f"The draws of {name} have the shape {array.shape[:-1]}. They must have "
                        f"the shape (chains, draws{f', {size}' if size else ''})."
                    )
                return array.reshape(*array.shape[:2], 1, *filter(None, [size]))
        return None


def read_draws(source: Any, family: Family[Any], renames: Mapping[str, str]) -> Chains:
    if isinstance(source, str | os.PathLike) and Path(source).suffix.lower() in NETCDF:
        source = _open_netcdf(Path(source))
    if hasattr(source, "data_vars"):
        found = _from_xarray(source, renames)
    elif isinstance(source, np.ndarray):
        found = _Found([family.parameters[0].name], lambda *_: source.astype(float), renames)
    elif isinstance(source, Mapping) and "chain" not in source:
        found = _Found(list(source), lambda name, _: np.asarray(source[name], float), renames)
    else:
        found = _from_table(source, renames)

    given = {p.name: value for p in family.parameters if (value := found.get(p)) is not None}
    if len({value.shape[:2] for value in given.values()}) > 1:
        raise InputError("The parameters have different numbers of chains or draws.")
    values = family.from_derived(given) | given
    if missing := [p.name for p in family.free_parameters if p.name not in values]:
        raise InputError(
            f"The draws have no {missing[0]}; they have {listed(found.names)}. Rename one with "
            f"--map COLUMN={missing[0]}."
        )
    with np.errstate(invalid="ignore"):
        return Chains.from_values(family.parameters, family.derive(values) | given)


def _open_netcdf(path: Path) -> Any:
    import xarray as xr

    try:
        return xr.load_datatree(path, engine="h5netcdf")
    except (OSError, ValueError):
        problem = "is not a NetCDF file that ArviZ wrote" if path.exists() else "does not exist"
        raise InputError(f"{path} {problem}.") from None


def _from_xarray(tree: Any, renames: Mapping[str, str]) -> _Found:
    posterior = tree["posterior"] if "posterior" in getattr(tree, "children", ()) else tree

    def read(name: str, parameter: Parameter) -> Array:
        variable = posterior[name]
        if not {"chain", "draw"} <= set(variable.dims):
            raise InputError(
                f"{name} needs the dimensions chain and draw; it has {listed(variable.dims)}."
            )
        variable = variable.transpose("chain", "draw", ...)
        labels = [str(label) for label in variable[variable.dims[-1]].values]
        values = np.asarray(variable, float)
        if parameter.labels and sorted(labels) == sorted(parameter.labels):
            return values[..., [labels.index(label) for label in parameter.labels]]
        return values

    return _Found(list(map(str, posterior.data_vars)), read, renames)


def _from_table(source: Any, renames: Mapping[str, str]) -> _Found:
    table = read_table(source, EveryColumn())
    names = table.names
    mapped = [old for old, new in renames.items() if new == "chain"]
    chain_columns = [
        n
        for wanted in (*mapped, "chain", ".chain", "chain__")
        for n in matching_columns(names, wanted)
    ]
    if not chain_columns:
        raise InputError(
            f"{table.name} has no chain column. Add one, even for a single chain, or name it with "
            "--map COLUMN=chain."
        )
    chain = table.frame[chain_columns[0]]
    table.refuse_any(chain.is_null(), chain, "is empty.")
    frame = table.frame.with_row_index("\0position")
    # Autocorrelation is read from the order of the rows, so a draw number, if any, sets it.
    for counter in [
        n for wanted in ("draw", ".iteration", "iteration") for n in matching_columns(names, wanted)
    ][:1]:
        frame = frame.sort(parse_numbers(table, counter, Selection()), maintain_order=True)
    rows = [part["\0position"].to_numpy() for part in frame.partition_by(chain.name)]
    if len(lengths := {len(positions) for positions in rows}) != 1:
        raise InputError(
            f"{table.name}: the chains must be equally long, but have "
            f"{listed(sorted(lengths)) or 'no'} draws."
        )
    return _Found(
        names,
        lambda name, _: parse_numbers(table, name, Selection()).to_numpy()[np.array(rows)],
        renames,
    )
