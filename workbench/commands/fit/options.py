"""The options of `fit` that are the same for every model that it is given."""

from typing import Any

from pydantic import Field, field_validator

from workbench.core import Categorical, InputError, Model, Univariate
from workbench.core.distributions.conditional import OwnDesign
from workbench.core.errors import unknown
from workbench.core.parameters import column_names
from workbench.data.settings import (
    Label,
    LabelList,
    Limits,
    Names,
    NumberList,
    Positive,
    Span,
    Steps,
)
from workbench.measures.trial import Probability, Procedure
from workbench.methods.method import known_methods
from workbench.verdicts.agreement.ahead import check_ahead
from workbench.verdicts.agreement.criteria import Criteria


class FitOptions(Procedure):
    methods: Names | None = None
    tolerance: Probability = Criteria.tolerance
    above: NumberList = ()
    below: NumberList = ()
    within: Limits | None = None
    next: Positive | None = None
    threshold: dict[str, NumberList] = Field(default_factory=dict)
    baseline: Label | None = None
    compare: str | None = None
    lower_is_better: bool = False
    figures: LabelList = ()
    over: dict[str, Span] = Field(default_factory=dict)
    at: tuple[dict[str, Any], ...] = ()
    steps: Steps = ()

    _known_methods = field_validator("methods")(known_methods)

    @field_validator("at", mode="before")
    @classmethod
    def _one_or_more(cls, given: Any) -> Any:
        return [given] if isinstance(given, dict) else given

    @property
    def criteria(self) -> Criteria:
        return Criteria(self.tolerance, self.above, self.below, self.within, self.next)

    def lifts(self, model: Model) -> list[tuple[str, float]]:
        """Thresholds for a contrast of groups, unless a parameter has its name."""
        kinds = {"difference", "ratio"} - set(column_names(model.parameters))
        return [(key, x) for key, values in self.threshold.items() if key in kinds for x in values]

    def thresholds(self, model: Model) -> list[tuple[str, float]]:
        every = [(key, x) for key, values in self.threshold.items() for x in values]
        return [each for each in every if each not in self.lifts(model)]

    def check_questions(self, model: Model) -> None:
        check_ahead(model, self.criteria)
        if self.criteria.one_ahead.has_limits and model.outline:
            require_tails(model.outline)
        parameters = {column: p for p in model.parameters for column in p.columns}
        for column, value in self.thresholds(model):
            if not parameters:
                raise InputError(f"{model.name} has no parameters, so it takes no --threshold.")
            if column not in parameters:
                raise unknown("parameter", column, parameters)
            if not parameters[column].lower <= value <= parameters[column].upper:
                raise InputError(
                    f"--threshold {column}={value:g} is outside that parameter's range."
                )


def require_tails(law: object) -> None:
    if isinstance(law, OwnDesign):
        raise InputError(
            "--above, --below and --within need one predictive distribution, which this model does "
            "not have. Make the quantity a Deterministic, and ask about it with --threshold."
        )
    if isinstance(law, Categorical):
        raise InputError(
            "--above, --below and --within are about a number, and this model predicts a label. "
            "For a parameter, use --threshold; for a count of outcomes, add --next N."
        )
    if not isinstance(law, Univariate):
        raise InputError(
            "--above, --below and --within need a distribution of one number that integrates to "
            "one, which this model does not give."
        )
