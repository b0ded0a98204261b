"""The truth that the page draws from. Its text comes from the page, so it may name no file."""

import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from typing import Any, NoReturn

import numpy as np

from workbench.core import Array, InputError, Sequences, Series, Setup, Univariate
from workbench.core.arrays.records import take
from workbench.core.parameters import undefined_values
from workbench.data.sources import draw_in_order
from workbench.data.truth import Truth
from workbench.studies.cases.designs import FromDesign, read_design
from workbench.studies.cases.truths import read_truth

from .subjects import Subject

SEED = 1
BLOCK = 1000
"""A PyMC model simulates so many rows at once, so that drawing more changes none before them."""


@dataclass(frozen=True)
class Population:
    truth: Truth
    rows: Callable[[int, int], Array]
    """The first so many rows of a numbered stream, as they would be typed."""


@lru_cache(32)
def population(subject: Subject, labels: tuple[str, ...], text: str) -> Population:
    try:
        given = tomllib.loads(f"truth = {{{text}}}")["truth"]
    except (tomllib.TOMLDecodeError, RecursionError):
        given = {}
    if not given:
        form = subject.truth or "NAME=VALUE, NAME=VALUE"
        raise InputError(f"Reveal the truth, and write it in the form {form}")
    try:
        return _simulated(subject, given) if subject.is_plain else _drawn(subject, labels, given)
    except InputError as error:
        raise InputError(f"The truth: {error}") from None


def _refuse(name: str) -> NoReturn:
    raise InputError("It cannot name a family or a file. Give the model's own parameters.")


def _drawn(subject: Subject, labels: tuple[str, ...], given: Mapping[str, Any]) -> Population:
    setup = Setup(labels, subject.fix, subject.options)
    kind: Any = subject.kind
    truth = read_truth(given, model := kind.build(setup), setup, _refuse, kind)
    # A series' rows are (value, start), and a chain's (last, next).
    typed = {Series: slice(1), Sequences: slice(1, 2)}.get(type(subject.layout), slice(None))
    return Population(
        truth if truth.in_model else Truth(truth.law, undefined_values(model.parameters), ""),
        lambda n, stream: draw_in_order(truth.law, n, SEED, stream).reshape(n, -1)[:, typed],
    )


def _simulated(subject: Subject, given: Mapping[str, Any]) -> Population:
    """A key that is one of the function's arguments says where that column comes from."""
    from workbench.programs.simulation import simulator_for

    function = subject.kind.function  # type: ignore[attr-defined]
    forms = {key: form for key, form in given.items() if key in function.arguments}
    if any(isinstance(form, Mapping) and "file" in form for form in forms.values()):
        _refuse("file")
    design = read_design(forms, function.arguments)
    if any(column.labels for column in design.columns):
        raise InputError("The page holds only numbers for a PyMC model.")
    values = {key: value for key, value in given.items() if key not in forms}
    simulator = simulator_for(function, {}, design.columns, design.rows(BLOCK, SEED, 0), values)
    block = cache(partial(FromDesign(simulator, design, SEED).simulated, n=BLOCK))
    model, target = simulator.program, simulator.program.derive(block(0)[0])
    # A parameter that was left out is drawn anew for each block, and has no one true value.
    if any(parameter.name not in values for parameter in model.free_parameters):
        raise InputError("Give every parameter a value.")
    law = model.distribution(target) if isinstance(model.outline, Univariate) else model.outline

    def rows(n: int, stream: int) -> Array:
        return np.vstack([block(stream * BLOCK + at)[1] for at in range(-(-n // BLOCK))])[:n]

    return Population(Truth(take(law, 0), target, ""), rows)
