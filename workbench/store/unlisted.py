"""Telling the workbench's files in a folder with no checksums, as releases up to 0.2.0 wrote."""

import base64
import re
import tomllib
from pathlib import Path

import tomli_w

from .checksums import UNKNOWN, checksum

NAME_LIST = ".written"
SIGNATURE = b'<meta name="generator" content="bayes-workbench">'
_NAMES = re.compile(
    r"manifest\.json|config\.toml|summary\.csv|fit\.json|report\.html"
    r"|figures/\d\d+-[a-z0-9-]+\.(png|svg|pdf)|diagnostics/case\d+-[\w-]+\.png"
)


def recognised(folder: Path, has_manifest: bool) -> dict[str, str]:
    """Checksums for the files that are named in `.written`. A copy may have lost that dotfile,
    and then a manifest vouches for files that have the workbench's names and look the part."""
    if has_list := (folder / NAME_LIST).is_file():
        names = (folder / NAME_LIST).read_text("utf-8", "replace").splitlines()
    else:
        paths = [*folder.glob("*"), *folder.glob("*/*")] if has_manifest else []
        names = [path.relative_to(folder).as_posix() for path in paths]
    report = folder / "report.html"
    page = report.read_bytes() if report.is_file() else b""
    found = {}
    for name in dict.fromkeys(names):
        if _NAMES.fullmatch(name) and (folder / name).is_file():
            content = (folder / name).read_bytes()
            if _looks_untouched(name, content, page):
                found[name] = checksum(content)
            elif has_list or name == "config.toml":
                found[name] = UNKNOWN
    return found


def _looks_untouched(name: str, content: bytes, page: bytes) -> bool:
    if name == "report.html":
        return SIGNATURE in content
    if name == "config.toml":
        try:
            text = content.decode().replace("\r\n", "\n")
            return tomli_w.dumps(tomllib.loads(text)) == text
        except ValueError:
            return False
    if name.startswith("figures/") and name.endswith(".png") and SIGNATURE in page:
        return base64.b64encode(content) in page
    return "/" not in name or b"Matplotlib" in content
