"""The models that the page offers. They are settled when the server starts, never by the page."""

import json
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import resources
from typing import Any

from workbench.commands.inputs.catalogue import Catalogue, ModelSpec
from workbench.core import (
    Binary,
    InputError,
    Labels,
    Model,
    Numbers,
    Pairs,
    Sequences,
    Series,
    Setup,
    Vectors,
)
from workbench.core.layouts import Arguments, Layout
from workbench.programs.kind import Plain


@dataclass(frozen=True, eq=False)
class Subject:
    title: str
    model: str
    """As `--model` takes it."""
    kind: type[Model]
    labels: tuple[str, ...] = ()
    """The outcomes, or the columns of a vector."""
    truth: str = ""
    """As it would be typed."""
    fix: Mapping[str, Any] = field(default_factory=dict)
    options: Mapping[str, Any] = field(default_factory=dict)

    @property
    def is_plain(self) -> bool:
        return issubclass(self.kind, Plain)

    @property
    def layout(self) -> Layout:
        return self.kind.layout_for(Setup((), self.fix, self.options))

    @property
    def cell(self) -> Numbers | Labels:
        """What one value of an observation is."""
        layout = self.layout.of if isinstance(self.layout, Series) else self.layout
        if isinstance(layout, Binary | Labels | Sequences):
            return Labels()
        return layout if isinstance(layout, Numbers) else Numbers()

    def columns(self, labels: tuple[str, ...]) -> tuple[str, ...]:
        if isinstance(self.layout, Arguments):
            return self.layout.names
        if isinstance(self.layout, Pairs):
            return "x", "y"
        return labels if labels and isinstance(self.layout, Vectors) else ("x",)


def subjects_for(
    model: ModelSpec | None, fix: Mapping[str, Any], options: Mapping[str, Any]
) -> dict[str, Subject]:
    """The first is the one that the page opens with."""
    catalogue, found = Catalogue(), {}
    shipped = resources.files("workbench.models").joinpath("lecture.toml").read_text()
    for key, each in tomllib.loads(shipped).items():
        found[key] = Subject(kind=catalogue.model(each["model"]), **each)
    if model is None:
        return found
    kind = catalogue.model(model)
    for key, subject in found.items():
        if subject.kind is kind and not (fix or options):
            return {key: subject} | found
    truth = {key: value for key, value in kind.example_truth.items() if key not in fix}
    labels = kind.truth_categories(truth) or ("0", "1") * isinstance(kind.layout, Binary)
    if issubclass(kind, Plain):
        kind.refuse_settings(fix, options)
        truth, labels = _first_truth(kind), ()
    name = model if isinstance(model, str) else kind.name
    title = kind.name + "".join(f", {key} = {value}" for key, value in {**fix, **options}.items())
    return {
        f"own {title}": Subject(title, name, kind, labels, as_keys(truth, ", "), fix, options)
    } | found


def _first_truth(kind: type[Plain]) -> dict[str, Any]:
    """None, for a model that cannot be simulated from. It can still be given data."""
    from workbench.programs.simulation import example_tables

    if kind.own_data() is not None:
        raise InputError(
            f"{kind.name} holds its own data, so none can be added. Give a function that takes the "
            "columns as arguments and builds the model."
        )
    with suppress(InputError):
        tables = example_tables(kind.function)
        return tables["truth"] | tables.get("design", {})
    return {}


def as_keys(given: Mapping[str, Any], separator: str = ",") -> str:
    """As options such as `--prior` take them."""
    return separator.join(
        f"{key}={json.dumps(value, separators=(separator, '='))}" for key, value in given.items()
    )
