"""`run`: an experiment, from its config to its report."""

import os
from collections.abc import Mapping
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from workbench.core import InputError
from workbench.programs.kind import is_plain, kind_of
from workbench.runner.pool import LocalPool
from workbench.runner.run import Progress, run_experiment
from workbench.store.folder import CONFIG, MANIFEST, Folder, Standing
from workbench.store.inputs import Inputs
from workbench.studies.config import with_keys
from workbench.studies.experiment import Experiment

from . import report as results
from .inputs.catalogue import (
    Catalogue,
    ModelSpec,
    anchored,
    find_experiment,
    installed_family,
    names_a_file,
    read_config,
    shipped_experiments,
)
from .inputs.frames import Frames
from .outputs.typed import typed_command


def run(
    experiment: str | os.PathLike[str] | Mapping[str, Any],
    out: str | os.PathLike[str] | None = None,
    *,
    data: Any = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    set: Mapping[str, Any] | None = None,
    overwrite: bool = False,
    report: bool = True,
    progress: Progress | None = None,
) -> results.Results:
    """Run an experiment, or resume or extend it if `out` holds some of its fits.

    `experiment` is a shipped name, a TOML file, a results folder or the same tables as a dict.
    `data` is a DataFrame, a Series or a list to study in place of the config's truth or file. `set`
    overrides keys, as in `{"mcmc.draws": 2000}`. `progress` is called with the fits done and their
    total.
    """
    if jobs is not None and jobs < 1:
        raise InputError(f"--jobs must be at least 1; it is {jobs}.")
    path, changes = None, dict(set or {}) | ({} if data is None else {"data.values": data})
    if isinstance(experiment, Mapping):
        name, origin, table = Path(out or "experiment").name, "", dict(experiment)
    else:
        is_folder = Path(experiment, MANIFEST).expanduser().is_file()
        is_folder &= str(experiment) not in shipped_experiments()
        path = find_experiment(Path(experiment, CONFIG) if is_folder else experiment)
        name, origin, table = path.stem, f"{experiment}: ", anchored(read_config(path), path.parent)
        if path.name == CONFIG and (path.parent / MANIFEST).is_file():
            name, out = path.absolute().parent.name, path.parent if out is None else out
    if data is not None:
        table = {key: value for key, value in table.items() if key not in ("truth", "truths")}
        table["data"] = {key: v for key, v in table.get("data", {}).items() if key != "file"}
    classes: dict[str, ModelSpec] = {}
    resized = any("sizes" in key.split(".") for key in changes) and "figures" not in changes
    with TemporaryDirectory() as scratch, closing(LocalPool(jobs)) as pool:
        frames = Frames(Path(scratch))
        try:
            table = anchored(frames.as_files(with_keys(table, anchored(changes, Path()))), Path())
            table = _with_classes_named(table, classes)
            catalogue = Catalogue(classes)
            if not scheduler and _seems_plain(table.get("model"), classes):
                pool.start_early("workbench.programs.simulation")
            planned = Experiment(table, catalogue, resized)
        except InputError as error:
            raise InputError(frames.in_folder(f"{origin}{error}")) from None
        manifest = planned.manifest(name, catalogue.source_hashes)
        manifest.config = frames.in_folder(manifest.config)
        manifest.data_hashes = {frames.in_folder(k): v for k, v in manifest.data_hashes.items()}
        manifest.settings |= {"command": typed} if (typed := typed_command()) else {}

        folder = Folder(Path("results", name) if out is None else out)
        runs_own_config = folder.path / CONFIG in Inputs([path])
        # One that the workbench wrote, and nobody has edited, is brought up to date.
        is_spared = not (runs_own_config and folder.intact(CONFIG))
        folder.inputs = Inputs([path if is_spared else None, *planned.data_hashes])
        run_experiment(
            planned,
            manifest,
            folder,
            frames.files,
            pool=pool,
            scheduler=scheduler,
            overwrite=overwrite,
            with_report=report,
            config_is_source=runs_own_config and not changes,
            progress=progress or (lambda done, total: None),
        )
    if report:
        from workbench.reporting.page import write_report

        with folder.locked():
            write_report(
                results.contents_of(folder), leave=Standing.CHANGED if overwrite else Standing.OURS
            )
    return results.load(folder.path)


def _seems_plain(model: Any, classes: Mapping[str, ModelSpec]) -> bool:
    """Without running the user's file, which takes seconds. Only speed rests on the answer."""
    name = str(model.get("family")) if isinstance(model, Mapping) else ""
    if names_a_file(name):
        return name.rpartition(":")[2][:1].islower()
    with suppress(InputError):  # planning will say so
        return is_plain(classes.get(name) or installed_family(name))
    return False


def _with_classes_named(node: Any, classes: dict[str, ModelSpec]) -> Any:
    """A model given as a class or a function goes into `classes`, and its name into the config."""
    if isinstance(node, Mapping):
        return {key: _with_classes_named(value, classes) for key, value in node.items()}
    if isinstance(node, type) or is_plain(node):
        name = node.__qualname__ if isinstance(node, type) else kind_of(node).name
        while classes.setdefault(name, node) is not node:
            name += "'"
        return name
    return node
