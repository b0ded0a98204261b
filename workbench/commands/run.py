"""`run`: an experiment, from its config to its report."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from loky import cpu_count

from workbench.core import InputError
from workbench.programs.kind import is_plain, kind_of
from workbench.runner.run import Progress, run_experiment
from workbench.store.folder import CONFIG, Folder, Standing
from workbench.store.inputs import Inputs
from workbench.studies.config import with_keys
from workbench.studies.experiment import Experiment

from . import report as results
from .catalogue import Catalogue, ModelSpec, anchored, find_experiment, read_config


def run(
    experiment: str | os.PathLike[str] | Mapping[str, Any],
    out: str | os.PathLike[str] | None = None,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    set: Mapping[str, Any] | None = None,
    overwrite: bool = False,
    report: bool = True,
    progress: Progress | None = None,
) -> results.Results:
    """Run an experiment, or resume it if `out` holds an unfinished go at the same one.

    `experiment` is a shipped name, a TOML file or the same tables as a dict. `set` overrides keys,
    as in `{"mcmc.draws": 2000}`. `progress` is called with the fits done and their total.
    """
    if jobs is not None and jobs < 1:
        raise InputError(f"--jobs must be at least 1; it is {jobs}.")
    path = None
    if isinstance(experiment, Mapping):
        name, origin, table = Path(out or "experiment").name, "", anchored(experiment, Path())
    else:
        path = find_experiment(experiment)
        name, origin, table = path.stem, f"{experiment}: ", anchored(read_config(path), path.parent)
    classes: dict[str, ModelSpec] = {}
    resized = any("sizes" in key.split(".") for key in set or ()) and "figures" not in (set or ())
    try:
        table = _with_classes_named(with_keys(table, anchored(set or {}, Path())), classes)
        catalogue = Catalogue(classes)
        planned = Experiment(table, catalogue, resized)
    except InputError as error:
        raise InputError(f"{origin}{error}") from None

    inputs = Inputs([path, *planned.data_hashes])
    folder = Folder(Path("results", name) if out is None else out, inputs)
    run_experiment(
        planned,
        planned.manifest(name, catalogue.source_hashes),
        folder,
        processes=jobs or cpu_count(),
        scheduler=scheduler,
        overwrite=overwrite,
        with_report=report,
        config_is_source=not set and folder.path / CONFIG in Inputs([path]),
        progress=progress or (lambda done, total: None),
    )
    if report:
        from workbench.reporting.page import write_report

        with folder.locked():
            write_report(
                results.contents_of(folder), leave=Standing.CHANGED if overwrite else Standing.OURS
            )
    return results.load(folder.path)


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
