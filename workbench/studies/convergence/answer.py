"""What each method says of one sample, in the data's own terms."""

from collections.abc import Callable, Iterator

import numpy as np

from workbench.core import Array
from workbench.store.case_result import CaseResult
from workbench.store.manifest import CaseRecord
from workbench.store.tables.curves import Curves
from workbench.text.blocks import Block, Paragraph
from workbench.text.wording import from_to, joined, method_name, number
from workbench.views.predictive.titles import leading_outcome, outcome_words

type Answers = Callable[[Curves], dict[str, str]]
"""From the curves of one size, each method's answer and the truth's."""


def sample_answer(case: CaseResult) -> Iterator[Block]:
    record = case.record
    sizes = [n for n in case.curves.where(view="predictive").drawn().sizes() if n]
    if not (sizes and record.columns):
        return
    first, last = (case.curves.where(n=n) for n in (sizes[0], sizes[-1]))
    subject, answers = _question(record, first)

    def by_method(curves: Curves) -> str:
        found = answers(curves)
        return joined([f"{found[m]} by {method_name(m)}" for m in case.methods if m in found])

    if not (opening := by_method(first)):
        return
    which = "a typical" if record.candidates > 1 else "one"
    text = f"In {which} sample of {sizes[0]:,}, {subject} {opening}."
    if sizes[1:] and (closing := by_method(last)):
        text += f" Grown to {sizes[-1]:,}, it gives {closing}."
    if truth := answers(first).get("truth"):
        whose = "nearest model has" if record.model_error and not record.categories else "truth is"
        text += f" The {'true range is' if first.where(view='range') else whose} {truth}."
    yield Paragraph(text, "plain" if case.series("ml", "agree") else "verdict")


def _range(ends: Array, discrete: bool) -> str:
    low, high = ends
    if discrete:
        return f"{low:z,.0f} to {high:z,.0f}"
    return f"{number(low)} to {number(high)}" if low == high else from_to(low, high)


def _question(record: CaseRecord, first: Curves) -> tuple[str, Answers]:
    """An outcome's chance, or the next value's range, or else a parameter."""
    if record.categories:
        at = leading_outcome(record, first)
        return f"the chance {outcome_words(record, at)} is", lambda curves: {
            each.series: number(each.y[at])
            for each in curves.where(view="predictive")
            if np.isfinite(each.y[at])
        }
    if first.where(view="range"):
        chance = "at least " * record.discrete + "a 95% chance"
        return f"the next {record.observation} has {chance} of lying from", lambda curves: {
            each.series: _range(each.x, record.discrete) for each in curves.where(view="range")
        }
    slopes = [column for column, words in record.meanings.items() if words == "slope"]
    column = [*slopes, *record.columns][0]

    def estimates(curves: Curves) -> dict[str, str]:
        own = curves.where(parameter=column)
        values = {
            each.series: each.x[0] for each in own.where(view="posterior") if len(each.x) == 1
        }
        values |= {each.series: each.x[1] for each in own.where(view="interval")}
        return {series: number(value) for series, value in values.items() if np.isfinite(value)}

    return f"{record.named(column)} is", estimates
