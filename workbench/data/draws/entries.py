"""Which of a variable's entries is which column of a parameter."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from workbench.core import Array, InputError, Parameter
from workbench.core.errors import listed


class Key(NamedTuple):
    """An entry's place along one axis, as the source writes it."""

    text: str
    is_a: Literal["label", "number", "either"]


type Entries = dict[tuple[Key, ...], Array]
"""Each of shape (chains, draws)."""


def split_name(name: str) -> tuple[str, str]:
    """`theta[a]` or Stan's `theta.1.2` as the variable and its index, with the punctuation."""
    parts = re.fullmatch(r"(.+?)(\[.*\]|(?:\.\d+)+\.?)", name)
    return (parts[1], parts[2]) if parts else (name, "")


def written_keys(index: str, parameter: Parameter, is_label: bool) -> tuple[Key, ...]:
    if not index.startswith("["):
        return tuple(Key(text, "number") for text in index.split(".") if text)
    text, side = index[1:-1], _side(parameter)
    texts = [[a, text[len(a) + 1 :]] for a in side if text.startswith(f"{a},")]
    whole = next((pair for pair in texts if pair[1] in side), [text] * (text in parameter.labels))
    return tuple(
        Key(part.strip(), "label" if is_label else "either") for part in whole or text.split(",")
    )


def array_entries(values: Any, parameter: Parameter) -> Entries:
    try:
        array = np.asarray(values, float)
    except (TypeError, ValueError):
        raise InputError(
            f"The draws of {parameter.name} must be numbers, in chains of one length."
        ) from None
    square = (len(_side(parameter)),) * 2
    one_draw = {square, (parameter.size,)} if parameter.labels else {()}
    if array.shape[1:] in one_draw:
        array = array[None]
    if array.ndim < 2 or array.shape[2:] not in one_draw | {(parameter.size,)}:
        entry = square if square[0] else (parameter.size,) * bool(parameter.labels)
        raise InputError(
            f"The draws of {parameter.name} have the shape {array.shape}. They must have the shape "
            f"({listed(['chains', 'draws', *entry])})."
        )
    return indexed(array, [[Key(str(at), "number") for at in range(n)] for n in array.shape[2:]])


def indexed(array: Array, axes: list[list[Key]]) -> Entries:
    return {
        tuple(axis[at] for axis, at in zip(axes, place, strict=True)): array[:, :, *place]
        for place in np.ndindex(array.shape[2:])
    }


def relabelled(entries: Entries, parameter: Parameter, renames: Mapping[str, str]) -> Entries:
    """After renames such as `p[0]=p[a]`, which hold along both sides of a matrix."""
    texts = {}
    for old, new in renames.items():
        (variable, before), (_, after) = split_name(old), split_name(new)
        if variable == parameter.name:
            texts[before[1:-1]] = Key(after[1:-1], "label")
    moved = {
        tuple(texts.get(key.text, key) for key in keys): draws for keys, draws in entries.items()
    }
    if len({tuple(key.text for key in keys) for keys in moved}) < len(entries):
        raise InputError(f"After --map, two entries of {parameter.name} have the same label.")
    return moved


def as_columns(entries: Entries, parameter: Parameter) -> tuple[dict[str, Array], Sequence[str]]:
    """The draws by column; and the labels, if entries were matched with them by order alone."""
    name, side = parameter.name, _side(parameter)
    if not parameter.labels:
        if len(entries) > 1:
            raise InputError(
                f"{name} is one number, but the draws hold {len(entries):,} entries of it. Pick "
                f"one with --map COLUMN={name}."
            )
        return {name: next(iter(entries.values()))}, ()
    axes = {len(keys) for keys in entries}
    if axes == {0} and parameter.size == 1:
        return {parameter.columns[0]: entries[()]}, ()
    if axes != {1} and not (axes == {2} and side):
        raise InputError(
            f"The draws of {name} must have an entry for each of {listed(parameter.columns)}."
        )
    labels = side if axes == {2} else parameter.labels
    meanings = [_labels_of(keys, labels, name) for keys in zip(*entries, strict=True)]
    columns: dict[str, Array] = {}
    for keys, draws in entries.items():
        label = [meaning[key.text] for meaning, key in zip(meanings, keys, strict=True)]
        # A symmetric matrix is kept as its upper triangle.
        column = ",".join(label if ",".join(label) in parameter.labels else label[::-1])
        other = columns.setdefault(f"{name}[{column}]", draws)
        if other is not draws and (np.abs(other - draws) > 1e-3 * np.abs(draws).max()).any():
            raise InputError(
                f"{name} must be symmetric, but the draws differ between [{column}] and its "
                "mirror image. Save the matrix itself, not a factor of it."
            )
    by_order = any(text != label for meaning in meanings for text, label in meaning.items())
    return columns, labels if by_order else ()


def _side(parameter: Parameter) -> list[str]:
    """For a matrix, whose entries are labelled `ROW,COLUMN`, the labels along each side."""
    halves = (label[: len(label) // 2] for label in parameter.labels)
    side = [a for a, label in zip(halves, parameter.labels, strict=True) if label == f"{a},{a}"]
    return side if parameter.size in (len(side) ** 2, len(side) * (len(side) + 1) // 2) else []


def _labels_of(keys: Sequence[Key], labels: Sequence[str], name: str) -> dict[str, str]:
    texts = list(dict.fromkeys(key.text for key in keys))
    readings = list(_readings(texts, {key.is_a for key in keys}, labels))
    if not readings:
        raise InputError(
            f"The draws of {name} have the entries {listed(texts)}, but the model has "
            f"{listed(labels)}. Use those labels, or number all {len(labels)} from 0 or 1."
        )
    # Numbers would stand in order, so any other order proves labels.
    if readings[0] != readings[-1] and list(readings[-1]) == texts:
        renames = ",".join(f"{name}[{at}]={name}[{label}]" for at, label in readings[-1].items())
        raise InputError(
            f"The entries {listed(texts)} of {name} could be labels or positions in the model's "
            f"order, {listed(labels)}. If they are labels, give --categories {','.join(texts)}. If "
            f"they are positions, give --map '{renames}'."
        )
    return readings[0]


def _readings(texts: list[str], kinds: set[str], labels: Sequence[str]) -> Iterator[dict[str, str]]:
    if "number" not in kinds and set(texts) <= set(labels):
        yield {text: text for text in texts}
    for start in () if "label" in kinds else (0, 1):
        numbered = {str(at): label for at, label in enumerate(labels, start)}
        if set(texts) == set(numbered):
            yield numbered
