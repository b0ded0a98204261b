"""Rebuild results/gallery: the best figures of the shipped experiment, and one whole report.

    python scripts/gallery.py [RUNS]

Runs that the folder RUNS already holds are only redrawn.
"""

import io
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

import workbench
from workbench.commands.inputs.catalogue import find_experiment, read_config
from workbench.commands.report import contents_of
from workbench.store.folder import Folder
from workbench.views.canvas import Drawing, image_bytes
from workbench.views.view import FigureTable

GALLERY = Path(__file__).parents[1] / "results" / "gallery"
MAIN = ["gaussian", "beta-bernoulli", "dirichlet-multinomial"]
"""These come first. The first also gives the README's figure and the whole report."""
CHOSEN = {
    "gaussian": [1, 2, 4],
    "beta-bernoulli": [1, 2, 4],
    "dirichlet-multinomial": [1, 2, 4],
    "calibration-hidden-markov": [],  # slow, and their figures are like that of `calibration`
    "calibration-mixture": [],
    "censored-weibull": [1, 2],
    "decision-boundaries": [1, 3],
    "digits": [2],
    "estimator-variance": [1, 2],
    "goodness-of-fit": [2],
    "learning-curves": [1, 2],
    "mixture": [1, 2],
    "multivariate-gaussian": [2],
    "nearest-neighbor-rule": [1, 2],
    "overconfidence": [1, 5],
    "overfitting": [1, 2],
    "parzen-windows": [2, 4],
    "priors": [1, 5],
    "recursive-bayes": [1, 2],
    "wrong-model": [3, 4],
}
"""Figures by their number in the report. Any other experiment shows its first."""
MOST_BYTES = 5_000_000


def save(drawing: Drawing, path: Path) -> str:
    """Returns the Markdown that shows it."""
    image = Image.open(io.BytesIO(image_bytes(drawing.figure(), "png"))).convert("RGB")
    image.quantize(256, Image.Quantize.FASTOCTREE).save(path, optimize=True)
    return f"![{drawing.title}]({path.name})\n\n{drawing.caption}"


def build(runs: Path, built: Path) -> None:
    titles = workbench.list_available().experiments
    page = [
        "# Gallery\n\nThe main figures of the shipped experiments, from `make gallery`. "
        f"[One whole report]({MAIN[0]}.html) is here too; download it to view it."
    ]
    for name in dict.fromkeys([*MAIN, *titles]):
        print(name, flush=True)
        if not (chosen := CHOSEN.get(name, [1])):
            continue
        if not (runs / name).exists():
            workbench.run(name, runs / name, report=False)
        contents = contents_of(Folder(runs / name))
        if name == MAIN[0]:
            shutil.copy(workbench.report(runs / name), built / f"{name}.html")
            (overview,) = contents.drawings([FigureTable(view="overview")])
            page.append(save(overview, built / "overview.png"))
        page.append(f"## {titles[name]}\n\n`workbench run {name}`")
        figures = read_config(find_experiment(name)).get("figures", [])
        drawings = contents.drawings([FigureTable.read(each) for each in figures])
        for number in chosen:
            drawing = drawings[number - 1]
            view = drawing.view.replace("_", "-")
            page.append(save(drawing, built / f"{name}-{number:02}-{view}.png"))
    (built / "README.md").write_text("\n\n".join(page) + "\n", "utf-8")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        built = Path(scratch, "gallery")
        built.mkdir()
        build(Path(sys.argv[1] if sys.argv[1:] else scratch), built)
        if (size := sum(file.stat().st_size for file in built.iterdir())) > MOST_BYTES:
            raise SystemExit(f"The gallery would take {size:,} bytes, over its {MOST_BYTES:,}.")
        shutil.rmtree(GALLERY, ignore_errors=True)
        shutil.copytree(built, GALLERY)
