"""A task's tables, which say for themselves which fits they hold and what was stored of them."""

import io
import json
from contextlib import suppress

import polars as pl

from .folder import Folder, parquet_bytes
from .manifest import Record

KEY = "workbench"


class FitsRecord(Record):
    sizes: tuple[int, ...]
    replicates: tuple[int, int]
    """The first, and one past the last."""
    grown_through: str = ""
    """A hash of the smaller sizes, where the data depend on them."""
    extras: frozenset[str] = frozenset()
    """`method:measure`, for the measures that are worked out only if a figure asks."""
    traces: tuple[str, ...] = ()

    def is_of_same_fits(self, other: "FitsRecord") -> bool:
        keys = ("sizes", "replicates", "grown_through")
        return all(getattr(self, key) == getattr(other, key) for key in keys)


class CurvesRecord(Record):
    replicate: int
    views: str
    """A hash of the views, their sizes and their options."""


def recorded_bytes(table: pl.DataFrame, record: Record) -> bytes:
    fields = {k: sorted(v) if isinstance(v, frozenset) else v for k, v in record}
    return parquet_bytes(table, {KEY: json.dumps(fields)})


def record_of[R: Record](folder: Folder, name: str, kind: type[R]) -> R | None:
    """None if the file is missing or damaged, or is an earlier release's."""
    with suppress(KeyError):
        if content := folder.intact(name):
            return kind.model_validate_json(pl.read_parquet_metadata(io.BytesIO(content))[KEY])
    return None


def sampled_fits(fits: pl.DataFrame, samplers: list[str], replicate: int) -> list[tuple[str, int]]:
    """The method and size of each of a replicate's fits that has draws."""
    has_draws = pl.col("method").is_in(samplers) & (pl.col("status") != "undefined")
    return fits.filter(has_draws, replicate=replicate).select("method", "n").rows()


def with_more_columns(fits: pl.DataFrame, added: bytes) -> pl.DataFrame:
    """`added` is a fits file, which may be of only some methods."""
    more = pl.read_parquet(added)
    blanks = {name: pl.lit(None, pl.Float64) for name in more.columns if name not in fits.columns}
    return fits.with_columns(**blanks).update(more, on=["n", "replicate", "method"])
