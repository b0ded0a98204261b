"""How well each sampled fit of a run went."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import polars as pl

from workbench.store.stored import Stored

SEVERITY = [
    pl.col("status") != "ok",
    pl.col("check") == "fail",
    pl.col("check") == "inconclusive",
    pl.col("r_hat"),
]


def _health(fits: pl.DataFrame) -> pl.DataFrame:
    """Of a sampler's fits, less those that it had no posterior for."""

    def across(prefix: str) -> pl.Expr:
        return pl.selectors.starts_with(prefix).fill_nan(None)

    check = pl.lit(None, pl.String)
    if "check_passed" in fits.columns:
        check = (
            pl.when(check_failed=1)
            .then(pl.lit("fail"))
            .when(check_passed=1)
            .then(pl.lit("pass"))
            .otherwise(pl.lit("inconclusive"))
        )
    return fits.filter(pl.col("status") != "undefined").select(
        "n",
        "replicate",
        "method",
        "status",
        pl.selectors.by_name("retries", "stack_divergences", require_all=False),
        check=check,
        r_hat=pl.max_horizontal(across("r_hat:")),
        ess_bulk=pl.min_horizontal(across("ess_bulk:")),
        ess_tail=pl.min_horizontal(across("ess_tail:")),
        reason="reason",
    )


def _worst_first(health: pl.DataFrame) -> pl.DataFrame:
    return health.sort(SEVERITY, descending=True, maintain_order=True)


def worst_of(fits: pl.DataFrame) -> tuple[int, int] | None:
    """The size and replicate of the worst of one sampler's fits."""
    return next(_worst_first(_health(fits)).select("n", "replicate").iter_rows(), None)


class FitHealth(NamedTuple):
    case: int
    method: str
    status: str
    check: str | None
    n: int
    replicate: int
    r_hat: float | None
    ess_bulk: float | None
    ess_tail: float | None
    retries: float | None
    stack_divergences: float | None
    reason: str | None


def worst_first(fits: list[FitHealth]) -> list[FitHealth]:
    if not fits:
        return []
    table = pl.DataFrame(fits, FitHealth._fields, orient="row", infer_schema_length=None)
    return [FitHealth._make(row) for row in _worst_first(table).rows()]


class Health:
    """Of a run's sampled fits, the worst first."""

    def __init__(self, stored: Stored) -> None:
        tables, self.names = [], stored.case_names
        for index, case in enumerate(stored.manifest.cases):
            fits = stored.fits(index).filter(pl.col("method").is_in(stored.sampled_methods()))
            if len(fits) and len(health := _health(fits)):
                labels = (pl.lit(value).alias(key) for key, value in case.labels.items())
                tables.append(health.select(pl.lit(index).alias("case"), *labels, pl.all()))
        self.table = _worst_first(pl.concat(tables, how="diagonal")) if tables else pl.DataFrame()

    def count(self, column: str, *values: object) -> int:
        return int(self.table[column].is_in(values).sum()) if column in self.table else 0

    def fits(self) -> Iterator[FitHealth]:
        for row in self.table.iter_rows(named=True):
            yield FitHealth._make(map(row.get, FitHealth._fields))

    def worst(self, count: int) -> list[FitHealth]:
        return list(islice(self.fits(), count))
