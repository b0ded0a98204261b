"""One page that links to every run in a folder."""

import re
from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote

from workbench.core import InputError
from workbench.store.checksums import checksum
from workbench.store.folder import MANIFEST, Folder
from workbench.store.unlisted import SIGNATURE
from workbench.text.blocks import Paragraph
from workbench.text.pages import template

from .page import Contents, write_report

SEAL = re.compile(rb'<meta name="checksum" content="(\w*)">')


def write_index(root: Path, read: Callable[[Folder], Contents], overwrite: bool = False) -> Path:
    page = root / "index.html"
    if page.exists() and not (overwrite or _is_untouched(page.read_bytes())):
        raise InputError(
            f"{page} is not as the workbench wrote it, so it will not be replaced. Move it away, "
            "or give --overwrite."
        )
    runs = [
        _entry(Folder(manifest.parent), read) for manifest in sorted(root.glob(f"*/{MANIFEST}"))
    ]
    content = template("index.html").render(title="Runs", runs=runs).encode()
    seal = f'<meta name="checksum" content="{checksum(content)}">'.encode()
    page.write_bytes(content.replace(SIGNATURE, SIGNATURE + seal, 1))
    return page


def _is_untouched(content: bytes) -> bool:
    """An index carries its own checksum, except those of releases up to 0.2.0."""
    if seal := SEAL.search(content):
        return seal[1].decode() == checksum(SEAL.sub(b"", content).replace(b"\r\n", b"\n"))
    return SIGNATURE in content and b"<title>Runs</title>" in content


def _entry(folder: Folder, read: Callable[[Folder], Contents]) -> dict[str, object]:
    """A run that cannot be opened is listed with the reason, and the rest go on."""
    name = folder.path.name
    try:
        contents = read(folder)
        if not (folder.path / "report.html").exists():
            with folder.locked():
                write_report(contents)
        blocks = contents.blocks()
    except InputError as error:
        return {"name": name, "title": "", "link": "", "picture": "", "verdicts": [str(error)]}
    picture = next(iter(sorted(folder.path.glob("figures/[0-9][0-9]-*.png"))), None)
    return {
        "name": name,
        "title": contents.stored.manifest.settings.get("title", ""),
        "link": quote(f"{name}/report.html"),
        "picture": quote(picture.relative_to(folder.path.parent).as_posix()) if picture else "",
        "verdicts": [b.text for b in blocks if isinstance(b, Paragraph) and b.tone == "verdict"][
            :3
        ],
    }
