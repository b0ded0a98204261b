"""A results folder on disk: whole files or none, one writer, and a ledger of what is ours."""

import io
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import polars as pl
from filelock import FileLock, Timeout
from pydantic import ValidationError

from workbench.core.errors import InputError, listed

from .manifest import FORMAT, Manifest

MANIFEST = "manifest.json"
LEDGER = ".written"
LOCK = ".lock"
PARTIAL = ".partial"
OUR_NAMES = (
    MANIFEST, "config.toml", "summary.csv", "report.html", "fit.json",
    "fits", "curves", "traces", "figures", "diagnostics",
)  # fmt: skip


class Folder:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser()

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
        except (FileNotFoundError, NotADirectoryError):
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
            yield

    @contextmanager
    def claimed(self, manifest: Manifest, overwrite: bool) -> Iterator[Manifest | None]:
        """Hold the folder for these results. Yields the manifest of an earlier go at them."""
        self._refuse_strangers()
        with self.locked():
            if overwrite:
                self._remove_written()
            earlier = self.manifest() if (self.path / MANIFEST).exists() else None
            if earlier is None and any(path.exists() for path in self._written()):
                raise self.damaged(f"{MANIFEST} is missing")
            if earlier is not None:
                self._refuse_mixing(earlier, manifest)
            yield earlier

    def _refuse_strangers(self) -> None:
        ours = {path.relative_to(self.path).parts[0] for path in self._written()}
        if clashes := [
            name for name in OUR_NAMES if name not in ours and (self.path / name).exists()
        ]:
            raise InputError(
                f"{self.path} holds {listed(clashes)}, which the workbench did not write and will "
                "not replace. Choose another --out."
            )

    def _refuse_mixing(self, earlier: Manifest, wanted: Manifest) -> None:
        if earlier.fingerprint == wanted.fingerprint:
            if earlier.finished or earlier.versions == wanted.versions:
                return
            other = "set of package versions"
        elif earlier.kind == wanted.kind and earlier.data_hashes != wanted.data_hashes:
            other = "data file"
        elif earlier.source_hashes.keys() == wanted.source_hashes.keys() and (
            earlier.source_hashes != wanted.source_hashes
        ):
            other = "version of the model's source"
        else:
            other = "config"
        raise InputError(
            f"{self.path} holds results from another {other}. Choose another --out, or give "
            "--overwrite to replace them."
        )

    def _written(self) -> list[Path]:
        ledger = self.path / LEDGER
        names = ledger.read_text("utf-8", "replace").splitlines() if ledger.is_file() else []
        root = self.path.resolve()
        return [
            self.path / name
            for name in dict.fromkeys(names)
            if name.split("/")[0] in OUR_NAMES and root in (self.path / name).resolve().parents
        ]

    def _remove_written(self) -> None:
        # The manifest goes first, so that a half-emptied folder is never taken for a whole one.
        for path in sorted(self._written(), key=lambda path: path.name != MANIFEST):
            if not path.is_dir():
                path.unlink(missing_ok=True)
            if path.parent != self.path:
                with suppress(OSError):  # it still holds files, ours or the user's
                    path.parent.rmdir()
        (self.path / LEDGER).unlink(missing_ok=True)

    def write(self, name: str, content: bytes | memoryview) -> Path:
        """Needs the lock. A crash leaves the old file or the new one, never a part."""
        target, partial = self.path / name, self.path / PARTIAL
        with (self.path / LEDGER).open("a", encoding="utf-8") as ledger:
            ledger.write(f"\n{name}")  # the newline first, in case the last entry was cut short
        target.parent.mkdir(exist_ok=True)
        try:
            with partial.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
        return target

    def write_manifest(self, manifest: Manifest) -> None:
        self.write(MANIFEST, manifest.model_dump_json(indent=1).encode())

    def read(self, name: str) -> bytes:
        try:
            return (self.path / name).read_bytes()
        except FileNotFoundError:
            raise self.damaged(f"{name} is missing") from None

    def table(self, name: str, columns: list[str] | None = None) -> pl.DataFrame:
        with self.reading(name):
            return pl.read_parquet(self.path / name, columns=columns, glob=False)

    def has_table(self, name: str) -> bool:
        try:
            return bool(pl.scan_parquet(self.path / name, glob=False).collect_schema())
        except (OSError, pl.exceptions.PolarsError):
            return False

    @contextmanager
    def reading(self, name: str) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError, KeyError, pl.exceptions.PolarsError) as error:
            if isinstance(error, InputError):
                raise
            raise self.damaged(f"{name} is missing or cannot be read") from None


def parquet_bytes(table: pl.DataFrame) -> bytes:
    buffer = io.BytesIO()
    table.write_parquet(buffer, compression="lz4", statistics=False)
    return buffer.getvalue()
