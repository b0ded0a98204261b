"""One measure of a study as a DataFrame, to print in a paper."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from workbench.store.case_result import CaseResult, Series
from workbench.studies.tables import mean_cell
from workbench.text.wording import method_name

if TYPE_CHECKING:
    import pandas as pd


def _cell(series: Series, at: int) -> str:
    """The mean is rounded where its error's second digit is."""
    mean, error = series.mean[at], series.mcse[at]
    if not error > 0 or series.undefined[at]:
        return mean_cell(series, at)
    places = 1 - math.floor(math.log10(float(f"{error:.2g}")))
    if places > 9:
        return mean_cell(series, at)
    return " ± ".join(f"{round(x, places) + 0:.{max(places, 0)}f}" for x in (mean, error))


def measure_table(cases: Sequence[CaseResult], measure: str, numbers: bool) -> "pd.DataFrame":
    import pandas as pd

    rows: dict[tuple[str, str, int], dict[object, object]] = {}
    for case in cases:
        for parameter in case.parameters_of(measure):
            for method in case.methods:
                series, name = case.series(method, measure, parameter), method_name(method)
                for at, n in enumerate(series.n.tolist() if series else ()):
                    assert series
                    row = rows.setdefault((case.name, parameter, n), {})
                    if numbers:
                        row |= {(name, "mean"): series.mean[at], (name, "mcse"): series.mcse[at]}
                    else:
                        row[name] = _cell(series, at)
    index = pd.MultiIndex.from_tuples(list(rows), names=["case", "parameter", "n"])
    table = pd.DataFrame(list(rows.values()), index)
    if numbers:
        table.columns = pd.MultiIndex.from_tuples(list(table.columns))
    blank = [level for level in ("case", "parameter") if not any(index.get_level_values(level))]
    return (table if numbers else table.fillna("")).droplevel(blank)
