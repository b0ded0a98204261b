"""A stored run's experiment, built again to replay a fit or to work out a new figure."""

import tomllib
from collections.abc import Callable, Sequence
from typing import Any

from workbench.core import InputError
from workbench.store.folder import CONFIG
from workbench.store.stored import Stored
from workbench.studies.experiment import Experiment
from workbench.views.view import FigureTable

from .inputs.catalogue import Catalogue, ModelSpec, anchored, family_names


class _Wary(Catalogue):
    """Runs a file only if the caller names it, never because the folder does."""

    def __init__(self, model: ModelSpec | None, hashes: dict[str, str]) -> None:
        super().__init__()
        self._model, self._hashes = model, hashes

    def _trusted(self, name: str, find: Callable[[Any], Any]) -> Any:
        if self._model is None:
            raise InputError(
                f"That would run {name}. If you trust that code, name it with --model."
            )
        found = find(self._model)
        if self._hashes.get(name) not in self.source_hashes.values():
            raise InputError(
                f"{self._model} is not the source that this run used, or it has changed."
            )
        return found

    def model(self, name: ModelSpec) -> Any:
        find = super().model
        return find(name) if name in family_names() else self._trusted(str(name), find)

    def function(self, name: str) -> Callable[..., Any]:
        return self._trusted(name, super().function)


def reopened(
    stored: Stored, model: ModelSpec | None, figures: Sequence[FigureTable] = ()
) -> tuple[Experiment, bool]:
    """With these figures in place of its own; and whether its code is still the same."""
    manifest, catalogue = stored.manifest, _Wary(model, stored.manifest.source_hashes)
    with stored.folder.reading(CONFIG):
        table = anchored(tomllib.loads(stored.config()), stored.folder.path)
    experiment = Experiment(table | {"figures": [f.model_dump() for f in figures]}, catalogue)
    if sorted(experiment.data_hashes.values()) != sorted(manifest.data_hashes.values()):
        raise InputError("The data file has changed since the run, so its fits cannot be replayed.")
    return experiment, {*catalogue.source_hashes.values()} == {*manifest.source_hashes.values()}
