"""`fit` for an estimator that assumes no form."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from workbench.core import InputError, Numbers, limits
from workbench.core.density import MOST_COLUMNS, Density, Smoothed
from workbench.data.dataset import Dataset
from workbench.data.selection import Selection
from workbench.store.curves import Curves
from workbench.store.manifest import CaseRecord
from workbench.studies.density_study import add_density_pictures, describe_density

from . import questions
from .analysis import FitOptions
from .answers import DensityAnswer
from .fit_result import FitResult
from .plain import PYTHON_ONLY
from .request import has_columns, read_data

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class _Asked:
    estimator: Density
    dataset: Dataset
    selection: Selection
    options: FitOptions
    call: str

    @cached_property
    def rows(self) -> Any:
        rows = self.dataset.pooled().one_by_one()
        return rows.reshape(len(rows), -1)


@dataclass(frozen=True, kw_only=True, repr=False)
class DensityResult(FitResult):
    _analysis: Any = field(default=None, metadata=PYTHON_ONLY)
    _indices: range = field(default=range(1), metadata=PYTHON_ONLY)
    _asked: _Asked = field(metadata=PYTHON_ONLY)

    def _of_its_sample[T](self, question: Callable[[Any, int], T]) -> None:
        return None

    def _call(self) -> str:
        return self._asked.call

    def _pictured(self) -> list[tuple[CaseRecord, pl.DataFrame]]:
        asked, curves = self._asked, Curves()
        add_density_pictures(
            curves, asked.rows, self.density.predictive if self.density else None, None
        )
        facts = {
            "labels": {},
            "source": self.data["origin"],
            "sizes": [self.n],
            "unit": self.data["unit"],
        }
        return [
            (describe_density(asked.estimator, asked.dataset.categories, **facts), curves.table())
        ]

    def to_dataframe(self) -> "pd.DataFrame":
        """The density on a grid, for one column."""
        if len(self._asked.dataset.categories) > 1:
            raise InputError("For several columns, evaluate result.density.predictive.pdf.")
        return self._pictured()[0][1].filter(series="density").select("x", density="y").to_pandas()

    def _hidden(self) -> pl.DataFrame:
        raise InputError(f"{self.model} has no hidden variables.")

    def pymc_model(self) -> Any:
        raise InputError(f"{self.model} has no PyMC model.")

    def update(
        self, data: Any = None, *, counts: Mapping[Any, Any] | None = None, **reading: Any
    ) -> "DensityResult":
        asked = self._asked
        kept = asked.selection.model_dump(exclude_defaults=True) if has_columns(data) else {}
        more = _read(type(asked.estimator), data, counts, Selection.read(kept | reading))
        if len(more.categories or "1") != len(asked.dataset.categories or "1"):
            raise InputError("The new data have another number of columns.")
        return _result(
            replace(
                asked, dataset=asked.dataset.joined(more), call=f"{asked.call}.update(more_data)"
            )
        )


def _read(
    estimator: type[Density], data: Any, counts: Mapping[Any, Any] | None, selection: Selection
) -> Dataset:
    dataset = read_data(data, counts, estimator.layout if counts is None else Numbers(), selection)
    if list(dataset.samples) != [""]:
        raise InputError(
            f"{estimator.name} has no parameters to compare between groups. Pick one with --where."
        )
    limits.require_at_most(
        len(dataset.categories), MOST_COLUMNS, "The number of columns", "Choose some with --column."
    )
    return dataset


def fit_density(
    estimator: type[Density],
    data: Any,
    counts: Mapping[Any, Any] | None,
    own: Mapping[str, Any],
    options: FitOptions,
    reading: Mapping[str, Any],
    call: str,
) -> DensityResult:
    if options.methods not in (None, ("density",)):
        raise InputError(f"{estimator.name} has only the method density.")
    selection = Selection.read(reading)
    dataset = _read(estimator, data, counts, selection)
    return _result(
        _Asked(estimator.build(dataset.setup({}, own)), dataset, selection, options, call)
    )


def _result(asked: _Asked) -> DensityResult:
    rows, dataset, criteria = asked.rows, asked.dataset, asked.options.criteria
    found = asked.estimator.estimate(rows)
    smoothed = found if isinstance(found, Smoothed) else None
    answer = DensityAnswer(
        status="ok" if smoothed else "undefined",
        reason=None if smoothed else str(found),
        description=asked.estimator.describe(),
        settings={
            key: np.squeeze(value).tolist()
            for key, value in (smoothed.settings if smoothed else {}).items()
        },
        integrates_to_one=asked.estimator.integrates_to_one,
        predictive=smoothed and smoothed.law,
    )
    if (criteria.above or criteria.below) and not questions.has_tails(answer.predictive):
        raise InputError("--above and --below need a density of one column that integrates to one.")
    return DensityResult(
        model=asked.estimator.name,
        n=len(rows),
        dropped=dataset.dropped,
        data={
            "origin": dataset.origin,
            "unit": dataset.unit,
            "notes": dataset.notes,
            "description": f"{len(rows):,} rows",
        },
        level=asked.options.level,
        seed=asked.options.seed,
        prior=None,
        density=answer,
        tails=questions.tails({"density": answer}, criteria),
        _asked=asked,
    )
