"""The manual's examples run as written."""

import pkgutil
import re
import shlex
import shutil
import tomllib
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from support import ROOT, write
from typer.main import get_command

import workbench
from workbench.cli.main import app
from workbench.measures.trial import McmcTable
from workbench.studies import config
from workbench.studies.classification.config import ClassifierTable, ExamplesTable
from workbench.studies.experiment import KINDS
from workbench.views.view import FigureTable

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, cli):
    text, names = page.read_text(), {}
    for target in re.findall(r"\]\(([^)#:]+)[)#]", text):
        assert (page.parent / target).exists(), target
    shutil.copytree(ROOT / "docs/examples", ".", dirs_exist_ok=True)
    if "diagnose results/gaussian" in text:
        workbench.run("gaussian", set={"replicates": 8, "sizes": [20]}, report=False)
    for language, code in re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL):
        if language == "python":
            if "class Geometric" in code:
                write("my_family.py", code)
            else:
                if "def logistic(" in code:
                    write("mine.py", code)
                exec(code, names)
        elif language == "toml":
            workbench.run(
                tomllib.loads(code), "example", set={"replicates": 3}, overwrite=True, jobs=1
            )
        elif language == "sh":
            for command, *arguments in filter(
                None, (shlex.split(line, True) for line in code.splitlines())
            ):
                if command == "workbench":
                    lighter = ["--set", "replicates=3"] if arguments[0] == "run" else []
                    if lighter and "replicates=" in " ".join(arguments):
                        arguments = [
                            re.sub(r"replicates=\d+", "replicates=4", each) for each in arguments
                        ]
                        lighter = []
                    ran = cli(*arguments, *lighter)
                    assert ran.status == 0, (arguments, ran.err)


def test_the_tutorial_runs_and_shows_its_results():
    notebook = nbformat.read(ROOT / "docs/tutorial.ipynb", 4)
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": Path.cwd()}}).execute()
    shown = [
        kind
        for cell in notebook.cells
        for output in cell.get("outputs", [])
        for kind in output.get("data", {})
    ]
    assert shown.count("image/png") == 2
    assert shown.count("text/html") == 3


def test_the_manual_names_every_option():
    text = "".join((ROOT / "docs" / page).read_text() for page in ("commands.md", "data.md"))
    options = {
        name
        for command in get_command(app).commands.values()
        for parameter in command.params
        for name in parameter.opts
        if name.startswith("--")
    }
    assert len(options) > 50
    assert options <= set(re.findall(r"--[\w-]+", text))


@pytest.mark.parametrize(
    "table",
    [
        *(kind.config_type for kind in KINDS.values()),
        *(config.ModelTable, config.DataTable, McmcTable, FigureTable),
        *(ExamplesTable, ClassifierTable),
    ],
)
def test_the_manual_names_every_config_key(table):
    code = re.findall(r"`[^`]+`", "".join(page.read_text() for page in PAGES).replace("```", ""))
    assert table.model_fields.keys() <= set(re.findall(r"\w+", " ".join(code)))


def test_the_instructors_page_names_every_experiment():
    named = set(
        re.findall(r"`(?:workbench run )?([\w-]+)`", (ROOT / "docs/teaching.md").read_text())
    )
    assert workbench.list_available().experiments.keys() <= named


def test_every_name_that_the_manual_shows_can_be_imported():
    text = "".join(page.read_text() for page in PAGES)
    names = set(
        re.findall(r"\b(?:workbench|core)(?:\.(?!py\b|families\b|sha256\b|progress\b)\w+)+", text)
    )
    for module, imported in re.findall(r"from (workbench[\w.]*) import ([\w, ]+)", text):
        names |= {f"{module}.{name.strip()}" for name in imported.split(",")}
    names |= {f"core.{name}" for name in ("Family", "Exact", "Sampleable", "iterative.Iterative")}
    assert len(names) > 25
    for name in names:
        assert pkgutil.resolve_name(name if name.startswith("workbench") else f"workbench.{name}")
