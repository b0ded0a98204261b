"""Parameters that the user gives, in the place of an estimate."""

from functools import partial

from workbench.core import Estimate, Status, Values
from workbench.core.arrays.records import repeat
from workbench.core.parameters import undefined_values

from .method import Method, Problem
from .ml import REPORTS, MlFit, plug_in

GIVEN = "given"


def _fit(values: Values, problem: Problem) -> MlFit:
    fits = len(problem.data.n)
    unknown = repeat(undefined_values(problem.model.parameters), fits)
    status = Status.unless((problem.data.n == 0, "undefined", "There are no observations."))
    return plug_in(problem, Estimate(repeat(values, fits), unknown, unknown, "no", status))


def given_method(values: Values) -> Method[MlFit]:
    return Method(GIVEN, lambda model: True, partial(_fit, values), REPORTS)
