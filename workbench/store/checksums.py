"""The list of files that the workbench wrote in a folder, in the format of `sha256sum`."""

import hashlib
import os
import re
from pathlib import Path

CHECKSUMS = "workbench.sha256"
UNKNOWN = "0" * 64
"""For a file that the workbench wrote, and that something else has changed since."""
_ENTRY = re.compile(r"([0-9a-f]{64})  (\w[\w.-]*(?:/\w[^/\\]*)?)")


def checksum(content: bytes | memoryview) -> str:
    return hashlib.sha256(content).hexdigest()


class Checksums:
    """An entry is added before its file is written, so a crash never leaves a file unlisted. A
    name can therefore have several checksums, until `settled` picks the one that came true."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._path = folder, folder / CHECKSUMS
        self.of: dict[str, list[str]] = {}
        exists = self._path.is_file()
        lines = self._path.read_text("utf-8", "replace").splitlines() if exists else []
        entries = [_ENTRY.fullmatch(line) for line in lines if line]
        for entry in filter(None, entries):
            self.of.setdefault(entry[2], []).append(entry[1])
        self.whole = bool(entries) and all(entries)
        self.added_to = False
        self._unsaved = ""

    def adopt(self, found: dict[str, str]) -> None:
        """For files that are there already. They are saved with the next `add`."""
        for name in found.keys() - self.of.keys():
            self.of[name] = [found[name]]
            self._unsaved += f"\n{found[name]}  {name}"

    def add(self, name: str, digest: str) -> None:
        with self._path.open("a", encoding="utf-8") as file:
            # The newline comes first, in case the last entry was cut short.
            file.write(f"{self._unsaved}\n{digest}  {name}")
            file.flush()
            os.fsync(file.fileno())
        self.added_to, self._unsaved = True, ""
        if digest not in self.of.setdefault(name, []):
            self.of[name].append(digest)

    def match(self, name: str, content: bytes) -> str | None:
        """The listed checksum that the content has. Git may have changed its line ends."""
        listed = self.of.get(name, [])
        if (digest := checksum(content)) in listed:
            return digest
        return digest if (digest := checksum(content.replace(b"\r\n", b"\n"))) in listed else None

    def settled(self) -> bytes:
        """One line for each file that is there."""
        lines = []
        for name, digests in sorted(self.of.items()):
            if (path := self._folder / name).is_file():
                came_true = len(digests) > 1 and self.match(name, path.read_bytes())
                lines.append(f"{came_true or digests[-1]}  {name}\n")
        return "".join(lines).encode()
