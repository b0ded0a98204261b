import hashlib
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
    with Path("out/workbench.sha256").open("a") as ledger:
        ledger.write(f"\n{hashlib.sha256(b'mine').hexdigest()}  fits/../../outside.txt")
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
    "name", ["manifest.json", "summary.csv", "curves/000-0005-0-000000.parquet"]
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
    write("out/fits/000-0005-0-000000.parquet", "cut short")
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


def damage_inside(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 4 : len(content) // 4 + 64] = bytes(range(64))
    path.write_bytes(content)


@pytest.mark.parametrize("part", ["fits", "curves"])
def test_damage_inside_a_file_is_noticed_and_only_its_task_is_run_again(part):
    changes = {"sweep": {"seed": [1, 2]}, "replicates": 100}
    before = contents(study(**changes).path)
    hurt, spared = sorted(Path("out", part).iterdir())
    damage_inside(hurt)
    written = spared.stat().st_mtime_ns
    with pytest.raises(InputError, match=f"damaged: {part}/{hurt.name}"):
        Folder("out").table(f"{part}/{hurt.name}")
    study(**changes)
    for path in (hurt, Path("out/summary.csv")):
        assert path.read_bytes() == before[path]
    assert spared.stat().st_mtime_ns == written


def test_a_damaged_trace_is_sampled_again_and_a_removed_one_is_not():
    write("mine.py", "def f(x, prior, c, d, rng):\n    return {'p': rng.beta(2, 3, (c, d))}\n")
    changes = {"kind": "samplers", "samplers": ["mine.py:f"], "methods": None, "replicates": 1}
    changes |= {"model": {"family": "beta-bernoulli"}, "truth": {"p": 0.3}}
    draws = study(**changes).trace(5)["posterior"]["p"]
    removed, hurt = sorted(Path("out/traces").iterdir())
    removed.unlink()
    damage_inside(hurt)
    with pytest.raises(InputError, match="damaged"):
        workbench.load("out").trace(5)
    assert study(**changes).trace(5)["posterior"]["p"].equals(draws)
    assert not removed.exists()


def test_the_checksums_are_one_true_line_for_each_file():
    study()
    lines = Path("out/workbench.sha256").read_text().splitlines()
    assert sorted(lines) == sorted(
        f"{hashlib.sha256(content).hexdigest()}  {path.relative_to('out')}"
        for path, content in contents("out").items()
        if path.name not in (".lock", "workbench.sha256")
    )


def test_damage_to_the_checksums_blesses_no_damaged_task():
    summary = (study(replicates=2000).path / "summary.csv").read_bytes()
    damage_inside(Path("out/fits/000-0005-0-000000.parquet"))
    write("out/workbench.sha256", bytes(300))
    assert (study(replicates=2000).path / "summary.csv").read_bytes() == summary
