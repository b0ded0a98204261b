"""`summary.csv`, written so that a spreadsheet shows users' labels as text."""

from typing import Any

import polars as pl

NUMBERS: dict[Any, Any] = dict.fromkeys(["mean", "mcse", "median", "finite_mean"], pl.Float64)
COUNTS: dict[Any, Any] = dict.fromkeys(["n", "count", "infinite", "undefined"], pl.Int64)
COLUMNS = [
    "prior", "n", "method", "measure", "parameter",
    "mean", "mcse", "median", "finite_mean", "count", "infinite", "undefined",
]  # fmt: skip


def spreadsheet_safe(table: pl.DataFrame) -> pl.DataFrame:
    """An apostrophe before text that a spreadsheet would run as a formula."""
    text = pl.col(pl.String)
    is_number = text.str.contains(r"^[-+]?\d+(\.\d+)?$")
    escaped = text.str.replace(r"^(['=+\-@\t\r])", "'$1")
    return table.with_columns(pl.when(~is_number).then(escaped).otherwise(text).name.keep())


def summary_to_csv(summary: pl.DataFrame) -> bytes:
    blanked = summary.with_columns(
        pl.col(*NUMBERS).fill_nan(None), pl.col("parameter").replace("", None)
    )
    return spreadsheet_safe(blanked).write_csv().encode()


def summary_from_csv(content: bytes) -> pl.DataFrame:
    table = pl.read_csv(content, infer_schema=False).cast({**NUMBERS, **COUNTS})
    return table.with_columns(
        pl.col(pl.String).fill_null("").str.strip_prefix("'"),
        pl.col(*NUMBERS).fill_null(float("nan")),
    )
