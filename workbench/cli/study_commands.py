"""The commands that start, run and inspect an experiment."""

from typing import Annotated

from typer import Argument, Option

import workbench

from . import options as shared
from .arguments import pairs, settings
from .output import progress_bar, show

Directory = Annotated[str, Argument(metavar="DIR")]


def run(
    experiment: Annotated[str, Argument(help="A TOML file, or a name from `workbench list`.")],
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
    """Run an experiment, or resume an unfinished one."""
    with progress_bar() as progress:
        results = workbench.run(
            experiment,
            out,
            jobs=jobs,
            scheduler=scheduler,
            set=settings(changes, "--set"),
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
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace a page or figure that you put there or changed.")
    ] = False,
) -> None:
    """Rebuild a run's figures and report, or index a folder of runs."""
    print(workbench.report(directory, format, overwrite=overwrite))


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
    model: Annotated[
        str | None, Option(help="Your own family, to replay a fit of it.", metavar="FILE.py:CLASS")
    ] = None,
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
