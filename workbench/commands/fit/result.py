"""What `fit` returns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from workbench.commands.criticism.ranking import Ranking
from workbench.commands.criticism.text import ranking_blocks
from workbench.commands.criticism.tree import to_datatree
from workbench.commands.inputs.request import Request
from workbench.commands.outputs.document import Document
from workbench.commands.outputs.facts import (
    DataFacts,
    PriorFacts,
    prior_facts,
    prior_of_groups,
)
from workbench.commands.outputs.plain import OPTIONAL, PYTHON_ONLY, computed
from workbench.core import InputError, counted
from workbench.text.blocks import Block, Heading
from workbench.verdicts.adequacy.misfit import Misfit
from workbench.verdicts.groups.decision import Decision

from . import predictions, questions
from .analysis import Analysis
from .answers import (
    AgreementAnswer,
    Ahead,
    Alternative,
    Answer,
    BayesAnswer,
    Bound,
    Comparison,
    DensityAnswer,
    Lift,
    McmcAnswer,
    MlAnswer,
    Prediction,
    PriorEffect,
    Summary,
    Tail,
    Threshold,
)
from .group import FittedGroup, pymc_model
from .groups import comparing
from .groups.lifts import find_lifts
from .groups.standings import other_standings
from .likelihood import Likelihood, likelihoods
from .options import FitOptions
from .text.estimates import fit_blocks
from .text.tables import MOST_ROWS

if TYPE_CHECKING:
    import pandas as pd

    from .report import FitReport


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
    _contest: comparing.Contest | None = field(default=None, metadata=PYTHON_ONLY)
    decision: Decision | None = field(default=None, metadata=OPTIONAL)
    loo: Ranking | None = field(default=None, metadata=OPTIONAL)
    models: dict[str, "FitResult"] = field(default_factory=dict, metadata=OPTIONAL)
    """With several models, the fit of each. The other fields are those of the first of these."""
    _groups: list[FittedGroup] = field(metadata=PYTHON_ONLY)
    _request: Request = field(metadata=PYTHON_ONLY)
    _call: str = field(metadata=PYTHON_ONLY)

    # These cost far more than the estimates, so they wait until they are read.

    @computed
    def agreement(self) -> AgreementAnswer | None:
        return self._of_its_sample(predictions.agreement)

    @computed
    def comparisons(self) -> list[Comparison]:
        return comparing.compare_groups(self._contest, self.groups) if self._contest else []

    @cached_property
    def _leading_comparisons(self) -> list[Comparison]:
        """Enough to fill a table: the leader's and the first groups'. Several priors need them
        all, as any may flip."""
        contest, lead = self._contest, self.decision and self.decision.lead
        if not contest or len(self.groups) <= MOST_ROWS or len(contest.priors) > 1:
            return self.comparisons
        first = list(self.groups)[: MOST_ROWS + 2]
        return comparing.compare_groups(contest, [*first, lead.group] if lead else first)

    @computed
    def prediction(self) -> Prediction | None:
        return None if self.density or self.given else self._of_its_sample(predictions.predict)

    @computed
    def next(self) -> Ahead | None:
        return self._of_its_sample(predictions.look_ahead)

    @cached_property
    def _misfits(self) -> list[Misfit]:
        return self._of_its_sample(questions.misfits) or []

    @computed
    def misfit(self) -> str | None:
        return " ".join(each.text for each in self._misfits) or None

    @computed
    def misfit_causes(self) -> list[str]:
        return [each.cause for each in self._misfits]

    @computed
    def quantities(self) -> dict[str, dict[str, Summary]]:
        return self._of_its_sample(questions.quantities) or {}

    @computed
    def alternatives(self) -> dict[str, Alternative]:
        return self._of_its_sample(questions.alternatives) or {}

    @computed
    def reciprocals(self) -> dict[str, dict[str, Summary]]:
        return self._of_its_sample(questions.reciprocals) or {}

    def _of_its_sample[T](self, question: Callable[[FittedGroup], T]) -> T | None:
        return None if self.groups else question(self._groups[0])

    @property
    def _each(self) -> dict[str, "FitResult"]:
        return self.groups or {"": self}

    @property
    def is_evaluation(self) -> bool:
        return any(each.given for each in self._each.values())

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
            if len(self._request.dataset.categories) > 1:
                raise InputError("For several columns, evaluate result.density.predictive.pdf.")
            found = self._report().pictured()[0][1].where(series="density")
            return pd.DataFrame(
                np.transpose(found[0].xy) if found else [], columns=["x", "density"]
            )
        return pd.DataFrame(
            ({"group": group} if self.groups else {})
            | {"method": method, "parameter": name, "status": answer.status}
            | vars(summary)
            for group, result in self._each.items()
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

    def _report(self) -> "FitReport":
        from .report import FitReport

        return FitReport(self)

    def hidden(self) -> "pd.DataFrame":
        """By ML, each row's likeliest hidden state or component, and the probability of each."""
        return self._hidden().to_pandas()

    def _hidden(self) -> Any:
        from workbench.store.tables.summary_file import table_of

        return table_of(
            questions.hidden_columns(group, bool(self.groups)) for group in self._groups
        )

    def pymc_model(self, *, fast: bool = False) -> Any:
        """The model as a textbook writes it, with these data observed and this prior.

        `fast` gives the density that was sampled instead, with a first axis of one entry a fit.
        """
        return pymc_model(self._groups, fast)

    def to_arviz(
        self, method: str | None = None, *, draws: int | None = None, pointwise: bool = True
    ) -> Any:
        """A DataTree of the `"mcmc"` draws, or of exact `"bayes"` ones. MCMC is the default.

        `draws` is the number in each chain. Without `pointwise`, it has only the parameters, and
        no data, log-likelihood or predictives.
        """
        return to_datatree(self._groups, method, draws, pointwise)

    def update(
        self, data: Any = None, *, counts: Mapping[Any, Any] | None = None, **reading: Any
    ) -> "FitResult":
        """One fit of the old and the new data together, under the same prior and options."""
        if self.models:
            raise InputError("Update one model at a time: result.models[NAME].update(…).")
        first = self._groups[0]
        options = (
            first.options if self.groups else first.options.model_copy(update={"baseline": None})
        )
        request = self._request.with_more(
            data, counts, reading, None if self.groups else first.name
        )
        return result_of(request, options, f"{self._call}.update(more_data)")


def result_of(request: Request, options: FitOptions, call: str) -> FitResult:
    dataset, level = request.dataset, options.level
    analyses = [Analysis(part, options, len(dataset.samples)) for part in request.in_parts()]
    fitted = [FittedGroup(each, at) for each in analyses for at in range(len(each.samples))]
    result = partial(
        FitResult, model=request.family.name, level=level, seed=options.seed, _call=call
    )
    facts = partial(DataFacts, origin=dataset.origin, unit=dataset.unit, notes=dataset.notes)

    def of_group(group: FittedGroup) -> FitResult:
        answers = group.answers
        named: dict[str, Any] = {k: v for k, v in answers.items() if k in FitResult.__annotations__}
        laws = {method: answer.predictive for method, answer in answers.items()}
        return result(
            **named,
            others={name: answer for name, answer in answers.items() if name not in named},
            n=int(group.data.n[0]),
            prior=next(iter(prior_facts(group.request)), None),
            dropped=0 if group.name else dataset.dropped,
            data=facts(description=group.family.describe(group.data)),
            priors=questions.prior_effects(group),
            bounds=questions.boundary_bounds(group),
            likelihoods=likelihoods(group),
            tails=questions.tails(laws, options.criteria.one_ahead),
            thresholds=[
                questions.threshold(group, *each) for each in options.thresholds(group.family)
            ],
            _groups=[group],
            _request=group.analysis.request,
        )

    groups = {group.name: of_group(group) for group in fitted}
    if list(groups) == [""]:
        return groups[""]
    n = sum(group.n for group in groups.values())
    whole = result(
        n=n,
        prior=prior_of_groups(request, [group.prior for group in groups.values()]),
        dropped=dataset.dropped,
        data=facts(description=f"{counted(n, 'observation')} in {counted(len(groups), 'group')}"),
        groups=groups,
        _groups=fitted,
        _request=request,
    )
    if request.given:
        return whole
    contest = comparing.Contest(request, options, {group.name: group for group in fitted})
    decision = comparing.decide(contest)
    decision = replace(decision, methods=other_standings(contest.groups, decision))
    return replace(whole, decision=decision, lifts=find_lifts(contest), _contest=contest)
