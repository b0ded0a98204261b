"""What a classification or timing study found, in words and a table."""

from collections.abc import Iterator

import numpy as np

from .blocks import Block, Paragraph
from .series import CaseView
from .wording import joined, method_name, number, percent, sizes_text


def floors(view: CaseView) -> list[float]:
    """The Bayes error, and then that plus the model error if there is any."""
    return [
        curve.values[0] or 0
        for curve in view.record.theory
        if curve.measure == "error" and curve.label.startswith("Bayes error")
    ]


def class_findings(view: CaseView) -> Iterator[Block]:
    errors = {m: found for m in view.methods if (found := view.series(m, "error"))}
    name, amount = ("mean loss", number) if view.record.unit else ("error", percent)
    sizes = view.record.sizes
    for at in dict.fromkeys([0, len(sizes) - 1]):
        each = [f"{amount(found.mean[at])} for {method_name(m)}" for m, found in errors.items()]
        yield Paragraph(
            f"At n = {sizes[at]:,} the {name} is {joined(each)}.", "plain" if at else "verdict"
        )
    if least := floors(view):
        rest = [
            f"{amount(found.mean[-1] - least[-1], 2)} for {method_name(m)}"
            for m, found in errors.items()
        ]
        yield Paragraph(
            f"Of that, {amount(least[0])} is Bayes error, which no classifier avoids; "
            f"{amount(least[-1] - least[0], 2)} is model "
            f"error; and estimation adds {joined(rest)}."
        )
    if gap := view.series("ml", "error_gap"):
        with np.errstate(invalid="ignore"):
            ahead = {"Bayes": gap.mean > 2 * gap.mcse, "ML": gap.mean < -2 * gap.mcse}
        wins = [
            f"{who} errs less at {sizes_text(where, gap.n)}."
            for who, where in ahead.items()
            if where.any()
        ]
        yield Paragraph(
            " ".join(wins)
            or "Paired on the same samples, the replicates cannot tell ML and Bayes apart."
        )
    for method, found in errors.items():
        if found.undefined.any():
            where = sizes_text(found.undefined > 0, found.n)
            yield Paragraph(
                f"{method_name(method)} gives some class no density in {found.undefined.sum():,} "
                f"fits, at {where}. Means leave them out.",
                "note",
            )


def timing_findings(view: CaseView) -> Iterator[Block]:
    for method in view.methods:
        learning, deciding = (
            view.series(method, f"{work}_seconds") for work in ("learning", "deciding")
        )
        if learning and deciding:
            yield Paragraph(
                f"{method_name(method)} learns from {learning.n[-1]:,} rows in "
                f"{number(learning.median[-1] * 1e3)} ms, "
                f"and decides a row in {number(deciding.median[-1] * 1e6)} µs.",
                "verdict" if method == view.methods[0] else "plain",
            )
