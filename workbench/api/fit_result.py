"""What `fit` returns for a parametric family."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import polars as pl

from workbench.core import Array, Binary, InputError, Sampleable, Series, Vectors
from workbench.core.family import single
from workbench.core.records import concatenate
from workbench.data.selection import Selection
from workbench.measures.decision import Decision
from workbench.measures.misfit import Misfit
from workbench.methods.model import build_model, sampler_inputs
from workbench.methods.trace import to_netcdf
from workbench.store.manifest import CaseRecord
from workbench.store.stored import trace_file
from workbench.studies.pictures import Pictures
from workbench.studies.predictive_pictures import add_predictives
from workbench.studies.records import describe_family
from workbench.studies.search_pictures import add_search_pictures

from . import comparing, questions
from .analysis import Analysis, FitOptions
from .answers import (
    AgreementAnswer,
    Alternative,
    Answer,
    BayesAnswer,
    Bound,
    Comparison,
    DensityAnswer,
    McmcAnswer,
    MlAnswer,
    PriorEffect,
    Summary,
    Tail,
    Threshold,
)
from .document import Document
from .plain import OPTIONAL, PYTHON_ONLY, plain
from .request import Request, has_columns, read_data

if TYPE_CHECKING:
    import pandas as pd

MOST_PICTURED_GROUPS = 6


@dataclass(frozen=True, kw_only=True, repr=False)
class FitResult(Document):
    """What each method says. With `by`, the methods' answers are those of `groups[NAME]`."""

    kind = "fit"

    model: str
    n: int
    dropped: int
    data: dict[str, Any]
    level: float
    seed: int
    prior: dict[str, Any] | None
    ml: MlAnswer | None = field(default=None, metadata=OPTIONAL)
    bayes: BayesAnswer | None = field(default=None, metadata=OPTIONAL)
    mcmc: McmcAnswer | None = field(default=None, metadata=OPTIONAL)
    density: DensityAnswer | None = field(default=None, metadata=OPTIONAL)
    priors: Sequence[PriorEffect] = field(default=(), metadata=OPTIONAL)
    bounds: Sequence[Bound] = field(default=(), metadata=OPTIONAL)
    tails: Sequence[Tail] = field(default=(), metadata=OPTIONAL)
    thresholds: Sequence[Threshold] = field(default=(), metadata=OPTIONAL)
    groups: dict[str, "FitResult"] = field(default_factory=dict, metadata=PYTHON_ONLY)
    comparisons: Sequence[Comparison] = field(default=(), metadata=OPTIONAL)
    decision: Decision | None = field(default=None, metadata=OPTIONAL)
    _request: Request | None = field(default=None, metadata=PYTHON_ONLY)
    """With groups, the whole of what `_analysis` may be only the first part of."""
    _analysis: Analysis = field(metadata=PYTHON_ONLY)
    _indices: range = field(metadata=PYTHON_ONLY)

    # These cost far more than the estimates, so they wait until they are read.

    @cached_property
    def agreement(self) -> AgreementAnswer | None:
        return self._of_its_sample(Analysis.agreement)

    @cached_property
    def _misfits(self) -> list[Misfit]:
        return self._of_its_sample(Analysis.misfits) or []

    @property
    def misfit(self) -> str | None:
        return " ".join(each.text for each in self._misfits) or None

    @property
    def misfit_causes(self) -> list[str]:
        return [each.cause for each in self._misfits]

    @cached_property
    def quantities(self) -> dict[str, dict[str, Summary]]:
        return self._of_its_sample(Analysis.quantities) or {}

    @cached_property
    def alternatives(self) -> dict[str, Alternative]:
        return self._of_its_sample(Analysis.alternatives) or {}

    def _of_its_sample[T](self, question: Callable[[Analysis, int], T]) -> T | None:
        return None if self.groups else question(self._analysis, self._indices[0])

    def to_dict(self) -> dict[str, Any]:
        unless_empty = {
            "misfit_causes": self.misfit_causes,
            "quantities": plain(self.quantities),
            "alternatives": plain(self.alternatives),
            "groups": {name: group.to_dict() for name, group in self.groups.items()},
        }
        always = {"agreement": plain(self.agreement), "misfit": self.misfit}
        return plain(self) | always | {key: value for key, value in unless_empty.items() if value}

    def _answers(self) -> dict[str, Answer[Any]]:
        each = {"ml": self.ml, "bayes": self.bayes, "mcmc": self.mcmc}
        return {method: answer for method, answer in each.items() if answer is not None}

    def to_dataframe(self) -> "pd.DataFrame":
        """One row per method and parameter, and per group where there are groups."""
        import pandas as pd

        return pd.DataFrame(
            ({"group": group} if self.groups else {})
            | {"method": method, "parameter": name, "status": answer.status}
            | vars(summary)
            for group, result in (self.groups or {"": self}).items()
            for method, answer in result._answers().items()
            for name, summary in answer.parameters.items()
        )

    def _places(self) -> list[tuple[Analysis, int]]:
        return [(each._analysis, each._indices[0]) for each in (self.groups or {"": self}).values()]

    def _pictured(self) -> list[tuple[CaseRecord, pl.DataFrame]]:
        pictured = []
        for analysis, index in self._places()[:MOST_PICTURED_GROUPS]:
            request = analysis.request
            data, pictures = single(analysis.data, index), Pictures(request.family)
            n, group = int(data.n[0]), list(request.dataset.samples)[index]
            pictures.add_posteriors(n, analysis.ways, index)
            add_predictives(
                pictures, n, analysis.ways, index, analysis.samples[index] if n else None
            )
            add_search_pictures(
                pictures,
                n,
                data,
                analysis.ways,
                index,
                analysis.samples[index].observations,
                {"em", "hidden"},
            )
            own = request.for_data(data)
            if len(own.priors) > 1:
                pictures.add_priors(own.priors, data)
            pictures.add_profiles(data, analysis.ways, index)
            record = describe_family(
                request.family,
                own.prior,
                labels={"group": group} if group else {},
                source=self.data["origin"],
                sizes=[n],
                unit=self.data["unit"],
                level=self.level,
            )
            pictured.append((record, pictures.table()))
        return pictured

    def hidden(self) -> "pd.DataFrame":
        """By ML, each row's likeliest hidden state or component, and the probability of each."""
        return self._hidden().to_pandas()

    def _hidden(self) -> pl.DataFrame:
        tables = []
        for analysis, index in self._places():
            rows = analysis.samples[index].observations
            found = analysis.request.family.hidden(single(analysis.ml.estimate.values, index), rows)
            if not found or analysis.ml.status[index].name == "undefined":
                raise InputError(f"This {self.model} fit has no hidden variables to give.")
            group = (
                {"group": [list(analysis.request.dataset.samples)[index]] * len(rows)}
                if self.groups
                else {}
            )
            tables.append(
                pl.DataFrame(
                    group | self._as_given(rows) | found | {"row": analysis.samples[index].rows}
                )
            )
        return pl.concat(tables)

    def _as_given(self, rows: Array) -> dict[str, Any]:
        request = self._analysis.request
        labels, columns = request.dataset.categories, rows.reshape(len(rows), -1).T
        if isinstance(request.family.layout, Vectors) and len(labels) > 1:
            return {f"value[{name}]": each for name, each in zip(labels, columns, strict=True)}
        values = pl.Series(columns[0], nan_to_null=True)
        if isinstance(request.family.layout, Series) and labels:
            return {"value": pl.Series(labels).gather(values.cast(pl.Int64))}
        return {"value": values}

    def pymc_model(self) -> Any:
        """The PyMC model that was sampled. Its variables have a first axis with one entry a fit."""
        request = self._analysis.request
        if not isinstance(request.family, Sampleable) or request.prior is None:
            raise InputError(f"{self.model} has no PyMC model.")
        parts = {analysis: analysis.data for analysis, _ in self._places()}
        if not self.groups:
            parts = {self._analysis: single(self._analysis.data, self._indices[0])}
        requests: list[Any] = [analysis.request for analysis in parts]
        inputs = [
            sampler_inputs(own.family, own.prior, data)
            for own, data in zip(requests, parts.values(), strict=True)
        ]
        return build_model(request.family, concatenate(inputs))

    def update(
        self, data: Any = None, *, counts: Mapping[Any, Any] | None = None, **reading: Any
    ) -> "FitResult":
        """One fit of the old and the new data together, under the same prior and options."""
        request = self._request or self._analysis.request
        old = request.dataset
        if not self.groups:
            group = list(old.samples)[self._indices[0]]
            old = replace(old, samples={"": old.samples[group]})
        kept = request.selection.model_dump(exclude_defaults=True) if has_columns(data) else {}
        if not self.groups and kept.pop("by", None):
            kept["where"] = request.selection.where | {request.selection.by: group}
        if isinstance(request.family.layout, Binary):
            kept |= {"success": old.categories[1]}
        if isinstance(request.family.layout, Vectors):
            kept |= {"column": old.categories, "exclude": None} if has_columns(data) else {}
        elif old.categories and not old.categories[0].startswith("not "):
            kept |= {"categories": old.categories}
        new = read_data(data, counts, request.layout, Selection.read(kept | reading))
        if new.gaps and not old.gaps:
            raise InputError(
                "The new rows have empty cells, which changes the model. Fit all the rows afresh."
            )
        if ("" in new.samples) != ("" in old.samples):
            raise InputError("The old and the new data must both have groups, or both have none.")
        options = self._analysis.options
        options = options if self.groups else options.model_copy(update={"baseline": None})
        call = f"{request.call}.update(more_data)"
        return result_of(replace(request, dataset=old.joined(new), call=call), options)

    def _traces(self) -> dict[str, bytes]:
        return {
            trace_file(case, "mcmc", result.n): to_netcdf(*result.mcmc.source)
            for case, result in enumerate((self.groups or {"": self}).values())
            if result.mcmc and result.mcmc.status != "undefined"
        }

    def _call(self) -> str:
        return self._analysis.request.call


def result_of(request: Request, options: FitOptions) -> FitResult:
    analyses = [Analysis(part, options) for part in request.in_parts()]
    places = [(analysis, index) for analysis in analyses for index in range(len(analysis.samples))]
    dataset, names = request.dataset, list(request.dataset.samples)
    shared: dict[str, Any] = {
        "model": request.family.name,
        "level": options.level,
        "seed": options.seed,
    }
    source = {"origin": dataset.origin, "unit": dataset.unit, "notes": dataset.notes}

    def of_group(name: str, analysis: Analysis, index: int) -> FitResult:
        data, answers = single(analysis.data, index), analysis.answers(index)
        own = analysis.request.for_data(data)
        return FitResult(
            **shared,
            **answers,  # type: ignore[arg-type]
            n=int(data.n[0]),
            prior=questions.main_prior(own),
            dropped=0 if name else dataset.dropped,
            data=source | {"description": own.family.describe(data)},
            priors=questions.prior_effects(own, data, options.level),
            bounds=questions.boundary_bounds(own, data, analysis.ml, index, options.level),
            tails=questions.tails(answers, options.criteria),
            thresholds=[
                questions.threshold(own, data, answers, *asked, options.level)
                for asked in options.thresholds
            ],
            _analysis=analysis,
            _indices=range(index, index + 1),
        )

    if names == [""]:
        return of_group("", *places[0])
    groups = {name: of_group(name, *place) for name, place in zip(names, places, strict=True)}
    answers = {name: group._answers() for name, group in groups.items()}
    each = [(analysis.request, single(analysis.data, index)) for analysis, index in places]
    contest = comparing.contest_of(dict(zip(names, each, strict=True)))
    columns, baseline = comparing.comparable_columns(request.family), options.baseline or names[0]
    n = sum(group.n for group in groups.values())
    return FitResult(
        **shared,
        n=n,
        prior=questions.prior_of_groups(request, [group.prior for group in groups.values()]),
        dropped=dataset.dropped,
        data=source | {"description": f"{n:,} observations in {len(names)} groups"},
        groups=groups,
        comparisons=comparing.compare_groups(answers, contest, columns, baseline, options.level),
        decision=comparing.decide(
            request, contest, options.compare, options.level, options.lower_is_better
        ),
        _request=request,
        _analysis=analyses[0],
        _indices=range(len(analyses[0].samples)),
    )
