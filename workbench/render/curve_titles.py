"""The finding that a figure's curves show, as its title."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from workbench.core import quietly
from workbench.measures.agreement import agreement_size

from .measure_text import describe_measure
from .series import CaseView, Series
from .wording import joined, method_name, number, percent


@dataclass(frozen=True)
class Line:
    view: CaseView
    method: str
    parameter: str
    label: str
    series: Series
    style: dict[str, Any]


@quietly
def curve_title(measure: str, lines: list[Line]) -> str:
    """The finding, worked out from the curves that the figure shows."""
    text, first = describe_measure(measure), lines[0].series
    lines = [line for line in lines if np.array_equal(line.series.n, first.n)]
    means = np.array([line.series.mean for line in lines])
    largest = f"n = {first.n[-1]:,}"
    if measure == "agree":
        sizes = [agreement_size(first.n, shares) for shares in means]
        if None in sizes:
            return f"ML and Bayes do not {'always ' * any(sizes)}agree by {largest}"
        return (
            "Nine samples in ten agree from n = "
            f"{max(filter(None, sizes), default=0):,}{' at the latest' * (len(set(sizes)) > 1)}"
        )
    if measure == "boundary":
        ends = [f"{percent(first.mean[at], 2)} of samples at n = {first.n[at]:,}" for at in (0, -1)]
        return f"ML calls something impossible in {' and '.join(dict.fromkeys(ends))}"
    if measure == "covered":
        ends = [percent(each(means[:, -1]), 2) for each in (np.fmin.reduce, np.fmax.reduce)]
        level = percent(lines[0].view.record.level, 6)
        nominal = lines[0].view.record.level
        error = np.sqrt(nominal * (1 - nominal) / first.defined[-1])
        if first.defined[-1] >= 30 and (np.abs(means[:, -1] - nominal) < 3 * error).all():
            return f"At {largest}, coverage is within Monte Carlo error of the nominal {level}"
        return (
            f"At {largest}, {level} intervals cover the truth {' to '.join(dict.fromkeys(ends))} "
            "of the time"
        )
    if measure in ("ks_to_bayes", "ess_per_second") and len({line.method for line in lines}) > 1:
        top = lines[int(np.nanargmax(np.nanmean(means, axis=1)))]
        feat = (
            "is furthest from the exact posterior, on average"
            if measure == "ks_to_bayes"
            else "gives the most effective draws per second"
        )
        return f"{method_name(top.method)} {feat}"
    if measure == "ks_to_bayes":
        return (
            f"MCMC's draws stay within about {number(np.nanmax(means), 2)} of the exact posterior"
        )
    floors = sorted({line.view.record.model_error for line in lines})
    if measure == "kl" and floors[-1]:
        return (
            "More data cannot take the loss below the model error of "
            f"{joined([number(floor, 2) for floor in floors if floor][:4])} nats"
        )
    judged = [line for line in lines if line.method == "ml"] if measure == "tv_to_bayes" else lines
    slopes = [slope[0] for line in judged if (slope := line.series.slope())]
    if text.log and slopes and max(slopes) < -0.2:
        fitted = " to ".join(
            dict.fromkeys(f"{s:.2f}".replace("-", "−") for s in (max(slopes), min(slopes)))
        )
        return f"{text.subject} falls with n (log–log slope {fitted})"
    if measure.endswith("_seconds") and slopes:
        return f"{text.subject} against n has a log–log slope of {max(slopes):.2f}"
    if measure == "estimate" and len(lines) > 1:
        gaps = np.fmax.reduce(
            [
                np.abs(a.series.mean - b.series.mean)
                for a in lines
                for b in lines
                if a.parameter == b.parameter and a.view.record.source == b.view.record.source
            ],
            axis=0,
            initial=0,
        )
        if gaps[-1] < gaps[:-1].max(initial=0) / 4:
            return "The estimates come together as n grows"
    known = np.flatnonzero(np.isfinite(first.mean))
    if not len(known):
        return f"{text.subject} is infinite at every size"
    ends = [
        f"{number(first.mean[at])} at n = {first.n[at]:,}" for at in dict.fromkeys(known[[0, -1]])
    ]
    whose = (
        f" ({', '.join(filter(None, [lines[0].label, lines[0].parameter]))})"
        if len(lines) > 1
        else ""
    )
    return f"{text.subject}{whose} is {' and '.join(ends)}"


@quietly
def sweep_title(measure: str, lines: list[Line], key: str) -> str:
    if measure.endswith("_seconds"):
        x, y = np.log(lines[-1].series.n[-2:]), np.log(lines[-1].series.mean[-2:])
        return (
            f"{describe_measure(measure).subject} reaches a log–log slope of "
            f"{np.ptp(y) / np.ptp(x):.1f} in the number of features"
        )
    first = [
        line for line in lines if line.view.record.labels["n"] == lines[0].view.record.labels["n"]
    ]
    best = [
        f"{line.series.n[np.nan_to_num(line.series.mean, nan=np.inf).argmin()]:g} for {line.label}"
        for line in first[:4]
    ]
    subject = describe_measure(measure).subject
    return (
        f"At n = {first[0].view.record.labels['n']}, {subject[0].lower()}{subject[1:]} is least at "
        f"{key.rpartition('.')[2]} = {joined(best)}"
    )
