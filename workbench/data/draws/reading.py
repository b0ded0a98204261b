"""Draws from any tool, as the columns of a family's parameters."""

import os
import re
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import numpy as np

from workbench.core import Array, InputError, Parameter, Parametric
from workbench.core.errors import listed
from workbench.core.parameters import column_names
from workbench.data.files.table import find_column, matching_columns

from .entries import Entries, as_columns, relabelled, split_name, written_keys
from .sources import Source, open_sources


@dataclass(frozen=True)
class Draws:
    columns: dict[str, Array]
    """Those that were found, each of shape (chains, draws)."""
    unused: list[str]
    """The other variables, but for a sampler's own."""
    notes: list[str]
    """How the files were taken."""


def read_draws(
    given: Any, family: Parametric[Any], renames: Mapping[str, str], reading: Mapping[str, Any]
) -> Draws:
    """From one source, or from a list of them with one chain or more each."""
    sources = list(given) if isinstance(given, list | tuple) else [given]
    if not (sources and all(map(_has_names, sources))):
        sources = [{family.parameters[0].name: given}]
    chain = [old for old, new in renames.items() if new == "chain"]
    renames = {old: new for old, new in renames.items() if new != "chain"}
    with ExitStack() as files:
        opened = list(open_sources(sources, reading, chain, files))
        parts = [_read(source, family, renames) for source in opened]
    first = parts[0]
    for source, part in zip(opened, parts, strict=True):
        if differing := sorted(part.columns.keys() ^ first.columns.keys()):
            raise InputError(
                f"Only one of {opened[0].name} and {source.name} has {listed(differing)}. Every "
                "chain must hold the same parameters."
            )
        if len(set(lengths := [_shape(each.columns)[1] for each in (first, part)])) > 1:
            raise InputError(
                f"The chains must be equally long, but {opened[0].name} has {lengths[0]:,} draws "
                f"and {source.name} has {lengths[1]:,}."
            )
    return Draws(
        {name: np.concatenate([part.columns[name] for part in parts]) for name in first.columns},
        first.unused,
        list(dict.fromkeys(note for part in parts for note in part.notes)),
    )


def _has_names(source: Any) -> bool:
    labelled = any(hasattr(source, attribute) for attribute in ("columns", "dims"))
    return labelled or isinstance(source, str | os.PathLike | Mapping)


def _shape(columns: dict[str, Array]) -> tuple[int, ...]:
    if len(shapes := {draws.shape for draws in columns.values()}) > 1:
        raise InputError("The parameters have different numbers of chains or draws.")
    return shapes.pop()


def _read(source: Source, family: Parametric[Any], renames: Mapping[str, str]) -> Draws:
    labels = {
        old: new for old, new in renames.items() if re.match(r"(.+\[).+\]=\1", f"{old}={new}")
    }
    meant = _renamed(
        source.name, source.variables, {k: v for k, v in renames.items() if k not in labels}
    )
    columns: dict[str, Array] = {}
    notes, used = [source.note] if source.note else [], set()
    for parameter in family.parameters:
        entries: Entries = {}
        for name, (variable, index, is_label) in meant.items():
            if variable == parameter.name:
                used.add(name)
                outer = written_keys(index, parameter, is_label)
                one = Parameter(name) if outer else parameter
                for inner, draws in source.read(name, one).items():
                    if entries.setdefault(outer + inner, draws) is not draws:
                        raise InputError(f"Two columns of the draws stand for {variable}{index}.")
        if entries:
            found, order = as_columns(relabelled(entries, parameter, labels), parameter)
            columns |= found
            if order:
                notes.append(f"The entries of {parameter.name} were taken as {listed(order)}.")
    others = (split_name(name)[0] for name in source.variables if name not in used)
    unused = [name for name in dict.fromkeys(others) if not name.endswith("__")]
    if not columns:
        wanted = [parameter.name for parameter in family.parameters]
        raise InputError(
            f"The draws have no {' or '.join(wanted)}; {source.name} has "
            f"{listed(unused) or 'no other variable'}. Rename one with --map COLUMN={wanted[0]}."
        )
    _shape(columns)
    in_order = [name for name in column_names(family.parameters) if name in columns]
    return Draws({name: columns[name] for name in in_order}, unused, notes)


def _renamed(
    source: str, names: list[str], renames: Mapping[str, str]
) -> dict[str, tuple[str, str, bool]]:
    """What each name means: a variable, an index, and whether the user gave that as a label."""
    written = {name: split_name(name) for name in names}
    known = list(dict.fromkeys([*(variable for variable, _ in written.values()), *names]))
    meant = {}
    for old, new in renames.items():
        if not matching_columns(known, old) and new in known:
            old, new = new, old
        old = find_column(source, known, old)
        for name, (variable, index) in written.items():
            if name == old:
                meant[name] = (*split_name(new), True)
            elif variable == old:
                meant.setdefault(name, (new, index, False))
    # What is renamed takes the place of anything that had the name already.
    taken = {(variable, index * is_label) for variable, index, is_label in meant.values()}
    kept = {
        name: (variable, index, False)
        for name, (variable, index) in written.items()
        if not taken & {(variable, ""), (variable, index)}
    }
    return kept | meant
