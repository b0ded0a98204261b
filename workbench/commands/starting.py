"""`list` and `new`: what there is, and a config to start from."""

import inspect
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomli_w

from workbench.core import InputError, Setup
from workbench.methods.bayes import BAYES
from workbench.methods.mcmc.sampling import MCMC
from workbench.methods.method import choose_methods
from workbench.programs.kind import Plain
from workbench.text.blocks import Block, Table
from workbench.text.pages import template

from .inputs.catalogue import (
    Catalogue,
    anchored,
    family_names,
    installed_family,
    names_a_file,
    read_config,
    shipped_experiments,
)
from .outputs.display import Displayed


@dataclass(frozen=True, repr=False)
class Listing(Displayed):
    models: dict[str, str]
    experiments: dict[str, str]

    def blocks(self) -> list[Block]:
        return [
            Table("Models", ["name", "for"], [*map(list, self.models.items())], text_columns=2),
            Table(
                "Experiments",
                ["name", "shows"],
                [*map(list, self.experiments.items())],
                text_columns=2,
            ),
        ]


def list_available() -> Listing:
    """The installed models and the shipped experiments, each with a line about it."""
    return Listing(
        {
            name: (inspect.getdoc(installed_family(name)) or "").partition("\n")[0]
            for name in family_names()
        },
        {name: read_config(path)["title"] for name, path in shipped_experiments().items()},
    )


def new(name: str | os.PathLike[str], model: str) -> Path:
    """Write a commented config that runs as it stands. An existing file is never replaced."""
    path = Path(name if str(name).endswith(".toml") else f"{name}.toml").expanduser()
    model_type = Catalogue().model(model)
    if issubclass(model_type, Plain):
        return _written(path, tomli_w.dumps(_plain_config(model_type, model, path)))
    if not (truth := dict(model_type.example_truth)):
        raise InputError(f"{model_type.name} has no example_truth to start a config from.")
    family = model_type.build(Setup(model_type.truth_categories(truth)))
    is_slow = MCMC.applies(family) and not BAYES.applies(family)
    text = template("config.toml.jinja").render(
        name=path.name,
        family=tomli_w.dumps({"family": _seen_from(path, model)}).strip(),
        truth=tomli_w.dumps(truth).strip(),
        methods=[method.name for method in choose_methods(family)],
        replicates=5 if is_slow else 100,
        largest=200 if is_slow else 2000,
        presets=list(family.presets()),
        keys=[key.name for key in family.prior_keys],
    )
    return _written(path, text)


def _seen_from(path: Path, model: str) -> str:
    if not names_a_file(model):
        return model
    return os.path.relpath(anchored(model, Path(), "family"), path.absolute().parent)


def _plain_config(kind: type[Plain], model: str, path: Path) -> dict[str, Any]:
    """A shipped model's own experiment, or else a study at the model's initial values."""
    from workbench.programs.simulation import example_tables

    if shipped := shipped_experiments().get(model):
        return anchored(read_config(shipped), shipped.parent)
    return {"model": {"family": _seen_from(path, model)}} | example_tables(kind.function)


def _written(path: Path, text: str) -> Path:
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise InputError(
            f"{path} was not written: {error.strerror}. Choose another name."
        ) from None
    return path
