"""What `fit` returns."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import chain, count
from typing import TYPE_CHECKING, Any

import numpy as np

from workbench.commands.criticism.group import FittedGroup, pymc_model
from workbench.commands.criticism.ranking import Ranking
from workbench.commands.criticism.text import ranking_blocks, ranking_drawings
from workbench.commands.criticism.tree import to_datatree, trace_netcdf
from workbench.commands.inputs.request import Request, read_data
from workbench.commands.outputs.document import Document
from workbench.commands.outputs.plain import OPTIONAL, PYTHON_ONLY, computed
from workbench.core import Binary, InputError, Vectors
from workbench.core.arrays.records import single
from workbench.data.arguments import has_columns
from workbench.data.selection import Selection
from workbench.methods.mcmc.sampling import MCMC, sampler_of
from workbench.methods.mcmc.trace import to_netcdf
from workbench.store.case_result import CaseResult
from workbench.store.folder import TRACE
from workbench.store.manifest import CaseRecord
from workbench.store.stored import trace_file
from workbench.store.tables.curves import Curves
from workbench.store.tables.health import FitHealth
from workbench.store.tables.summary_file import table_of
from workbench.text.blocks import Block, Heading
from workbench.verdicts.adequacy.misfit import Misfit
from workbench.verdicts.groups.decision import Decision
from workbench.verdicts.groups.yardstick import comparable_columns
from workbench.views.canvas import Drawing

from . import questions
from .analysis import Analysis, FitOptions
from .answers import (
    AgreementAnswer,
    Ahead,
    Alternative,
    Answer,
    BayesAnswer,
    Bound,
    Comparison,
    DataFacts,
    DensityAnswer,
    Lift,
    McmcAnswer,
    MlAnswer,
    Prediction,
    PriorEffect,
    PriorFacts,
    Summary,
    Tail,
    Threshold,
    reciprocal,
)
from .figures import fit_drawings
from .groups import comparing
from .groups.lifts import find_lifts
from .groups.standings import Group, other_standings
from .hidden import hidden_columns
from .likelihood import Likelihood
from .text.estimates import fit_blocks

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
    data: DataFacts
    level: float
    seed: int
    prior: PriorFacts | None
    ml: MlAnswer | None = field(default=None, metadata=OPTIONAL)
    bayes: BayesAnswer | None = field(default=None, metadata=OPTIONAL)
    mcmc: McmcAnswer | None = field(default=None, metadata=OPTIONAL)
    density: DensityAnswer | None = field(default=None, metadata=OPTIONAL)
    given: MlAnswer | None = field(default=None, metadata=OPTIONAL)
    """With every parameter fixed, those values in the place of any method's estimate."""
    likelihoods: Sequence[Likelihood] = field(default=(), metadata=OPTIONAL)
    others: dict[str, Answer] = field(default_factory=dict, metadata=OPTIONAL)
    """The answers of methods that a user has added."""
    priors: Sequence[PriorEffect] = field(default=(), metadata=OPTIONAL)
    bounds: Sequence[Bound] = field(default=(), metadata=OPTIONAL)
    tails: Sequence[Tail] = field(default=(), metadata=OPTIONAL)
    thresholds: Sequence[Threshold] = field(default=(), metadata=OPTIONAL)
    groups: dict[str, "FitResult"] = field(default_factory=dict, metadata=OPTIONAL)
    lifts: Sequence[Lift] = field(default=(), metadata=OPTIONAL)
    _compare: Any = field(default=list, metadata=PYTHON_ONLY)
    decision: Decision | None = field(default=None, metadata=OPTIONAL)
    loo: Ranking | None = field(default=None, metadata=OPTIONAL)
    models: dict[str, "FitResult"] = field(default_factory=dict, metadata=OPTIONAL)
    """With several models, the fit of each. The other fields are those of the first of these."""
    _request: Request | None = field(default=None, metadata=PYTHON_ONLY)
    """With groups, the whole of what `_analysis` may be only the first part of."""
    _analysis: Analysis = field(metadata=PYTHON_ONLY)
    _indices: range = field(metadata=PYTHON_ONLY)

    # These cost far more than the estimates, so they wait until they are read.

    @computed
    def agreement(self) -> AgreementAnswer | None:
        return self._of_its_sample(Analysis.agreement)

    @computed
    def comparisons(self) -> list[Comparison]:
        return self._compare()

    @computed
    def prediction(self) -> Prediction | None:
        return None if self.density or self.given else self._of_its_sample(Analysis.prediction)

    @computed
    def next(self) -> Ahead | None:
        return self._of_its_sample(Analysis.ahead)

    @cached_property
    def _misfits(self) -> list[Misfit]:
        return self._of_its_sample(Analysis.misfits) or []

    @computed
    def misfit(self) -> str | None:
        return " ".join(each.text for each in self._misfits) or None

    @computed
    def misfit_causes(self) -> list[str]:
        return [each.cause for each in self._misfits]

    @computed
    def quantities(self) -> dict[str, dict[str, Summary]]:
        return self._of_its_sample(Analysis.quantities) or {}

    @computed
    def alternatives(self) -> dict[str, Alternative]:
        return self._of_its_sample(Analysis.alternatives) or {}

    @computed
    def reciprocals(self) -> dict[str, dict[str, Summary]]:
        """Such as a gamma's scale, by method: one over an estimate, and over its interval."""
        return {
            parameter.reciprocal: {
                method: reciprocal(answer.parameters[parameter.name])
                for method, answer in self.answers.items()
            }
            for parameter in self._analysis.case.model.parameters
            if parameter.reciprocal and not self.groups
        }

    def _of_its_sample[T](self, question: Callable[[Analysis, int], T]) -> T | None:
        return None if self.groups else question(self._analysis, self._indices[0])

    @property
    def is_evaluation(self) -> bool:
        return any(each.given for each in (self, *self.groups.values()))

    @property
    def answers(self) -> dict[str, Answer]:
        """By method."""
        named = {"ml": self.ml, "bayes": self.bayes, "mcmc": self.mcmc, "density": self.density}
        named["given"] = self.given
        return {method: answer for method, answer in named.items() if answer} | self.others

    def to_dataframe(self) -> "pd.DataFrame":
        """One row per method and parameter, and per group where there are groups.

        For a density, its values on a grid.
        """
        import pandas as pd

        if self.density:
            if len(self._analysis.case.categories) > 1:
                raise InputError("For several columns, evaluate result.density.predictive.pdf.")
            found = self._pictured()[0][1].where(series="density")
            return pd.DataFrame(
                np.transpose(found[0].xy) if found else [], columns=["x", "density"]
            )
        return pd.DataFrame(
            ({"group": group} if self.groups else {})
            | {"method": method, "parameter": name, "status": answer.status}
            | vars(summary)
            for group, result in (self.groups or {"": self}).items()
            for method, answer in result.answers.items()
            for name, summary in answer.parameters.items()
        )

    @property
    def title(self) -> str:
        if self.models:
            return f"{len(self.models)} models of {self.data['unit'] or self.data['origin']}"
        return f"A {self.model} fit of {self.data['unit'] or self.data['origin']}"

    def blocks(self) -> list[Block]:
        if not self.loo:
            return fit_blocks(self)
        each = ([Heading(name), *fit.blocks()] for name, fit in self.models.items())
        return [*ranking_blocks(self.loo), *chain.from_iterable(each)]

    def _places(self) -> list[tuple[Analysis, int]]:
        return [(each._analysis, each._indices[0]) for each in (self.groups or {"": self}).values()]

    def _pictured(self) -> list[tuple[CaseRecord, Curves]]:
        return [each.pictured(at) for each, at in self._places()[:MOST_PICTURED_GROUPS]]

    def _drawings(self, cases: list[CaseResult]) -> Iterable[Drawing]:
        if not self.loo:
            return fit_drawings(self, cases)
        name = next(iter(self.models))
        own = (replace(d, title=f"{name}: {d.title}") for d in fit_drawings(self, cases))
        return [*ranking_drawings(self.loo), *own]

    def hidden(self) -> "pd.DataFrame":
        """By ML, each row's likeliest hidden state or component, and the probability of each."""
        return self._hidden().to_pandas()

    def _hidden(self) -> Any:
        return table_of(hidden_columns(*place, bool(self.groups)) for place in self._places())

    def _groups(self) -> list[FittedGroup]:
        return [FittedGroup(*place) for place in self._places()]

    def pymc_model(self, *, fast: bool = False) -> Any:
        """The model as a textbook writes it, with these data observed and this prior.

        `fast` gives the density that was sampled instead, with a first axis of one entry a fit.
        """
        return pymc_model(self._groups(), fast)

    def to_arviz(
        self, method: str | None = None, *, draws: int | None = None, pointwise: bool = True
    ) -> Any:
        """A DataTree of the `"mcmc"` draws, or of exact `"bayes"` ones. MCMC is the default.

        `draws` is the number in each chain. Without `pointwise`, it has only the parameters, and
        no data, log-likelihood or predictives.
        """
        return to_datatree(self._groups(), method, draws, pointwise)

    def update(
        self, data: Any = None, *, counts: Mapping[Any, Any] | None = None, **reading: Any
    ) -> "FitResult":
        """One fit of the old and the new data together, under the same prior and options."""
        if self.models:
            raise InputError("Update one model at a time: result.models[NAME].update(…).")
        request = self._request or self._analysis.request
        old = request.dataset
        if old.is_empty and not old.beside and request.read_for:
            selection = Selection.read(
                request.selection.model_dump(exclude_defaults=True) | reading
            )
            first = request.read_for(read_data(data, counts, request.layout, selection))
            first = replace(first, selection=selection, call=f"{request.call}.update(more_data)")
            return result_of(first, self._analysis.options)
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
        if new.pooled().observations.shape[1:] != old.pooled().observations.shape[1:]:
            raise InputError("The new data have another number of columns.")
        if new.gaps and not old.gaps:
            raise InputError(
                "The new rows have empty cells, which changes the model. Fit all the rows afresh."
            )
        if ("" in new.samples) != ("" in old.samples):
            raise InputError("The old and the new data must both have groups, or both have none.")
        options = self._analysis.options
        options = options if self.groups else options.model_copy(update={"baseline": None})
        call = f"{request.call}.update(more_data)"
        return result_of(replace(request.with_dataset(old.joined(new)), call=call), options)

    def _sampler(self) -> str | None:
        return sampler_of(self._analysis.case.model) if self._analysis.asked(MCMC) else None

    def _traces(self) -> dict[str, bytes]:
        names = chain([TRACE], (f"traces/model{place}.nc" for place in count(2)))
        trees = zip(names, (self.models or {"": self}).values(), strict=False)
        whole = {name: file for name, fit in trees if (file := trace_netcdf(fit._groups()))}
        return whole | {
            trace_file(case, "mcmc", result.n): to_netcdf(*result.mcmc.source)
            for case, result in enumerate((self.groups or {"": self}).values())
            if result.mcmc and result.mcmc.status != "undefined"
        }

    def _sampled(self) -> list[FitHealth]:
        return [
            result.mcmc.health(case, result.n)
            for case, result in enumerate((self.groups or {"": self}).values())
            if result.mcmc and result.mcmc.status != "undefined"
        ]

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
    facts = partial(DataFacts, origin=dataset.origin, unit=dataset.unit, notes=dataset.notes)

    def of_group(name: str, analysis: Analysis, index: int) -> FitResult:
        data, answers = single(analysis.data, index), analysis.answers(index)
        own = analysis.request.for_data(data)
        named: dict[str, Any] = {k: v for k, v in answers.items() if k in FitResult.__annotations__}
        return FitResult(
            **shared,
            **named,
            others={name: answer for name, answer in answers.items() if name not in named},
            n=int(data.n[0]),
            prior=questions.main_prior(own),
            dropped=0 if name else dataset.dropped,
            data=facts(description=own.family.describe(data)),
            priors=questions.prior_effects(own, data, options.level),
            bounds=questions.boundary_bounds(own, data, analysis.problem, index),
            likelihoods=analysis.likelihoods(index),
            tails=questions.tails(
                {method: answer.predictive for method, answer in answers.items()},
                options.criteria.one_ahead,
            ),
            thresholds=[
                questions.threshold(own, data, answers, *asked, options.level)
                for asked in options.thresholds(own.family)
            ],
            _analysis=analysis,
            _indices=range(index, index + 1),
        )

    if names == [""]:
        return of_group("", *places[0])
    groups = {name: of_group(name, *place) for name, place in zip(names, places, strict=True)}
    n = sum(group.n for group in groups.values())
    whole = partial(
        FitResult,
        **shared,
        n=n,
        prior=questions.prior_of_groups(request, [group.prior for group in groups.values()]),
        dropped=dataset.dropped,
        data=facts(description=f"{n:,} observations in {len(names)} groups"),
        groups=groups,
        _request=request,
        _analysis=analyses[0],
        _indices=range(len(analyses[0].samples)),
    )
    if request.given:
        return whole()
    answers = {name: group.answers for name, group in groups.items()}
    each = [(analysis.request, single(analysis.data, index)) for analysis, index in places]
    contest = comparing.contest_of(dict(zip(names, each, strict=True)))
    columns, baseline = comparable_columns(request.family), options.baseline or names[0]
    entries = {
        name: Group(own.family, data, answers[name])
        for name, (own, data) in zip(names, each, strict=True)
    }
    compare, level = options.compare, options.level
    decision = comparing.decide(request, contest, compare, level, options.lower_is_better)
    return whole(
        decision=replace(decision, methods=other_standings(entries, decision)),
        lifts=find_lifts(entries, contest, compare, baseline, options.lifts(request.family), level),
        _compare=partial(comparing.compare_groups, answers, contest, columns, baseline, level),
    )
