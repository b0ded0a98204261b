"""Reading a results folder. Nothing here runs code that the folder names."""

import io
import json
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import polars as pl

from workbench.core.errors import InputError, listed, unknown
from workbench.text.wording import distinguishing

from .folder import CONFIG, Folder
from .tables.curves import Curves
from .tables.summary_file import summary_from_csv


def fits_file(task: str) -> str:
    return f"fits/{task}.parquet"


def curves_file(task: str) -> str:
    return f"curves/{task}.parquet"


def trace_file(case: int, method: str, n: int, replicate: int = 0) -> str:
    return f"traces/case{case}-{method}-n{n}{f'-r{replicate}' if replicate else ''}.nc"


def task_name(case: int, first_size: int, first_replicate: int, variant: int = 0) -> str:
    return f"{case:03}-{first_size:04}-{variant}-{first_replicate:06}"


def case_of(task: str) -> int:
    return int(task.split("-")[0])


class Stored:
    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self.manifest = folder.manifest()

    def require_finished(self) -> None:
        if not self.manifest.finished:
            raise InputError(
                f"The run in {self.folder.path} is unfinished. Run the same command again to "
                "resume it."
            )

    @cached_property
    def summary(self) -> pl.DataFrame:
        with self.folder.reading("summary.csv"):
            summary = summary_from_csv(self.folder.read("summary.csv"))
        if len(summary) != self.manifest.summary_rows or summary["undefined"].has_nulls():
            raise self.folder.damaged("summary.csv has lost or gained rows")
        return summary

    @cached_property
    def case_names(self) -> list[str]:
        return distinguishing([case.labels for case in self.manifest.cases])

    def summary_of(self, case: int) -> pl.DataFrame:
        labels = self.manifest.cases[case].labels
        return self.summary.filter(*(pl.col(key) == value for key, value in labels.items()))

    def _tasks(self, case: int) -> list[str]:
        return [task for task in self.manifest.tasks if case_of(task) == case]

    def fits(self, case: int) -> pl.DataFrame:
        tables = (self.folder.table(fits_file(task)) for task in self._tasks(case))
        return pl.concat(tables, how="diagonal").sort("n", "replicate", maintain_order=True)

    def fits_of(self, case: int, method: str, columns: list[str]) -> pl.DataFrame:
        """Some columns of one method's fits, by size and replicate. One file is held at a time."""
        tables = (self.folder.table(fits_file(t)).filter(method=method) for t in self._tasks(case))
        wanted = (table.select("n", "replicate", *columns) for table in tables if len(table))
        return pl.concat(wanted).sort("n", "replicate")

    def curves(self, case: int) -> Curves:
        """They are kept by the tasks that hold replicate 0."""
        tasks = [task for task in self._tasks(case) if int(task.split("-")[-1]) == 0]
        return Curves.from_table(pl.concat(self.folder.table(curves_file(t)) for t in tasks))

    def config(self) -> str:
        """The config as it was run, in TOML."""
        with self.folder.reading(CONFIG):
            return self.manifest.config or (self.folder.path / CONFIG).read_text("utf-8")

    def document(self) -> dict[str, Any]:
        """What `fit --json` printed, for a folder that `fit --out` wrote."""
        with self.folder.reading("fit.json"):
            document: dict[str, Any] = json.loads(self.folder.read("fit.json"))
        return document

    def find_case(self, labels: Mapping[str, str]) -> int:
        """The first case with these labels."""
        found = dict(enumerate(self.manifest.cases))
        for key, value in labels.items():
            if key not in self.manifest.cases[0].labels:
                raise unknown("label", key, self.manifest.cases[0].labels)
            known = dict.fromkeys(case.labels[key] for case in found.values())
            if value not in known:
                raise unknown(key, value, known)
            found = {index: case for index, case in found.items() if case.labels[key] == value}
        return min(found)

    def find_size(self, case: int, n: int | None) -> int:
        sizes = self.manifest.cases[case].sizes
        if n is None and len(sizes) == 1:
            return sizes[0]
        if n is None or n not in sizes:
            raise InputError(f"Give --n as one of this run's sizes: {listed(sizes, 40)}.")
        return n

    def sampled_methods(self) -> list[str]:
        """Where the samplers are not themselves the methods, the one method is `mcmc`."""
        if self.manifest.sampler is None:
            raise InputError(f"{self.folder.path} holds no MCMC fits. Add mcmc to the methods.")
        names = self.manifest.sampler.split(", ")
        return (
            names if self.manifest.summary_rows and names[0] in self.summary["method"] else ["mcmc"]
        )

    def every_fit(self) -> pl.DataFrame:
        tables = [
            self.fits(index).select(*(pl.lit(v).alias(k) for k, v in case.labels.items()), pl.all())
            for index, case in enumerate(self.manifest.cases)
        ]
        return pl.concat(tables, how="diagonal")

    def has_trace(self, case: int, method: str, n: int, replicate: int = 0) -> bool:
        return (self.folder.path / trace_file(case, method, n, replicate)).exists()

    def trace(self, case: int, method: str, n: int, replicate: int = 0) -> Any:
        import xarray as xr

        name = trace_file(case, method, n, replicate)
        if not self.has_trace(case, method, n, replicate):
            raise InputError(
                f"There is no {name}: that fit was not sampled, or its trace was removed."
            )
        with self.folder.reading(name):
            return xr.load_datatree(io.BytesIO(self.folder.read(name)), engine="h5netcdf")
