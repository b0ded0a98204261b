"""A study's summary as tables that a person can read."""

import numpy as np

from workbench.core.arrays.records import evenly_spaced
from workbench.store.case_result import CaseResult, Series
from workbench.text.blocks import Table
from workbench.text.wording import method_name, number, with_error

SHORT_ROWS = 12
LONG_ROWS = 60
MOST_CASES = 12
ERRORS = (
    "Means over replicates ± their Monte Carlo error; none is given where the variance is infinite."
)


def mean_cell(series: Series, at: int, errors: bool = True) -> str:
    if series.infinite[at]:
        text = f"{number(series.mean[at])} ({series.infinite[at]:,} of {series.count[at]:,})"
    else:
        text = with_error(series.mean[at], series.mcse[at] if errors else np.nan)
    if 0 < series.undefined[at] < series.count[at]:
        text += f" ({series.undefined[at]:,} undefined)"
    return text


def titled(title: str, case: CaseResult) -> str:
    return f"{title}: {case.name}" if case.name else title


def estimation_table(case: CaseResult, column: str) -> Table:
    names = {
        "bias": "bias",
        "variance": "variance",
        "squared_error": "squared error",
        "covered": "coverage",
        "width": "interval width",
    }
    measures = [measure for measure in names if case.parameters_of(measure)]
    series = {
        method: [case.series(method, measure, column) for measure in measures]
        for method in case.methods
    }
    rows = [
        [
            f"{case.record.sizes[at]:,}",
            method_name(method),
            *(mean_cell(s, at) if s else "" for s in each),
        ]
        for at in evenly_spaced(len(case.record.sizes), LONG_ROWS)
        for method, each in series.items()
    ]
    return Table(
        titled(f"Estimating {column}", case),
        ["n", "method", *(names[m] for m in measures)],
        rows,
        2,
        ERRORS,
    )
