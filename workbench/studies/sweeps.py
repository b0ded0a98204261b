"""Which value of a swept setting, such as a degree or a width, does best."""

from collections.abc import Callable, Iterator

import numpy as np

from workbench.measures.measure import described
from workbench.store.case_result import CaseResult
from workbench.text.blocks import Block, Paragraph
from workbench.text.wording import distinguishing, joined, method_name, number
from workbench.verdicts.agreement.differences import clear_sign

MOST_SWEEPS = 6
CHOICES = (
    "model.options.",
    "classifier.features",
    "classifier.components",
    "classifier.projection",
)
"""Keys that choose a way of fitting. Others change the problem, so errors do not compare."""


def sweep_findings(
    cases: list[CaseResult], measure: str, amount: Callable[[float], str] = number
) -> Iterator[Block]:
    for key in (key for key in cases[0].record.labels if key.startswith(CHOICES)):
        groups: dict[tuple[str, ...], list[CaseResult]] = {}
        for case in cases:
            rest = (value for name, value in case.record.labels.items() if name != key)
            groups.setdefault((*rest, str(case.record.sizes)), []).append(case)
        names = distinguishing([each[0].record.labels | {key: ""} for each in groups.values()])
        for name, group in list(zip(names, groups.values(), strict=True))[:MOST_SWEEPS]:
            sizes = group[0].record.sizes
            sentences = [
                sentence
                for at in dict.fromkeys([0, len(sizes) - 1])
                for method in group[0].methods
                if sizes[at] > 1 and (sentence := _best(group, key, method, measure, at, amount))
            ]
            if sentences and len(group) > 1:
                yield Paragraph(
                    f"{name[:1].upper()}{name[1:]}: " * bool(name) + " ".join(sentences), "verdict"
                )


def _best(
    group: list[CaseResult],
    key: str,
    method: str,
    measure: str,
    at: int,
    amount: Callable[[float], str],
) -> str | None:
    found = [series for case in group if (series := case.series(method, measure))]
    means, errors, counts = (
        np.array([getattr(each, part)[at] for each in found])
        for part in ("mean", "mcse", "defined")
    )
    if len(found) < len(group) or not np.isfinite(means).any():
        return None
    best, worst = np.nanargmin(means), np.nanargmax(means)
    values, setting = [case.record.labels[key] for case in group], key.rpartition(".")[2]
    # Taking the errors as independent is cautious, since the cases share their samples.
    with np.errstate(invalid="ignore"):
        behind = clear_sign(means - means[best], np.hypot(errors, errors[best]), counts) > 0
    is_close = ~behind & (means < 2 * means[best]) & np.isfinite(errors + errors[best])
    close = [values[each] for each in np.flatnonzero(is_close) if each != best]
    subject = described(measure, method).subject.removeprefix("The ").lower()
    whose = "the" if method == "density" else f"{method_name(method)}'s"
    return (
        f"At n = {found[0].n[at]:,}, {whose} {subject} is least with {setting} = {values[best]} "
        f"({amount(means[best])}, against {amount(means[worst])} with {values[worst]})"
        + f"; {joined(close)} {'are' if close[1:] else 'is'} within Monte Carlo error of that"
        * bool(close)
        + "."
    )
