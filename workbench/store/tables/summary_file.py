"""`summary.csv`, written so that a spreadsheet shows users' labels as text."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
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


def write_csv(target: str | os.PathLike[str], table: pl.DataFrame) -> None:
    Path(target).expanduser().write_text(spreadsheet_safe(table).write_csv(), "utf-8")


def table_of(parts: Iterable[Mapping[str, Any]]) -> pl.DataFrame:
    """From runs of rows, each as columns. NaN becomes an empty cell."""
    return pl.concat(pl.DataFrame(dict(part), nan_to_null=True) for part in parts)
