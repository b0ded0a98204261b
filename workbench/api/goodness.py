"""`gof`: which family fits a column, and whether any does."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
import polars as pl
from pydantic import Field

from workbench.core import Array, Family, InputError, Numbers, Setup, Univariate, limits, quietly
from workbench.core.parameters import column_names
from workbench.core.records import take
from workbench.data.observations import read_dataset
from workbench.data.selection import Selection
from workbench.data.settings import Settings, Whole
from workbench.measures.goodness import bootstrap_p_value, ks_statistic
from workbench.methods.ml import fit_ml
from workbench.store.curves import Curves
from workbench.store.manifest import CaseRecord
from workbench.studies.config import Seed

from .catalogue import Catalogue, Model, family_names, installed_family
from .document import Document, as_call
from .plain import OPTIONAL, PYTHON_ONLY

if TYPE_CHECKING:
    import pandas as pd

MOST_SIMULATED = 2 * 10**9
POINTS = 300


class _Options(Settings):
    resamples: Annotated[Whole, Field(ge=19, le=10**6)]
    seed: Seed


@dataclass(frozen=True)
class Candidate:
    model: str
    ks: float = np.nan
    p_value: float = np.nan
    log_likelihood: float = np.nan
    aic: float = np.nan
    bic: float = np.nan
    parameters: dict[str, float] = field(default_factory=dict)
    reason: str | None = field(default=None, metadata=OPTIONAL)
    """Why it could not be fitted."""
    distribution: Univariate | None = field(default=None, metadata=PYTHON_ONLY, repr=False)


@dataclass(frozen=True, repr=False)
class GofResult(Document):
    kind = "gof"

    models: list[Candidate]
    """The best first."""
    n: int
    dropped: int
    data: dict[str, Any]
    resamples: int
    _ascending: Array = field(metadata=PYTHON_ONLY)
    _python: str = field(metadata=PYTHON_ONLY)

    def _call(self) -> str:
        return self._python

    def to_dataframe(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.to_dict()["models"])

    @quietly
    def _pictured(self) -> list[tuple[CaseRecord, pl.DataFrame]]:
        values, n, curves = self._ascending, self.n, Curves()
        ranks = np.unique(np.linspace(0, n - 1, POINTS).round().astype(int))
        margin = np.ptp(values) / 20
        x = np.linspace(values[0] - margin, values[-1] + margin, POINTS)
        curves.add_data_histogram(n, "density", values, np.ones(n), whole=not (values % 1).any())
        curves.add(
            n, "cdf", "", "data", np.append(values[0], values[ranks]), np.append(0, (ranks + 1) / n)
        )
        for candidate in self.models:
            if (law := candidate.distribution) is not None:
                points = np.unique(x.round()) if law.discrete else x
                curves.add(n, "density", "", candidate.model, points, law.pdf(points))
                curves.add(n, "cdf", "", candidate.model, x, law.cdf(x))
                curves.add(
                    n, "quantiles", "", candidate.model, law.ppf((ranks + 0.5) / n), values[ranks]
                )
        record = CaseRecord(
            labels={},
            family="",
            prior="",
            source=self.data["origin"],
            sizes=[n],
            columns=[],
            free_columns=[],
            unit=self.data["unit"],
        )
        return [(record, curves.table())]


def _judge(family: Family[Any], ascending: Array, options: _Options) -> Candidate:
    layout, lowest = family.layout, ascending[0]
    if not isinstance(layout, Numbers):
        raise InputError(f"gof takes models of one column of numbers, which {family.name} is not.")
    if lowest < layout.lower or (layout.open and lowest == layout.lower):
        side = "above" if layout.open else "of at least"
        return Candidate(
            family.name,
            reason=f"It needs values {side} {layout.lower:g}, and the data hold {lowest:.10g}.",
        )
    if layout.whole and len(broken := ascending[ascending % 1 != 0]):
        return Candidate(
            family.name, reason=f"It needs whole numbers, and the data hold {broken[0]:.10g}."
        )
    n = len(ascending)
    fit = fit_ml(family, family.statistics(ascending[None], np.ones((1, n))), 0.95)
    if fit.status[0].name != "ok":
        return Candidate(family.name, reason=fit.status[0].reason)
    values, likelihood = fit.estimate.values, float(fit.overall["log_likelihood"][0])
    law: Any = take(fit.predictive, 0)
    return Candidate(
        family.name,
        ks=float(ks_statistic(family, values, ascending[None])[0]),
        p_value=bootstrap_p_value(family, values, ascending, options.resamples, options.seed),
        log_likelihood=likelihood,
        aic=2 * family.dimension - 2 * likelihood,
        bic=family.dimension * np.log(n) - 2 * likelihood,
        parameters=dict(
            zip(
                column_names(family.parameters),
                fit.by_parameter["estimate"][0].tolist(),
                strict=True,
            )
        ),
        distribution=law,
    )


def gof(
    data: Any,
    model: Model | Sequence[Model] | None = None,
    *,
    resamples: int = 1999,
    seed: int = 1,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    **reading: Any,
) -> GofResult:
    """Fit each candidate family by ML, and rank them by the Kolmogorov–Smirnov statistic.

    By default the candidates are all the installed families for one column of numbers.
    """
    call = as_call(gof, locals())
    options = _Options.read({"resamples": resamples, "seed": seed})
    selection = Selection.read(reading)
    if selection.by:
        raise InputError("gof takes one group. Pick it with --where.")
    named = [model] if isinstance(model, str | type) else list(model or [])
    types = [Catalogue().family(name) for name in named] or list(
        map(installed_family, family_names())
    )
    types = types if named else [each for each in types if isinstance(each.layout, Numbers)]
    dataset = read_dataset(data, Numbers(), selection)
    ascending = np.sort(dataset.pooled().one_by_one())
    simulated = len(ascending) * options.resamples
    limits.require_at_most(simulated, MOST_SIMULATED, "Rows × resamples", "Lower --resamples.")
    if len(ascending) < 3:
        raise InputError("A test of fit needs at least three values.")
    candidates = [_judge(each.build(Setup()), ascending, options) for each in dict.fromkeys(types)]
    result = GofResult(
        sorted(candidates, key=lambda candidate: np.nan_to_num(candidate.ks, nan=2)),
        len(ascending),
        dataset.dropped,
        {"origin": dataset.origin, "unit": dataset.unit, "notes": dataset.notes},
        options.resamples,
        ascending,
        call,
    )
    if out is not None:
        result.save(out, overwrite=overwrite)
    return result
