"""The commands that start, run and inspect an experiment."""

import sys
import warnings
from typing import Annotated, Any

from typer import Argument, Option

import workbench

from . import options as shared
from .arguments import pairs, settings, toml_value
from .output import progress_bar, show

Directory = Annotated[str, Argument(metavar="DIR")]
OwnModel = Annotated[
    str | None,
    Option(help="Your own model or sampler, where it has to run again.", metavar="FILE.py:NAME"),
]


def _changes(items: list[str] | None) -> dict[str, Any]:
    """A list of sizes needs no brackets."""
    return {
        key: toml_value(f"[{value}]") if key.endswith("sizes") and isinstance(value, str) else value
        for key, value in settings(items, "--set").items()
    }


def run(
    experiment: Annotated[
        str, Argument(help="A TOML file, a results folder, or a name from `workbench list`.")
    ],
    out: shared.Out = None,
    jobs: Annotated[
        int | None, Option(help="Processes; by default one a core.", metavar="N")
    ] = None,
    scheduler: Annotated[
        str | None, Option(help="Run on this Dask cluster.", metavar="ADDRESS")
    ] = None,
    changes: Annotated[
        list[str] | None, Option("--set", help="Override a key of the config.", metavar="KEY=VALUE")
    ] = None,
    overwrite: shared.Overwrite = False,
    no_report: Annotated[
        bool, Option("--no-report", help="Skip the figures and the report.")
    ] = False,
) -> None:
    """Run an experiment, or resume or extend an earlier run of it."""
    with progress_bar() as progress:
        results = workbench.run(
            experiment,
            out,
            jobs=jobs,
            scheduler=scheduler,
            set=_changes(changes),
            overwrite=overwrite,
            report=not no_report,
            progress=progress,
        )
    show(results)
    print(
        f"\nSummary: {results.path / 'summary.csv'}"
        if no_report
        else f"\nReport: {results.path / 'report.html'}"
    )


def report(
    directory: Directory,
    format: Annotated[str, Option(help="Of the figure files.", metavar="png|svg|pdf")] = "png",
    config: Annotated[
        str | None,
        Option(help="Take the title, description and figures from this file.", metavar="FILE"),
    ] = None,
    style: Annotated[
        str | None, Option(help="Size the lettering and lines for this.", metavar="slide|print")
    ] = None,
    width: Annotated[float | None, Option(help="Of each figure.", metavar="INCHES")] = None,
    model: OwnModel = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace a page or figure that you put there or changed.")
    ] = False,
) -> None:
    """Rebuild a run's figures and report, or index a folder of runs."""
    look: dict[str, Any] = {"config": config, "style": style, "width": width}
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_: print(f"Note: {message}", file=sys.stderr)
        print(workbench.report(directory, format, **look, model=model, overwrite=overwrite))


def diagnose(
    directory: Directory,
    n: Annotated[
        int | None, Option("--n", help="The size of the fit to look at.", metavar="N")
    ] = None,
    replicate: Annotated[
        int | None, Option(help="Its replicate; by default 0.", metavar="R")
    ] = None,
    prior: Annotated[
        str | None, Option(help="Its prior; by default the first.", metavar="NAME")
    ] = None,
    where: Annotated[
        list[str] | None,
        Option(help="Its model, truth, group or swept value.", metavar="LABEL=VALUE"),
    ] = None,
    method: Annotated[
        str | None, Option(help="Its sampler, where there are several.", metavar="NAME")
    ] = None,
    alone: Annotated[bool, Option("--alone", help="Sample it anew, outside its stack.")] = False,
    model: OwnModel = None,
) -> None:
    """Show a run's sampler health, or ArviZ's view of one fit."""
    labels = pairs(where, "--where")
    show(
        workbench.diagnose(
            directory, n, replicate, prior, where=labels, method=method, alone=alone, model=model
        )
    )


def list_available() -> None:
    """List the models and the shipped experiments."""
    show(workbench.list_available())


def new(name: str, model: shared.Model) -> None:
    """Write a commented config to start from."""
    path = workbench.new(name, model)
    print(f"Wrote {path}. Run it with: workbench run {path}")
