"""The `convergence` kind."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

from pydantic import Field, field_validator

from workbench.core import InputError
from workbench.data.settings import Limits, Names, NumberList, Positive, Settings
from workbench.data.sources import Subsets
from workbench.measures.arms import ArmsTable, rival_cases
from workbench.measures.trial import Case, Probability
from workbench.methods.density import DENSITY
from workbench.methods.method import choose_methods, known_methods
from workbench.store.case_result import CaseResult
from workbench.studies.cases.builder import Finder
from workbench.studies.config import Config, in_table
from workbench.studies.study import Study
from workbench.studies.sweeps import sweep_findings
from workbench.text.blocks import Block
from workbench.verdicts.agreement.ahead import check_ahead
from workbench.verdicts.agreement.criteria import Criteria
from workbench.views.parameters.posterior import POSTERIOR
from workbench.views.parameters.states import STATES
from workbench.views.predictive.figure import PREDICTIVE
from workbench.views.predictive.rates import RATES

from .findings import convergence_findings
from .rival_models import model_findings
from .rival_priors import prior_findings
from .tables import paired_table, predictives_table
from .typical import most_candidates, typical_replicate


class AgreementTable(Settings):
    tolerance: Probability = 0.01
    above: NumberList = ()
    below: NumberList = ()
    within: Limits | None = None
    next: Positive | None = None


class ConvergenceConfig(Config):
    methods: Names | None = None
    agreement: AgreementTable = Field(default_factory=AgreementTable)
    arms: ArmsTable | None = None

    _known_methods = field_validator("methods")(known_methods)

    @property
    def criteria(self) -> Criteria:
        return Criteria(**dict(self.agreement))


class Convergence(Study[ConvergenceConfig]):
    config_type = ConvergenceConfig
    default_views = (POSTERIOR, PREDICTIVE, STATES, RATES)
    default_curves = (
        "tv_to_bayes", "kl", "estimation_error", "ise", "log_loss", "test_error", "agree",
        "estimate", "squared_error", "covered", "tv_to_normal", "ks_to_bayes", "agree_next",
        "chance_within", "probability_best", "expected_loss", "probability_above",
    )  # fmt: skip
    findings = staticmethod(convergence_findings)
    overview = staticmethod(predictives_table)
    details = staticmethod(paired_table)

    def prepared(self, case: Case, finder: Finder) -> Case:
        case.source.observations(0, 0)  # refuses a config with nothing to draw from
        if isinstance(case.source, Subsets) and not case.source.shuffle:
            # Further replicates would be copies, and their agreement would pass for precision.
            self.config = self.config.model_copy(update={"replicates": 1})
        if case.model.parameters:
            try:
                check_ahead(case.model, self.config.criteria)
            except InputError as error:  # which names the options of `fit`
                raise InputError(f"[agreement]: {error}".replace(" --", " ")) from None
        with in_table("arms"):
            rival_cases(case)
        # One list of methods may serve both parametric models and densities.
        asked = [
            name
            for name in self.config.methods or ()
            if case.model.parameters and not (name == DENSITY.name and case.has_rivals)
        ]
        return replace(case, methods=choose_methods(case.model, asked))

    @cached_property
    def candidates(self) -> int:  # type: ignore[override]
        with_first = [len(task.replicates) for task in self.tasks() if task.has_first_replicate]
        return min(most_candidates(self.case), *with_first)

    @cached_property
    def pictured(self) -> int:  # type: ignore[override]
        return typical_replicate(self.case, self.candidates)

    @staticmethod
    def findings_across(cases: list[CaseResult]) -> Iterable[Block]:
        losses = (name for name in ("test_error", "ise", "kl") if cases[0].parameters_of(name))
        measure = next(losses, "log_loss")
        return [*prior_findings(cases), *model_findings(cases), *sweep_findings(cases, measure)]
