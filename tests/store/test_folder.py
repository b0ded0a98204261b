import json
import shutil
from pathlib import Path

import pytest
from support import ROOT, rows, study, write

import workbench
from workbench import InputError
from workbench.store.folder import Folder


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_another_config_is_never_mixed_in():
    before = contents(study().path)
    with pytest.raises(InputError, match="another config.*--overwrite"):
        study(seed=2)
    assert contents("out") == before


def test_another_data_file_is_never_mixed_in():
    changes = {"truth": None, "data": {"file": "x.csv"}, "sizes": [3]}
    write("x.csv", "x\n1\n2\n4\n8\n9\n")
    study(**changes)
    write("x.csv", "x\n1\n2\n4\n8\n7\n")
    with pytest.raises(InputError, match="another data file"):
        study(**changes)


def test_overwrite_removes_only_what_the_workbench_wrote():
    workbench.report(study().path)
    mine = [
        write("out/notes.txt", "mine"),
        write("out/figures/mine.png", "mine"),
        write("outside.txt", "mine"),
    ]
    with Path("out/.written").open("a") as ledger:
        ledger.write("\nfits/../../outside.txt\nnotes.txt")
    workbench.run("estimator-variance", "out", overwrite=True, report=False)
    assert [path.read_text() for path in mine] == ["mine"] * 3
    assert [path.name for path in Path("out/figures").iterdir()] == ["mine.png"]
    assert not Path("out/report.html").exists()


def test_a_users_own_files_are_never_replaced():
    Path("out").mkdir()
    write("out/summary.csv", "mine")
    with pytest.raises(InputError, match="did not write"):
        workbench.run("estimator-variance", "out", overwrite=True)
    assert Path("out/summary.csv").read_text() == "mine"


def test_a_folder_in_use_is_refused():
    with Folder("out").locked(), pytest.raises(InputError, match="in use"):
        study()


@pytest.mark.parametrize(
    "name", ["manifest.json", "summary.csv", "curves/000-0000-0-000000.parquet"]
)
@pytest.mark.parametrize(
    "damage", [lambda content: b"\xff" * 9, lambda content: content[: len(content) // 2]]
)
def test_a_damaged_folder_gets_a_message(cli, name, damage):
    path = study().path / name
    path.write_bytes(damage(path.read_bytes()))
    ran = cli("report", "out")
    assert ran.status == 2
    assert "damaged" in ran.err


def test_running_again_mends_a_damaged_task():
    summary = (study().path / "summary.csv").read_bytes()
    write("out/fits/000-0000-0-000000.parquet", "cut short")
    assert (study().path / "summary.csv").read_bytes() == summary


def test_a_newer_format_asks_for_an_upgrade():
    path = study().path / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 99}))
    with pytest.raises(InputError, match="Upgrade"):
        workbench.load("out")


def test_format_1_still_opens_whole():
    shutil.copytree(ROOT / "tests/fixtures/format-1", "old")
    results = workbench.load("old/study")
    assert rows(results, "bayes", "sd", "p")["count"].tolist() == [3, 3]
    fits = results.fits().query("method == 'mcmc' and replicate == 0 and n == 20")
    assert float(results.trace(20)["posterior"]["p"].mean()) == pytest.approx(
        fits["estimate:p"].item()
    )
    assert len(workbench.diagnose("old/study").fits) == 6
    assert "3 successes in 5 trials" in repr(workbench.load("old/fit"))
    for folder in ("old/study", "old/fit"):
        assert "<img" in workbench.report(folder).read_text()
