"""Other words and figures for a stored run, and working out what they lack."""

import os
import shlex
import tomllib
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from workbench.core import InputError
from workbench.core.errors import listed, unknown
from workbench.reporting.page import Contents
from workbench.reporting.study_contents import StudyContents
from workbench.runner.run import supplement
from workbench.store.case_result import CaseResult
from workbench.store.folder import CONFIG, Folder
from workbench.store.stored import Stored
from workbench.studies.config import Config
from workbench.studies.experiment import KINDS
from workbench.studies.shown import Shown, prepared_figures, storing_options, without_words
from workbench.text.paths import with_files_beside
from workbench.views.view import FigureTable, View

from .inputs.catalogue import ModelSpec, read_config
from .reopened import reopened


def shown_by(stored: Stored, config: str | os.PathLike[str] | Mapping[str, Any] | None) -> Shown:
    """The folder's own config as the user has left it, under what `config` sets."""
    shown, own = Shown.of(stored.manifest.settings), stored.folder.path / CONFIG
    if stored.manifest.kind in KINDS and own.is_file() and not stored.folder.intact(CONFIG):
        shown = _read(stored, own)
    if config is not None:
        given = _read(stored, config if isinstance(config, Mapping) else Path(config).expanduser())
        shown = shown.model_copy(
            update={key: getattr(given, key) for key in given.model_fields_set}
        )
    return shown


def _read(stored: Stored, config: Path | Mapping[str, Any]) -> Shown:
    is_file = isinstance(config, Path)
    table = read_config(config) if isinstance(config, Path) else dict(config)
    kind = KINDS[stored.manifest.kind].config_type if stored.manifest.kind in KINDS else None
    known = (kind or Shown).model_fields
    try:
        for key in table.keys() - known.keys():
            raise unknown("key", key, known)
        shown = Shown.of(table)
    except InputError as error:
        raise InputError(f"{config}: {error}" if is_file else str(error)) from None
    if kind and (changed := _changed_keys(stored, kind, table)):
        command = shlex.join(["workbench", "run", str(config), "--out", str(stored.folder.path)])
        warnings.warn(
            f"The report is of the stored fits, which do not have this config's {listed(changed)}."
            + f" For that, run: {command}" * is_file,
            stacklevel=4,
        )
    return shown


def _changed_keys(stored: Stored, kind: type[Config], table: Mapping[str, Any]) -> list[str]:
    """Those that would change the numbers."""

    def differs(now: Any, before: Any) -> bool:
        if isinstance(now, dict) and isinstance(before, dict):
            return any(differs(value, before.get(key)) for key, value in now.items())
        return bool(now != before)

    with stored.folder.reading(CONFIG):
        before = tomllib.loads(stored.config())
    now = before | dict(table)
    with suppress(InputError):
        now, before = kind.read(now).as_table(), kind.read(before).as_table()
    now, before = with_files_beside(now), with_files_beside(before)
    keys = [key for key in table if key not in Shown.model_fields]
    return [key for key in keys if differs(now.get(key), before.get(key))]


def lacks(contents: Contents, figures: Sequence[FigureTable]) -> bool:
    """Whether they may ask for more than the tables hold. Only the model can tell for certain."""
    if not isinstance(contents, StudyContents):
        return False
    ready = [without_words(each) for each in prepared_figures(contents.stored.manifest)]
    return not all(
        without_words(figure) in ready or _is_stored(figure, contents) for figure in figures
    )


def _is_stored(figure: FigureTable, contents: StudyContents) -> bool:
    cases = [case for case in contents.cases if figure.shows(case.record.labels)]
    records = [case.record for case in cases]
    asked_and_known: list[tuple[Any, set[Any]]] = [
        (filter(None, [figure.compare, figure.x]), {key for r in records for key in r.labels}),
        (figure.parameters, {column for record in records for column in record.columns}),
        (figure.methods, {method for case in cases for method in case.methods}),
        (figure.sizes, {n for record in records for n in record.sizes}),
    ]
    if not cases or storing_options(figure) or any({*a} - known for a, known in asked_and_known):
        return False
    if figure.x and not all(r.labels[figure.x].lstrip("-")[:1].isdigit() for r in records):
        return False
    return all(_has(contents.kind.view(figure.view), figure, case) for case in cases)


def _has(view: View, figure: FigureTable, case: CaseResult) -> bool:
    if figure.measure:
        return all(_has_measure(m, figure, case) for m in (figure.measure, figure.beside) if m)
    if view.store is View.store:  # it draws from what others have stored
        return True
    pictured = set(case.curves.where(view=figure.view).sizes())
    return bool(pictured) and {*figure.sizes} & {*case.record.sizes} <= pictured


def _has_measure(name: str, figure: FigureTable, case: CaseResult) -> bool:
    parameters, methods = case.parameters_of(name), figure.methods or case.methods
    has = [any(case.series(method, name, each) for each in parameters) for method in methods]
    return all(has) if name in case.record.on_request else any(has)


def work_out(folder: Folder, figures: Sequence[FigureTable], model: ModelSpec | None) -> None:
    """Needs the lock."""
    stored = Stored(folder)
    experiment, is_same_code = reopened(stored, model, figures)
    if not (is_same_code and stored.manifest.config):
        raise InputError(
            f"{folder.path} lacks what a figure needs, and the model's code has changed since the "
            "run, so nothing can be added to it. Run the experiment with another --out, or with "
            "--overwrite."
        )
    supplement(experiment, folder)
