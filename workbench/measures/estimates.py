"""How near the estimates come to the truth, and whether their intervals hold it."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from workbench.core import Array, Theory, Values
from workbench.core.parameters import column_names, to_columns
from workbench.methods.density import DENSITY
from workbench.methods.method import Fit, Method
from workbench.methods.ml import ML
from workbench.text.wording import joined, percent
from workbench.verdicts.agreement.differences import CLEAR

from .measure import MEASURES, Line, Measure, Rate, level_line
from .trial import Case, Trial

MOST_THEORY_COLUMNS = 12


def estimated(case: Case, method: Method[Any]) -> bool:
    return "estimate" in method.reports


def against_truth(case: Case, method: Method[Any]) -> bool:
    return estimated(case, method) and case.truth is not None


def _by_column(case: Case, values: Values) -> Iterable[tuple[str, float]]:
    parameters = case.model.parameters
    pairs = zip(column_names(parameters), to_columns(parameters, values)[0], strict=True)
    return list(pairs)[:MOST_THEORY_COLUMNS]


def _true_values(case: Case) -> Iterator[Theory]:
    if truth := case.truth:
        label = "truth" if truth.in_model else "nearest model"
        for column, value in _by_column(case, truth.target):
            yield level_line(case, "estimate", label, value, column)


def _cramer_rao(measure: str, case: Case) -> Iterator[Theory]:
    if case.unit_errors:
        for column, error in _by_column(case, case.unit_errors):
            yield Theory("", measure, column, "Cramér–Rao bound", error**2 / np.array(case.sizes))


def _come_together(lines: list[Line]) -> str | None:
    gaps = [
        np.ptp([line.series.mean for line in lines if line.parameter == name], axis=0)
        for name in {line.parameter for line in lines}
    ]
    closing = all(gap[-1] < gap[np.isfinite(gap)].max(initial=0) / 4 for gap in gaps)
    return "The average estimates come together as n grows" if closing else None


MEASURES.add(
    Measure(
        "average estimate",
        "The average estimate",
        estimated,
        name="estimate",
        caption="The ML estimate or the posterior mean, averaged over replicates.",
        theory=_true_values,
        finding=_come_together,
    )
)
MEASURES.add(
    Measure(
        "variance of the estimate",
        "The estimate's variance",
        estimated,
        name="variance",
        caption="The variance of the estimate across replicates. The Cramér–Rao bound holds only "
        "for an unbiased estimate.",
        theory=partial(_cramer_rao, "variance"),
        log=True,
    )
)


@Measure(
    "interval width", "The interval's width", estimated, log=True, rate=lambda line: ("1/√n", -0.5)
)
def width(trial: Trial, fit: Fit) -> Array:
    """The interval's width, averaged over replicates."""
    return fit.numbers["upper"] - fit.numbers["lower"]


def _narrowing(line: Line) -> Rate | None:
    power = line.case.record.width_power
    return (f"n^(−{Fraction(-power).limit_denominator()})", power) if power else None


MEASURES.add(
    Measure(
        "bandwidth",
        "The bandwidth",
        lambda case, method: method == DENSITY and getattr(case.model, "has_width", False),
        name="width",
        about="density",
        caption="A Gaussian window's sd, or the side of a box or a bin, averaged over replicates; "
        "for several columns, their geometric mean. The theory for a cross-validated one assumes "
        "a smooth density.",
        rate=_narrowing,
        log=True,
    )
)


def _target(trial: Trial) -> Array:
    return to_columns(trial.case.model.parameters, trial.labelled_target)


@Measure("bias", "The bias", against_truth)
def bias(trial: Trial, fit: Fit) -> Array:
    """The estimate less the truth, or under a wrong model less the nearest model's value, averaged
    over replicates."""
    return fit.numbers["estimate"] - _target(trial)


@Measure(
    "mean squared error",
    "Squared error",
    against_truth,
    theory=partial(_cramer_rao, "squared_error"),
    log=True,
)
def squared_error(trial: Trial, fit: Fit) -> Array:
    """The mean squared distance from the estimate to the truth, or under a wrong model to the
    nearest model's value."""
    return bias(trial, fit) ** 2


def _nominal(case: Case) -> list[Theory]:
    level = case.procedure.level
    return [level_line(case, "covered", f"the promised {percent(level, 6)}", level)]


def _coverage(lines: list[Line]) -> str | None:
    if not np.isfinite(shares := np.array([line.series.mean[-1] for line in lines])).any():
        return None
    records = [line.case.record for line in lines]
    levels = np.array([record.level for record in records])
    counts = np.array([line.series.defined[-1] for line in lines])
    ends = [percent(each(shares), 2) for each in (np.fmin.reduce, np.fmax.reduce)]
    target = "their target" if any(record.model_error for record in records) else "the truth"
    title = (
        f"At n = {lines[0].series.n[-1]:,}, "
        f"{joined([percent(level, 6) for level in np.unique(levels)])} intervals cover {target} "
        f"{' to '.join(dict.fromkeys(ends))} of the time"
    )
    near = np.abs(shares - levels) < CLEAR * np.sqrt(levels * (1 - levels) / counts)
    return title + ", within Monte Carlo error" * bool(near.all() and counts.min() >= 30)


@Measure(
    "share covering the truth",
    "Coverage",
    lambda case, method: against_truth(case, method) or case.source.draws_truths,
    theory=_nominal,
    finding=_coverage,
    is_share=True,
)
def covered(trial: Trial, fit: Fit) -> Array:
    """How often the interval holds the true value, or under a wrong model the nearest model's."""
    lower, upper, target = fit.numbers["lower"], fit.numbers["upper"], _target(trial)
    return np.where(np.isnan(lower + upper), np.nan, (lower <= target) & (target <= upper))


@Measure(
    "share of samples",
    "The share of estimates on the boundary",
    lambda case, method: method == ML and estimated(case, method),
    is_share=True,
)
def boundary(trial: Trial, fit: Fit) -> Array:
    """The share of samples whose ML estimate is on the boundary."""
    return fit.status.equals("boundary")
