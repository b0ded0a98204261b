"""`gof`: which family fits a column, and whether any does."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, Any, Unpack

import numpy as np
from pydantic import Field

from workbench.commands.inputs.catalogue import Catalogue, ModelSpec, family_names, installed_family
from workbench.commands.inputs.data_options import DataOptions, shows_data_options
from workbench.commands.outputs.document import Document, as_call
from workbench.commands.outputs.facts import DataFacts
from workbench.commands.outputs.plain import PYTHON_ONLY
from workbench.core import Array, InputError, Numbers, Setup, counted, limits
from workbench.core.arrays.records import take
from workbench.core.parameters import column_names, to_columns
from workbench.data.observations import read_dataset
from workbench.data.selection import Selection
from workbench.data.settings import Settings, Whole
from workbench.measures.trial import Seed
from workbench.methods.method import Problem
from workbench.methods.ml import ML
from workbench.text.blocks import Block
from workbench.verdicts.adequacy.goodness import bootstrap_p_value, ks_statistic
from workbench.verdicts.adequacy.rounded import Grid, IntervalFit, find_grid

from .text import Candidate, gof_blocks

if TYPE_CHECKING:
    import pandas as pd

    from .figures import GofReport

MOST_SIMULATED = 2 * 10**9


class _Options(Settings):
    resamples: Annotated[Whole, Field(ge=19, le=10**6)]
    seed: Seed


@dataclass(frozen=True, repr=False)
class GofResult(Document):
    kind = "gof"

    models: list[Candidate]
    """By BIC, the best first."""
    n: int
    dropped: int
    data: DataFacts
    resamples: int
    step: float
    """The width of the interval that each value stands for, or 0 where they are taken as exact."""
    _ascending: Array = field(metadata=PYTHON_ONLY)
    _call: str = field(metadata=PYTHON_ONLY)

    @property
    def title(self) -> str:
        return f"Which family fits {self.data['unit'] or self.data['origin']}?"

    def blocks(self) -> list[Block]:
        return gof_blocks(self)

    def _report(self) -> "GofReport":
        from .figures import GofReport

        return GofReport(self)

    def to_dataframe(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.to_dict()["models"])


def _why_not(layout: Numbers, ascending: Array, grid: Grid) -> str | None:
    lowest = ascending[0]
    # A rounded value on an open bound stands for the values just inside it.
    if lowest < layout.lower or (layout.open and lowest == layout.lower and not grid.coarse):
        side = "above" if layout.open else "of at least"
        return f"It needs values {side} {layout.lower:g}, and the data hold {lowest:.10g}."
    if layout.whole and len(broken := ascending[ascending % 1 != 0]):
        return f"It needs whole numbers, and the data hold {broken[0]:.10g}."
    return None


def _judge(family: Any, ascending: Array, grid: Grid, options: _Options) -> Candidate:
    layout, n = family.layout, len(ascending)
    if not isinstance(layout, Numbers):
        raise InputError(
            f"gof cannot test {family.name}. It takes families that are only for one column of "
            "numbers; leave out --model to try them all."
        )
    if reason := _why_not(layout, ascending, grid):
        return Candidate(family.name, reason=reason)
    if grid.coarse and len(grid.points) <= family.dimension:
        return Candidate(
            family.name,
            reason=f"The data hold {counted(len(grid.points), 'distinct value')}, too few to test "
            f"a model of {counted(family.dimension, 'parameter')}.",
        )
    inside = ascending
    if grid.coarse and not layout.whole:
        inside = np.where(ascending == layout.lower, layout.lower + grid.step / 4, ascending)
    fit = Problem(family, family.statistics(inside[None], np.ones((1, n)))).solved(ML)
    if fit.status[0].name != "ok":
        return Candidate(family.name, reason=fit.status[0].reason)
    if grid.coarse:
        found = IntervalFit(family, fit.estimate, grid)
        values, likelihood, ks = found.values, found.log_likelihood, found.ks
        p_value = found.p_value(options.resamples, options.seed)
    else:
        simulated = n * options.resamples
        limits.require_at_most(simulated, MOST_SIMULATED, "Rows × resamples", "Lower --resamples.")
        values, likelihood = fit.estimate.values, float(fit.numbers["log_likelihood"][0])
        ks = float(ks_statistic(family, values, ascending[None])[0])
        p_value = bootstrap_p_value(
            family, values, ascending, grid.step, options.resamples, options.seed
        )
    law: Any = take(family.distribution(values), 0)
    estimates = to_columns(family.parameters, values)[0].tolist()
    return Candidate(
        family.name,
        ks=ks,
        p_value=p_value,
        log_likelihood=likelihood,
        aic=2 * family.dimension - 2 * likelihood,
        bic=family.dimension * float(np.log(n)) - 2 * likelihood,
        parameters=dict(zip(column_names(family.parameters), estimates, strict=True)),
        reciprocals={
            p.reciprocal: float(1 / values[p.name][0]) for p in family.parameters if p.reciprocal
        },
        distribution=law,
    )


@shows_data_options
def gof(
    data: Any,
    model: ModelSpec | Sequence[ModelSpec] | None = None,
    *,
    resamples: int = 1999,
    seed: int = 1,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    **reading: Unpack[DataOptions],
) -> GofResult:
    """Fit each candidate family by ML, and rank them by BIC, and test each one.

    By default the candidates are all the installed families for one column of numbers.
    """
    call = as_call(gof, locals())
    options = _Options.read({"resamples": resamples, "seed": seed})
    selection = Selection.read(reading)
    if selection.by:
        raise InputError("gof takes one group. Pick it with --where.")
    named = [model] if isinstance(model, str | type) else list(model or [])
    types = [Catalogue().family(name) for name in named] or [
        each
        for each in map(installed_family, family_names())
        if isinstance(getattr(each, "layout", None), Numbers)
    ]
    dataset = read_dataset(data, Numbers(), selection)
    ascending = np.sort(dataset.pooled().one_by_one())
    if len(ascending) < 3:
        raise InputError("A test of fit needs at least three values.")
    grid = find_grid(ascending)
    candidates = [
        _judge(each.build(Setup()), ascending, grid, options) for each in dict.fromkeys(types)
    ]
    result = GofResult(
        sorted(candidates, key=lambda candidate: np.nan_to_num(candidate.bic, nan=np.inf)),
        len(ascending),
        dataset.dropped,
        {"origin": dataset.origin, "unit": dataset.unit, "notes": dataset.notes},
        options.resamples,
        grid.step * grid.coarse,
        ascending,
        call,
    )
    if out is not None:
        result.save(out, overwrite=overwrite)
    return result
