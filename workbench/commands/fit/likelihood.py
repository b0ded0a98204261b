"""The likelihood at parameters that the user gives, and its words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from workbench.core import Binary, Labels, Numbers, Sequences, Series, quietly
from workbench.core.layouts import Layout
from workbench.core.parameters import column_names, to_columns
from workbench.methods.given import GIVEN
from workbench.text.blocks import Block, Paragraph, Table
from workbench.text.wording import from_logarithm, number

from .group import FittedGroup

MOST_LISTED = 40


@dataclass(frozen=True)
class Likelihood:
    """Of the observations in one order, with every constant kept."""

    source: str
    """`given` by --fix, the `ml` estimate, or asked for by `at`."""
    parameters: dict[str, float]
    log_likelihood: float
    likelihood: float
    """Zero where it is too small for a float."""
    is_probability: bool
    """False for a density, and where the model does not say."""


def _is_discrete(layout: Layout) -> bool:
    if isinstance(layout, Series):
        return _is_discrete(layout.of)
    return (
        layout.whole
        if isinstance(layout, Numbers)
        else isinstance(layout, Binary | Labels | Sequences)
    )


@quietly
def likelihoods(group: FittedGroup) -> list[Likelihood]:
    model, at, method = group.family, group.options.at, group.analysis.point
    if not (group.request.given or at):
        return []
    points = [("at", model.read_values(each)) for each in at]
    if group.analysis.asked(method) and (point := group.point()):
        points.insert(0, (method.name, point))
    found, discrete = [], _is_discrete(group.request.layout)
    for source, values in points:
        log = float(model.log_likelihood(values, group.data)[0])
        numbers = to_columns(model.parameters, values)[0].tolist()
        named = dict(zip(column_names(model.parameters), numbers, strict=True))
        found.append(Likelihood(source, named, log, float(np.exp(log)), discrete))
    return found


def evaluation(each: Sequence[Likelihood]) -> Iterator[Block]:
    """The answer, where every parameter is fixed."""
    if not each or (found := each[0]).source != GIVEN:
        return
    what = "probability" if found.is_probability else "likelihood"
    log = found.log_likelihood
    yield Paragraph(
        f"Under the given model, the data have {what} {from_logarithm(log, 6)}. The "
        f"log-likelihood is {number(log, 7)}.",
        "verdict",
    )
    order = " The probability is for the observations in one particular order."
    yield Paragraph(
        f"Every parameter is fixed, so nothing is estimated.{order * found.is_probability}", "note"
    )


@quietly
def likelihood_table(each: Sequence[Likelihood]) -> Table:
    """A column for each set of values."""
    first, names = each[0], list(each[0].parameters)
    titles = {"ml": "ML", "given": "fixed", "at": "asked for"}
    rows = [
        [name, *(number(one.parameters[name], 6) for one in each)] for name in names[:MOST_LISTED]
    ]
    logs = [one.log_likelihood for one in each]
    rows += [
        ["likelihood", *(from_logarithm(log, 6) for log in logs)],
        ["log-likelihood", *(number(log, 7) for log in logs)],
    ]
    if len(each) > 1 and first.source != "at":
        ratios = (from_logarithm(log - logs[0], 4) for log in logs)
        rows.append([f"ratio to {titles[first.source]}", *ratios])
    hidden = len(names) - MOST_LISTED
    note = f"{hidden:,} more parameters are in --json." if hidden > 0 else ""
    return Table("The likelihood", ["", *(titles[one.source] for one in each)], rows, note=note)
