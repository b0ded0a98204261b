"""A results folder on disk: whole files or none, one writer, and checksums of what is ours."""

import errno
import io
import json
import os
import re
import shlex
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from enum import IntEnum
from functools import cached_property
from pathlib import Path

import polars as pl
from filelock import FileLock, Timeout
from pydantic import ValidationError

from workbench.core.errors import InputError, listed

from .checksums import CHECKSUMS, Checksums, checksum
from .inputs import Inputs
from .manifest import FORMAT, Manifest
from .unlisted import NAME_LIST, recognised

MANIFEST = "manifest.json"
CONFIG = "config.toml"
SUMMARY = "summary.csv"
DOCUMENT = "fit.json"
TRACE = "trace.nc"
REPORT = "report.html"
LOCK = ".lock"
PARTIAL = ".workbench-partial"
OUR_NAMES = (
    MANIFEST, CONFIG, SUMMARY, REPORT, DOCUMENT, TRACE, CHECKSUMS,
    "fits", "curves", "traces", "figures", "diagnostics",
)  # fmt: skip
TASK_FILE = re.compile(
    r"(fits|curves)/\d+-\d+-\d+-\d+\.parquet|traces/case\d+-[^/]+-n\d+(-r\d+)?\.nc"
)


class Standing(IntEnum):
    """Whose file it is, in order of the leave that is needed to replace it."""

    OURS = 0
    CHANGED = 1
    FOREIGN = 2


class WriteError(OSError):
    """A file of a results folder could not be written."""


class Folder:
    def __init__(self, path: str | os.PathLike[str], inputs: Inputs | None = None) -> None:
        self.path = Path(path).expanduser()
        self.inputs = inputs or Inputs()
        self._is_results = False

    @cached_property
    def _checksums(self) -> Checksums:
        return Checksums(self.path)

    def damaged(self, what: str) -> InputError:
        return InputError(
            f"{self.path} is damaged: {what}. Run the experiment again, with --overwrite if asked."
        )

    def manifest(self) -> Manifest:
        try:
            content = json.loads((self.path / MANIFEST).read_bytes())
            if content["format"] > FORMAT:
                raise InputError(
                    f"{self.path} has results format {content['format']}, and this version reads "
                    f"up to {FORMAT}. Upgrade bayes-workbench."
                )
            return Manifest.model_validate(content)
        except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
            raise InputError(
                f"{self.path} is not a results folder: it has no {MANIFEST}."
            ) from None
        except (json.JSONDecodeError, UnicodeError, KeyError, TypeError, ValidationError):
            raise self.damaged(f"{MANIFEST} cannot be read") from None

    @contextmanager
    def locked(self) -> Iterator[None]:
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            lock = FileLock(self.path / LOCK, timeout=0).acquire()
        except Timeout:
            raise InputError(
                f"{self.path} is in use by another run. Wait for it, or choose another --out."
            ) from None
        except OSError as error:
            raise InputError(f"{self.path} cannot be written to: {error.strerror}.") from None
        with lock:
            self._take_stock()
            try:
                yield
            finally:
                with suppress(OSError):  # the unsettled list is as true, only longer
                    if self._checksums.added_to:
                        self._settle()

    def _take_stock(self) -> None:
        self._checksums, has_manifest = Checksums(self.path), False
        with suppress(InputError):
            has_manifest = bool(self.manifest())
        if not self._checksums.whole:
            self._checksums.adopt(recognised(self.path, has_manifest))
        self._is_results = has_manifest or bool(self._checksums.of)

    def _settle(self) -> None:
        with self._writing(CHECKSUMS):
            self._put(CHECKSUMS, self._checksums.settled())
        self._checksums = Checksums(self.path)

    @contextmanager
    def claimed(
        self,
        manifest: Manifest,
        names: Collection[str],
        overwrite: bool,
        keep: Collection[str] = (),
    ) -> Iterator[Manifest | None]:
        """Hold the folder for these results, which will write `names` and leave `keep` as it is.

        Yields the manifest of an earlier go at them. A refusal comes before any change."""
        with self.locked():
            names = [MANIFEST, *names]
            self._refuse_above(Standing.CHANGED, names, "Move it away, or choose another --out.")
            if overwrite:
                self._remove_results(names, keep)
            earlier = self.manifest() if (self.path / MANIFEST).exists() else None
            if earlier is None and self._task_files():
                raise self.damaged(f"{MANIFEST} is missing")
            if earlier is not None:
                self._refuse_mixing(earlier, manifest)
            if CONFIG in names:
                advice = (
                    f"To run it as edited: workbench run {shlex.quote(str(self.path / CONFIG))}"
                )
                self._refuse_above(
                    Standing.OURS, [CONFIG], f"Move it away, or give --overwrite. {advice}"
                )
            advice = "Move it away to have it written anew, or give --overwrite to start again."
            self._refuse_above(Standing.OURS, names, advice)
            yield earlier

    def make_room(self, names: Collection[str], leave: Standing) -> None:
        """Needs the lock. Removes the files in the way of `names`, if `leave` covers them all."""
        advice = "Move it away, or replace it with: workbench report --overwrite " + shlex.quote(
            str(self.path)
        )
        self._refuse_above(leave, names, advice)
        for name in names:
            if self._standing(name) > Standing.OURS:
                (self.path / name).unlink()

    def _standing(self, name: str) -> Standing:
        path = self.path / name
        if not os.path.lexists(path):
            return Standing.OURS
        if name in self._checksums.of:
            # Nobody edits a manifest or a task's file, so a change in one is damage, to be mended.
            ours = name == MANIFEST or TASK_FILE.fullmatch(name) or self.intact(name)
            return Standing.OURS if ours else Standing.CHANGED
        return Standing.OURS if self._is_results and TASK_FILE.fullmatch(name) else Standing.FOREIGN

    def _refuse_above(self, leave: Standing, names: Iterable[str], advice: str) -> None:
        for name in names:
            path = self.path / name
            self.inputs.protect([path])
            if path.is_dir():
                raise InputError(f"{path} is a folder, where a file belongs. Move it away.")
            if os.path.lexists(path.parent) and not path.parent.is_dir():
                raise InputError(f"{path.parent} is a file, where a folder belongs. Move it away.")
            if (standing := self._standing(name)) > leave:
                what = (
                    f"{path} has changed since the workbench wrote it"
                    if standing is Standing.CHANGED
                    else f"The workbench did not write {path}"
                )
                raise InputError(f"{what}, so it is left as it is. {advice}")

    def _refuse_mixing(self, earlier: Manifest, wanted: Manifest) -> None:
        if earlier.fingerprint == wanted.fingerprint:
            if earlier.finished or earlier.versions == wanted.versions:
                return
            other = "set of package versions"
        elif earlier.kind == wanted.kind and earlier.data_hashes != wanted.data_hashes:
            other = "data file"
        elif wanted.config and earlier.source_hashes and not earlier.config:
            other = "release of the workbench"
        elif earlier.source_hashes.keys() == wanted.source_hashes.keys() and (
            changed := [k for k, v in wanted.source_hashes.items() if v != earlier.source_hashes[k]]
        ):
            other = f"version of the model's source ({listed(changed)})"
        else:
            other = "config"
        raise InputError(
            f"{self.path} holds results from another {other}. Choose another --out, or give "
            "--overwrite to replace them."
        )

    def _task_files(self) -> list[str]:
        paths = self.path.glob("*/*") if self._is_results else ()
        names = (path.relative_to(self.path).as_posix() for path in paths)
        return list(filter(TASK_FILE.fullmatch, names))

    def _remove_results(self, in_the_way: Collection[str], keep: Collection[str]) -> None:
        """A file that the user has changed goes only if it is in the way."""
        # The manifest goes first, so that a half-emptied folder is never taken for a whole one.
        known = dict.fromkeys([MANIFEST, *self._checksums.of, *self._task_files()])
        doomed = [
            self.path / name
            for name in known
            if name not in keep
            and (name in in_the_way or self._standing(name) is Standing.OURS)
            and (self.path / name).is_file()
        ]
        self.inputs.protect(doomed)
        self._settle()
        for path in doomed:
            path.unlink()
            if path.parent != self.path:
                with suppress(OSError):  # it still holds files, ours or the user's
                    path.parent.rmdir()
        if doomed:
            (self.path / NAME_LIST).unlink(missing_ok=True)
        self._settle()

    def written(self, pattern: str) -> list[str]:
        """The workbench's files whose names match."""
        return [name for name in self._checksums.of if re.fullmatch(pattern, name)]

    def remove(self, names: Iterable[str]) -> None:
        """Needs the lock. Leaves an input, and a file that the user has changed."""
        for name in names:
            path = self.path / name
            if path.is_file() and self._standing(name) is Standing.OURS and path not in self.inputs:
                path.unlink()

    def write(self, name: str, content: bytes | memoryview) -> Path:
        """Needs the lock. A crash leaves the old file or the new one, never a part."""
        self._refuse_above(Standing.OURS, [name], "Move it away, and try again.")
        with self._writing(name):
            self._checksums.add(name, checksum(content))
            (self.path / name).parent.mkdir(exist_ok=True)
            self._put(name, content)
        return self.path / name

    def _put(self, name: str, content: bytes | memoryview) -> None:
        partial = self.path / PARTIAL
        try:
            with partial.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(self.path / name)
        finally:
            partial.unlink(missing_ok=True)

    @contextmanager
    def _writing(self, name: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
            raise WriteError(
                f"{self.path / name} could not be written: {error.strerror or error}."
                + " Make room on the disk." * full
            ) from error

    def write_manifest(self, manifest: Manifest) -> None:
        self.write(MANIFEST, manifest.model_dump_json(indent=1).encode())

    def intact(self, name: str) -> bytes | None:
        """The file's content, if it is there and is what the workbench wrote."""
        try:
            content = (self.path / name).read_bytes()
        except OSError:
            return None
        return content if self._checksums.match(name, content) else None

    def read(self, name: str) -> bytes:
        try:
            content = (self.path / name).read_bytes()
        except FileNotFoundError:
            raise self.damaged(f"{name} is missing") from None
        if name in self._checksums.of and not self._checksums.match(name, content):
            self._checksums = Checksums(self.path)  # another run may have written it since
            if not self._checksums.match(name, content):
                raise self.damaged(f"{name} has changed since it was written")
        return content

    def table(self, name: str) -> pl.DataFrame:
        with self.reading(name):
            return pl.read_parquet(self.read(name))

    @contextmanager
    def reading(self, name: str) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError, KeyError, pl.exceptions.PolarsError) as error:
            if isinstance(error, InputError):
                raise
            raise self.damaged(f"{name} is missing or cannot be read") from None


def parquet_bytes(table: pl.DataFrame, metadata: dict[str, str] | None = None) -> bytes:
    buffer = io.BytesIO()
    table.write_parquet(buffer, compression="lz4", statistics=False, metadata=metadata)
    return buffer.getvalue()
