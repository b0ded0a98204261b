"""Folders as releases without checksums wrote them."""

import shutil
from pathlib import Path

import pytest
from support import ROOT, config, rows, write

import workbench
from workbench import InputError

FIXTURES = ROOT / "tests/fixtures"
with_and_without_dotfiles = pytest.mark.parametrize("lost", ["nothing", ".*"])


def copied(fixture, lost):
    return Path(shutil.copytree(FIXTURES / fixture, "old", ignore=shutil.ignore_patterns(lost)))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()}


@with_and_without_dotfiles
def test_a_finished_folder_opens_and_its_report_is_rebuilt(lost):
    old = copied("release-0.2.0/study", lost)
    summary = (old / "summary.csv").read_bytes()
    assert "<img" in workbench.report(old).read_text()
    assert rows(workbench.load(old), "bayes", "sd", "p")["count"].tolist() == [3, 3]
    assert (old / "summary.csv").read_bytes() == summary


@with_and_without_dotfiles
@pytest.mark.parametrize("fixture", ["release-0.2.0/study", "format-1/study", "format-1/fit"])
def test_it_is_replaced_only_when_told_and_then_wholly(fixture, lost):
    before = contents(old := copied(fixture, lost))
    with pytest.raises(InputError, match="holds results from another.*--overwrite"):
        workbench.run(config(), old, jobs=1, report=False)
    assert contents(old) == before
    workbench.run(config(), old, jobs=1, report=False, overwrite=True)
    fresh = workbench.run(config(), "fresh", jobs=1, report=False).path
    assert {path.relative_to(old) for path in old.rglob("*")} == {
        path.relative_to(fresh) for path in fresh.rglob("*")
    }


@with_and_without_dotfiles
@pytest.mark.parametrize("name", ["report.html", "figures/01-kl.png"])
def test_a_users_page_or_figure_in_it_is_spared(name, lost):
    mine = write(copied("release-0.2.0/study", lost) / name, "mine, from Matplotlib")
    with pytest.raises(InputError, match="left as it is"):
        workbench.report("old")
    assert mine.read_text() == "mine, from Matplotlib"


@pytest.mark.parametrize(
    ("name", "says"),
    [
        ("groups", "0.375"),
        ("mixture", "mixture"),
        ("line", "polynomial"),
        ("density", "parzen"),
        ("gof", "gaussian"),
        ("classify", "versicolor"),
    ],
)
def test_every_commands_folder_opens_and_is_drawn(name, says):
    old = copied(f"release-0.2.0/{name}", ".*")
    assert says in repr(workbench.load(old)).lower()
    assert "<img" in workbench.report(old).read_text()
