"""Tables that a command writes where the user says."""

import os
from pathlib import Path

import polars as pl

from workbench.core import InputError
from workbench.store.summary_file import spreadsheet_safe


def refuse_to_replace(
    target: str | os.PathLike[str] | None, overwrite: bool, *inputs: object
) -> None:
    if target is None:
        return
    path = Path(target).resolve()
    if any(isinstance(each, str | os.PathLike) and Path(each).resolve() == path for each in inputs):
        raise InputError(f"{target} is one of the inputs. Write elsewhere.")
    if path.is_dir() or (path.exists() and not overwrite):
        raise InputError(f"{target} exists. Choose another name, or give --overwrite.")
    if not path.parent.is_dir():
        raise InputError(f"{target} is in a folder that does not exist.")


def write_csv(target: str | os.PathLike[str], table: pl.DataFrame) -> None:
    Path(target).write_text(spreadsheet_safe(table).write_csv(), "utf-8")
