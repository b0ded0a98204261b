"""The `workbench` command. Each subcommand is a thin call of the Python function of its name."""

import gc
import io
import sys
from typing import Annotated, Any

import typer
from typer import Argument, Option

import workbench

from . import options as shared
from .options import data_arguments, pairs, parse_counts, parse_prior, settings, with_data_options
from .output import complain, progress_bar, show

UNFINISHED, BAD_INPUT, INCONCLUSIVE = 1, 2, 3

app = typer.Typer(
    help="Maximum likelihood, exact Bayes and MCMC, side by side as the data grow.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)

DataFile = Annotated[
    str | None, Argument(help="CSV, TSV, xlsx or Parquet; - for standard input; or sklearn:NAME.")
]
Directory = Annotated[str, Argument(metavar="DIR")]


@app.command()
@with_data_options
def fit(
    file: DataFile = None,
    *,
    model: shared.Model,
    counts: shared.Counts = None,
    prior: shared.Priors = None,
    fix: shared.Fix = None,
    option: shared.Options = None,
    methods: Annotated[
        str | None, Option(help="By default, all that the model has.", metavar="ml,bayes,mcmc")
    ] = None,
    by: Annotated[
        str | None, Option(help="Fit each group, and compare them.", metavar="COLUMN")
    ] = None,
    baseline: Annotated[
        str | None, Option(help="The group to compare with; by default the first.", metavar="GROUP")
    ] = None,
    above: Annotated[
        list[float] | None,
        Option(help="The chance that the next observation is above X.", metavar="X"),
    ] = None,
    below: Annotated[
        list[float] | None, Option(help="The chance that it is below X.", metavar="X")
    ] = None,
    threshold: Annotated[
        list[str] | None,
        Option(help="The chance that a parameter is below a value.", metavar="PARAMETER=VALUE"),
    ] = None,
    level: Annotated[float, Option(help="Of the intervals.")] = 0.95,
    tolerance: Annotated[
        float, Option(help="The total variation within which predictives agree.")
    ] = 0.01,
    alpha: shared.Alpha = 0.002,
    chains: int = 4,
    draws: Annotated[int, Option(help="In each chain.")] = 1000,
    tune: Annotated[int, Option(help="Warm-up draws in each chain.")] = 400,
    seed: int = 1,
    hidden: Annotated[
        str | None,
        Option(help="Write each row's hidden state or component as CSV.", metavar="FILE"),
    ] = None,
    out: shared.Out = None,
    overwrite: shared.Overwrite = False,
    as_json: shared.Json = False,
    **reading: Any,
) -> None:
    """Fit one data set by ML, exact Bayes and MCMC."""
    thresholds: dict[str, list[Any]] = {}
    for item in threshold or []:
        for name, value in pairs([item], "--threshold", str.rpartition).items():
            thresholds.setdefault(name, []).append(value)
    result = workbench.fit(
        file,
        model,
        counts=parse_counts(counts),
        prior=[parse_prior(text) for text in prior or []],
        fix=settings(fix, "--fix"),
        options=settings(option, "--option"),
        methods=methods,
        baseline=baseline,
        above=above or (),
        below=below or (),
        threshold=thresholds,
        level=level,
        tolerance=tolerance,
        alpha=alpha,
        chains=chains,
        draws=draws,
        tune=tune,
        hidden=hidden,
        seed=seed,
        out=out,
        overwrite=overwrite,
        **data_arguments(reading | {"by": by}),
    )
    show(result, as_json, out)


@app.command()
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


@app.command()
def report(
    directory: Directory,
    format: Annotated[str, Option(help="Of the figure files.", metavar="png|svg|pdf")] = "png",
) -> None:
    """Rebuild a run's figures and report, or index a folder of runs."""
    print(workbench.report(directory, format))


@app.command()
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


@app.command()
@with_data_options
def check(
    draws: Annotated[
        str, Argument(help="ArviZ NetCDF, or a table with chain and a column per parameter.")
    ],
    file: DataFile = None,
    *,
    model: shared.Model,
    counts: shared.Counts = None,
    prior: shared.Prior = None,
    fix: shared.Fix = None,
    option: shared.Options = None,
    renames: Annotated[
        list[str] | None,
        Option("--map", help="Rename a column of the draws.", metavar="COLUMN=PARAMETER"),
    ] = None,
    alpha: shared.Alpha = 0.002,
    as_json: shared.Json = False,
    **reading: Any,
) -> None:
    """Hold any sampler's draws against the exact posterior."""
    result = workbench.check(
        draws,
        file,
        model,
        counts=parse_counts(counts),
        prior=None if prior is None else parse_prior(prior),
        fix=settings(fix, "--fix"),
        options=settings(option, "--option"),
        map=pairs(
            [each for item in renames or [] for each in shared.comma_separated(item)], "--map"
        ),
        alpha=alpha,
        **data_arguments(reading),
    )
    show(result, as_json)
    raise typer.Exit({"pass": 0, "fail": UNFINISHED, "inconclusive": INCONCLUSIVE}[result.check])


@app.command()
@with_data_options
def gof(
    file: Annotated[str, Argument(help="As for fit.")],
    model: Annotated[
        list[str] | None,
        Option(help="A candidate; by default, all for one column of numbers.", metavar="FAMILY"),
    ] = None,
    resamples: Annotated[int, Option(help="Simulated samples behind each p-value.")] = 1999,
    seed: int = 1,
    out: shared.Out = None,
    overwrite: shared.Overwrite = False,
    as_json: shared.Json = False,
    **reading: Any,
) -> None:
    """Rank families by how well they fit a column. --out draws them."""
    result = workbench.gof(
        file,
        model,
        resamples=resamples,
        seed=seed,
        out=out,
        overwrite=overwrite,
        **data_arguments(reading),
    )
    show(result, as_json, out)


@app.command()
@with_data_options
def classify(
    train: Annotated[str, Argument(help="The training rows, as for fit.")],
    *,
    label: Annotated[str, Option(help="The column of classes.", metavar="COLUMN")],
    model: shared.Model,
    test: Annotated[
        str | None, Option(help="Rows to score; by default, cross-validate.", metavar="FILE")
    ] = None,
    methods: Annotated[
        str | None, Option(help="By default, all but mcmc.", metavar="ml,bayes,mcmc")
    ] = None,
    prior: shared.Prior = None,
    fix: shared.Fix = None,
    option: shared.Options = None,
    class_priors: Annotated[
        str | None, Option(help="By default, the training shares.", metavar="equal|CLASS=P,...")
    ] = None,
    loss: Annotated[
        str | None, Option(help="Losses: a row a true class, a column a decision.", metavar="FILE")
    ] = None,
    projection: Annotated[
        str | None, Option(help="Project the features first.", metavar="pca|mda")
    ] = None,
    components: Annotated[int | None, Option(help="Of the projection.", metavar="N")] = None,
    folds: int = 10,
    level: Annotated[float, Option(help="Of the intervals.")] = 0.95,
    seed: int = 1,
    predictions: Annotated[
        str | None, Option(help="Write decisions and class probabilities as CSV.", metavar="FILE")
    ] = None,
    out: shared.Out = None,
    overwrite: shared.Overwrite = False,
    as_json: shared.Json = False,
    **reading: Any,
) -> None:
    """Compare plug-in and predictive classifiers. --out draws them."""
    shares: Any = class_priors
    if class_priors and class_priors != "equal":
        items = shared.comma_separated(class_priors)
        shares = pairs(items, "--class-priors", str.rpartition) if "=" in class_priors else items
    result = workbench.classify(
        train,
        label,
        model,
        test=test,
        methods=methods,
        prior=None if prior is None else parse_prior(prior),
        fix=settings(fix, "--fix"),
        options=settings(option, "--option"),
        class_priors=shares,
        loss=loss,
        projection=projection,
        components=components,
        folds=folds,
        level=level,
        seed=seed,
        predictions=predictions,
        out=out,
        overwrite=overwrite,
        **data_arguments(reading),
    )
    show(result, as_json, out)


@app.command("list")
def list_available() -> None:
    """List the models and the shipped experiments."""
    show(workbench.list_available())


@app.command()
def new(name: str, model: shared.Model) -> None:
    """Write a commented config to start from."""
    path = workbench.new(name, model)
    print(f"Wrote {path}. Run it with: workbench run {path}")


def main() -> None:
    # Imports make millions of objects that live to the end; collecting among them is wasted time.
    gc.set_threshold(100_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        app(prog_name="workbench")
    except SystemExit:
        raise  # before the clauses below load NumPy to name their errors
    except workbench.InputError as error:
        complain(error)
        sys.exit(BAD_INPUT)
    except (workbench.UnfinishedRun, OSError) as error:
        complain(error)
        sys.exit(UNFINISHED)
    finally:
        gc.freeze()
