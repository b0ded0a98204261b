"""The commands that start, run and inspect an experiment."""

import sys
import warnings
from typing import Any

import workbench

from . import arguments as read
from . import options as shared
from .declaring import REQUIRED, TEXTS, Argument, Option, setting, takes
from .output import progress_bar, show

_FOLDER = Argument(metavar="DIR", default=REQUIRED)
_OWN_MODEL = Option("Your own model or sampler, where it has to run again.", "FILE.py:NAME")


@takes(
    experiment=Argument(
        "A TOML file, a results folder, or a name from `workbench list`.", default=REQUIRED
    ),
    out=shared.OUT,
    jobs=Option("Processes; by default one a core.", "N", int),
    scheduler=Option("Run on this Dask cluster.", "ADDRESS"),
    set=Option("Override a key of the config.", "KEY=VALUE", TEXTS, read.changes),
    overwrite=shared.OVERWRITE,
    no_report=setting("Skip the figures and the report.", False),
)
def run(no_report: bool, **given: Any) -> None:
    """Run an experiment, or resume or extend an earlier run of it."""
    with progress_bar() as progress:
        results = workbench.run(**given, report=not no_report, progress=progress)
    show(results)
    print(
        f"\nSummary: {results.path / 'summary.csv'}"
        if no_report
        else f"\nReport: {results.path / 'report.html'}"
    )


@takes(
    path=_FOLDER,
    format=Option("Of the figure files.", "png|svg|pdf", default="png"),
    config=Option("Take the title, description and figures from this file.", "FILE"),
    style=Option("Size the lettering and lines for this.", "slide|print"),
    width=Option("Of each figure.", "INCHES", float),
    model=_OWN_MODEL,
    overwrite=setting("Replace a page or figure that you put there or changed.", False),
)
def report(**given: Any) -> None:
    """Rebuild a run's figures and report, or index a folder of runs."""
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_: print(f"Note: {message}", file=sys.stderr)
        print(workbench.report(**given))


@takes(
    path=_FOLDER,
    n=Option("The size of the fit to look at.", "N", int),
    replicate=Option("Its replicate; by default 0.", "R", int),
    prior=Option("Its prior; by default the first.", "NAME"),
    where=Option("Its model, truth, group or swept value.", "LABEL=VALUE", TEXTS, read.where),
    method=Option("Its sampler, where there are several.", "NAME"),
    alone=setting("Sample it anew, outside its stack.", False),
    model=_OWN_MODEL,
)
def diagnose(**given: Any) -> None:
    """Show a run's sampler health, or ArviZ's view of one fit."""
    show(workbench.diagnose(**given))


def list_available() -> None:
    """List the models and the shipped experiments."""
    show(workbench.list_available())


@takes(name=Argument(default=REQUIRED), model=shared.MODEL)
def new(name: str, model: str) -> None:
    """Write a commented config to start from."""
    path = workbench.new(name, model)
    print(f"Wrote {path}. Run it with: workbench run {path}")
