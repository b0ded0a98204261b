"""Stored results are never served for code that has changed."""

import importlib
import shutil
import sys
from pathlib import Path

import pytest
from support import study, write

import workbench
from workbench import InputError
from workbench.commands.inputs.source_code import imported_files, source_of_class
from workbench.models.gaussian_mixture import GaussianMixture

FAMILY = """
from workbench.models.beta_bernoulli import BetaBernoulli
{top}

class Mine(BetaBernoulli):
    def log_evidence(self, prior, data):
        {inside}
        return 0 * data.n + shift()
"""
SHIFT = "from .deep import VALUE\n\ndef shift():\n    return VALUE\n"


@pytest.fixture(autouse=True)
def own_package(monkeypatch, in_empty_folder):
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    Path("parts").mkdir()
    write("parts/__init__.py", "")
    write("parts/near.py", SHIFT)
    write("parts/deep.py", "VALUE = 1.0\n")
    yield
    for name in ("parts", "parts.near", "parts.deep", "mine"):
        sys.modules.pop(name, None)


def run(family, out="out"):
    return study(out, model={"family": family}, truth={"p": 0.3})


@pytest.mark.parametrize(
    ("top", "inside"),
    [
        ("from parts.near import shift", ""),
        ("", "from parts.near import shift"),
        ("import importlib; shift = importlib.import_module('parts.near').shift", ""),
    ],
)
def test_a_change_in_any_imported_module_is_a_change_of_the_family(top, inside):
    write("mine.py", FAMILY.format(top=top, inside=inside))
    run("mine.py:Mine")
    run("mine.py:Mine")
    write("parts/deep.py", "VALUE = 2.0\n")
    with pytest.raises(InputError, match="model's source"):
        run("mine.py:Mine")


def test_a_relative_import_inside_a_function_counts():
    write("parts/near.py", "def shift():\n    from .deep import VALUE\n    return VALUE\n")
    write("mine.py", FAMILY.format(top="from parts.near import shift", inside=""))
    run("mine.py:Mine")
    write("parts/deep.py", "VALUE = 2.0\n")
    with pytest.raises(InputError, match="model's source"):
        run("mine.py:Mine")


def test_the_changed_module_is_the_one_that_runs_next():
    write("mine.py", FAMILY.format(top="from parts.near import shift", inside=""))
    for value in (1.0, 2.0):
        write("parts/deep.py", f"VALUE = {value}\n")
        result = workbench.fit([0, 1], "mine.py:Mine", methods="bayes")
        assert result.bayes.log_evidence == value


def test_a_moved_project_is_the_same_family(monkeypatch, tmp_path_factory):
    write("mine.py", FAMILY.format(top="from parts.near import shift", inside=""))
    before = run("mine.py:Mine").manifest.fingerprint
    monkeypatch.chdir(shutil.copytree(".", tmp_path_factory.mktemp("moved") / "project"))
    monkeypatch.syspath_prepend(Path.cwd())
    assert run("mine.py:Mine").manifest.fingerprint == before


def test_an_imported_class_is_refused_until_its_changed_module_is_reloaded():
    write("mine.py", FAMILY.format(top="from parts.near import shift", inside=""))
    family = importlib.import_module("mine").Mine
    run(family)
    write("parts/deep.py", "VALUE = 2.0\n")
    with pytest.raises(InputError, match="deep.py has changed since Python imported it"):
        run(family, "other")
    importlib.reload(sys.modules["parts.deep"])
    with pytest.raises(InputError, match="another version of the model's source"):
        run(family)


def test_a_notebooks_class_counts_with_the_functions_and_constants_that_it_uses():
    def defined(value, scale):
        cells = {"__name__": "__main__"}
        top = f"VALUE = {value}\ndef shift():\n    return sum(VALUE * {scale} for _ in 'a')"
        exec(FAMILY.format(top=top, inside=""), cells)
        return cells["Mine"]

    run(defined(1, 1))
    run(defined(1, 1))
    for changed in (defined(2, 1), defined(1, 2)):
        with pytest.raises(InputError, match="model's source"):
            run(changed)


def test_a_shipped_family_counts_with_its_shared_parts_and_no_library():
    source = source_of_class(GaussianMixture)
    modules = set(imported_files(source.files, source.packages).values())
    assert any(name.startswith("workbench.models._") for name in modules)
    assert all(name.startswith(("workbench.models", "workbench.core")) for name in modules)
