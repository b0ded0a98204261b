"""`fit` with several models: each gets the options that it takes, and LOO ranks them."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from workbench.commands.criticism.ranking import ranked
from workbench.commands.inputs.request import Request
from workbench.core import InputError
from workbench.core.errors import NotTaken, listed

from .result import FitResult

type Reader = Callable[..., Request]
"""Of a model, and of `prior`, `fix`, `options` and `reading`."""


def requests_of(
    data: Any, models: Sequence[Any], read: Reader, given: Mapping[str, Any]
) -> tuple[dict[str, Request], list[str]]:
    """By name, with notes of what each went without. An entry may be a pair of a model and its
    own options. Something that no model takes is an error."""
    if len(models) < 2 and not any(isinstance(entry, tuple) for entry in models):
        return {"": read(next(iter(models), None), **given)}, []
    if models[1:] and isinstance(data, str | os.PathLike) and (data == "-" or Path(data).is_fifo()):
        raise InputError("Each model reads the data, and a pipe can be read once. Give a file.")
    requests: dict[str, Request] = {}
    refusals: dict[str, list[NotTaken]] = {}
    for entry in models:
        model, own = entry if isinstance(entry, tuple) else (entry, {})
        named = getattr(model, "name", None) or getattr(model, "__name__", "model")
        name = model.rpartition(".py:")[2] if isinstance(model, str) else named
        name += f" ({listed(f'{key}={value}' for key, value in own.items())})" * bool(own)
        if name in requests and isinstance(model, str) and list(models).count(entry) > 1:
            raise InputError(f"The model {name} is given twice.")
        name += f" {len(requests) + 1}" * (name in requests)
        try:
            requests[name], refusals[name] = _without_the_foreign(read, model, own, given)
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
    keys = [{(each.argument, each.key) for each in own} for own in refusals.values()]
    for refusal in next(iter(refusals.values())):
        if all((refusal.argument, refusal.key) in each for each in keys):
            raise InputError(f"None of the models takes {refusal.flag}. {refusal}")
    notes = [
        f"{name} was fitted without {listed(each.flag for each in own)}, which it does not take."
        for name, own in refusals.items()
        if own
    ]
    return requests, notes


def _without_the_foreign(
    read: Reader, model: Any, own: Mapping[str, Any], given: Mapping[str, Any]
) -> tuple[Request, list[NotTaken]]:
    kept = dict(given, options={**(given["options"] or {}), **own})
    refusals: list[NotTaken] = []
    while True:
        try:
            return read(model, **kept), refusals
        except NotTaken as refusal:
            argument, key = refusal.argument, refusal.key
            if not kept[argument] or (key and key not in kept[argument]) or key in own:
                raise
            kept[argument] = key and {k: v for k, v in kept[argument].items() if k != key}
            refusals.append(refusal)


def with_ranking(results: dict[str, FitResult], notes: Sequence[str]) -> FitResult:
    """The fit of the highest score, or else of the first model, which holds all the others."""
    if len(results) == 1:
        return next(iter(results.values()))
    ranking = ranked({name: result._groups for name, result in results.items()}, notes)
    order = [score.model for contest in ranking.contests for score in contest.scores]
    models = {name: results[name] for name in (*order, *ranking.unranked)}
    return replace(next(iter(models.values())), models=models, loo=ranking)
