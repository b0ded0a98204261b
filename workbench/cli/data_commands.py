"""The commands that take a data set. Each passes its options to the Python function by name."""

from typing import Any

import typer

import workbench

from . import arguments as read
from . import options as shared
from .declaring import REQUIRED, TEXTS, Argument, Option, setting, takes
from .output import FAILED, INCONCLUSIVE, show, waiting

_OUTPUT = {"out": shared.OUT, "overwrite": shared.OVERWRITE, "as_json": shared.JSON}


@takes(
    data=Argument("CSV, TSV, xlsx or Parquet; - for standard input; or sklearn:NAME.", "file"),
    model=Option(
        "A name from `workbench list`, or FILE.py:NAME. Repeat it to rank several by LOO, each "
        "with any options of its own, as in polynomial,degree=2.",
        "FAMILY",
        TEXTS,
        read.models,
        REQUIRED,
    ),
    counts=shared.COUNTS,
    prior=shared.PRIOR._replace(kind=TEXTS, parse=read.priors),
    fix=shared.FIX,
    options=shared.OPTIONS,
    methods=Option("By default, all that the model has.", "ml,bayes,mcmc"),
    by=Option("Fit each group, and compare them.", "COLUMN"),
    baseline=Option("The group to compare with; by default the first.", "GROUP"),
    compare=Option("What groups are ranked by; by default the mean or rate.", "PARAMETER"),
    lower_is_better=setting("The best group is the lowest, not the highest.", False),
    above=Option("The chance that the next observation is above X.", "X", list[float]),
    below=Option("The chance that it is below X.", "X", list[float]),
    within=Option("The chance that it is in this range.", "LOW,HIGH"),
    next=Option("Predict the counts in the next N rows, or units of exposure.", "N", float),
    threshold=Option(
        "The chance that a parameter, or a group's difference or ratio, passes a value.",
        "PARAMETER|difference|ratio=VALUE",
        TEXTS,
        read.thresholds,
    ),
    at=Option("Give the likelihood at these parameters.", "PARAMETER=VALUE,...", TEXTS, read.at),
    over=Option("Draw the likelihood over this range.", "PARAMETER=LOW,HIGH", TEXTS, read.over),
    steps=Option("The steps of EM to draw; 0 is its start.", "N,...", parse=read.comma_separated),
    true_states=Option("The states to draw beside Viterbi's.", "COLUMN"),
    figures=Option(
        "More views for --out to draw, such as cdf.", "VIEW,...", parse=read.comma_separated
    ),
    level=shared.LEVEL,
    tolerance=setting("The total variation within which predictives agree.", 0.01),
    alpha=shared.ALPHA,
    chains=setting("Of MCMC.", 4),
    draws=setting("In each chain.", 1000),
    tune=setting("Warm-up draws in each chain.", 400),
    seed=shared.SEED,
    hidden=Option("Write each row's hidden state or component as CSV.", "FILE"),
    **_OUTPUT,
    **shared.DATA_OPTIONS,
)
def fit(as_json: bool, **given: Any) -> None:
    """Fit one data set by ML, exact Bayes and MCMC."""
    hint = "" if "methods" in given else " MCMC is the slow part; --methods chooses."
    with waiting(f"Fitting.{hint}"):
        result = workbench.fit(**given)
    show(result, as_json, given.get("out"))


@takes(
    draws=Argument(
        "NetCDF, CmdStan or CODA files, or tables with a column per parameter.",
        kind=TEXTS,
        default=REQUIRED,
    ),
    model=shared.MODEL,
    data=Option("As for fit. It may instead follow a single file of draws.", "FILE"),
    counts=shared.COUNTS,
    prior=shared.PRIOR,
    fix=shared.FIX,
    options=shared.OPTIONS,
    map=Option("Rename a column of the draws.", "COLUMN=PARAMETER", TEXTS, read.renames),
    alpha=shared.ALPHA,
    as_json=shared.JSON,
    **shared.DATA_OPTIONS,
)
def check(draws: list[str], as_json: bool, **given: Any) -> None:
    """Hold any sampler's draws against the exact posterior."""
    if "data" not in given and "counts" not in given:
        if len(draws) != 2:
            raise workbench.InputError(
                "Give the data with --data FILE, or with --counts such as yes=12,no=30."
            )
        *draws, given["data"] = draws
    result = workbench.check(draws, **given)
    show(result, as_json)
    raise typer.Exit({"pass": 0, "fail": FAILED, "inconclusive": INCONCLUSIVE}[result.check])


@takes(
    data=Argument("As for fit.", "file", default=REQUIRED),
    model=Option("A candidate; by default, all for one column of numbers.", "FAMILY", TEXTS),
    resamples=setting("Simulated samples behind each p-value.", 1999),
    seed=shared.SEED,
    **_OUTPUT,
    **shared.DATA_OPTIONS,
)
def gof(as_json: bool, **given: Any) -> None:
    """Rank families by how well they fit a column. --out draws them."""
    with waiting("Resampling."):
        result = workbench.gof(**given)
    show(result, as_json, given.get("out"))


@takes(
    data=Argument("The training rows, as for fit.", "train", default=REQUIRED),
    label=Option("The column of classes.", "COLUMN", default=REQUIRED),
    model=shared.MODEL,
    test=Option("Rows to score; by default, cross-validate.", "FILE"),
    methods=Option("By default, all but mcmc.", "ml,bayes,mcmc"),
    prior=shared.PRIOR,
    fix=shared.FIX,
    options=shared.OPTIONS,
    class_priors=Option(
        "By default, the training shares.", "equal|CLASS=P,...", parse=read.class_priors
    ),
    loss=Option("Losses: a row a true class, a column a decision.", "FILE"),
    projection=Option("Project the features first.", "pca|mda"),
    components=Option("Of the projection.", "N", int),
    folds=setting("Of the cross-validation.", 10),
    level=shared.LEVEL,
    seed=shared.SEED,
    predictions=Option("Write decisions and class probabilities as CSV.", "FILE"),
    **_OUTPUT,
    **shared.DATA_OPTIONS,
)
def classify(as_json: bool, **given: Any) -> None:
    """Compare plug-in and predictive classifiers. --out draws them."""
    with waiting("Training."):
        result = workbench.classify(**given)
    show(result, as_json, given.get("out"))


@takes(
    model=Option("A model to add to the coin, die and Gaussian.", "FAMILY"),
    port=Option("On 127.0.0.1; 0 takes any free one.", "N", int, default=8642),
    fix=shared.FIX,
    options=shared.OPTIONS,
    browser=setting("Whether to open the page.", True, "--browser/--no-browser"),
)
def explore(**given: Any) -> None:
    """Serve a live page, on which to add data and move the prior."""
    workbench.explore(**given)
