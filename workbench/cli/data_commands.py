"""The commands that take a data set. Each passes its options to the Python function by name."""

from typing import Annotated, Any

import typer
from typer import Argument, Option

import workbench

from . import options as shared
from .arguments import parse_models, python_arguments
from .options import with_data_options
from .output import FAILED, INCONCLUSIVE, show, waiting

DataFile = Annotated[
    str | None, Argument(help="CSV, TSV, xlsx or Parquet; - for standard input; or sklearn:NAME.")
]


@with_data_options
def fit(
    file: DataFile = None,
    *,
    model: Annotated[
        list[str],
        Option(
            help="A name from `workbench list`, or FILE.py:NAME. Repeat it to rank several by "
            "LOO, each with any options of its own, as in polynomial,degree=2.",
            metavar="FAMILY",
        ),
    ],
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
    compare: shared.Compare = None,
    lower_is_better: shared.LowerIsBetter = False,
    above: Annotated[
        list[float] | None,
        Option(help="The chance that the next observation is above X.", metavar="X"),
    ] = None,
    below: Annotated[
        list[float] | None, Option(help="The chance that it is below X.", metavar="X")
    ] = None,
    within: Annotated[
        str | None, Option(help="The chance that it is in this range.", metavar="LOW,HIGH")
    ] = None,
    next: Annotated[
        float | None,
        Option(help="Predict the counts in the next N rows, or units of exposure.", metavar="N"),
    ] = None,
    threshold: Annotated[
        list[str] | None,
        Option(
            help="The chance that a parameter, or a group's difference or ratio, passes a value.",
            metavar="PARAMETER|difference|ratio=VALUE",
        ),
    ] = None,
    at: Annotated[
        list[str] | None,
        Option(help="Give the likelihood at these parameters.", metavar="PARAMETER=VALUE,..."),
    ] = None,
    over: Annotated[
        list[str] | None,
        Option(help="Draw the likelihood over this range.", metavar="PARAMETER=LOW,HIGH"),
    ] = None,
    steps: Annotated[
        str | None, Option(help="The steps of EM to draw; 0 is its start.", metavar="N,...")
    ] = None,
    true_states: Annotated[
        str | None, Option(help="The states to draw beside Viterbi's.", metavar="COLUMN")
    ] = None,
    figures: Annotated[
        str | None, Option(help="More views for --out to draw, such as cdf.", metavar="VIEW,...")
    ] = None,
    level: shared.Level = 0.95,
    tolerance: Annotated[
        float, Option(help="The total variation within which predictives agree.")
    ] = 0.01,
    alpha: shared.Alpha = 0.002,
    chains: Annotated[int, Option(help="Of MCMC.")] = 4,
    draws: Annotated[int, Option(help="In each chain.")] = 1000,
    tune: Annotated[int, Option(help="Warm-up draws in each chain.")] = 400,
    seed: shared.Seed = 1,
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
    given = python_arguments(locals()) | {"model": parse_models(model)}
    with waiting("Fitting." if methods else "Fitting. MCMC is the slow part; --methods chooses."):
        result = workbench.fit(**given)
    show(result, as_json, out)


@with_data_options
def check(
    draws: Annotated[
        list[str],
        Argument(help="NetCDF, CmdStan or CODA files, or tables with a column per parameter."),
    ],
    *,
    model: shared.Model,
    data: Annotated[
        str | None,
        Option(help="As for fit. It may instead follow a single file of draws.", metavar="FILE"),
    ] = None,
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
    if data is None and not counts:
        if len(draws) != 2:
            raise workbench.InputError(
                "Give the data with --data FILE, or with --counts such as yes=12,no=30."
            )
        *draws, data = draws
    result = workbench.check(**python_arguments(locals()))
    show(result, as_json)
    raise typer.Exit({"pass": 0, "fail": FAILED, "inconclusive": INCONCLUSIVE}[result.check])


@with_data_options
def gof(
    file: Annotated[str, Argument(help="As for fit.")],
    model: Annotated[
        list[str] | None,
        Option(help="A candidate; by default, all for one column of numbers.", metavar="FAMILY"),
    ] = None,
    resamples: Annotated[int, Option(help="Simulated samples behind each p-value.")] = 1999,
    seed: shared.Seed = 1,
    out: shared.Out = None,
    overwrite: shared.Overwrite = False,
    as_json: shared.Json = False,
    **reading: Any,
) -> None:
    """Rank families by how well they fit a column. --out draws them."""
    given = python_arguments(locals())
    with waiting("Resampling."):
        result = workbench.gof(**given)
    show(result, as_json, out)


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
    folds: Annotated[int, Option(help="Of the cross-validation.")] = 10,
    level: shared.Level = 0.95,
    seed: shared.Seed = 1,
    predictions: Annotated[
        str | None, Option(help="Write decisions and class probabilities as CSV.", metavar="FILE")
    ] = None,
    out: shared.Out = None,
    overwrite: shared.Overwrite = False,
    as_json: shared.Json = False,
    **reading: Any,
) -> None:
    """Compare plug-in and predictive classifiers. --out draws them."""
    given = python_arguments(locals())
    with waiting("Training."):
        result = workbench.classify(**given)
    show(result, as_json, out)


def explore(
    model: Annotated[
        str | None, Option(help="A model to add to the coin, die and Gaussian.", metavar="FAMILY")
    ] = None,
    port: Annotated[int, Option(help="On 127.0.0.1; 0 takes any free one.", metavar="N")] = 8642,
    fix: shared.Fix = None,
    option: shared.Options = None,
    browser: Annotated[bool, Option(help="Whether to open the page.")] = True,
) -> None:
    """Serve a live page, on which to add data and move the prior."""
    workbench.explore(**python_arguments(locals()))
