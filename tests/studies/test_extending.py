"""A method, a measure and a view are each one definition, which may live outside the package."""

import subprocess
import sys

import workbench

SCRIPT = """
import numpy as np

import workbench
from workbench.measures.measure import Measure
from workbench.methods.method import INTERVAL, METHODS, Fit, Method
from workbench.views.canvas import Drawing, wrapped_grid
from workbench.views.view import VIEWS, View, case_by_case


def halved(problem):
    ml = problem.solved(METHODS["ml"])
    numbers = {key: ml.numbers[key] / 2 for key in INTERVAL}
    return Fit(status=ml.status, predictive=ml.predictive, summarise=lambda: numbers)


METHODS.add(Method("halved", lambda model: bool(model.parameters), halved, INTERVAL))


@Measure("twice the estimate", "Twice the estimate")
def twice(trial, fit):
    return 2 * fit.numbers["estimate"]


def store(scene):
    scene.curves.add(scene.n, "rows", "", "data", np.arange(scene.n), scene.sample().observations)


@case_by_case
def drawings(case, spec):
    def draw():
        figure, (ax,) = wrapped_grid(1)
        ax.plot(*case.curves.where(view="rows", n=20)[0].xy)
        return figure

    yield Drawing("rows", "The rows", "", draw)


VIEWS.add(View("rows", drawings, store))

config = {
    "sizes": [5, 20],
    "replicates": 4,
    "methods": ["ml", "halved"],
    "model": {"family": "gamma-poisson"},
    "truth": {"rate": 3},
    "figures": [{"view": "rows"}, {"view": "curve", "measure": "twice"}],
}
study = workbench.run(config, "out", jobs=2)
assert len(study.plot("rows").axes[0].lines[0].get_xdata()) == 20
print(workbench.fit([2, 4, 6], "gamma-poisson", methods="halved").others["halved"].parameters)
"""


def test_a_users_method_measure_and_view_join_the_pipeline(tmp_path):
    (tmp_path / "mine.py").write_text(SCRIPT)
    done = subprocess.run([sys.executable, "mine.py"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "estimate=2.0" in done.stdout
    fits = workbench.load(tmp_path / "out").fits().set_index("method")
    assert fits.loc["halved", "twice:rate"].tolist() == fits.loc["ml", "estimate:rate"].tolist()
    assert (tmp_path / "out/figures/01-rows.png").exists()
