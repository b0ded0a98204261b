"""What a view is."""

import logging
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from workbench.core import Array, InputError, Values
from workbench.core.arrays.records import evenly_spaced, single
from workbench.core.errors import listed, unknown
from workbench.core.registry import Registry
from workbench.data.dataset import Sample
from workbench.data.settings import LabelList, Settings, Span, Steps, Whole
from workbench.data.truth import Truth
from workbench.measures.trial import Case, Trial
from workbench.methods.given import GIVEN
from workbench.methods.method import Fit, Method
from workbench.methods.ml import ML, MlFit
from workbench.store.case_result import CaseResult
from workbench.store.manifest import CaseRecord
from workbench.store.tables.curves import Curves

from .canvas import Drawing, Figure
from .paper import Paper

MOST_PICTURED_CASES = 4
MOST_PICTURED_ROWS = 10**7
ONE_COLUMN = (
    f"one column of up to {MOST_PICTURED_ROWS:,} numbers, not so alike that a fit collapses"
)


def one_sample(record: CaseRecord) -> str:
    """Which sample a figure shows, and why."""
    if len(record.sizes) == 1 and record.candidates == 1:
        return "One sample."
    if record.candidates == 1:
        return "One growing sample: replicate 0."
    return (
        f"One growing sample: replicate {record.pictured}, whose ML errors rank nearest the middle "
        f"of the first {record.candidates}."
    )


def default_sizes(sizes: Sequence[int], most: int = 3) -> list[int]:
    """A few, close enough that their posteriors can share an axis."""
    near = [n for n in sizes if n <= 25 * max(sizes[0], 4)]
    near = near if len(near) >= most else list(sizes[:most])
    return [near[at] for at in evenly_spaced(len(near), most)] if near else []


class FigureTable(Settings):
    view: str
    title: str | None = None
    caption: str | None = None
    measure: str | None = None
    beside: str | None = None
    """A second measure, in the same units, to draw in the same panels."""
    parameters: LabelList = ()
    methods: LabelList = ()
    sizes: tuple[Whole, ...] = ()
    where: dict[str, str] = Field(default_factory=dict)
    compare: str | None = None
    """The label, such as `prior`, whose values share a panel."""
    x: str | None = None
    """A swept key to put on the horizontal axis, with a panel for each size."""
    scale: Literal["log", "linear"] | None = None
    theory: bool = True
    over: dict[str, Span] = Field(default_factory=dict)
    """By parameter, the range over which its likelihood is drawn."""
    at: tuple[dict[str, Any], ...] = ()
    """Parameter values at which the likelihood is marked."""
    steps: Steps = ()
    """Of EM, where 0 is its start."""
    within: Span | None = None
    """The region whose share of the sample is followed."""

    @model_validator(mode="after")
    def _has_measure(self) -> Self:
        if (self.view == "curve") != (self.measure is not None):
            raise InputError("A curve needs a measure, and no other view takes one")
        if self.beside and not self.measure:
            raise InputError("Only a curve can have another measure beside it")
        return self

    def shows(self, labels: Mapping[str, str]) -> bool:
        return self.where.items() <= labels.items()

    def curves_of(self, case: CaseResult, *parts: str) -> Curves:
        """This view's and its `parts`, without the methods that were not asked for."""
        unwanted = set(case.methods) - set(self.methods or case.methods)
        views = {self.view, *parts}
        return Curves(c for c in case.curves if c.view in views and c.series not in unwanted)

    def sizes_of(self, curves: Curves, most: int = 3) -> list[int]:
        """Those asked for that this case has, or else a few of its own."""
        stored = curves.drawn().sizes()
        return [n for n in self.sizes if n in stored] or default_sizes(stored, most)


def point_method(case: Case) -> Method[MlFit] | None:
    return next((method for method in case.methods if method.name in (GIVEN, ML.name)), None)


def has_point(case: Case) -> bool:
    return bool(point_method(case) and case.model.parameters)


def has_collapsed(model: Any, fit: Fit, index: int) -> bool:
    """Whether an estimate piles its density on the rows, so that its likelihood has no peak."""
    is_degenerate = fit.status[index].reason == getattr(model, "degenerate_reason", "")
    heights = fit.numbers.get("log_likelihood")
    return is_degenerate or (heights is not None and heights[index] == math.inf)


@dataclass(frozen=True)
class Scene:
    """One fit of a trial, and the curves that views add to."""

    trial: Trial
    index: int
    n: int
    sample: Callable[[], Sample]
    """Empty where only the statistics were drawn."""
    curves: Curves
    figures: tuple[FigureTable, ...] = ()
    """Those that were asked for, since some of their keys say what to store."""

    def asked(self, view: str) -> list[FigureTable]:
        return [each for each in self.figures if each.view == view] or [FigureTable(view=view)]

    @property
    def model(self) -> Any:
        return self.trial.case.model

    @property
    def truth(self) -> Truth | None:
        return self.trial.case.truth

    @property
    def data(self) -> Any:
        return single(self.trial.problem.data, self.index)

    def rows(self) -> Sample | None:
        """The sample, unless it is empty or too large to picture row by row."""
        sample = self.sample() if 0 < self.n <= MOST_PICTURED_ROWS else None
        return sample if sample and sample.weights.size else None

    def rows_in_order(self) -> Array | None:
        """The same, one by one. Counted values have no order of their own, and are shuffled."""
        if not (sample := self.rows()):
            return None
        rows = sample.one_by_one()
        return rows if (sample.weights == 1).all() else np.random.default_rng(0).permutation(rows)

    def point(self) -> tuple[str, Values] | None:
        """The values that were given, or else ML's, with that method's name."""
        method = point_method(self.trial.case)
        if method is None or not (fit := self.answer(method)):
            return None
        return method.name, single(fit.estimate.values, self.index)

    def answer[F: Fit](self, method: Method[F]) -> F | None:
        """The whole batch's fit, if the method was asked for and has an answer for this one."""
        fit = self.trial.solved(method) if method in self.trial.methods else None
        return fit if fit and fit.status[self.index].name != "undefined" else None

    def answers(self) -> dict[str, Any]:
        """The fit of each method that has an answer, by its name."""
        return {m.name: fit for m in self.trial.methods if (fit := self.answer(m))}

    def laws(self) -> dict[str, Any]:
        """What each of those predicts."""
        return {name: fit.law(self.index) for name, fit in self.answers().items()}

    def spread_answer[F: Fit](self, method: Method[F] | None) -> F | None:
        """The same, unless it has collapsed."""
        fit = method and self.answer(method)
        return fit if fit and not has_collapsed(self.model, fit, self.index) else None


type Drawer = Callable[[list[CaseResult], FigureTable], Iterable[Drawing]]


@dataclass(frozen=True)
class View:
    name: str
    drawings: Drawer
    store: Callable[[Scene], None] = lambda scene: None
    applies: Callable[[Case], bool] = lambda case: True
    needs: str = "another kind of model"
    """What is lacking where the view does not apply, or has nothing to draw."""
    check: Callable[[Case, FigureTable], None] = lambda case, spec: None
    """Refuses, before any work, keys that do not suit the case."""

    @property
    def requirement(self) -> str:
        return f"The {self.name} figure needs {self.needs}."

    def report_left_out(self) -> None:
        """A refusal after the fitting would lose the fit."""
        logging.getLogger("workbench").warning(f"{self.requirement} It is left out.")


VIEWS = Registry[View]("view", "workbench.views")


def pick_figure(drawings: list[Drawing], name: str | None, paper: Paper) -> Figure:
    """The first, or the first of this name."""
    for drawing in drawings:
        if name in (None, drawing.view):
            return drawing.figure(paper)
    if name is None:
        raise InputError("There is nothing to draw here.")
    drawn = dict.fromkeys(drawing.view for drawing in drawings)
    for view in VIEWS:
        if view.name == name:
            raise InputError(f"{view.requirement} The figures here are: {listed(drawn) or 'none'}.")
    raise unknown("figure", name, drawn)


def case_by_case(draw: Callable[[CaseResult, FigureTable], Iterable[Drawing]]) -> Drawer:
    def drawings(cases: list[CaseResult], spec: FigureTable) -> Iterator[Drawing]:
        for case in cases[:MOST_PICTURED_CASES]:
            for drawing in draw(case, spec):
                title = (spec.title or drawing.title) + f" ({case.name})" * (len(cases) > 1)
                yield replace(drawing, title=title, caption=spec.caption or drawing.caption)

    return drawings


def size_by_size(draw: Callable[[CaseResult, FigureTable, int], Drawing | None]) -> Drawer:
    """A figure for each case, at each size that is asked for or else at the last that is stored."""

    @case_by_case
    def drawings(case: CaseResult, spec: FigureTable) -> Iterable[Drawing]:
        stored = spec.curves_of(case).drawn().sizes()
        sizes = [n for n in spec.sizes or stored[-1:] if n in stored]
        return filter(None, (draw(case, spec, n) for n in sizes))

    return drawings
