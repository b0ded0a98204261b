"""Rebuild results/gallery: every shipped experiment's figures on one page, and one whole report."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

import workbench

GALLERY = Path(__file__).parents[1] / "results" / "gallery"
WHOLE_REPORT = "gaussian"
FIGURES_EACH = 4
MOST_BYTES = 8_000_000

page = [
    "# Gallery\n\nThe first figures of each shipped experiment, from `make gallery`. "
    f"[One whole report]({WHOLE_REPORT}.html) is here too; download it to view it."
]
with TemporaryDirectory() as scratch:
    built = Path(scratch, "gallery")
    built.mkdir()
    for name, title in workbench.list_available().experiments.items():
        print(name)
        results = workbench.run(name, Path(scratch, name))
        page.append(f"## {title}\n\n`workbench run {name}`")
        for figure in sorted(results.path.glob("figures/*.png"))[:FIGURES_EACH]:
            copy = built / f"{name}-{figure.name}"
            Image.open(figure).convert("RGB").quantize(128, Image.Quantize.FASTOCTREE).save(
                copy, optimize=True
            )
            page.append(f"![{figure.stem[3:]}]({copy.name})")
    shutil.copy(Path(scratch, WHOLE_REPORT, "report.html"), built / f"{WHOLE_REPORT}.html")
    (built / "README.md").write_text("\n\n".join(page) + "\n", "utf-8")
    if (size := sum(file.stat().st_size for file in built.iterdir())) > MOST_BYTES:
        raise SystemExit(f"The gallery would take {size:,} bytes, over its {MOST_BYTES:,}.")
    shutil.rmtree(GALLERY, ignore_errors=True)
    shutil.copytree(built, GALLERY)
