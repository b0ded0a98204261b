"""The finding that a figure's curves show, as its title."""

from functools import partial

import numpy as np

from workbench.core import quietly
from workbench.measures.measure import Line
from workbench.text.wording import distinguishing, joined, number, percent

LAWS = {"1/n": -1, "1/√n": -0.5}


@quietly
def curve_title(lines: list[Line]) -> str:
    """A finding that is true of every curve in the figure, or else the ends of a named one."""
    comparable = all(np.array_equal(line.series.n, lines[0].series.n) for line in lines)
    finding = lines[0].measure.finding(lines) if comparable else None
    return finding or _trend(lines) or _ends(lines)


def _trend(lines: list[Line]) -> str | None:
    measure = lines[0].measure
    fitted = [line.series.slope() for line in lines if measure.about in ("", line.method)]
    if not fitted or None in fitted:
        return None
    slopes, doubts = np.array(fitted, float).T
    span = " to ".join(
        dict.fromkeys(f"{s:.2f}".replace("-", "−") for s in (slopes.max(), slopes.min()))
    )
    if measure.log and (slopes + np.nan_to_num(doubts) < -0.1).all():
        laws = [law for law, power in LAWS.items() if (np.abs(slopes / power - 1) < 0.1).all()]
        law = f"roughly as {laws[0]}" if laws else f"with a log–log slope of {span}"
        return f"{measure.subject} falls as n grows, {law}"
    if measure.sweep_rate:
        return f"{measure.subject} against n has a log–log slope of {span}"
    return None


def _ends(lines: list[Line]) -> str:
    line = next((each for each in lines if np.isfinite(each.series.mean).any()), lines[0])
    n, means = line.series.n, line.series.mean
    whose = f" ({line.name})" if len(lines) > 1 else ""
    subject = line.measure.subject
    if line.measure.about not in ("", line.method):
        subject = f"The {line.measure.axis}"
    if not len(known := np.flatnonzero(np.isfinite(means))):
        state = "infinite" if np.isinf(means).all() else "infinite or undefined"
        return f"{subject}{whose} is {state} at every size"
    amount = partial(percent, digits=2) if line.measure.is_share else number
    ends = [f"{amount(means[at])} at n = {n[at]:,}" for at in dict.fromkeys(known[[0, -1]])]
    return f"{subject}{whose} is {joined(ends)}"


@quietly
def sweep_title(lines: list[Line], key: str) -> str:
    subject, swept = lines[0].measure.subject, key.rpartition(".")[2]
    if lines[0].measure.sweep_rate and all(len(line.series.n) > 1 for line in lines):
        slopes = [
            np.diff(np.log(line.series.mean[-2:])) / np.diff(np.log(line.series.n[-2:]))
            for line in lines
        ]
        if np.isfinite(steepest := np.fmax.reduce(np.ravel(slopes))):
            return f"{subject} ends at a log–log slope of up to {steepest:.1f} in {swept}"
    n = lines[0].case.record.labels["n"]
    first = [
        line
        for line in lines
        if line.case.record.labels["n"] == n and np.isfinite(line.series.mean).any()
    ]
    if not first:
        return f"{subject} against {swept}"
    others = distinguishing([line.case.record.labels for line in first])
    best = []
    for line, other in zip(first[:4], others, strict=False):
        words = line.case.record.words(line.parameter)
        names = line.label, other * (other not in line.label), words
        least = line.series.n[np.nanargmin(line.series.mean)]
        best.append(f"{least:g} for {', '.join(filter(None, names))}")
    return f"At n = {n}, {subject[0].lower()}{subject[1:]} is least at {swept} = {joined(best)}"
