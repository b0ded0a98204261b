"""Tables that a command writes where the user says."""

import os
from pathlib import Path

from workbench.core import InputError
from workbench.store.inputs import Inputs


def refuse_to_replace(
    target: str | os.PathLike[str] | None,
    overwrite: bool,
    inputs: Inputs,
    out: str | os.PathLike[str] | None,
) -> None:
    """`out` is the results folder that the same command writes."""
    if target is None:
        return
    path = Path(target).expanduser()
    inputs.protect([path])
    if out is not None:
        from workbench.store.folder import OUR_NAMES

        folder, real = Path(out).expanduser().resolve(), path.resolve()
        if real == folder or any(real.is_relative_to(folder / name) for name in OUR_NAMES):
            raise InputError(f"--out {out} needs the name {target}. Choose another name.")
    if path.is_dir():
        raise InputError(f"{target} is a folder. Give a file's name.")
    if os.path.lexists(path) and not overwrite:
        raise InputError(f"{target} exists. Choose another name, or give --overwrite.")
    if not path.parent.is_dir():
        raise InputError(f"{target} is in a folder that does not exist.")
