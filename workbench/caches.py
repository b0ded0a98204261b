"""Compiled code is cached in the home folder, or in a temporary one if that is read-only."""

import atexit
import os
import re
import shutil
import stat
import tempfile
from contextlib import suppress
from pathlib import Path


def use_writable_caches() -> None:
    """PyTensor, Numba and Matplotlib read these variables on import, and workers inherit them."""
    if os.name == "posix":
        with suppress(OSError):  # with no temporary folder either, what needs no cache still works
            _move_unwritable_caches()


def _move_unwritable_caches() -> None:
    home = Path(os.path.expanduser("~"))  # noqa: PTH111  # Path.home() raises if there is none
    flags = os.environ.get("PYTENSOR_FLAGS", "")
    chosen = re.findall(r"base_compiledir=([^,]+)", flags)
    compiled = Path(os.path.expanduser(chosen[-1].strip("'\""))) if chosen else home / ".pytensor"  # noqa: PTH111
    if not (_is_writable(compiled) or _is_set_in_pytensorrc(home)):
        others = [flag for flag in flags.split(",") if flag and "base_compiledir" not in flag]
        os.environ["PYTENSOR_FLAGS"] = ",".join([*others, f"base_compiledir={_spare()}/pytensor"])
    if not _is_writable(Path(os.environ.get("XDG_CACHE_HOME") or home / ".cache")):
        os.environ.setdefault("NUMBA_CACHE_DIR", f"{_spare()}/numba")
        os.environ.setdefault("MPLCONFIGDIR", f"{_spare()}/matplotlib")


def _is_writable(folder: Path) -> bool:
    try:
        nearest = next(each for each in (folder, *folder.parents) if each.exists())
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError:
        return False
    return True


def _is_set_in_pytensorrc(home: Path) -> bool:
    with suppress(OSError):
        return "PYTENSORRC" in os.environ or b"compiledir" in (home / ".pytensorrc").read_bytes()
    return False


def _spare() -> Path:
    """The same folder each time, unless someone else could have put code in it."""
    folder = Path(tempfile.gettempdir(), f"bayes-workbench-{os.getuid()}")
    with suppress(FileExistsError):
        folder.mkdir(0o700)
    found = folder.lstat()
    if found.st_uid != os.getuid() or found.st_mode != stat.S_IFDIR | 0o700:
        folder = Path(tempfile.mkdtemp(prefix="bayes-workbench-"))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder
