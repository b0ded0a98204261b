"""One page that links to every run in a folder."""

from pathlib import Path
from urllib.parse import quote

from workbench.core import InputError
from workbench.store.folder import MANIFEST, Folder
from workbench.store.stored import Stored

from .blocks import Paragraph
from .documents import DOCUMENT_KINDS, document_blocks
from .findings import findings
from .pages import template
from .report import write_report

SIGNATURE = '<meta name="generator" content="bayes-workbench">'


def write_index(root: Path) -> Path:
    page = root / "index.html"
    if page.exists() and SIGNATURE.encode() not in page.read_bytes():
        raise InputError(
            f"{page} is not the workbench's, so it will not be replaced. Move it away."
        )
    runs = [_entry(Folder(manifest.parent)) for manifest in sorted(root.glob(f"*/{MANIFEST}"))]
    page.write_text(template("index.html").render(title="Runs", runs=runs), "utf-8")
    return page


def _entry(folder: Folder) -> dict[str, object]:
    """A run that cannot be opened is listed with the reason, and the rest go on."""
    name = folder.path.name
    try:
        stored = Stored(folder)
        stored.require_finished()
        if not (folder.path / "report.html").exists():
            with folder.locked():
                write_report(folder)
        kind = stored.manifest.kind
        blocks = (
            document_blocks(kind, stored.document()) if kind in DOCUMENT_KINDS else findings(stored)
        )
    except InputError as error:
        return {"name": name, "title": "", "link": "", "picture": "", "verdicts": [str(error)]}
    picture = next(iter(sorted(folder.path.glob("figures/*.png"))), None)
    return {
        "name": name,
        "title": stored.manifest.settings.get("title", ""),
        "link": quote(f"{name}/report.html"),
        "picture": quote(picture.relative_to(folder.path.parent).as_posix()) if picture else "",
        "verdicts": [b.text for b in blocks if isinstance(b, Paragraph) and b.tone == "verdict"][
            :3
        ],
    }
