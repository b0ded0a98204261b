"""One page that links to every run in a folder."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from workbench.core import InputError
from workbench.store.checksums import CHECKSUMS, checksum
from workbench.store.folder import DOCUMENT, MANIFEST, SUMMARY, Folder
from workbench.store.unlisted import SIGNATURE
from workbench.text.blocks import Heading, Paragraph
from workbench.text.pages import template

from .page import Contents, write_report

MOST_VERDICTS = 4
SEAL = re.compile(rb'<meta name="checksum" content="(\w*)">')


@dataclass(frozen=True)
class Entry:
    name: str
    verdicts: list[tuple[str, str]]
    title: str = ""
    link: str = ""
    picture: str = ""


def runs_under(root: Path) -> list[Path]:
    """At any depth. Further down, a manifest alone may be some other program's."""
    near = {manifest.parent for manifest in root.glob(f"*/{MANIFEST}")}
    return sorted(
        near
        | {
            manifest.parent
            for manifest in root.rglob(MANIFEST)
            if any(manifest.with_name(name).exists() for name in (CHECKSUMS, SUMMARY, DOCUMENT))
        }
    )


def write_index(
    root: Path, runs: list[Path], read: Callable[[Folder], Contents], overwrite: bool = False
) -> Path:
    page = root / "index.html"
    if page.exists() and not (overwrite or _is_untouched(page.read_bytes())):
        raise InputError(
            f"{page} is not as the workbench wrote it, so it will not be replaced. Move it away, "
            "or give --overwrite."
        )
    entries = [_entry(Folder(run), run.relative_to(root).as_posix(), read) for run in runs]
    content = template("index.html").render(title="Runs", runs=entries, most=MOST_VERDICTS).encode()
    seal = f'<meta name="checksum" content="{checksum(content)}">'.encode()
    page.write_bytes(content.replace(SIGNATURE, SIGNATURE + seal, 1))
    return page


def _is_untouched(content: bytes) -> bool:
    """An index carries its own checksum, except those of releases up to 0.2.0."""
    if seal := SEAL.search(content):
        return seal[1].decode() == checksum(SEAL.sub(b"", content).replace(b"\r\n", b"\n"))
    return SIGNATURE in content and b"<title>Runs</title>" in content


def _verdicts(contents: Contents) -> list[tuple[str, str]]:
    """Each with the name of the case that it is about, if it is about only one."""
    found, case = [], ""
    for block in contents.findings():
        if isinstance(block, Heading):
            case = block.text if block.text in contents.stored.case_names else ""
        elif isinstance(block, Paragraph) and block.tone == "verdict":
            found.append((case, block.text))
    return found


def _entry(folder: Folder, name: str, read: Callable[[Folder], Contents]) -> Entry:
    """A run that cannot be opened is listed with the reason, and the rest go on."""
    try:
        contents = read(folder)
        if not (folder.path / "report.html").exists():
            with folder.locked():
                write_report(contents)
        verdicts = _verdicts(contents)
    except InputError as error:
        return Entry(name, [("", str(error).replace(str(folder.path), name))])
    first = min(folder.path.glob("figures/[0-9][0-9]-*.png"), default=None)
    picture = quote(f"{name}/figures/{first.name}") if first else ""
    return Entry(name, verdicts, contents.shown.title or "", quote(f"{name}/report.html"), picture)
