import math
import re
import shutil
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path

import pytest
from scipy import stats
from support import config, exact, study, write

import workbench
from workbench.commands.inputs.catalogue import shipped_experiments

HOSTILE = [
    "<script>alert(1)</script><injected>\" onfocus='' onfocus=\"",
    "$\\frac{$ 5",
    "[bold]x[/oops]\x1b[31m",
    "../../up",
    "=cmd()",
]


@pytest.mark.parametrize("width", [1280, 375])
def test_the_page_works_offline_at_any_width(browser_page, width):
    page = browser_page
    report = workbench.report(study(sizes=[5, 20, 2000]).path)
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(Path(shutil.copy(report, "alone.html")).absolute().as_uri())
    assert "agree from n = 2,000" in page.locator("#verdict").inner_text()
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate(
        "document.images.length > 5 && [...document.images].every(i => i.naturalWidth)"
    )
    curve = page.locator("[data-frame]:visible path.bayes").first
    wide = curve.bounding_box()["width"]
    page.locator("input[type=range]").fill("2")
    assert page.locator("output").inner_text() == "n = 2,000"
    assert curve.bounding_box()["width"] < wide / 5


@pytest.fixture
def hostile_pages():
    model = {"family": "dirichlet-multinomial", "priors": dict.fromkeys(HOSTILE[:2], "uniform")}
    table = config(
        model=model,
        truth={"p": dict.fromkeys(HOSTILE, 0.2)},
        methods=None,
        replicates=2,
        title=HOSTILE[0],
    )
    workbench.run(table, "runs/study", jobs=1)
    counts = {label: {HOSTILE[0]: 3, HOSTILE[1]: at} for at, label in enumerate(HOSTILE[1:4])}
    result = exact(None, "beta-bernoulli", counts=counts, out="runs/fit")
    assert "[bold]x[/oops]\\x1b[31m" in repr(result)
    assert "<script>" not in result._repr_html_()
    return [Path("runs/study/report.html"), Path("runs/fit/report.html"), workbench.report("runs")]


class Parsed(HTMLParser):
    """A page's text apart from its code, and the names of its tags and attributes."""

    def __init__(self, path):
        super().__init__()
        self.text, self.code, self.names = "", "", set()
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.names |= {tag, *(name for name, _ in attributes)}

    def handle_data(self, data):
        if self.cdata_elem == "script":
            self.code += data
        else:
            self.text += data


def test_labels_stay_text_in_a_browser(browser_page, hostile_pages):
    for path in hostile_pages:
        browser_page.goto(path.absolute().as_uri())
        assert HOSTILE[0] in browser_page.locator("main").inner_text()


def test_labels_stay_text(hostile_pages):
    assert len(workbench.diagnose("runs/study", 5).plots) == 4
    for parsed in map(Parsed, hostile_pages):
        assert HOSTILE[0] in parsed.text
        assert "alert" not in parsed.code
        assert not {"injected", "onfocus"} & parsed.names
    assert all(re.fullmatch(r"[\w.-]+", path.name) for path in Path("runs").rglob("*"))
    assert [path.name for path in Path().iterdir()] == ["runs"]


@pytest.mark.parametrize(
    ("format", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")]
)
def test_figure_formats(format, start):
    workbench.report(study(figures=[{"view": "curve", "measure": "kl"}]).path, format)
    assert Path(f"out/figures/01-kl.{format}").read_bytes().startswith(start)


def test_a_report_needs_no_family_and_no_sampler():
    study(methods=None, replicates=2)
    script = (
        "import sys, workbench; workbench.report('out'); print([m for m in sys.modules if "
        "m.startswith(('pymc', 'nutpie', 'workbench.models'))])"
    )
    assert (
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
        == "[]\n"
    )


def test_a_fits_report(cli):
    ran = cli(
        "fit",
        write("x.csv", "x\n1\n2\n4\n8\n"),
        "--model",
        "gaussian",
        "--methods",
        "ml,bayes",
        "--out",
        "out",
    )
    assert ran.out.endswith("Report: out/report.html\n")
    assert sorted(path.stem for path in Path("out/figures").iterdir()) == [
        "01-predictive",
        "02-ppc",
        "03-posterior",
        "04-profile",
    ]
    assert (
        "workbench fit x.csv --model gaussian --methods ml,bayes --out out"
        in Path("out/report.html").read_text()
    )


def test_the_profile_is_the_likelihood_ratio():
    line = exact([1.0, 2, 4, 8]).plot("profile").axes[0].lines[0]
    x, y = line.get_data()
    assert y == pytest.approx([-2 * math.log(1 + (m - 3.75) ** 2 / 7.1875) for m in x])


@pytest.mark.parametrize("data", [[5.0], [5.0, 5.0], [1.0, 2.0], [1e9 + 1, 1e9 + 2, 1e9 + 4]])
def test_awkward_fits_still_get_a_report(data):
    workbench.fit(data, "gaussian", out="out")
    assert "<img" in Path("out/report.html").read_text()


@pytest.mark.parametrize(
    "changes",
    [
        {"sizes": [1], "replicates": 1},
        {"sizes": [0, 1], "model": {"family": "gaussian"}, "methods": None},
        {"methods": ["bayes"]},
        {"methods": ["mcmc"], "replicates": 2},
        {"model": {"family": "beta-bernoulli", "prior": "jeffreys"}, "truth": {"p": 0}},
        {"model": {"family": "dirichlet-multinomial"}, "truth": {"p": [0.02] * 50}},
        {"truth": None, "data": {"values": list(range(40))}},
        {"figures": [{"view": "plane"}]},
    ],
    ids=str,
)
def test_awkward_studies_still_get_a_report(changes):
    assert "How to reproduce" in workbench.report(study(**changes).path).read_text()


def test_the_index_lists_a_broken_run_and_spares_a_users_page():
    study("runs/good")
    write(study("runs/bad").path / "manifest.json", "{")
    index = workbench.report("runs").read_text()
    assert "good/report.html" in index
    assert "damaged" in index
    write("runs/index.html", "mine")
    with pytest.raises(workbench.InputError, match="not be replaced"):
        workbench.report("runs")


@pytest.mark.parametrize("name", shipped_experiments())
def test_shipped_experiments_run(name):
    lighter = {"samplers": ["nutpie"]} if name == "samplers" else {}
    results = workbench.run(name, jobs=1, set={"replicates": 2, "mcmc.draws": 250} | lighter)
    assert list(results.path.glob("figures/*.png"))
    assert results.verdict


def test_each_priors_posterior_is_drawn():
    priors = ["uniform", {"alpha": 20, "beta": 20}]
    result = workbench.fit(
        counts={1: 7, 0: 3}, model="beta-bernoulli", prior=priors, methods="bayes"
    )
    figure = result.plot("priors")
    assert "is 0.54 to 0.667" in figure.get_suptitle()
    shapes = [(8, 4), (1, 1), (27, 23), (20, 20)]
    for line, shape in zip(figure.axes[0].lines, shapes, strict=False):
        assert line.get_ydata() == pytest.approx(stats.beta(*shape).pdf(line.get_xdata()))
