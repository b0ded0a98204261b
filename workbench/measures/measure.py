"""What a measure is."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from workbench.core import Array, Theory
from workbench.core.registry import Registry
from workbench.methods.method import Method
from workbench.store.case_result import CaseResult, Series

from .trial import Case

type Applies = Callable[[Case, Method[Any]], bool]
type Rate = tuple[str, float]
"""A label such as "1/√n", and that power."""


@dataclass(frozen=True)
class Measure:
    """Decorates the function that works it out from a trial and one method's fit of it.

    The function's name is the measure's, and its docstring the caption. It returns a value for
    each fit, or a row of them with one for each parameter. NaN is undefined.
    """

    axis: str
    subject: str
    applies: Applies = lambda case, method: True
    by_default: Callable[[Case], bool] = lambda case: True
    """Where not, it is worked out only if a figure asks."""
    has_error: Callable[[Case, str, int], bool] = lambda case, method, n: True
    """Whether its variance over samples of size n is finite."""
    theory: Callable[[Case], Iterable[Theory]] = lambda case: ()
    rate: "Callable[[Line], Rate | None]" = lambda line: None
    """How theory says that it changes with n."""
    sweep_rate: Rate | None = None
    """The same as `rate`, against the number of features."""
    finding: "Callable[[list[Line]], str | None]" = lambda lines: None
    """A title for curves over the same sizes, where there is more to say than how they fall."""
    about: str = ""
    """The one method that `subject` is true of, if it is not true of all."""
    who: str = ""
    """The legend's name for a curve that belongs to no one method."""
    log: bool = False
    is_share: bool = False
    from_zero: bool = False
    name: str = ""
    caption: str = ""
    compute: Callable[[Any, Any], Array] | None = None
    """None for a number that a method reports itself, or the summary derives."""

    def __call__[F: Callable[[Any, Any], Array]](self, compute: F) -> F:
        caption = " ".join((compute.__doc__ or "").split())
        MEASURES.add(replace(self, name=compute.__name__, caption=caption, compute=compute))
        return compute


MEASURES = Registry[Measure]("measure", "workbench.measures")


def described(name: str, method: str) -> Measure:
    """Of two with one name, that which is about this method. A folder may hold others."""
    plain = name.replace("_", " ")
    named = [measure for measure in MEASURES if measure.name == name]
    own = [measure for measure in named if measure.about == method]
    general = sorted(named, key=lambda measure: bool(measure.about))
    return [*own, *general, Measure(plain, f"The {plain}", name=name)][0]


@dataclass(frozen=True)
class Line:
    """One method's curve of a measure."""

    case: CaseResult
    method: str
    parameter: str
    label: str
    series: Series
    style: dict[str, Any]
    measure: Measure

    @property
    def name(self) -> str:
        """Enough to tell it from the figure's other curves."""
        case = "" if self.case.name in self.label else self.case.name
        words = self.case.record.words(self.parameter)
        return ", ".join(filter(None, [self.label, placed(words, case)]))


def placed(parameter: str, case: str) -> str:
    """Such as "chance of heads, with p = 0.02"."""
    return ", with ".join(filter(None, [parameter, case]))


def level_line(case: Case, measure: str, label: str, value: float, parameter: str = "") -> Theory:
    return Theory("", measure, parameter, label, np.full(len(case.sizes), value))
