"""Other words, figures and styles for a stored run."""

import re
import shlex
import shutil
from html import unescape
from pathlib import Path

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
import tomli_w
from matplotlib.figure import Figure
from PIL import Image
from support import ROOT, config, exact, rows, study, write

import workbench
from workbench import InputError
from workbench.commands.inputs.catalogue import read_config, shipped_experiments
from workbench.studies.experiment import KINDS
from workbench.studies.shown import with_figures_at_its_sizes

KL = {"view": "curve", "measure": "kl"}


def page(folder="out"):
    return unescape(Path(folder, "report.html").read_text())


def figure_files():
    return sorted(path.name for path in Path("out/figures").iterdir())


def test_an_edited_config_gives_the_report_its_words_and_figures(cli):
    workbench.report(study(figures=[KL]).path)
    added = '\n[[figures]]\nview = "curve"\nmeasure = "ks_to_truth"\ncaption = "My caption"\n'
    edited = 'title = "My title"\n' + Path("out/config.toml").read_text() + added
    write("out/config.toml", edited.replace('"kl"', '"tv_to_bayes"'))
    assert cli("report", "out").err == ""
    assert "<h1>My title</h1>" in page()
    assert "My caption" in page()
    assert figure_files() == ["01-tv-to-bayes.png", "02-ks-to-truth.png"]
    fresh = study("fresh", figures=[KL | {"measure": "ks_to_truth"}])
    assert Path("out/summary.csv").read_bytes() == (fresh.path / "summary.csv").read_bytes()


def test_more_replicates_in_an_edited_config_are_pointed_out_and_then_run(cli):
    stored = study(figures=[KL]).path / "config.toml"
    write(stored, stored.read_text().replace("replicates = 10", "replicates = 12"))
    note = cli("report", "out").err
    assert "replicates" in note
    assert cli(*shlex.split(note.partition("run: workbench")[2]), "--no-report").status == 0
    assert set(workbench.load("out").summary["count"]) == {12}


def test_a_folder_is_extended_by_its_name(cli):
    study()
    assert cli("run", "out", "--set", "sizes=5,20,50", "--no-report").status == 0
    assert rows(workbench.load("out"), "ml", "kl").index.tolist() == [5, 20, 50]
    assert read_config(Path("out/config.toml"))["sizes"] == [5, 20, 50]


def test_another_config_leaves_the_folders_own_as_it_is(cli):
    before = (study(title="Own", figures=[KL]).path / "config.toml").read_text()
    write("talk.toml", 'title = "Talk"\n[[figures]]\nview = "plane"\nsizes = [20]\n')
    assert cli("report", "out", "--config", "talk.toml").status == 0
    assert ("<h1>Talk</h1>" in page(), figure_files()) == (True, ["01-plane.png"])
    workbench.report("out")
    assert ("<h1>Own</h1>" in page(), figure_files()) == (True, ["01-kl.png"])
    assert Path("out/config.toml").read_text() == before


@pytest.mark.parametrize(
    ("given", "says"),
    [
        ({"config": {"titel": "x"}}, "title"),
        ({"config": {"figures": [KL | {"measure": "k1"}]}}, "k1"),
        ({"config": {"figures": [KL | {"sizes": [7]}]}}, "size"),
        ({"config": {"figures": [{"view": "em"}]}}, "needs"),
        ({"style": "poster"}, "slide"),
        ({"width": float("nan")}, "inches"),
    ],
)
def test_a_bad_request_changes_nothing(given, says):
    before = {path: path.read_bytes() for path in study().path.rglob("*.*")}
    with pytest.raises(InputError, match=says):
        workbench.report("out", **given)
    assert {path: path.read_bytes() for path in Path("out").rglob("*.*")} == before


def test_your_own_family_runs_for_a_new_figure_only_when_named():
    source = "from workbench.models.gaussian import Gaussian\nopen('ran', 'w').close()\n"
    write("mine.py", source + "class Mine(Gaussian): pass\n")
    results = study(model={"family": "mine.py:Mine"})
    Path("ran").unlink()
    assert results.plot(KL | {"title": "Stored"}).get_suptitle() == "Stored"
    with pytest.raises(InputError, match="--model"):
        results.plot("plane")
    assert not Path("ran").exists()
    assert results.plot("plane", model="mine.py:Mine").axes


def test_an_earlier_releases_folder_takes_new_words():
    shutil.copytree(ROOT / "tests/fixtures/release-0.2.0/study", "out")
    workbench.report("out", config={"title": "New", "figures": [KL | {"title": "Loss"}]})
    assert "<h1>New</h1>" in page()
    with pytest.raises(InputError, match="--overwrite"):
        workbench.report("out", config={"figures": [{"view": "steps"}]})


def test_a_width_is_exact_and_fonts_are_embedded_as_truetype(cli):
    results = study(figures=[KL])
    cli("report", "out", "--style", "print", "--width", "3.4")
    assert Image.open("out/figures/01-kl.png").width == 3.4 * 300
    cli("report", "out", "--style", "slide", "--format", "pdf")
    results.plot().savefig("own.pdf")
    for path in ("out/figures/01-kl.pdf", "own.pdf"):
        content = Path(path).read_bytes()
        assert b"/FontFile2" in content
        assert b"/Type3" not in content
    assert b"/MediaBox [ 0 0 864 " in Path("out/figures/01-kl.pdf").read_bytes()


def test_styles_and_the_users_rcparams_set_the_lettering():
    results = study(figures=[KL])

    def lettering(**look):
        label = results.plot(**look).axes[0].xaxis.label
        return label.get_fontsize(), label.get_fontfamily()[0]

    assert lettering(style="print")[0] < lettering()[0] < lettering(style="slide")[0]
    with mpl.rc_context({"font.size": 14, "font.family": "serif"}):
        assert lettering() == lettering(width=3) == (14, "serif")
    assert mpl.rcParams["pdf.fonttype"] == mpl.rcParamsDefault["pdf.fonttype"]


def test_a_plot_goes_into_the_users_axes_and_touches_no_others():
    results, figure = study(), Figure((9, 6))
    one, several, untouched = figure.subplots(3)
    untouched.plot([0, 1], label="mine")
    assert results.plot("kl", ax=one) is figure
    exact([1.0, 2, 4, 8]).plot("posterior", ax=several)
    assert one.lines
    assert several.lines
    assert "mine" not in [text.get_text() for text in one.get_legend().get_texts()]
    assert (len(untouched.lines), figure.legends, figure.get_suptitle()) == (1, [], "")
    assert figure.get_size_inches().tolist() == [9, 6]
    with pytest.raises(InputError, match="1 panel"):
        results.plot("kl", ax=[one, untouched])
    left, right = Figure().subfigures(1, 2)
    assert results.plot("posterior", figure=left) is left
    assert (len(left.axes) > 1, right.axes) == (True, [])


def test_a_table_gives_each_mean_to_its_errors_precision():
    results = study(replicates=400)
    table, summary = results.table("estimate"), rows(results, "ml", "estimate", "mean")
    mean, error = table.loc[("mean", 20), "ML"].split(" ± ")
    assert re.fullmatch(r"\d\.\d{3}", mean)
    assert float(mean) == pytest.approx(summary["mean"][20], abs=5e-4)
    assert float(error) == pytest.approx(2 / np.sqrt(20 * 400), rel=0.15)
    assert f"{mean} ± {error}" in table.to_latex()
    with pytest.raises(InputError, match="kl"):
        results.table("k1")
    numbers = results.table("ks_to_truth", numbers=True)["Bayes", "mcse"]
    assert numbers.tolist() == rows(results, "bayes", "ks_to_truth")["mcse"].tolist()


def test_every_shipped_experiments_figures_follow_other_sizes():
    for path in shipped_experiments().values():
        table = read_config(path) | {"sizes": [45, 90]}
        moved = with_figures_at_its_sizes(
            KINDS[table.get("kind", "convergence")].config_type.read(table)
        )
        run = {45, 90} | {n for model in moved.model_tables.values() for n in model.sizes or ()}
        assert {n for figure in moved.figures for n in figure.sizes} <= run


def test_a_moved_figure_loses_what_it_said_of_other_sizes():
    figures = [{"view": "posterior", "sizes": [20], "title": "At n = 20"}]
    results = workbench.run(config(figures=figures), "out", set={"sizes": [4, 30]}, report=False)
    assert results.manifest.settings["figures"] == [{"view": "posterior", "sizes": [30]}]


@pytest.mark.parametrize("way", ["argument", "values", "file"])
def test_a_study_takes_a_dataframe_and_its_folder_can_be_run_again(way):
    frame = pd.DataFrame({"x": np.random.default_rng(0).normal(size=40), "name": "private"})
    frame.to_parquet("x.parquet")
    expected = study("file", truth=None, data={"file": "x.parquet", "column": "x"}).summary
    table = config(truth=None, data={"column": "x"} | ({} if way == "argument" else {way: frame}))
    given = frame if way == "argument" else None
    assert workbench.run(table, "out", data=given, report=False).summary.equals(expected)
    assert list(pd.read_parquet("out/data.parquet")) == ["x"]
    moved = Path("out").rename("moved")
    assert workbench.run(moved, set={"replicates": 11}, report=False).plot("plane").axes
    assert workbench.run(moved, "again", set={"replicates": 10}, report=False).summary.equals(
        expected
    )


def test_the_page_gives_the_typed_command_and_no_path_of_this_machine(cli, monkeypatch):
    data = write("my data.csv", "x\n" + "".join(f"{i % 7}.5\n" for i in range(30))).absolute()
    table = config(truth=None, data={"file": str(data)}, figures=[KL | {"measure": "log_loss"}])
    mine = write("mine.toml", tomli_w.dumps(table)).absolute()
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    cli("run", mine, "--set", "seed=2", "--out", Path("run").absolute())
    cli("fit", data, "--model", "gaussian", "--methods", "ml", "--out", "fit")
    assert "workbench run mine.toml --set seed=2 --out run" in page("run")
    assert "workbench fit 'my data.csv' --model gaussian --methods ml --out fit" in page("fit")
    assert str(data.parent) not in page("run") + page("fit")


def test_the_index_names_cases_and_finds_runs_further_down():
    priors = {"flat": "flat", "wrong": {"mean": 0, "kappa": 20, "alpha": 10, "beta": 10}}
    study("runs/week 1/priors", model={"family": "gaussian", "priors": priors}, figures=[KL])
    index = workbench.report("runs").read_text()
    assert 'href="week%201/priors/report.html"' in index
    assert re.findall("<b>(.*?):</b>", index) == ["flat prior", "wrong prior"]


def test_the_report_shows_the_worst_fit_and_its_commands_work(cli):
    write(
        "mine.py",
        "def right(x, prior, c, d, rng):\n"
        "    return {'p': rng.beta(1 + x.sum(), 1 + len(x) - x.sum(), (c, d))}\n"
        "def drifting(x, prior, c, d, rng):\n"
        "    p = right(x, prior, c, d, rng)['p']\n"
        "    p.sort(axis=1)\n"
        "    return {'p': p}\n",
    )
    models = {"a coin": {"family": "beta-bernoulli"}, "other": {"family": "beta-bernoulli"}}
    changes = {"kind": "samplers", "samplers": ["mine.py:right", "mine.py:drifting"], "sizes": [9]}
    changes |= {"model": None, "models": models, "truth": {"p": 0.3}, "methods": None}
    results = study("my run", **changes, replicates=2, figures=[KL | {"measure": "r_hat"}])
    workbench.report("my run")
    worst = workbench.diagnose("my run").fits.iloc[0]
    text = page("my run").partition("Sampler health")[2].partition('id="tables"')[0]
    assert worst.r_hat == results.fits()["r_hat:p"].max()
    assert (
        f"The worst fit: mine.drifting, {worst.model}, n = 9, replicate {worst.replicate}" in text
    )
    assert "It did not converge" in text
    assert (text.count("<img"), "ess_bulk" in text) == (2, True)
    commands = re.findall("workbench (diagnose [^<]*)", text)
    assert all(command in cli("diagnose", "my run").out for command in commands)
    ran = cli(*shlex.split(commands[0]))
    assert ran.status == 0
    assert f"{worst.r_hat:.4g}" in ran.out
    assert f"{worst.r_hat:.4g}" in text
