"""A study of how one family's parameters and predictive are estimated."""

from workbench.core import Family, InputError
from workbench.core.iterative import Iterative
from workbench.core.parameters import column_names
from workbench.store.manifest import CaseRecord

from .cases import Case, CaseBuilder, Finder
from .config import AgreementTable, Config
from .records import describe_family
from .study import Study
from .theory import theory_curves

STACK_DRAWS = 2**22


class FamilyStudy[C: Config](Study[C]):
    def __init__(self, case: Case[C], finder: Finder) -> None:
        super().__init__(case.index, case.labels, case.config)
        if not isinstance(case.family, Family):
            raise InputError(f"{case.family.name} has no parameters to sample.")
        self.case, self.family = case, case.family
        self.columns = column_names(case.family.parameters)
        self.free_columns = column_names(case.family.free_parameters)

    @classmethod
    def plan(cls, config: C, finder: Finder) -> tuple[list[Study[C]], dict[str, str]]:
        builder = CaseBuilder(config, finder)
        return [cls.of_case(case, finder) for case in builder.cases], builder.data_hashes

    @classmethod
    def of_case(cls, case: Case[C], finder: Finder) -> Study[C]:
        return cls(case, finder)

    def check_view(self, view: str) -> None:
        super().check_view(view)
        if view in ("em", "peaks", "hidden") and not (
            isinstance(self.family, Iterative) and "ml" in self.methods
        ):
            raise InputError(f"A {view} view needs the ml method and a model that is fitted by EM.")
        suits = {"steps": self.family.dimension == 1, "plane": self.family.dimension > 1}
        if view in suits and not (suits[view] and "bayes" in self.methods):
            count = "1 free parameter" if view == "steps" else "2 free parameters or more"
            raise InputError(
                f"A {view} view needs the bayes method and a model with {count}. Pick such models "
                "with where."
            )

    def stack_width(self) -> int:
        per_fit = len(self.columns) * self.config.mcmc.chains * self.config.mcmc.draws
        return max(
            min(self.family.stack_coordinates // self.family.dimension, STACK_DRAWS // per_fit), 1
        )

    def record(self) -> CaseRecord:
        case = self.case
        return describe_family(
            case.family,
            case.prior,
            labels=case.labels,
            source=case.origin,
            sizes=list(case.config.sizes),
            unit=case.unit,
            level=case.config.level,
            alpha=case.config.mcmc.alpha,
            tolerance=getattr(case.config, "agreement", AgreementTable()).tolerance,
            model_error=case.truth.model_error if case.truth else 0,
            theory=theory_curves(case),
        )
