"""No command replaces a file that is not the workbench's unless told to, or an input ever."""

import os
import shutil
from pathlib import Path

import pytest
import tomli_w
from support import config, exact, study, write

import workbench
from workbench import InputError

ONE_FIGURE = [{"view": "curve", "measure": "kl"}]
ROWS = "x,kind\n" + "".join(f"{i % 7 + 9 * (i % 2)}.5,{'ab'[i % 2]}\n" for i in range(20))
FAMILY = (
    "from workbench.models.gaussian import Gaussian\nimport part\nclass Mine(Gaussian):\n    pass\n"
)


@pytest.fixture
def quick_reports(monkeypatch):
    monkeypatch.setattr(
        "workbench.reporting.study_contents.StudyContents.drawings", lambda self: []
    )


@pytest.mark.parametrize("name", ["report.html", "figures/01-kl.png"])
def test_report_spares_a_users_page_or_figure_unless_told(cli, name):
    study(figures=ONE_FIGURE)
    Path("out/figures").mkdir()
    for complaint in ("did not write", "has changed"):
        mine = write(f"out/{name}", "mine")
        ran = cli("report", "out")
        assert (ran.status, mine.read_text()) == (2, "mine")
        assert complaint in ran.err
        assert "--overwrite" in ran.err
        assert cli("report", "out", "--overwrite").status == 0
        assert mine.read_bytes() != b"mine"


@pytest.mark.parametrize("name", ["report.html", "summary.csv", "config.toml"])
def test_running_again_spares_an_edited_file(quick_reports, name):
    workbench.run(config(), "out", jobs=1)
    mine = write(f"out/{name}", "mine")
    with pytest.raises(InputError, match=f"{name} has changed"):
        workbench.run(config(), "out", jobs=1)
    assert mine.read_text() == "mine"
    mine.unlink()
    fits = Path("out/fits/000-0005-0-000000.parquet").stat().st_mtime_ns
    workbench.run(config(), "out", jobs=1)
    assert mine.exists()
    assert Path("out/fits/000-0005-0-000000.parquet").stat().st_mtime_ns == fits


def test_saving_a_fit_again_spares_an_edited_report(quick_reports):
    result = exact([1.0, 2, 4], out="out")
    result.save("out")
    mine = write("out/report.html", "mine")
    with pytest.raises(InputError, match="has changed"):
        result.save("out")
    assert mine.read_text() == "mine"
    assert result.save("out", overwrite=True).read_text() != "mine"


def test_a_users_figures_folder_is_no_obstacle():
    Path("out/figures").mkdir(parents=True)
    mine = write("out/figures/mine.png", "mine")
    study()
    workbench.run(config(seed=2), "out", jobs=1, report=False, overwrite=True)
    assert mine.read_text() == "mine"


def test_an_edited_index_is_spared_unless_told(quick_reports):
    study("runs/one")
    workbench.report("runs")
    page = workbench.report("runs")
    page.write_text(page.read_text().replace("</main>", "my notes</main>"))
    with pytest.raises(InputError, match="--overwrite"):
        workbench.report("runs")
    assert "my notes" in page.read_text()
    assert "my notes" not in workbench.report("runs", overwrite=True).read_text()


def test_a_config_in_its_own_folder_keeps_its_comments(cli, quick_reports):
    Path("d").mkdir()
    command = "run", "d/config.toml", "--out", "d", "--jobs", "1"
    for seed, more in [(1, []), (1, []), (2, ["--overwrite"])]:
        mine = write("d/config.toml", text := "# why\n" + tomli_w.dumps(config(seed=seed)))
        assert cli(*command, *more).status == 0
        assert mine.read_text() == text
    assert Path("d/summary.csv").read_bytes() == (study(seed=2).path / "summary.csv").read_bytes()
    assert "one of the inputs" in cli(*command, "--set", "seed=3", "--overwrite").err
    assert mine.read_text() == text
    assert workbench.load("d").manifest.finished


def test_comments_added_to_a_stored_config_outlive_a_resume():
    stored = study().path / "config.toml"
    write(stored, text := "# why\n" + stored.read_text())
    study()
    assert stored.read_text() == text


@pytest.mark.parametrize(
    "command",
    [
        "fit {} --column x --model gaussian-mixture --methods ml --hidden",
        "classify {} --label kind --model gaussian --predictions",
        "classify other.csv --test {} --label kind --model gaussian --predictions",
    ],
)
@pytest.mark.parametrize(
    ("read", "written"),
    [
        ("~/w.csv", "w.csv"),
        ("w.csv", "~/w.csv"),
        ("hard.csv", "w.csv"),
        ("w.csv", "soft.csv"),
        ("-", "w.csv"),
    ],
)
def test_an_input_is_never_replaced_under_any_name(cli, monkeypatch, command, read, written):
    monkeypatch.setenv("HOME", str(Path.cwd()))
    data = write("w.csv", ROWS)
    write("other.csv", ROWS)
    os.link("w.csv", "hard.csv")
    Path("soft.csv").symlink_to("w.csv")
    with data.open() as redirected:
        monkeypatch.setattr("sys.stdin", redirected)
        ran = cli(*command.format(read).split(), written, "--overwrite")
    assert (ran.status, data.read_text()) == (2, ROWS)
    assert "one of the inputs" in ran.err


@pytest.mark.parametrize("name", ["mine.py", "part.py"])
def test_a_familys_source_is_an_input(monkeypatch, name):
    monkeypatch.syspath_prepend(Path.cwd())
    write("mine.py", FAMILY)
    write("part.py", "")
    with pytest.raises(InputError, match="one of the inputs"):
        workbench.classify(
            write("w.csv", ROWS), "kind", "mine.py:Mine", predictions=name, overwrite=True
        )


def test_overwrite_never_removes_an_input_inside_the_folder():
    summary = study().path / "summary.csv"
    before = summary.read_bytes()
    chosen = {"column": "mean", "where": {"measure": "estimate"}}
    table = config(truth=None, data={"file": str(summary)} | chosen, sizes=[3])
    for attempt in (
        lambda: exact(summary, out="out", overwrite=True, **chosen),
        lambda: exact(summary, **chosen).save("out", overwrite=True),
        lambda: workbench.gof(
            summary, "gaussian", resamples=99, out="out", overwrite=True, **chosen
        ),
        lambda: workbench.run(table, "out", overwrite=True),
    ):
        with pytest.raises(InputError, match="one of the inputs"):
            attempt()
    assert summary.read_bytes() == before
    assert workbench.load("out").verdict


def test_two_outputs_of_one_command_never_share_a_name():
    Path("out").mkdir()
    with pytest.raises(InputError, match="needs the name"):
        workbench.classify(
            write("w.csv", ROWS), "kind", "gaussian", predictions="out/fit.json", out="out"
        )


@pytest.mark.parametrize("lost", [".*", "*.sha256"])
def test_a_copy_without_its_bookkeeping_is_still_the_workbenchs(quick_reports, lost):
    workbench.run(config(), "out", jobs=1)
    for name in ("resumed", "replaced"):
        shutil.copytree("out", name, ignore=shutil.ignore_patterns(lost))
    workbench.run(config(), "resumed", jobs=1)
    assert Path("resumed/summary.csv").read_bytes() == Path("out/summary.csv").read_bytes()
    workbench.run(config(seed=2), "replaced", jobs=1, overwrite=True)
    assert Path("replaced/summary.csv").read_bytes() != Path("out/summary.csv").read_bytes()
