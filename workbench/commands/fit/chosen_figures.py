"""Which views a fit stores: its usual ones, and those that the options ask for."""

from workbench.core import InputError
from workbench.core.errors import unknown
from workbench.measures.trial import Case
from workbench.methods.given import GIVEN
from workbench.views.view import VIEWS, FigureTable

from .options import FitOptions

FIT_VIEWS = (
    "rates", "predictive", "ppc", "em", "responsibilities", "hidden", "states", "posterior",
    "priors", "profile",
)  # fmt: skip
ON_REQUEST = ("likelihood", "cdf", "overlay", "share", "plane", "peaks")


def asked_for(options: FitOptions) -> list[str]:
    return [
        *options.figures,
        *["likelihood"] * bool(options.over),
        *["responsibilities"] * bool(options.steps),
    ]


def chosen_figures(case: Case, options: FitOptions) -> tuple[FigureTable, ...]:
    asked = asked_for(options)
    for name in asked:
        if name not in (*FIT_VIEWS, *ON_REQUEST):
            raise unknown("figure", name, (*FIT_VIEWS, *ON_REQUEST))
        if not VIEWS[name].applies(case):
            raise InputError(VIEWS[name].requirement)
    if options.at and not case.model.parameters:
        raise InputError(f"{case.model.name} has no parameters, so it takes no --at.")
    evaluates = bool(options.at) or any(method.name == GIVEN for method in case.methods)
    keys = options.model_dump(include={"over", "at", "steps", "within"}, exclude_none=True)
    names = dict.fromkeys([*FIT_VIEWS, *["likelihood"] * evaluates, *asked])
    figures = tuple(FigureTable.read(keys | {"view": name}) for name in names)
    for figure in figures:
        VIEWS[figure.view].check(case, figure)
    return figures
