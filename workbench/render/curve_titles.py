"""The finding that a figure's curves show, as its title."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from workbench.core import Array, quietly
from workbench.measures.agreement import agreement_size
from workbench.measures.differences import CLEAR

from .measure_text import MeasureText
from .series import CaseView, Series
from .wording import distinguishing, joined, method_name, number, percent


@dataclass(frozen=True)
class Line:
    view: CaseView
    method: str
    parameter: str
    label: str
    series: Series
    style: dict[str, Any]
    text: MeasureText

    @property
    def name(self) -> str:
        """Enough to tell it from the figure's other curves."""
        case = "" if self.view.name in self.label else self.view.name
        return ", ".join(filter(None, [self.label, case, self.parameter]))


@quietly
def curve_title(measure: str, lines: list[Line]) -> str:
    """A finding that is true of every curve in the figure, or else the ends of a named one."""
    comparable = all(np.array_equal(line.series.n, lines[0].series.n) for line in lines)
    finding = _at_shared_sizes(measure, lines) if comparable else None
    return finding or _trend(measure, lines) or _ends(measure, lines)


def _at_shared_sizes(measure: str, lines: list[Line]) -> str | None:
    n, means = lines[0].series.n, np.array([line.series.mean for line in lines])
    if measure == "agree":
        sizes = [agreement_size(n, shares) for shares in means]
        reached = [size for size in sizes if size is not None]
        if len(reached) < len(sizes):
            return f"ML and Bayes do not {'always ' * bool(reached)}agree by n = {n[-1]:,}"
        latest = " at the latest" * (len(set(sizes)) > 1)
        who = "Nine samples in ten" if lines[0].series.count[0] > 1 else "ML and Bayes"
        return f"{who} agree from n = {max(reached):,}{latest}"
    if measure == "covered" and np.isfinite(means[:, -1]).any():
        return _coverage(lines, means[:, -1])
    if measure in ("ks_to_bayes", "ess_per_second") and np.isfinite(means).all():
        methods = np.array([line.method for line in lines])
        top = method_name(max(methods, key=lambda method: means[methods == method].mean()))
        if len(set(methods)) > 1:
            return (
                f"{top} is furthest from the exact posterior, on average"
                if measure == "ks_to_bayes"
                else f"{top} gives the most effective draws per second, on average"
            )
        if measure == "ks_to_bayes":
            return f"{top}'s draws average within {number(means.max(), 2)} of the exact posterior"
    if measure == "estimate":
        parameters = np.array([line.parameter for line in lines])
        gaps = [np.ptp(means[parameters == name], axis=0) for name in set(parameters)]
        if all(gap[-1] < gap[np.isfinite(gap)].max(initial=0) / 4 for gap in gaps):
            return "The mean estimates come together as n grows"
    return None


def _coverage(lines: list[Line], shares: Array) -> str:
    records = [line.view.record for line in lines]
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


def _trend(measure: str, lines: list[Line]) -> str | None:
    text, floors = lines[0].text, sorted({line.view.record.model_error for line in lines})
    if measure == "kl" and floors[-1]:
        errors = joined([*dict.fromkeys(number(floor, 2) for floor in floors if floor)][:4])
        return f"A wrong model's loss tends to its model error ({errors} nats), not to 0"
    fitted = [line.series.slope() for line in lines if text.rate_for in ("", line.method)]
    if not fitted or None in fitted:
        return None
    slopes, doubts = np.array(fitted, float).T
    span = " to ".join(
        dict.fromkeys(f"{s:.2f}".replace("-", "−") for s in (slopes.max(), slopes.min()))
    )
    if text.log and (slopes + np.nan_to_num(doubts) < -0.1).all():
        return f"{text.subject} falls with n (log–log slope {span})"
    if measure.endswith("_seconds"):
        return f"{text.subject} against n has a log–log slope of {span}"
    return None


def _ends(measure: str, lines: list[Line]) -> str:
    line = next((each for each in lines if np.isfinite(each.series.mean).any()), lines[0])
    n, means = line.series.n, line.series.mean
    whose = f" ({line.name})" if len(lines) > 1 else ""
    subject = line.text.subject
    if line.text.rate_for not in ("", line.method):
        subject = f"The {line.text.axis}"
    if not len(known := np.flatnonzero(np.isfinite(means))):
        state = "infinite" if np.isinf(means).all() else "infinite or undefined"
        return f"{subject}{whose} is {state} at every size"
    places = dict.fromkeys(known[[0, -1]])
    if measure == "boundary":
        ends = [f"{percent(means[at], 2)} of samples at n = {n[at]:,}" for at in places]
        return f"The estimate{whose} is on the boundary in {joined(ends)}"
    return (
        f"{subject}{whose} is {joined([f'{number(means[at])} at n = {n[at]:,}' for at in places])}"
    )


@quietly
def sweep_title(measure: str, lines: list[Line], key: str) -> str:
    subject, swept = lines[0].text.subject, key.rpartition(".")[2]
    if measure.endswith("_seconds") and all(len(line.series.n) > 1 for line in lines):
        slopes = [
            np.diff(np.log(line.series.mean[-2:])) / np.diff(np.log(line.series.n[-2:]))
            for line in lines
        ]
        return f"{subject} ends at a log–log slope of up to {np.nanmax(slopes):.1f} in {swept}"
    n = lines[0].view.record.labels["n"]
    first = [
        line
        for line in lines
        if line.view.record.labels["n"] == n and np.isfinite(line.series.mean).any()
    ]
    if not first:
        return f"{subject} against {swept}"
    others = distinguishing([line.view.record.labels for line in first])
    best = [
        f"{line.series.n[np.nanargmin(line.series.mean)]:g} for "
        + ", ".join(filter(None, [line.label, other * (other not in line.label), line.parameter]))
        for line, other in zip(first[:4], others, strict=False)
    ]
    return f"At n = {n}, {subject[0].lower()}{subject[1:]} is least at {swept} = {joined(best)}"
